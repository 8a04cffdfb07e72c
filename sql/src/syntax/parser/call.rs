//! Function calls, those with a syntax of their own among them, and their windows.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{
    CallModifier, Case, Cast, CastKind, Expr, FrameBound, FrameUnit, FunctionCall, ObjectName,
    Window, WindowFrame,
};

const WITHOUT_PARENTHESES: [&str; 6] =
    ["CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "USER"];
const RESERVED_FUNCTIONS: [&str; 6] =
    ["COALESCE", "CONVERT", "LEFT", "NULLIF", "RIGHT", "TRY_CONVERT"];

pub(super) fn plain_call(name: ObjectName, arguments: Vec<Expr>) -> FunctionCall {
    FunctionCall {
        name,
        arguments,
        modifier: CallModifier::None,
        within_group: Vec::new(),
        over: None,
    }
}

impl Parser<'_> {
    /// A call of a function whose name is a reserved word.
    pub(super) fn reserved_call(&mut self) -> Result<Expr> {
        let token = self.peek();
        let name = ObjectName::bare(token.text);
        if self.eat_any(&WITHOUT_PARENTHESES) {
            return Ok(Expr::Function(Box::new(plain_call(name, Vec::new()))));
        }
        if self.ahead(1).is("(") {
            if self.eat_any(&RESERVED_FUNCTIONS) {
                return self.call(name);
            }
            if token.is_any(&["CONTAINS", "FREETEXT", "IDENTITY"]) {
                return Err(self.unsupported(format!("the function {}", token.upper())));
            }
        }
        self.refuse(&["IDENTITYCOL", "ROWGUIDCOL", "$IDENTITY", "$ROWGUID", "$PARTITION"])?;
        Err(self.expected("a value"))
    }

    /// What follows the name of a function.
    pub(super) fn call(&mut self, name: ObjectName) -> Result<Expr> {
        let built_in = if name.is_bare() { name.name.to_ascii_uppercase() } else { String::new() };
        let mut call = plain_call(name, Vec::new());
        match built_in.as_str() {
            "CAST" => return self.parenthesised(|parser| parser.cast(CastKind::Convert)),
            "TRY_CAST" => return self.parenthesised(|parser| parser.cast(CastKind::TryConvert)),
            "PARSE" => return self.parenthesised(|parser| parser.cast(CastKind::Parse)),
            "TRY_PARSE" => return self.parenthesised(|parser| parser.cast(CastKind::TryParse)),
            "CONVERT" => return self.parenthesised(|parser| parser.convert(CastKind::Convert)),
            "TRY_CONVERT" => {
                return self.parenthesised(|parser| parser.convert(CastKind::TryConvert));
            }
            "IIF" => return self.parenthesised(Self::iif),
            "TRIM" => call.arguments = self.parenthesised(Self::trim_arguments)?,
            "DATEADD" | "DATEDIFF" | "DATEDIFF_BIG" | "DATENAME" | "DATEPART" | "DATETRUNC"
            | "DATE_BUCKET" => {
                call.arguments = self.parenthesised(Self::date_arguments)?;
            }
            _ => (call.modifier, call.arguments) = self.parenthesised(Self::call_arguments)?,
        }
        if self.eat("WITHIN GROUP") {
            call.within_group = self.parenthesised(Self::order_by)?;
        }
        self.refuse(&["IGNORE NULLS"])?;
        self.eat("RESPECT NULLS");
        if self.eat("OVER") {
            if self.is_name(self.peek()) {
                return Err(self.unsupported("named windows"));
            }
            call.over = Some(self.parenthesised(Self::window)?);
        }
        Ok(Expr::Function(Box::new(call)))
    }

    fn call_arguments(&mut self) -> Result<(CallModifier, Vec<Expr>)> {
        if self.eat("*") {
            return Ok((CallModifier::Star, Vec::new()));
        }
        match self.choose(&[("DISTINCT", CallModifier::Distinct), ("ALL", CallModifier::None)]) {
            Some(modifier) => Ok((modifier, self.list(Self::value)?)),
            None => Ok((CallModifier::None, self.arguments()?)),
        }
    }

    /// The inside of an argument list, which may be empty.
    pub(super) fn arguments(&mut self) -> Result<Vec<Expr>> {
        if self.at(")") { Ok(Vec::new()) } else { self.list(Self::value_or_default) }
    }

    fn date_arguments(&mut self) -> Result<Vec<Expr>> {
        if !self.is_name(self.peek()) {
            return Err(self.error(
                1023,
                "The first argument must be a date part without quotes, such as day",
            ));
        }
        let mut arguments = vec![Expr::DatePart(self.name()?.to_lowercase())];
        self.expect(",")?;
        arguments.extend(self.list(Self::value)?);
        Ok(arguments)
    }

    fn trim_arguments(&mut self) -> Result<Vec<Expr>> {
        if self.at_any(&["LEADING", "TRAILING"]) && !self.ahead(1).is(")") {
            return Err(self.unsupported("TRIM with LEADING or TRAILING; use LTRIM or RTRIM"));
        }
        if !self.ahead(1).is(")") {
            self.eat("BOTH");
        }
        let first = self.value()?;
        Ok(self.after("FROM", Self::value)?.into_iter().chain([first]).collect())
    }

    fn cast(&mut self, kind: CastKind) -> Result<Expr> {
        let value = self.value()?;
        self.expect("AS")?;
        let to = self.data_type()?;
        let takes_culture = matches!(kind, CastKind::Parse | CastKind::TryParse);
        let style = if takes_culture { self.after("USING", Self::value)? } else { None };
        Ok(Expr::Cast(Box::new(Cast { kind, value, to, style })))
    }

    fn convert(&mut self, kind: CastKind) -> Result<Expr> {
        let to = self.data_type()?;
        self.expect(",")?;
        let value = self.value()?;
        Ok(Expr::Cast(Box::new(Cast { kind, value, to, style: self.after(",", Self::value)? })))
    }

    fn iif(&mut self) -> Result<Expr> {
        let condition = self.condition()?;
        self.expect(",")?;
        let branches = vec![(condition, self.value()?)];
        self.expect(",")?;
        Ok(Expr::Case(Box::new(Case { operand: None, branches, otherwise: Some(self.value()?) })))
    }

    fn window(&mut self) -> Result<Window> {
        let partition_by =
            self.after("PARTITION BY", |parser| parser.list(Self::value))?.unwrap_or_default();
        let order_by = self.order_by()?;
        let frame = match self.choose(&[("ROWS", FrameUnit::Rows), ("RANGE", FrameUnit::Range)]) {
            Some(unit) if self.eat("BETWEEN") => {
                let start = self.frame_bound()?;
                self.expect("AND")?;
                Some(WindowFrame { unit, start, end: self.frame_bound()? })
            }
            Some(unit) => {
                Some(WindowFrame { unit, start: self.frame_bound()?, end: FrameBound::CurrentRow })
            }
            None => None,
        };
        Ok(Window { partition_by, order_by, frame })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        let fixed = self.choose(&[
            ("UNBOUNDED PRECEDING", FrameBound::UnboundedPreceding),
            ("UNBOUNDED FOLLOWING", FrameBound::UnboundedFollowing),
            ("CURRENT ROW", FrameBound::CurrentRow),
        ]);
        if let Some(bound) = fixed {
            return Ok(bound);
        }
        let rows = self.integer()?;
        self.expect_choice(&[
            ("PRECEDING", FrameBound::Preceding(rows)),
            ("FOLLOWING", FrameBound::Following(rows)),
        ])
    }
}
