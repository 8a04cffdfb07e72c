//! Changes that a statement keeps until its end, in order and by key: those that it holds back, and
//! those that foreign keys have yet to answer. They spill as a transaction's writes do.

use super::{Spill, WriteSet};
use crate::catalog::ObjectId;
use crate::error::Result;
use crate::log::{Change, Operation, OperationKind};
use crate::lsm::{Probe, SPACE_BYTES};

/// Stands for the key of a row that no look-up may find. No table has this space.
const NO_KEY: &[u8] = &[0; SPACE_BYTES];

#[derive(Debug, Default)]
pub(super) struct Held {
    /// A row operation for each change, and then upkeep for each later change to the same row.
    changes: WriteSet,
    is_amended: bool,
}

/// One held change. An empty row is none.
#[derive(Clone, Copy)]
pub(super) struct HeldChange<'a> {
    /// What the statement knows the row under.
    pub(super) key: &'a [u8],
    pub(super) before: &'a [u8],
    pub(super) after: &'a [u8],
}

impl Held {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// What the row under this key is to become, if a change to it is held.
    #[inline]
    pub(super) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        if self.is_empty() { Ok(None) } else { self.changes.get(probe) }
    }

    /// Holds a change. With no `key`, it cannot be found or amended.
    pub(super) fn add(
        &mut self,
        key: Option<&[u8]>,
        (before, after): (&[u8], &[u8]),
        spill: &Spill,
    ) -> Result<()> {
        let key = key.unwrap_or(NO_KEY);
        self.push(Change::Row(OperationKind::Update), HeldChange { key, before, after }, spill)
    }

    /// Replaces the after-image of the change that is held under this key, if there is one.
    #[inline]
    pub(super) fn amend(&mut self, probe: &Probe<'_>, after: &[u8], spill: &Spill) -> Result<bool> {
        if self.get(probe)?.is_none() {
            return Ok(false);
        }
        self.is_amended = true;
        self.push(Change::Upkeep, HeldChange { key: probe.key, before: &[], after }, spill)?;
        Ok(true)
    }

    /// Gives the changes as they stand, in the order in which they were first held.
    pub(super) fn visit(&self, mut visit: impl FnMut(HeldChange<'_>) -> Result<()>) -> Result<()> {
        self.changes.visit(|Operation { change, key, before, mut after, .. }| {
            if change == Change::Upkeep {
                return Ok(());
            }
            if self.is_amended && key != NO_KEY {
                after = self.changes.get(&Probe::new(key))?.unwrap_or(after);
            }
            visit(HeldChange { key, before, after })
        })
    }

    fn push(&mut self, change: Change, held: HeldChange<'_>, spill: &Spill) -> Result<()> {
        let (HeldChange { key, before, after }, table) = (held, ObjectId::new(0));
        self.changes.push(&Operation { change, table, key, before, after }, Probe::hash(key), spill)
    }
}
