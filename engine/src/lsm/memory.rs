//! The memory under a memtable: one writer appends while any number of threads read, with no lock.
//!
//! Safety argument. The mapping never moves. Its first part is only ever seen as atomics. In the
//! rest, bytes below `len` are all that a reader can reach, and are not written while one exists; bytes from
//! `len` on are reached only through `&mut` of the one [`ArenaWriter`]. The writer stores `len`
//! with release ordering after writing, and readers load it with acquire ordering.
#![allow(
    unsafe_code,
    reason = "with a lock instead, readers would wait while a large commit is applied"
)]

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::{io, slice};

use memmap2::{MmapMut, MmapRaw};

/// Which pages back an arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pages {
    /// Until it has outgrown a huge page, it costs only as much memory as it holds.
    Small,
    /// For one that is likely to fill: far fewer page faults and TLB misses.
    Huge,
}

/// Zeroed hash slots, and an append-only buffer.
#[derive(Debug)]
pub(super) struct Arena {
    map: MmapRaw,
    slot_count: usize,
    len: AtomicUsize,
}

impl Arena {
    #[inline]
    pub(super) fn slots(&self) -> &[AtomicU32] {
        // SAFETY: the mapping is page-aligned and starts with this many initialized slots.
        unsafe { slice::from_raw_parts(self.map.as_ptr().cast(), self.slot_count) }
    }

    /// What has been appended so far.
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: these bytes are in the mapping, fully written, and stay so while `self` is shared.
        unsafe { slice::from_raw_parts(self.buffer(), self.len.load(Ordering::Acquire)) }
    }

    #[inline]
    fn buffer(&self) -> *mut u8 {
        self.map.as_mut_ptr().wrapping_add(self.slot_count * size_of::<AtomicU32>())
    }
}

/// The one handle that appends to an [`Arena`].
#[derive(Debug)]
pub(super) struct ArenaWriter {
    arena: Arc<Arena>,
    capacity: usize,
}

impl ArenaWriter {
    pub(super) fn new(slot_count: u32, capacity: u32, pages: Pages) -> io::Result<Self> {
        let (slot_count, capacity) = (slot_count as usize, capacity as usize);
        let map = MmapRaw::from(MmapMut::map_anon(slot_count * size_of::<AtomicU32>() + capacity)?);
        let huge = if pages == Pages::Huge { map.len() } else { capacity.saturating_sub(2 << 20) };
        if huge > 0 {
            #[cfg(target_os = "linux")]
            let _only_a_hint = map.advise_range(memmap2::Advice::HugePage, map.len() - huge, huge);
        }
        Ok(Self { arena: Arc::new(Arena { map, slot_count, len: AtomicUsize::new(0) }), capacity })
    }

    /// The same memory, emptied, if nobody reads it any more.
    pub(super) fn recycled(mut self) -> Option<Self> {
        let arena = Arc::get_mut(&mut self.arena)?;
        *arena.len.get_mut() = 0;
        arena.slots().iter().for_each(|slot| slot.store(0, Ordering::Relaxed));
        Some(self)
    }

    pub(super) fn arena(&self) -> &Arc<Arena> {
        &self.arena
    }

    #[inline]
    pub(super) fn room(&self) -> usize {
        self.capacity - self.arena.len.load(Ordering::Relaxed)
    }

    /// Lets `fill` write the next `len` bytes, and returns their offset.
    #[inline]
    pub(super) fn append(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> usize {
        assert!(len <= self.room(), "the caller checks for room");
        let offset = self.arena.len.load(Ordering::Relaxed);
        // SAFETY: the bytes are in the mapping, as just checked, and nobody else can reach them yet.
        fill(unsafe { slice::from_raw_parts_mut(self.arena.buffer().add(offset), len) });
        self.arena.len.store(offset + len, Ordering::Release);
        prefetch_room(self.arena.bytes(), len);
        offset
    }
}

/// Starts loading the cache line of `items[index]`, which need not exist.
#[inline]
pub(super) fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch of any address has no effect but
        // on the cache.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(_address.cast()) }
    }
}

/// Starts loading the memory that later appends to `buffer` will fill, as far as one of `len` did.
/// A store that misses the cache holds up every load that has to wait for an earlier store.
#[inline]
pub(crate) fn prefetch_room(buffer: &[u8], len: usize) {
    const AHEAD_BYTES: usize = 2048;
    for line in (0..len.min(AHEAD_BYTES / 4)).step_by(64) {
        prefetch(buffer, buffer.len() + AHEAD_BYTES - line);
    }
}

/// Starts loading as much from `offset` on as a typical entry takes.
#[inline]
pub(super) fn prefetch_entry(bytes: &[u8], offset: usize) {
    for line in [0, 64, 128, 192] {
        prefetch(bytes, offset + line);
    }
}
