//! The stretch that a feed begins with, or begins again with: its tables' rows as of one commit.
//!
//! The changes that follow are those of later commits, so the two meet exactly, whatever writers
//! and capture are doing meanwhile.

use std::collections::VecDeque;
use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryViewArray, Int32Array, RecordBatch, new_null_array};
use rowtide_capture::{Part, Position};
use rowtide_engine::{Engine, Lsn, Scan, Snapshot};

use super::batch::Progress;
use super::shape::{CAPTURED_AT, LSN_AT, OPERATION_AT};
use super::sources::Sources;
use super::{Batch, Event, Rows, Shape};
use crate::{Operation, Result};

pub(super) struct SnapshotStretch {
    snapshot: Snapshot,
    /// The tables that are not yet finished.
    tables: VecDeque<(Arc<Shape>, rowtide_engine::Cursor)>,
}

impl SnapshotStretch {
    pub(super) fn begin(
        sources: &mut Sources,
        snapshot: Snapshot,
        batch: &mut Batch,
    ) -> Result<Self> {
        sources.adopt(snapshot.catalog())?;
        let scan = |shape: &Arc<Shape>| {
            Ok((Arc::clone(shape), snapshot.cursor(shape.instance().table(), Scan::all())?))
        };
        let tables = sources.shapes().map(scan).collect::<Result<_>>()?;
        batch.events.push(Event::Reset(snapshot.stamp()));
        batch.cursor = batch.cursor.moved_to(
            sources.capture.engine(),
            Position { commit: snapshot.lsn(), part: Part::Snapshot },
        );
        Ok(Self { snapshot, tables })
    }

    /// Adds one page of one table, and the end if nothing is left.
    pub(super) fn fill(
        &mut self,
        engine: &Engine,
        batch: &mut Batch,
        max_rows: usize,
    ) -> Result<Progress> {
        let lsn = self.snapshot.lsn();
        let mut has_page = false;
        while let Some((shape, scan)) = self.tables.front_mut() {
            // Looking one row ahead lets a small snapshot come whole, with a cursor that counts.
            let is_finished = if has_page {
                self.snapshot.fetch(&mut scan.clone(), 1)?.is_none()
            } else if let Some(page) = self.snapshot.fetch(scan, max_rows)? {
                let (rows, range) = (Arc::new(as_inserts(shape, &page, lsn)?), 0..page.len());
                let (shape, cursor) = (Arc::clone(shape), batch.cursor);
                batch.events.push(Event::Snapshot(Rows {
                    shape,
                    batch: rows,
                    range,
                    commit: None,
                    cursor,
                }));
                has_page = true;
                continue;
            } else {
                true
            };
            if !is_finished {
                return Ok(Progress::More);
            }
            self.tables.pop_front();
        }
        batch.cursor = batch.cursor.moved_to(engine, Position::after(lsn));
        batch.events.push(Event::Consistent(batch.cursor));
        Ok(Progress::Done)
    }
}

fn as_inserts(shape: &Shape, page: &rowtide_engine::Rows, lsn: Lsn) -> Result<RecordBatch> {
    let (table, rows) = (shape.instance().table().schema(), page.len());
    let column = |(at, field): (usize, &arrow_schema::FieldRef)| -> Result<ArrayRef> {
        let captured = at.checked_sub(CAPTURED_AT).and_then(|at| shape.columns().get(at));
        Ok(match (at, captured.and_then(|column| table.position(column.id))) {
            (LSN_AT, _) => {
                Arc::new(BinaryViewArray::from_iter_values(repeat_n(lsn.to_bytes(), rows)))
            }
            (OPERATION_AT, _) => Arc::new(Int32Array::from_value(Operation::Insert as i32, rows)),
            (_, Some(position)) => page.to_arrow(&[position])?.remove_column(0),
            (_, None) => new_null_array(field.data_type(), rows),
        })
    };
    let columns = shape.schema().fields().iter().enumerate().map(column).collect::<Result<_>>()?;
    Ok(RecordBatch::try_new(Arc::clone(shape.schema()), columns)?)
}
