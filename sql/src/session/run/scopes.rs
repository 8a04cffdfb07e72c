//! Entering and leaving scopes, and the variables and temporary tables that end with them.

use rowtide::types::Value;
use rowtide::{Alter, ObjectId, Table, TableName, Transaction};

use super::{Flow, Halt, Run};
use crate::ddl::{TEMPDB, temporary_name};
use crate::security::Caller;
use crate::session::frame::{Frame, Slot};
use crate::session::program::Program;
use crate::syntax::ast::{VariableDecl, VariableKind};
use crate::{Ends, Error, Result, ddl, stack};

/// How deeply procedures and dynamic SQL may call one another.
const MAX_LEVEL: u32 = 32;

/// What a nested scope runs as.
pub(super) struct Entry {
    pub caller: Caller,
    pub procedure: Option<(String, u32)>,
}

/// Drops those of the tables that still exist, the last made first.
fn drop_tables(tx: &mut Transaction, tables: &[ObjectId]) -> Result<()> {
    for &id in tables.iter().rev() {
        if let Some(table) = tx.catalog().table_by_id(id).cloned() {
            tx.drop_table(&table)?;
        }
    }
    Ok(())
}

impl Run<'_> {
    /// Runs `work` in a scope of its own. Options, the database and the user are as before afterwards.
    pub(super) fn nested<T>(
        &mut self,
        entry: Entry,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let outer = &self.state.frame;
        if outer.level == MAX_LEVEL {
            let text = format!("Procedures and dynamic SQL can nest only {MAX_LEVEL} levels deep.");
            return Err(Error::new(217, text).into());
        }
        let inner = Frame {
            level: outer.level + 1,
            procedure: entry.procedure,
            caller_tries: outer.caller_tries || outer.open_tries > 0,
            outer_impersonations: self.state.impersonations.len(),
            ..Frame::default()
        };
        let frame = std::mem::replace(&mut self.state.frame, inner);
        let caller = std::mem::replace(&mut self.state.caller, entry.caller);
        let settings = self.state.settings;

        let outcome = stack::deeper(|| work(self));

        let dropped = self.drop_variables().and(self.drop_temporaries());
        self.state.impersonations.truncate(self.state.frame.outer_impersonations);
        (self.state.frame, self.state.caller, self.state.settings) = (frame, caller, settings);
        outcome.and_then(|value| dropped.map(|()| value).map_err(Halt::from))
    }

    /// Gives the current frame the program's variables, all NULL or empty.
    pub(super) fn declare_variables(&mut self, program: &Program) -> Result<()> {
        for (variable, built_in) in program.batch.variables.iter().zip(&program.types) {
            let slot = match built_in {
                Some(ty) => Slot::Scalar(*ty, Value::Null),
                None => self
                    .slot_for(variable)
                    .map_err(|error| self.placed(error, variable.line).ending(Ends::Scope))?,
            };
            self.state.frame.slots.push(slot);
        }
        Ok(())
    }

    fn slot_for(&mut self, variable: &VariableDecl) -> Result<Slot> {
        let (catalog, caller) = (self.transactions.store_catalog(self.state), &self.state.caller);
        Ok(match &variable.kind {
            VariableKind::Scalar(ty) => {
                Slot::Scalar(ddl::resolve_type(&catalog, caller, ty)?, Value::Null)
            }
            VariableKind::Cursor => Slot::Cursor,
            VariableKind::Table(elements) => {
                // A schema for each level keeps apart the variables of a procedure that calls itself.
                let name = TableName::new(
                    TEMPDB,
                    format!("level{}", self.state.frame.level),
                    &variable.name,
                );
                let definition = ddl::table_def(&catalog, caller, name, elements)?;
                Slot::Table(self.transactions.write_variables(self.state, |tx| {
                    Ok(tx.create_table(definition.clone())?.id())
                })?)
            }
        })
    }

    pub(super) fn drop_variables(&mut self) -> Result<()> {
        let frame = &mut self.state.frame;
        frame.cursors.clear();
        let tables = frame
            .slots
            .drain(..)
            .filter_map(|slot| if let Slot::Table(id) = slot { Some(id) } else { None });
        let tables: Vec<_> = tables.collect();
        if tables.is_empty() {
            Ok(())
        } else {
            self.transactions.write_variables(self.state, |tx| drop_tables(tx, &tables))
        }
    }

    pub(super) fn temporary(&self, name: &str) -> Option<Table> {
        self.transactions.temporary_catalog()?.table(&temporary_name(name)).cloned()
    }

    /// Before a temporary table is made: a caller's table of that name is hidden until this scope ends.
    pub(super) fn make_way_for(&mut self, name: &str) -> Result<()> {
        self.transactions.open_temporaries(self.state)?;
        let frame = &self.state.frame;
        let Some(table) = self
            .temporary(name)
            .filter(|table| frame.level > 0 && !frame.temporaries.contains(&table.id()))
        else {
            return Ok(());
        };
        let hidden = temporary_name(&format!("hidden {}", table.id().get()));
        self.transactions.write_temporaries(self.state, |tx| {
            Ok(tx.alter_table(&table, Alter::Rename(hidden.clone()))?)
        })?;
        self.state.frame.hidden.push((table.id(), table.name().table.clone()));
        Ok(())
    }

    /// After a temporary table is made: it ends with this scope, unless that is the client's own.
    pub(super) fn adopt(&mut self, name: &str) {
        let frame = &mut self.state.frame;
        if let Some(catalog) = self.transactions.temporary_catalog().filter(|_| frame.level > 0) {
            // A loop may make and drop a table for ever. Only a rollback can bring one back.
            if self.state.transaction_count == 0 {
                frame.temporaries.retain(|&id| catalog.table_by_id(id).is_some());
            }
            frame.temporaries.extend(catalog.table(&temporary_name(name)).map(Table::id));
        }
    }

    fn drop_temporaries(&mut self) -> Result<()> {
        let Frame { temporaries, hidden, .. } = &self.state.frame;
        if temporaries.is_empty() && hidden.is_empty() {
            return Ok(());
        }
        self.transactions.write_temporaries(self.state, |tx| {
            drop_tables(tx, temporaries)?;
            for (id, name) in hidden {
                // A rollback may have brought it back already.
                if let Some(table) = tx
                    .catalog()
                    .table_by_id(*id)
                    .filter(|table| table.name().table != *name)
                    .cloned()
                {
                    tx.alter_table(&table, Alter::Rename(temporary_name(name)))?;
                }
            }
            Ok(())
        })
    }
}
