//! Blocks, branches, loops, and the statements that raise errors or wait.

use super::Parser;
use super::scope::Owner;
use crate::Result;
use crate::syntax::ast::{Branch, Expr, RaiseOption, Statement, StatementKind};
use crate::syntax::lexer::Kind;

impl Parser<'_> {
    /// What follows `BEGIN`.
    pub(super) fn block(&mut self) -> Result<StatementKind> {
        if !self.eat("TRY") {
            return self.statements_until("END").map(StatementKind::Block);
        }
        let attempt = self.statements_until("END TRY")?;
        self.expect("BEGIN CATCH")?;
        self.scope.open_catches += 1;
        let handler = self.statements_until("END CATCH")?;
        self.scope.open_catches -= 1;
        Ok(StatementKind::Try(attempt, handler))
    }

    pub(super) fn statements_until(&mut self, end: &str) -> Result<Vec<Statement>> {
        let statements = self.statements()?;
        self.expect(end)?;
        Ok(statements)
    }

    /// What follows `IF`. A chain of `ELSE IF` is flat, so it may be of any length.
    pub(super) fn conditional(&mut self) -> Result<StatementKind> {
        let mut branches = vec![self.branch()?];
        while self.eat("ELSE IF") {
            branches.push(self.branch()?);
        }
        Ok(StatementKind::If(branches, self.after("ELSE", Self::statement)?.map(Box::new)))
    }

    fn branch(&mut self) -> Result<Branch> {
        let (id, line) = (self.scope.next_id(), self.peek().line);
        Ok(Branch { id, line, condition: self.condition()?, body: self.statement()? })
    }

    /// What follows `WHILE`.
    pub(super) fn repetition(&mut self) -> Result<StatementKind> {
        self.scope.open_loops += 1;
        let branch = self.branch()?;
        self.scope.open_loops -= 1;
        Ok(StatementKind::While(Box::new(branch)))
    }

    pub(super) fn loop_exit(&mut self, number: u32, exit: StatementKind) -> Result<StatementKind> {
        let keyword = self.token_at(self.position - 1);
        if self.scope.open_loops == 0 {
            return Err(self.error_at(
                keyword,
                number,
                format!("{} can stand only inside WHILE", keyword.upper()),
            ));
        }
        Ok(exit)
    }

    /// What follows `RETURN`.
    pub(super) fn returning(&mut self) -> Result<StatementKind> {
        let next = self.peek();
        let has_value = match next.kind {
            Kind::End => false,
            Kind::Word => self.at_trailing_name(),
            Kind::Symbol => !next.is(";"),
            Kind::Reserved => next.is_any(&[
                "NULL",
                "CASE",
                "COALESCE",
                "CONVERT",
                "TRY_CONVERT",
                "NULLIF",
                "LEFT",
                "RIGHT",
            ]),
            _ => true,
        };
        match self.scope.owner {
            Owner::Batch if has_value => {
                Err(self.error(178, "RETURN can have a value only in a procedure or a function"))
            }
            Owner::Batch | Owner::Procedure if !has_value => Ok(StatementKind::Return(None)),
            _ => Ok(StatementKind::Return(Some(self.value()?))),
        }
    }

    /// What follows `THROW`.
    pub(super) fn throw(&mut self) -> Result<StatementKind> {
        if self.peek().kind != Kind::Integer && !self.at_variable() {
            if self.scope.open_catches == 0 {
                return Err(self
                    .error(10704, "THROW without arguments can stand only inside CATCH")
                    .with_severity(15));
            }
            return Ok(StatementKind::Throw(None));
        }
        let arguments = self.list(Self::value)?.into_boxed_slice();
        let arguments: Box<[Expr; 3]> = arguments
            .try_into()
            .map_err(|_| self.error(102, "THROW takes a number, a message and a state"))?;
        Ok(StatementKind::Throw(Some(arguments)))
    }

    /// What follows `RAISERROR`.
    pub(super) fn raise_error(&mut self) -> Result<StatementKind> {
        let arguments = self.tuple(Self::value)?;
        if arguments.len() < 3 {
            return Err(self.error(102, "RAISERROR takes a message, a severity and a state"));
        }
        let options = [
            ("LOG", RaiseOption::Log),
            ("NOWAIT", RaiseOption::NoWait),
            ("SETERROR", RaiseOption::SetError),
        ];
        let options =
            self.after("WITH", |parser| parser.list(|parser| parser.expect_choice(&options)))?;
        Ok(StatementKind::RaiseError(arguments, options.unwrap_or_default()))
    }

    /// What follows `WAITFOR`.
    pub(super) fn wait(&mut self) -> Result<StatementKind> {
        let is_delay = self.expect_choice(&[("DELAY", true), ("TIME", false)])?;
        let time = self.constant()?;
        Ok(if is_delay { StatementKind::WaitDelay(time) } else { StatementKind::WaitTime(time) })
    }
}
