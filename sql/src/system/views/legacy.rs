//! The system tables of SQL Server 2000, which install scripts still consult.

use super::columns::types;
use super::principals::{sid, visible};
use super::server::COMPATIBILITY_LEVEL;
use crate::ddl;
use crate::system::{RowSet, View, rowset};

pub(super) const VIEWS: &[View] = &[
    View::sys("sysobjects", SYSOBJECTS),
    View::sys("syscolumns", SYSCOLUMNS),
    View::sys("sysindexes", SYSINDEXES),
    View::sys("systypes", SYSTYPES),
    View::sys("sysusers", SYSUSERS),
    View::sys("sysdatabases", SYSDATABASES),
];

const SYSOBJECTS: RowSet = rowset!(|q| o in q.objects()? =>
    name: SYSNAME = &o.name.table,
    id: Int = o.id,
    xtype: Char(2) = o.kind.code,
    uid: SmallInt = o.schema_id,
    parent_obj: Int = o.parent_id(),
    crdate: DateTime = o.created,
    type: Char(2) = if o.key().is_some() { "K" } else { o.kind.code },
    sysstat: SmallInt = o.kind.sysstat,
    refdate: DateTime = o.created,
    category: Int = if o.is_shipped() { 2 } else { 0 },
);

const SYSCOLUMNS: RowSet = rowset!(|q| o in q.objects()?, c in o.columns(q)? =>
    name: SYSNAME = &c.def.name,
    id: Int = o.id,
    xtype: TinyInt = c.facts.id,
    xusertype: Int = c.user_type_id(q)?,
    length: SmallInt = c.facts.max_length,
    xprec: TinyInt = c.facts.precision,
    xscale: TinyInt = c.facts.scale,
    colid: SmallInt = c.id,
    cdefault: Int = c.default_id,
    colorder: SmallInt = c.id,
    iscomputed: Int = c.def.computed.is_some(),
    isnullable: Int = c.def.nullable,
    collation: SYSNAME = c.collation_name(),
);

const SYSINDEXES: RowSet = rowset!(|q| o in q.objects_of(&["U"])?, (id, index) in o.heap_and_indexes() =>
    id: Int = o.id,
    indid: SmallInt = id,
    rowcnt: BigInt = o.count_rows(q)?,
    name: SYSNAME = index.as_ref().map(|index| &index.name),
    rows: Int = o.count_rows(q)?,
);

const SYSTYPES: RowSet = rowset!(|q| t in types(q)? =>
    name: SYSNAME = &t.name,
    xtype: TinyInt = t.facts.id,
    xusertype: Int = t.id,
    length: SmallInt = t.facts.max_length,
    xprec: TinyInt = t.facts.precision,
    xscale: TinyInt = t.facts.scale,
    uid: SmallInt = t.schema_id,
    allownulls: Bit = t.nullable,
);

const SYSUSERS: RowSet = rowset!(|q| p in visible(q, q.database)? =>
    uid: Int = p.id.0,
    name: SYSNAME = &p.name,
    createdate: DateTime = p.created,
    issqluser: Int = !p.is_role(),
    issqlrole: Int = p.is_role(),
);

const SYSDATABASES: RowSet = rowset!(|q| database in ddl::databases(q.catalog)? =>
    name: SYSNAME = &database.name,
    dbid: SmallInt = database.id,
    sid: VarBinary(85) = sid(database.owner),
    crdate: DateTime = database.created,
    cmptlevel: TinyInt = COMPATIBILITY_LEVEL,
);
