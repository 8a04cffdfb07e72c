//! `rowtide status`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use rowtide::Access;
use rowtide_io::{Format, ResultWriter, report};

use crate::failure::Failure;
use crate::output::{FormatName, OutputArgs};
use crate::{console, store};

/// Show tables, capture, consumers, and what takes up space
#[derive(Args)]
#[command(after_help = "\
Examples:
  rowtide status shop
  rowtide status shop --check > /dev/null || echo 'the store needs attention'")]
pub(crate) struct Status {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// Exit with 1 if capture is stopped, or a consumer holds cleanup back past retention or cannot read
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    output: OutputArgs,
}

impl Status {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let format = self.output.format_or(FormatName::Csv);
        if matches!(format, Format::Parquet | Format::Arrow) {
            return Err(Failure::Usage(
                "the status has several sets of columns; use table, csv or jsonl".to_owned(),
            ));
        }
        let status = store::open(&self.store, Access::ReadOnly)?.status()?;
        let printed = self.output.write(|writer| print(&status, writer));
        let problems = status.problems();
        problems.iter().for_each(|problem| console::say(format_args!("warning: {problem}")));
        // A reader that has gone must not turn a failed check into success.
        if self.check && !problems.is_empty() { Err(Failure::Reported) } else { printed }
    }
}

fn print(status: &rowtide::cdc::Status, writer: &mut ResultWriter<'_>) -> Result<(), Failure> {
    for section in report::status(status)?.iter().filter(|section| section.num_rows() > 0) {
        writer.begin(section.schema_ref())?;
        writer.write(section)?;
    }
    Ok(())
}
