//! `rowtide export`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use rowtide::Access;
use rowtide_io::{ExportMode, Exported};

use crate::failure::Failure;
use crate::progress::Progress;
use crate::{console, store};

/// Append a table's changes to a folder of Parquet files, each exactly once
#[derive(Args)]
#[command(after_help = "\
The first run writes a snapshot, and each later one the changes since. The files have the table's columns, and then
_change_type, _commit_version and _commit_timestamp, as in Delta's change feed, and _command_id.

Examples:
  rowtide export shop orders lake/orders --consumer lake")]
pub(crate) struct Export {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// A table, or one of its capture instances
    table: String,

    /// The folder: new, empty, or that of earlier runs
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,

    /// The consumer that holds cleanup back for this folder; it is made if it is new
    #[arg(long, value_name = "NAME")]
    consumer: String,

    /// Only the net change of each key since the last run
    #[arg(long)]
    net: bool,
}

impl Export {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let store = store::open(&self.store, Access::ReadOnly)?;
        let changes = store::changes(&store, &self.table)?;
        let (mode, mut progress) =
            (if self.net { ExportMode::Net } else { ExportMode::All }, Progress::new());
        let exported =
            rowtide_io::export(&store, &changes, &self.consumer, &self.folder, mode, |rows| {
                progress.rows("exporting", rows)
            });
        drop(progress);
        let Exported { rows, files, lsn, is_capture_stopped, .. } = exported?;
        if is_capture_stopped {
            console::say("warning: the capture job is stopped, so later commits are still to come");
        }
        let plural = |count: u64| if count == 1 { "" } else { "s" };
        console::result(format_args!(
            "{rows} row{} in {files} file{}, up to LSN {lsn}",
            plural(rows),
            plural(files)
        ));
        Ok(())
    }
}
