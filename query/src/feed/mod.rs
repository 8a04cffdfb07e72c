//! Feeds: the changes of any number of tables, as one stream that misses nothing.
//!
//! ```text
//! Reset  Schema..  Snapshot..  Consistent | Changes.. Commit  Changes.. Commit  Schema  Changes.. Commit
//! ```
//!
//! A [`Feed`] works through one *stretch* of history at a time: a snapshot, or all that has been
//! captured beyond its cursor, in order or as net changes. It pins a stretch before it gives any
//! of it, and checks then that cleanup has left no gap. Its cursor moves only as a whole [`Batch`]
//! is handed over, so after an error it goes on from the last one. If DDL beyond its cursor gave rows
//! values that no change carries, it begins again with a snapshot. docs/feeds.md is the guide.

mod batch;
mod builder;
mod net;
mod ordered;
mod reader;
mod rows;
mod shape;
mod snapshot;
mod sources;
mod stream;

pub use batch::{Batch, Event};
pub use builder::FeedBuilder;
pub use reader::Feed;
pub use rows::{Change, Rows};
pub use rowtide_capture::{Cursor, Start};
pub use shape::Shape;
pub use stream::FeedStream;
