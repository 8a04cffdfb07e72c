//! The columns and indexes of a listed object, whatever it is made from.

use rowtide::types::{Collation, Kind, Type};
use rowtide::{ColumnDef, ColumnId, IndexKind, Scan, Table};

use super::listing::{Listed, Source, default_id};
use super::{Inquiry, TypeFacts};
use crate::Result;
use crate::ddl::{self, ModuleKind};
use crate::exec::ResultColumn;
use crate::plan::Plan;
use crate::security::Caller;
use crate::syntax::{parse_module, quote_name};

/// What the default collation, and the one that compares bytes, are called.
pub(super) const DEFAULT_COLLATION: &str = "SQL_Latin1_General_CP1_CI_AS";
const CASE_SENSITIVE_COLLATION: &str = "Latin1_General_100_BIN2";
const BINARY_COLLATION: &str = "Latin1_General_100_BIN2_UTF8";

/// `None` for a type that has no collation.
pub(super) fn collation_name(ty: Type, collation: Collation) -> Option<&'static str> {
    (ty.kind() == Kind::Text && ty != Type::Xml).then_some(match collation {
        Collation::CaseInsensitive => DEFAULT_COLLATION,
        Collation::CaseSensitive => CASE_SENSITIVE_COLLATION,
        Collation::Binary => BINARY_COLLATION,
    })
}

pub(super) struct ListedColumn {
    /// `column_id`, which has a gap where a column was dropped.
    pub id: u32,
    /// Its place, from 1.
    pub ordinal: usize,
    /// The id of its default; 0 if it has none.
    pub default_id: u32,
    pub def: ColumnDef,
    pub facts: TypeFacts,
}

impl ListedColumn {
    pub(super) fn collation_name(&self) -> Option<&'static str> {
        collation_name(self.def.ty, self.def.collation)
    }

    /// The schema and name of its alias type.
    pub(super) fn alias(&self) -> Option<(&str, &str)> {
        self.def.alias_type.as_deref()?.split_once('.')
    }

    pub(super) fn user_type_id(&self, q: &Inquiry<'_>) -> Result<u32> {
        let Some(label) = &self.def.alias_type else { return Ok(self.facts.id.into()) };
        let aliases = ddl::alias_types(q.catalog, q.database)?;
        let declared = aliases.iter().find(|alias| alias.label() == *label);
        Ok(declared.map_or(TypeFacts::SYSNAME_ID, |alias| alias.id))
    }

    pub(super) fn default_definition(&self) -> Option<&String> {
        self.def.default.as_ref().map(|default| &default.sql)
    }
}

pub(crate) struct ListedIndex {
    pub name: String,
    pub kind: IndexKind,
    pub clustered: bool,
    /// By `column_id`.
    pub columns: Vec<u32>,
}

impl ListedIndex {
    pub(super) fn is_unique(&self) -> bool {
        self.kind != IndexKind::Plain
    }
}

/// The name of a table's column.
pub(super) fn column_name(table: &Table, id: ColumnId) -> Option<&str> {
    Some(&table.columns().get(table.schema().position(id)?)?.name)
}

/// The `index_id` of a table's index.
pub(super) fn index_id(table: &Table, id: rowtide::ObjectId) -> Option<u32> {
    let numbered = number_indexes(table.indexes(), |index| index.clustered);
    numbered.into_iter().find(|(_, index)| index.id == id).map(|(number, _)| number)
}

/// The clustered index is number 1, and the others count from 2.
fn number_indexes<T>(
    indexes: impl IntoIterator<Item = T>,
    is_clustered: impl Fn(&T) -> bool,
) -> Vec<(u32, T)> {
    let (clustered, others): (Vec<_>, Vec<_>) = indexes.into_iter().partition(is_clustered);
    let first = if clustered.is_empty() { 2 } else { 1 };
    (first..).zip(clustered.into_iter().chain(others)).collect()
}

impl Listed {
    pub(super) fn columns(&self, q: &Inquiry<'_>) -> Result<Vec<ListedColumn>> {
        let results = match &self.source {
            Source::Table(table) => return Ok(table_columns(table)),
            Source::Capture(object) => object.columns(),
            Source::SystemView(view) => view.rows.result_columns(),
            Source::Module(module) => module_columns(q, module)?,
            Source::Constraint(..) | Source::SystemRoutine => Vec::new(),
        };
        let listed = |(column, ordinal): (ResultColumn, usize)| {
            let ResultColumn { name, ty, nullable, collation } = column;
            let def = ColumnDef { nullable, collation, ..ColumnDef::new(name, ty) };
            ListedColumn { id: ordinal as u32, ordinal, default_id: 0, def, facts: ty.into() }
        };
        Ok(results.into_iter().zip(1..).map(listed).collect())
    }

    /// Its indexes, each with its `index_id`.
    pub(super) fn indexes(&self) -> Vec<(u32, ListedIndex)> {
        let listed = |index: &rowtide::Index| ListedIndex {
            name: index.name.clone(),
            kind: index.kind,
            clustered: index.clustered,
            columns: index.columns.iter().map(|id| id.get()).collect(),
        };
        let indexes = match &self.source {
            Source::Table(table) => table.indexes().iter().map(listed).collect(),
            Source::Capture(object) => object.indexes(),
            _ => Vec::new(),
        };
        number_indexes(indexes, |index| index.clustered)
    }

    /// The condition of an index that leaves out the rows with a NULL in its key.
    pub(super) fn filter(&self, q: &Inquiry<'_>, index: &ListedIndex) -> Result<Option<String>> {
        if index.kind != IndexKind::UniqueUnlessNull {
            return Ok(None);
        }
        let columns = self.columns(q)?.into_iter();
        let keys =
            columns.filter(|column| column.def.nullable && index.columns.contains(&column.id));
        let tests: Vec<_> = keys.map(|key| quote_name(&key.def.name) + " IS NOT NULL").collect();
        Ok(Some(format!("({})", tests.join(" AND "))))
    }

    /// As `sys.indexes` has them: a table with no clustered index has a heap as number 0.
    pub(super) fn heap_and_indexes(&self) -> Vec<(u32, Option<ListedIndex>)> {
        let indexes = self.indexes();
        let heap = indexes.iter().all(|(_, index)| !index.clustered).then_some((0, None));
        heap.into_iter().chain(indexes.into_iter().map(|(id, index)| (id, Some(index)))).collect()
    }

    /// The last value that a table's identity column was given. That of a `#table` is not known.
    pub(super) fn last_identity(&self, q: &Inquiry<'_>) -> Option<i64> {
        q.store().engine().last_identity(q.catalog.table(&self.name)?)
    }

    /// Counts the committed rows of a table, by reading them. A session's `#tables` count as empty.
    pub(super) fn count_rows(&self, q: &Inquiry<'_>) -> Result<usize> {
        let snapshot = q.store().snapshot();
        let table = match (&self.source, snapshot.catalog().table(&self.name)) {
            (Source::Capture(object), _) => return object.count_rows(q),
            (_, Some(table)) => table,
            _ => return Ok(0),
        };
        let (mut cursor, mut count) = (snapshot.cursor(table, Scan::all())?, 0);
        while let Some(page) = snapshot.fetch(&mut cursor, 4096)? {
            q.lookup.host.check_cancelled()?;
            count += page.len();
        }
        Ok(count)
    }
}

fn table_columns(table: &Table) -> Vec<ListedColumn> {
    let listed = |(position, column): (usize, &rowtide::Column)| ListedColumn {
        id: column.id.get(),
        ordinal: position + 1,
        default_id: if column.default.is_some() { default_id(table, position) } else { 0 },
        def: ColumnDef::clone(column),
        facts: column.ty.into(),
    };
    table.columns().iter().enumerate().map(listed).collect()
}

/// A view or function whose query no longer binds has no columns.
fn module_columns(q: &Inquiry<'_>, module: &ddl::Module) -> Result<Vec<ResultColumn>> {
    if !matches!(module.kind, ModuleKind::View | ModuleKind::TableFunction) {
        return Ok(Vec::new());
    }
    let inside = Caller::administrator(&module.name.database).inside(q.catalog, module)?;
    let parsed = parse_module(&module.text)?;
    Ok(Plan::check_module(&parsed, q.lookup.host, q.lookup.catalogs, &inside).unwrap_or_default())
}
