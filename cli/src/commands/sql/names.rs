//! The names that the shell completes, and that are offered for a mistyped one.

use rowtide::cdc::Instance;
use rowtide::types::{fold_name, same_name};
use rowtide::{Store, Value};
use rowtide_io::Suggestion;
use rowtide_sql::{Error, Session, syntax};

const CDC_ROUTINES: [&str; 27] = [
    "fn_cdc_decrement_lsn",
    "fn_cdc_get_column_ordinal",
    "fn_cdc_get_max_lsn",
    "fn_cdc_get_min_lsn",
    "fn_cdc_has_column_changed",
    "fn_cdc_increment_lsn",
    "fn_cdc_is_bit_set",
    "fn_cdc_map_lsn_to_time",
    "fn_cdc_map_time_to_lsn",
    "sp_cdc_add_job",
    "sp_cdc_change_job",
    "sp_cdc_cleanup_change_table",
    "sp_cdc_disable_db",
    "sp_cdc_disable_table",
    "sp_cdc_drop_consumer",
    "sp_cdc_drop_job",
    "sp_cdc_enable_db",
    "sp_cdc_enable_table",
    "sp_cdc_generate_wrapper_function",
    "sp_cdc_get_captured_columns",
    "sp_cdc_get_ddl_history",
    "sp_cdc_help_change_data_capture",
    "sp_cdc_help_jobs",
    "sp_cdc_reset_consumer",
    "sp_cdc_scan",
    "sp_cdc_start_job",
    "sp_cdc_stop_job",
];

const CDC_TABLES: [&str; 5] =
    ["captured_columns", "change_tables", "ddl_history", "index_columns", "lsn_time_mapping"];

/// An object's name, with each part as a statement must spell it.
pub(super) struct Name {
    schema: String,
    name: String,
}

impl Name {
    fn new(schema: &str, name: &str) -> Self {
        Self { schema: syntax::spell_name(schema), name: syntax::spell_name(name) }
    }

    /// How the name is written in full, if it starts as `typed` does, with or without its schema.
    pub(super) fn completing(&self, typed: &str) -> Option<String> {
        let plain = |text: &str| fold_name(&text.replace(['[', ']'], ""));
        let (typed, full) = (plain(typed), self.in_full());
        if plain(&self.name).starts_with(&typed) {
            Some(self.shortest())
        } else {
            plain(&full).starts_with(&typed).then_some(full)
        }
    }

    fn in_full(&self) -> String {
        format!("{}.{}", self.schema, self.name)
    }

    fn shortest(&self) -> String {
        if self.schema == "dbo" { self.name.clone() } else { self.in_full() }
    }
}

/// The tables of a database, and all that change capture adds to it.
pub(super) fn known(store: &Store, database: &str) -> Vec<Name> {
    let (catalog, folded) = (store.catalog(), fold_name(database));
    let tables = catalog
        .tables()
        .map(|table| table.name())
        .filter(|name| fold_name(&name.database) == folded);
    let mut names: Vec<_> = tables.map(|name| Name::new(&name.schema, &name.table)).collect();
    for instance in Instance::in_database(&catalog, database).unwrap_or_default() {
        let instance_name = instance.name();
        let net = instance
            .supports_net_changes()
            .then(|| format!("fn_cdc_get_net_changes_{instance_name}"));
        let own =
            [format!("{instance_name}_CT"), format!("fn_cdc_get_all_changes_{instance_name}")];
        names.extend(own.iter().chain(&net).map(|name| Name::new("cdc", name)));
    }
    names.extend(CDC_TABLES.map(|name| Name::new("cdc", name)));
    names.extend(CDC_ROUTINES.map(|name| Name::new("sys", name)));
    names
}

/// For an error about an unknown name, the known one of its kind that is nearest.
pub(super) fn suggest(store: &Store, database: &str, error: &Error) -> Option<Suggestion> {
    let typed = error.text().split_once('\'')?.1.rsplit_once('\'')?.0;
    let spelled =
        |name: &Name| if typed.contains('.') { name.in_full() } else { name.name.clone() };
    let mut names: Vec<_> = match error.number() {
        208 | 2812 | 4121 => known(store, database).iter().map(spelled).collect(),
        207 => columns(store, database),
        911 => databases(store)?,
        195 => rowtide_sql::function_names().map(str::to_owned).collect(),
        _ => return None,
    };
    names.retain(|name| !same_name(name, typed));
    Some(Suggestion::new(typed, names)).filter(|suggestion| *suggestion != Suggestion::default())
}

/// The columns of all tables of a database: an error does not say which tables its statement reads.
fn columns(store: &Store, database: &str) -> Vec<String> {
    let catalog = store.catalog();
    let tables = catalog.tables().filter(|table| same_name(&table.name().database, database));
    tables.flat_map(|table| table.columns()).map(|column| column.name.clone()).collect()
}

fn databases(store: &Store) -> Option<Vec<String>> {
    let result = Session::new(store).query("SELECT name FROM sys.databases", ()).ok()?;
    let name = |value| if let Value::Text(name) = value { Some(name.to_string()) } else { None };
    Some(result.rows().ok()?.into_iter().flatten().filter_map(name).collect())
}
