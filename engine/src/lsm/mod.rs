//! One log-structured merge tree that holds every table and index, under prefixed keys.
//!
//! It is tuned for the point read that fetches a before-image: memtables and segments both find a
//! key by its hash, in about two cache misses, and keep their order on the side for scans.
//!
//! A value is never empty, so an empty one stands for "removed". Segments hold only the newest
//! version of a key: a snapshot keeps older ones alive by holding the [`Tree`] that it began with.

mod compaction;
mod files;
mod filter;
mod key;
mod lookahead;
mod memory;
mod memtable;
mod merge;
mod run;
mod segment;
mod segment_writer;
mod slot;
mod sorted;
mod tree;

pub(crate) use compaction::{Tombstones, join_runs, merge_runs, runs_to_merge};
pub(crate) use files::SegmentFiles;
pub(crate) use key::{KeyRange, Probe, SPACE_BYTES, space_of, start_key};
pub(crate) use lookahead::Lookahead;
pub(crate) use memory::{Pages, prefetch_room};
pub(crate) use memtable::{MAX_MEMTABLE_BYTES, MemtableWriter, RetiredMemtable};
pub(crate) use merge::{Direction, Entry, Merge, Source};
pub(crate) use run::Run;
pub(crate) use segment::{Segment, SegmentId, SegmentRecord};
pub(crate) use sorted::{KeyedBuffer, SortedView};
pub(crate) use tree::{Layer, Tree};
