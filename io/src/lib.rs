//! Files in and out of a Rowtide store: formats, type inference, sync and export.

mod formula;
mod import;
mod output;
mod suggest;

pub use formula::Formulas;
pub use import::{
    DecimalMark, DeleteLimit, Dialect, Fault, FileFormat, ImportError, ImportOptions, Input, Mode,
    Note, Place, Progress, Summary, import,
};
pub use output::{ChangedColumn, Format, Look, Narrator, OutputError, ResultWriter, printable};
pub use suggest::Suggestion;
