//! Writing rows as XML, for `FOR XML PATH`.
//!
//! A column's name is its path within the row's element. Neighbouring columns share the elements
//! that their paths begin with, and an element that would hold only NULLs is left out.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rowtide::types::{Kind, Type, Value};

use super::function::{Signature, check_size};
use super::{ExprType, Function, styles, xml};
use crate::syntax::ast::ForXml;
use crate::{Error, Result};

/// The two halves of `FOR XML`. Between them the rows' texts are joined.
pub(crate) struct XmlWriter {
    /// From a row's values to its text.
    pub row: Function,
    /// From the joined text to the result.
    pub whole: Function,
}

#[derive(Default)]
struct Element {
    /// Empty for one that has no tags of its own.
    name: String,
    /// Each with its column.
    attributes: Vec<(String, usize)>,
    content: Vec<Content>,
}

enum Content {
    Column(usize),
    Element(Element),
}

/// Where a value is written, which decides what must be escaped in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Attribute,
    Text,
}

impl XmlWriter {
    /// Resolves the clause for columns of these names and types.
    pub(crate) fn new(clause: &ForXml, names: &[String], types: &[ExprType]) -> Result<Self> {
        let ForXml { element, root, typed, .. } = clause.clone();
        root.iter()
            .chain([&element].into_iter().filter(|name| !name.is_empty()))
            .try_for_each(|name| check_name(name))?;
        // A lone `data()` column is a list with spaces between the rows.
        let is_list = element.is_empty() && names == ["data()"];
        let mut layout = Element { name: element, ..Element::default() };
        for (column, name) in names.iter().enumerate() {
            layout.place(if is_list { "" } else { name }, column, types[column].ty)?;
        }
        let call = Signature::new("FOR XML", types);
        let types: Vec<_> = types.iter().map(|column| column.ty).collect();
        let row = call.returns(Type::Text, move |a| {
            let mut text = String::from(if is_list && !a.values[0].is_null() { " " } else { "" });
            layout.write(a.values, &types, &mut text)?;
            Ok(text.into())
        })?;
        let call = Signature::new("FOR XML", &[ExprType::of(Type::Text)]);
        let whole = call.returns(if typed { Type::Xml } else { Type::Text }, move |a| {
            let rows = a.text(0).strip_prefix(' ').filter(|_| is_list).unwrap_or(a.text(0));
            let text = root
                .as_ref()
                .map_or_else(|| rows.to_owned(), |root| format!("<{root}>{rows}</{root}>"));
            typed.then(|| xml::check(&text)).transpose()?;
            Ok(text.into())
        })?;
        Ok(Self { row: row.seeing_null_from(0), whole })
    }
}

fn check_name(name: &str) -> Result<()> {
    match name {
        _ if xml::is_name(name) => Ok(()),
        _ if name.ends_with(')') || name.contains(':') => {
            Err(Error::unsupported(format_args!("the name {name} here in FOR XML PATH")))
        }
        _ => Err(Error::new(
            6850,
            format!("'{name}' is not a name that XML allows; give it an alias."),
        )),
    }
}

impl Element {
    /// Adds a column at `path` below this element.
    fn place(&mut self, path: &str, column: usize, ty: Type) -> Result<()> {
        if matches!(path, "" | "*" | "text()" | "node()") {
            self.content.push(Content::Column(column));
            return Ok(());
        }
        if let Some(name) = path.strip_prefix('@') {
            check_name(name)?;
            let (number, rule) = match () {
                () if self.name.is_empty() => (6864, "needs an element, and PATH('') makes none"),
                () if !self.content.is_empty() => {
                    (6852, "must come before its element's other columns")
                }
                () if self.attributes.iter().any(|(other, _)| other == name) => {
                    (6810, "is given twice")
                }
                () if ty == Type::Xml => (6851, "cannot hold xml"),
                () => {
                    self.attributes.push((name.to_owned(), column));
                    return Ok(());
                }
            };
            return Err(Error::new(number, format!("The attribute @{name} {rule}.")));
        }
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        if let Some(Content::Element(last)) = self.content.last_mut()
            && last.name == name
        {
            return last.place(rest, column, ty);
        }
        check_name(name)?;
        let mut child = Self { name: name.to_owned(), ..Self::default() };
        child.place(rest, column, ty)?;
        self.content.push(Content::Element(child));
        Ok(())
    }

    fn holds_something(content: &Content, values: &[Value<'_>]) -> bool {
        match content {
            Content::Column(column) => !values[*column].is_null(),
            Content::Element(element) => {
                element.attributes.iter().any(|(_, column)| !values[*column].is_null())
                    || element.content.iter().any(|inner| Self::holds_something(inner, values))
            }
        }
    }

    fn write(&self, values: &[Value<'_>], types: &[Type], out: &mut String) -> Result<()> {
        let mut content =
            self.content.iter().filter(|inner| Self::holds_something(inner, values)).peekable();
        if !self.name.is_empty() {
            out.extend(["<", &self.name]);
            for (name, column) in
                self.attributes.iter().filter(|(_, column)| !values[*column].is_null())
            {
                out.extend([" ", name, "=\""]);
                write_value(&values[*column], types[*column], Place::Attribute, out)?;
                out.push('"');
            }
            if content.peek().is_none() {
                out.push_str("/>");
                return Ok(());
            }
            out.push('>');
        }
        for inner in content {
            match inner {
                Content::Column(column) => {
                    write_value(&values[*column], types[*column], Place::Text, out)?
                }
                Content::Element(element) => element.write(values, types, out)?,
            }
        }
        if !self.name.is_empty() {
            out.extend(["</", &self.name, ">"]);
        }
        Ok(())
    }
}

fn write_value(value: &Value<'_>, ty: Type, place: Place, out: &mut String) -> Result<()> {
    /// The styles of `CONVERT` in which XML has a `real`, and any other value.
    const REAL_STYLE: i64 = 1;
    const XML_STYLE: i64 = 126;
    match value {
        Value::Text(text) if ty == Type::Xml => out.push_str(xml::split_declaration(text).1),
        Value::Text(text) => escape(text, place, out)?,
        Value::Binary(bytes) => BASE64_STANDARD.encode_string(bytes, out),
        _ => {
            let style = if ty == Type::Real { REAL_STYLE } else { XML_STYLE };
            let text =
                styles::write(value, ty, style, Type::Text)?.unwrap_or_else(|| ty.to_text(value));
            match text.strip_suffix("+00:00").filter(|_| ty.kind() == Kind::DateTimeOffset) {
                Some(utc) => out.extend([utc, "Z"]),
                None => out.push_str(&text),
            }
        }
    }
    check_size(out.len())
}

/// Writes as a reference whatever a reader would take for markup, or would normalize away.
fn escape(text: &str, place: Place, out: &mut String) -> Result<()> {
    let is_blank = place == Place::Text && text.chars().all(xml::is_space);
    for (position, character) in text.char_indices() {
        let ends_blank = is_blank && position + 1 == text.len();
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' if place == Place::Attribute => out.push_str("&quot;"),
            '\t' | '\n' if place == Place::Text && !ends_blank => out.push(character),
            _ if character < ' ' || ends_blank => {
                out.push_str(&format!("&#x{:02X};", u32::from(character)))
            }
            _ => out.push(character),
        }
        check_size(out.len())?;
    }
    Ok(())
}
