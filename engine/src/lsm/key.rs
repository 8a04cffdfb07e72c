//! Keys: a four-byte space, which stands for one table or index, and then order-preserving values.
//! No key is a prefix of another.

use std::cmp::Ordering;

use crate::catalog::ObjectId;

pub(crate) const SPACE_BYTES: usize = 4;

/// Empties `key` and starts it in `space`.
#[inline]
pub(crate) fn start_key(key: &mut Vec<u8>, space: ObjectId) {
    key.clear();
    key.extend_from_slice(&space.get().to_be_bytes());
}

#[inline]
pub(crate) fn space_of(key: &[u8]) -> ObjectId {
    ObjectId::new(key.first_chunk().copied().map_or(0, u32::from_be_bytes))
}

/// The first sixteen bytes as a number, which settles most comparisons without a look at the key.
#[inline]
pub(super) fn leading(key: &[u8]) -> u128 {
    match (key.first_chunk::<16>(), key.first_chunk::<8>(), key.last_chunk::<8>()) {
        (Some(first), ..) => u128::from_be_bytes(*first),
        // Two overlapping loads, in place of a copy of unknown length.
        (None, Some(first), Some(last)) => {
            u128::from(u64::from_be_bytes(*first)) << 64
                | u128::from(u64::from_be_bytes(*last)) << (8 * (16 - key.len()))
        }
        _ => key
            .iter()
            .enumerate()
            .fold(0, |number, (at, &byte)| number | u128::from(byte) << (120 - 8 * at)),
    }
}

/// A key to look up, hashed once for every layer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe<'a> {
    pub(crate) key: &'a [u8],
    pub(crate) hash: u64,
    pub(super) leading: u128,
}

impl<'a> Probe<'a> {
    #[inline]
    pub(crate) fn new(key: &'a [u8]) -> Self {
        Self::with_hash(key, Self::hash(key))
    }

    #[inline]
    pub(crate) fn with_hash(key: &'a [u8], hash: u64) -> Self {
        Self { key, hash, leading: leading(key) }
    }

    /// Part of the format: segments store their hash tables.
    #[inline]
    pub(crate) fn hash(key: &[u8]) -> u64 {
        xxhash_rust::xxh3::xxh3_64(key)
    }

    #[inline]
    pub(super) fn compare(&self, other: &Fence) -> Ordering {
        self.leading.cmp(&other.leading).then_with(|| self.key.cmp(&other.key))
    }
}

/// A segment's first or last key.
#[derive(Clone, Debug)]
pub(super) struct Fence {
    leading: u128,
    pub(super) key: Vec<u8>,
}

impl Fence {
    pub(super) fn new(key: Vec<u8>) -> Self {
        Self { leading: leading(&key), key }
    }
}

/// The keys from `start` up to, but without, `end`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KeyRange {
    pub(crate) start: Vec<u8>,
    pub(crate) end: Vec<u8>,
}

impl KeyRange {
    /// No space has the highest number, so this holds every key.
    pub(crate) fn everything() -> Self {
        Self { start: Vec::new(), end: vec![u8::MAX; SPACE_BYTES] }
    }

    pub(crate) fn space(space: ObjectId) -> Self {
        Self::prefixed(space.get().to_be_bytes().to_vec())
    }

    /// The keys that start with `prefix`, which is at least a space.
    pub(crate) fn prefixed(prefix: Vec<u8>) -> Self {
        let mut end = prefix.clone();
        while end.pop_if(|byte| *byte == u8::MAX).is_some() {}
        if let Some(last) = end.last_mut() {
            *last += 1;
        }
        Self { start: prefix, end }
    }

    /// The lowest bound above `key`.
    pub(crate) fn just_after(key: &[u8]) -> Vec<u8> {
        [key, &[0]].concat()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.start >= self.end
    }
}
