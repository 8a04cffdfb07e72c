//! What the layers above hold on to during one statement: in memory while the store's budget lasts,
//! and then in scratch files.
//!
//! Everything here holds *records*, each a key and a row as bytes. They are gathered in a `Batch`,
//! and a batch that is refused more memory is written out: as it is by a [`Buffer`] or a [`Stack`],
//! and as a sorted run by a [`Sorter`], a [`KeySet`] or an [`Index`]. Files are read through
//! mappings, so the code that reads is the same either way.
//!
//! Scratch files have no name and no other writer. Their bytes are trusted as those of memory are.
#![allow(clippy::len_without_is_empty, reason = "nobody asks whether one is empty")]

mod batch;
mod buffer;
mod bytes;
mod keyed;
mod sorter;

pub use batch::Record;
pub use buffer::{Buffer, Records, Stack};
pub use bytes::{append_counted, same_bytes, take_counted};
pub use keyed::{Index, IndexBuilder, KeySet, Numbered};
pub use sorter::{Runs, Sorter};

/// Why a scratch file could not take what the budget would not.
#[derive(Debug, thiserror::Error)]
#[error("a temporary file cannot take what exceeds the memory budget: {0}")]
pub struct NoRoom(pub std::io::Error);

type Result<T> = std::result::Result<T, NoRoom>;
