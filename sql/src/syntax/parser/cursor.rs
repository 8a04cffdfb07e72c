//! Cursors, which are read-only and move forward.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{CursorName, CursorScope, CursorVerb, StatementKind};

impl Parser<'_> {
    /// What follows `DECLARE` when it is not a variable.
    pub(super) fn cursor_declaration(&mut self) -> Result<StatementKind> {
        if !self.ahead(1).is_any(&["CURSOR", "INSENSITIVE", "SCROLL"]) {
            return Err(self.expected("a @variable, or a name and `CURSOR`"));
        }
        let name = CursorName::Name(self.name()?);
        self.eat("INSENSITIVE");
        Ok(StatementKind::Cursor(name, self.cursor_definition()?))
    }

    /// What follows `SET` in `SET @variable = CURSOR ..`.
    pub(super) fn cursor_assignment(&mut self) -> Result<StatementKind> {
        let name = CursorName::Variable(self.cursor_variable()?);
        self.expect("=")?;
        Ok(StatementKind::Cursor(name, self.cursor_definition()?))
    }

    fn cursor_definition(&mut self) -> Result<CursorVerb> {
        let mut scope = CursorScope::Global;
        let mut has_keyword = false;
        loop {
            if self.at_any(&["SCROLL", "DYNAMIC", "KEYSET", "SCROLL_LOCKS", "OPTIMISTIC"]) {
                return Err(self.unsupported(format!("{} cursors", self.peek().upper())));
            }
            if !has_keyword {
                self.expect("CURSOR")?;
                has_keyword = true;
            } else if let Some(chosen) =
                self.choose(&[("LOCAL", CursorScope::Local), ("GLOBAL", CursorScope::Global)])
            {
                scope = chosen;
            } else if !self.eat_any(&[
                "FORWARD_ONLY",
                "STATIC",
                "FAST_FORWARD",
                "READ_ONLY",
                "TYPE_WARNING",
            ]) {
                break;
            }
        }
        self.expect("FOR")?;
        let mut query = self.query()?;
        self.refuse(&["FOR UPDATE"])?;
        self.eat("FOR READ ONLY");
        query.with.max_recursion = Some(self.query_hints()?);
        Ok(CursorVerb::Declare(scope, Box::new(query)))
    }

    /// `OPEN`, `FETCH`, `CLOSE` or `DEALLOCATE`.
    pub(super) fn cursor_statement(&mut self) -> Result<StatementKind> {
        self.refuse(&[
            "FETCH PRIOR",
            "FETCH FIRST",
            "FETCH LAST",
            "FETCH ABSOLUTE",
            "FETCH RELATIVE",
        ])?;
        let keyword = self.advance();
        if keyword.is("FETCH") {
            self.eat_any(&["NEXT FROM", "FROM"]);
        }
        let name = if self.at_variable() {
            CursorName::Variable(self.cursor_variable()?)
        } else if self.eat("GLOBAL") {
            CursorName::Global(self.name()?)
        } else {
            CursorName::Name(self.name()?)
        };
        let verb = match keyword.upper().as_str() {
            "OPEN" => CursorVerb::Open,
            "CLOSE" => CursorVerb::Close,
            "DEALLOCATE" => CursorVerb::Deallocate,
            _ => CursorVerb::Fetch(
                self.after("INTO", |parser| parser.list(Self::scalar_variable))?
                    .unwrap_or_default(),
            ),
        };
        Ok(StatementKind::Cursor(name, verb))
    }
}
