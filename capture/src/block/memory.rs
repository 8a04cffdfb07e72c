//! The recycled memory of blocks, and of joining them.

use std::ops::{Deref, DerefMut};

use rowtide_engine::types::Storage;

use super::column::ColumnBuffer;
use super::operations::OperationBuffer;
use crate::codec::Pool;

/// Enough for what a few sealed blocks were made of.
static BYTES: Pool<Vec<u8>> = Pool::new(24 << 20);
static WORKSPACES: Pool<Workspace> = Pool::new(16 << 20);

/// Smaller blocks are many, and each keeps no more than it needs.
const RECYCLED_BYTES: usize = 64 << 10;

/// A block's encoding.
pub(super) struct BlockBytes(pub(super) Vec<u8>);

impl BlockBytes {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        let fresh = Vec::with_capacity;
        Self(if bytes < RECYCLED_BYTES { fresh(bytes) } else { BYTES.take_or(bytes, fresh) })
    }

    /// Gives up the spare room, if there is much.
    pub(super) fn trim(&mut self) {
        if self.capacity() < RECYCLED_BYTES || self.capacity() > 3 * self.len() {
            self.shrink_to_fit();
        }
    }
}

impl Deref for BlockBytes {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for BlockBytes {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Drop for BlockBytes {
    fn drop(&mut self) {
        if let bytes @ RECYCLED_BYTES.. = self.capacity() {
            self.clear();
            BYTES.put(std::mem::take(self), bytes);
        }
    }
}

/// Where the operations of blocks being joined, and then each of their columns, wait to be encoded.
pub(super) struct Workspace {
    pub(super) operations: OperationBuffer,
    pub(super) column: ColumnBuffer,
}

impl Workspace {
    pub(super) fn take() -> Self {
        WORKSPACES.take(|_| true).unwrap_or_else(|| Self {
            operations: OperationBuffer::default(),
            column: ColumnBuffer::new(Storage::Variable),
        })
    }

    /// Keeps it for the next block. Its column must be empty.
    pub(super) fn give_back(mut self) {
        self.operations.clear();
        let bytes = self.operations.capacity_bytes() + self.column.capacity_bytes();
        WORKSPACES.put(self, bytes);
    }
}
