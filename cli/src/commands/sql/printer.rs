//! A session's events, as results on standard output and words on standard error.

use std::fmt::Display;
use std::io;

use rowtide::Store;
use rowtide_io::{Format, OutputError, ResultWriter};
use rowtide_sql::{Command, Done, Event, Sink};

use super::names;
use super::outlet::Outlet;
use crate::console;
use crate::failure::Failure;

pub(super) struct Printer {
    writer: ResultWriter<'static>,
    format: Format,
    outlet: Outlet,
    /// Why results can no longer be written, which the session only knows as a failed sink.
    failure: Option<OutputError>,
    store: Store,
    database: String,
    /// Whether the rows of a query are counted too, and not only those changed.
    pub(super) counts_queries: bool,
}

impl Printer {
    pub(super) fn new(format: Format, outlet: Outlet, store: Store, database: &str) -> Self {
        let (writer, database) = (ResultWriter::new(format, outlet.clone()), database.to_owned());
        Self { writer, format, outlet, failure: None, store, database, counts_queries: false }
    }

    /// Hands over the results so far, or says why they could not be written.
    pub(super) fn check(&mut self) -> Result<(), Failure> {
        Ok(self.failure.take().map_or_else(|| Ok(self.outlet.hurry()?), Err)?)
    }

    pub(super) fn finish(self) -> Result<(), Failure> {
        self.writer.finish()?;
        Ok(self.outlet.hurry().map_err(OutputError::from)?)
    }

    /// Words come below the rows so far.
    fn say(&self, message: impl Display) -> io::Result<()> {
        self.outlet.hurry().map(|()| console::say(message))
    }

    fn print(&mut self, event: Event<'_>) -> Result<(), OutputError> {
        match &event {
            Event::Rows(batch) => return self.writer.write(batch),
            Event::Row(row) => return self.writer.write_row(row),
            _ => self.writer.end()?,
        }
        match event {
            Event::Columns(_, schema) => self.writer.begin(schema)?,
            Event::Done(Done { command, rows, report: true, .. }) => {
                let plural = if rows == 1 { "" } else { "s" };
                if command != Command::Select {
                    self.say(format_args!("({rows} row{plural} affected)"))?;
                } else if self.counts_queries {
                    self.say(format_args!("({rows} row{plural})"))?;
                }
            }
            Event::Message(message) => self.say(message.text())?,
            Event::Error(error) => match names::suggest(&self.store, &self.database, error) {
                Some(suggestion) => self
                    .say(format_args!("{}{suggestion}", error.to_string().trim_end_matches('.')))?,
                None => self.say(error)?,
            },
            Event::Database { to, .. } => to.clone_into(&mut self.database),
            _ => {}
        }
        Ok(())
    }
}

impl Sink for Printer {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        self.print(event).map_err(|failure| {
            let error = io::Error::other(failure.to_string());
            self.failure = Some(failure);
            error
        })
    }

    fn takes_values(&self) -> bool {
        matches!(self.format, Format::Csv(_) | Format::JsonLines)
    }
}
