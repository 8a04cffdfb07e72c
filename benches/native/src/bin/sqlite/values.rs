//! The workload's fields, into statements and out of rows.

use rowtide_workload::{Field, Result};
use rusqlite::types::ValueRef;
use rusqlite::{Row, Statement};

pub fn bind<'a>(statement: &mut Statement, fields: impl Iterator<Item = Field<'a>>) -> Result {
    for (field, number) in fields.zip(1_usize..) {
        let value = match field {
            Field::Null => ValueRef::Null,
            Field::Int(number) => ValueRef::Integer(number),
            Field::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        statement.raw_bind_parameter(number, value)?;
    }
    Ok(())
}

pub fn fields<'a>(row: &'a Row) -> Result<Vec<Field<'a>>> {
    let field = |column| {
        Ok(match row.get_ref(column)? {
            ValueRef::Null => Field::Null,
            ValueRef::Integer(number) => Field::Int(number),
            other => Field::Text(other.as_str()?),
        })
    };
    (0..row.as_ref().column_count()).map(field).collect()
}
