//! Room for recursion.
//!
//! Each kind of nesting has a stated limit, but the limits multiply (procedures hold blocks, which
//! hold queries, which name views), and an embedder's thread may have little stack to begin with.

/// What one level of any recursion in this crate may use before it asks again.
const RESERVE_BYTES: usize = 512 << 10;
const EXTENSION_BYTES: usize = 4 << 20;

/// Runs `step`, on a new stretch of stack if this one is nearly used up.
#[inline]
pub(crate) fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RESERVE_BYTES, EXTENSION_BYTES, step)
}
