//! Work for capture's own rayon pool.
//!
//! A task is run by whoever claims it first: a worker, or the thread that needs its result. So
//! nobody ever waits for a task that has not started, and no pool is needed at all.

use std::num::NonZero;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use rowtide_engine::sync::atomic::{AtomicBool, Ordering};
use rowtide_engine::sync::{Arc, Mutex};
use rowtide_engine::{Background, Watermark};

use crate::error::{Result, contain};

/// One thread reads the log, and cannot keep more workers than this busy.
const MAX_WORKERS: usize = 8;

type Work<T> = Box<dyn FnOnce() -> Result<T> + Send>;

pub(crate) struct Task<T>(Arc<Shared<T>>);

/// The mutexes are never contended: `claimed` and `done` say who may open them.
struct Shared<T> {
    claimed: AtomicBool,
    work: Mutex<Option<Work<T>>>,
    done: Watermark,
    result: Mutex<Option<Result<T>>>,
}

impl<T> Shared<T> {
    fn run_if_unclaimed(&self) {
        if !self.claimed.swap(true, Ordering::Relaxed) {
            let result = self.work.lock().take().map(contain);
            *self.result.lock() = result;
            self.done.advance(1);
        }
    }
}

impl<T: Send + 'static> Task<T> {
    /// A task that nobody has been asked to run. A panic in it becomes its result.
    pub(crate) fn new(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (work, result) = (Mutex::new(Some(Box::new(work) as Work<T>)), Mutex::new(None));
        Self(Arc::new(Shared {
            claimed: AtomicBool::new(false),
            work,
            done: Watermark::new(0),
            result,
        }))
    }

    /// What a worker calls: it runs the task, unless somebody else has claimed it.
    pub(super) fn offer(&self) -> impl FnOnce() + Send + use<T> {
        let task = Arc::clone(&self.0);
        move || task.run_if_unclaimed()
    }

    /// Runs it here, or waits for whoever is running it.
    pub(crate) fn wait(&self) {
        self.0.run_if_unclaimed();
        self.0.done.wait_past(0, None);
    }

    pub(crate) fn finish(self) -> Result<T> {
        self.wait();
        self.0.result.lock().take().expect("whoever claimed the task has left its result")
    }
}

/// The pool, whose threads start with its first task.
pub(crate) struct Workers {
    background: Background,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub(crate) fn new(background: Background) -> Self {
        Self { background, pool: OnceLock::new() }
    }

    /// How many have been started.
    pub(crate) fn count(&self) -> usize {
        self.pool.get().and_then(Option::as_ref).map_or(0, ThreadPool::current_num_threads)
    }

    /// Offers a task to the workers; with none, runs it.
    pub(crate) fn start<T: Send + 'static>(&self, task: &Task<T>) {
        match self.pool.get_or_init(|| self.build()) {
            Some(pool) => pool.spawn_fifo(task.offer()),
            None => task.0.run_if_unclaimed(),
        }
    }

    fn build(&self) -> Option<ThreadPool> {
        if self.background == Background::Inline {
            return None;
        }
        let count = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
        let builder =
            ThreadPoolBuilder::new().thread_name(|number| format!("rowtide-encode-{number}"));
        let pool = builder.num_threads(count).build();
        pool.inspect_err(|error| tracing::warn!(%error, "capture goes on without its workers")).ok()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn a_panic_on_a_worker_reaches_whoever_waits() {
        let workers = Workers::new(Background::Threads);
        let (bad, good) = (Task::<u8>::new(|| panic!("on purpose")), Task::new(|| Ok(7)));
        workers.start(&bad);
        workers.start(&good);
        assert!(
            matches!(bad.finish(), Err(Error::Panicked { message }) if message == "on purpose")
        );
        assert_eq!(good.finish().unwrap(), 7);
    }
}
