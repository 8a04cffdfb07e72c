//! The hash table that memtables and segments share: linear probing over four-byte slots, each with
//! eight bits of a key's hash and its entry's offset in units of eight bytes. A key is found
//! in two cache misses, with no search.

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

/// The offsets of the entries whose keys may have this hash, in a table of `len`.
#[inline(always)]
pub(super) fn candidates<E>(
    hash: u64,
    len: usize,
    slot_at: impl Fn(usize) -> Result<Slot, E>,
) -> impl Iterator<Item = Result<usize, E>> {
    let mut indexes = sequence(hash, len);
    std::iter::from_fn(move || {
        loop {
            match slot_at(indexes.next()?) {
                Ok(slot) if slot.is_empty() => return None,
                Ok(slot) if let Some(offset) = slot.candidate(hash) => return Some(Ok(offset)),
                Ok(_) => {}
                Err(error) => return Some(Err(error)),
            }
        }
    })
}
