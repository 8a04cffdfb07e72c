//! loom models of a reader's wake-up; scripts/loom.sh runs them. A lost wake-up is a deadlock there.

use std::task::{Wake, Waker};

use loom::sync::Notify;

use super::{Wait, Watermark};
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Arc, model, thread};

/// Runs `wait` beside a writer that stores something and then advances, twice.
fn beside_a_writer(wait: fn(&Watermark, u64) -> Wait) {
    model(move || {
        let shared = Arc::new((Watermark::new(0), AtomicU64::new(0)));
        let writer = Arc::clone(&shared);
        let writer = thread::spawn(move || {
            for value in 1..=2 {
                writer.1.store(value, Ordering::Relaxed);
                writer.0.advance(value);
            }
        });
        for seen in 0..2 {
            assert_eq!(wait(&shared.0, seen), Wait::Passed);
            assert!(shared.1.load(Ordering::Relaxed) > seen, "what was written before is not seen");
        }
        writer.join().unwrap();
    });
}

#[test]
fn a_thread_wakes_and_sees_what_was_written() {
    beside_a_writer(|watermark, seen| watermark.wait_past(seen, None));
}

struct Task(Notify);

impl Wake for Task {
    fn wake(self: std::sync::Arc<Self>) {
        self.0.notify();
    }
}

#[test]
fn a_task_wakes_and_sees_what_was_written() {
    beside_a_writer(|watermark, seen| {
        let task = std::sync::Arc::new(Task(Notify::new()));
        let waker = Waker::from(std::sync::Arc::clone(&task));
        loop {
            match watermark.poll_past(seen, &waker) {
                std::task::Poll::Ready(outcome) => return outcome,
                std::task::Poll::Pending => task.0.wait(),
            }
        }
    });
}

#[test]
fn waking_one_waiter_does_not_forget_another() {
    model(|| {
        let watermark = Arc::new(Watermark::new(0));
        let waiters = [0, 1].map(|seen| {
            let watermark = Arc::clone(&watermark);
            thread::spawn(move || watermark.wait_past(seen, None))
        });
        watermark.advance(1);
        watermark.close();
        assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [Wait::Passed, Wait::Closed]);
    });
}
