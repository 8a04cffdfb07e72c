//! Names of objects, variables and types.

use std::fmt;

/// `name`, `schema.name`, `database.schema.name` or `database..name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectName {
    /// The database, if one was written.
    pub database: Option<String>,
    /// The schema, if one was written.
    pub schema: Option<String>,
    /// The last part. A temporary table's begins with `#`.
    pub name: String,
}

impl ObjectName {
    /// A name of one part.
    pub fn bare(name: impl Into<String>) -> Self {
        Self { database: None, schema: None, name: name.into() }
    }

    /// A name of one to three parts, of which all but the last may be empty.
    pub fn from_parts(mut parts: Vec<String>) -> Option<Self> {
        let mut next = || parts.pop().filter(|part| !part.is_empty());
        let name = Self { name: next()?, schema: next(), database: next() };
        parts.is_empty().then_some(name)
    }

    /// Whether only the last part was written.
    pub fn is_bare(&self) -> bool {
        self.database.is_none() && self.schema.is_none()
    }

    /// Whether this names a `#temporary` object.
    pub fn is_temporary(&self) -> bool {
        self.name.starts_with('#')
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.database, &self.schema) {
            (Some(database), schema) => {
                write!(f, "{database}.{}.", schema.as_deref().unwrap_or(""))?
            }
            (None, Some(schema)) => write!(f, "{schema}.")?,
            (None, None) => {}
        }
        f.write_str(&self.name)
    }
}

/// A use of a declared variable or parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name, with the `@`.
    pub name: String,
    /// Its place in [`Batch::variables`](super::Batch::variables). Parameters come first, in order.
    pub slot: usize,
}

/// A type as it was written: a built-in one, a synonym or an alias type.
///
/// Spellings of several words arrive as one: `double precision` is `float`,
/// `character varying` is `varchar`, `national character` is `nchar`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataType {
    /// The schema, if one was written.
    pub schema: Option<String>,
    /// The type's name.
    pub name: String,
    /// What stood in parentheses.
    pub size: TypeSize,
}

/// The parenthesised part of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSize {
    /// No parentheses.
    Default,
    /// `(max)`.
    Max,
    /// A length or a precision.
    One(u32),
    /// A precision and a scale.
    Two(u32, u32),
}

/// A node with its source text, for what the catalog stores as text.
#[derive(Clone, Debug, PartialEq)]
pub struct Sourced<T> {
    /// The parsed form.
    pub node: T,
    /// Text that parses to it.
    pub text: String,
}
