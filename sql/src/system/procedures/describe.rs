//! `sp_describe_first_result_set`.

use rowtide::types::Type::{self, Bit, Int, NVarChar, SmallInt, Text, TinyInt};
use rowtide::types::{Collation, Value};

use crate::exec::ResultColumn;
use crate::session::{Call, SystemParameter as Parameter, SystemProcedure};
use crate::system::shape::collation_name;
use crate::system::{SYSNAME, TypeFacts, result_column};
use crate::{Error, Result};

pub(super) const PROCEDURE: SystemProcedure = SystemProcedure {
    name: "sp_describe_first_result_set",
    parameters: &[
        Parameter::required("@tsql", Text),
        Parameter::optional("@params", Text),
        Parameter::optional("@browse_information_mode", TinyInt),
    ],
    run,
};

/// A column of the answer, and its value for a described column at its ordinal.
type Fact = (&'static str, Type, fn(&ResultColumn, usize) -> Value<'static>);

/// A fact that is not known of a result.
const fn null(name: &'static str, ty: Type) -> Fact {
    (name, ty, |_, _| Value::Null)
}

const fn never(name: &'static str) -> Fact {
    (name, Bit, |_, _| false.into())
}

const FACTS: &[Fact] = &[
    never("is_hidden"),
    ("column_ordinal", Int, |_, ordinal| ordinal.into()),
    ("name", SYSNAME, |c, _| (!c.name.is_empty()).then(|| c.name.clone()).into()),
    ("is_nullable", Bit, |c, _| c.nullable.into()),
    ("system_type_id", Int, |c, _| TypeFacts::from(c.ty).id.into()),
    ("system_type_name", NVarChar(256), |c, _| match c.ty {
        Type::RowVersion => TypeFacts::from(c.ty).name.into(),
        ty => ty.to_string().into(),
    }),
    ("max_length", SmallInt, |c, _| TypeFacts::from(c.ty).max_length.into()),
    ("precision", TinyInt, |c, _| TypeFacts::from(c.ty).precision.into()),
    ("scale", TinyInt, |c, _| TypeFacts::from(c.ty).scale.into()),
    ("collation_name", SYSNAME, |c, _| collation_name(c.ty, c.collation).into()),
    null("user_type_id", Int),
    null("user_type_database", SYSNAME),
    null("user_type_schema", SYSNAME),
    null("user_type_name", SYSNAME),
    null("assembly_qualified_type_name", NVarChar(4000)),
    null("xml_collection_id", Int),
    null("xml_collection_database", SYSNAME),
    null("xml_collection_schema", SYSNAME),
    null("xml_collection_name", SYSNAME),
    never("is_xml_document"),
    ("is_case_sensitive", Bit, |c, _| {
        let is_text = collation_name(c.ty, c.collation).is_some();
        (c.ty == Type::Xml || is_text && c.collation != Collation::CaseInsensitive).into()
    }),
    never("is_fixed_length_clr_type"),
    null("source_server", SYSNAME),
    null("source_database", SYSNAME),
    null("source_schema", SYSNAME),
    null("source_table", SYSNAME),
    null("source_column", SYSNAME),
    null("is_identity_column", Bit),
    null("is_part_of_unique_key", Bit),
    null("is_updateable", Bit),
    null("is_computed_column", Bit),
    never("is_sparse_column_set"),
    null("ordinal_in_order_by_list", SmallInt),
    null("order_by_is_descending", Bit),
    null("order_by_list_length", SmallInt),
    null("tds_type_id", Int),
    null("tds_length", Int),
    null("tds_collation_id", Int),
    null("tds_collation_sort_id", TinyInt),
];

fn run(call: &mut Call<'_, '_>) -> Result<()> {
    if call.int(2).is_some_and(|mode| mode != 0) {
        return Err(Error::unsupported("a @browse_information_mode other than 0"));
    }
    let [batch, declarations] = [0, 1].map(|place| call.text(place).unwrap_or_default().to_owned());
    let described = call.first_result_set(&batch, &declarations)?;
    let row = |(column, ordinal)| FACTS.iter().map(|(.., fact)| fact(column, ordinal)).collect();
    let columns: Vec<_> = FACTS.iter().map(|&(name, ty, _)| result_column(name, ty)).collect();
    call.result(&columns, &described.iter().zip(1..).map(row).collect::<Vec<_>>())
}
