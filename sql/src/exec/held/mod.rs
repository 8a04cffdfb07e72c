//! Rows that an operator holds on to: in memory while the store's budget lasts, and then in scratch
//! files.
//!
//! Everything here holds *records*, each a key and a row as bytes. They are gathered in a `Batch`,
//! and a batch that is refused more memory is written out: as it is by a [`Buffer`] or a [`Stack`],
//! and as a sorted run by a [`Sorter`], a [`KeySet`] or an [`Index`]. Files are read through
//! mappings, so the code that reads is the same either way.
//!
//! Scratch files have no name and no other writer. Their bytes are trusted as those of memory are.

mod batch;
mod buffer;
mod keyed;
mod row;
mod sorter;

pub(super) use self::batch::Record;
pub(super) use self::buffer::{Buffer, Records, Stack};
pub(super) use self::keyed::{Index, IndexBuilder, KeySet, Numbered};
pub(super) use self::row::{Values, append_sort_key, append_value, same_bytes};
pub(super) use self::sorter::Sorter;
