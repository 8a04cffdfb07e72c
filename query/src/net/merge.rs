//! Step 2: one partition's changes, reduced to a net change for each key.
//!
//! ```text
//! first, by the piece of the first change:  offset u16 | offset of the last u16 | piece of the last u32
//! ```

use std::hint::select_unpredictable;
use std::sync::atomic::Ordering;

use rowtide_capture::block::Scratch;

use super::Plan;
use super::groups::{ByteKeys, Group, Groups, group};
use super::keys::KeyForm;
use super::record::{Head, rest_bytes};
use super::shuffle::{Run, Shuffle};
use crate::Operation;
use crate::output::Part;

pub(super) const FIRST_BYTES: usize = 8;
/// In place of a net operation, where there is none.
pub(super) const NONE: u8 = 0;

fn existed(group: &Group) -> bool {
    group.first.head.operation() != Operation::Insert as u8
}

fn net_operation(group: &Group) -> u8 {
    const BY_ENDS: [[u8; 2]; 2] =
        [[Operation::Insert as u8, NONE], [Operation::Update as u8, Operation::Delete as u8]];
    let is_gone = group.last.head.operation() == Operation::Delete as u8;
    BY_ENDS[usize::from(existed(group))][usize::from(is_gone)]
}

/// What the later steps need of one partition.
pub(super) struct Merged {
    pub(super) winners: Run,
    /// Of the keys that had a row at the start, if the query gives those rows.
    pub(super) firsts: Option<Run>,
}

pub(super) fn merge(plan: &Plan, form: KeyForm, changes: &Shuffle, partition: usize) -> Merged {
    // Partitions have about the same number of keys, so each makes room by the one before.
    let expected = plan.partition_keys.load(Ordering::Relaxed) * 9 / 8;
    let Groups { groups, mask_rests } = match form {
        KeyForm::Narrow => group::<Vec<u64>>(plan, changes, partition, expected),
        KeyForm::Wide | KeyForm::Uuid(_) => group::<Vec<u128>>(plan, changes, partition, expected),
        KeyForm::Cell | KeyForm::Encoded => group::<ByteKeys>(plan, changes, partition, expected),
    };
    plan.partition_keys.store(groups.len(), Ordering::Relaxed);
    let rest_bytes = rest_bytes(&plan.masks);
    let mask_rest = |at: usize| &mask_rests[at * rest_bytes..][..rest_bytes];

    let mut operations = Scratch::collect(groups.iter().map(net_operation));
    if let Some(wanted) = &plan.wanted_bits {
        let updates =
            operations.iter_mut().enumerate().filter(|(_, op)| **op == Operation::Update as u8);
        for (at, operation) in updates {
            let mask =
                [groups[at].last.head.mask()].into_iter().chain(mask_rest(at).iter().copied());
            if mask.zip(wanted).all(|(mask, wanted)| mask & wanted == 0) {
                *operation = NONE;
            }
        }
    }

    // What no later step needs goes to a bucket past the last piece.
    let (pieces, operations) = (plan.pieces.len(), &*operations);
    let bucket = |is_needed, piece: u32| select_unpredictable(is_needed, piece as usize, pieces);
    let place = |at: usize| {
        (bucket(operations[at] != NONE, groups[at].last.piece), Head::BYTES + rest_bytes)
    };
    let winners = Run::sort(pieces + 1, groups.len(), place, |at, record| {
        let last = groups[at].last.head;
        Head::new(last.offset(), operations[at], last.mask()).write(mask_rest(at), record);
    });
    let firsts = plan.output.has(Part::Before).then(|| {
        let is_needed = |at: usize| (operations[at] != NONE) & existed(&groups[at]);
        let place = |at: usize| (bucket(is_needed(at), groups[at].first.piece), FIRST_BYTES);
        Run::sort(pieces + 1, groups.len(), place, |at, record| {
            let Group { first, last } = groups[at];
            record[..2].copy_from_slice(&(first.head.offset() as u16).to_le_bytes());
            record[2..4].copy_from_slice(&(last.head.offset() as u16).to_le_bytes());
            record[4..].copy_from_slice(&last.piece.to_le_bytes());
        })
    });
    Merged { winners, firsts }
}
