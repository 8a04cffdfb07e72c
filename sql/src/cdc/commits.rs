//! The commit index as tables, in LSN order from either end: `cdc.lsn_time_mapping`, and the views
//! of who made each commit and why.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::RecordBatch;
use rowtide::Lsn;
use rowtide::cdc::{self, Commit, CommitIndex, Instance};
use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{Type, Value, ValueError};

use super::{LSN, access, lsn_value, sought};
use crate::ddl::records::same_name;
use crate::exec::{Direction, Lookup, Output, Request, ResultColumn, VirtualTable};
use crate::system::{Inquiry, SYS, Viewer, result_column};
use crate::{Error, Result};

/// Batches double from the first size to the second, as most readers want only a row or two.
const FIRST_BATCH_ROWS: usize = 4;
const MAX_BATCH_ROWS: usize = 4096;

type Column = (&'static str, Type, fn(&Row) -> Result<Value<'static>, ValueError>);

/// A commit, and the place of a tag if the table has a row for each.
struct Row {
    commit: Commit,
    tag: usize,
}

impl Row {
    fn tag(&self) -> Option<&(String, String)> {
        self.commit.origin.tags.get(self.tag)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    TimeMapping,
    Commits,
    Tags,
}

const START_LSN: Column = ("start_lsn", LSN, |row| Ok(lsn_value(row.commit.stamp.lsn)));

const COMMITS: [Column; 3] = [
    START_LSN,
    ("commit_time", Type::DateTime2(7), |row| Ok(row.commit.stamp.time.into())),
    ("author", Type::Text, |row| Ok(row.commit.origin.author.clone().into())),
];

const TAGS: [Column; 3] = [
    START_LSN,
    ("name", Type::Text, |row| Ok(row.tag().map(|(name, _)| name.clone()).into())),
    ("value", Type::Text, |row| Ok(row.tag().map(|(_, value)| value.clone()).into())),
];

/// A commit that changed no captured row only marks time: it has no transaction, and no beginning.
const TIME_MAPPING: [Column; 5] = [
    START_LSN,
    ("tran_begin_time", Type::DateTime, |Row { commit, .. }| {
        let began = if is_marker(commit) { commit.stamp.time } else { commit.began };
        began.round_for(Type::DateTime).map(Value::from)
    }),
    ("tran_end_time", Type::DateTime, |Row { commit, .. }| {
        commit.stamp.time.round_for(Type::DateTime).map(Value::from)
    }),
    ("tran_id", Type::VarBinary(10), |Row { commit, .. }| {
        Ok(if is_marker(commit) { vec![0].into() } else { lsn_value(commit.stamp.lsn) })
    }),
    ("tran_begin_lsn", LSN, |Row { commit, .. }| {
        Ok(lsn_value(if is_marker(commit) { Lsn::ZERO } else { commit.first_lsn }))
    }),
];

fn is_marker(commit: &Commit) -> bool {
    commit.instances.is_empty()
}

impl Kind {
    fn columns(self) -> &'static [Column] {
        match self {
            Self::TimeMapping => &TIME_MAPPING,
            Self::Commits => &COMMITS,
            Self::Tags => &TAGS,
        }
    }

    fn result_columns(self) -> Vec<ResultColumn> {
        let mut columns: Vec<_> =
            self.columns().iter().map(|&(name, ty, _)| result_column(name, ty)).collect();
        columns[0].nullable = false;
        columns
    }

    fn bind(self, viewer: Viewer) -> Arc<dyn VirtualTable> {
        Arc::new(CommitTable {
            kind: self,
            columns: self.result_columns(),
            orders: [vec![0]],
            viewer,
        })
    }
}

pub(super) fn columns() -> Vec<ResultColumn> {
    Kind::TimeMapping.result_columns()
}

/// The database's commits. It has none while only the open transaction has enabled it.
pub(super) fn index(q: &Inquiry<'_>) -> Result<CommitIndex> {
    match q.store().cdc().commits(q.database) {
        Err(cdc::Error::DatabaseNotEnabled { .. }) => Ok(CommitIndex::default()),
        index => Ok(index?),
    }
}

pub(super) fn bind(viewer: Viewer) -> Arc<dyn VirtualTable> {
    Kind::TimeMapping.bind(viewer)
}

/// If the name is that of the view of commits or of their tags, the way to bind it.
pub(crate) fn bind_view(
    schema: &str,
    name: &str,
) -> Option<impl FnOnce(Viewer) -> Arc<dyn VirtualTable> + use<>> {
    let views = [("dm_cdc_commits", Kind::Commits), ("dm_cdc_commit_tags", Kind::Tags)];
    let (_, kind) =
        views.into_iter().find(|(own, _)| same_name(schema, SYS) && same_name(own, name))?;
    Some(move |viewer| kind.bind(viewer))
}

struct CommitTable {
    kind: Kind,
    columns: Vec<ResultColumn>,
    orders: [Vec<usize>; 1],
    viewer: Viewer,
}

impl VirtualTable for CommitTable {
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
        let (kind, q) = (self.kind, self.viewer.inquire(lookup, &[])?);
        let range = index(&q)?.range(first..=last);
        let commits: Box<dyn Iterator<Item = _>> = match request.direction {
            Direction::Forward => Box::new(range.fuse()),
            Direction::Backward => Box::new(range.rev().fuse()),
        };
        // Who made a commit, and why, is for those who may read some change of it.
        let readable =
            (kind != Kind::TimeMapping).then(|| access::readable_instances(&q)).transpose()?;
        let readable =
            readable.map(|instances| HashSet::<_>::from_iter(instances.iter().map(Instance::id)));
        let is_shown = move |commit: &Commit| {
            (kind != Kind::Tags || !commit.origin.tags.is_empty())
                && readable
                    .as_ref()
                    .is_none_or(|readable| commit.instances.iter().any(|id| readable.contains(id)))
        };
        let mut commits = commits.filter(move |commit| commit.as_ref().map_or(true, &is_shown));
        let wanted: Vec<_> =
            request.projection.iter().filter_map(|&place| kind.columns().get(place)).collect();
        let sizes = std::iter::successors(Some(FIRST_BATCH_ROWS), |rows| {
            Some(MAX_BATCH_ROWS.min(rows * 2))
        });
        let batches = sizes.map_while(move |rows| {
            match commits.by_ref().take(rows).collect::<Result<Vec<_>, _>>() {
                Ok(page) => (!page.is_empty()).then(|| batch(&rows_of(kind, page), &wanted)),
                Err(cause) => Some(Err(cause.into())),
            }
        });
        Ok(Output::Batches(Box::new(batches)))
    }
}

fn rows_of(kind: Kind, commits: Vec<Commit>) -> Vec<Row> {
    let rows = |commit: Commit| {
        let count = if kind == Kind::Tags { commit.origin.tags.len() } else { 1 };
        std::iter::repeat_n(commit, count).enumerate().map(|(tag, commit)| Row { commit, tag })
    };
    commits.into_iter().flat_map(rows).collect()
}

fn batch(rows: &[Row], columns: &[&Column]) -> Result<RecordBatch> {
    let mut arrays = Vec::new();
    for &&(name, ty, value) in columns {
        let mut builder = ColumnBuilder::new(ty, rows.len());
        rows.iter().try_for_each(|row| builder.push_value(&value(row)?))?;
        arrays.push((name, builder.finish()));
    }
    RecordBatch::try_from_iter(arrays)
        .map_err(|cause| Error::from(rowtide::QueryError::from(cause)))
}
