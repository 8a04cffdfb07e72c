//! A table's successive column lists. Adding, dropping or retyping a column rewrites no row: each
//! row names the version that it was written under, and is converted forward when it is read.

use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};

use super::ColumnId;
use crate::types::{RowLayout, RowView, SchemaVersion, Truncation, Type, ValueError, cast};

/// A column as one schema version stores it.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct SchemaColumn {
    /// Which column it is.
    pub id: ColumnId,
    /// Its type in this version.
    pub ty: Type,
    /// In the version that added it, its cell in all older rows; `None` is NULL.
    pub fill: Option<Vec<u8>>,
}

/// One version of a table's column list.
#[derive(Debug)]
pub struct Schema {
    /// In the order of their ids.
    columns: Vec<SchemaColumn>,
    layout: RowLayout,
}

impl Schema {
    pub(super) fn new(version: SchemaVersion, columns: Vec<SchemaColumn>) -> Self {
        let types: Vec<_> = columns.iter().map(|column| column.ty).collect();
        Self { layout: RowLayout::new(version, &types), columns }
    }

    /// The number that its rows carry.
    #[inline]
    pub fn version(&self) -> SchemaVersion {
        self.layout.version()
    }

    /// Its columns, in the order of the rows' cells.
    pub fn columns(&self) -> &[SchemaColumn] {
        &self.columns
    }

    /// Where a column is in its rows, if it has that column.
    pub fn position(&self, id: ColumnId) -> Option<usize> {
        self.columns.binary_search_by_key(&id, |column| column.id).ok()
    }

    /// How its rows are laid out.
    #[inline]
    pub fn layout(&self) -> &RowLayout {
        &self.layout
    }
}

/// How to bring the rows of one version to the newest.
#[derive(Debug)]
pub(super) struct Upgrade {
    columns: Vec<ColumnHistory>,
}

#[derive(Debug)]
struct ColumnHistory {
    /// Where the old row has the column; if nowhere, it reads as `fill`.
    position: Option<usize>,
    fill: Option<Vec<u8>>,
    /// Every type that it has had since. A value passes through each, as if rewritten at the time.
    types: Vec<Type>,
}

impl Upgrade {
    /// `versions` runs from the rows' version to the newest.
    pub(super) fn new(versions: &[Arc<Schema>]) -> Self {
        let history = |column: &SchemaColumn| {
            let past = || {
                versions
                    .iter()
                    .filter_map(|schema| Some(&schema.columns[schema.position(column.id)?]))
            };
            let mut types: Vec<_> = past().map(|then| then.ty).collect();
            types.dedup();
            let fill = past().next().and_then(|first| first.fill.clone());
            ColumnHistory { position: versions[0].position(column.id), fill, types }
        };
        Self { columns: versions[versions.len() - 1].columns.iter().map(history).collect() }
    }

    /// Appends `row` to `out` in the layout `newest`.
    pub(super) fn apply(
        &self,
        row: RowView<'_>,
        newest: &RowLayout,
        out: &mut Vec<u8>,
    ) -> Result<(), ValueError> {
        let mut writer = newest.writer(out);
        for column in &self.columns {
            match (
                column.position.map_or(column.fill.as_deref(), |position| row.cell(position)),
                &column.types[..],
            ) {
                (Some(cell), [first, _, ..]) => {
                    let mut steps = column.types.array_windows();
                    let value = steps.try_fold(first.decode(cell)?, |value, &[from, to]| {
                        cast(value, from, to, Truncation::Refuse)
                    });
                    writer.push_value(&value?)?;
                }
                (cell, _) => writer.push_cell(cell),
            }
        }
        Ok(())
    }
}
