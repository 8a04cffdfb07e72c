//! Reading `xml`: whether text is well-formed, and the `value` method.
//!
//! A value is XML *content*: any run of elements and text, after an optional declaration. The parser
//! takes only documents, so it is given the content inside one more element.

use rowtide::types::Type;
use roxmltree::{Document, Error as Fault, Node};

use super::Function;
use super::function::Signature;
use super::functions::Definition;
use crate::syntax::ast::XmlPath;
use crate::{Error, Result};

const OPENING: &str = "<_>";
const CLOSING: &str = "</_>";

pub(super) const FUNCTIONS: &[Definition] = &[
    (XmlPath::Whole.function(), 1, 1, |call| {
        value(call, |content| Some(content.descendants().filter_map(text_of).collect()))
    }),
    (XmlPath::FirstText.function(), 1, 1, |call| {
        value(call, |content| content.children().find_map(text_of).map(str::to_owned))
    }),
];

/// Refuses text that is not well-formed.
pub(crate) fn check(text: &str) -> Result<()> {
    read(text, |_| ())
}

/// Whether an element or an attribute can have this name, with no namespace declared.
pub(super) fn is_name(name: &str) -> bool {
    Document::parse(&format!("<{name}/>"))
        .is_ok_and(|parsed| parsed.root_element().has_tag_name(name))
}

pub(super) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}

fn value(call: Signature<'_>, pick: fn(Node<'_, '_>) -> Option<String>) -> Result<Function> {
    if call.ty(0) != Type::Xml {
        return Err(Error::new(
            258,
            format!("{} has no method value(); xml has.", call.ty(0).name()),
        ));
    }
    call.returns(Type::Text, move |a| Ok(read(a.text(0), pick)?.into()))
}

/// White space between tags is only layout, unless some of it is written as a reference.
fn text_of<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let is_layout = || node.document().input_text()[node.range()].chars().all(is_space);
    node.text().filter(|text| node.is_text() && !(text.chars().all(is_space) && is_layout()))
}

/// The `<?xml .. ?>` that a value begins with, if it does, and its content.
pub(super) fn split_declaration(text: &str) -> (&str, &str) {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let is_declared = text.strip_prefix("<?xml").is_some_and(|rest| rest.starts_with(is_space));
    text.split_at(is_declared.then(|| text.find("?>")).flatten().map_or(0, |end| end + 2))
}

fn read<T>(text: &str, use_content: impl FnOnce(Node<'_, '_>) -> T) -> Result<T> {
    let (declaration, content) = split_declaration(text);
    match Document::parse(&[declaration, OPENING, content, CLOSING].concat()) {
        Ok(document) => Ok(use_content(document.root_element())),
        Err(fault) => Err(malformed(&fault, declaration)),
    }
}

#[cold]
fn malformed(fault: &Fault, declaration: &str) -> Error {
    let (number, cause) = match fault {
        Fault::UnexpectedEndOfStream | Fault::UnclosedRootNode | Fault::NoRootNode => {
            return Error::new(9400, "The XML ends in the middle of a tag, a comment or a value.");
        }
        Fault::UnexpectedCloseTag(open, found, _) => match (open.as_str(), found.as_str()) {
            (_, "_") => (9400, format!("<{open}> is never closed")),
            ("_", _) => (9436, format!("</{found}> closes nothing")),
            _ => (9436, format!("</{found}> does not close <{open}>")),
        },
        Fault::DuplicatedAttribute(name, _) => {
            (9437, format!("the attribute {name} is given twice"))
        }
        Fault::UnknownNamespace(name, _) => (9459, format!("the prefix {name} is not declared")),
        Fault::UnknownEntityReference(name, _) => {
            (9448, format!("&{name}; is not one of XML's entities"))
        }
        Fault::MalformedEntityReference(_) => (
            9421,
            "& refers to no character that XML allows; write &amp; for the sign itself".into(),
        ),
        Fault::InvalidName(_) => (9455, "a name is not valid; write &lt; for the sign <".into()),
        Fault::NonXmlChar(character, _) => {
            (9420, format!("XML cannot hold the character {character:?}"))
        }
        _ => (9410, "this markup is not valid in an xml value".into()),
    };
    let (line, column) = (fault.pos().row as usize, fault.pos().col as usize);
    let before = declaration.rsplit('\n').next().unwrap_or_default().chars().count();
    let is_shifted = line == declaration.split('\n').count() && column > before + OPENING.len();
    let column = if is_shifted { column - OPENING.len() } else { column };
    Error::new(
        number,
        format!("The XML is not well-formed at its line {line}, column {column}: {cause}."),
    )
}
