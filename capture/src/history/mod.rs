//! What has been captured: an instance's changes or a database's commits, as pages in LSN order.
//!
//! Everything here is immutable and shared, so holding it is all that pinning takes.

mod commit;
mod commit_columns;
mod commit_index;
mod commit_page;
mod page;
mod stream;
mod view;

pub use commit::Commit;
pub use commit_index::{CommitIndex, Commits};
pub use view::View;

pub(crate) use commit_index::RecentPages;
pub(crate) use commit_page::CommitPage;
pub(crate) use page::{Page, Summary};
pub(crate) use stream::{History, Stream};
