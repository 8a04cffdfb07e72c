//! The change block: up to 65,536 changes of one instance and one schema version, in LSN order,
//! stored by column.
//!
//! An update is one change. It stores its whole new row, and of its old row only the cells that
//! differ. Each column's bitmap of those updates is the update mask, and it indexes the old cells.
//!
//! Open and sealed blocks have one layout and differ only in how hard their encoder tried, so
//! queries read both alike. A [`BlockBuilder`] makes small plain blocks from the log,
//! `join_small` keeps their number down, [`compress`] seals them, and a [`BlockReader`] decodes
//! just the columns and changes asked for. docs/format.md gives the bytes.

mod builder;
mod column;
mod handle;
mod join;
mod layout;
mod memory;
mod operations;
mod reader;
mod selection;
#[cfg(test)]
mod tests;

pub use builder::BlockBuilder;
pub use handle::Block;
pub use join::compress;
pub(crate) use join::{fitting, join_small};
pub use layout::BlockSummary;
pub use reader::BlockReader;
pub use selection::{Image, Selection};

pub use crate::codec::{Cells, LetterCase, Scratch, UuidTexts};

/// The changes in a block: the span of one roaring container.
pub const MAX_CHANGES: usize = 1 << 16;
/// The plain bytes up to which blocks are joined. Only a block with a huge row is larger.
pub(crate) const MAX_PLAIN_BYTES: usize = 16 << 20;
