//! `max text repl size`: SQL Server's bound on what a statement writes to a captured large column.
//!
//! Capture needs no such bound, and the Rust API has none. It is kept so that a script that works
//! here works there.

use std::sync::Arc;

use rowtide::cdc::{self, Instance};
use rowtide::types::{Kind, Type, Value};
use rowtide::{Catalog, Table};

use crate::system::MAX_CAPTURED_BYTES;
use crate::{Error, Result};

/// The limit for one statement's writes to a captured table.
pub(crate) struct SizeLimit {
    catalog: Arc<Catalog>,
    bytes: usize,
}

fn is_large(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Text | Kind::Binary) && ty.length().is_none()
}

impl SizeLimit {
    /// `None` if no write to `table` can meet it.
    pub(crate) fn of(catalog: &Arc<Catalog>, table: &Table) -> Option<Self> {
        let applies = table.columns().iter().any(|column| is_large(column.ty))
            && cdc::is_tracked(catalog, table.id());
        let bytes = applies.then(|| MAX_CAPTURED_BYTES.value(catalog))?.try_into().ok()?;
        Some(Self { catalog: Arc::clone(catalog), bytes })
    }

    /// Whether so few stored bytes are within it. No character counts more than twice its UTF-8.
    #[inline]
    pub(crate) fn admits(&self, stored_bytes: usize) -> bool {
        2 * stored_bytes <= self.bytes
    }

    /// Refuses a value that is too large for the column at `position`, if that is captured.
    pub(crate) fn check(&self, table: &Table, position: usize, value: &Value<'_>) -> Result<()> {
        let Some(column) = table.columns().get(position).filter(|column| is_large(column.ty))
        else {
            return Ok(());
        };
        let bytes = match value {
            Value::Text(text) => {
                column.ty.text_length(text) * (1 + usize::from(column.ty.is_national()))
            }
            value => value.as_bytes().map_or(0, <[u8]>::len),
        };
        let captures =
            |instance: &Instance| instance.columns().iter().any(|own| own.id == column.id);
        if bytes <= self.bytes
            || !Instance::of_table(&self.catalog, table.id())?.iter().any(captures)
        {
            return Ok(());
        }
        let text = format!(
            "The captured column {} of {} takes at most {} bytes from one statement, not {bytes}. \
             To lift the limit, run: EXEC sp_configure 'max text repl size', -1",
            column.name,
            table.name(),
            self.bytes
        );
        Err(Error::new(7139, text))
    }
}
