//! `EXECUTE`: of procedures, of text, and as another user.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{Argument, Execute, ExecuteTarget, Expr, Literal, StatementKind, UnaryOp};
use crate::syntax::lexer::Kind;

impl Parser<'_> {
    /// What follows `EXECUTE` as a statement.
    pub(super) fn execute_statement(&mut self) -> Result<StatementKind> {
        let statement = if self.eat("AS USER =") {
            StatementKind::ExecuteAsUser(self.value()?)
        } else if self.eat("AS LOGIN =") {
            StatementKind::ExecuteAsLogin(self.value()?)
        } else if self.at("AS CALLER") {
            return Err(self.unsupported("EXECUTE AS CALLER as a statement"));
        } else {
            StatementKind::Execute(Box::new(self.execute()?))
        };
        self.refuse(&["WITH NO REVERT", "WITH COOKIE"])?;
        Ok(statement)
    }

    pub(super) fn execute(&mut self) -> Result<Execute> {
        let execute = if self.at("(") { self.execute_text()? } else { self.execute_procedure()? };
        self.eat("WITH RECOMPILE");
        self.refuse(&["WITH RESULT SETS"])?;
        Ok(execute)
    }

    fn execute_text(&mut self) -> Result<Execute> {
        let pieces = self.parenthesised(|parser| {
            let mut pieces = Vec::new();
            while pieces.is_empty() || parser.eat("+") {
                pieces.push(if parser.at_variable() {
                    Expr::Variable(parser.scalar_variable()?)
                } else {
                    Expr::Literal(Literal::NString(parser.string()?))
                });
            }
            Ok(pieces)
        })?;
        if self.at_any(&["AS USER", "AS LOGIN", "AT"]) {
            return Err(self.unsupported(format!("EXECUTE (..) {}", self.peek().upper())));
        }
        Ok(Execute { status: None, target: ExecuteTarget::Text(pieces), arguments: Vec::new() })
    }

    fn execute_procedure(&mut self) -> Result<Execute> {
        let mut status = None;
        if self.at_variable() && self.ahead(1).is("=") {
            status = Some(self.scalar_variable()?);
            self.advance();
        }
        let target = if self.at_variable() {
            ExecuteTarget::Named(self.scalar_variable()?)
        } else {
            ExecuteTarget::Procedure(self.object_name()?)
        };
        let mut named = false;
        let argument = |parser: &mut Self| {
            let start = parser.peek();
            let argument = parser.argument()?;
            if named && argument.name.is_none() {
                let text =
                    "Once an argument is passed as `@name = value`, all that follow must be too";
                return Err(parser.error_at(start, 119, text));
            }
            named = argument.name.is_some();
            Ok(argument)
        };
        let arguments = if self.at_argument() { self.list(argument)? } else { Vec::new() };
        Ok(Execute { status, target, arguments })
    }

    fn at_argument(&self) -> bool {
        match self.peek().kind {
            Kind::End => false,
            Kind::Word => self.at_trailing_name(),
            Kind::Reserved => self.at_any(&["NULL", "DEFAULT"]),
            Kind::Symbol => self.at_any(&["-", "+"]),
            _ => true,
        }
    }

    fn argument(&mut self) -> Result<Argument> {
        let mut name = None;
        if self.at_variable() && self.ahead(1).is("=") {
            name = Some(self.variable_name()?);
            self.advance();
        }
        let value = if self.eat("DEFAULT") { Expr::Default } else { self.constant()? };
        if self.at_any(&["(", "+", "."]) && !self.at_parenthesised_query() {
            return Err(self.expected("a constant or a variable as the whole argument"));
        }
        if self.at_any(&["OUTPUT", "OUT"]) && !matches!(value, Expr::Variable(_)) {
            return Err(self.error(179, "Only a variable can be passed as OUTPUT"));
        }
        Ok(Argument { name, value, output: self.eat_any(&["OUTPUT", "OUT"]) })
    }

    /// A literal with its sign, a variable, or a name that stands for its own text.
    pub(super) fn constant(&mut self) -> Result<Expr> {
        if self.at_variable() {
            return self.variable_value();
        }
        if self.is_name(self.peek()) {
            return Ok(Expr::Literal(Literal::NString(self.advance().unquoted())));
        }
        let sign = self.choose(&[("-", UnaryOp::Minus), ("+", UnaryOp::Plus)]);
        let literal =
            Expr::Literal(self.literal().ok_or_else(|| self.expected("a constant or a variable"))?);
        Ok(match sign {
            Some(sign) => Expr::Unary(sign, Box::new(literal)),
            None => literal,
        })
    }
}
