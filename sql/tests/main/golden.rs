//! Runs each `.sql` file under `tests/golden` on a new store, and compares what it prints with the
//! `.out` file beside it. An error does not stop a script.
//!
//! `GOLDEN=text` runs only the files whose path holds that text. `UPDATE_GOLDEN=1` rewrites their
//! `.out` files; read the difference before you commit it.
//!
//! These comments, on lines of their own, end a batch and steer the runner:
//!
//! | Line | Effect |
//! |---|---|
//! | `-- restart` | closes the store and opens it again |
//! | `-- advance N` | moves the clock N minutes and runs the jobs that fall due |
//! | `-- session NAME` | goes on in another session, which is made on first use |
//!
//! The clock starts at 2026-01-05 12:00 and moves 10 ms each time that it is read, so a script can
//! rely on the order of times but should not print their seconds.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{env, fs, io};

use rowtide::env::Clock;
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{DateTime, Time, Type, Value};
use rowtide::{Background, Options, Store};
use rowtide_sql::{Command, Done, Event, OnError, Session, Sink};

#[derive(Debug)]
struct SteppingClock(AtomicI64);

impl Clock for SteppingClock {
    fn now(&self) -> DateTime {
        DateTime::from_ticks(self.0.fetch_add(10 * Time::TICKS_PER_MILLISECOND, Ordering::Relaxed))
            .unwrap()
    }
}

/// What a script printed. A result set is its header and its rows, and then a blank line.
#[derive(Default)]
pub(crate) struct Transcript {
    pub(crate) text: String,
    /// The types of the result set that is open.
    types: Option<Vec<Type>>,
}

impl Transcript {
    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn end_set(&mut self) {
        if self.types.take().is_some() {
            self.line("");
        }
    }
}

impl Sink for Transcript {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        if !matches!(event, Event::Rows(_)) {
            self.end_set();
        }
        match event {
            Event::Columns(columns, _) => {
                let names = columns
                    .iter()
                    .map(|column| if column.name.is_empty() { "?" } else { &column.name });
                self.line(names.collect::<Vec<_>>().join(" | "));
                self.types = Some(columns.iter().map(|column| column.ty).collect());
            }
            Event::Rows(batch) => {
                let types = self.types.clone().expect("rows follow their columns");
                let readers: Vec<_> =
                    batch.columns().iter().map(|array| ColumnReader::new(array).unwrap()).collect();
                for row in 0..batch.num_rows() {
                    let cells = readers.iter().zip(&types).map(|(reader, ty)| {
                        match reader.value(row).unwrap() {
                            Value::Null => "NULL".to_owned(),
                            value => ty.to_text(&value).to_string(),
                        }
                    });
                    self.line(cells.collect::<Vec<_>>().join(" | "));
                }
            }
            Event::Done(Done { command, rows, report: true, .. }) if command != Command::Select => {
                self.line(format_args!("({rows} affected)"));
            }
            Event::Message(message) => self.line(message.text()),
            Event::Error(error) => self.line(format_args!("{error}\n")),
            _ => {}
        }
        Ok(())
    }
}

struct Runner {
    options: Options,
    clock: Arc<SteppingClock>,
    store: Store,
    sessions: HashMap<String, Session>,
    current: String,
    transcript: Transcript,
}

impl Runner {
    fn new() -> Self {
        let start: DateTime = "2026-01-05 12:00:00".parse().unwrap();
        let clock = Arc::new(SteppingClock(start.ticks().into()));
        let options = Options {
            clock: clock.clone(),
            background: Background::Inline,
            ..Options::in_memory()
        };
        let store = Store::open_with("golden", options.clone()).unwrap();
        let (sessions, current, transcript) = Default::default();
        Self { options, clock, store, sessions, current, transcript }
    }

    fn run(mut self, script: &str) -> String {
        let mut pending = String::new();
        for (number, line) in (1..).zip(script.lines()) {
            let step: Box<dyn FnOnce(&mut Self)> = match line.split(' ').collect::<Vec<_>>()[..] {
                ["--", "restart"] => Box::new(Self::restart),
                ["--", "advance", minutes] => {
                    Box::new(move |runner| runner.advance(minutes.parse().unwrap()))
                }
                ["--", "session", name] => Box::new(move |runner| runner.current = name.to_owned()),
                _ => {
                    pending.extend([line, "\n"]);
                    continue;
                }
            };
            // The blank lines keep the file's numbering.
            self.send(&std::mem::replace(&mut pending, "\n".repeat(number - 1) + "GO\n"));
            step(&mut self);
        }
        self.send(&pending);
        self.transcript.text
    }

    fn send(&mut self, script: &str) {
        let session =
            self.sessions.entry(self.current.clone()).or_insert_with(|| Session::new(&self.store));
        session.set_on_error(OnError::Continue);
        // The transcript has the errors.
        drop(session.run_script(script, &mut self.transcript));
    }

    fn restart(&mut self) {
        self.sessions.clear();
        self.store.close().unwrap();
        self.store = Store::open_with("golden", self.options.clone()).unwrap();
    }

    fn advance(&mut self, minutes: i64) {
        self.clock.0.fetch_add(minutes * Time::TICKS_PER_MINUTE, Ordering::Relaxed);
        self.store.cdc().run_due_jobs().unwrap();
    }
}

fn scripts_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| scripts_under(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(
            path.extension().is_some_and(|extension| extension == "sql").then_some(path),
        ),
    }
}

/// Where what `script` prints first departs from its `.out` file.
fn difference(script: &Path) -> Option<String> {
    let (printed, path) =
        (Runner::new().run(&fs::read_to_string(script).unwrap()), script.with_extension("out"));
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(&path, &printed).unwrap();
    }
    let expected = fs::read_to_string(&path).unwrap_or_default();
    let same = expected
        .lines()
        .zip(printed.lines())
        .take_while(|(expected, printed)| expected == printed)
        .count();
    let (expected, printed) = (expected.lines().nth(same), printed.lines().nth(same));
    (expected != printed).then(|| {
        format!("{}:{}\n  expected {expected:?}\n  printed  {printed:?}", path.display(), same + 1)
    })
}

#[test]
fn scripts_print_what_they_should() {
    let mut scripts = scripts_under(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden"));
    let wanted = env::var("GOLDEN").unwrap_or_default();
    scripts.retain(|script| script.to_string_lossy().contains(&wanted));
    scripts.sort();
    assert!(!scripts.is_empty(), "no script's path holds {wanted:?}");
    let differences: Vec<_> = scripts.iter().filter_map(|script| difference(script)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
