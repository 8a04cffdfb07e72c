//! `FOR XML`, and the `value` method.

use super::Parser;
use super::call::plain_call;
use crate::Result;
use crate::syntax::Source;
use crate::syntax::ast::{Cast, CastKind, Expr, ForXml, ObjectName, XmlPath};

impl Parser<'_> {
    /// What follows `FOR XML`.
    pub(super) fn for_xml(&mut self) -> Result<ForXml> {
        if !self.eat("PATH") {
            return self.unknown_option("FOR XML");
        }
        let element = self.tag_or("row")?;
        let mut clause = ForXml { element, root: None, typed: false, ends_statement: false };
        while self.eat(",") {
            self.refuse(&["ELEMENTS XSINIL"])?;
            if self.eat("TYPE") {
                clause.typed = true;
            } else if self.eat("ROOT") {
                clause.root = Some(self.tag_or("root")?);
            // `PATH` does all that these ask for anyway.
            } else if !self.eat_any(&["BINARY BASE64", "ELEMENTS ABSENT", "ELEMENTS"]) {
                return self.unknown_option("the FOR XML option");
            }
        }
        Ok(clause)
    }

    fn tag_or(&mut self, default: &str) -> Result<String> {
        if self.at("(") && self.is_string(self.ahead(1)) {
            return self.parenthesised(Self::string);
        }
        Ok(default.to_owned())
    }

    /// Whether the arguments of `value` come next: two strings.
    pub(super) fn at_value_arguments(&self) -> bool {
        self.at("(")
            && self.is_string(self.ahead(1))
            && self.is_string(self.ahead(3))
            && self.ahead(4).is(")")
    }

    /// What follows `xml.value`.
    pub(super) fn xml_value(&mut self, xml: Expr) -> Result<Expr> {
        self.expect("(")?;
        let start = self.peek();
        let path = match self.string()?.replace(char::is_whitespace, "").as_str() {
            "." | "/" | ".[1]" | "(.)[1]" | "(/)[1]" => XmlPath::Whole,
            "text()[1]" | "./text()[1]" | "/text()[1]" | "(text())[1]" | "(./text())[1]"
            | "(/text())[1]" => XmlPath::FirstText,
            _ => return Err(self.unsupported_at(start, "XQuery paths other than . and text()[1]")),
        };
        self.expect(",")?;
        let start = self.peek();
        let to = Parser::whole(Source::new(&self.string()?), Parser::data_type).map_err(|_| {
            self.error_at(start, 9500, "The second argument of value() must name a type")
        })?;
        self.expect(")")?;
        let value =
            Expr::Function(Box::new(plain_call(ObjectName::bare(path.function()), vec![xml])));
        Ok(Expr::Cast(Box::new(Cast { kind: CastKind::Convert, value, to, style: None })))
    }
}
