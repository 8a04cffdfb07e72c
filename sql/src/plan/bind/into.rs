//! `SELECT INTO`.

use rowtide::types::Type;
use rowtide::{ColumnDef, IdentityInsert, TableDef};

use super::query::Rows;
use super::statement::Bound;
use super::{Binder, Scope, Typed};
use crate::exec::{Home, Need};
use crate::plan::optimize::{arrange, route_values};
use crate::plan::{Body, Change, Destination, Expr, Repeats, RowRules, Verb, Write};
use crate::syntax::ast::{self, ObjectName};
use crate::{Error, Result, ddl};

impl Binder<'_> {
    pub(super) fn select_into(
        &mut self,
        query: &ast::Query,
        name: &ObjectName,
        scope: Scope,
    ) -> Result<Bound> {
        let (home, name) = (
            if name.is_temporary() { Home::Temporary } else { Home::Store },
            ddl::new_name(self.catalog()?, scope.caller()?, name)?,
        );
        self.premises.needs[home] = Need::Write;
        let Rows { node, items, stored } = self.query(query, &[], scope)?;
        let (mut definition, mut values) = (TableDef::new(name), Vec::new());
        for (position, (name, value)) in items.into_iter().enumerate() {
            if name.is_empty() {
                return Err(Error::new(
                    1038,
                    format!("Column {} of SELECT INTO has no name. Give it one.", position + 1),
                ));
            }
            let ty = if value.ty.ty == Type::RowVersion { Type::Binary(8) } else { value.ty.ty };
            let first_identity = definition.columns.iter().all(|column| column.identity.is_none());
            let identity = self.inherited_identity(&value, &stored).filter(|_| first_identity);
            let column = ColumnDef {
                nullable: value.nullable,
                collation: value.ty.collation,
                identity,
                ..ColumnDef::new(name, ty)
            };
            definition.columns.push(column);
            values.push((position, value.expr));
        }
        let mut write = Write {
            verb: "SELECT INTO",
            home,
            destination: Destination::New(definition),
            input: arrange(node, &mut self.program),
            supplied: Vec::new(),
            locator: None,
            current: None,
            copied: None,
            new: self.slots(values.len()),
            changes: vec![Change::new(Verb::Insert, values, RowRules::default())],
            identity: IdentityInsert::Explicit,
            repeats: Repeats::Impossible,
            top: None,
            shadows: Vec::new(),
            buffered: None,
            split_from: None,
            output: None,
        };
        route_values(&mut write, &mut self.program);
        Ok((Body::Write(Box::new(write)), None))
    }

    /// A column that is copied as it is from a lone table stays an identity column.
    fn inherited_identity(&self, value: &Typed, stored: &[usize]) -> Option<rowtide::Identity> {
        let (&[scan], Expr::Slot(slot), false) = (stored, &value.expr, value.nullable) else {
            return None;
        };
        let scan = &self.scans[scan];
        scan.table.columns().get(slot.checked_sub(scan.first)?)?.identity
    }
}
