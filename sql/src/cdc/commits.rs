//! `cdc.lsn_time_mapping`: the commit index as a table, in LSN order from either end.

use std::sync::Arc;

use arrow_array::RecordBatch;
use rowtide::Lsn;
use rowtide::cdc::{self, Commit, CommitIndex};
use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{Type, Value, ValueError};

use super::{LSN, lsn_value, sought};
use crate::exec::{Direction, Lookup, Output, Request, ResultColumn, VirtualTable};
use crate::system::{Inquiry, Viewer, result_column};
use crate::{Error, Result};

/// Batches double from the first size to the second, as most readers want only a row or two.
const FIRST_BATCH_ROWS: usize = 4;
const MAX_BATCH_ROWS: usize = 4096;

type Column = (&'static str, Type, fn(&Commit) -> Result<Value<'static>, ValueError>);

/// A commit that changed no captured row only marks time: it has no transaction, and no beginning.
const COLUMNS: [Column; 5] = [
    ("start_lsn", LSN, |commit| Ok(lsn_value(commit.stamp.lsn))),
    ("tran_begin_time", Type::DateTime, |commit| {
        let began = if is_marker(commit) { commit.stamp.time } else { commit.began };
        began.round_for(Type::DateTime).map(Value::from)
    }),
    ("tran_end_time", Type::DateTime, |commit| {
        commit.stamp.time.round_for(Type::DateTime).map(Value::from)
    }),
    ("tran_id", Type::VarBinary(10), |commit| {
        Ok(if is_marker(commit) { vec![0].into() } else { lsn_value(commit.stamp.lsn) })
    }),
    ("tran_begin_lsn", LSN, |commit| {
        Ok(lsn_value(if is_marker(commit) { Lsn::ZERO } else { commit.first_lsn }))
    }),
];

fn is_marker(commit: &Commit) -> bool {
    commit.instances.is_empty()
}

pub(super) fn columns() -> Vec<ResultColumn> {
    let mut columns: Vec<_> =
        COLUMNS.iter().map(|&(name, ty, _)| result_column(name, ty)).collect();
    columns[0].nullable = false;
    columns
}

/// The database's commits. It has none while only the open transaction has enabled it.
pub(super) fn index(q: &Inquiry<'_>) -> Result<CommitIndex> {
    match q.store().cdc().commits(q.database) {
        Err(cdc::Error::DatabaseNotEnabled { .. }) => Ok(CommitIndex::default()),
        index => Ok(index?),
    }
}

pub(super) fn bind(viewer: Viewer) -> Arc<dyn VirtualTable> {
    Arc::new(TimeMapping { columns: columns(), orders: [vec![0]], viewer })
}

struct TimeMapping {
    columns: Vec<ResultColumn>,
    orders: [Vec<usize>; 1],
    viewer: Viewer,
}

impl VirtualTable for TimeMapping {
    fn columns(&self) -> &[ResultColumn] {
        &self.columns
    }

    fn orders(&self) -> &[Vec<usize>] {
        &self.orders
    }

    fn reversible(&self) -> bool {
        true
    }

    fn scan(&self, lookup: &Lookup<'_>, request: Request<'_>) -> Result<Output> {
        let (first, last) = sought(&request);
        let range = index(&self.viewer.inquire(lookup, &[])?)?.range(first..=last);
        let mut commits: Box<dyn Iterator<Item = _>> = match request.direction {
            Direction::Forward => Box::new(range.fuse()),
            Direction::Backward => Box::new(range.rev().fuse()),
        };
        let wanted: Vec<_> =
            request.projection.iter().filter_map(|&place| COLUMNS.get(place)).collect();
        let sizes = std::iter::successors(Some(FIRST_BATCH_ROWS), |rows| {
            Some(MAX_BATCH_ROWS.min(rows * 2))
        });
        let batches = sizes.map_while(move |rows| {
            match commits.by_ref().take(rows).collect::<Result<Vec<_>, _>>() {
                Ok(page) => (!page.is_empty()).then(|| batch(&page, &wanted)),
                Err(cause) => Some(Err(cause.into())),
            }
        });
        Ok(Output::Batches(Box::new(batches)))
    }
}

fn batch(commits: &[Commit], columns: &[&Column]) -> Result<RecordBatch> {
    let mut arrays = Vec::new();
    for &&(name, ty, value) in columns {
        let mut builder = ColumnBuilder::new(ty, commits.len());
        commits.iter().try_for_each(|commit| builder.push_value(&value(commit)?))?;
        arrays.push((name, builder.finish()));
    }
    RecordBatch::try_from_iter(arrays)
        .map_err(|cause| Error::from(rowtide::QueryError::from(cause)))
}
