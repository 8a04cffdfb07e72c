//! Step 4: decoding the rows of one piece that are their keys' last.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use rowtide_capture::block::{Image, Scratch, Selection};

use super::before::Befores;
use super::merge::NONE;
use super::record::{Head, rest_bytes};
use super::shuffle::Shuffle;
use super::{NetFilter, Plan};
use crate::output::{MaskLayout, Part, Rows, int_array};
use crate::{Operation, Result};

const BATCH_ROWS: usize = 8192;

pub(super) fn emit(
    plan: &Plan,
    winners: &Shuffle,
    befores: &Shuffle,
    at: usize,
) -> Result<Vec<RecordBatch>> {
    let piece = plan.pieces[at].reopened();
    let (width, rest_bytes) = (plan.masks.width(), rest_bytes(&plan.masks));
    let mut operations = vec![NONE; piece.changes.len()];
    let mut masks = plan.masks.zeroed(piece.changes.len());
    let by_change = &mut *masks;
    for records in winners.bucket(at) {
        for record in records.chunks_exact(Head::BYTES + rest_bytes) {
            let head = Head::of(record);
            operations[head.offset()] = head.operation();
            by_change[head.offset() * width] = head.mask();
            if rest_bytes > 0 {
                by_change[head.offset() * width + 1..][..rest_bytes]
                    .copy_from_slice(&record[Head::BYTES..]);
            }
        }
    }
    let won = BooleanBuffer::collect_bool(operations.len(), |offset| operations[offset] != NONE);
    let offsets = Vec::from_iter(won.set_indices());
    let befores = plan.output.has(Part::Before).then(|| Befores::gather(plan, befores, at));

    let batch = |offsets: &[usize]| {
        let (reader, first) = (piece.reader()?, offsets[0]);
        let changes =
            piece.changes.start + first..piece.changes.start + offsets[offsets.len() - 1] + 1;
        let kinds = reader.kinds(changes.clone())?;
        let selection =
            Selection::new(changes, offsets.iter().map(|offset| (offset - first, Image::After)));
        let rows = Rows { reader, selection: &selection, kinds: &kinds };
        plan.output.batch(&rows, |part| match (part, &befores) {
            (Part::Before, Some(befores)) => befores.array(&plan.output, &rows, first),
            (Part::Mask, _) if plan.filter == NetFilter::WithMask => {
                let is_update = |row: usize| operations[offsets[row]] == Operation::Update as u8;
                let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows.len(), is_update));
                plan.masks.array(&rows, &masks[first * width..], Some(nulls))
            }
            (Part::Mask, _) => {
                MaskLayout::NONE.array(&rows, &[], Some(NullBuffer::new_null(rows.len())))
            }
            _ => Ok(operation_array(plan.filter, offsets.iter().map(|&offset| operations[offset]))),
        })
    };
    offsets.chunks(BATCH_ROWS).map(batch).collect()
}

fn operation_array(filter: NetFilter, operations: impl ExactSizeIterator<Item = u8>) -> ArrayRef {
    int_array(Scratch::collect(operations.map(|operation| {
        let is_merge = filter == NetFilter::WithMerge && operation != Operation::Delete as u8;
        i32::from(if is_merge { Operation::Merge as u8 } else { operation })
    })))
}
