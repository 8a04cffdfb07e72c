//! The functions that take the name of a property. One that they do not know gives NULL.
//!
//! SQL Server gives some of these as `sql_variant`. Here those are text, which converts to a
//! number wherever it meets one.

use rowtide::IndexKind;
use rowtide::types::Type::Int;
use rowtide::types::Value;

use super::names::{column, database, numbered};
use crate::Result;
use crate::ddl::records::same_name;
use crate::session::{PRODUCT_VERSION, SERVER_NAME};
use crate::system::shape::DEFAULT_COLLATION;
use crate::system::views::server::{ACCESS, RECOVERY, STATE, chosen, is_read_only};
use crate::system::{Builtin, Inquiry, SYSNAME};

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new("SERVERPROPERTY", &[SYSNAME], SYSNAME, of_server),
    Builtin::new("DATABASEPROPERTYEX", &[SYSNAME, SYSNAME], SYSNAME, of_database),
    Builtin::new("OBJECTPROPERTY", &[Int, SYSNAME], Int, of_object),
    Builtin::new("OBJECTPROPERTYEX", &[Int, SYSNAME], SYSNAME, |q| match property(q).as_str() {
        "basetype" => Ok(numbered(q)?.map(|object| format!("{:2}", object.kind.code)).into()),
        _ => of_object(q),
    }),
    Builtin::new("FULLTEXTSERVICEPROPERTY", &[SYSNAME], Int, |q| {
        Ok((property(q) == "isfulltextinstalled").then_some(0).into())
    }),
    Builtin::new("COLUMNPROPERTY", &[Int, SYSNAME, SYSNAME], Int, of_column),
    Builtin::new("INDEXPROPERTY", &[Int, SYSNAME, SYSNAME], Int, of_index),
];

/// The last argument, in lower case.
fn property(q: &Inquiry<'_>) -> String {
    q.arguments.last().and_then(Value::as_text).unwrap_or_default().trim_end().to_ascii_lowercase()
}

fn of_server(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let part = |place| PRODUCT_VERSION.split('.').nth(place).into();
    Ok(match property(q).as_str() {
        "productversion" => PRODUCT_VERSION.into(),
        "productmajorversion" => part(0),
        "productminorversion" => part(1),
        "productbuild" => part(2),
        "productlevel" => "RTM".into(),
        // Clients take the third engine edition to have every feature, capture among them.
        "engineedition" => 3.into(),
        "edition" => "Rowtide (Developer Edition compatible)".into(),
        "servername" | "machinename" | "computernamephysicalnetbios" => SERVER_NAME.into(),
        "collation" => DEFAULT_COLLATION.into(),
        "lcid" => 1033.into(),
        "processid" => std::process::id().into(),
        "isclustered"
        | "ishadrenabled"
        | "isintegratedsecurityonly"
        | "issingleuser"
        | "isfulltextinstalled"
        | "islocaldb"
        | "isxtpsupported" => 0.into(),
        _ => Value::Null,
    })
}

fn of_database(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let Some(database) = database(q)? else { return Ok(Value::Null) };
    Ok(match property(q).as_str() {
        "collation" => DEFAULT_COLLATION.into(),
        "lcid" => 1033.into(),
        "status" => chosen(&database, STATE).1.into(),
        "recovery" => chosen(&database, RECOVERY).1.into(),
        "useraccess" => chosen(&database, ACCESS).1.into(),
        "updateability" if is_read_only(q, &database) => "READ_ONLY".into(),
        "updateability" => "READ_WRITE".into(),
        "isautoclose" | "isautoshrink" | "isinstandby" | "ispublished" | "issubscribed"
        | "ismergepublished" | "isfulltextenabled" => 0.into(),
        _ => Value::Null,
    })
}

fn of_object(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let Some(object) = numbered(q)? else { return Ok(Value::Null) };
    let is = |kinds: &[&str]| kinds.contains(&object.kind.code).into();
    let of_table = |holds: bool| (object.kind.code == "U").then_some(holds).into();
    let has_index = |kind| object.indexes().iter().any(|(_, index)| index.kind == kind);
    let table = object.table();
    Ok(match property(q).as_str() {
        "istable" | "isusertable" => is(&["U"]),
        "isview" => is(&["V"]),
        "isprocedure" => is(&["P"]),
        "isscalarfunction" => is(&["FN"]),
        "isinlinefunction" | "istablefunction" => is(&["IF"]),
        "isconstraint" => is(&["PK", "UQ", "F", "C", "D"]),
        "isprimarykey" => is(&["PK"]),
        "isuniquecnst" => is(&["UQ"]),
        "isforeignkey" => is(&["F"]),
        "ischeckcnst" => is(&["C"]),
        "isdefaultcnst" => is(&["D"]),
        "istrigger" | "issystemtable" | "isrule" | "isdefault" | "isencrypted" => false.into(),
        "isschemabound" => object.module().map(|module| module.bound_to.is_some()).into(),
        "ismsshipped" => object.is_shipped().into(),
        "schemaid" => object.schema_id.into(),
        "tablehasprimarykey" => of_table(has_index(IndexKind::PrimaryKey)),
        "tablehasuniquecnst" => of_table(has_index(IndexKind::UniqueConstraint)),
        "tablehasindex" => of_table(!object.indexes().is_empty()),
        "tablehasclustindex" => of_table(object.indexes().iter().any(|(_, own)| own.clustered)),
        "tablehasidentity" => of_table(table.is_some_and(|own| own.identity_position().is_some())),
        "tablehasforeignkey" => of_table(table.is_some_and(|own| !own.foreign_keys().is_empty())),
        "tablehascheckcnst" => of_table(table.is_some_and(|own| !own.checks().is_empty())),
        "tablehasforeignref" => {
            of_table(table.is_some_and(|own| q.catalog.references_to(own).next().is_some()))
        }
        _ => Value::Null,
    })
}

fn of_column(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let Some(column) = column(q, numbered(q)?)? else { return Ok(Value::Null) };
    let facts = column.facts;
    Ok(match property(q).as_str() {
        "columnid" => column.id.into(),
        "ordinal" => column.ordinal.into(),
        "allowsnull" => column.def.nullable.into(),
        "isidentity" => column.def.identity.is_some().into(),
        "iscomputed" => column.def.computed.is_some().into(),
        "precision" => facts.characters().unwrap_or(facts.precision.into()).into(),
        "scale" => facts.numeric_scale().or(facts.datetime_precision()).into(),
        "charmaxlen" => facts.characters().into(),
        "isrowguidcol" | "issparse" | "iscolumnset" | "ishidden" | "generatedalwaystype" => {
            0.into()
        }
        _ => Value::Null,
    })
}

fn of_index(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let indexes = numbered(q)?.map(|object| object.indexes()).unwrap_or_default();
    let found =
        indexes.iter().find(|(_, own)| q.text(1).is_some_and(|name| same_name(name, &own.name)));
    let Some((id, index)) = found else { return Ok(Value::Null) };
    Ok(match property(q).as_str() {
        "indexid" => (*id).into(),
        "isclustered" => index.clustered.into(),
        "isunique" => index.is_unique().into(),
        "isdisabled" | "ishypothetical" | "isstatistics" | "iscolumnstore" => 0.into(),
        _ => Value::Null,
    })
}
