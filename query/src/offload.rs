//! Running blocking work for async code, on threads that belong to no runtime.
//!
//! Commits that wait side by side share one sync, so there is a thread for each piece of work, up
//! to a cap; idle threads leave. It cannot be rayon's pool, whose threads take up other work in the
//! middle of a piece that may hold the store's locks.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// Beyond this many, larger groups of commits gain little.
const MAX_THREADS: usize = 64;
const IDLE_LIFE: Duration = Duration::from_secs(10);

struct Pool {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { waiting: VecDeque::new(), threads: 0 });
static HAS_WORK: Condvar = Condvar::new();

/// Starts `work` on another thread, and gives a future of its result. Dropping the future does
/// not stop the work; a panic in it is raised where the future is awaited.
pub fn offload<T, F>(work: F) -> impl Future<Output = T> + Send + use<T, F>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    let slot = Arc::new(Mutex::new((None::<thread::Result<T>>, None::<Waker>)));
    let filled = Arc::clone(&slot);
    submit(Box::new(move || {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let (_, task) = std::mem::replace(&mut *filled.lock(), (Some(outcome), None));
        task.into_iter().for_each(Waker::wake);
    }));
    poll_fn(move |cx| {
        let mut slot = slot.lock();
        match slot.0.take() {
            Some(outcome) => Poll::Ready(outcome.unwrap_or_else(|panic| resume_unwind(panic))),
            None => {
                slot.1 = Some(cx.waker().clone());
                Poll::Pending
            }
        }
    })
}

fn submit(work: Box<dyn FnOnce() + Send>) {
    let mut pool = POOL.lock();
    pool.waiting.push_back(work);
    if HAS_WORK.notify_one() || pool.threads == MAX_THREADS {
        return;
    }
    match thread::Builder::new().name("rowtide-async".to_owned()).spawn(serve) {
        Ok(_) => pool.threads += 1,
        // With no thread to be had, blocking the caller is better than never finishing.
        Err(_) if pool.threads == 0 => drain(&mut pool),
        Err(_) => {}
    }
}

fn serve() {
    let mut pool = POOL.lock();
    loop {
        drain(&mut pool);
        if HAS_WORK.wait_for(&mut pool, IDLE_LIFE).timed_out() && pool.waiting.is_empty() {
            pool.threads -= 1;
            return;
        }
    }
}

fn drain(pool: &mut MutexGuard<'_, Pool>) {
    while let Some(work) = pool.waiting.pop_front() {
        MutexGuard::unlocked(pool, work);
    }
}
