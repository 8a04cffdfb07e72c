//! From the log to published changes.
//!
//! ```text
//! log ─► scanner ─► runs ─► workers ─► digests ─► streams, in order ─► published marks ─► readers
//!                                                     └─► checkpoint ─► segments, manifest
//! ```
//!
//! A committer only raises the log's watermark. Scanning and storing are each a [`Baton`]: a
//! background thread normally holds it, but a reader that needs the very latest commit does the
//! last bit itself, and so waits for no thread to wake. Readers otherwise only load pointers.
//!
//! Invariant: a published mark is the end of a durable commit, and every change up to it is
//! already in its stream.

mod baton;
mod budget;
mod digest;
mod follower;
mod lane;
#[cfg(all(test, loom))]
mod models;
mod plan;
mod rebuild;
mod scanner;
mod sessions;
mod task;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rowtide_engine::log::{Durable, Log};
use rowtide_engine::sync::{ArcSwap, ArcSwapOption};
use rowtide_engine::{Access, Background, Engine, Watermark};

pub use sessions::{ScanError, ScanSession};

pub(crate) use lane::{Cursor, LaneRecord, LaneState, Mark};
pub(crate) use plan::{LanePlan, Plan, Route};
pub(crate) use task::{Task, Workers};

use crate::archive::{Archive, ChangeFiles, Checkpoint};
use crate::catalog::LaneId;
use crate::error::{Error, Result, contain};
use crate::history::CommitIndex;
use baton::Baton;
use budget::Budget;
use scanner::{Context, Scanner, Unsaved};

/// How far capture has come, replaced whole after every run.
pub(crate) struct Published {
    pub(crate) plan: Arc<Plan>,
    pub(crate) front: Mark,
    pub(crate) lanes: Vec<LaneState>,
    unsaved: Unsaved,
}

impl Published {
    fn covers(&self, target: Durable, scope: Scope) -> bool {
        self.front.lsn >= target.lsn
            && !self.lanes.iter().any(|lane| scope.includes(lane.id) && lane.is_behind(target.lsn))
    }
}

/// Which lanes a caller waits for, besides the front. One database's backlog delays no other.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Front,
    Lane(LaneId),
    All,
}

impl Scope {
    fn includes(self, lane: LaneId) -> bool {
        self == Self::All || self == Self::Lane(lane)
    }
}

pub(crate) struct Pipeline {
    engine: Engine,
    log: Log,
    budget: Budget,
    workers: Workers,
    published: ArcSwap<Published>,
    /// Whoever needs both batons takes the scanner's first.
    scanner: Baton<Scanner>,
    archive: Baton<Archive>,
    /// The checkpoint that is cut and not yet stored; there is at most one.
    pending: ArcSwapOption<Checkpoint>,
    /// The number of the last checkpoint cut.
    pub(crate) checkpoints: Watermark,
    /// The first error of scanning or storing, after which nothing more is stored.
    failure: OnceLock<Arc<Error>>,
    errors: Mutex<VecDeque<ScanError>>,
}

impl Pipeline {
    pub(crate) fn open(engine: Engine) -> Result<Self> {
        let mut archive = Archive::new(&engine);
        let (progress, stored) = archive.load(&engine)?.unwrap_or_default();
        let mut mended = None;
        if engine.options().access != Access::ReadOnly {
            match contain(|| rebuild::mended(&engine, &progress, &stored)) {
                Ok(scanner) => mended = scanner,
                Err(error) => tracing::warn!(%error, "no change segment can be rebuilt"),
            }
        }
        let is_mended = mended.is_some();
        let scanner = mended.map_or_else(|| Scanner::new(&engine, progress, stored), Ok)?;
        let pipeline = Self {
            log: engine.log(),
            budget: Budget::new(engine.options()),
            workers: Workers::new(engine.options().background),
            published: ArcSwap::new(scanner.snapshot()),
            scanner: Baton::new(scanner),
            archive: Baton::new(archive),
            pending: ArcSwapOption::empty(),
            checkpoints: Watermark::new(0),
            failure: OnceLock::new(),
            errors: Mutex::default(),
            engine,
        };
        if is_mended {
            // A failure is on record, and reads go on.
            pipeline.flush().ok();
        }
        Ok(pipeline)
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.engine.options().access == Access::ReadOnly
    }

    pub(crate) fn published(&self) -> Arc<Published> {
        self.published.load_full()
    }

    /// Whether the log holds at least a run that the front has not passed.
    pub(crate) fn has_backlog(&self) -> bool {
        self.log.durable().position.bytes_since(self.published.load().front.position)
            >= self.budget.run_bytes() as u64
    }

    /// Captures every commit that is durable now, as far as `scope` goes, and returns the last.
    pub(crate) fn catch_up(&self, scope: Scope) -> Result<Durable> {
        if self.is_read_only() {
            return self.follow_writer();
        }
        let target = self.log.durable();
        self.advance(target, scope).map(|()| target)
    }

    /// Catches up with the lane that `choose` picks, and has `pin` take what it wants of it.
    pub(crate) fn pin<T>(
        &self,
        choose: impl Fn(&Plan) -> Option<LaneId>,
        pin: impl Fn(&Plan, LaneState, CommitIndex) -> Option<T>,
    ) -> Result<Option<T>> {
        let target = if self.is_read_only() { self.follow_writer()? } else { self.log.durable() };
        loop {
            let published = self.published.load();
            if !published.covers(target, Scope::Front) {
                self.advance(target, Scope::Front)?;
                continue;
            }
            let chosen = choose(&published.plan);
            let Some(&lane) = published.lanes.iter().find(|lane| Some(lane.id) == chosen) else {
                return Ok(None);
            };
            if lane.is_behind(target.lsn) {
                self.advance(target, Scope::Lane(lane.id))?;
                continue;
            }
            let pinned = pin(
                &published.plan,
                lane,
                CommitIndex::pin(&published.plan.lanes[&lane.id], lane.last_commit),
            );
            // Pages go only after the plan that gave them up is published. If ours still stands,
            // what we pinned has everything above our low water marks.
            if Arc::ptr_eq(&published.plan, &self.published.load().plan) {
                return Ok(pinned);
            }
        }
    }

    /// Makes one scan of up to `max_transactions` for a stopped lane, towards a `target` that the
    /// front has passed. Returns how many it took.
    pub(crate) fn scan_by_hand(
        &self,
        lane: LaneId,
        target: Durable,
        max_transactions: u64,
    ) -> Result<u64> {
        let (started, mut taken) = (self.engine.now(), 0);
        while taken < max_transactions {
            let step = |scanner: &mut Scanner, cx: &Context<'_>| {
                scanner.step_by_hand(cx, lane, target, max_transactions - taken)
            };
            let Some(more) = self.turn(&mut self.scanner.take(), step)? else { break };
            taken += more;
        }
        if let Some(lane) = self.scanner.take().lane(lane) {
            lane.sessions.end_scan(started, self.engine.now());
        }
        Ok(taken)
    }

    /// Captures everything, stores it, and releases the log behind it.
    pub(crate) fn flush(&self) -> Result<()> {
        self.save_if(|_| true)?;
        self.write_files(|| self.archive.take().confirm(&self.log))
    }

    /// Before closing: captures everything, and stores it unless the whole log is so brief that the
    /// next opening will capture it again in less time than that takes.
    pub(crate) fn save_at_close(&self) -> Result<()> {
        self.save_if(|scanner| !self.log.is_brief() || scanner.needs_saving())
    }

    fn save_if(&self, is_due: impl FnOnce(&Scanner) -> bool) -> Result<()> {
        self.catch_up(Scope::All)?;
        if self.is_read_only() {
            return Ok(());
        }
        let mut scanner = self.scanner.take();
        if scanner.unsaved != Unsaved::default() && is_due(&scanner) {
            self.cut(&mut scanner)?;
        }
        drop(scanner);
        self.store_pending()
    }

    fn write_files(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        self.health()?;
        contain(write).map_err(|error| Error::Failed(self.fail(error)))
    }

    /// Stores the checkpoint that has been cut, if there is one, or waits for whoever is at it.
    pub(crate) fn store_pending(&self) -> Result<()> {
        if let Some(mut archive) = self.archive.take_unless(|| self.pending.load().is_none())
            && let Some(checkpoint) = self.pending.load_full()
        {
            self.write_files(|| archive.store(&checkpoint, &self.log))?;
            self.pending.store(None);
        }
        self.health()
    }

    /// Checks every stored byte.
    pub(crate) fn verify(&self) -> Result<()> {
        ChangeFiles::pin(&self.engine)?.verify()?;
        self.catch_up(Scope::All).map(drop)
    }

    /// Moves what is still wanted out of the segments that have damage elsewhere.
    pub(crate) fn replace_damaged_segments(&self) -> Result<()> {
        let segments = self.archive.take().segments();
        let damaged = segments.iter().filter(|segment| segment.verify().is_err()).count();
        drop(segments);
        self.scanner.take().unsaved.frees_space |= damaged > 0;
        self.flush()
    }

    /// Makes sure that no file is written from now on.
    pub(crate) fn shut(&self) {
        self.archive.take().shut();
    }

    pub(crate) fn sessions(&self, database: &str) -> Vec<ScanSession> {
        self.scanner.take().sessions(database)
    }

    pub(crate) fn health(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(Error::Failed(Arc::clone(failure))))
    }

    pub(crate) fn errors(&self) -> Vec<ScanError> {
        self.errors.lock().iter().cloned().collect()
    }

    pub(crate) fn note_error(&self, database: Option<&str>, error: &Error) {
        tracing::error!(database, %error, "capture met an error");
        let (time, message) = (self.engine.now(), error.to_string());
        let mut errors = self.errors.lock();
        if errors.len() == sessions::REMEMBERED {
            errors.pop_front();
        }
        errors.push_back(ScanError { time, database: database.map(str::to_owned), message });
    }

    /// Records an error that capture cannot go on from. Writes stop too, or the log would grow for good.
    pub(crate) fn fail(&self, error: Error) -> Arc<Error> {
        self.note_error(None, &error);
        let error = Arc::new(error);
        if !self.is_read_only() {
            self.engine.fail(&*error);
            self.failure.get_or_init(|| Arc::clone(&error));
        }
        error
    }

    fn advance(&self, target: Durable, scope: Scope) -> Result<()> {
        while let Some(mut scanner) =
            self.scanner.take_unless(|| self.published.load().covers(target, scope))
        {
            self.turn(&mut scanner, |scanner, cx| scanner.step(cx, target, scope))?;
        }
        Ok(())
    }

    /// Does one piece of scanning, and cuts a checkpoint if that makes one due.
    fn turn<T>(
        &self,
        scanner: &mut Scanner,
        work: impl FnOnce(&mut Scanner, &Context<'_>) -> Result<T>,
    ) -> Result<T> {
        if let Some(failure) = &scanner.failure {
            return Err(Error::Failed(Arc::clone(failure)));
        }
        // When checkpoints fail, as on a full disk, reads go on for as long as memory lasts.
        if self.budget.is_exceeded_by(scanner.unsaved) {
            self.health()?;
        }
        let cx = Context {
            engine: &self.engine,
            workers: &self.workers,
            budget: self.budget,
            published: &self.published,
        };
        let outcome = contain(|| work(scanner, &cx));
        let value = outcome
            .map_err(|error| Error::Failed(Arc::clone(scanner.failure.insert(self.fail(error)))))?;
        if !self.is_read_only()
            && self.budget.calls_for_checkpoint(scanner.unsaved)
            && self.cut(scanner).is_ok()
            && self.engine.options().background == Background::Inline
        {
            // A failure is on record, and is not this reader's.
            self.store_pending().ok();
        }
        Ok(value)
    }

    /// Waits for the last checkpoint to be stored, which bounds memory, and cuts the next.
    fn cut(&self, scanner: &mut Scanner) -> Result<()> {
        self.store_pending()?;
        let checkpoint = scanner.cut();
        let number = checkpoint.number;
        self.pending.store(Some(Arc::new(checkpoint)));
        self.checkpoints.advance(number);
        Ok(())
    }
}
