//! The rows of a JSON Lines file. Its columns are the keys of all its objects, in order of appearance.
//!
//! Numbers are kept as they are written, so none passes through a float. An array or an object is its JSON text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::ControlFlow;

use rowtide::types::fold_name;
use serde::de::{Deserializer, MapAccess};
use serde_json::value::RawValue;

use super::input::Input;
use super::lines::for_each_block;
use super::record::{Form, Record, Span, Visitor};
use crate::import::error::{Fault, Place, Result};

/// Far more than a table can have. Every row costs time for every key, so their number needs a bound.
const MAX_KEYS: usize = 4096;

pub(in crate::import) struct JsonLines {
    pub(super) input: Input,
    pub(super) names: Vec<String>,
    /// The column of each folded name.
    columns: HashMap<String, usize>,
    null_words: Vec<String>,
}

impl JsonLines {
    pub(super) fn new(input: Input, null_words: Vec<String>) -> Self {
        Self { input, names: Vec::new(), columns: HashMap::new(), null_words }
    }

    /// Visits the rows, adding to the columns as it meets new keys.
    pub(super) fn scan(&mut self, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
        let Self { input, names, columns, null_words } = self;
        let (mut text, mut spans, mut seen) = (String::new(), Vec::new(), Vec::new());
        for_each_block(input.reader(input.range.clone())?, |block| {
            let mut members = Vec::new();
            while let Some(source) = block.next_line() {
                let line = block.line - 1;
                let malformed = |detail: String| Fault::Json { detail }.at(Place::Line(line));
                if source.trim().is_empty() {
                    continue;
                }
                parse_object(source, &mut members).map_err(|error| malformed(describe(&error)))?;
                text.clear();
                spans.clear();
                seen.resize(names.len(), 0);
                for (position, (key, value)) in members.drain(..).enumerate() {
                    let key = unescape(key.get()).map_err(|error| malformed(describe(&error)))?;
                    // Most objects repeat the order of the first one.
                    let column = match names.get(position) {
                        Some(name) if *name == key => position,
                        _ => *columns.entry(fold_name(key.trim())).or_insert(names.len()),
                    };
                    if column == MAX_KEYS {
                        return Err(malformed(format!(
                            "the objects have over {MAX_KEYS} different keys"
                        )));
                    } else if column == names.len() {
                        names.push(key.trim().to_owned());
                        seen.push(0);
                    }
                    if std::mem::replace(&mut seen[column], line) == line {
                        return Err(malformed(format!("the key {key} is there twice")));
                    }
                    let (field, form) = field(value.get(), null_words)
                        .map_err(|error| malformed(describe(&error)))?;
                    spans.resize(names.len(), Span::NULL);
                    spans[column] = Span { start: text.len(), end: text.len() + field.len(), form };
                    text.push_str(&field);
                }
                if visit(&Record {
                    text: &text,
                    spans: &spans,
                    names,
                    line,
                    position: block.position(),
                })?
                .is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

fn field<'a>(raw: &'a str, null_words: &[String]) -> serde_json::Result<(Cow<'a, str>, Form)> {
    Ok(match raw.as_bytes().first() {
        Some(b'n') => ("".into(), Form::Null),
        Some(b'[' | b'{') => (raw.into(), Form::JsonText),
        Some(b'"') => match unescape(raw)? {
            text if null_words.iter().any(|word| *word == text) => ("".into(), Form::Null),
            text => (text, Form::JsonText),
        },
        _ => (raw.into(), Form::JsonScalar),
    })
}

fn unescape(string: &str) -> serde_json::Result<Cow<'_, str>> {
    if string.contains('\\') {
        serde_json::from_str(string).map(Cow::Owned)
    } else {
        Ok(string.trim_matches('"').into())
    }
}

/// The parser counts lines within the one line that it is given, so its own place is left out.
fn describe(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at character ")
}

type Members<'a> = Vec<(&'a RawValue, &'a RawValue)>;

fn parse_object<'a>(source: &'a str, members: &mut Members<'a>) -> serde_json::Result<()> {
    struct Collect<'m, 'a>(&'m mut Members<'a>);

    impl<'a> serde::de::Visitor<'a> for Collect<'_, 'a> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(member) = map.next_entry()? {
                self.0.push(member);
            }
            Ok(())
        }
    }

    let mut parser = serde_json::Deserializer::from_str(source);
    parser.deserialize_map(Collect(members))?;
    parser.end()
}
