//! `SET`, of variables and of session options.
//!
//! An option is honoured, or accepted in the one position in which Rowtide always works, or dropped
//! because it changes no result. Anything else is refused.

use super::scope::Owner;
use super::{Opener, Parser};
use crate::Result;
use crate::syntax::DoubleQuotes;
use crate::syntax::ast::{Expr, IsolationLevel, Setting, StatementKind, Switch};

const ISOLATION_LEVELS: [(&str, IsolationLevel); 5] = [
    ("READ UNCOMMITTED", IsolationLevel::ReadUncommitted),
    ("READ COMMITTED", IsolationLevel::ReadCommitted),
    ("REPEATABLE READ", IsolationLevel::RepeatableRead),
    ("SERIALIZABLE", IsolationLevel::Serializable),
    ("SNAPSHOT", IsolationLevel::Snapshot),
];

/// The switches that `option` sets to `on`, or nothing if that is unsupported.
fn switches(option: &str, on: bool) -> Option<&'static [Switch]> {
    Some(match option {
        "NOCOUNT" => &[Switch::NoCount],
        "XACT_ABORT" => &[Switch::XactAbort],
        "IMPLICIT_TRANSACTIONS" => &[Switch::ImplicitTransactions],
        "QUOTED_IDENTIFIER" => &[Switch::QuotedIdentifier],
        "ANSI_PADDING" => &[Switch::AnsiPadding],
        "CURSOR_CLOSE_ON_COMMIT" => &[Switch::CursorCloseOnCommit],
        "NOEXEC" => &[Switch::NoExec],
        "FMTONLY" => &[Switch::FormatOnly],
        "ANSI_DEFAULTS" if on => &[
            Switch::ImplicitTransactions,
            Switch::QuotedIdentifier,
            Switch::AnsiPadding,
            Switch::CursorCloseOnCommit,
        ],
        "ANSI_NULLS" | "ANSI_WARNINGS" | "ANSI_NULL_DFLT_ON" | "CONCAT_NULL_YIELDS_NULL" if on => {
            &[]
        }
        "ANSI_NULL_DFLT_OFF" | "NUMERIC_ROUNDABORT" | "PARSEONLY" | "NO_BROWSETABLE" if !on => &[],
        "SHOWPLAN_ALL" | "SHOWPLAN_TEXT" | "SHOWPLAN_XML" | "STATISTICS PROFILE"
        | "STATISTICS XML"
            if !on =>
        {
            &[]
        }
        // While ANSI_WARNINGS is on, overflow is an error whatever the first two say.
        "ARITHABORT"
        | "ARITHIGNORE"
        | "FORCEPLAN"
        | "REMOTE_PROC_TRANSACTIONS"
        | "STATISTICS IO"
        | "STATISTICS TIME" => &[],
        _ => return None,
    })
}

impl Parser<'_> {
    /// What follows `SET`.
    pub(super) fn set(&mut self) -> Result<StatementKind> {
        if !self.at_variable() {
            return self.settings().map(StatementKind::Set);
        }
        if self.ahead(2).is("CURSOR") {
            return self.cursor_assignment();
        }
        let variable = self.scalar_variable()?;
        let value = self.assigned_value(Expr::Variable(variable.clone()))?;
        Ok(StatementKind::Assign(variable, value))
    }

    fn settings(&mut self) -> Result<Vec<Setting>> {
        let valued: [Opener<Expr, Setting>; 7] = [
            ("ROWCOUNT", Setting::RowCount),
            ("DATEFORMAT", Setting::DateFormat),
            ("DATEFIRST", Setting::DateFirst),
            ("LANGUAGE", Setting::Language),
            ("LOCK_TIMEOUT", Setting::LockTimeout),
            ("TEXTSIZE", Setting::TextSize),
            ("CONTEXT_INFO", Setting::ContextInfo),
        ];
        if let Some(setting) = self.choose(&valued) {
            return Ok(vec![setting(self.constant()?)]);
        }
        if self.eat_any(&["TRANSACTION ISOLATION LEVEL", "TRAN ISOLATION LEVEL"]) {
            return Ok(vec![Setting::Isolation(self.expect_choice(&ISOLATION_LEVELS)?)]);
        }
        if self.eat("IDENTITY_INSERT") {
            return Ok(vec![Setting::IdentityInsert(self.object_name()?, self.on_or_off()?)]);
        }
        if self.eat("QUERY_GOVERNOR_COST_LIMIT 0") {
            return Ok(Vec::new());
        }
        self.refuse(&["QUERY_GOVERNOR_COST_LIMIT"])?;
        if self.eat("DEADLOCK_PRIORITY") {
            return self.constant().map(|_| Vec::new());
        }
        self.switch_settings()
    }

    fn switch_settings(&mut self) -> Result<Vec<Setting>> {
        let start = self.peek();
        let family = if self.eat("STATISTICS") { "STATISTICS " } else { "" };
        let options =
            self.list(|parser| Ok(family.to_owned() + &parser.word("an option or a @variable")?))?;
        let on = self.on_or_off()?;
        let mut settings = Vec::new();
        for option in options {
            let Some(switches) = switches(&option, on) else {
                return Err(self.unsupported_at(
                    start,
                    format!("SET {option} {}", if on { "ON" } else { "OFF" }),
                ));
            };
            for &switch in switches {
                if switch == Switch::QuotedIdentifier {
                    // It acts while a batch is parsed, and not at all inside a procedure.
                    if self.scope.owner != Owner::Batch {
                        continue;
                    }
                    self.quotes = if on { DoubleQuotes::Name } else { DoubleQuotes::String };
                }
                settings.push(Setting::Switch(switch, on));
            }
        }
        Ok(settings)
    }
}
