//! Running jobs in parallel, a bounded distance ahead of a consumer who takes their results in order.
//!
//! The consumer works too: when its next result is not ready it starts the next job itself, and it
//! only ever waits for a job that is running. So a busy or absent pool slows it but cannot stall
//! it, even when the consumer is itself a pool thread. Helpers never wait: when the window is full
//! they leave, and the consumer calls for new ones.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rowtide_engine::{Background, Options};

use crate::Result;

/// The most threads of one query. Beyond this, memory bandwidth or the consumer sets the pace.
const MAX_THREADS: usize = 16;
/// The jobs that may be running or waiting for the consumer, for each thread.
const WINDOW_PER_THREAD: usize = 3;

/// So little is decoded sooner than a helper wakes, let alone the pool starts.
const LONE_BYTES: usize = 256 << 10;

/// What one query may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resources {
    /// The queries' share of the store's budget.
    memory_bytes: usize,
    /// With the consumer's own.
    threads: usize,
}

impl Resources {
    /// For a query over changes of this plain size.
    pub(crate) fn of(options: &Options, input_bytes: usize) -> Self {
        let threads = match options.background {
            Background::Threads if input_bytes > LONE_BYTES => {
                rayon::current_num_threads().min(MAX_THREADS)
            }
            _ => 1,
        };
        Self { memory_bytes: options.memory_budget_bytes / 8 * 3, threads }
    }

    /// The share of each of `queries` that are read in turns. Several run nothing ahead.
    pub(crate) fn among(self, queries: usize) -> Self {
        if queries <= 1 {
            self
        } else {
            Self { memory_bytes: self.memory_bytes / queries, threads: 1 }
        }
    }

    /// The size of a job's input at which a full window takes about a third of the memory.
    pub(crate) fn job_bytes(self) -> usize {
        self.memory_bytes / (3 * WINDOW_PER_THREAD * self.threads)
    }
}

type Job<T> = Box<dyn FnOnce() -> Result<T> + Send>;
type Outcome<T> = std::thread::Result<Result<T>>;

struct State<T> {
    /// `None` once the consumer has gone or has met an error.
    jobs: Option<Peekable<Box<dyn Iterator<Item = Job<T>> + Send>>>,
    /// A place for each job that was started and not yet taken, the oldest first.
    started: VecDeque<Option<Outcome<T>>>,
    taken: usize,
    helpers: usize,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    finished: Condvar,
    threads: usize,
}

/// The results of `work` on each of some inputs, in order, up to the first error.
pub(crate) struct Ahead<T>(Arc<Shared<T>>);

impl<T: Send + 'static> Ahead<T> {
    /// Nothing runs before the first result is asked for.
    pub(crate) fn new<I: Send + 'static>(
        resources: Resources,
        inputs: impl Iterator<Item = I> + Send + 'static,
        work: impl Fn(I) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let work = Arc::new(work);
        let jobs: Box<dyn Iterator<Item = Job<T>> + Send> = Box::new(inputs.map(move |input| {
            let work = Arc::clone(&work);
            Box::new(move || work(input)) as Job<T>
        }));
        let state =
            State { jobs: Some(jobs.peekable()), started: VecDeque::new(), taken: 0, helpers: 0 };
        let (state, finished) = (Mutex::new(state), Condvar::new());
        Self(Arc::new(Shared { state, finished, threads: resources.threads }))
    }
}

impl<T: Send + 'static> Shared<T> {
    fn can_start(&self, state: &mut State<T>) -> bool {
        state.started.len() < WINDOW_PER_THREAD * self.threads
            && state.jobs.as_mut().is_some_and(|jobs| jobs.peek().is_some())
    }

    /// Runs the next job, if there is one and room for its result.
    fn run_one(self: &Arc<Self>, state: &mut MutexGuard<State<T>>) -> bool {
        let may_start = self.can_start(state);
        let Some(job) = state.jobs.as_mut().and_then(|jobs| jobs.next_if(|_| may_start)) else {
            return false;
        };
        let number = state.taken + state.started.len();
        state.started.push_back(None);
        self.call_for_help(state);
        let outcome = MutexGuard::unlocked(state, || catch_unwind(AssertUnwindSafe(job)));
        let place = number - state.taken;
        if let Some(slot) = state.started.get_mut(place) {
            *slot = Some(outcome);
        }
        self.finished.notify_one();
        true
    }

    fn call_for_help(self: &Arc<Self>, state: &mut State<T>) {
        if state.helpers + 1 < self.threads && self.can_start(state) {
            state.helpers += 1;
            let shared = Arc::clone(self);
            rayon::spawn(move || {
                let mut state = shared.state.lock();
                while shared.run_one(&mut state) {}
                state.helpers -= 1;
            });
        }
    }
}

impl<T: Send + 'static> Iterator for Ahead<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let shared = &self.0;
        let mut state = shared.state.lock();
        loop {
            if let Some(outcome) = state.started.pop_front_if(|slot| slot.is_some()).flatten() {
                state.taken += 1;
                if !matches!(outcome, Ok(Ok(_))) {
                    state.stop();
                }
                shared.call_for_help(&mut state);
                return Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
            }
            if !shared.run_one(&mut state) {
                state.started.front()?;
                shared.finished.wait(&mut state);
            }
        }
    }
}

impl<T> State<T> {
    fn stop(&mut self) {
        self.jobs = None;
        self.started.clear();
    }
}

impl<T> Drop for Ahead<T> {
    fn drop(&mut self) {
        self.0.state.lock().stop();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::Error;

    const FOUR_THREADS: Resources = Resources { memory_bytes: 0, threads: 4 };

    #[test]
    fn results_come_in_order_and_work_stays_within_the_window() {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let results = Ahead::new(FOUR_THREADS, 0..500, |job: usize| {
            STARTED.fetch_add(1, Ordering::SeqCst);
            Ok(job)
        });
        let mut taken = 0;
        for result in results {
            assert_eq!(result.unwrap(), taken);
            taken += 1;
            assert!(STARTED.load(Ordering::SeqCst) <= taken + 4 * WINDOW_PER_THREAD);
        }
        assert_eq!(taken, 500);
    }

    #[test]
    fn the_first_error_ends_it() {
        let work = |job| if job < 7 { Ok(job) } else { Err(Error::NullBound { bound: "end" }) };
        let results = Vec::from_iter(Ahead::new(FOUR_THREADS, 0..100, work).map(Result::ok));
        assert_eq!(results, Vec::from_iter((0..7).map(Some).chain([None])));
    }

    #[test]
    fn consumers_that_fill_the_pool_still_finish() {
        let sums =
            rayon::broadcast(|_| Ahead::new(FOUR_THREADS, 0..100, Ok).flatten().sum::<i32>());
        assert!(sums.iter().all(|&sum| sum == 4950));
    }
}
