//! The hash table that memtables and segments share: linear probing over four-byte slots, each with
//! eight bits of a key's hash and its entry's offset in units of eight bytes. An absent key costs
//! one cache miss, as in a blocked Bloom filter, and a present one needs no search.

/// Entries start at multiples of this.
pub(super) const ALIGNMENT: usize = 8;
/// Entries start below this, and above zero.
pub(super) const MAX_OFFSET: usize = ALIGNMENT << 24;

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot(pub(super) u32);

impl Slot {
    #[inline]
    pub(super) fn new(hash: u64, offset: usize) -> Self {
        debug_assert!(0 < offset && offset < MAX_OFFSET && offset.is_multiple_of(ALIGNMENT));
        Self(((offset / ALIGNMENT) as u32) << 8 | u32::from(hash as u8))
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The entry's offset, if its key may have this hash.
    #[inline]
    pub(super) fn candidate(self, hash: u64) -> Option<usize> {
        (self.0 as u8 == hash as u8).then_some((self.0 >> 8) as usize * ALIGNMENT)
    }
}

/// The first slot to try in a table of `len`.
#[inline]
pub(super) fn home(hash: u64, len: usize) -> usize {
    (((hash >> 32) * len as u64) >> 32) as usize
}

/// Every slot of a table of `len`, in the order to try them.
#[inline]
pub(super) fn sequence(hash: u64, len: usize) -> impl Iterator<Item = usize> {
    let home = home(hash, len);
    (home..home + len).map(move |index| if index < len { index } else { index - len })
}

/// Where the entry with this hash probably is, to prefetch it.
#[inline]
pub(super) fn guess(hash: u64, len: usize, slot_at: impl Fn(usize) -> Slot) -> Option<usize> {
    sequence(hash, len)
        .map(slot_at)
        .take_while(|slot| !slot.is_empty())
        .find_map(|slot| slot.candidate(hash))
}
