//! A segment's Bloom filter, in which each key has four bits of one word. It is a quarter the size
//! of the hash table and takes no search, so a run that lacks a key costs a look-up little.

use super::slot::home;

/// This lets through about one absent key in a hundred.
const BITS_PER_KEY: usize = 12;

/// The bits of the word [`home`] that a key sets.
#[inline]
pub(super) fn bits(hash: u64) -> u64 {
    [8, 14, 20, 26].into_iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63))
}

pub(super) fn build(hashes: &[u64]) -> Vec<[u8; 8]> {
    let mut words = vec![0_u64; hashes.len() * BITS_PER_KEY / 64 + 1];
    let len = words.len();
    hashes.iter().for_each(|&hash| words[home(hash, len)] |= bits(hash));
    words.into_iter().map(u64::to_le_bytes).collect()
}
