//! The handle on a store's capture: opening, closing, and keeping it up to date.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use rowtide_engine::types::DateTime;
use rowtide_engine::{Background, Engine, Lsn};

use crate::archive::ChangeFiles;
use crate::background;
use crate::catalog::Guard;
use crate::error::Result;
use crate::pipeline::{Pipeline, Scope};

/// Change data capture for one [`Engine`]. Clones share it, and the last to go closes it.
///
/// Calls that change what is captured take the caller's transaction, and hold from its commit.
#[derive(Clone)]
pub struct Capture {
    /// `None` in the handles of capture's own threads and guard, which must not keep it open.
    owner: Option<Arc<Owner>>,
    core: Arc<Core>,
}

pub(crate) struct Core {
    pipeline: Pipeline,
    opened: DateTime,
    is_closing: AtomicBool,
}

struct Owner {
    core: Arc<Core>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Capture").field(&self.engine().directory().path()).finish()
    }
}

impl Capture {
    /// Resumes capture where it last stored its progress, and guards the engine's DDL from now on.
    /// Call it once for an engine. On one that is read-only it writes nothing.
    pub fn open(engine: Engine) -> Result<Self> {
        let (opened, pipeline) = (engine.now(), Pipeline::open(engine)?);
        let core = Arc::new(Core { pipeline, opened, is_closing: AtomicBool::new(false) });
        let owner = Arc::new(Owner { core: Arc::clone(&core), thread: Mutex::new(None) });
        let capture = Self { owner: Some(Arc::clone(&owner)), core };
        if !capture.pipeline().is_read_only() {
            capture.engine().set_ddl_guard(Arc::new(Guard(Arc::downgrade(&capture.core))));
            capture.run_missed_jobs();
            if capture.engine().options().background == Background::Threads {
                *owner.thread.lock() = Some(background::start(capture.unowned())?);
            }
        }
        Ok(capture)
    }

    /// The engine whose changes it captures.
    pub fn engine(&self) -> &Engine {
        self.pipeline().engine()
    }

    /// Returns once every running job has captured every commit acknowledged so far. Reads do
    /// this by themselves.
    pub fn catch_up(&self) -> Result<()> {
        self.pipeline().catch_up(Scope::All).map(drop)
    }

    /// In a store without threads, works off a backlog, so that the log stays short. Call it after
    /// writing. An error stops later writes, and is reported there.
    pub fn keep_up(&self) {
        if self.engine().options().background == Background::Inline && self.pipeline().has_backlog()
        {
            self.catch_up().ok();
        }
    }

    /// Catches up, moves every change from memory to its segment, releases the log, and frees the
    /// space of changes that were cleaned up. Nothing is lost without it: the log has it all.
    pub fn flush(&self) -> Result<()> {
        self.pipeline().flush()
    }

    /// Checks and decodes every stored change.
    pub fn verify(&self) -> Result<()> {
        self.pipeline().verify()
    }

    /// Copies the whole store, as [`Engine::backup`] says.
    pub fn backup(&self, path: &Path) -> Result<Lsn> {
        Ok(self.engine().backup(path, || Ok(ChangeFiles::pin(self.engine())?))?)
    }

    /// Stores all but the last few changes, which the log keeps, and stops for all clones. It reports
    /// any error from the background. Close capture before its engine.
    pub fn close(&self) -> Result<()> {
        self.owner.as_deref().map_or(Ok(()), Owner::close)
    }

    pub(crate) fn borrowed(core: Arc<Core>) -> Self {
        Self { owner: None, core }
    }

    pub(crate) fn unowned(&self) -> Self {
        Self::borrowed(Arc::clone(&self.core))
    }

    pub(crate) fn pipeline(&self) -> &Pipeline {
        &self.core.pipeline
    }

    pub(crate) fn opened(&self) -> DateTime {
        self.core.opened
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.core.is_closing.load(Ordering::Acquire)
    }
}

impl Owner {
    fn close(&self) -> Result<()> {
        let pipeline = &self.core.pipeline;
        // Held throughout, so that a second caller waits for the first.
        let mut thread = self.thread.lock();
        if self.core.is_closing.swap(true, Ordering::Release) {
            return pipeline.health();
        }
        pipeline.checkpoints.close();
        if let Some(thread) = thread.take() {
            thread.thread().unpark();
            if thread.join().is_err() {
                tracing::error!("a capture thread panicked");
            }
        }
        let flushed = if pipeline.is_read_only() { Ok(()) } else { pipeline.save_at_close() };
        pipeline.shut();
        flushed
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            tracing::warn!(%error, "capture did not close cleanly; the next opening resumes from the log");
        }
    }
}
