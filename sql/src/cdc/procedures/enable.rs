//! Enabling and disabling capture, for a database and for a table.

use rowtide::cdc::{self, Enabled, NetChanges, Outcome};
use rowtide::types::Type::{Bit, Text};
use rowtide::types::Value;
use rowtide::{CaptureOptions, TableName};

use super::jobs::report_started;
use super::{arguments, edit, flag, require_manager};
use crate::cdc::{Object, SCHEMA, metadata};
use crate::ddl::records::same_name;
use crate::ddl::{self, Ddl};
use crate::security::{self, Target};
use crate::session::{Call, SystemParameter as Parameter, SystemProcedure};
use crate::system::SYSNAME;
use crate::{Ends, Error, Result};

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure { name: "sp_cdc_enable_db", parameters: &[], run: enable_database },
    SystemProcedure { name: "sp_cdc_disable_db", parameters: &[], run: disable_database },
    SystemProcedure {
        name: "sp_cdc_enable_table",
        parameters: &[
            Parameter::required("@source_schema", SYSNAME),
            Parameter::required("@source_name", SYSNAME),
            Parameter::optional("@capture_instance", SYSNAME),
            Parameter::optional("@supports_net_changes", Bit),
            Parameter::required("@role_name", SYSNAME),
            Parameter::optional("@index_name", SYSNAME),
            Parameter::optional("@captured_column_list", Text),
            Parameter::optional("@filegroup_name", SYSNAME),
            Parameter::optional("@allow_partition_switch", Bit).also("@partition_switch"),
            Parameter::optional("@enable_extended_ddl_handling", Bit),
        ],
        run: enable_table,
    },
    SystemProcedure {
        name: "sp_cdc_disable_table",
        parameters: &[
            Parameter::required("@source_schema", SYSNAME),
            Parameter::required("@source_name", SYSNAME),
            Parameter::required("@capture_instance", SYSNAME),
        ],
        run: disable_table,
    },
];

/// Gives a procedure's own number to a failure that is no refusal of capture's. One that ends the
/// transaction, such as a conflict, keeps its number, by which callers know to try again.
fn wrapping(number: u32) -> impl Fn(Error) -> Error {
    move |cause| match cause.number() {
        22800..23000 => cause,
        _ if cause.ends() > Ends::Scope => cause,
        inner => Error::new(
            number,
            format!("Nothing was changed, because of error {inner}: {}", cause.text()),
        ),
    }
}

fn require_sysadmin(call: &Call<'_, '_>) -> Result<()> {
    if call.caller().is_sysadmin(&call.catalog())? {
        return Ok(());
    }
    Err(Error::new(22902, "Only a member of sysadmin may do this."))
}

fn enable_database(call: &mut Call<'_, '_>) -> Result<()> {
    require_sysadmin(call)?;
    let outcome = edit(call, |ddl, database| {
        let name_is_taken = ddl::schema(ddl.catalog(), database, SCHEMA)?.is_some()
            || security::principal(ddl.catalog(), database, SCHEMA)?.is_some();
        let outcome = ddl.store.cdc().enable_database(ddl.tx, database)?;
        if outcome == Outcome::Done && name_is_taken {
            let text =
                "Capture needs the name cdc, which a user or schema here has; drop or rename that.";
            return Err(Error::new(22906, text));
        }
        Ok(outcome)
    });
    if outcome.map_err(wrapping(22830))? == Outcome::Unchanged {
        let database = call.caller().database();
        call.message(22905, format!("Change data capture is already enabled in '{database}'."))?;
    }
    Ok(())
}

fn disable_database(call: &mut Call<'_, '_>) -> Result<()> {
    require_sysadmin(call)?;
    let outcome = edit(call, |ddl, database| {
        if cdc::is_enabled(ddl.catalog(), database) {
            vacate_schema(ddl, database)?;
        }
        Ok(ddl.store.cdc().disable_database(ddl.tx, database)?)
    });
    if outcome.map_err(wrapping(22831))? == Outcome::Unchanged {
        let database = call.caller().database();
        call.message(22901, format!("Change data capture is not enabled in '{database}'."))?;
    }
    Ok(())
}

/// Forgets what was granted on the schema `cdc` and its objects, which must all be capture's.
fn vacate_schema(ddl: &mut Ddl<'_>, database: &str) -> Result<()> {
    let objects = ddl::objects(ddl.catalog(), database)?;
    if let Some(own) = objects.iter().find(|own| same_name(&own.name().schema, SCHEMA)) {
        let text =
            format!("The schema cdc holds '{}'; drop or transfer it first.", own.name().table);
        return Err(Error::new(3729, text));
    }
    for object in Object::all(ddl.catalog(), database)? {
        security::forget_target(ddl.tx, database, &Target::Object(object.id()))?;
    }
    security::forget_target(ddl.tx, database, &Target::schema(SCHEMA))
}

/// NULL is refused as an empty name is.
fn source(database: &str, schema: &Value<'_>, table: &Value<'_>) -> TableName {
    TableName::new(
        database,
        schema.as_text().unwrap_or_default(),
        table.as_text().unwrap_or_default(),
    )
}

fn enable_table(call: &mut Call<'_, '_>) -> Result<()> {
    require_manager(call)?;
    let [schema, table, instance, net, role, index, columns, filegroup, switch, extended_ddl] =
        arguments(call);
    if flag(&extended_ddl) == Some(true) {
        return Err(Error::new(22874, "Extended DDL handling is not available; leave it at 0."));
    }
    let mut options = CaptureOptions::sql_server().net_changes(match flag(&net) {
        None => NetChanges::IfKeyed,
        Some(true) => NetChanges::On,
        Some(false) => NetChanges::Off,
    });
    type Setter = fn(CaptureOptions, String) -> CaptureOptions;
    let named: [(_, Setter); 4] = [
        (&instance, CaptureOptions::name),
        (&role, CaptureOptions::role),
        (&index, CaptureOptions::index),
        (&filegroup, CaptureOptions::filegroup),
    ];
    for (name, set) in named {
        if let Some(name) = name.as_text() {
            options = set(options, name.to_owned());
        }
    }
    // A list that does not parse is passed on as an empty one, so that it is refused in its turn.
    let list = columns.as_text().map(|list| cdc::parse_column_list(list).map_err(Error::from));
    if let Some(list) = &list {
        options = options.columns(list.as_deref().unwrap_or_default());
    }

    let enabled = edit(call, |ddl, database| {
        let name = source(database, &schema, &table);
        let own = Object::find(ddl.catalog(), database, &name.schema, &name.table)?;
        if own.is_some_and(|own| !own.is_function()) {
            let text = format!("{name} is a table of capture's own, and cannot be captured.");
            return Err(Error::new(22974, text));
        }
        match (ddl.store.cdc().enable_table(ddl.tx, &name, &options), &list) {
            (Err(cdc::Error::MalformedColumnList { .. }), Some(Err(cause))) => Err(cause.clone()),
            (enabled, _) => furnish(ddl, enabled?),
        }
    });
    let Enabled { started_jobs, .. } = enabled.map_err(wrapping(22832))?;
    if flag(&switch) == Some(false) {
        call.message(22857, "The table is not partitioned, so @allow_partition_switch stays 1.")?;
    }
    started_jobs.iter().try_for_each(|job| report_started(call, job))
}

/// Adds what T-SQL gives a new instance: names for its objects, and its gating role.
fn furnish(ddl: &mut Ddl<'_>, enabled: Enabled) -> Result<Enabled> {
    let instance = &enabled.instance;
    for object in Object::of_instance(instance.clone()) {
        let name = object.name(instance.database());
        if ddl::object(ddl.catalog(), &name)?.is_some() {
            return Err(Error::new(
                2714,
                format!("The database already has an object named {name}."),
            ));
        }
    }
    if let Some(role) = instance.role() {
        security::ensure_role(ddl, role)?;
    }
    metadata::keep_job_table(ddl.tx);
    Ok(enabled)
}

fn disable_table(call: &mut Call<'_, '_>) -> Result<()> {
    require_manager(call)?;
    let [schema, table, instance] = arguments(call);
    let instance =
        Some(instance.as_text().unwrap_or_default()).filter(|name| !same_name(name, "all"));
    edit(call, |ddl, database| {
        Ok(ddl.store.cdc().disable_table(ddl.tx, &source(database, &schema, &table), instance)?)
    })
    .map_err(wrapping(22833))
}
