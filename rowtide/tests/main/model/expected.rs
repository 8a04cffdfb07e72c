//! What the two queries should give, worked out the slow and obvious way.

use std::collections::BTreeMap;

use rowtide::{Lsn, Value};

use super::state::{Change, Commit, Instance, Row, cell};

pub(crate) const DELETE: i64 = 1;
pub(crate) const INSERT: i64 = 2;
pub(crate) const BEFORE: i64 = 3;
pub(crate) const AFTER: i64 = 4;
pub(crate) const MERGE: i64 = 5;

/// One row of a change table.
#[derive(Clone, Debug)]
pub(crate) struct ChangeRow {
    pub(crate) lsn: Lsn,
    pub(crate) sequence: Lsn,
    pub(crate) command_id: usize,
    pub(crate) operation: i64,
    /// By ordinal.
    pub(crate) changed: Vec<bool>,
    pub(crate) values: Vec<Value<'static>>,
}

/// SQL Server's update mask: one big-endian number, in which the first column is the lowest bit.
pub(crate) fn mask(changed: &[bool]) -> Value<'static> {
    let byte = |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    changed.chunks(8).rev().map(byte).collect::<Vec<u8>>().into()
}

/// All changes, with the rows before updates.
pub(crate) fn all_changes<'a>(
    instance: &Instance,
    commits: impl IntoIterator<Item = &'a Commit>,
) -> Vec<ChangeRow> {
    let captured =
        |row: &Row| instance.columns.iter().map(|&column| cell(row, column)).collect::<Vec<_>>();
    let everything = vec![true; instance.columns.len()];
    let mut rows = Vec::new();
    for commit in commits {
        let first = commit.lsn.get() - commit.operations.len() as u64;
        for (position, (_, change)) in
            commit.operations.iter().enumerate().filter(|(_, (table, _))| *table == instance.table)
        {
            let sequence = Lsn::new(
                first + position as u64 - u64::from(matches!(change, Change::MovedInsert(_))),
            );
            let mut push = |operation, changed: &[bool], row| {
                let (changed, values) = (changed.to_vec(), captured(row));
                rows.push(ChangeRow {
                    lsn: commit.lsn,
                    sequence,
                    command_id: position + 1,
                    operation,
                    changed,
                    values,
                });
            };
            match change {
                Change::Insert(row) | Change::MovedInsert(row) => push(INSERT, &everything, row),
                Change::Delete(row) => push(DELETE, &everything, row),
                Change::Update(old, new) => {
                    let changed: Vec<_> = captured(old)
                        .iter()
                        .zip(&captured(new))
                        .map(|(old, new)| old != new)
                        .collect();
                    if changed.contains(&true) {
                        push(BEFORE, &changed, old);
                        push(AFTER, &changed, new);
                    }
                }
            }
        }
    }
    rows
}

/// Each key's last change, with the net operation and the union of the masks, in order of those changes.
pub(crate) fn net_changes(key_ordinal: usize, all: &[ChangeRow]) -> Vec<ChangeRow> {
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for row in all.iter().filter(|row| row.operation != BEFORE) {
        by_key.entry(row.values[key_ordinal].as_int()).or_default().push(row);
    }
    let net_row = |group: Vec<&ChangeRow>| {
        let (first, last) = (group[0], group[group.len() - 1]);
        let operation = match (first.operation == INSERT, last.operation == DELETE) {
            (true, true) => return None,
            (true, false) => INSERT,
            (false, true) => DELETE,
            (false, false) => AFTER,
        };
        let changed = (0..last.changed.len())
            .map(|ordinal| group.iter().any(|row| row.changed[ordinal]))
            .collect();
        Some(ChangeRow { operation, changed, ..last.clone() })
    };
    let mut rows: Vec<_> = by_key.into_values().filter_map(net_row).collect();
    rows.sort_by_key(|row| (row.lsn, row.command_id));
    rows
}
