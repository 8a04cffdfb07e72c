//! Recycled buffers for decoding. They return to their pool when dropped, even after a detour
//! through Arrow arrays and the consumer's hands.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use arrow_buffer::Buffer;
use bytemuck::Pod;

use super::Pool;

/// Aligned for every Arrow value.
type Unit = u128;

/// Enough for the batches in flight of a few queries.
static POOL: Pool<Vec<Unit>> = Pool::new(16 << 20);

/// A slice that starts out with leftovers of its last use: write every element before reading it.
pub struct Scratch<T> {
    units: Vec<Unit>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod + Send> Scratch<T> {
    /// Room for `len` elements.
    pub fn new(len: usize) -> Self {
        let fresh = |bytes: usize| vec![0; bytes.div_ceil(size_of::<Unit>())];
        let units = POOL.take_or(len * size_of::<T>(), fresh);
        Self { units, len, element: PhantomData }
    }

    /// The elements that `items` gives.
    #[inline]
    pub fn collect(items: impl ExactSizeIterator<Item = T>) -> Self {
        let mut scratch = Self::new(items.len());
        scratch.iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
        scratch
    }

    /// Keeps at most the first `len` elements.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The same bytes as elements of another type.
    pub(crate) fn cast<U: Pod>(mut self) -> Scratch<U> {
        let len = self.len * size_of::<T>() / size_of::<U>();
        Scratch { units: std::mem::take(&mut self.units), len, element: PhantomData }
    }

    /// Hands the memory to Arrow without a copy.
    pub fn into_buffer(self) -> Buffer {
        Buffer::from(bytes::Bytes::from_owner(self))
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(self.as_ref())
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.units);
        bytemuck::cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}

impl<T> AsRef<[u8]> for Scratch<T> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.units)[..self.len * size_of::<T>()]
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        let bytes = size_of_val(&self.units[..]);
        POOL.put(std::mem::take(&mut self.units), bytes);
    }
}

/// The lesser, without a branch.
#[inline]
pub(super) fn at_most(index: u32, last: usize) -> usize {
    std::hint::select_unpredictable((index as usize) < last, index as usize, last)
}

/// `convert(source[index])` for each index. An index past the end reads the last element, which
/// callers reserve for NULL, so the loop has no branch.
#[inline]
pub(super) fn gather<S: Copy, T: Pod + Send>(
    source: &[S],
    indices: &[u32],
    convert: impl Fn(S) -> T,
) -> Scratch<T> {
    let Some(last) = source.len().checked_sub(1) else {
        return Scratch::collect(indices.iter().map(|_| T::zeroed()));
    };
    Scratch::collect(indices.iter().map(|&index| convert(source[at_most(index, last)])))
}
