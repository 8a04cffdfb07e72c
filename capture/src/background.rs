//! Capture's two threads. Neither does anything that a caller could not do in its place; they see
//! to it that callers seldom have to.

use std::task::Poll;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rowtide_engine::{Wait, unparker};

use crate::Capture;
use crate::error::{Error, Result};
use crate::pipeline::Scope;

/// How long small commits gather before they are scanned. Nobody sleeps on the log meanwhile, so
/// committers wake nobody; and no reader waits for it, as a reader scans for itself.
const GATHER: Duration = Duration::from_millis(10);
/// The pause before the first look at the schedule, and after a job has failed.
const RETRY: Duration = Duration::from_secs(60);

/// Starts the first thread. Both end once the handle is closing and that one is unparked.
pub(crate) fn start(capture: Capture) -> Result<JoinHandle<()>> {
    named("rowtide-capture").spawn(move || run(&capture)).map_err(Error::Thread)
}

fn named(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.to_owned())
}

fn run(capture: &Capture) {
    // A store that is opened for one query is closed before it needs more.
    gather(capture);
    if capture.is_closing() {
        return;
    }
    thread::scope(|scope| {
        if let Err(error) = named("rowtide-archive").spawn_scoped(scope, || keep(capture)) {
            capture.pipeline().fail(Error::Thread(error));
        }
        scan(capture);
    });
}

fn gather(capture: &Capture) {
    if !capture.pipeline().has_backlog() {
        thread::park_timeout(GATHER);
    }
}

/// Follows the log. It ends at an error, which the pipeline has on record.
fn scan(capture: &Capture) {
    let (pipeline, log) = (capture.pipeline(), capture.engine().log());
    let waker = unparker();
    let mut seen = 0;
    while !capture.is_closing() {
        match log.watermark().poll_past(seen, &waker) {
            Poll::Pending => thread::park(),
            Poll::Ready(Wait::Passed) => {
                gather(capture);
                let Ok(reached) = pipeline.catch_up(Scope::All) else { return };
                seen = reached.position.get();
            }
            Poll::Ready(_) => return,
        }
    }
}

/// Stores checkpoints, and runs the jobs that time makes due.
fn keep(capture: &Capture) {
    let pipeline = capture.pipeline();
    let mut seen = 0;
    let mut due = Instant::now() + RETRY;
    while pipeline.checkpoints.wait_past(seen, Some(due)) != Wait::Closed && !capture.is_closing() {
        seen = pipeline.checkpoints.get();
        if pipeline.store_pending().is_err() {
            return;
        }
        if Instant::now() >= due {
            due = Instant::now() + capture.run_due_jobs().unwrap_or(RETRY);
        }
    }
}
