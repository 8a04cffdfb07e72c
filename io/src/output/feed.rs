//! Writing a feed: as a story for a person, as JSON events, or as plain rows.

use std::io::Write;
use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringViewArray};
use arrow_schema::Schema;
use rowtide::feed::{Batch, Event, Rows, Shape};
use rowtide::types::{Type, Value};
use rowtide::{TableName, column};

use super::events::JsonEvents;
use super::narrator::ChangedColumn;
use super::{Format, Narrator, Result, ResultWriter};

const TABLE_COLUMN: &str = "__$table";

enum Form<'a> {
    Story(Narrator<'a>),
    Events(JsonEvents<'a>),
    /// With the shape of the current result set.
    Rows(ResultWriter<'a>, Option<Arc<Shape>>),
}

/// Writes a feed's batches. A table is told by commit, JSON Lines has an object for each event
/// and each change, and the other formats have the rows alone, behind a column `__$table`.
pub struct FeedWriter<'a>(Form<'a>);

impl<'a> FeedWriter<'a> {
    /// A writer that has written nothing yet.
    pub fn new(format: Format, destination: impl Write + Send + 'a) -> Self {
        Self(match format {
            Format::Table(look) => Form::Story(Narrator::new(look, destination)),
            Format::JsonLines => Form::Events(JsonEvents::new(Box::new(destination))),
            _ => Form::Rows(ResultWriter::new(format, destination), None),
        })
    }

    /// Writes a batch and, if the format is a text, hands all of it over.
    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        match &mut self.0 {
            Form::Story(narrator) => {
                batch.events().iter().try_for_each(|event| narrate(narrator, event))?;
                narrator.flush()
            }
            Form::Events(events) => events.write(batch),
            Form::Rows(writer, current) => {
                let mut runs = batch.to_arrow();
                if runs.array_windows().any(|[(a, _), (b, _)]| !Arc::ptr_eq(a, b)) {
                    runs = batch.rows().map(|rows| (rows.shape(), rows.to_arrow())).collect();
                }
                for (shape, rows) in runs {
                    let rows = labelled(shape, rows)?;
                    if current
                        .replace(Arc::clone(shape))
                        .is_none_or(|old| old.schema() != shape.schema())
                    {
                        writer.begin(rows.schema_ref())?;
                    }
                    writer.write(&rows)?;
                }
                writer.flush()
            }
        }
    }

    /// Ends the output. A Parquet or Arrow file is unreadable without this.
    pub fn finish(self) -> Result<()> {
        if let Form::Rows(writer, _) = self.0 { writer.finish() } else { Ok(()) }
    }
}

fn labelled(shape: &Shape, mut rows: RecordBatch) -> Result<RecordBatch> {
    if let Ok(nested) = rows.schema_ref().index_of(column::BEFORE) {
        rows.remove_column(nested);
    }
    let name = shape.table().to_string();
    let names: ArrayRef =
        Arc::new(StringViewArray::from_iter_values(repeat_n(&name, rows.num_rows())));
    let field = Arc::new(Type::Text.arrow_field(TABLE_COLUMN, false));
    let schema = Schema::new([&[field], &rows.schema_ref().fields()[..]].concat());
    Ok(RecordBatch::try_new(Arc::new(schema), [&[names], rows.columns()].concat())?)
}

/// As a person would type it.
fn short_name(name: &TableName) -> String {
    if *name == TableName::from(&*name.table) { name.table.clone() } else { name.to_string() }
}

fn narrate(narrator: &mut Narrator<'_>, event: &Event) -> Result<()> {
    match event {
        Event::Reset(stamp) => {
            narrator.commit(stamp.lsn, || Some(stamp.time))?;
            narrator.remark("a snapshot")
        }
        Event::Schema(shape) => {
            let live = shape.columns().iter().filter(|column| !column.dropped);
            let columns =
                Vec::from_iter(live.map(|column| format!("{} {}", column.name, column.ty)));
            narrator.remark(&format!("{} has {}", short_name(shape.table()), columns.join(", ")))
        }
        Event::Snapshot(rows) | Event::Changes(rows) => narrate_rows(narrator, rows),
        Event::Commit(commit, _) => {
            let author = commit.origin.author.iter().map(|author| format!("by {author}"));
            let tags = commit.origin.tags.iter().map(|(key, value)| format!("{key}={value}"));
            let origin = Vec::from_iter(author.chain(tags));
            if origin.is_empty() { Ok(()) } else { narrator.remark(&origin.join(", ")) }
        }
        Event::Consistent(_) | Event::CaptureStopped { .. } => Ok(()),
    }
}

fn narrate_rows(narrator: &mut Narrator<'_>, rows: &Rows) -> Result<()> {
    let (shape, table) = (rows.shape(), short_name(rows.shape().table()));
    for change in rows.changes()? {
        narrator.commit(change.lsn, || rows.commit().map(|commit| commit.stamp.time))?;
        let columns = shape.columns().iter().enumerate().map(|(at, column)| ChangedColumn {
            name: &column.name,
            ty: column.ty,
            is_key: shape.key().contains(&at),
            old: change.before.as_ref().and_then(|row| row.get(at)).map(Value::borrowed),
            new: change.after.as_ref().and_then(|row| row.get(at)).map(Value::borrowed),
        });
        narrator.change(Some(&table), change.operation, &Vec::from_iter(columns))?;
    }
    Ok(())
}
