//! Comparing a store with its model.

use std::collections::BTreeMap;

use fastrand::Rng;
use rowtide::arrow_array::cast::AsArray;
use rowtide::arrow_array::{Array, ArrayRef};
use rowtide::types::arrow::ColumnReader;
use rowtide::{AllFilter, Batches, Changes, Lsn, NetFilter, Result, Scan, Store, Value};

use super::expected::{
    AFTER, BEFORE, ChangeRow, DELETE, INSERT, MERGE, all_changes, mask, net_changes,
};
use super::state::{Commit, Instance, Model, Table, cell, column_name};

type Values = Vec<Value<'static>>;

pub(crate) fn everything(store: &Store, model: &Model, rng: &mut Rng) -> Result<()> {
    model.tables.iter().try_for_each(|table| check_table(store, table))?;
    for instance in &model.instances {
        let changes = store.changes(&instance.name)?;
        assert_eq!(changes.min_lsn()?, instance.start);
        let commits: Vec<_> = model.visible(instance).collect();
        let whole = all_changes(instance, commits.iter().copied());
        assert_rows(
            read(changes.query_all().change_table().read(..)?)?,
            whole.iter().map(change_table_row),
            instance,
        );
        check_commit_index(store, &changes, &whole)?;
        if commits.is_empty() {
            continue;
        }
        let (a, b) = (rng.usize(..commits.len()), rng.usize(..commits.len()));
        let range = Range { changes, instance, commits: &commits[a.min(b)..=a.max(b)] };
        range.check_options(rng)?;
        range.check_law(&model.tables[instance.table])?;
    }
    super::consumers::check(store, model, rng)
}

fn check_table(store: &Store, table: &Table) -> Result<()> {
    let (snapshot, handle) = (store.snapshot(), store.table(table.name.as_str())?);
    let mut actual = Vec::new();
    for row in snapshot.scan(&handle, Scan::all())? {
        let row = row?;
        actual.push(
            (0..table.columns.len())
                .map(|column| Ok(row.value(column)?.into_owned()))
                .collect::<Result<Values>>()?,
        );
    }
    let expected = table
        .rows
        .values()
        .map(|row| table.columns.keys().map(|&column| cell(row, column)).collect::<Values>());
    assert_eq!(actual, expected.collect::<Vec<_>>(), "the rows of {}", table.name);
    Ok(())
}

fn check_commit_index(store: &Store, changes: &Changes, rows: &[ChangeRow]) -> Result<()> {
    let view = store.cdc().view(changes.id())?;
    let commits = view.commits().range(view.min_lsn()..).collect::<Result<Vec<_>, _>>()?;
    let touching = commits
        .iter()
        .filter(|commit| commit.instances.contains(&changes.id()))
        .map(|commit| commit.stamp.lsn);
    let expected = rows.chunk_by(|a, b| a.lsn == b.lsn).map(|commit| commit[0].lsn);
    assert_eq!(touching.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    Ok(())
}

/// Some consecutive commits, at least one.
struct Range<'a> {
    changes: Changes,
    instance: &'a Instance,
    commits: &'a [&'a Commit],
}

impl Range<'_> {
    fn lsns(&self) -> std::ops::RangeInclusive<Lsn> {
        self.commits[0].lsn..=self.commits[self.commits.len() - 1].lsn
    }

    fn key_ordinal(&self) -> usize {
        self.instance
            .columns
            .iter()
            .position(|&column| column == self.instance.key)
            .expect("the key is captured")
    }

    fn check_options(&self, rng: &mut Rng) -> Result<()> {
        let all = all_changes(self.instance, self.commits.iter().copied());
        let net = net_changes(self.key_ordinal(), &all);
        let width = self.instance.columns.len();
        let some_columns = |rng: &mut Rng| {
            let mut ordinals: Vec<_> = (0..width).collect();
            rng.shuffle(&mut ordinals);
            ordinals.truncate(rng.usize(1..4));
            ordinals
        };
        let names = |ordinals: &[usize]| {
            Vec::from_iter(ordinals.iter().map(|&at| column_name(self.instance.columns[at])))
        };
        // Each query gets every column or a few, and perhaps a filter on changed columns.
        let mut choose = || {
            let shown = if rng.bool() { some_columns(rng) } else { (0..width).collect() };
            (shown, rng.bool().then(|| some_columns(rng)))
        };
        let passes = |row: &&ChangeRow, changed: &Option<Vec<usize>>| {
            !matches!(row.operation, BEFORE | AFTER)
                || changed.iter().all(|any| any.iter().any(|&at| row.changed[at]))
        };
        let project = |values: &Values, shown: &[usize]| {
            Vec::from_iter(shown.iter().map(|&at| values[at].clone()))
        };

        for (filter, backward) in
            [(AllFilter::All, false), (AllFilter::UpdateOld, false), (AllFilter::UpdateOld, true)]
        {
            let (shown, changed) = choose();
            let mut query = self.changes.query_all().filter(filter).columns(names(&shown));
            query = changed.iter().fold(query, |query, changed| query.changed(names(changed)));
            let kept = all.iter().filter(|row| {
                passes(row, &changed) && (filter == AllFilter::UpdateOld || row.operation != BEFORE)
            });
            let row = |row: &ChangeRow| {
                let leading = vec![
                    binary(row.lsn),
                    binary(row.sequence),
                    row.operation.into(),
                    mask(&row.changed),
                ];
                [leading, project(&row.values, &shown)].concat()
            };
            match backward {
                false => assert_rows(read(query.read(self.lsns())?)?, kept.map(row), self.instance),
                true => assert_rows(
                    read(query.backward().read(self.lsns())?)?,
                    kept.rev().map(row),
                    self.instance,
                ),
            }
        }

        for (filter, with_before) in [
            (NetFilter::All, false),
            (NetFilter::WithMask, false),
            (NetFilter::WithMerge, false),
            (NetFilter::All, true),
        ] {
            let (shown, changed) = choose();
            let mut query = self.changes.query_net().filter(filter).columns(names(&shown));
            query = changed.iter().fold(query, |query, changed| query.changed(names(changed)));
            let row = |row: &ChangeRow| {
                let operation = if filter == NetFilter::WithMerge && row.operation != DELETE {
                    MERGE
                } else {
                    row.operation
                };
                let mask = if filter == NetFilter::WithMask && operation == AFTER {
                    mask(&row.changed)
                } else {
                    Value::Null
                };
                let key = self.key_ordinal();
                let first = all
                    .iter()
                    .find(|first| first.values[key] == row.values[key])
                    .filter(|first| first.operation != INSERT);
                let before = first
                    .map_or(vec![Value::Null; shown.len()], |first| project(&first.values, &shown));
                let leading = vec![binary(row.lsn), operation.into(), mask];
                [
                    leading,
                    project(&row.values, &shown),
                    if with_before { before } else { Vec::new() },
                ]
                .concat()
            };
            let actual =
                read(if with_before { query.with_before() } else { query }.read(self.lsns())?)?;
            assert_rows(
                actual,
                net.iter().filter(|row| passes(row, &changed)).map(row),
                self.instance,
            );
        }
        Ok(())
    }

    /// The table at the first commit, plus the changes after it, is the table at the last.
    fn check_law(&self, table: &Table) -> Result<()> {
        let mut columns = vec![self.instance.key];
        columns.extend(
            self.instance.columns.iter().filter(|&column| {
                *column != self.instance.key && table.columns.contains_key(column)
            }),
        );
        let rows_after = |commit: &Commit| {
            let rows = commit.tables_after[self.instance.table].values();
            let values =
                rows.map(|row| columns.iter().map(|&column| cell(row, column)).collect::<Values>());
            values.map(|values| (values[0].as_int(), values)).collect::<BTreeMap<_, _>>()
        };
        let (first, last) = (self.commits[0], self.commits[self.commits.len() - 1]);
        let (lsns, names) =
            (first.lsn.next()..=last.lsn, || columns.iter().map(|&column| column_name(column)));
        let all = (self.changes.query_all().columns(names()).read(lsns.clone())?, 2, 4);
        let net = (self.changes.query_net().columns(names()).read(lsns)?, 1, 3);
        for (batches, operation_at, values_at) in [all, net] {
            let mut rows = rows_after(first);
            for change in read(batches)? {
                let (operation, values) =
                    (change[operation_at].as_int(), change[values_at..].to_vec());
                let key = values[0].as_int();
                let old = if operation == Some(DELETE) {
                    rows.remove(&key)
                } else {
                    rows.insert(key, values)
                };
                assert_eq!(
                    old.is_none(),
                    operation == Some(INSERT),
                    "{change:?} in {}",
                    self.instance.name
                );
            }
            assert_eq!(rows, rows_after(last), "the law for {}", self.instance.name);
        }
        Ok(())
    }
}

fn binary(lsn: Lsn) -> Value<'static> {
    lsn.to_bytes().to_vec().into()
}

fn change_table_row(row: &ChangeRow) -> Values {
    let leading = vec![
        binary(row.lsn),
        Value::Null,
        binary(row.sequence),
        row.operation.into(),
        mask(&row.changed),
    ];
    [leading, row.values.clone(), vec![(row.command_id as i64).into()]].concat()
}

/// The rows of a result. The fields of a struct come as columns of their own.
fn read(batches: Batches) -> Result<Vec<Values>> {
    fn cells(array: &ArrayRef) -> Values {
        let reader = ColumnReader::new(array).expect("a column of one of our types");
        (0..array.len()).map(|row| reader.value(row).expect("a valid value").into_owned()).collect()
    }
    let mut rows = Vec::new();
    for batch in batches {
        let batch = batch?;
        let mut page = vec![Values::new(); batch.num_rows()];
        for array in batch.columns() {
            for field in
                array.as_struct_opt().map_or(std::slice::from_ref(array), |fields| fields.columns())
            {
                for (row, value) in cells(field).into_iter().enumerate() {
                    page[row].push(if array.is_null(row) { Value::Null } else { value });
                }
            }
        }
        rows.extend(page);
    }
    Ok(rows)
}

#[track_caller]
fn assert_rows(actual: Vec<Values>, expected: impl Iterator<Item = Values>, instance: &Instance) {
    let expected: Vec<_> = expected.collect();
    for row in 0..actual.len().max(expected.len()) {
        assert_eq!(actual.get(row), expected.get(row), "row {row} of {instance:?}");
    }
}
