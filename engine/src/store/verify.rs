//! Checking everything that the engine has on disk.

use super::Engine;
use super::backup::StoredCheckpoint;
use super::manifest::TABLES_DIRECTORY;
use crate::catalog::{KeyCodec, Table};
use crate::error::{Error, Result};
use crate::lsm::{Direction, KeyRange, Probe};
use crate::tx::{Scan, Snapshot};

impl Engine {
    /// Checks every checksum of the manifest, the table segments and the log, that every row can be
    /// read, and that every index agrees with its table. Writers may go on meanwhile.
    pub fn verify(&self) -> Result<()> {
        self.verify_tables()?;
        let log = self.log();
        let mut from = log.start();
        while let Err(error) = log.verify_from(from) {
            // The writer may have retired a file, which is then no longer part of the store.
            let start = log.files().start_on_disk()?;
            if start <= std::mem::replace(&mut from, start) {
                return Err(error);
            }
        }
        Ok(())
    }

    /// [`verify`](Self::verify) without the log.
    pub fn verify_tables(&self) -> Result<()> {
        // The files are opened afresh: a mapping outlives the removal of its file.
        let checkpoint = StoredCheckpoint::read(self.directory())?;
        checkpoint.segments().try_for_each(|segment| segment.verify())?;
        self.refresh()?;
        let snapshot = self.snapshot();
        snapshot.catalog().tables().try_for_each(|table| self.verify_table(&snapshot, table))
    }

    fn verify_table(&self, snapshot: &Snapshot, table: &Table) -> Result<()> {
        let disagrees = |index: &str| {
            let path = self.directory().path().join(TABLES_DIRECTORY);
            Error::corrupt(
                &path,
                format_args!("index {index} of {} disagrees with the table", table.name()),
            )
        };
        let (mut rows, mut key) = (0, Vec::new());
        for row in snapshot.scan(table, Scan::all())? {
            let row = row?;
            let row = row.borrowed();
            row.values()?;
            rows += 1;
            for (index, keys) in table.keyed_indexes() {
                keys.of_row(row.view(), &mut key);
                let pointer = KeyCodec::pointer(row.locator());
                if !keys.must_be_unique(index.kind, row.view()) {
                    key.extend_from_slice(pointer);
                }
                let is_primary = keys.space == table.row_keys().space;
                if if is_primary {
                    key != row.locator()
                } else {
                    snapshot.stored(&Probe::new(&key))? != pointer
                } {
                    return Err(disagrees(&index.name));
                }
            }
        }
        for (index, keys) in table.secondary_indexes() {
            let mut entries =
                snapshot.merge(&KeyRange::space(keys.space), Direction::Forward)?.live();
            if entries.try_fold(0, |count, entry| entry.map(|_| count + 1))? != rows {
                return Err(disagrees(&index.name));
            }
        }
        Ok(())
    }
}
