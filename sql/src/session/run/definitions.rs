//! Definitions: which home they belong to, and the checks that need a session.

use rowtide::types::Type;

use super::Run;
use super::plans::borrowed;

use crate::plan::Plan;
use crate::scalar::{self, Length};
use crate::security::Caller;
use crate::session::Event;
use crate::session::transactions::doomed;
use crate::syntax::ast::{
    AlterTable, CheckIdentity, ColumnKind, Ddl, ModuleBody, ObjectKind, ObjectName, Reseed,
    Sourced, TableElements,
};
use crate::syntax::parse_object_name;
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
        let temporary = table_of(statement).filter(|table| table.is_temporary());
        let created =
            temporary.filter(|_| matches!(statement, Ddl::CreateTable(..)) && !self.state.doomed);
        created.map(|table| self.make_way_for(&table.name)).transpose()?;
        self.in_home_of(table_of(statement), text, |ddl| ddl::execute(statement, ddl))?;
        created.into_iter().for_each(|table| self.adopt(&table.name));
        Ok(())
    }

    /// Runs `work` atomically: among the temporary tables if `table` is one, and else in the store.
    fn in_home_of<T>(
        &mut self,
        table: Option<&ObjectName>,
        text: &str,
        work: impl Fn(&mut ddl::Ddl<'_>) -> Result<T>,
    ) -> Result<T> {
        let state = &*self.state;
        if !table.is_some_and(ObjectName::is_temporary) {
            return self
                .transactions
                .write_store(state, |tx| state.defining(tx, &state.caller, text, &work));
        }
        if state.doomed {
            return Err(doomed());
        }
        let owner = Caller::administrator(ddl::TEMPDB);
        self.transactions.write_temporaries(state, |tx| state.defining(tx, &owner, text, &work))
    }

    pub(super) fn check_identity(&mut self, statement: &CheckIdentity) -> Result<()> {
        if self.state.settings.format_only {
            return Ok(());
        }
        let written = self.text(&statement.table)?.unwrap_or_default();
        let table = parse_object_name(&written)
            .ok_or_else(|| Error::new(2501, format!("'{written}' is not the name of a table.")))?;
        let null = || Error::new(2560, "DBCC CHECKIDENT cannot reseed to NULL; give a number.");
        let reseed = match &statement.reseed {
            Reseed::Never => Reseed::Never,
            Reseed::IfBehind => Reseed::IfBehind,
            Reseed::To(value) => Reseed::To(self.integer(value)?.ok_or_else(null)?),
        };
        self.begin_implicitly();
        let report =
            self.in_home_of(Some(&table), "", |ddl| ddl::check_identity(ddl, &table, reseed))?;
        if !statement.quiet {
            self.output.send(Event::Message(&Error::new(7998, report).with_severity(0)));
        }
        Ok(())
    }
}
