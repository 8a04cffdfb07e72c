//! Capture in a process that only reads. It captures in memory, and starts over from the writer's
//! latest manifest whenever that saves work or memory, or may hold a manual scan.

use rowtide_engine::log::Durable;

use super::{Pipeline, Scanner, Scope};
use crate::error::Result;

impl Pipeline {
    /// Captures every commit that the writer has made durable, and returns the last.
    pub(super) fn follow_writer(&self) -> Result<Durable> {
        self.engine.refresh()?;
        if self.has_backlog() {
            self.reload()?;
        }
        let target = self.advance_beside_writer()?;
        let published = self.published();
        let has_stopped_lane = published.lanes.iter().any(|lane| lane.stopped_at.is_some());
        if (has_stopped_lane || self.budget.calls_for_checkpoint(published.unsaved))
            && self.reload()?
        {
            return self.advance_beside_writer();
        }
        Ok(target)
    }

    fn advance_beside_writer(&self) -> Result<Durable> {
        loop {
            let target = self.log.durable();
            match self.advance(target, Scope::All) {
                // The writer may have released the log under us, and then it has a newer manifest.
                Err(_) if self.reload()? => {}
                outcome => return outcome.map(|()| target),
            }
        }
    }

    /// Returns whether the manifest had changed.
    fn reload(&self) -> Result<bool> {
        let mut scanner = self.scanner.take();
        let Some((progress, stored)) = self.archive.take().load(&self.engine)? else {
            return Ok(false);
        };
        *scanner = Scanner::new(&self.engine, progress, stored)?;
        self.published.store(scanner.snapshot());
        Ok(true)
    }
}
