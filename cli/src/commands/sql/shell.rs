//! The interactive shell: line editing, history, completion, timing and Ctrl-C.

use std::env;
use std::path::PathBuf;
use std::time::Instant;

use rowtide::{Access, Store};
use rowtide_io::printable;
use rowtide_sql::{Session, syntax};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Context, Editor, Helper};

use super::names;
use super::printer::Printer;
use crate::console;
use crate::failure::Failure;

const HISTORY_ENTRIES: usize = 1000;
const GREETING: &str =
    "End a batch with ; or GO. Tab completes a name, Ctrl-C cancels, Ctrl-D leaves.";
const HELP: &str = "\
This shell takes T-SQL, and has no other commands but help and exit. For example:
  SELECT name FROM sys.tables;
  SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'orders';
  EXEC sys.sp_cdc_help_change_data_capture;";

pub(super) fn run(
    store: &Store,
    session: &mut Session,
    printer: &mut Printer,
) -> Result<(), Failure> {
    let config = Config::builder()
        .behavior(Behavior::PreferTerm)
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_ENTRIES)?;
    let mut editor = Editor::<Assistant, FileHistory>::with_config(config.build())?;
    let history = history_path();
    // History is a convenience: the shell works where it cannot be read or written.
    history.iter().for_each(|path| drop(editor.load_history(path)));
    let canceller = session.canceller();
    let mut interrupts = signal_hook::iterator::Signals::new([signal_hook::consts::SIGINT])?;
    std::thread::spawn(move || {
        for _ in &mut interrupts {
            // The terminal has echoed ^C, and what follows belongs on the next line.
            console::say("");
            canceller.cancel();
        }
    });
    printer.counts_queries = true;
    console::say(GREETING);

    loop {
        editor.set_helper(Some(Assistant {
            store: store.clone(),
            database: session.database().to_owned(),
        }));
        let mark = if session.transaction_count() > 0 { "*" } else { "" };
        let text = match editor.readline(&format!("{}{mark}> ", printable(session.database()))) {
            Ok(text) if is_exit(&text) => return Ok(()),
            Ok(text) if asks_for_help(&text) => {
                console::say(format_args!("{GREETING}\n{HELP}"));
                continue;
            }
            Ok(text) if text.trim().is_empty() => continue,
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        if !mentions_password(&text) {
            editor.add_history_entry(&text)?;
            history.iter().for_each(|path| drop(editor.append_history(path)));
        }
        if store.engine().options().access == Access::ReadOnly {
            store.refresh()?;
        }
        session.canceller().withdraw();
        let started = Instant::now();
        // The printer has shown any error, and the next batch may put it right.
        drop(session.run_script(&text, printer));
        printer.check()?;
        console::say(format_args!("{:.1?}", started.elapsed()));
    }
}

fn history_path() -> Option<PathBuf> {
    env::var_os("ROWTIDE_HISTORY")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".rowtide_history")))
}

fn is_one_of(words: [&str; 2], text: &str) -> bool {
    words.iter().any(|word| text.trim().trim_end_matches(';').eq_ignore_ascii_case(word))
}

fn is_exit(text: &str) -> bool {
    is_one_of(["exit", "quit"], text)
}

/// Other shells' commands, such as `.tables` or `\d`, would otherwise wait for a semicolon.
fn asks_for_help(text: &str) -> bool {
    is_one_of(["help", "?"], text) || text.trim_start().starts_with(['.', '\\'])
}

fn mentions_password(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.contains("password") || text.contains("sp_addlogin")
}

/// Tells the editor when input is complete, and what a name may become.
struct Assistant {
    store: Store,
    database: String,
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let text = context.input();
        let is_complete = is_exit(text) || asks_for_help(text) || syntax::is_complete(text);
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor]
            .trim_end_matches(|c: char| c.is_alphanumeric() || "_$#.[]".contains(c))
            .len();
        let known = names::known(&self.store, &self.database);
        let mut candidates: Vec<_> =
            known.iter().filter_map(|name| name.completing(&line[start..cursor])).collect();
        candidates.retain(|candidate| !candidate.contains(char::is_control));
        candidates.sort();
        Ok((start, candidates))
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Highlighter for Assistant {}

impl Helper for Assistant {}
