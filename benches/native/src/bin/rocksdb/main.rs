//! RocksDB, capturing by hand. A commit is one sorted `MultiGet` for the rows before, and one synced
//! batch with the new rows and a single record of all its changes. database.cc has the settings.

mod database;
mod row;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use database::{Database, Family, Session, Slice};
use rowtide_workload::{
    Arguments, COLUMNS, Change, Field, KeyKind, Order, Result, SharedWriter, Writer,
    measure_threads, measure_writes,
};

/// More than a change takes in the log, even alone in its commit.
const LOG_BYTES_A_CHANGE: usize = 350;
const LOAD_COMMIT_ROWS: usize = 10_000;

static COMMITS: AtomicU64 = AtomicU64::new(0);

struct Committer {
    session: Session,
    /// Each changed row after its operation's number.
    record: Vec<u8>,
}

impl Committer {
    fn new(database: &Database) -> Self {
        Self { session: database.session(), record: Vec::new() }
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        let keys = changes.iter().map(|change| row::key(change.row().field(0)));
        let mut keys = Vec::from_iter(keys.zip(0_usize..));
        keys.sort_unstable();
        let (mut distinct, mut slots) = (Vec::new(), vec![0; changes.len()]);
        for same in keys.chunk_by(|a, b| a.0 == b.0) {
            same.iter().for_each(|&(_, change)| slots[change] = distinct.len());
            distinct.push(Slice::new(&same[0].0));
        }
        let stored = self.session.get(&distinct);

        // Where in the record each key's latest row is, once the commit has changed it.
        let mut latest = vec![None; distinct.len()];
        let record = &mut self.record;
        record.clear();
        for (change, slot) in changes.iter().zip(slots) {
            let mut push_before = |operation| {
                record.push(operation);
                let start = record.len();
                match latest[slot].take() {
                    Some(row) => record.extend_from_within(row),
                    None => record.extend_from_slice(stored[slot].bytes()),
                }
                start
            };
            let start = match change {
                Change::Delete(_) => {
                    push_before(1);
                    record.len()
                }
                Change::Insert(new) => {
                    record.push(2);
                    let start = record.len();
                    new.fields().into_iter().for_each(|field| row::push(field, record));
                    start
                }
                Change::Update(new, mask) => {
                    let mut at = push_before(3);
                    record.push(4);
                    let start = record.len();
                    for column in 0..COLUMNS.len() {
                        let old = at..at + row::take(&mut &record[at..]).len();
                        at = old.end;
                        match mask >> column & 1 {
                            0 => record.extend_from_within(old),
                            _ => row::push(new.field(column), record),
                        }
                    }
                    start
                }
            };
            latest[slot] = Some(start..record.len());
        }

        for (key, row) in distinct.iter().zip(latest.into_iter().flatten()) {
            self.session.put(Family::Rows, key.bytes(), &record[row]);
        }
        let number = COMMITS.fetch_add(1, Ordering::Relaxed);
        self.session.put(Family::Changes, &number.to_be_bytes(), record);
        self.session.commit();
        Ok(())
    }
}

struct RocksDb {
    database: Database,
    committer: Committer,
}

impl Writer for RocksDb {
    fn load(directory: &Path, _: KeyKind, rows: &[Order]) -> Result<Self> {
        let database = Database::open(directory);
        let (mut session, mut value) = (database.session(), Vec::new());
        for rows in rows.chunks(LOAD_COMMIT_ROWS) {
            for order in rows {
                value.clear();
                order.fields().into_iter().for_each(|field| row::push(field, &mut value));
                session.put(Family::Rows, &row::key(order.field(0)), &value);
            }
            session.commit();
        }
        database.warm(Arguments::of_process().get::<usize>("changes")? * LOG_BYTES_A_CHANGE);
        database.settle();
        Ok(Self { committer: Committer::new(&database), database })
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        self.committer.commit(changes)
    }

    fn settle(&mut self) -> Result {
        self.database.settle();
        Ok(())
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.database.scan(Family::Rows, &mut |mut value| visit(&row::decode(&mut value)));
        Ok(())
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.database.scan(Family::Changes, &mut |mut record| {
            while let Some(&operation) = record.split_off_first() {
                visit(operation, &row::decode(&mut record));
            }
        });
        Ok(())
    }
}

impl SharedWriter for RocksDb {
    fn client(&self) -> Result<impl FnMut(&[Change]) -> Result + Send> {
        let mut committer = Committer::new(&self.database);
        Ok(move |changes: &[Change]| committer.commit(changes))
    }
}

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task")?.as_str() {
        "writes" => measure_writes::<RocksDb>(&arguments),
        "threads" => measure_threads::<RocksDb>(&arguments),
        other => Err(format!("there is no task {other:?}").into()),
    }
}
