//! Columns, parameters, types and indexes.

use rowtide::IndexKind;
use rowtide::cdc::Instance;
use rowtide::types::Value::Null;
use rowtide::types::{Collation, Type};

use crate::security::PrincipalId;
use crate::syntax::ast::ModuleBody;
use crate::syntax::parse_module;
use crate::system::listing::Listed;
use crate::system::shape::{ListedColumn, collation_name};
use crate::system::{Inquiry, ListedIndex, RowSet, SYSNAME, TypeFacts, View, rowset};
use crate::{Result, ddl};

/// Declares a view with the columns of `sys.columns`, then its own.
macro_rules! column_rowset {
    (|$q:ident| $o:ident in $objects:expr, $c:ident $(, $item:pat in $source:expr)* => $($own:tt)*) => {
        rowset!(|$q| $o in $objects, $c in $o.columns($q)? $(, $item in $source)* =>
            object_id: Int = $o.id,
            name: SYSNAME = &$c.def.name,
            column_id: Int = $c.id,
            system_type_id: TinyInt = $c.facts.id,
            user_type_id: Int = $c.user_type_id($q)?,
            max_length: SmallInt = $c.facts.max_length,
            precision: TinyInt = $c.facts.precision,
            scale: TinyInt = $c.facts.scale,
            collation_name: SYSNAME = $c.collation_name(),
            is_nullable: Bit = $c.def.nullable,
            is_ansi_padded: Bit = $c.def.ty.length().is_some(),
            is_rowguidcol: Bit = false,
            is_identity: Bit = $c.def.identity.is_some(),
            is_computed: Bit = $c.def.computed.is_some(),
            is_filestream: Bit = false,
            is_replicated: Bit = is_captured($q, &$o, &$c)?,
            is_xml_document: Bit = false,
            xml_collection_id: Int = 0,
            default_object_id: Int = $c.default_id,
            rule_object_id: Int = 0,
            is_sparse: Bit = false,
            is_column_set: Bit = false,
            generated_always_type: TinyInt = 0,
            encryption_type: Int = Null,
            is_hidden: Bit = false,
            is_masked: Bit = false,
            $($own)*
        )
    };
}

pub(super) const VIEWS: &[View] = &[
    View::sys("columns", column_rowset!(|q| o in q.objects()?, c =>)),
    View::sys("all_columns", column_rowset!(|q| o in q.all_objects()?, c =>)),
    View::sys("identity_columns", IDENTITY_COLUMNS),
    View::sys("computed_columns", COMPUTED_COLUMNS),
    View::sys("parameters", PARAMETERS),
    View::sys("types", TYPES),
    View::sys("indexes", INDEXES),
    View::sys("index_columns", INDEX_COLUMNS),
    View::sys("partitions", PARTITIONS),
];

fn is_captured(q: &Inquiry<'_>, object: &Listed, column: &ListedColumn) -> Result<bool> {
    let Some(table) = q.catalog.table(&object.name) else { return Ok(false) };
    let instances = Instance::of_table(q.catalog, table.id())?;
    Ok(instances.iter().flat_map(Instance::columns).any(|captured| captured.id.get() == column.id))
}

const IDENTITY_COLUMNS: RowSet = column_rowset!(|q| o in q.objects_of(&["U"])?, c, identity in c.def.identity =>
    seed_value: BigInt = identity.seed,
    increment_value: BigInt = identity.step,
    last_value: BigInt = o.last_identity(q),
    is_not_for_replication: Bit = false,
);

const COMPUTED_COLUMNS: RowSet = column_rowset!(|q| o in q.objects_of(&["U"])?, c, formula in &c.def.computed =>
    definition: Text = o.reveal(q, Some(formula))?,
    uses_database_collation: Bit = true,
    is_persisted: Bit = true,
);

/// A parameter, or as number 0 the result of a scalar function.
struct Parameter {
    id: u32,
    name: String,
    facts: TypeFacts,
    is_output: bool,
}

fn parameters(q: &Inquiry<'_>, object: &Listed) -> Result<Vec<Parameter>> {
    let Some(module) = object.module() else { return Ok(Vec::new()) };
    let (parsed, inside) = (parse_module(&module.text)?, q.caller.inside(q.catalog, module)?);
    let result = match &parsed.body {
        ModuleBody::ScalarFunction(ty, _) => Some((0, "", ty, true)),
        _ => None,
    };
    let declared = (1..).zip(&parsed.parameters);
    let declared = declared.map(|(id, own)| (id, own.name.as_str(), &own.ty, own.output));
    // A parameter whose alias type has been dropped is left out.
    let resolved = result.into_iter().chain(declared).filter_map(|(id, name, ty, is_output)| {
        let facts = ddl::resolve_type(q.catalog, &inside, ty).ok()?.into();
        Some(Parameter { id, name: name.to_owned(), facts, is_output })
    });
    Ok(resolved.collect())
}

const PARAMETERS: RowSet = rowset!(|q| o in q.objects()?, p in parameters(q, &o)? =>
    object_id: Int = o.id,
    name: SYSNAME = &p.name,
    parameter_id: Int = p.id,
    system_type_id: TinyInt = p.facts.id,
    user_type_id: Int = p.facts.id,
    max_length: SmallInt = p.facts.max_length,
    precision: TinyInt = p.facts.precision,
    scale: TinyInt = p.facts.scale,
    is_output: Bit = p.is_output,
    is_cursor_ref: Bit = false,
    has_default_value: Bit = false,
    is_readonly: Bit = false,
);

/// A row of `sys.types`.
pub(in crate::system) struct ListedType {
    pub id: u32,
    pub name: String,
    pub schema_id: u32,
    pub facts: TypeFacts,
    pub nullable: bool,
}

pub(in crate::system) fn types(q: &Inquiry<'_>) -> Result<Vec<ListedType>> {
    let system = |id, name: &str, facts, nullable| ListedType {
        id,
        name: name.to_owned(),
        schema_id: PrincipalId::SYS.0,
        facts,
        nullable,
    };
    let built_in = TypeFacts::built_in().into_iter();
    let mut all: Vec<_> = built_in
        .map(|own| system(own.id.into(), own.name, own, own.ty != Type::RowVersion))
        .collect();
    all.push(system(TypeFacts::SYSNAME_ID, "sysname", SYSNAME.into(), false));
    for alias in ddl::alias_types(q.catalog, q.database)? {
        let schema = ddl::schema(q.catalog, q.database, &alias.name.schema)?;
        let listed = system(alias.id, &alias.name.table, alias.ty.into(), alias.nullable);
        all.push(ListedType { schema_id: schema.map_or(0, |schema| schema.id), ..listed });
    }
    Ok(all)
}

const TYPES: RowSet = rowset!(|q| t in types(q)? =>
    name: SYSNAME = &t.name,
    system_type_id: TinyInt = t.facts.id,
    user_type_id: Int = t.id,
    schema_id: Int = t.schema_id,
    principal_id: Int = Null,
    max_length: SmallInt = t.facts.max_length,
    precision: TinyInt = t.facts.precision,
    scale: TinyInt = t.facts.scale,
    collation_name: SYSNAME =
        collation_name(t.facts.ty, Collation::CaseInsensitive),
    is_nullable: Bit = t.nullable,
    is_user_defined: Bit = t.id > TypeFacts::SYSNAME_ID,
    is_assembly_type: Bit = false,
    default_object_id: Int = 0,
    rule_object_id: Int = 0,
    is_table_type: Bit = false,
);

fn is_of_kind(index: Option<&ListedIndex>, kind: IndexKind) -> bool {
    index.is_some_and(|index| index.kind == kind)
}

const INDEXES: RowSet = rowset!(|q| o in q.objects_of(&["U"])?, (id, index) in o.heap_and_indexes() =>
    object_id: Int = o.id,
    name: SYSNAME = index.as_ref().map(|index| &index.name),
    index_id: Int = id,
    type: TinyInt = id.min(2),
    type_desc: NVarChar(60) = ["HEAP", "CLUSTERED", "NONCLUSTERED"][id.min(2) as usize],
    is_unique: Bit = index.as_ref().is_some_and(ListedIndex::is_unique),
    data_space_id: Int = 1,
    ignore_dup_key: Bit = false,
    is_primary_key: Bit = is_of_kind(index.as_ref(), IndexKind::PrimaryKey),
    is_unique_constraint: Bit = is_of_kind(index.as_ref(), IndexKind::UniqueConstraint),
    fill_factor: TinyInt = 0,
    is_padded: Bit = false,
    is_disabled: Bit = false,
    is_hypothetical: Bit = false,
    allow_row_locks: Bit = true,
    allow_page_locks: Bit = true,
    has_filter: Bit = is_of_kind(index.as_ref(), IndexKind::UniqueUnlessNull),
    filter_definition: Text = index.as_ref().map(|index| o.filter(q, index)).transpose()?,
);

const INDEX_COLUMNS: RowSet = rowset!(|q|
    o in q.objects_of(&["U"])?, (id, index) in o.indexes(), (place, column) in (1..).zip(index.columns)
=>
    object_id: Int = o.id,
    index_id: Int = id,
    index_column_id: Int = place,
    column_id: Int = column,
    key_ordinal: TinyInt = place,
    partition_ordinal: TinyInt = 0,
    is_descending_key: Bit = false,
    is_included_column: Bit = false,
);

const PARTITIONS: RowSet = rowset!(|q|
    o in q.objects_of(&["U"])?, mut counted in [None], (id, _) in o.heap_and_indexes()
=>
    partition_id: BigInt = o.id << 16 | i64::from(id),
    object_id: Int = o.id,
    index_id: Int = id,
    partition_number: Int = 1,
    hobt_id: BigInt = o.id << 16 | i64::from(id),
    rows: BigInt = *counted.insert(counted.map_or_else(|| o.count_rows(q), Ok)?),
    data_compression: TinyInt = 0,
    data_compression_desc: NVarChar(60) = "NONE",
);
