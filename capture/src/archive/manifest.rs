//! Capture's manifest: which segments hold what, and where in the log to go on from.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env::{self, Directory, FileKind};
use rowtide_engine::log::LogPosition;
use rowtide_engine::{ObjectId, Result};

use super::segment::{ExtentRecord, SegmentRecord};
use crate::pipeline::{Cursor, LaneRecord};

pub(super) const NAME: &str = "manifest";
const KIND: FileKind = FileKind { magic: *b"RowtCdcM", version: 1, name: "capture manifest" };

/// The places in the log that the stored changes reach exactly.
#[derive(Clone, Debug, Default, Archive, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) front: Cursor,
    pub(crate) lanes: Vec<LaneRecord>,
}

impl Progress {
    pub(crate) fn oldest_needed(&self) -> LogPosition {
        self.lanes
            .iter()
            .map(|lane| lane.cursor.mark.position)
            .fold(self.front.mark.position, LogPosition::min)
    }
}

#[derive(Debug, Default, Archive, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) store_id: u64,
    /// Changes with every checkpoint.
    pub(super) generation: u64,
    pub(super) next_segment: u64,
    pub(super) progress: Progress,
    pub(super) segments: Vec<SegmentRecord>,
    /// For each instance and each commit index, its extents in order.
    pub(super) streams: Vec<(ObjectId, Vec<ExtentRecord>)>,
}

impl Manifest {
    pub(super) fn read(directory: &Directory) -> Result<Option<Self>> {
        directory
            .read(NAME, KIND)?
            .map(|bytes| env::unarchive(&bytes, &directory.path().join(NAME)))
            .transpose()
    }

    pub(super) fn write(&self, directory: &Directory) -> Result<()> {
        directory.replace(NAME, KIND, &env::archive(self))
    }
}
