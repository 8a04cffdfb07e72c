//! A followed table's name and columns, and the query that gives rows of that shape.

use std::sync::Arc;

use arrow_schema::SchemaRef;
use rowtide_capture::{CapturedColumn, Instance};
use rowtide_engine::TableName;
use rowtide_engine::types::{SchemaVersion, Value};

use crate::{AllChanges, Changes, Error, NetChanges, Result};

/// The places of `__$start_lsn` and `__$operation` in a feed's rows, and of the first captured column.
pub(super) const LSN_AT: usize = 0;
pub(super) const OPERATION_AT: usize = 1;
pub(super) const CAPTURED_AT: usize = 3;

/// Which changes a feed gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    All,
    Net,
}

/// A table as a feed gives it. Changes that were made under an older shape are converted to it.
#[derive(Debug)]
pub struct Shape {
    /// The table's place among the feed's.
    pub(super) index: usize,
    pub(super) mode: Mode,
    instance: Arc<Instance>,
    key: Vec<usize>,
    schema: SchemaRef,
}

pub(super) fn all_changes(changes: &Changes, instance: &Instance) -> AllChanges {
    // A change table's columns, less `__$end_lsn` and `__$seqval`.
    changes
        .query_all()
        .change_table()
        .clamped()
        .project([0].into_iter().chain(3..=5 + instance.columns().len()))
}

pub(super) fn net_changes(changes: &Changes) -> NetChanges {
    changes.query_net().with_mask().with_before().clamped()
}

impl Shape {
    pub(super) fn new(
        index: usize,
        mode: Mode,
        changes: &Changes,
        instance: Arc<Instance>,
    ) -> Result<Arc<Self>> {
        let schema = match mode {
            Mode::All => all_changes(changes, &instance).schema_of(&instance)?,
            Mode::Net => net_changes(changes).schema_of(&instance)?,
        };
        let place = |id| instance.columns().iter().position(|column| column.id == id);
        let key =
            instance.index().and_then(|index| index.columns.iter().copied().map(place).collect());
        Ok(Arc::new(Self { index, mode, key: key.unwrap_or_default(), instance, schema }))
    }

    /// The table's name.
    pub fn table(&self) -> &TableName {
        self.instance.table().name()
    }

    /// The capture instance.
    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// The columns. Each keeps its place for good: a new one comes last, and a dropped one stays,
    /// marked, and is NULL in later changes.
    pub fn columns(&self) -> &[CapturedColumn] {
        self.instance.columns()
    }

    /// The places of the columns that identify a row; none if nothing does.
    pub fn key(&self) -> &[usize] {
        &self.key
    }

    /// The value that adding a column gave the rows that the table had. No change carries it, so a
    /// copy must give it to its own rows.
    pub fn fill(&self, column: &CapturedColumn) -> Result<Value<'_>> {
        let fill = self.instance.value_if_missing(column.id, SchemaVersion::default());
        fill.map_err(|source| self.unconvertible(column, source))
    }

    /// The schema of [`Rows::to_arrow`](super::Rows::to_arrow): `__$start_lsn`, `__$operation`,
    /// `__$update_mask`, the columns, and `__$command_id` or, in net mode, `__$before`.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub(super) fn describes(&self, instance: &Instance) -> bool {
        self.columns() == instance.columns() && self.table() == instance.table().name()
    }

    pub(super) fn unconvertible(
        &self,
        column: &CapturedColumn,
        source: rowtide_engine::types::ValueError,
    ) -> Error {
        let (instance, column) = (self.instance.name().to_owned(), column.name.clone());
        Error::Conversion { instance, column, source: Box::new(source) }
    }
}
