//! Encodings of one column's values and of sets of positions.
//!
//! Every encoding can be read from the middle, so a block may be large (which pays for its
//! dictionaries and symbol tables) while a short query still decodes only what it returns.
//! NULLs are the block's business: a codec sees a dense sequence of cells.
//!
//! Decoders accept any bytes. They fail with [`Malformed`], never panic, and allocate no more than
//! a block's limits or a small multiple of their input.

pub(crate) mod bitmap;
mod cells;
mod dictionary;
mod fsst;
mod heap;
mod integers;
mod offsets;
mod plain;
mod pool;
mod scratch;
mod strings;
#[cfg(test)]
mod tests;
mod uuid;
mod values;
mod views;
mod wire;
mod words;
pub(crate) mod zstd;

pub use cells::Cells;
pub(crate) use integers::Integers;
pub(crate) use plain::Plain;
pub(crate) use pool::Pool;
pub use scratch::Scratch;
pub use uuid::{LetterCase, UuidTexts};
pub(crate) use values::{Entries, Pick, Values};
pub(crate) use wire::{Input, Malformed, Output, Result, ensure};

/// How hard an encoder tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Copy the values as they are, for a block that is still open.
    Plain,
    /// Pack numbers but leave text as it is, for what every read decodes in full.
    Pack,
    /// Look for a small form, for a block that is about to be sealed.
    Compress,
}
