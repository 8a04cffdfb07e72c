//! The options that say where results go and in which format.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use rowtide_io::{Format, Formulas, Look, ResultWriter};

use crate::console::Escaped;
use crate::draft::Draft;
use crate::failure::Failure;

#[derive(Args)]
pub(crate) struct OutputArgs {
    /// How to write results [default: by the extension of FILE; table on a terminal; else csv]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    format: Option<FormatName>,

    /// Write results to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// In CSV, do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    no_formula_guard: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FormatName {
    Table,
    #[value(alias = "txt")]
    Csv,
    #[value(alias = "ndjson")]
    Jsonl,
    Parquet,
    #[value(alias = "feather")]
    Arrow,
}

impl OutputArgs {
    /// Whether results go to a person's screen.
    pub(crate) fn is_terminal(&self) -> bool {
        self.file().is_none() && io::stdout().is_terminal()
    }

    pub(crate) fn is_file(&self) -> bool {
        self.file().is_some()
    }

    /// The format that was asked for, or else the one that suits the destination; `piped` suits a pipe.
    pub(crate) fn format_or(&self, piped: FormatName) -> Format {
        match self.format.or_else(|| self.named_by_extension()).unwrap_or(if self.is_terminal() {
            FormatName::Table
        } else {
            piped
        }) {
            FormatName::Table if self.is_terminal() => Format::Table(terminal_look()),
            FormatName::Table => Format::Table(Look::default()),
            FormatName::Csv if self.no_formula_guard => Format::Csv(Formulas::Verbatim),
            FormatName::Csv => Format::Csv(Formulas::Guarded),
            FormatName::Jsonl => Format::JsonLines,
            FormatName::Parquet => Format::Parquet,
            FormatName::Arrow => Format::Arrow,
        }
    }

    /// How to lay out results for a person, if one is watching and has asked for no format.
    pub(crate) fn free_look(&self) -> Option<Look> {
        (self.is_terminal() && self.format.is_none()).then(terminal_look)
    }

    /// Has `write` fill the destination, with CSV as the format for a pipe. A file is replaced only if that succeeds.
    pub(crate) fn write(
        &self,
        write: impl FnOnce(&mut ResultWriter<'static>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let format = self.format_or(FormatName::Csv);
        let (sink, mut draft) = self.sink(format)?;
        let mut writer = ResultWriter::new(format, sink);
        write(&mut writer)?;
        writer.finish()?;
        Ok(draft.publish()?)
    }

    /// Opens the destination for what will be written in `format`.
    pub(crate) fn sink(&self, format: Format) -> Result<(Box<dyn Write + Send>, Draft), Failure> {
        if let Some(path) = self.file() {
            if let (None, Some(extension)) = (self.format, path.extension())
                && self.named_by_extension().is_none()
            {
                return Err(Failure::Usage(format!(
                    "no format has the extension .{}; use .csv, .jsonl, .parquet or .arrow, or choose one with --format",
                    extension.display()
                )));
            }
            let cannot_create =
                |error| Failure::Error(format!("cannot create {}: {error}", path.display()));
            let (file, draft) = Draft::create(path).map_err(cannot_create)?;
            return Ok((Box::new(file), draft));
        }
        match format {
            Format::Parquet | Format::Arrow if self.is_terminal() => Err(Failure::Usage(
                "that format is not text; write it to a file with -o FILE".to_owned(),
            )),
            Format::Csv(_) | Format::JsonLines if self.is_terminal() => {
                Ok((Box::new(Escaped(io::stdout())), Draft::default()))
            }
            _ => Ok((Box::new(io::stdout()), Draft::default())),
        }
    }

    /// Whether results would replace the file at `path`, under any of its names.
    pub(crate) fn replaces(&self, path: &Path) -> bool {
        let identity = |path: &Path| {
            fs::metadata(path)
                .ok()
                .filter(fs::Metadata::is_file)
                .map(|file| (file.dev(), file.ino()))
        };
        self.file().and_then(identity).is_some_and(|output| Some(output) == identity(path))
    }

    fn named_by_extension(&self) -> Option<FormatName> {
        FormatName::from_str(self.file()?.extension()?.to_str()?, true).ok()
    }

    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }
}

fn terminal_look() -> Look {
    let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
    Look { width: terminal_size::terminal_size().map(|(width, _)| width.0.into()), colour: !plain }
}
