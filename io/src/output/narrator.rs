//! Changes as a person wants to read them: by commit, with named operations, and old → new for what changed.

use std::io::{BufWriter, Write};

use anstyle::{AnsiColor, Style};
use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::Schema;
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{DateTime, Type, Value};
use rowtide::{Lsn, Operation, column};

use super::terminal::{Look, printable, width, wrap};
use super::{Result, Sink, column_readers, column_types};

const INDENT: usize = "  update  ".len();
const GAP: &str = "  ";
const FAINT: Style = Style::new().dimmed();
const OLD: Style = AnsiColor::Red.on_default();
const NEW: Style = AnsiColor::Green.on_default();

/// One column of a changed row. A value is `None` on the side where there is no row.
pub(super) struct ChangedColumn<'a> {
    pub(super) name: &'a str,
    pub(super) ty: Type,
    /// Whether it identifies the row, and so is shown even if it did not change.
    pub(super) is_key: bool,
    pub(super) old: Option<Value<'a>>,
    pub(super) new: Option<Value<'a>>,
}

/// Writes changes for a terminal.
pub struct Narrator<'a> {
    out: BufWriter<Sink<'a>>,
    look: Look,
    commit: Option<Lsn>,
    /// The old row of an update, whose new row may be in the next batch.
    old_row: Option<Vec<Value<'static>>>,
}

impl<'a> Narrator<'a> {
    /// A narrator that has written nothing yet.
    pub fn new(look: Look, destination: impl Write + Send + 'a) -> Self {
        Self { out: BufWriter::new(Box::new(destination)), look, commit: None, old_row: None }
    }

    /// Writes the heading of a commit, unless it is the current one. Only then is `time` called.
    pub(super) fn commit(
        &mut self,
        lsn: Lsn,
        time: impl FnOnce() -> Option<DateTime>,
    ) -> Result<()> {
        if self.commit.replace(lsn) != Some(lsn) {
            let time = time().map(|time| {
                format!("{} UTC{GAP}", Type::DateTime2(3).to_text(&time.round(3).into()))
            });
            let time = self.look.paint(Style::new().bold(), &time.unwrap_or_default());
            writeln!(self.out, "{time}{}", self.look.paint(FAINT, &lsn.to_string()))?;
        }
        Ok(())
    }

    /// Writes a line that is no change.
    pub(super) fn remark(&mut self, text: &str) -> Result<()> {
        write!(self.out, "{GAP}{}", self.look.paint(FAINT, "--    "))?;
        self.flow(std::iter::once(vec![(FAINT, printable(text).into_owned())]))
    }

    /// Writes one change. `table` tells the tables of a feed apart.
    pub(super) fn change(
        &mut self,
        table: Option<&str>,
        operation: Operation,
        columns: &[ChangedColumn<'_>],
    ) -> Result<()> {
        let (verb, colour) = match operation {
            Operation::Insert => ("insert", AnsiColor::Green),
            Operation::Delete => ("delete", AnsiColor::Red),
            Operation::Update | Operation::UpdateOld => ("update", AnsiColor::Yellow),
            Operation::Merge => ("upsert", AnsiColor::Yellow),
        };
        write!(self.out, "{GAP}{}", self.look.paint(colour.on_default().bold(), verb))?;

        let has_key = columns.iter().any(|column| column.is_key);
        let title = table.map(|table| vec![(Style::new().bold(), printable(table).into_owned())]);
        let items = columns.iter().filter_map(|column| {
            let name = |mark: &str| (FAINT, format!("{}{mark}", printable(column.name)));
            let shown = |style, value| (style, literal(column.ty, value));
            match (&column.old, &column.new) {
                (Some(old), Some(new)) if old != new => Some(vec![
                    name(": "),
                    shown(OLD, old),
                    (FAINT, " → ".to_owned()),
                    shown(NEW, new),
                ]),
                (Some(_), Some(_)) if has_key && !column.is_key => None,
                (old, new) => {
                    Some(vec![name("="), shown(Style::new(), new.as_ref().or(old.as_ref())?)])
                }
            }
        });
        self.flow(title.into_iter().chain(items))
    }

    /// Writes a batch of all changes with the old rows of updates, or of net changes with the rows before.
    pub fn batch(
        &mut self,
        batch: &RecordBatch,
        key: &[String],
        time_of: impl Fn(Lsn) -> Option<DateTime>,
    ) -> Result<()> {
        let reader =
            |name| batch.column_by_name(name).map(|array| ColumnReader::new(array)).transpose();
        let (Some(lsns), Some(operations)) =
            (reader(column::START_LSN)?, reader(column::OPERATION)?)
        else {
            return Ok(());
        };
        let before = batch.column_by_name(column::BEFORE).and_then(|array| array.as_struct_opt());
        let first = batch.schema_ref().index_of(column::UPDATE_MASK)? + 1;
        let captured = first..batch.num_columns() - usize::from(before.is_some());
        let fields = &batch.schema_ref().fields()[captured.clone()];
        let types = column_types(&Schema::new(fields))?;
        let (values, before) = (
            column_readers(&batch.columns()[captured])?,
            before.map(|rows| column_readers(rows.columns())).transpose()?,
        );

        for row in 0..batch.num_rows() {
            let read = |readers: &[ColumnReader<'_>]| {
                readers
                    .iter()
                    .map(|reader| Ok(reader.value(row)?.into_owned()))
                    .collect::<Result<Vec<_>>>()
            };
            let number = operations.value(row)?.as_int().and_then(|number| number.try_into().ok());
            let (operation, old, new) = match number.and_then(Operation::from_number) {
                None | Some(Operation::UpdateOld) => {
                    self.old_row = Some(read(&values)?);
                    continue;
                }
                Some(Operation::Delete) => (Operation::Delete, Some(read(&values)?), None),
                Some(Operation::Update) => (
                    Operation::Update,
                    before.as_deref().map(read).transpose()?.or(self.old_row.take()),
                    Some(read(&values)?),
                ),
                Some(other) => (other, None, Some(read(&values)?)),
            };
            if let Some(lsn) = lsns
                .value(row)?
                .as_bytes()
                .and_then(|bytes| Lsn::from_bytes(bytes.try_into().ok()?))
            {
                self.commit(lsn, || time_of(lsn))?;
            }
            let columns =
                fields.iter().zip(&types).enumerate().map(|(at, (field, &ty))| ChangedColumn {
                    name: field.name(),
                    ty,
                    is_key: key.contains(field.name()),
                    old: old.as_ref().and_then(|row| row.get(at)).map(Value::borrowed),
                    new: new.as_ref().and_then(|row| row.get(at)).map(Value::borrowed),
                });
            self.change(None, operation, &columns.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Hands over all that has been written.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }

    /// Fills lines with items, each of them some runs of styled text. An item is split only if no line can hold it.
    fn flow(&mut self, items: impl Iterator<Item = Vec<(Style, String)>>) -> Result<()> {
        let room =
            self.look.width.map_or(usize::MAX, |width| width.saturating_sub(INDENT).max(INDENT));
        let new_line = format!("\n{:INDENT$}", "");
        let mut used = 0;
        for (position, item) in items.enumerate() {
            let length: usize = item.iter().map(|(_, text)| width(text)).sum();
            let fits = position == 0 || used + GAP.len() + length <= room;
            self.out.write_all(if fits { GAP } else { &new_line }.as_bytes())?;
            used = if fits && position > 0 { used + GAP.len() } else { 0 };
            for (style, text) in item {
                let head = wrap(&text, room.saturating_sub(used))[0];
                let rest = if head.len() < text.len() {
                    wrap(&text[head.len()..], room)
                } else {
                    Vec::new()
                };
                for (line, piece) in [head].into_iter().chain(rest).enumerate() {
                    if line > 0 || used > 0 && used + width(piece) > room {
                        self.out.write_all(new_line.as_bytes())?;
                        used = 0;
                    }
                    self.out.write_all(self.look.paint(style, piece).as_bytes())?;
                    used += width(piece);
                }
            }
        }
        Ok(writeln!(self.out)?)
    }
}

/// A value's text, in quotes where it could be mistaken for something else.
fn literal(ty: Type, value: &Value<'_>) -> String {
    let text = printable(&ty.to_text(value)).into_owned();
    let is_unclear = value
        .as_text()
        .is_some_and(|text| matches!(text, "" | "NULL") || text.contains([' ', '\'']));
    if is_unclear { format!("'{text}'") } else { text }
}
