//! A seeded sequence of transactions, DDL, job control, consumers, cleanup and maintenance.

use std::path::PathBuf;
use std::rc::Rc;

use fastrand::Rng;
use rowtide::cdc::{self, JobKind, ScanLimits};
use rowtide::{
    Alter, CaptureOptions, ColumnDef, EngineError, Isolation, Lsn, Options, Result, Store,
    TableDef, TableName, Transaction, Type,
};

use super::expected::all_changes;
use super::remains::{Doubt, Remains};
use super::state::{
    CODE, CODE_INDEX, Change, ID, Instance, Model, THIS_COMMIT, Table, column_name,
};
use super::transaction::{TYPES, Writer, random_value};
use super::{check, consumers};

const DATABASE: &str = "main";
const FILEGROUPS: [&str; 2] = ["warm", "cold"];

/// A store and its model. An error from the store is returned; a wrong answer panics.
pub(crate) struct Workload {
    path: PathBuf,
    options: Options,
    store: Store,
    model: Model,
    doubt: Doubt,
    rng: Rng,
}

impl Workload {
    /// Creates a store with one captured table for each of `widths`, a number of columns.
    pub(crate) fn new(
        path: PathBuf,
        options: Options,
        widths: &[usize],
        seed: u64,
    ) -> Result<Self> {
        let store = Store::open_with(&path, options.clone())?;
        let (model, doubt) = Default::default();
        let mut workload = Self { path, options, store, model, doubt, rng: Rng::with_seed(seed) };
        for (table, &width) in widths.iter().enumerate() {
            workload.create_table(width)?;
            workload.enable(table)?;
        }
        Ok(workload)
    }

    pub(super) fn from_remains(remains: Remains, store: Store) -> Self {
        let Remains { path, options, model, doubt, rng } = remains;
        Self { path, options, store, model, doubt, rng }
    }

    /// Drops the store, as a process does that dies or has met a failure.
    pub(crate) fn abandon(self) -> Remains {
        let Self { path, options, model, doubt, rng, .. } = self;
        Remains { path, options, model, doubt, rng }
    }

    /// Copies the store to `path`. Gives what the copy must hold, and whether the call returned.
    pub(crate) fn back_up(&mut self, path: PathBuf) -> (Remains, Result<()>) {
        let outcome = self.store.backup(&path).map(|lsn| assert_eq!(lsn, self.model.last_lsn()));
        let (options, model, rng) = (self.options.clone(), self.model.clone(), self.rng.fork());
        (Remains { path, options, model, doubt: Doubt::default(), rng }, outcome)
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// Decides what the next steps do.
    #[cfg(fuzzing)]
    pub(crate) fn reseed(&mut self, seed: u64) {
        self.rng.seed(seed);
    }

    /// Does one random thing.
    pub(crate) fn step(&mut self) -> Result<()> {
        if self.doubt.scan.is_some() || self.doubt.commit.is_some() {
            // The model cannot tell where the store stands until that is opened again.
            return self.write_rows();
        }
        let table = self.rng.usize(..self.model.tables.len());
        match self.rng.u8(..100) {
            0..=3 => self.store.flush(),
            4..=5 => Ok(self.store.cdc().flush()?),
            6 => self.store.compact(),
            7..=9 => self.reopen(),
            10..=13 => self.enable_or_disable(table),
            14..=17 => self.alter(table),
            18..=19 | 40..=41 => self.clean_up(),
            20..=21 => self.stop_or_start(),
            22..=29 if self.model.stopped_at.is_some() => self.stop_or_start(),
            30..=39 if self.model.stopped_at.is_some() => self.scan_by_hand(),
            42..=53 => consumers::step(&self.store, &mut self.model, &mut self.rng),
            _ => self.write_rows(),
        }
    }

    /// Compares the tables, and every option of both queries over a random range, with the model.
    pub(crate) fn check(&mut self) -> Result<()> {
        let model = self.doubt.as_scanned(&self.store, &self.model)?;
        check::everything(&self.store, &model, &mut self.rng)
    }

    /// [`check`](Self::check) through `reader`, another opening of the same store.
    pub(crate) fn check_through(&mut self, reader: &Store) -> Result<()> {
        reader.refresh()?;
        check::everything(reader, &self.model, &mut self.rng)
    }

    fn reopen(&mut self) -> Result<()> {
        self.store.close()?;
        self.store = Store::open_with(&self.path, self.options.clone())?;
        self.store.verify()
    }

    /// Commits what `edit` does to a transaction and to a copy of the model.
    fn commit(
        &mut self,
        edit: impl FnOnce(
            &Store,
            &mut Transaction,
            &mut Model,
            &mut Rng,
        ) -> Result<Vec<(usize, Change)>>,
    ) -> Result<Option<Lsn>> {
        let (mut tx, mut model) = (self.store.begin(Isolation::Serializable)?, self.model.clone());
        let operations = edit(&self.store, &mut tx, &mut model, &mut self.rng)?;
        let lsn = match tx.commit() {
            Err(error @ EngineError::OutcomeUnknown { .. }) => {
                self.doubt.commit = Some((model, operations));
                return Err(error.into());
            }
            outcome => outcome?,
        };
        assert!(lsn.is_none() || self.doubt.commit.is_none(), "a commit after a failed one");
        assert!(lsn.is_some() || operations.is_empty(), "a commit with row operations has an LSN");
        if let Some(lsn) = lsn {
            model.commit(lsn, operations);
        }
        self.model = model;
        Ok(lsn)
    }

    fn write_rows(&mut self) -> Result<()> {
        let statements = if self.rng.u8(..10) == 0 { 60 } else { self.rng.usize(1..6) };
        let write = |_: &Store, tx: &mut Transaction, model: &mut Model, rng: &mut Rng| {
            let mut writer = Writer { tx, model, rng, operations: Vec::new() };
            (0..statements).try_for_each(|_| writer.random_statement())?;
            Ok(writer.operations)
        };
        if self.rng.u8(..12) == 0 {
            let mut abandoned = self.store.begin(Isolation::Serializable)?;
            return write(&self.store, &mut abandoned, &mut self.model.clone(), &mut self.rng)
                .map(drop);
        }
        self.commit(write).map(drop)
    }

    fn create_table(&mut self, width: usize) -> Result<()> {
        let create = |_: &Store, tx: &mut Transaction, model: &mut Model, rng: &mut Rng| {
            let (name, has_code) =
                (format!("t{}", model.tables.len()), width > 1 && rng.u8(..4) > 0);
            let is_key = |column| column == ID || has_code && column == CODE;
            let random_type = |column| {
                (
                    column,
                    if is_key(column) { Type::BigInt } else { TYPES[rng.usize(..TYPES.len())] },
                )
            };
            let columns = (0..width).map(random_type).collect();
            let table =
                Table { name, has_code, columns, next_column: width, rows: Default::default() };

            let mut definition = TableDef::new(table.name.as_str());
            for (&column, &ty) in &table.columns {
                definition = definition.with_column(ColumnDef {
                    nullable: !is_key(column),
                    ..ColumnDef::new(column_name(column), ty)
                });
            }
            definition = definition.primary_key([column_name(ID)]);
            tx.create_table(if has_code {
                definition.unique(CODE_INDEX, [column_name(CODE)])
            } else {
                definition
            })?;
            model.tables.push(table);
            Ok(Vec::new())
        };
        self.commit(create).map(drop)
    }

    fn enable_or_disable(&mut self, table: usize) -> Result<()> {
        let own: Vec<_> = (0..self.model.instances.len())
            .filter(|&i| self.model.instances[i].table == table)
            .collect();
        if own.len() < 2 {
            return self.enable(table);
        }
        let chosen = own[self.rng.usize(..2)];
        consumers::release(&self.store, &mut self.model, chosen)?;
        let disable = |store: &Store, tx: &mut Transaction, model: &mut Model, _: &mut Rng| {
            let instance = model.instances.remove(chosen);
            store.cdc().disable_table(
                tx,
                &model.tables[table].name.as_str().into(),
                Some(&instance.name),
            )?;
            Ok(Vec::new())
        };
        self.commit(disable).map(drop)
    }

    fn enable(&mut self, table: usize) -> Result<()> {
        let enable = |store: &Store, tx: &mut Transaction, model: &mut Model, rng: &mut Rng| {
            let (source, name) =
                (&model.tables[table], format!("instance_{}", model.commits.len()));
            let mut options = CaptureOptions::default().name(&name);
            let key = if source.has_code && rng.bool() { CODE } else { ID };
            if key == CODE {
                options = options.index(CODE_INDEX);
            }
            let mut columns: Vec<_> = source.columns.keys().copied().collect();
            let follows_columns = rng.bool();
            if !follows_columns {
                let keeps_all = rng.bool();
                columns.retain(|&column| column == key || keeps_all || rng.bool());
                options = options.columns(columns.iter().rev().map(|&column| column_name(column)));
            }
            store.cdc().enable_database(tx, DATABASE)?;
            if let Some(&filegroup) = FILEGROUPS.get(rng.usize(..2 * FILEGROUPS.len())) {
                if !cdc::filegroups(tx.catalog(), DATABASE).iter().any(|own| own == filegroup) {
                    store.cdc().add_filegroup(tx, DATABASE, filegroup)?;
                }
                options = options.filegroup(filegroup);
            }
            store.cdc().enable_table(tx, &source.name.as_str().into(), &options)?;
            model.instances.push(Instance {
                name,
                table,
                columns,
                follows_columns,
                key,
                start: THIS_COMMIT,
            });
            Ok(Vec::new())
        };
        self.commit(enable).map(drop)
    }

    /// Adds, drops or widens a column.
    fn alter(&mut self, table: usize) -> Result<()> {
        let alter = |_: &Store, tx: &mut Transaction, model: &mut Model, rng: &mut Rng| {
            let source = &mut model.tables[table];
            let free: Vec<_> =
                source.columns.keys().copied().skip(1 + usize::from(source.has_code)).collect();
            let alter = match rng.choice(free).filter(|_| rng.u8(..3) > 0) {
                Some(column) if source.columns[&column] == Type::Int => {
                    source.columns.insert(column, Type::BigInt);
                    let (name, collation) = (column_name(column), Default::default());
                    Alter::AlterColumn { name, ty: Type::BigInt, nullable: true, collation }
                }
                Some(column) => {
                    source.columns.remove(&column);
                    source
                        .rows
                        .values_mut()
                        .for_each(|row| drop(Rc::make_mut(row).remove(&column)));
                    Alter::DropColumn(column_name(column))
                }
                None => {
                    let (column, ty) = (source.next_column, TYPES[rng.usize(..TYPES.len())]);
                    source.next_column += 1;
                    source.columns.insert(column, ty);
                    let followers = model
                        .instances
                        .iter_mut()
                        .filter(|own| own.table == table && own.follows_columns);
                    followers.for_each(|instance| instance.columns.push(column));
                    let fill = random_value(rng, ty);
                    model.fill(table, column, &fill);
                    Alter::AddColumn { column: ColumnDef::new(column_name(column), ty), fill }
                }
            };
            let handle = tx
                .catalog()
                .table(&TableName::from(model.tables[table].name.as_str()))
                .expect("the table exists")
                .clone();
            tx.alter_table(&handle, alter)?;
            Ok(Vec::new())
        };
        self.commit(alter).map(drop)
    }

    fn clean_up(&mut self) -> Result<()> {
        let clean = |store: &Store, tx: &mut Transaction, model: &mut Model, rng: &mut Rng| {
            let chosen = rng.usize(..model.instances.len());
            let instance = &model.instances[chosen];
            if let Some(mark) =
                rng.choice(all_changes(instance, model.visible(instance))).map(|row| row.lsn)
            {
                let real = cdc::Instance::find(tx.catalog(), DATABASE, &instance.name)?
                    .expect("the instance exists");
                let allowed = mark.min(consumers::first_held(store, model, instance)?);
                assert_eq!(store.cdc().discard_before(tx, &real, mark)?, allowed);
                model.instances[chosen].start = allowed;
            }
            Ok(Vec::new())
        };
        self.commit(clean).map(drop)
    }

    fn stop_or_start(&mut self) -> Result<()> {
        let is_running = self.model.stopped_at.is_none();
        let toggle = if is_running { cdc::Capture::stop_job } else { cdc::Capture::start_job };
        let toggled = self.commit(|store, tx, model, _| {
            model.stopped_at = is_running.then_some(THIS_COMMIT);
            Ok(toggle(store.cdc(), tx, DATABASE, JobKind::Capture).map(|()| Vec::new())?)
        });
        toggled.map(drop)
    }

    fn scan_by_hand(&mut self) -> Result<()> {
        let limits =
            ScanLimits { max_transactions: self.rng.i64(1..3), max_scans: self.rng.i64(1..3) };
        let allowed = (limits.max_transactions * limits.max_scans) as usize;
        let Model { commits, instances, stopped_at, .. } = &self.model;
        let waiting = commits.iter().filter(|commit| Some(commit.lsn) > *stopped_at);
        let with_changes = waiting.filter(|commit| {
            instances.iter().any(|instance| {
                commit.lsn > instance.start && !all_changes(instance, [&***commit]).is_empty()
            })
        });
        let taken: Vec<_> = with_changes.take(allowed).map(|commit| commit.lsn).collect();
        self.doubt.scan = Some(taken.get(allowed - 1).copied().unwrap_or(self.model.last_lsn()));
        assert_eq!(self.store.cdc().scan(DATABASE, limits)?, taken.len() as u64);
        self.model.stopped_at = self.doubt.scan.take();
        Ok(())
    }
}
