//! An open store: how its log, tree and catalog are recovered, committed to, and kept in shape.
//!
//! Locks are taken in this order: the turn, the writer's lock, the sequencer, compaction, the manifest, the views.

mod backup;
mod commit;
mod counters;
mod engine;
mod follower;
mod maintenance;
mod manifest;
mod recovery;
mod sequencer;
mod tables;
mod verify;
mod view;
mod writer;

pub use backup::DerivedFiles;
pub use commit::Committed;
pub(crate) use commit::Proposal;
pub(crate) use counters::Counters;
pub use engine::Engine;
pub(crate) use view::View;
