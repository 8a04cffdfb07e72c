//! The one door to the outside: files and the clock, and the two checksummed kinds of file that
//! everything but the log is stored in.

mod archive;
mod clock;
mod directory;
mod file_system;
mod header;
mod memory;
mod os;
mod scratch;
mod sealed;
mod uncached;

pub use archive::{archive, unarchive};
pub use clock::{Clock, SystemClock};
pub use directory::{Directory, NamedFile};
pub use file_system::{File, FileSystem, Lock, Mapping, OpenMode};
pub use header::FileKind;
pub use memory::MemoryFileSystem;
pub use os::OsFileSystem;
pub use scratch::ScratchFile;
pub use sealed::{SealedFile, SealedWriter};

pub(crate) use header::checksum;
pub(crate) use sealed::Caching;
