//! `rowtide sql`.

mod names;
mod outlet;
mod printer;
mod script;
mod shell;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use encoding_rs::Encoding;
use rowtide::{Access, Store};
use rowtide_sql::{OnError, Session};

use self::outlet::Outlet;
use self::printer::Printer;
use self::script::Script;
use crate::draft::Draft;
use crate::failure::Failure;
use crate::output::{FormatName, OutputArgs};
use crate::{console, store};

/// Run T-SQL: from files, from the command line, from standard input, or in a shell
#[derive(Args)]
#[command(after_help = "\
With neither -f nor -c, it starts a shell on a terminal, and otherwise reads standard input.

Examples:
  rowtide sql shop
  rowtide sql shop -f schema.sql -f data.sql
  rowtide sql shop --read-only -c 'SELECT * FROM cdc.dbo_orders_CT' -o changes.parquet")]
pub(crate) struct Sql {
    /// The store's directory; a missing store is created
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// Run this script; - is standard input. Several run in order, in one session
    #[arg(short, long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Run this text, after any files
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Option<String>,

    /// The database to start in [default: main]
    #[arg(short, long)]
    database: Option<String>,

    /// After an error, go on as SQL Server does; the exit status is still 1
    #[arg(long)]
    keep_going: bool,

    /// Only read, which works while another process writes
    #[arg(long)]
    read_only: bool,

    /// The encoding of scripts that have no byte-order mark, such as windows-1252
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = script::encoding)]
    encoding: &'static Encoding,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    writing: store::WriteArgs,
}

impl Sql {
    pub(crate) fn run(self) -> Result<(), Failure> {
        // A script that cannot be read must not leave the ones before it half applied.
        let scripts = self.scripts()?;
        let format = self.output.format_or(FormatName::Csv);
        let (sink, draft) = self.output.sink(format)?;
        let outlet = Outlet::new(sink);
        let mut vacancy = store::Vacancy::at(&self.store);
        let access = if self.read_only { Access::ReadOnly } else { Access::Create };
        let store = self.writing.open_or(&self.store, access, ", or only read with --read-only")?;
        let announce = |_| console::say(format_args!("{} is a new store", self.store.display()));

        let outcome = self.session(&store).and_then(|session| {
            let printer = Printer::new(format, outlet, store.clone(), session.database());
            if scripts.is_empty() {
                vacancy.take().into_iter().for_each(announce);
            }
            self.converse(&store, session, &scripts, printer, draft)
        });
        if outcome.is_err() && vacancy.as_ref().is_some_and(|vacancy| vacancy.restore(&store)) {
            return outcome;
        }
        vacancy.into_iter().for_each(announce);
        store.close()?;
        outcome
    }

    fn session(&self, store: &Store) -> Result<Session, Failure> {
        let mut session = Session::new(store);
        session.set_on_error(if self.keep_going { OnError::Continue } else { OnError::Stop });
        if let Some(database) = &self.database {
            session.use_database(database).map_err(|error| {
                let suggestion = names::suggest(store, database, &error).unwrap_or_default();
                Failure::Error(format!("{}{suggestion}", error.text().trim_end_matches('.')))
            })?;
        }
        Ok(session)
    }

    /// Runs the scripts or the shell, and publishes their results.
    fn converse(
        &self,
        store: &Store,
        mut session: Session,
        scripts: &[Script],
        mut printer: Printer,
        mut draft: Draft,
    ) -> Result<(), Failure> {
        let outcome = if scripts.is_empty() {
            // Someone may be watching the file, and a shell has no end to wait for.
            draft.publish()?;
            shell::run(store, &mut session, &mut printer)
        } else {
            self.run_scripts(scripts, &mut session, &mut printer)
        };
        if session.transaction_count() > 0 {
            console::say("a transaction was left open, and is rolled back");
        }
        drop(session);
        printer.finish()?;
        match outcome {
            Ok(()) => draft.publish()?,
            Err(_) if draft.would_replace() => {
                console::say("the file that -o names is left as it was")
            }
            Err(Failure::Reported) if self.keep_going => draft.publish()?,
            Err(_) => {}
        }
        outcome
    }

    /// What to run; nothing means a shell.
    fn scripts(&self) -> Result<Vec<Script>, Failure> {
        let read = |path: &Path| {
            if self.output.replaces(if path == "-" { Path::new("/dev/stdin") } else { path }) {
                return Err(Failure::Usage(
                    "-o names a script that is to be run; write the results to another file"
                        .to_owned(),
                ));
            }
            Script::read(path, self.encoding)
        };
        let mut scripts =
            self.files.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
        scripts.extend(
            self.command.clone().map(|text| Script { name: "the text of -c".to_owned(), text }),
        );
        if scripts.is_empty() && !io::stdin().is_terminal() {
            scripts.push(read("-".as_ref())?);
        }
        Ok(scripts)
    }

    fn run_scripts(
        &self,
        scripts: &[Script],
        session: &mut Session,
        printer: &mut Printer,
    ) -> Result<(), Failure> {
        let mut outcome = Ok(());
        for script in scripts {
            let ran = session.run_script(&script.text, printer);
            printer.check()?;
            if ran.is_err() {
                if scripts.len() > 1 {
                    console::say(format_args!("(in {})", script.name));
                }
                outcome = Err(Failure::Reported);
                if !self.keep_going {
                    break;
                }
            }
        }
        outcome
    }
}
