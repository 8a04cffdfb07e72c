//! A feed as JSON Lines: an object for each event and for each change, told apart by `op`.

use std::io::Write;

use rowtide::feed::{Batch, Event, Rows, Shape};
use rowtide::types::{DateTime, Type, Value};
use rowtide::{Lsn, Operation};

use super::jsonl::{write_string, write_value};
use super::{Result, Sink};

/// Lines are handed over once there are this many bytes of them.
const CHUNK_BYTES: usize = 64 << 10;

pub(super) struct JsonEvents<'a> {
    sink: Sink<'a>,
    lines: Vec<u8>,
}

/// One object, which is written as its members are given.
struct Object<'a> {
    out: &'a mut Vec<u8>,
    is_empty: bool,
}

impl Object<'_> {
    fn write(out: &mut Vec<u8>, members: impl FnOnce(&mut Object<'_>) -> Result<()>) -> Result<()> {
        out.push(b'{');
        members(&mut Object { out, is_empty: true })?;
        out.push(b'}');
        Ok(())
    }

    fn key(&mut self, name: &str) -> Result<&mut Vec<u8>> {
        self.out.extend((!std::mem::take(&mut self.is_empty)).then_some(b','));
        write_string(name, self.out)?;
        self.out.push(b':');
        Ok(self.out)
    }

    fn value(&mut self, name: &str, ty: Type, value: &Value<'_>) -> Result<()> {
        Ok(write_value(ty, value, self.key(name)?)?)
    }

    fn text<'v>(&mut self, name: &str, text: impl Into<Value<'v>>) -> Result<()> {
        self.value(name, Type::Text, &text.into())
    }

    fn lsn(&mut self, lsn: Lsn) -> Result<()> {
        self.text("lsn", lsn.to_string())
    }

    /// As RFC 3339 spells it.
    fn time(&mut self, time: DateTime) -> Result<()> {
        self.text("time", Type::DateTime2(7).to_text(&time.into()).replace(' ', "T") + "Z")
    }

    fn row(&mut self, name: &str, shape: &Shape, row: Option<&[Value<'_>]>) -> Result<()> {
        let Some(row) = row else { return self.text(name, Value::Null) };
        Object::write(self.key(name)?, |cells| {
            shape
                .columns()
                .iter()
                .zip(row)
                .try_for_each(|(column, value)| cells.value(&column.name, column.ty, value))
        })
    }

    fn shape(&mut self, shape: &Shape) -> Result<()> {
        self.text("table", shape.table().to_string())?;
        let out = self.key("columns")?;
        for (at, column) in shape.columns().iter().enumerate() {
            out.push(if at == 0 { b'[' } else { b',' });
            Object::write(out, |object| {
                object.text("name", &*column.name)?;
                object.text("type", column.ty.to_string())?;
                let flags = [("key", shape.key().contains(&at)), ("dropped", column.dropped)];
                for (flag, _) in flags.into_iter().filter(|&(_, is_set)| is_set) {
                    object.value(flag, Type::Bit, &Value::Bit(true))?;
                }
                match shape.fill(column)? {
                    Value::Null => Ok(()),
                    fill => object.value("fill", column.ty, &fill),
                }
            })?;
        }
        out.push(b']');
        Ok(())
    }
}

impl<'a> JsonEvents<'a> {
    pub(super) fn new(sink: Sink<'a>) -> Self {
        Self { sink, lines: Vec::new() }
    }

    pub(super) fn write(&mut self, batch: &Batch) -> Result<()> {
        batch.events().iter().try_for_each(|event| self.event(event))?;
        self.hand_over()?;
        Ok(self.sink.flush()?)
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Reset(stamp) => {
                self.line("reset", |line| line.lsn(stamp.lsn).and_then(|()| line.time(stamp.time)))
            }
            Event::Schema(shape) => self.line("schema", |line| line.shape(shape)),
            Event::Snapshot(rows) => self.changes(rows, "snapshot"),
            Event::Changes(rows) => self.changes(rows, "insert"),
            Event::Commit(commit, cursor) => self.line("commit", |line| {
                line.lsn(commit.stamp.lsn)?;
                line.time(commit.stamp.time)?;
                line.text("author", commit.origin.author.as_deref())?;
                Object::write(line.key("tags")?, |tags| {
                    commit.origin.tags.iter().try_for_each(|(key, value)| tags.text(key, &**value))
                })?;
                line.text("cursor", cursor.to_string())
            }),
            Event::Consistent(cursor) => self.line("consistent", |line| {
                line.lsn(cursor.lsn()).and_then(|()| line.text("cursor", cursor.to_string()))
            }),
            Event::CaptureStopped { database, scanned } => self.line("capture_stopped", |line| {
                line.text("database", &**database).and_then(|()| line.lsn(*scanned))
            }),
        }
    }

    fn changes(&mut self, rows: &Rows, insert: &str) -> Result<()> {
        let (shape, table) = (rows.shape(), rows.shape().table().to_string());
        for change in rows.changes()? {
            let op = match change.operation {
                Operation::Insert => insert,
                Operation::Delete => "delete",
                _ => "update",
            };
            self.line(op, |line| {
                line.text("table", &*table)?;
                line.lsn(change.lsn)?;
                line.row("before", shape, change.before.as_deref())?;
                line.row("after", shape, change.after.as_deref())
            })?;
        }
        Ok(())
    }

    fn line(
        &mut self,
        op: &str,
        members: impl FnOnce(&mut Object<'_>) -> Result<()>,
    ) -> Result<()> {
        Object::write(&mut self.lines, |line| line.text("op", op).and_then(|()| members(line)))?;
        self.lines.push(b'\n');
        if self.lines.len() >= CHUNK_BYTES { self.hand_over() } else { Ok(()) }
    }

    fn hand_over(&mut self) -> Result<()> {
        self.sink.write_all(&self.lines)?;
        self.lines.clear();
        Ok(())
    }
}
