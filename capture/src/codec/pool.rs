//! Memory that is kept for its next use.
//!
//! Touching a fresh page costs several times more than encoding or decoding into it, and
//! allocators hand buffers of a block's or a batch's size back to the system.

use parking_lot::Mutex;

/// The allocator recycles anything smaller well enough.
const SMALLEST_BYTES: usize = 4 << 10;

/// Spare buffers, up to a limit.
pub(crate) struct Pool<T> {
    limit_bytes: usize,
    free: Mutex<Free<T>>,
}

struct Free<T> {
    /// Each with its bytes. The most recently used, and so the likeliest to be cached, come last.
    buffers: Vec<(T, usize)>,
    bytes: usize,
}

impl<T> Pool<T> {
    pub(crate) const fn new(limit_bytes: usize) -> Self {
        Self { limit_bytes, free: Mutex::new(Free { buffers: Vec::new(), bytes: 0 }) }
    }

    /// Whether it keeps buffers of this size.
    pub(crate) fn suits(&self, bytes: usize) -> bool {
        (SMALLEST_BYTES..=self.limit_bytes / 2).contains(&bytes)
    }

    /// The latest buffer whose size `fits`.
    pub(crate) fn take(&self, fits: impl Fn(usize) -> bool) -> Option<T> {
        let mut free = self.free.lock();
        let latest = free.buffers.iter().rposition(|&(_, bytes)| fits(bytes))?;
        let (buffer, bytes) = free.buffers.remove(latest);
        free.bytes -= bytes;
        Some(buffer)
    }

    /// A buffer of at least `bytes` that wastes no more than half as much again. If none is spare,
    /// `make` is asked for a margin, so that it can serve the next use too.
    pub(crate) fn take_or(&self, bytes: usize, make: impl FnOnce(usize) -> T) -> T {
        if !self.suits(bytes) {
            return make(bytes);
        }
        self.take(|size| (bytes..=bytes + bytes / 2).contains(&size))
            .unwrap_or_else(|| make(bytes + bytes / 8))
    }

    pub(crate) fn put(&self, buffer: T, bytes: usize) {
        if self.suits(bytes) {
            let mut free = self.free.lock();
            free.buffers.push((buffer, bytes));
            free.bytes += bytes;
            while free.bytes > self.limit_bytes {
                free.bytes -= free.buffers.remove(0).1;
            }
        }
    }
}
