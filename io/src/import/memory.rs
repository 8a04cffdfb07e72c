//! What the store remembers of a table that an import created: which types were inferred, and so may be widened.
//!
//! It is a catalog entry under the table's id, with one fact a line.

use std::collections::BTreeMap;

use rowtide::types::Type;
use rowtide::{Catalog, Column, ObjectId, Table, Transaction};

const NAMESPACE: &str = "import";
const DECIMAL_COMMA: &str = "decimal comma";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Memory {
    /// The type that an import gave each column, by column id.
    pub(super) inferred: BTreeMap<u32, Type>,
    /// Whether a file that shaped the table had decimal commas, so that 1.234 in a later one may be a thousand and more.
    pub(super) saw_decimal_comma: bool,
}

impl Memory {
    /// `None` if no import created the table.
    pub(super) fn of(catalog: &Catalog, table: &Table) -> Option<Self> {
        let text = String::from_utf8_lossy(
            catalog.entry(NAMESPACE, &table.id().get().to_string())?.value(),
        );
        let column = |line: &str| {
            line.split_once(' ').and_then(|(id, ty)| Some((id.parse().ok()?, ty.parse().ok()?)))
        };
        Some(Self {
            inferred: text.lines().filter_map(column).collect(),
            saw_decimal_comma: text.lines().any(|line| line == DECIMAL_COMMA),
        })
    }

    /// A column that someone has altered since then is theirs.
    pub(super) fn inferred(&self, column: &Column) -> bool {
        self.inferred.get(&column.id.get()) == Some(&column.ty)
    }

    /// Also forgets the tables that have been dropped.
    pub(super) fn store(&self, tx: &mut Transaction, table: &Table) {
        let catalog = tx.catalog().clone();
        let is_dropped = |key: &str| {
            key.parse().is_ok_and(|id| catalog.table_by_id(ObjectId::new(id)).is_none())
        };
        catalog
            .entries(NAMESPACE)
            .filter(|(key, _)| is_dropped(key))
            .for_each(|(key, _)| tx.remove_entry(NAMESPACE, key));

        let columns = self.inferred.iter().map(|(id, ty)| format!("{id} {ty}"));
        let lines: Vec<_> =
            columns.chain(self.saw_decimal_comma.then(|| DECIMAL_COMMA.to_owned())).collect();
        tx.put_entry(NAMESPACE, &table.id().get().to_string(), lines.join("\n"));
    }
}
