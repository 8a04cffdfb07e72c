//! Importing a file into a table, as one transaction.
//!
//! ```text
//! source ─► survey ─► plan ─► chunks ─► load ─► sync
//! ```
//!
//! The plan comes from the first rows, and loading checks every value against it. If a later value does not fit,
//! the attempt is dropped and the whole file is surveyed. So the result never depends on the size of the sample, and
//! most files are read only once.

mod chunks;
mod error;
mod infer;
mod load;
mod lookalike;
mod memory;
mod options;
mod plan;
mod source;
mod summary;
mod survey;
mod sync;

use rowtide::{Store, TableName};

use error::Result;
pub use error::{Fault, ImportError, Place};
pub use options::{DecimalMark, DeleteLimit, Dialect, FileFormat, ImportOptions, Mode};
use plan::Target;
pub use source::Input;
use source::Source;
pub use summary::{Note, Progress, Summary};
use survey::Extent;

/// Imports `input` into a table, in bounded memory. A missing table is created, with capture enabled.
///
/// ```
/// use rowtide::{Options, Store};
/// use rowtide_io::{ImportOptions, Input, Mode, import};
///
/// let store = Store::open_with("shop", Options::in_memory())?;
/// let options = ImportOptions { mode: Mode::Sync, key: vec!["id".into()], ..Default::default() };
/// let sync = |csv: &str| import(&store, "orders", Input::from_reader(csv.as_bytes())?, &options, |_| {});
///
/// sync("id,status\n1,new\n2,new\n")?;
/// let counts = sync("id,status\n1,paid\n")?.counts;
/// assert_eq!((counts.updated, counts.deleted), (1, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn import(
    store: &Store,
    table: impl Into<TableName>,
    input: Input,
    options: &ImportOptions,
    mut progress: impl FnMut(Progress),
) -> Result<Summary> {
    let target = Target::find(&store.catalog(), table.into(), options)?;
    let mut source = Source::open(input, &options.dialect, &target.column_names())?;
    if let (Source::Text(text), true) = (&mut source, target.key.is_empty()) {
        text.keep_lone_nulls();
    }

    let mut attempt = |source: &mut Source, extent| {
        let plan = survey::plan(source, &target, extent, &mut progress)?;
        load::run(store, source, &target, &plan, &mut progress)
    };
    let extent = Extent::first_for(&source);
    match attempt(&mut source, extent) {
        Err(error) if extent == Extent::Sample && may_be_premature(&error, &source) => {
            attempt(&mut source, Extent::Whole)
        }
        outcome => outcome,
    }
}

/// Whether the rest of the file might put right what its first rows could not.
fn may_be_premature(error: &ImportError, source: &Source) -> bool {
    match error {
        ImportError::InColumn { .. } => true,
        ImportError::MissingColumn { .. } | ImportError::UnknownColumn { .. } => {
            source.has_open_columns()
        }
        _ => false,
    }
}
