//! What a name in a `FROM` clause stands for: a stored table, a system table or a module.

use std::sync::Arc;

use rowtide::{ColumnDef, Table};

use super::scope::Column;
use super::{Binder, Relation, Scope, StoredUse};
use crate::ddl::{self, Object};
use crate::exec::{Direction, Home, Need, VirtualTable};
use crate::plan::{Node, Seek, TableScan, VirtualScan};
use crate::scalar::ExprType;
use crate::syntax::ast::{self, ObjectName, TableName, TableRef};
use crate::{Error, Result, system};

impl Binder<'_> {
    pub(super) fn table(&mut self, table: &TableRef, scope: Scope) -> Result<(Node, Relation)> {
        self.premises.locks |= table.locked;
        let variable = match &table.name {
            TableName::Object(name) => return self.named(name, None, scope),
            TableName::Variable(variable) => variable,
        };
        let lookup = self.lookup()?;
        let id = lookup.host.table_variable(variable.slot).filter(|_| scope.variables.is_none());
        let Some(table) = id.and_then(|id| lookup.catalogs.variable?.table_by_id(id)) else {
            return Err(Error::new(1087, format!("'{}' is not a table variable.", variable.name)));
        };
        self.premises.table_variables.push((variable.slot, table.id()));
        let (node, relation) = self.stored(Home::Variable, table, scope)?;
        Ok((node, relation.called(&variable.name)))
    }

    /// `arguments` are present if the name was called as a function.
    pub(super) fn named(
        &mut self,
        name: &ObjectName,
        arguments: Option<&[ast::Expr]>,
        scope: Scope,
    ) -> Result<(Node, Relation)> {
        let unknown = || Error::new(208, format!("Invalid object name '{name}'."));
        if name.is_bare()
            && arguments.is_none()
            && let Some(found) = self.cte(&name.name, scope)?
        {
            return Ok(found);
        }
        let lookup = self.lookup()?;
        if name.is_temporary() {
            self.premises.uses_catalog.temporary = true;
            let table = lookup
                .catalogs
                .temporary
                .and_then(|catalog| catalog.table(&ddl::temporary_name(&name.name)));
            check_arguments(name, false, arguments)?;
            return self.stored(Home::Temporary, table.ok_or_else(unknown)?, scope);
        }
        let (catalog, caller) = (self.catalog()?, scope.caller()?);
        if let Some(table) = system::table(&lookup, caller, name)? {
            let database = name.database.as_deref().unwrap_or(caller.database());
            let known_as = ObjectName { database: Some(database.to_owned()), ..name.clone() };
            return self.virtual_table(table, known_as, arguments, scope);
        }
        match ddl::find(catalog, caller, name)?.ok_or_else(unknown)? {
            Object::Table(table) => {
                check_arguments(name, false, arguments)?;
                self.stored(Home::Store, &table, scope)
            }
            Object::Module(module) => self.expand_module(&module, name, arguments, scope),
        }
    }

    fn stored(&mut self, home: Home, table: &Table, scope: Scope) -> Result<(Node, Relation)> {
        self.premises.needs[home] = self.premises.needs[home].max(Need::Read);
        let slots = self.slots(table.columns().len() + TableScan::EXTRA_SLOTS);
        let (first, caller) = (slots.start, scope.caller()?.clone());
        let mut relation = Relation::of_columns(definitions(table), slots).of_object(table.name());
        relation.stored.push(self.scans.len());
        self.scans.push(StoredUse { home, table: table.clone(), first, caller, is_target: false });
        let (seek, direction) = (Seek::Everything, Direction::Forward);
        let scan = TableScan {
            home,
            table: table.clone(),
            first,
            columns: Vec::new(),
            locates: false,
            gives_bytes: false,
            seek,
            direction,
        };
        Ok((Node::Table(Box::new(scan)), relation))
    }

    fn virtual_table(
        &mut self,
        table: Arc<dyn VirtualTable>,
        name: ObjectName,
        written: Option<&[ast::Expr]>,
        scope: Scope,
    ) -> Result<(Node, Relation)> {
        self.depend_on_catalogs();
        check_arguments(&name, table.parameters().is_some(), written)?;
        let (parameters, written) =
            (table.parameters().unwrap_or_default(), written.unwrap_or_default());
        check_count(&name, parameters.len(), written.len())?;
        let arguments = written
            .iter()
            .zip(parameters)
            .map(|(expr, ty)| self.value(expr, scope)?.into_type(*ty));
        let arguments = arguments.collect::<Result<_>>()?;
        let slots = self.slots(table.columns().len());
        let columns = table.columns().iter().zip(slots.clone()).map(|(column, slot)| {
            let ty = ExprType::column(column.ty, column.collation);
            Column { name: column.name.clone(), slot, ty, nullable: column.nullable }
        });
        let relation =
            Relation { name: Some(name), columns: columns.collect(), ..Relation::default() };
        let (first, direction) = (slots.start, Direction::Forward);
        let scan =
            VirtualScan { table, arguments, first, columns: Vec::new(), seek: None, direction };
        Ok((Node::Virtual(Box::new(scan)), relation))
    }
}

impl Relation {
    /// Names it after the table or view that it stands for.
    pub(super) fn of_object(self, object: &rowtide::TableName) -> Self {
        let (database, schema) = (Some(object.database.clone()), Some(object.schema.clone()));
        let name = ObjectName { database, schema, name: object.table.clone() };
        Self { name: Some(name), object: Some(object.clone()), ..self }
    }
}

pub(super) fn definitions(table: &Table) -> impl Iterator<Item = &ColumnDef> {
    table.columns().iter().map(|column| &**column)
}

/// Functions are called with parentheses, and nothing else is.
pub(super) fn check_arguments(
    name: &ObjectName,
    is_function: bool,
    arguments: Option<&[ast::Expr]>,
) -> Result<()> {
    match (is_function, arguments) {
        (true, None) => {
            Err(Error::new(216, format!("'{name}' is a function; give it its arguments.")))
        }
        (false, Some(_)) => {
            Err(Error::new(215, format!("'{name}' is not a function, so it takes no arguments.")))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_count(name: &ObjectName, wanted: usize, given: usize) -> Result<()> {
    if given == wanted {
        return Ok(());
    }
    let text = format!("'{name}' takes {wanted} argument(s), but {given} were given.");
    Err(Error::new(if given < wanted { 313 } else { 8144 }, text))
}
