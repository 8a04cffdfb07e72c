//! Result sets as aligned columns. Nothing is cut off: a long value wraps, and rows with more columns than fit are
//! shown as lists.
//!
//! Rows are measured a page at a time. The header is repeated when a later page needs other widths.

use anstyle::Style;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use rowtide::types::{Kind, Type};

use super::terminal::{Look, printable, width, wrap};
use super::{Encoder, Result, Sink, column_readers, column_types};

const PAGE_ROWS: usize = 1000;
const GAP: &str = "  ";
/// A column is not squeezed below this, so that an LSN or a `datetime` stays on one line.
const NARROWEST: usize = 23;
/// Without a limit on the line, one huge value would pad a whole page to its width.
const WIDEST_PADDING: usize = 200;

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

/// A value's text; `None` is NULL.
type Cell = Option<String>;

pub(super) struct Grid<'a> {
    sink: Sink<'a>,
    look: Look,
    names: Vec<Cell>,
    types: Vec<Type>,
    page: Vec<Vec<Cell>>,
    /// The widths under the header that was printed last; `None` at the start of a set.
    widths: Option<Vec<usize>>,
    is_first_set: bool,
}

impl<'a> Grid<'a> {
    pub(super) fn new(sink: Sink<'a>, look: Look) -> Self {
        Self {
            sink,
            look,
            names: Vec::new(),
            types: Vec::new(),
            page: Vec::new(),
            widths: None,
            is_first_set: true,
        }
    }

    /// The width of each column, with the widest squeezed to fit; `None` if they cannot fit.
    fn measure(&self) -> Option<Vec<usize>> {
        let mut widths = self.widths.clone().unwrap_or_default();
        widths.resize(self.names.len(), 1);
        for row in self.page.iter().chain([&self.names]) {
            widths
                .iter_mut()
                .zip(row)
                .for_each(|(widest, cell)| *widest = width(text(cell)).max(*widest));
        }
        let capped = |cap: usize| widths.iter().map(move |&width| width.min(cap));
        let Some(limit) = self.look.width else { return Some(capped(WIDEST_PADDING).collect()) };
        let fits = |&cap: &usize| {
            capped(cap).map(|width| width + GAP.len()).sum::<usize>() <= limit + GAP.len()
        };
        (NARROWEST..=limit).rev().find(fits).map(|cap| capped(cap).collect())
    }

    fn draw_row(&self, row: &[Cell], widths: &[usize], style: Style, out: &mut String) {
        let limit = |width: usize| self.look.width.map_or(usize::MAX, |_| width);
        let wrapped: Vec<_> =
            row.iter().zip(widths).map(|(cell, &width)| wrap(text(cell), limit(width))).collect();
        for line in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
            // Padding is written only when something follows it.
            let mut owed = 0;
            for (((lines, cell), &room), ty) in wrapped.iter().zip(row).zip(widths).zip(&self.types)
            {
                let piece = lines.get(line).copied().unwrap_or_default();
                let padding = room.saturating_sub(width(piece));
                let before = if matches!(ty.kind(), Kind::Int | Kind::Decimal | Kind::Float) {
                    padding
                } else {
                    0
                };
                owed += before;
                if !piece.is_empty() {
                    out.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
                    out.push_str(
                        &self.look.paint(if cell.is_some() { style } else { FAINT }, piece),
                    );
                }
                owed += padding - before + GAP.len();
            }
            out.push('\n');
        }
    }

    fn draw_list(&self, row: &[Cell], out: &mut String) {
        let indent = self.names.iter().map(|name| width(text(name))).max().unwrap_or(0) + GAP.len();
        let room = self.look.width.unwrap_or(usize::MAX).saturating_sub(indent).max(NARROWEST);
        for (name, cell) in self.names.iter().map(text).zip(row) {
            for (line, piece) in wrap(text(cell), room).into_iter().enumerate() {
                let name = if line == 0 { name } else { "" };
                out.push_str(&self.look.paint(HEADING, name));
                out.push_str(&" ".repeat(indent - width(name)));
                out.push_str(
                    &self.look.paint(if cell.is_some() { Style::new() } else { FAINT }, piece),
                );
                out.push('\n');
            }
        }
        out.push('\n');
    }
}

impl Encoder for Grid<'_> {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        self.names = schema
            .fields()
            .iter()
            .map(|field| Some(printable(field.name()).into_owned()))
            .collect();
        self.types = column_types(schema)?;
        self.widths = None;
        if !std::mem::take(&mut self.is_first_set) {
            self.sink.write_all(b"\n")?;
        }
        Ok(())
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = column_readers(batch.columns())?;
        for row in 0..batch.num_rows() {
            let cells = columns.iter().zip(&self.types).map(|(column, ty)| {
                let value = column.value(row)?;
                Ok((!value.is_null()).then(|| printable(&ty.to_text(&value)).into_owned()))
            });
            self.page.push(cells.collect::<Result<_>>()?);
            if self.page.len() == PAGE_ROWS {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if self.page.is_empty() && self.widths.is_some() {
            return Ok(());
        }
        let (mut out, widths) = (String::new(), self.measure());
        match &widths {
            Some(columns) => {
                if widths != self.widths {
                    self.draw_row(&self.names, columns, HEADING, &mut out);
                    let rule: Vec<_> =
                        columns.iter().map(|&width| Some("-".repeat(width))).collect();
                    self.draw_row(&rule, columns, FAINT, &mut out);
                }
                self.page
                    .iter()
                    .for_each(|row| self.draw_row(row, columns, Style::new(), &mut out));
            }
            None => self.page.iter().for_each(|row| self.draw_list(row, &mut out)),
        }
        self.widths = Some(widths.unwrap_or_default());
        self.page.clear();
        self.sink.write_all(out.as_bytes())?;
        Ok(self.sink.flush()?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

fn text(cell: &Cell) -> &str {
    cell.as_deref().unwrap_or("NULL")
}
