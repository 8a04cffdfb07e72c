//! Values and conditions, from the loosest operator to the tightest.
//!
//! An opening parenthesis does not tell which of the two follows, so one grammar reads both, and
//! each operator checks what it was given.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{
    Between, BinaryOp, Case, ColumnRef, CompareOp, Expr, Like, Literal, Quantified, Quantifier,
    UnaryOp,
};
use crate::syntax::lexer::{Kind, Token};

/// Each `COLLATE`, `AT TIME ZONE` or method makes the tree deeper without nesting the text.
const MAX_POSTFIXES: usize = 4;

const COMPARISONS: [(&str, CompareOp); 12] = [
    ("=", CompareOp::Eq),
    ("<>", CompareOp::NotEq),
    ("< >", CompareOp::NotEq),
    ("!=", CompareOp::NotEq),
    ("<=", CompareOp::LtEq),
    ("< =", CompareOp::LtEq),
    ("!>", CompareOp::LtEq),
    (">=", CompareOp::GtEq),
    ("> =", CompareOp::GtEq),
    ("!<", CompareOp::GtEq),
    ("<", CompareOp::Lt),
    (">", CompareOp::Gt),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Precedence {
    Sum,
    Product,
}

fn binary_operator(symbol: &str) -> Option<(BinaryOp, Precedence)> {
    Some(match symbol {
        "+" => (BinaryOp::Add, Precedence::Sum),
        "-" => (BinaryOp::Subtract, Precedence::Sum),
        "&" => (BinaryOp::BitAnd, Precedence::Sum),
        "|" => (BinaryOp::BitOr, Precedence::Sum),
        "^" => (BinaryOp::BitXor, Precedence::Sum),
        "*" => (BinaryOp::Multiply, Precedence::Product),
        "/" => (BinaryOp::Divide, Precedence::Product),
        "%" => (BinaryOp::Modulo, Precedence::Product),
        _ => return None,
    })
}

/// Whether `token` is `=`, or `+=` or one of its kin.
pub(super) fn is_assignment(token: Token<'_>) -> bool {
    token
        .text
        .strip_suffix('=')
        .is_some_and(|symbol| symbol.is_empty() || binary_operator(symbol).is_some())
}

fn negated_if(negated: bool, condition: Expr) -> Expr {
    if negated { Expr::Not(Box::new(condition)) } else { condition }
}

impl Parser<'_> {
    pub(in crate::syntax) fn value(&mut self) -> Result<Expr> {
        let value = self.chain(Precedence::Sum)?;
        self.as_value(value)
    }

    pub(in crate::syntax) fn condition(&mut self) -> Result<Expr> {
        let condition = self.disjunction()?;
        self.as_condition(condition)
    }

    pub(super) fn value_or_default(&mut self) -> Result<Expr> {
        if self.eat("DEFAULT") { Ok(Expr::Default) } else { self.value() }
    }

    /// `= value`, or `+= value` and its kin, which apply to `target`.
    pub(super) fn assigned_value(&mut self, target: Expr) -> Result<Expr> {
        if self.eat("=") {
            return self.value();
        }
        let operator = self.peek().text.strip_suffix('=').and_then(binary_operator);
        let Some((operator, _)) = operator else { return Err(self.expected("`=`")) };
        self.advance();
        Ok(Expr::Chain(Box::new(target), vec![(operator, self.value()?)]))
    }

    fn as_value(&self, expr: Expr) -> Result<Expr> {
        if expr.is_condition() {
            let text =
                "A condition stands where a value is expected; CASE or IIF turns it into one";
            return Err(self.error_at(self.token_at(self.position - 1), 102, text));
        }
        Ok(expr)
    }

    fn as_condition(&self, expr: Expr) -> Result<Expr> {
        if !expr.is_condition() {
            return Err(self.error(
                4145,
                "A value stands where a condition is expected; compare it with something",
            ));
        }
        Ok(expr)
    }

    fn disjunction(&mut self) -> Result<Expr> {
        self.connected("OR", Expr::Or, |parser| parser.connected("AND", Expr::And, Self::negation))
    }

    fn connected(
        &mut self,
        word: &str,
        connect: fn(Vec<Expr>) -> Expr,
        operand: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let first = operand(self)?;
        if !self.at(word) {
            return Ok(first);
        }
        let mut conditions = vec![self.as_condition(first)?];
        while self.eat(word) {
            let next = operand(self)?;
            conditions.push(self.as_condition(next)?);
        }
        Ok(connect(conditions))
    }

    fn negation(&mut self) -> Result<Expr> {
        if self.eat("NOT") {
            let operand = self.nested(Self::negation)?;
            return Ok(Expr::Not(Box::new(self.as_condition(operand)?)));
        }
        if self.eat("EXISTS") {
            return Ok(Expr::Exists(Box::new(self.subquery()?)));
        }
        let left = self.chain(Precedence::Sum)?;
        if left.is_condition() { Ok(left) } else { self.predicate(left) }
    }

    fn predicate(&mut self, value: Expr) -> Result<Expr> {
        if let Some(op) = self.choose(&COMPARISONS) {
            return match self.choose(&[
                ("ANY", Quantifier::Any),
                ("SOME", Quantifier::Any),
                ("ALL", Quantifier::All),
            ]) {
                Some(quantifier) => self.quantified(value, op, quantifier),
                None => Ok(Expr::Compare(Box::new(value), op, Box::new(self.value()?))),
            };
        }
        if self.eat("IS") {
            let negated = self.eat("NOT");
            if self.eat("DISTINCT FROM") {
                return Ok(negated_if(
                    negated,
                    Expr::IsDistinct(Box::new(value), Box::new(self.value()?)),
                ));
            }
            self.expect("NULL")?;
            return Ok(negated_if(negated, Expr::IsNull(Box::new(value))));
        }
        let negated = self.eat("NOT");
        let predicate = if self.eat("BETWEEN") {
            let low = self.value()?;
            self.expect("AND")?;
            Expr::Between(Box::new(Between { value, low, high: self.value()? }))
        } else if self.eat("LIKE") {
            Expr::Like(Box::new(Like {
                value,
                pattern: self.value()?,
                escape: self.after("ESCAPE", Self::value)?,
            }))
        } else if self.eat("IN") {
            if self.at_parenthesised_query() {
                self.quantified(value, CompareOp::Eq, Quantifier::Any)?
            } else {
                Expr::InList(Box::new(value), self.tuple(Self::value)?)
            }
        } else if negated {
            return Err(self.expected("`IN`, `LIKE` or `BETWEEN`"));
        } else {
            value
        };
        Ok(negated_if(negated, predicate))
    }

    fn quantified(&mut self, value: Expr, op: CompareOp, quantifier: Quantifier) -> Result<Expr> {
        Ok(Expr::Quantified(Box::new(Quantified {
            value,
            op,
            quantifier,
            query: self.subquery()?,
        })))
    }

    fn chain(&mut self, precedence: Precedence) -> Result<Expr> {
        let operand = |parser: &mut Self| match precedence {
            Precedence::Sum => parser.chain(Precedence::Product),
            Precedence::Product => parser.unary(),
        };
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some((operator, _)) =
            binary_operator(self.peek().text).filter(|found| found.1 == precedence)
        {
            self.advance();
            let next = operand(self)?;
            rest.push((operator, self.as_value(next)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Chain(Box::new(self.as_value(first)?), rest) })
    }

    /// In T-SQL a sign binds more loosely than `*`: `8 / -2 * 2` is `8 / -(2 * 2)`.
    fn unary(&mut self) -> Result<Expr> {
        let operator = match self.peek().text {
            "-" => UnaryOp::Minus,
            "+" => UnaryOp::Plus,
            "~" => UnaryOp::BitNot,
            _ => return self.postfixed(),
        };
        self.advance();
        let operand = self.nested(|parser| match operator {
            UnaryOp::BitNot => parser.unary(),
            UnaryOp::Minus | UnaryOp::Plus => parser.chain(Precedence::Product),
        })?;
        Ok(Expr::Unary(operator, Box::new(self.as_value(operand)?)))
    }

    fn postfixed(&mut self) -> Result<Expr> {
        let mut value = self.primary()?;
        for _ in 0..=MAX_POSTFIXES {
            value = if self.eat("COLLATE") {
                Expr::Collate(Box::new(self.as_value(value)?), self.name()?)
            } else if self.eat("AT TIME ZONE") {
                let zone = self.nested(Self::primary)?;
                Expr::AtTimeZone(Box::new(self.as_value(value)?), Box::new(self.as_value(zone)?))
            } else if self.eat(". value") {
                self.xml_value(self.as_value(value)?)?
            } else if self.at(".") && self.ahead(2).is("(") {
                return Err(self.unsupported(format!("the method .{}()", self.ahead(1).text)));
            } else {
                return Ok(value);
            };
        }
        Err(self.error(
            191,
            format!(
                "COLLATE, AT TIME ZONE and methods can follow a value at most {MAX_POSTFIXES} times"
            ),
        ))
    }

    fn primary(&mut self) -> Result<Expr> {
        if let Some(literal) = self.literal() {
            return Ok(Expr::Literal(literal));
        }
        let token = self.peek();
        match token.kind {
            Kind::Variable => self.variable_value(),
            Kind::Symbol if self.at_parenthesised_query() => {
                Ok(Expr::Subquery(Box::new(self.subquery()?)))
            }
            Kind::Symbol if token.is("(") => self.parenthesised(Self::disjunction),
            Kind::Reserved if self.eat("CASE") => self.nested(Self::case),
            Kind::Reserved if self.eat("$action") => Ok(Expr::MergeAction),
            Kind::Reserved => self.reserved_call(),
            _ if self.is_name(token) => self.column_or_call(),
            _ => Err(self.expected("a value")),
        }
    }

    pub(super) fn variable_value(&mut self) -> Result<Expr> {
        if self.peek().is_any(&self.scope.nulls) {
            self.advance();
            return Ok(Expr::Literal(Literal::Null));
        }
        match self.peek().text.strip_prefix("@@") {
            Some(global) if !self.is_declared(self.peek().text) => {
                self.advance();
                Ok(Expr::Global(global.to_ascii_uppercase()))
            }
            _ => self.scalar_variable().map(Expr::Variable),
        }
    }

    pub(super) fn literal(&mut self) -> Option<Literal> {
        let token = self.peek();
        let literal = match token.kind {
            Kind::Integer => Literal::Integer(token.text.to_owned()),
            Kind::Decimal => Literal::Decimal(token.text.to_owned()),
            Kind::Float => Literal::Float(token.text.to_owned()),
            Kind::Money => Literal::Money(token.text[1..].to_owned()),
            Kind::Binary => Literal::Binary(hex_bytes(&token.text.as_bytes()[2..])),
            Kind::NString => Literal::NString(token.unquoted()),
            Kind::Reserved if token.is("NULL") => Literal::Null,
            _ if self.is_string(token) => Literal::String(token.unquoted()),
            _ => return None,
        };
        self.advance();
        Some(literal)
    }

    fn column_or_call(&mut self) -> Result<Expr> {
        self.refuse(&["NEXT VALUE FOR"])?;
        let start = self.peek();
        let mut parts = self.name_parts()?;
        if parts.len() > 1
            && self.at_value_arguments()
            && parts.pop_if(|last| last == "value").is_some()
        {
            let column = Expr::Column(Box::new(self.column_of(start, parts)?));
            return self.xml_value(column);
        }
        if self.at("(") {
            let name = self.object_name_of(start, parts)?;
            return self.call(name);
        }
        if self.at("::") {
            return Err(self.unsupported(format!(
                "the method {}::{}",
                start.text,
                self.ahead(1).text
            )));
        }
        Ok(Expr::Column(Box::new(self.column_of(start, parts)?)))
    }

    pub(super) fn column_of(&self, start: Token<'_>, mut parts: Vec<String>) -> Result<ColumnRef> {
        let name = parts.pop().unwrap_or_default();
        let table = if parts.is_empty() { None } else { Some(self.object_name_of(start, parts)?) };
        Ok(ColumnRef { table, name })
    }

    fn case(&mut self) -> Result<Expr> {
        let operand = if self.at("WHEN") { None } else { Some(self.value()?) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.at("WHEN") {
            self.expect("WHEN")?;
            let when = if operand.is_some() { self.value()? } else { self.condition()? };
            self.expect("THEN")?;
            branches.push((when, self.value()?));
        }
        let otherwise = self.after("ELSE", Self::value)?;
        self.expect("END")?;
        Ok(Expr::Case(Box::new(Case { operand, branches, otherwise })))
    }
}

/// An odd number of digits has an implied leading zero.
fn hex_bytes(digits: &[u8]) -> Vec<u8> {
    let nibble = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
    digits
        .rchunks(2)
        .rev()
        .map(|pair| pair.iter().fold(0, |byte, &digit| byte << 4 | nibble(digit)))
        .collect()
}
