//! A session's events, as results on standard output and words on standard error.

use std::io;

use rowtide::Store;
use rowtide_io::{OutputError, ResultWriter};
use rowtide_sql::{Command, Done, Event, Sink};

use super::names;
use crate::console;
use crate::failure::Failure;

pub(super) struct Printer {
    writer: ResultWriter<'static>,
    /// Why results can no longer be written, which the session only knows as a failed sink.
    failure: Option<OutputError>,
    store: Store,
    database: String,
    /// Whether the rows of a query are counted too, and not only those changed.
    pub(super) counts_queries: bool,
}

impl Printer {
    pub(super) fn new(writer: ResultWriter<'static>, store: Store, database: &str) -> Self {
        Self { writer, failure: None, store, database: database.to_owned(), counts_queries: false }
    }

    pub(super) fn check(&mut self) -> Result<(), Failure> {
        self.failure.take().map_or(Ok(()), |failure| Err(failure.into()))
    }

    pub(super) fn finish(self) -> Result<(), Failure> {
        Ok(self.writer.finish()?)
    }

    fn print(&mut self, event: Event<'_>) -> Result<(), OutputError> {
        if let Event::Rows(batch) = &event {
            return self.writer.write(batch);
        }
        // Whatever is said next comes below the rows so far.
        self.writer.end()?;
        match event {
            Event::Columns(_, schema) => self.writer.begin(schema)?,
            Event::Done(Done { command, rows, report: true, .. }) => {
                let plural = if rows == 1 { "" } else { "s" };
                if command != Command::Select {
                    console::say(format_args!("({rows} row{plural} affected)"));
                } else if self.counts_queries {
                    console::say(format_args!("({rows} row{plural})"));
                }
            }
            Event::Message(message) => console::say(message.text()),
            Event::Error(error) => match names::suggest(&self.store, &self.database, error) {
                Some(suggestion) => console::say(format_args!(
                    "{}{suggestion}",
                    error.to_string().trim_end_matches('.')
                )),
                None => console::say(error),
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
}
