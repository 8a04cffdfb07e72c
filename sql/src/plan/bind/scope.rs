//! What a name can mean at one place in a statement.

use std::cell::RefCell;

use rowtide::ColumnDef;
pub(super) use rowtide::types::same_name;

use super::cte::Ctes;
use super::group::Pending;
use super::{Typed, needs_session};
use crate::plan::{Expr, Shadow, Slot};
use crate::scalar::ExprType;
use crate::security::Caller;
use crate::syntax::ast::{ColumnRef, ObjectName};
use crate::{Error, Result};

/// The names in force at one place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    pub(super) relations: &'a [Relation],
    /// `inserted` and `deleted`, whose columns are found only by qualified names.
    pub(super) images: &'a [Relation],
    /// The scope of the query around this one.
    pub(super) outer: Option<&'a Scope<'a>>,
    pub(super) ctes: Option<&'a Ctes<'a>>,
    pub(super) caller: Option<&'a Caller>,
    /// The variables of a function; without them, those of the session's batch apply.
    pub(super) variables: Option<&'a [Typed]>,
    pub(super) shadows: &'a [Shadow],
    /// Where aggregates and window functions are gathered, if they are allowed.
    pub(super) pending: Option<&'a RefCell<Pending>>,
    /// Where `$action` is, if it is allowed.
    pub(super) action: Option<Slot>,
    /// How many views and inline functions deep this is.
    pub(super) module_depth: usize,
}

/// A table, or something like one, as a query sees it.
#[derive(Clone, Default)]
pub(crate) struct Relation {
    /// Its alias, or as much of its name as is known.
    pub(super) name: Option<ObjectName>,
    pub(super) columns: Vec<Column>,
    /// The uses of stored tables whose rows come through one for one, and so can be changed.
    pub(super) stored: Vec<usize>,
    /// The table or view that it stands for. A common table expression is in no database.
    pub(super) object: Option<rowtide::TableName>,
}

#[derive(Clone)]
pub(super) struct Column {
    /// Empty if it has none.
    pub(super) name: String,
    pub(super) slot: Slot,
    pub(super) ty: ExprType,
    pub(super) nullable: bool,
}

impl Column {
    pub(super) fn typed(&self) -> Typed {
        Typed { expr: Expr::Slot(self.slot), ty: self.ty, nullable: self.nullable }
    }
}

impl Relation {
    pub(crate) fn of_columns<'c>(
        columns: impl IntoIterator<Item = &'c ColumnDef>,
        slots: impl IntoIterator<Item = Slot>,
    ) -> Self {
        let column = |(def, slot): (&ColumnDef, Slot)| {
            let ty = ExprType::column(def.ty, def.collation);
            Column { name: def.name.clone(), slot, ty, nullable: def.nullable }
        };
        Self { columns: columns.into_iter().zip(slots).map(column).collect(), ..Self::default() }
    }

    pub(super) fn called(self, name: &str) -> Self {
        Self { name: Some(ObjectName::bare(name)), ..self }
    }

    pub(super) fn answers_to(&self, written: &ObjectName) -> bool {
        let agrees = |written: &Option<String>, own: &Option<String>| match (written, own) {
            (None, _) => true,
            (Some(written), own) => own.as_ref().is_some_and(|own| same_name(written, own)),
        };
        self.name.as_ref().is_some_and(|own| {
            same_name(&own.name, &written.name)
                && agrees(&written.schema, &own.schema)
                && agrees(&written.database, &own.database)
        })
    }

    pub(super) fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| same_name(&column.name, name))
    }

    /// For the side of an outer join that may be missing.
    pub(super) fn make_nullable(&mut self) {
        self.columns.iter_mut().for_each(|column| column.nullable = true);
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn of(caller: &'a Caller) -> Self {
        Self { caller: Some(caller), ..Self::default() }
    }

    /// This scope with other relations.
    pub(crate) fn over(self, relations: &'a [Relation]) -> Self {
        Self { relations, ..self }
    }

    /// The scope of a query that stands here.
    pub(super) fn inner(&'a self) -> Self {
        Self { relations: &[], outer: Some(self), pending: None, ..*self }
    }

    pub(super) fn caller(self) -> Result<&'a Caller> {
        self.caller.ok_or_else(needs_session)
    }

    /// The relations of this query, then those of each query around it.
    fn levels(self) -> impl Iterator<Item = &'a [Relation]> {
        std::iter::successors(Some(self), |scope| scope.outer.copied()).map(|scope| scope.relations)
    }

    pub(super) fn column(self, written: &ColumnRef) -> Result<&'a Column> {
        let name = &written.name;
        let unknown = || Error::new(207, format!("Invalid column name '{name}'."));
        if let Some(table) = &written.table {
            let Some(relation) = self.relation(table) else {
                let text =
                    format!("'{table}.{name}' cannot be bound: no table here is called '{table}'.");
                return Err(Error::new(4104, text));
            };
            return relation.column(name).ok_or_else(unknown);
        }
        for relations in self.levels() {
            let mut found = relations.iter().filter_map(|relation| relation.column(name));
            match (found.next(), found.next()) {
                (Some(column), None) => return Ok(column),
                (Some(_), Some(_)) => return Err(ambiguous(name)),
                (None, _) => {}
            }
        }
        Err(unknown())
    }

    pub(super) fn relation(self, name: &ObjectName) -> Option<&'a Relation> {
        self.images.iter().chain(self.levels().flatten()).find(|relation| relation.answers_to(name))
    }

    /// The column of this query's own relations that is in `slot`.
    pub(super) fn column_in(self, slot: Slot) -> Option<&'a Column> {
        self.relations
            .iter()
            .flat_map(|relation| &relation.columns)
            .find(|column| column.slot == slot)
    }

    /// Whether `slot` is a column of a query around this one.
    pub(super) fn is_outer_column(self, slot: Slot) -> bool {
        self.levels().skip(1).any(|relations| self.over(relations).column_in(slot).is_some())
    }
}

pub(super) fn ambiguous(name: &str) -> Error {
    Error::new(209, format!("Ambiguous column name '{name}'. Say which table's is meant."))
}
