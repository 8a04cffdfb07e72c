//! Step 3: each key's row at the start of the range, which is the old row of its first change.
//!
//! The rows are read in the order of the first changes and wanted in that of the last, so they
//! travel as rows of the result's types:
//!
//! ```text
//! by the piece of the last change:  offset u16 | length u32 | row
//! ```

use std::sync::Arc;

use arrow_array::{ArrayRef, StructArray};
use arrow_buffer::NullBuffer;
use rowtide_capture::block::{Image, Selection};
use rowtide_engine::types::arrow::ColumnBuilder;
use rowtide_engine::types::{RowLayout, SchemaVersion, ValueError};

use super::Plan;
use super::merge::FIRST_BYTES;
use super::record::number;
use super::shuffle::{Run, Shuffle};
use crate::Result;
use crate::output::{Output, Rows, before_fields};

const HEAD_BYTES: usize = 6;

fn layout(output: &Output) -> RowLayout {
    let types = output.captured.iter().map(|&index| output.instance.columns()[index].ty);
    RowLayout::new(SchemaVersion::default(), &Vec::from_iter(types))
}

/// Reads the old rows of those changes of a piece that are their keys' first.
pub(super) fn read(plan: &Plan, firsts: &Shuffle, piece: usize) -> Result<Run> {
    let mut wanted: Vec<[u8; FIRST_BYTES]> = Vec::new();
    firsts.bucket(piece).for_each(|records| wanted.extend_from_slice(records.as_chunks().0));
    let (mut rows, mut offsets) = (Vec::new(), vec![0]);
    if !wanted.is_empty() {
        let (output, piece) = (&plan.output, plan.pieces[piece].reopened());
        let old_rows = wanted.iter().map(|first| (number(&first[..2]), Image::Before));
        let selection = Selection::new(piece.changes.clone(), old_rows);
        let read = |&index: &usize| output.stored(index, piece.reader()?, &selection);
        let columns = output.captured.iter().map(read).collect::<Result<Vec<_>>>()?;
        let layout = layout(output);
        for row in 0..wanted.len() {
            let mut writer = layout.writer(&mut rows);
            for (stored, &index) in columns.iter().zip(&output.captured) {
                let cell = stored.as_ref().and_then(|stored| stored.cells.get(row));
                match stored {
                    Some(stored) if !stored.is_current() => {
                        let converted =
                            stored.value(cell).and_then(|value| writer.push_value(&value));
                        converted.map_err(output.unconvertible(index))?;
                    }
                    Some(_) => writer.push_cell(cell),
                    None => {
                        let missing = output.missing(index, piece.reader()?)?;
                        writer.push_value(&missing).map_err(output.unconvertible(index))?;
                    }
                }
            }
            offsets.push(rows.len());
        }
    }
    let row = |at: usize| &rows[offsets[at]..offsets[at + 1]];
    let place = |at: usize| (number(&wanted[at][4..]), HEAD_BYTES + row(at).len());
    Ok(Run::sort(plan.pieces.len(), wanted.len(), place, |at, record| {
        record[..2].copy_from_slice(&wanted[at][2..4]);
        record[2..HEAD_BYTES].copy_from_slice(&(row(at).len() as u32).to_le_bytes());
        record[HEAD_BYTES..].copy_from_slice(row(at));
    }))
}

/// The rows before of the keys whose last change is in one piece, by that change's offset.
pub(super) struct Befores<'a>(Vec<Option<&'a [u8]>>);

impl<'a> Befores<'a> {
    pub(super) fn gather(plan: &Plan, befores: &'a Shuffle, piece: usize) -> Self {
        let mut rows = vec![None; plan.pieces[piece].changes.len()];
        for mut records in befores.bucket(piece) {
            while let Some((head, rest)) = records.split_first_chunk::<HEAD_BYTES>() {
                let (row, later) = rest.split_at(number(&head[2..]));
                rows[number(&head[..2])] = Some(row);
                records = later;
            }
        }
        Self(rows)
    }

    /// The column for `rows`, whose range of changes starts at offset `first` of the piece.
    pub(super) fn array(&self, output: &Output, rows: &Rows, first: usize) -> Result<ArrayRef> {
        let befores =
            rows.selection.offsets().iter().map(|&offset| self.0[first + offset as usize]);
        let layout = layout(output);
        let mut builders =
            Vec::from_iter(layout.types().map(|ty| ColumnBuilder::new(ty, rows.len())));
        let push = |row: Option<&[u8]>| -> Result<(), ValueError> {
            let row = row.map(|row| layout.view(row)).transpose()?;
            let mut columns = builders.iter_mut().enumerate();
            columns.try_for_each(|(column, builder)| {
                builder.push_cell(row.and_then(|row| row.cell(column)))
            })
        };
        befores.clone().try_for_each(push).map_err(|cause| rows.reader.block().corrupt(cause))?;
        let fields = before_fields(&output.instance, &output.captured);
        let arrays = builders.iter_mut().map(ColumnBuilder::finish).collect();
        let nulls = NullBuffer::from_iter(befores.map(|row| row.is_some()));
        Ok(Arc::new(StructArray::try_new_with_length(fields, arrays, Some(nulls), rows.len())?))
    }
}
