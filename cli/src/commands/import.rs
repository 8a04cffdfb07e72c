//! `rowtide import`.

use std::io;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use rowtide::types::{DateOrder, Type};
use rowtide::{Access, Counts, Store};
use rowtide_io::{
    DecimalMark, DeleteLimit, Dialect, FileFormat, Formulas, ImportError, ImportOptions, Input,
    Mode, Note, Progress, Summary,
};

use crate::failure::Failure;
use crate::{console, progress, store};

/// Load a CSV, TSV, JSON Lines, Parquet or Arrow file into a table, as one transaction
#[derive(Args)]
#[command(after_help = "\
A missing store or table is created, and a new table's changes are captured.

Examples:
  rowtide import shop orders monday.csv --key id
  rowtide import shop orders tuesday.csv --mode sync --dry-run
  rowtide import shop prices prices.tsv --no-header --key c1,c2 --types 'c3=decimal(9,2)'
  gunzip -c events.jsonl.gz | rowtide import shop events -")]
pub(crate) struct Import {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// The table, as table, schema.table or database.schema.table
    table: String,

    /// The file, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,

    /// The primary key of a new table; upsert and sync need one
    #[arg(long, value_name = "COLS", value_delimiter = ',', value_parser = name)]
    key: Vec<String>,

    /// Add the rows; add or update them; or also delete the rows that the file lacks
    #[arg(long, default_value = "insert", ignore_case = true,
        value_parser = choice(&[("insert", Mode::Insert), ("upsert", Mode::Upsert), ("sync", Mode::Sync)]))]
    mode: Mode,

    /// Do not read these columns
    #[arg(long, value_name = "COLS", value_delimiter = ',', value_parser = name)]
    ignore: Vec<String>,

    /// Types to use instead of inferred ones, as in 'zip=char(5),price=decimal(9,2)'
    #[arg(long, value_name = "COL=TYPE,...", value_parser = column_types)]
    types: Vec<ColumnTypes>,

    /// Let a sync delete this many rows, this share (25%), or all [default: 100 rows or 10%]
    #[arg(long, value_name = "LIMIT")]
    max_deletes: Option<DeleteLimit>,

    /// Print the counts, and change nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    writing: store::WriteArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
struct Reading {
    /// The file's format [default: by its first bytes and its extension]
    #[arg(long, ignore_case = true, value_parser = choice(&[
        ("csv", FileFormat::Delimited), ("tsv", FileFormat::Delimited), ("jsonl", FileFormat::JsonLines),
        ("parquet", FileFormat::Parquet), ("arrow", FileFormat::Arrow)]))]
    format: Option<FileFormat>,

    /// The first row is data; name the columns c1, c2 and so on
    #[arg(long)]
    no_header: bool,

    /// The character between fields, or tab [default: whichever of tab , ; | fits]
    #[arg(long, value_name = "C", value_parser = delimiter)]
    delimiter: Option<u8>,

    /// The encoding of a file without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The number of lines above the header
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,

    /// The number of lines below the data, not counting blank ones
    #[arg(long, value_name = "LINES")]
    skip_last: Option<usize>,

    /// A word that means NULL, such as n/a; may be repeated
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    null: Vec<String>,

    /// The mark before the fraction of a number
    #[arg(long, value_name = "MARK", ignore_case = true,
        value_parser = choice(&[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,

    /// The order of day, month and year in dates such as 03/04/2026
    #[arg(long, value_name = "ORDER", ignore_case = true, value_parser = choice(&[
        ("mdy", DateOrder::MonthDayYear), ("dmy", DateOrder::DayMonthYear), ("ymd", DateOrder::YearMonthDay)]))]
    date_order: Option<DateOrder>,

    /// Double quotes are ordinary characters
    #[arg(long)]
    no_quotes: bool,

    /// Import rows whose fields are all empty
    #[arg(long)]
    keep_empty_rows: bool,

    /// Keep an apostrophe that stands before a formula
    #[arg(long)]
    no_formula_guard: bool,
}

impl Reading {
    fn dialect(&self) -> Dialect {
        Dialect {
            format: self.format,
            encoding: self.encoding.clone(),
            delimiter: self.delimiter,
            no_header: self.no_header,
            no_quotes: self.no_quotes,
            skip: self.skip,
            skip_last: self.skip_last,
            keep_empty_rows: self.keep_empty_rows,
            null: self.null.clone(),
            decimal: self.decimal,
            date_order: self.date_order,
            formulas: if self.no_formula_guard { Formulas::Verbatim } else { Formulas::Guarded },
        }
    }
}

impl Import {
    pub(crate) fn run(self) -> Result<(), Failure> {
        if self.max_deletes.is_some() && self.mode != Mode::Sync {
            return Err(Failure::Usage(
                "--max-deletes needs --mode sync, as no other mode deletes rows".to_owned(),
            ));
        }
        let is_stdin = self.file.as_os_str() == "-";
        let failure = |error| match error {
            ImportError::Store(error) => error.into(),
            ImportError::NoKey { .. }
            | ImportError::NoTable { .. }
            | ImportError::IgnoredKey { .. }
            | ImportError::UnusableDelimiter
            | ImportError::UnknownEncoding(_) => Failure::Usage(error.to_string()),
            _ if is_stdin => Failure::Error(format!("standard input: {error}")),
            _ => Failure::Error(format!("{}: {error}", self.file.display())),
        };
        let input =
            if is_stdin { Input::from_reader(io::stdin()) } else { Input::open(&self.file) }
                .map_err(failure)?;

        let vacancy = store::Vacancy::at(&self.store);
        let store = self.writing.open(&self.store, Access::Create)?;
        rowtide_sql::attach_rules(&store);
        let mut bar = progress::Progress::new();
        let outcome = self.import(&store, input, &mut bar);
        // An import that is refused or only tried out leaves nothing, not even an empty store.
        let is_gone = vacancy.is_some_and(|vacancy| vacancy.restore(&store));
        let closed = if is_gone { Ok(()) } else { store.close() };
        drop(bar);
        let summary = outcome.map_err(failure)?;
        self.report(&summary);
        closed?;
        let is_refused =
            summary.notes.iter().any(|note| matches!(note, Note::WouldBeRefused { .. }));
        if is_refused { Err(Failure::Reported) } else { Ok(()) }
    }

    fn import(
        &self,
        store: &Store,
        input: Input,
        bar: &mut progress::Progress,
    ) -> Result<Summary, ImportError> {
        let options = ImportOptions {
            mode: self.mode,
            key: self.key.clone(),
            ignore: self.ignore.clone(),
            types: self.types.concat(),
            max_deletes: self.max_deletes,
            dry_run: self.dry_run,
            dialect: self.reading.dialect(),
        };
        rowtide_io::import(store, self.table.as_str(), input, &options, |progress| match progress {
            Progress::Surveying(share) => bar.share("reading", share),
            Progress::Loading(share) => bar.share("importing", share),
            Progress::Finishing => bar.busy("finishing"),
        })
    }

    fn report(&self, summary: &Summary) {
        summary.notes.iter().for_each(console::say);
        let Counts { inserted, updated, deleted, unchanged } = summary.counts;
        let ending = match summary.lsn {
            Some(lsn) => format!("committed at LSN {lsn}"),
            None if self.dry_run => "dry run, nothing committed".to_owned(),
            None => "nothing to commit".to_owned(),
        };
        console::result(format_args!(
            "{inserted} inserted, {updated} updated, {deleted} deleted, {unchanged} unchanged; {ending}"
        ));
    }
}

type ColumnTypes = Vec<(String, Type)>;

/// Reads `a=int,b=decimal(9,2)`, where a comma within brackets belongs to the type.
fn column_types(list: &str) -> Result<ColumnTypes, String> {
    let mut depth = 0;
    let items = list.split(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    });
    let column_type = |item: &str| {
        let (column, ty) =
            item.rsplit_once(['=', ':']).ok_or("expected COLUMN=TYPE, as in price=decimal(9,2)")?;
        // To someone with a file, these words mean text of any length, not T-SQL's `text` and `varchar(1)`.
        let is_any_text =
            ["text", "string", "varchar", "nvarchar"].contains(&&*ty.trim().to_lowercase());
        Ok((
            name(column)?,
            if is_any_text {
                Type::Text
            } else {
                ty.parse().map_err(|error| format!("{error}"))?
            },
        ))
    };
    items.map(column_type).collect()
}

fn name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or("expected a column's name")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected tab, or one ASCII character"),
    }
}

/// A parser for named values of a library's type, which clap lists in the help and offers for a mistyped one.
fn choice<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(name, _)| name)).try_map(|given| {
        choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&given))
            .map(|&(_, value)| value)
            .ok_or("unknown value")
    })
}
