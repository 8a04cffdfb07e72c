//! Definitions: which home they belong to, and the checks that need a session.

use rowtide::Transaction;
use rowtide::types::Type;

use super::Run;
use super::plans::borrowed;
use crate::exec::Host;
use crate::plan::Plan;
use crate::scalar::{self, Context, Length};
use crate::security::Caller;
use crate::session::transactions::doomed;
use crate::syntax::ast::{
    AlterTable, ColumnKind, Ddl, ModuleBody, ObjectKind, ObjectName, Sourced, TableElements,
};
use crate::{Error, Result, ddl};

/// The table that a statement is about, if it is about one.
fn table_of(statement: &Ddl) -> Option<&ObjectName> {
    match statement {
        Ddl::CreateTable(table, _)
        | Ddl::AlterTable(table, _)
        | Ddl::TruncateTable(table)
        | Ddl::CreateIndex(table, _)
        | Ddl::Maintain(table) => Some(table),
        Ddl::Drop(ObjectKind::Table, tables, _) => tables.first(),
        Ddl::DropIndex(indexes, _) => indexes.first().map(|(table, _)| table),
        _ => None,
    }
}

/// A `DROP` that names both temporary and stored tables, as one statement for each name.
fn split_by_home(statement: &Ddl) -> Option<Vec<Ddl>> {
    let parts: Vec<_> = match statement {
        Ddl::Drop(kind, names, missing) => {
            names.iter().map(|name| Ddl::Drop(*kind, vec![name.clone()], *missing)).collect()
        }
        Ddl::DropIndex(indexes, missing) => {
            indexes.iter().map(|index| Ddl::DropIndex(vec![index.clone()], *missing)).collect()
        }
        _ => return None,
    };
    let temporary = parts.iter().filter_map(table_of).filter(|table| table.is_temporary()).count();
    (0 < temporary && temporary < parts.len()).then_some(parts)
}

fn depends_on_padding(elements: &TableElements) -> bool {
    elements.columns.iter().any(|column| {
        let ColumnKind::Typed(written) = &column.kind else { return false };
        let ty = scalar::system_type(written, Length::Declared);
        matches!(ty, Ok(Type::Char(_) | Type::VarChar(_) | Type::Binary(_) | Type::VarBinary(_)))
    })
}

impl Run<'_> {
    pub(super) fn define(&mut self, statement: &Sourced<Ddl>) -> Result<()> {
        if self.state.settings.format_only {
            return Ok(());
        }
        self.transactions.refresh(self.state)?;
        self.check_definition(&statement.node)?;
        match split_by_home(&statement.node) {
            Some(parts) => {
                parts.iter().try_for_each(|part| self.apply_definition(part, &statement.text))
            }
            None => self.apply_definition(&statement.node, &statement.text),
        }
    }

    fn check_definition(&mut self, statement: &Ddl) -> Result<()> {
        let outside_transaction = |number, verb| match self.state.transaction_count {
            0 => Ok(()),
            _ => Err(Error::new(
                number,
                format!("{verb} DATABASE cannot run inside a transaction; commit first."),
            )),
        };
        match statement {
            Ddl::CreateDatabase(..) => return outside_transaction(226, "CREATE"),
            Ddl::AlterDatabase(..) => return outside_transaction(226, "ALTER"),
            Ddl::Drop(ObjectKind::Database, ..) => return outside_transaction(574, "DROP"),
            Ddl::CreateTable(_, elements) | Ddl::AlterTable(_, AlterTable::Add(elements, _))
                if !self.state.settings.ansi_padding && depends_on_padding(elements) =>
            {
                return Err(Error::unsupported(
                    "character and binary columns under SET ANSI_PADDING OFF",
                ));
            }
            Ddl::Define(_, module)
                if matches!(module.body, ModuleBody::View(..) | ModuleBody::InlineFunction(_)) =>
            {
                Plan::check_module(
                    module,
                    self.state,
                    borrowed(&self.transactions.catalogs(self.state)),
                    &self.state.caller,
                )?;
            }
            _ => {}
        }
        self.begin_implicitly();
        Ok(())
    }

    fn apply_definition(&mut self, statement: &Ddl, text: &str) -> Result<()> {
        let context = &Context { now: self.state.now(), ..self.state.context() };
        let store = &self.state.store.clone();
        let execute = |tx: &mut Transaction, host: &dyn Host, caller: &Caller| {
            ddl::execute(statement, &mut ddl::Ddl { store, host, tx, caller, context, text })
        };
        let Some(temporary) = table_of(statement).filter(|table| table.is_temporary()) else {
            return self
                .transactions
                .write_store(self.state, |tx| execute(tx, self.state, &self.state.caller));
        };
        if self.state.doomed {
            return Err(doomed());
        }
        let creates = matches!(statement, Ddl::CreateTable(..));
        if creates {
            self.make_way_for(&temporary.name)?;
        }
        self.transactions.write_temporaries(self.state, |tx| {
            execute(tx, self.state, &Caller::administrator("tempdb"))
        })?;
        if creates {
            self.adopt(&temporary.name);
        }
        Ok(())
    }
}
