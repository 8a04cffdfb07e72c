//! A store's own command as an interface: each run is one process, given a script of literal SQL.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Action, Dialect, Interface, Shape, Step, Visit};
use crate::{Field, Result};

const SCRIPT: &str = "script.sql";
/// A batch ends with the first transaction or read that takes it to this many statements.
const BATCH_STATEMENTS: usize = 1_000;

/// A command that runs scripts, and prints answers as CSV.
pub trait Shell: Dialect {
    /// The line that ends a batch of statements.
    const BATCH_END: &str;

    /// The first lines of a script that takes `steps`. It may also ready the store's files.
    fn preamble(directory: &Path, shape: Shape, steps: &[Step]) -> Result<String>;

    /// The process that takes `steps`, which `script` holds as SQL.
    fn command(directory: &Path, shape: Shape, script: &Path, steps: &[Step]) -> Result<Command>;
}

/// The [`Interface`] of a [`Shell`].
pub struct Process<S> {
    directory: PathBuf,
    shape: Shape,
    shell: PhantomData<S>,
}

/// The workload's text has no quotes.
fn literal(field: Field) -> String {
    match field {
        Field::Null => "NULL".into(),
        Field::Int(number) => number.to_string(),
        Field::Text(text) => format!("'{text}'"),
    }
}

/// Nor has it commas, and it never looks like a number, or like the names that begin a header.
fn visit_lines(output: impl BufRead, visit: Visit) -> Result {
    const UNASKED: [&str; 3] = ["__$start_lsn", "__$seqval", "__$update_mask"];
    let mut unasked = Vec::new();
    for line in output.lines() {
        let line = line?;
        if line.starts_with("__$") || line.starts_with("c0,") {
            unasked = line.split(',').map(|name| UNASKED.contains(&name)).collect();
        } else if !line.is_empty() {
            let asked =
                line.split(',').enumerate().filter(|(at, _)| unasked.get(*at) != Some(&true));
            visit(&Vec::from_iter(
                asked.map(|(_, text)| text.parse().map_or(Field::Text(text), Field::Int)),
            ));
        }
    }
    Ok(())
}

impl<S: Shell> Interface for Process<S> {
    fn open(directory: &Path, shape: Shape) -> Result<Self> {
        Ok(Self { directory: directory.to_owned(), shape, shell: PhantomData })
    }

    fn stage(directory: &Path, shape: Shape, steps: &[Step]) -> Result {
        let mut script = BufWriter::new(File::create(directory.join(SCRIPT))?);
        writeln!(script, "{}", S::preamble(directory, shape, steps)?)?;
        let (mut statements, mut in_transaction) = (0, false);
        for step in steps {
            let values = Vec::from_iter(step.values.fields());
            writeln!(script, "{};", S::statement(shape, step, |at| literal(values[at])))?;
            statements += 1;
            in_transaction ^= matches!(step.action, Action::Begin | Action::Commit);
            if !in_transaction && statements >= BATCH_STATEMENTS {
                writeln!(script, "{}", S::BATCH_END)?;
                statements = 0;
            }
        }
        // Or else the store's first sync would wait for it.
        Ok(script.into_inner()?.sync_all()?)
    }

    fn run(&mut self, steps: &[Step], visit: Option<Visit>) -> Result {
        let mut command =
            S::command(&self.directory, self.shape, &self.directory.join(SCRIPT), steps)?;
        let output = if visit.is_some() { Stdio::piped() } else { Stdio::null() };
        let mut child = command.stdout(output).stderr(Stdio::piped()).spawn()?;
        if let (Some(output), Some(visit)) = (child.stdout.take(), visit) {
            visit_lines(BufReader::new(output), visit)?;
        }
        let ended = child.wait_with_output()?;
        if !ended.status.success() {
            return Err(format!("{command:?}: {}", String::from_utf8_lossy(&ended.stderr)).into());
        }
        Ok(())
    }

    fn close(self) -> Result {
        Ok(())
    }
}
