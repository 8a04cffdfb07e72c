//! Step 1: the key, kind and mask of each change of a piece, by partition.

use std::hash::Hash;

use arrow_buffer::BooleanBuffer;
use bytemuck::Pod;
use rowtide_capture::block::Scratch;
use rowtide_engine::log::OperationKind;

use super::Plan;
use super::keys::{KeyForm, PieceKeys, unusable};
use super::record::{Head, rest_bytes};
use super::shuffle::Run;
use crate::{Operation, Result};

/// `None` if `form` is a guess that the piece proves wrong.
pub(super) fn scan(plan: &Plan, form: KeyForm, piece: usize) -> Result<Option<Run>> {
    let piece = plan.pieces[piece].reopened();
    let reader = piece.reader()?;
    let Some(keys) = plan.keys.read(form, reader, piece.changes.clone())? else { return Ok(None) };
    let kinds = &reader.kinds(piece.changes.clone())?;
    let masks = &plan.masks.of_changes(reader, piece.changes.clone(), kinds)?;
    let scanned = Scanned { plan, kinds, masks, kept: plan.updates.kept(&piece, kinds)? };
    let run = match &keys {
        PieceKeys::Narrow(keys) => Some(scanned.deal_numbers(keys)),
        PieceKeys::Wide(keys) => Some(scanned.deal_numbers(keys)),
        PieceKeys::Cell(cells) => {
            scanned.deal_bytes(cells.iter().map(Option::unwrap_or_default).collect())
        }
        PieceKeys::Encoded(bytes, offsets) => {
            scanned.deal_bytes(offsets.windows(2).map(|pair| &bytes[pair[0]..pair[1]]).collect())
        }
    };
    run.map(Some).ok_or_else(|| unusable(reader))
}

/// The changes of a piece, apart from their keys.
struct Scanned<'a> {
    plan: &'a Plan,
    kinds: &'a [OperationKind],
    masks: &'a [u8],
    kept: Option<BooleanBuffer>,
}

impl Scanned<'_> {
    /// Each change's partition, from other bits of the hash than the partition's table uses. The
    /// changes that do not count get one past the last.
    fn partitions<K: Hash + Copy>(&self, keys: &[K]) -> Scratch<u16> {
        let count = self.plan.partitions as u64;
        let partition = |&key: &K| (((self.plan.keys.hash(key) >> 32) * count) >> 32) as u16;
        let mut partitions = Scratch::collect(keys.iter().map(partition));
        if let Some(kept) = &self.kept {
            (!kept).set_indices().for_each(|offset| partitions[offset] = count as u16);
        }
        partitions
    }

    #[inline]
    fn deal(
        &self,
        partitions: &[u16],
        key_bytes: impl Fn(usize) -> usize,
        write_key: impl Fn(usize, &mut [u8]),
    ) -> Run {
        let (width, rest) = (self.plan.masks.width(), rest_bytes(&self.plan.masks));
        let place = |at: usize| (usize::from(partitions[at]), Head::BYTES + rest + key_bytes(at));
        Run::sort(self.plan.partitions + 1, partitions.len(), place, |at, record| {
            // Masks of no bytes read as the zeros of their slack.
            let mask = &self.masks[at * width..][..1 + rest];
            let head = Head::new(at, Operation::from(self.kinds[at]) as u8, mask[0]);
            write_key(at, head.write(&mask[1..], record));
        })
    }

    fn deal_numbers<K: Pod + Hash>(&self, keys: &[K]) -> Run {
        let write_key =
            |at: usize, key: &mut [u8]| key.copy_from_slice(bytemuck::bytes_of(&keys[at]));
        self.deal(&self.partitions(keys), |_| size_of::<K>(), write_key)
    }

    /// `None` if a key is longer than any that the engine takes.
    fn deal_bytes(&self, keys: Vec<&[u8]>) -> Option<Run> {
        let write_key = |at: usize, key: &mut [u8]| {
            key[..2].copy_from_slice(&(keys[at].len() as u16).to_le_bytes());
            key[2..].copy_from_slice(keys[at]);
        };
        let fit = keys.iter().all(|key| u16::try_from(key.len()).is_ok());
        fit.then(|| self.deal(&self.partitions(&keys), |at| 2 + keys[at].len(), write_key))
    }
}
