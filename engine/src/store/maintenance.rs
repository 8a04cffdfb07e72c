//! The flush and compaction threads, and how they hold writers back.
//!
//! Each stall has a job that ends it. Writers slow down as runs pile up; they stop when two
//! memtables wait for the flusher; and the flusher stops only while a compaction is due.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::engine::{Core, Writing};
use super::tables::{Extent, FlushJob};
use crate::error::{Error, Result};
use crate::lsn::Lsn;
use crate::options::Background;
use crate::watermark::{Wait, Watermark};

/// For each run beyond this many, a writer sleeps a nanosecond for each byte that it commits.
const SLOW_AT_RUNS: usize = 18;
/// With this many runs the flusher waits for the compactor.
const STOP_AT_RUNS: usize = 30;
/// No commit is delayed for longer.
const MAX_DELAY: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Maintenance {
    background: Background,
    /// Dropping the sender ends the threads, once they have done what is due.
    jobs: Mutex<Option<Sender<FlushJob>>>,
    /// Held while jobs are run inline.
    queue: Mutex<Receiver<FlushJob>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    /// The store, until its threads start.
    unstarted: Mutex<Weak<Core>>,
    /// The LSN of the last flush of this opening.
    flushed: Watermark,
    compactions: Watermark,
}

impl Maintenance {
    pub(super) fn new(background: Background) -> Self {
        let (jobs, queue) = match background {
            Background::Threads => crossbeam_channel::bounded(1),
            Background::Inline => crossbeam_channel::unbounded(),
        };
        let (threads, flushed, compactions) = Default::default();
        Self {
            background,
            jobs: Mutex::new(Some(jobs)),
            queue: Mutex::new(queue),
            threads,
            unstarted: Mutex::default(),
            flushed,
            compactions,
        }
    }

    /// Readies the threads. They start when there is first work, which a brief opening never has.
    pub(super) fn attach(core: &Arc<Core>) -> Result<()> {
        let Writing { tables, writer } = core.writing()?;
        if writer.maintenance.background == Background::Inline {
            return Ok(());
        }
        if tables.is_compaction_due() {
            return Self::start(core);
        }
        *writer.maintenance.unstarted.lock() = Arc::downgrade(core);
        Ok(())
    }

    fn start(core: &Arc<Core>) -> Result<()> {
        let maintenance = &core.writing()?.writer.maintenance;
        let spawn = |name: &str, work: Box<dyn FnOnce(Writing<'_>) + Send>| {
            let shared = Arc::clone(core);
            let thread = std::thread::Builder::new()
                .name(name.to_owned())
                .spawn(move || _ = shared.writing().map(work));
            thread
                .map(|thread| maintenance.threads.lock().push(thread))
                .map_err(Error::io("start a thread for", core.tables.root.path()))
        };
        let (wake, woken) = crossbeam_channel::bounded(1);
        let _compaction_may_be_due_already = wake.try_send(());
        let jobs = maintenance.queue.lock().clone();
        spawn(
            "rowtide-compact",
            Box::new(move |writing| {
                woken.iter().for_each(|()| writing.attempt(|| writing.compact_due()))
            }),
        )?;
        spawn(
            "rowtide-flush",
            Box::new(move |writing| {
                // After a failure the jobs are still taken, and dropped, so that no writer stays blocked.
                for job in jobs {
                    writing.attempt(|| writing.flush_job(job));
                    let _already_woken = wake.try_send(());
                    writing.wait_for_compaction();
                }
            }),
        )
    }

    /// Queues a flush. The caller holds the sequencer, which keeps the jobs in order.
    pub(super) fn submit(&self, job: FlushJob) {
        if let Some(core) = std::mem::take(&mut *self.unstarted.lock()).upgrade()
            && let Err(error) = Self::start(&core)
        {
            self.jobs.lock().take();
            core.writing().iter().for_each(|writing| writing.writer.fail(error.to_string()));
        }
        if let Some(jobs) = &*self.jobs.lock() {
            let _the_receiver_lives_as_long = jobs.send(job);
        }
    }

    pub(super) fn release_waiters(&self) {
        self.flushed.close();
        self.compactions.close();
    }

    /// Returns once the threads have done all that is due, and ended.
    pub(super) fn stop(&self) {
        self.jobs.lock().take();
        let _no_job_is_run_inline = self.queue.lock();
        for thread in self.threads.lock().drain(..) {
            let _panics_are_caught_inside = thread.join();
        }
    }
}

/// How long a commit waits: in proportion to its size, and to how far compaction lags.
pub(super) fn delay(commit_bytes: u64, runs: usize) -> Duration {
    let excess = runs.saturating_sub(SLOW_AT_RUNS) as u64;
    Duration::from_nanos(commit_bytes.saturating_mul(excess)).min(MAX_DELAY)
}

impl Writing<'_> {
    /// Without threads, does the flushes and compactions that are due.
    #[inline]
    pub(super) fn maintain_inline(self) {
        let maintenance = &self.writer.maintenance;
        if maintenance.background == Background::Inline {
            for job in maintenance.queue.lock().try_iter() {
                self.attempt(|| self.flush_job(job).and_then(|()| self.compact_due()));
            }
        }
    }

    /// Returns once a flush that has been submitted has taken the tables past `lsn`.
    pub(super) fn wait_for_flush(self, lsn: Lsn) -> Result<()> {
        self.maintain_inline();
        if self.tables.checkpoint.lock().stamp.lsn < lsn {
            self.writer.maintenance.flushed.wait_past(lsn.previous().get(), None);
        }
        self.writer.check_healthy()
    }

    pub(super) fn compact_due(self) -> Result<()> {
        let compactions = &self.writer.maintenance.compactions;
        while self.tables.compact(Extent::WhatIsDue)? {
            compactions.advance(compactions.get() + 1);
        }
        compactions.advance(compactions.get() + 1);
        Ok(())
    }

    /// Does background work, unless the store has failed. An error or a panic fails it.
    pub(super) fn attempt(self, work: impl FnOnce() -> Result<()>) {
        if self.writer.check_healthy().is_ok() {
            match catch_unwind(AssertUnwindSafe(work)) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => self.writer.fail(error.to_string()),
                Err(_) => self.writer.fail("a flush or compaction panicked".to_owned()),
            }
        }
    }

    fn flush_job(self, job: FlushJob) -> Result<()> {
        let lsn = job.checkpoint.stamp.lsn;
        self.wait_durable(lsn)?;
        self.tables.flush(job)?;
        self.writer.maintenance.flushed.advance(lsn.get());
        Ok(())
    }

    fn wait_for_compaction(self) {
        let compactions = &self.writer.maintenance.compactions;
        loop {
            let done = compactions.get();
            if self.tables.run_count() < STOP_AT_RUNS
                || compactions.wait_past(done, None) != Wait::Passed
            {
                return;
            }
        }
    }
}
