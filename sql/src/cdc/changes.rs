//! An instance's changes as a table: `cdc.<instance>_CT` and the two query functions.
//!
//! Batches pass through as the query makes them. Only the wanted columns are decoded, and bounds on
//! `__$start_lsn` narrow the range that is read.

use std::sync::Arc;

use rowtide::cdc::{self, Instance, View};
use rowtide::column::{COMMAND_ID, END_LSN, OPERATION, SEQVAL, START_LSN, UPDATE_MASK};
use rowtide::types::{Type, Value};
use rowtide::{Batches, Changes, IndexKind, QueryError, Stamp, TableName, closed_range};

use super::{LSN, MASK, lsn_of, sought};
use crate::error::bad_range;
use crate::exec::{Direction, Lookup, Output, Request, ResultColumn, VirtualTable};
use crate::security::Permission;
use crate::system::{Inquiry, ListedIndex, Viewer, result_column};
use crate::{Error, Result};

/// The three ways to read an instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    All,
    Net,
    Table,
}

impl Shape {
    pub(super) const ALL: [Self; 3] = [Self::Table, Self::All, Self::Net];

    /// What stands before and after the instance's name.
    pub(super) fn affixes(self) -> (&'static str, &'static str) {
        match self {
            Self::All => ("fn_cdc_get_all_changes_", ""),
            Self::Net => ("fn_cdc_get_net_changes_", ""),
            Self::Table => ("", "_CT"),
        }
    }

    pub(super) fn name_for(self, instance: &Instance) -> String {
        let (prefix, suffix) = self.affixes();
        format!("{prefix}{}{suffix}", instance.name())
    }

    pub(super) fn is_offered_by(self, instance: &Instance) -> bool {
        self != Self::Net || instance.supports_net_changes()
    }

    pub(super) fn columns(self, instance: &Instance) -> Vec<ResultColumn> {
        let required = |name, ty| ResultColumn { nullable: false, ..result_column(name, ty) };
        let mut columns = vec![required(START_LSN, LSN)];
        columns.extend((self == Self::Table).then(|| result_column(END_LSN, LSN)));
        columns.extend((self != Self::Net).then(|| required(SEQVAL, LSN)));
        columns.extend([required(OPERATION, Type::Int), result_column(UPDATE_MASK, MASK)]);
        columns.extend(instance.columns().iter().map(|column| ResultColumn {
            collation: column.collation,
            ..result_column(&column.name, captured_type(column.ty))
        }));
        columns.extend((self == Self::Table).then(|| result_column(COMMAND_ID, Type::Int)));
        columns
    }
}

/// A `rowversion` is plain bytes once it is captured.
fn captured_type(ty: Type) -> Type {
    if ty == Type::RowVersion { Type::Binary(8) } else { ty }
}

/// The places of the change table's own columns, and of its first captured one.
const AT_SEQVAL: usize = 2;
const AT_OPERATION: usize = 3;
const AT_CAPTURED: usize = 5;

/// The orders that a change table's rows are in. `__$command_id` and `__$seqval` rise together, so
/// either will do; the first is its clustered key.
fn table_orders(instance: &Instance) -> Vec<Vec<usize>> {
    let command_id = AT_CAPTURED + instance.columns().len();
    vec![
        vec![0, command_id, AT_SEQVAL, AT_OPERATION],
        vec![0, command_id, AT_OPERATION],
        vec![0, AT_SEQVAL, AT_OPERATION],
    ]
}

/// The indexes that SQL Server gives a change table.
pub(super) fn indexes(instance: &Instance) -> Vec<ListedIndex> {
    let order = table_orders(instance).swap_remove(0);
    let index = |suffix: &str, leading: &[usize]| {
        let places = leading.iter().map(|key| AT_CAPTURED + key).chain(order.iter().copied());
        ListedIndex {
            name: format!("{}_CT_{suffix}", instance.name()),
            kind: IndexKind::Unique,
            clustered: leading.is_empty(),
            columns: places.map(|place| place as u32 + 1).collect(),
        }
    };
    let by_key = instance.supports_net_changes().then(|| index("idx", instance.key()));
    [index("clustered_idx", &[])].into_iter().chain(by_key).collect()
}

/// Pins an instance's changes. There are none until the transaction that enables it commits.
pub(super) fn view(q: &Inquiry<'_>, instance: &Instance) -> Result<Option<View>> {
    if instance.created() == Stamp::PENDING {
        return Ok(None);
    }
    match q.store().cdc().view(instance.id()) {
        Err(cdc::Error::NoSuchInstance { .. }) => {
            let text = format!("The capture instance '{}' has been disabled.", instance.name());
            Err(Error::new(208, text))
        }
        view => Ok(Some(view?)),
    }
}

pub(super) fn count_rows(q: &Inquiry<'_>, instance: &Instance) -> Result<usize> {
    let Some(view) = view(q, instance)? else { return Ok(0) };
    let query = q.store().changes_of(instance).query_all().change_table().clamped().project([]);
    query.read_in(&view, ..)?.map(|batch| Ok(batch?.num_rows())).sum()
}

pub(super) fn bind(
    shape: Shape,
    instance: Arc<Instance>,
    name: TableName,
    viewer: Viewer,
) -> Arc<dyn VirtualTable> {
    let orders = match shape {
        Shape::Table => table_orders(&instance),
        Shape::All => vec![vec![0, 1, 2]],
        // A narrower range would give other net changes, so they take no bounds.
        Shape::Net => Vec::new(),
    };
    Arc::new(ChangeRows {
        columns: shape.columns(&instance),
        shape,
        instance,
        name,
        orders,
        viewer,
    })
}

struct ChangeRows {
    shape: Shape,
    instance: Arc<Instance>,
    name: TableName,
    columns: Vec<ResultColumn>,
    orders: Vec<Vec<usize>>,
    viewer: Viewer,
}

impl VirtualTable for ChangeRows {
    fn columns(&self) -> &[ResultColumn] {
        &self.columns
    }

    fn parameters(&self) -> Option<&[Type]> {
        (self.shape != Shape::Table).then_some(&[LSN, LSN, Type::NVarChar(30)])
    }

    fn orders(&self) -> &[Vec<usize>] {
        &self.orders
    }

    fn reversible(&self) -> bool {
        self.shape != Shape::Net
    }

    fn scan(&self, lookup: &Lookup<'_>, request: Request<'_>) -> Result<Output> {
        let q = self.viewer.inquire(lookup, request.arguments)?;
        if self.shape == Shape::Table {
            let read = request.projection.iter().filter_map(|&place| self.columns.get(place));
            let read: Vec<_> = read.map(|column| column.name.as_str()).collect();
            q.caller.check_columns(q.catalog, Permission::Select, &self.name, &read)?;
        }
        let view = match view(&q, &self.instance)? {
            Some(view) => view,
            None if self.shape == Shape::Table => return Ok(Output::Rows(Vec::new())),
            None => return Err(bad_range(&"no range is valid until the instance is committed")),
        };
        self.check_shape(view.instance())?;
        let batches = self.read(&q.store().changes_of(&self.instance), &view, &request);
        let batches = batches.map_err(|cause| with_valid_range(cause, &view))?;
        Ok(Output::Batches(Box::new(batches.map(|batch| Ok(batch?)))))
    }
}

impl ChangeRows {
    /// Changes have their committed shape, which a transaction's own catalog may be ahead of or behind.
    fn check_shape(&self, committed: &Instance) -> Result<()> {
        let (planned, committed) = (self.instance.columns().iter(), committed.columns().iter());
        if planned.map(|column| column.ty).eq(committed.map(|column| column.ty)) {
            return Ok(());
        }
        let text = format!(
            "The columns of {} are changing; end the transaction, and read it again.",
            self.name
        );
        Err(Error::new(539, text))
    }

    fn read(
        &self,
        changes: &Changes,
        view: &View,
        request: &Request<'_>,
    ) -> Result<Batches, QueryError> {
        let projection = request.projection.iter().copied();
        let (mut first, mut last) = sought(request);
        let mut all = changes.query_all().sql_server();
        if let [from, to, option] = request.arguments {
            let range = closed_range(lsn_of(from), lsn_of(to))?;
            let option = Value::as_text(option).unwrap_or("NULL");
            if self.shape == Shape::Net {
                let net = changes.query_net().sql_server().filter(option.parse()?);
                return net.project(projection).read_in(view, range);
            }
            all = all.filter(option.parse()?);
            // The range that was asked for must be valid, however little of it is read.
            let range = all.range_in(view, range)?;
            (first, last) = (first.max(*range.start()), last.min(*range.end()));
        } else {
            all = all.change_table();
        }
        if request.direction == Direction::Backward {
            all = all.backward();
        }
        all.clamped().project(projection).read_in(view, first..=last)
    }
}

fn with_valid_range(cause: QueryError, view: &View) -> Error {
    if !cause.is_bad_argument() || matches!(cause, QueryError::UnknownOption { .. }) {
        return cause.into();
    }
    bad_range(&match view.max_lsn().filter(|&max| max >= view.min_lsn()) {
        Some(max) => format!("{cause}. The valid range is {} to {max}", view.min_lsn()),
        None => format!("{cause}. No range is valid until capture reaches {}", view.min_lsn()),
    })
}
