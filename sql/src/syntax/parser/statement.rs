//! Batches, and which statement a first word starts.

use super::Parser;
use super::query::is_assigning_select;
use super::scope::Owner;
use crate::Result;
use crate::syntax::ast::{
    Batch, CheckIdentity, Expr, Literal, Parameter, Reseed, Statement, StatementKind,
    TransactionVerb, VariableKind,
};
use crate::syntax::lexer::{Kind, Token};
use crate::syntax::quote_name;

#[rustfmt::skip]
const REFUSED_STATEMENTS: [&str; 21] = [
    "ADD SIGNATURE", "BACKUP", "BEGIN CONVERSATION", "BEGIN DIALOG", "BEGIN DISTRIBUTED TRANSACTION",
    "BEGIN DISTRIBUTED TRAN", "BULK INSERT", "CLOSE MASTER KEY", "CLOSE SYMMETRIC KEY", "DISABLE TRIGGER",
    "ENABLE TRIGGER", "KILL", "OPEN MASTER KEY", "OPEN SYMMETRIC KEY", "READTEXT", "RESTORE",
    "SEND ON", "SETUSER", "SHUTDOWN", "UPDATETEXT", "WRITETEXT",
];

impl Parser<'_> {
    pub(in crate::syntax) fn batch(&mut self, parameters: &[Parameter]) -> Result<Batch> {
        self.declare_parameters(parameters)?;
        let statements = self.statements()?;
        if !self.at_end() {
            return Err(self.expected("a statement"));
        }
        self.finish_scope(statements)
    }

    /// Statements up to an `END` or the end of the text.
    pub(super) fn statements(&mut self) -> Result<Vec<Statement>> {
        let first_jump = self.scope.pending_jumps();
        let mut statements = Vec::new();
        loop {
            while self.eat(";") {}
            if self.at_end() || self.at("END") {
                self.scope.settle_jumps(first_jump, &statements);
                return Ok(statements);
            }
            statements.push(self.statement()?);
        }
    }

    pub(super) fn statement(&mut self) -> Result<Statement> {
        let start = self.peek();
        let kind = self.statement_kind()?;
        if self.scope.owner == Owner::Function {
            self.check_in_function(start, &kind)?;
        }
        self.eat(";");
        Ok(self.numbered(start, kind))
    }

    pub(super) fn numbered(&mut self, start: Token<'_>, kind: StatementKind) -> Statement {
        Statement { id: self.scope.next_id(), line: start.line, kind }
    }

    fn statement_kind(&mut self) -> Result<StatementKind> {
        let start = self.peek();
        if start.kind == Kind::Word && self.ahead(1).is(":") {
            return self.label();
        }
        let word = start.upper();
        if matches!(word.as_str(), "SELECT" | "INSERT" | "DELETE" | "MERGE" | "WITH" | "(")
            || word == "UPDATE" && !self.at("UPDATE STATISTICS")
        {
            return self.dml_statement();
        }
        self.refuse(&REFUSED_STATEMENTS)?;
        let rest: fn(&mut Self) -> Result<StatementKind> = match word.as_str() {
            "CREATE" | "ALTER" | "DROP" | "TRUNCATE" | "UPDATE" | "GRANT" | "DENY" | "REVOKE" => {
                return self.ddl_statement();
            }
            "BEGIN" if self.ahead(1).is_any(&["TRAN", "TRANSACTION"]) => {
                |parser| parser.transaction(TransactionVerb::Begin)
            }
            "COMMIT" => |parser| parser.transaction(TransactionVerb::Commit),
            "ROLLBACK" => |parser| parser.transaction(TransactionVerb::Rollback),
            "SAVE" => |parser| parser.transaction(TransactionVerb::Save),
            "BEGIN" => |parser| parser.nested(Self::block),
            "IF" => |parser| parser.nested(Self::conditional),
            "WHILE" => |parser| parser.nested(Self::repetition),
            "BREAK" => |parser| parser.loop_exit(135, StatementKind::Break),
            "CONTINUE" => |parser| parser.loop_exit(136, StatementKind::Continue),
            "GOTO" => Self::jump,
            "RETURN" => Self::returning,
            "THROW" => Self::throw,
            "RAISERROR" => Self::raise_error,
            "PRINT" => |parser| parser.value().map(StatementKind::Print),
            "WAITFOR" => Self::wait,
            "DECLARE" => Self::declaration,
            "SET" => Self::set,
            "EXEC" | "EXECUTE" => Self::execute_statement,
            "REVERT" => |parser| parser.refuse(&["WITH COOKIE"]).map(|()| StatementKind::Revert),
            "USE" => Self::use_database,
            "OPEN" | "FETCH" | "CLOSE" | "DEALLOCATE" => return self.cursor_statement(),
            "CHECKPOINT" => |_| Ok(StatementKind::Checkpoint),
            // A setting holds as soon as it is changed.
            "RECONFIGURE" => |parser| {
                parser.eat("WITH OVERRIDE");
                Ok(StatementKind::Block(Vec::new()))
            },
            "DBCC" if self.at("DBCC CHECKIDENT") => Self::check_identity,
            "DBCC" => return Err(self.unsupported(format!("DBCC {}", self.ahead(1).upper()))),
            ":" => {
                return Err(self.unsupported(format!("sqlcmd's command :{}", self.ahead(1).text)));
            }
            "GO" => {
                return Err(
                    self.error(102, "GO must be alone on its line, and only a script can hold it")
                );
            }
            // A batch may begin with a procedure's name, without EXEC.
            _ if self.position == 0 && self.is_name(start) => {
                return Ok(StatementKind::Execute(Box::new(self.execute()?)));
            }
            _ => return Err(self.expected("a statement")),
        };
        self.advance();
        rest(self)
    }

    fn check_in_function(&self, start: Token<'_>, kind: &StatementKind) -> Result<()> {
        use StatementKind as Is;
        match kind {
            Is::Block(_)
            | Is::Declare(_)
            | Is::Assign(..)
            | Is::If(..)
            | Is::While(_)
            | Is::Break
            | Is::Continue
            | Is::Return(_) => Ok(()),
            Is::Dml(dml) if is_assigning_select(dml) => Ok(()),
            Is::Dml(_) if start.is("SELECT") => {
                Err(self.error_at(start, 444, "A function cannot send rows to the client"))
            }
            Is::Cursor(..) => Err(self.unsupported_at(start, "cursors in a function")),
            Is::Label(_) | Is::Goto(_) => Err(self.unsupported_at(start, "GOTO in a function")),
            Is::Execute(_) => Err(self.unsupported_at(start, "EXEC in a function")),
            _ => Err(self.error_at(
                start,
                443,
                format!("A function cannot use {}, which has side effects", start.upper()),
            )),
        }
    }

    fn use_database(&mut self) -> Result<StatementKind> {
        if self.scope.owner != Owner::Batch {
            return Err(self.error(154, "USE is not allowed in a procedure or a function"));
        }
        self.name().map(StatementKind::Use)
    }

    /// What follows `DBCC`.
    fn check_identity(&mut self) -> Result<StatementKind> {
        self.expect("CHECKIDENT (")?;
        let table = if self.is_name(self.peek()) {
            let parts: Vec<_> = self.name_parts()?.iter().map(|part| quote_name(part)).collect();
            Expr::Literal(Literal::NString(parts.join(".")))
        } else {
            self.constant()?
        };
        let reseed = if self.eat(", NORESEED") {
            Reseed::Never
        } else if self.eat(", RESEED") && self.eat(",") {
            Reseed::To(self.constant()?)
        } else {
            Reseed::IfBehind
        };
        self.expect(")")?;
        let quiet = self.eat("WITH NO_INFOMSGS");
        Ok(StatementKind::CheckIdentity(Box::new(CheckIdentity { table, reseed, quiet })))
    }

    fn transaction(&mut self, verb: TransactionVerb) -> Result<StatementKind> {
        let may_have_name = self.eat_any(&["TRANSACTION", "TRAN"]);
        let name = if !may_have_name {
            self.eat("WORK");
            None
        } else if self.at_variable() {
            Some(Expr::Variable(self.scalar_variable()?))
        } else if self.at_trailing_name() {
            Some(Expr::Literal(Literal::NString(self.name()?)))
        } else {
            None
        };
        if verb == TransactionVerb::Save && name.is_none() {
            return Err(self.expected("`TRANSACTION` and a name for the savepoint"));
        }
        self.refuse(&["WITH MARK"])?;
        // Every commit is durable at once, which is all that either setting can promise.
        self.eat_any(&["WITH ( DELAYED_DURABILITY = ON )", "WITH ( DELAYED_DURABILITY = OFF )"]);
        Ok(StatementKind::Transaction(verb, name))
    }

    /// What follows `DECLARE`.
    fn declaration(&mut self) -> Result<StatementKind> {
        if !self.at_variable() {
            return self.cursor_declaration();
        }
        let assignments = self.list(|parser| {
            let start = parser.peek();
            let name = parser.variable_name()?;
            parser.eat("AS");
            let kind = if parser.eat("CURSOR") {
                VariableKind::Cursor
            } else if parser.eat("TABLE") {
                if parser.scope.owner == Owner::Function {
                    return Err(parser.unsupported_at(start, "table variables in a function"));
                }
                VariableKind::Table(parser.parenthesised(Self::table_elements)?)
            } else {
                VariableKind::Scalar(parser.data_type()?)
            };
            let value = if matches!(kind, VariableKind::Scalar(_)) {
                parser.after("=", Self::value)?
            } else {
                None
            };
            let variable = parser.declare(name, kind)?;
            Ok(value.map(|value| parser.numbered(start, StatementKind::Assign(variable, value))))
        })?;
        Ok(StatementKind::Declare(assignments.into_iter().flatten().collect()))
    }
}
