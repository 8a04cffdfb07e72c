//! The columns of a result, and their Arrow schema.
//!
//! A heading is most of a simple plan's memory, so each thread shares one among results with the
//! same columns.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_schema::{Fields, Schema, SchemaRef};
use hashbrown::HashMap;
use rowtide::types::{Collation, Type};

/// A thread forgets its headings when they have more columns than this in all.
const KEPT_COLUMNS: usize = 1024;

/// A column of a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResultColumn {
    /// Its name; empty if it has none.
    pub name: String,
    /// The type of its values.
    pub ty: Type,
    /// Whether it can hold NULL.
    pub nullable: bool,
    /// How its text compares.
    pub collation: Collation,
}

#[derive(Clone)]
pub(crate) struct Heading {
    pub(crate) columns: Arc<[ResultColumn]>,
    pub(crate) schema: SchemaRef,
}

#[derive(Default)]
struct Made {
    schemas: HashMap<Arc<[ResultColumn]>, SchemaRef>,
    columns: usize,
}

thread_local! {
    static MADE: RefCell<Made> = RefCell::default();
}

impl Heading {
    pub(crate) fn of(columns: &[ResultColumn]) -> Self {
        MADE.with_borrow_mut(|made| match made.schemas.get_key_value(columns) {
            Some((columns, schema)) => Self { columns: columns.clone(), schema: schema.clone() },
            None => made.add(columns),
        })
    }
}

impl Made {
    fn add(&mut self, columns: &[ResultColumn]) -> Heading {
        if self.columns > KEPT_COLUMNS {
            *self = Self::default();
        }
        let field = |column: &ResultColumn| column.ty.arrow_field(&column.name, column.nullable);
        let schema = Arc::new(Schema::new(Fields::from_iter(columns.iter().map(field))));
        let heading = Heading { columns: columns.into(), schema };
        self.schemas.insert(heading.columns.clone(), heading.schema.clone());
        self.columns += columns.len();
        heading
    }
}
