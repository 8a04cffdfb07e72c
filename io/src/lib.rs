//! Files in and out of a Rowtide store: formats, type inference, sync and export.

mod formula;
mod output;

pub use formula::Formulas;
pub use output::{Format, Look, OutputError, ResultWriter, printable};
