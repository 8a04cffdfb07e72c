//! `rowtide consumer`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use rowtide::cdc::Error as CaptureError;
use rowtide::feed::Cursor;
use rowtide::{Access, Error, Store};
use rowtide_io::{Suggestion, report};

use crate::failure::Failure;
use crate::output::OutputArgs;
use crate::{console, store};

/// List, acknowledge, reset or drop the named consumers
#[derive(Args)]
#[command(after_help = "\
A consumer is made by the first `rowtide tail` or `rowtide export` that names it.

Examples:
  rowtide consumer shop list
  rowtide consumer shop ack warehouse \"$cursor\"")]
pub(crate) struct Consumer {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Show each consumer's state, lag and position
    List {
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Move a consumer to a cursor that `tail` gave for it
    Ack { name: String, cursor: Cursor },
    /// Have a consumer begin again with a snapshot
    Reset { name: String },
    /// Forget a consumer, so that it holds nothing back
    Drop { name: String },
}

impl Consumer {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let store = store::open(&self.store, Access::ReadOnly)?;
        let done = match self.action {
            Action::List { output } => {
                let consumers = report::consumers(&store.consumers()?)?;
                return output.write(|writer| Ok(writer.write(&consumers)?));
            }
            Action::Ack { name, cursor } => store
                .ack_consumer(&name, cursor)
                .map(|()| format!("{name} has acknowledged {}", cursor.lsn())),
            Action::Reset { name } => store.reset_consumer(&name).map(|lost| {
                let lost = lost.map(|lost| {
                    format!("; it had lost changes from {} to {}", lost.start(), lost.end())
                });
                format!("{name} will begin again with a snapshot{}", lost.unwrap_or_default())
            }),
            Action::Drop { name } => {
                store.drop_consumer(&name).map(|()| format!("{name} is dropped"))
            }
        };
        console::result(done.map_err(|error| with_suggestion(&store, error))?);
        Ok(())
    }
}

fn with_suggestion(store: &Store, error: Error) -> Failure {
    let Error::Capture(CaptureError::NoSuchConsumer { consumer }) = &error else {
        return error.into();
    };
    let known = store.consumers().unwrap_or_default().into_iter().map(|known| known.name);
    Failure::Error(format!("{error}{}", Suggestion::new(consumer, known)))
}
