//! `SET`, `USE`, `EXECUTE AS` and `REVERT`: the statements that change how later ones run.

use rowtide::Catalog;
use rowtide::types::Type;

use super::Run;
use crate::ddl::{self, Object};
use crate::exec::Home;
use crate::security::{Caller, Permission};
use crate::session::Event;
use crate::session::state::Settings;
use crate::syntax::DoubleQuotes;
use crate::syntax::ast::{Expr, ObjectName, Setting, Switch};
use crate::{Ends, Error, Result};

const MAX_IMPERSONATIONS: usize = 32;
const CONTEXT_INFO_BYTES: u16 = 128;
/// What `SET TEXTSIZE 0` stands for.
const DEFAULT_TEXT_SIZE: usize = 4096;

impl Run<'_> {
    pub(super) fn set(&mut self, setting: &Setting) -> Result<()> {
        match setting {
            Setting::Switch(switch, on)
                if *switch == Switch::NoExec || !self.state.settings.no_exec =>
            {
                self.switch(*switch, *on);
            }
            Setting::Switch(..) => {}
            _ if self.state.settings.no_exec => {}
            Setting::Isolation(level) => self.state.settings.isolation = *level,
            Setting::IdentityInsert(table, on) => self.set_identity_insert(table, *on)?,
            Setting::RowCount(count) => {
                let count = self.integer(count)?.and_then(|count| u64::try_from(count).ok());
                let count = count
                    .ok_or_else(|| Error::new(507, "SET ROWCOUNT takes a number of 0 or more."))?;
                self.state.settings.row_limit = (count > 0).then_some(count);
            }
            Setting::DateFormat(order) => {
                self.state.settings.context.date_order =
                    self.text(order)?.unwrap_or_default().parse()?;
            }
            Setting::DateFirst(day) => {
                let day = self.integer(day)?.filter(|day| (1..=7).contains(day));
                let day = day
                    .ok_or_else(|| Error::new(2742, "SET DATEFIRST takes a number from 1 to 7."))?;
                self.state.settings.context.date_first = day as u8;
            }
            Setting::Language(language) => {
                let language = self.text(language)?.unwrap_or_default();
                if !["us_english", "english"]
                    .iter()
                    .any(|known| language.eq_ignore_ascii_case(known))
                {
                    return Err(Error::unsupported(format_args!("SET LANGUAGE {language}")));
                }
                self.state.settings.context = Settings::default().context;
            }
            Setting::LockTimeout(time) => {
                self.state.settings.lock_timeout =
                    self.value_as(None, time, Type::Int)?.as_int().unwrap_or(-1);
            }
            Setting::TextSize(size) => {
                self.state.settings.text_size = match self.integer(size)?.unwrap_or(0) {
                    0 => Some(DEFAULT_TEXT_SIZE),
                    size => usize::try_from(size).ok().filter(|&size| size < i32::MAX as usize),
                };
            }
            Setting::ContextInfo(info) => {
                let mut bytes = self
                    .value_as(None, info, Type::VarBinary(CONTEXT_INFO_BYTES))?
                    .as_bytes()
                    .map(<[u8]>::to_vec);
                bytes.iter_mut().for_each(|bytes| bytes.resize(CONTEXT_INFO_BYTES.into(), 0));
                self.state.context_info = bytes;
            }
        }
        Ok(())
    }

    fn switch(&mut self, switch: Switch, on: bool) {
        let settings = &mut self.state.settings;
        match switch {
            Switch::NoCount => settings.no_count = on,
            Switch::XactAbort => settings.xact_abort = on,
            Switch::ImplicitTransactions => settings.implicit_transactions = on,
            Switch::QuotedIdentifier => {
                settings.quotes = if on { DoubleQuotes::Name } else { DoubleQuotes::String }
            }
            Switch::AnsiPadding => settings.ansi_padding = on,
            Switch::CursorCloseOnCommit => settings.cursor_close_on_commit = on,
            Switch::NoExec => settings.no_exec = on,
            Switch::FormatOnly => settings.format_only = on,
        }
    }

    fn set_identity_insert(&mut self, name: &ObjectName, on: bool) -> Result<()> {
        let catalogs = self.transactions.catalogs(self.state);
        let catalog = self.transactions.store_catalog(self.state);
        let found = if name.is_temporary() {
            self.temporary(&name.name).map(|table| (Home::Temporary, table))
        } else if let Some(Object::Table(table)) = ddl::find(&catalog, &self.state.caller, name)? {
            self.state.caller.check(&catalog, Permission::Alter, table.name())?;
            Some((Home::Store, table))
        } else {
            None
        };
        let (home, table) =
            found.ok_or_else(|| Error::new(1088, format!("There is no table {name}.")))?;
        if table.columns().iter().all(|column| column.identity.is_none()) {
            return Err(Error::new(8106, format!("The table {name} has no identity column.")));
        }
        let current = &mut self.state.settings.identity_insert;
        let other = current.filter(|&current| current != (home, table.id()));
        match other.and_then(|(home, id)| catalogs[home].as_ref()?.table_by_id(id)) {
            Some(other) if on => {
                let text = format!(
                    "IDENTITY_INSERT is already on for {}; turn it off there first.",
                    other.name()
                );
                return Err(Error::new(8107, text));
            }
            Some(_) => {}
            None => *current = on.then_some((home, table.id())),
        }
        Ok(())
    }

    pub(super) fn use_database(&mut self, database: &str) -> Result<()> {
        self.transactions.refresh(self.state)?;
        let moved = self.state.caller.using(&self.transactions.store_catalog(self.state), database);
        // What follows was written for that database, so it must not run in this one.
        let before = std::mem::replace(
            &mut self.state.caller,
            moved.map_err(|error| error.ending(Ends::Scope))?,
        );
        if self.state.frame.level == 0 {
            self.output.send(Event::Database {
                from: before.database(),
                to: self.state.caller.database(),
            });
        }
        Ok(())
    }

    pub(super) fn impersonate(
        &mut self,
        name: &Expr,
        adopt: fn(&Caller, &Catalog, &str) -> Result<Caller>,
    ) -> Result<()> {
        if self.state.impersonations.len() == MAX_IMPERSONATIONS {
            let text =
                format!("EXECUTE AS can nest only {MAX_IMPERSONATIONS} levels deep; REVERT first.");
            return Err(Error::new(15159, text).ending(Ends::Batch));
        }
        let name = self.text(name)?.unwrap_or_default();
        let adopted =
            adopt(&self.state.caller, &self.transactions.store_catalog(self.state), &name);
        // What follows was written for that principal, so it must not run with this one's rights.
        let before = std::mem::replace(
            &mut self.state.caller,
            adopted.map_err(|error| error.ending(Ends::Batch))?,
        );
        self.state.impersonations.push(before);
        Ok(())
    }

    pub(super) fn revert(&mut self) -> Result<()> {
        let state = &mut *self.state;
        let Some(before) =
            state.impersonations.get(state.frame.outer_impersonations..).and_then(<[_]>::last)
        else {
            return Ok(());
        };
        if before.database() != state.caller.database() {
            let text = format!(
                "REVERT must run in {}, where EXECUTE AS did; USE it first.",
                before.database()
            );
            return Err(Error::new(15199, text));
        }
        state.caller = before.clone();
        state.impersonations.pop();
        Ok(())
    }
}
