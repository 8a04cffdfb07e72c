//! The manifest: a checkpoint of everything up to one commit, replaced whole and atomically.

use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};

use super::Counters;
use super::view::Head;
use crate::catalog::{Catalog, ObjectId, StoredCatalog};
use crate::env::{Directory, FileKind, archive, unarchive};
use crate::error::Result;
use crate::log::LogPosition;
use crate::lsm::{Run, Segment, SegmentRecord};
use crate::lsn::{Lsn, Stamp};

const KIND: FileKind = FileKind { magic: *b"RowtMan\0", version: 1, name: "manifest" };
pub(super) const NAME: &str = "manifest";
pub(super) const LOG_DIRECTORY: &str = "log";
pub(super) const TABLES_DIRECTORY: &str = "tables";

#[derive(Debug, Archive, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) store_id: u64,
    /// The last commit that the runs hold. Replay starts where it ends.
    pub(super) stamp: Stamp,
    position: LogPosition,
    epochs: Vec<(Lsn, u64)>,
    counters: Vec<(ObjectId, u64)>,
    catalog: StoredCatalog,
    /// Newest first.
    runs: Vec<Vec<SegmentRecord>>,
}

impl Manifest {
    pub(super) fn new(store_id: u64, head: &Head, counters: &Counters, runs: &[Arc<Run>]) -> Self {
        let tables = head.catalog.tables().map(|table| table.definition());
        let live = tables
            .flat_map(|table| [table.space, table.identity_counter])
            .chain([Counters::OBJECT_IDS, Counters::ROW_VERSION]);
        Self {
            store_id,
            stamp: head.stamp,
            position: head.position,
            epochs: head.epochs.into_iter().map(|(&first, &epoch)| (first, epoch)).collect(),
            counters: live
                .map(|id| (id, counters.get(id)))
                .filter(|&(_, value)| value > 0)
                .collect(),
            catalog: head.catalog.to_stored(),
            runs: runs
                .iter()
                .map(|run| run.segments.iter().map(|segment| segment.record()).collect())
                .collect(),
        }
    }

    pub(super) fn read(root: &Directory) -> Result<Option<Self>> {
        root.read(NAME, KIND)?.map(|bytes| unarchive(&bytes, &root.path().join(NAME))).transpose()
    }

    pub(super) fn write(&self, root: &Directory) -> Result<()> {
        root.replace(NAME, KIND, &archive(self))
    }

    /// Maps its segments, and raises `counters` to its own.
    pub(super) fn load(
        self,
        root: &Directory,
        counters: &Counters,
    ) -> Result<(Head, Vec<Arc<Run>>)> {
        let directory = root.child(TABLES_DIRECTORY);
        let open = |run: Vec<SegmentRecord>| {
            let segments = run.into_iter().map(|it| Segment::open(&directory, it).map(Arc::new));
            Ok(Arc::new(Run::new(segments.collect::<Result<_>>()?)))
        };
        let runs = self.runs.into_iter().map(open).collect::<Result<_>>()?;
        counters.restore(&self.counters);
        let head = Head {
            stamp: self.stamp,
            position: self.position,
            catalog: Arc::new(Catalog::from_stored(self.catalog, &root.path().join(NAME))?),
            epochs: self.epochs.into_iter().collect(),
            memtable_mark: (self.stamp.lsn, 0),
        };
        Ok((head, runs))
    }
}
