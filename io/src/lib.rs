//! Files in and out of a Rowtide store: formats, type inference, sync and export.

mod export;
mod formula;
mod import;
mod null_word;
mod output;
pub mod report;
mod suggest;

pub use export::{ExportError, ExportMode, Exported, export};
pub use formula::Formulas;
pub use import::{
    DecimalMark, DeleteLimit, Dialect, Fault, FileFormat, ImportError, ImportOptions, Input, Mode,
    Note, Place, Progress, Summary, import,
};
pub use output::{FeedWriter, Format, Look, Narrator, OutputError, ResultWriter, printable};
pub use suggest::Suggestion;
