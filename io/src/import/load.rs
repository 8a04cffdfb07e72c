//! One attempt to write a file's rows under a plan.
//!
//! All rows go through one statement, so unique values may swap places and rows may refer to later ones. A second
//! thread reads and converts the file a few chunks ahead.

use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

use rowtide::cdc::NetChanges;
use rowtide::{
    CaptureOptions, EngineError, IdentityInsert, Isolation, Statement, StatementOptions, Store,
    Table, Transaction,
};

use super::chunks::{self, Chunk};
use super::error::{Fault, ImportError, Result};
use super::lookalike::Lookout;
use super::options::Mode;
use super::plan::{Plan, Target};
use super::source::Source;
use super::summary::{Note, Progress, Summary};
use super::sync::{Reconciler, check_deletes};

const CHUNKS_AHEAD: usize = 4;

/// Why a transaction ends without a commit.
enum Stop {
    Failed(ImportError),
    DryRun(Summary),
}

impl From<EngineError> for Stop {
    fn from(error: EngineError) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) fn run(
    store: &Store,
    source: &mut Source,
    target: &Target<'_>,
    plan: &Plan,
    progress: &mut dyn FnMut(Progress),
) -> Result<Summary> {
    let outcome = store.write_with(Isolation::Serializable, |tx| {
        match write(store, tx, source, target, plan, progress) {
            Ok(summary) if target.options.dry_run => Err(Stop::DryRun(summary)),
            outcome => outcome.map_err(Stop::Failed),
        }
    });
    match outcome {
        Ok(committed) => Ok(Summary { lsn: committed.lsn, ..committed.value }),
        Err(Stop::DryRun(summary)) => Ok(summary),
        Err(Stop::Failed(error)) => Err(error),
    }
}

fn write(
    store: &Store,
    tx: &mut Transaction,
    source: &mut Source,
    target: &Target<'_>,
    plan: &Plan,
    progress: &mut dyn FnMut(Progress),
) -> Result<Summary> {
    let (options, mut notes) = (target.options, plan.notes.clone());
    let table = target.prepare(tx, plan, &mut notes)?;
    if target.table.is_none() {
        capture(store, tx, &table, target, &mut notes)?;
    }
    let gives_identity = plan
        .columns
        .iter()
        .any(|column| table.column_position(&column.name) == table.identity_position());
    let identity = if gives_identity { IdentityInsert::Explicit } else { IdentityInsert::Generate };

    let mut lookout = target.table.as_ref().map(|old| Lookout::new(store.snapshot(), old));
    let counts =
        tx.statement(&table, StatementOptions { identity, ..Default::default() }, |statement| {
            let mut reconciler = (options.mode == Mode::Sync)
                .then(|| Reconciler::new(&table, store.engine().reserve_memory()));
            read_ahead(source, plan, |chunk| {
                write_chunk(statement, chunk, options.mode)?;
                lookout
                    .iter_mut()
                    .for_each(|lookout| lookout.look(chunk, statement.counts().updated));
                progress(Progress::Loading(chunk.share));
                reconciler.as_mut().map_or(Ok(()), |reconciler| reconciler.keep(chunk))
            })?;
            progress(Progress::Finishing);
            reconciler.map_or(Ok(()), |reconciler| reconciler.delete_others(statement))?;
            Ok::<_, ImportError>(statement.counts())
        })?;
    if let rows @ 1.. = source.empty_rows() {
        notes.push(Note::SkippedEmptyRows { rows });
    }
    notes.extend(lookout.and_then(|lookout| lookout.note));
    if options.mode == Mode::Sync
        && let Err(refusal) = check_deletes(counts, options.max_deletes)
    {
        if !options.dry_run {
            return Err(refusal);
        }
        notes.push(Note::WouldBeRefused { reason: refusal.to_string() });
    }
    Ok(Summary { lsn: None, counts, notes })
}

/// Captures a new table. A file that `changes` wrote has columns whose names change rows need for themselves; the
/// table keeps them, and its changes leave them out.
fn capture(
    store: &Store,
    tx: &mut Transaction,
    table: &Table,
    target: &Target<'_>,
    notes: &mut Vec<Note>,
) -> Result<()> {
    let names = table.columns().iter().map(|column| column.name.clone());
    let (reserved, others): (Vec<_>, Vec<_>) = names.partition(|name| name.starts_with("__$"));
    let mut options = CaptureOptions::default();
    if reserved.iter().any(|name| target.is_key(name)) {
        options = options.net_changes(NetChanges::Off);
    }
    if !reserved.is_empty() {
        options = options.columns(&others);
        notes.push(Note::NotCaptured { columns: reserved });
    }
    if !others.is_empty() {
        store.cdc().ensure_table(tx, table, &options).map_err(rowtide::Error::from)?;
    }
    Ok(())
}

fn read_ahead(
    source: &mut Source,
    plan: &Plan,
    mut take: impl FnMut(&Chunk) -> Result<()>,
) -> Result<()> {
    let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
    thread::scope(|scope| {
        let reader = thread::Builder::new().name("rowtide-import".to_owned()).spawn_scoped(
            scope,
            move || {
                chunks::read(source, plan, &mut |chunk| {
                    sender.send(chunk).map_or(ControlFlow::Break(()), ControlFlow::Continue)
                })
            },
        )?;
        // Dropping the receiver is what stops the reader after an error here.
        let taken = chunks.into_iter().try_for_each(|chunk| take(&chunk));
        taken.and(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn write_chunk(statement: &mut Statement<'_>, chunk: &Chunk, mode: Mode) -> Result<()> {
    let written = if mode == Mode::Insert {
        statement.insert_batch(&chunk.batch)
    } else {
        statement.upsert_batch(&chunk.batch)
    };
    written.map(drop).map_err(|error| match error {
        EngineError::InBatch { row, source } => Fault::Store(*source).at(chunk.places[row]),
        other => other.into(),
    })
}
