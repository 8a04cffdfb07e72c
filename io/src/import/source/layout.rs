//! Finding the table in a delimited file: its delimiter, its header, and where its rows start and end.
//!
//! Lines are passed over only when they cannot be data. Where they could be, the file is refused.

use std::cmp::Reverse;
use std::io::Read;
use std::ops::ControlFlow;

use super::fields::Syntax;
use super::input::Input;
use super::lines::{count_lines, for_each_block};
use super::record::Form;
use crate::import::error::{Fault, ImportError, Place, Result, excerpt};
use crate::import::infer::looks_like_data;
use crate::import::options::Dialect;
use crate::null_word::is_null_word;

const DELIMITERS: [u8; 4] = *b"\t,;|";
const SAMPLE_ROWS: usize = 200;
/// How far from its end a file is searched for lines below the data.
const TAIL_BYTES: u64 = 1 << 20;
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum"];

pub(super) struct Layout {
    pub(super) syntax: Syntax,
    /// Empty where the file gives no name.
    pub(super) names: Vec<String>,
    /// How many lines were taken for a title.
    pub(super) title_lines: u64,
    pub(super) lines_above_data: u64,
    /// How many lines stand above the header, if a row that repeats it is to be refused.
    pub(super) sole_header: Option<u64>,
    /// Whether every field is quoted, so that `""` is how the file writes NULL.
    pub(super) quotes_everything: bool,
}

/// A row near the top of the file that is not empty.
struct Row {
    line: u64,
    fields: Vec<String>,
    all_quoted: bool,
    follows_gap: bool,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().filter(|field| !field.is_empty())
    }

    fn has_data(&self) -> bool {
        self.filled().any(|field| looks_like_data(field))
    }
}

/// The top of the file, cut by one delimiter.
struct Sample {
    syntax: Syntax,
    rows: Vec<Row>,
    /// The commonest number of fields, and how many rows have it.
    width: usize,
    agreeing: usize,
    /// What stopped the sample short.
    fault: Option<ImportError>,
}

impl Layout {
    /// Looks at both ends of the file, and cuts the lines below the data off `input`. `None` if it has no rows.
    ///
    /// `known` has the names of the table's columns if it exists; a header is then checked by matching them.
    pub(super) fn find(
        input: &mut Input,
        dialect: &Dialect,
        known: &[String],
    ) -> Result<Option<Self>> {
        let mut skip = dialect.skip.unwrap_or(0) as u64;
        let mut delimiter = dialect.delimiter;
        if matches!(delimiter, Some(b'"' | b'\n' | b'\r' | 0x80..)) {
            return Err(ImportError::UnusableDelimiter);
        }
        if let (0, &[b's', b'e', b'p', b'=', named @ ..0x80, b'\r' | b'\n']) =
            (skip, &input.head(6)?[..])
        {
            (skip, delimiter) = (1, delimiter.or(Some(named)));
        }
        // A table that was copied from a chat or a README brings its code fence along.
        let is_fenced = dialect.skip.is_none()
            && input.head(3)? == b"```"
            && last_lines(input, 1, b" ")?.1.trim() == "```";
        skip += u64::from(is_fenced);
        if let Some(lines) = dialect.skip_last.or(is_fenced.then_some(1)) {
            input.range.end = last_lines(input, lines, b" \t,;|\"")?.0;
        }
        let sample = Sample::best(input, skip, delimiter, (!dialect.no_quotes).then_some(b'"'))?;
        let header =
            if dialect.no_header || dialect.skip.is_some() { 0 } else { sample.header(known) };
        let Some((first, below)) = sample.rows.get(header..).and_then(<[Row]>::split_first) else {
            return sample.fault.map_or(Ok(None), Err);
        };
        let mut layout = Self {
            syntax: sample.syntax,
            names: vec![String::new(); first.fields.len()],
            title_lines: if header == 0 { 0 } else { first.line - 1 - skip },
            lines_above_data: skip,
            sole_header: (!dialect.no_header && dialect.skip.is_none() && first.fields.len() > 1)
                .then_some(first.line - 1),
            quotes_everything: first.fields.len() > 1
                && sample.rows[header..].iter().all(|row| row.all_quoted),
        };
        if !dialect.no_header {
            if dialect.skip.is_none() && known.is_empty() {
                check_header(first, below)?;
            }
            layout.read_header(first, below, dialect);
        }
        if dialect.skip_last.is_none() && layout.names.len() > 1 && below.len() > 1 {
            check_last_row(input, sample.syntax)?;
        }
        Ok(Some(layout))
    }

    fn read_header(&mut self, header: &Row, below: &[Row], dialect: &Dialect) {
        let name = |field: &String| match field.strip_prefix('\'') {
            Some(formula) if dialect.formulas.guards(formula.as_bytes()) => formula.to_owned(),
            _ => field.trim().to_owned(),
        };
        self.names = header.fields.iter().map(name).collect();
        self.lines_above_data = header.line
            + header.fields.iter().map(|name| count_lines(name.as_bytes())).sum::<u64>();
        // Some programs end every row with a delimiter, but not the header.
        let ends_bare = |row: &Row| {
            row.fields.len() == self.names.len() + 1
                && row.fields.last().is_some_and(String::is_empty)
        };
        if below.len() > 1 && below.iter().all(ends_bare) {
            self.names.push(String::new());
        }
    }
}

impl Sample {
    fn take(input: &Input, skip: u64, syntax: Syntax) -> Self {
        let (mut rows, mut follows_gap) = (Vec::<Row>::new(), false);
        let outcome = syntax.scan(input, skip, |record| {
            let fields = record.fields().map(|field| field.text.to_owned()).collect();
            let all_quoted = record.fields().all(|field| field.form == Form::Quoted);
            let row = Row { line: record.line, fields, all_quoted, follows_gap };
            follows_gap = row.filled().next().is_none();
            rows.extend((!follows_gap).then_some(row));
            let enough =
                rows.len() == SAMPLE_ROWS || rows.len() > 2 && record.position > TAIL_BYTES;
            Ok(if enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        let agreeing = |width| rows.iter().filter(|row| row.fields.len() == width).count();
        let (agreeing, width) = rows
            .iter()
            .map(|row| (agreeing(row.fields.len()), row.fields.len()))
            .max()
            .unwrap_or_default();
        Self { syntax, rows, width, agreeing, fault: outcome.err() }
    }

    /// The sample under the delimiter that cuts the most rows alike.
    fn best(input: &Input, skip: u64, delimiter: Option<u8>, quote: Option<u8>) -> Result<Self> {
        let take = |delimiter| Self::take(input, skip, Syntax { delimiter, quote });
        if let Some(delimiter) = delimiter {
            return Ok(take(delimiter));
        }
        // A delimiter that the first line lacks may be just a character that the text happens to have.
        let cuts_top = |sample: &Self| sample.rows.first().is_some_and(|row| row.fields.len() > 1);
        let mut samples = Vec::from(DELIMITERS.map(take));
        samples.retain(|sample| cuts_top(sample) || sample.width > 1 && sample.header(&[]) > 0);
        samples.sort_by_key(|sample| Reverse(if sample.width > 1 { sample.agreeing } else { 0 }));
        if let [first, second, ..] = &samples[..]
            && (first.agreeing, true) == (second.agreeing, second.width > 1)
            && first.syntax.delimiter != b'\t'
        {
            let (first, second) = (first.syntax.delimiter.into(), second.syntax.delimiter.into());
            return Err(Fault::Delimiter { first, second }.at(Place::Line(skip + 1)));
        }
        Ok(samples.into_iter().next().unwrap_or_else(|| take(b',')))
    }

    /// Which row is the header: the first, unless a title stands above a row that can only be one.
    fn header(&self, known: &[String]) -> usize {
        let is_full =
            |row: &Row| row.fields.len() == self.width && row.filled().count() * 2 > self.width;
        let Some(position) = self.rows.iter().position(is_full).filter(|&position| position > 0)
        else {
            return 0;
        };
        let (above, header, below) =
            (&self.rows[..position], &self.rows[position], &self.rows[position + 1..]);
        let is_known =
            header.filled().any(|name| known.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let is_title = above.iter().all(|row| row.filled().count() == 1)
            && (is_known || below.iter().any(Row::has_data));
        if (header.follows_gap || is_title) && !header.has_data() { position } else { 0 }
    }
}

/// Refuses a header that looks like data, and a first row that looks like a header.
fn check_header(header: &Row, below: &[Row]) -> Result<()> {
    let above = header.line - 1;
    // Years and dates do name columns, as in `country,2025,2026`, but then other things stand below them.
    let like_the_rest = |column: usize, name: &str| {
        let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        let is_year =
            name.len() == 4 && name.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
        looks_like_data(name)
            && (column == 0 || !is_year)
            && below
                .first()
                .and_then(|row| row.fields.get(column))
                .is_none_or(|next| column == 0 || shape(next) == shape(name))
    };
    if let Some((_, name)) =
        header.fields.iter().enumerate().find(|&(column, name)| like_the_rest(column, name))
    {
        return Err(Fault::DataAsHeader { text: excerpt(name), above }.at(Place::Line(header.line)));
    }
    let [first, rest @ ..] = below else { return Ok(()) };
    let stands_above_data = |&(column, text): &(usize, &String)| {
        let mut values =
            rest.iter().filter_map(|row| row.fields.get(column)).filter(|value| !value.is_empty());
        !(text.is_empty() || is_null_word(text.as_bytes()))
            && values.clone().next().is_some()
            && values.all(|value| looks_like_data(value))
    };
    match first.fields.iter().enumerate().find(stands_above_data) {
        Some((_, text)) if !first.has_data() && first.fields.len() > 1 => {
            Err(Fault::SecondHeader { text: excerpt(text), above }.at(Place::Line(first.line)))
        }
        _ => Ok(()),
    }
}

/// Refuses a last row that starts with a word such as "Total".
fn check_last_row(input: &Input, syntax: Syntax) -> Result<()> {
    let (start, line) = last_lines(input, 1, &[b' ', b'\t', b'"', syntax.delimiter])?;
    let mut fields =
        line.split(char::from(syntax.delimiter)).map(|field| field.trim().trim_matches(['"', ':']));
    let Some(word) = fields
        .find(|field| !field.is_empty())
        .filter(|word| TOTALS.contains(&&*word.to_lowercase()))
    else {
        return Ok(());
    };
    let mut number = 1;
    let _: ControlFlow<()> = for_each_block(input.reader(input.range.start..start)?, |block| {
        while block.next_line().is_some() {}
        number = block.line;
        Ok(ControlFlow::Continue(()))
    })?;
    Err(Fault::Totals { text: word.to_owned() }.at(Place::Line(number)))
}

/// Where the last `count` lines start, and the first of them. Lines that hold only `blanks` do not count.
fn last_lines(input: &Input, count: usize, blanks: &[u8]) -> Result<(u64, String)> {
    let (mut tail, mut start) = (Vec::new(), input.range.end);
    input
        .reader(start.saturating_sub(TAIL_BYTES).max(input.range.start)..start)?
        .read_to_end(&mut tail)?;
    let (mut lines, mut left) =
        (tail.split_inclusive(|&byte| matches!(byte, b'\n' | b'\r')).rev(), count);
    let mut line: &[u8] = &[];
    while left > 0
        && let Some(earlier) = lines.next()
    {
        (line, start) = (earlier, start - earlier.len() as u64);
        left -= usize::from(!line.trim_ascii().iter().all(|byte| blanks.contains(byte)));
    }
    Ok((start, String::from_utf8_lossy(line).into_owned()))
}
