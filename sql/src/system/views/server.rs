//! Databases, their files, and the state of the server.

use rowtide::cdc;
use rowtide::types::Value::Null;

use super::principals::sid;
use crate::ddl::records::same_name;
use crate::ddl::{self, Database};
use crate::security::Permission;
use crate::session::SERVER_NAME;
use crate::system::shape::DEFAULT_COLLATION;
use crate::system::{Inquiry, RowSet, View, rowset};
use crate::{Error, Result};

pub(in crate::system) const COMPATIBILITY_LEVEL: u8 = 150;

pub(super) const VIEWS: &[View] = &[
    View::sys("databases", DATABASES),
    View::sys("filegroups", FILEGROUPS),
    View::sys("database_files", DATABASE_FILES),
    View::sys("dm_server_services", SERVER_SERVICES),
    View::sys("dm_exec_connections", EXEC_CONNECTIONS),
    View::sys("dm_exec_sessions", EXEC_SESSIONS),
    View::sys("dm_hadr_database_replica_states", REPLICA_STATES),
];

/// The values that an option can have, by their numbers. The first is the default.
type Choices = (&'static str, &'static [(u8, &'static str)]);

pub(in crate::system) const ACCESS: Choices =
    ("USER_ACCESS", &[(0, "MULTI_USER"), (1, "SINGLE_USER"), (2, "RESTRICTED_USER")]);
pub(in crate::system) const STATE: Choices = ("STATE", &[(0, "ONLINE"), (6, "OFFLINE")]);
pub(in crate::system) const RECOVERY: Choices =
    ("RECOVERY", &[(1, "FULL"), (2, "BULK_LOGGED"), (3, "SIMPLE")]);

/// An option's value, with its number.
pub(in crate::system) fn chosen(
    database: &Database,
    (option, values): Choices,
) -> (u8, &'static str) {
    let set = values.iter().find(|(_, value)| database.option(option) == Some(value));
    *set.unwrap_or(&values[0])
}

pub(in crate::system) fn is_read_only(q: &Inquiry<'_>, database: &Database) -> bool {
    database.is_read_only() || q.store().engine().options().access == rowtide::Access::ReadOnly
}

const DATABASES: RowSet = rowset!(|q|
    d in ddl::databases(q.catalog)?, holds_log in [q.store().cdc().holds_log(&d.name)]
=>
    name: SYSNAME = &d.name,
    database_id: Int = d.id,
    source_database_id: Int = Null,
    owner_sid: VarBinary(85) = sid(d.owner),
    create_date: DateTime = d.created,
    compatibility_level: TinyInt = COMPATIBILITY_LEVEL,
    collation_name: SYSNAME = DEFAULT_COLLATION,
    user_access: TinyInt = chosen(&d, ACCESS).0,
    user_access_desc: NVarChar(60) = chosen(&d, ACCESS).1,
    is_read_only: Bit = is_read_only(q, &d),
    is_auto_close_on: Bit = false,
    is_auto_shrink_on: Bit = false,
    state: TinyInt = chosen(&d, STATE).0,
    state_desc: NVarChar(60) = chosen(&d, STATE).1,
    is_in_standby: Bit = false,
    snapshot_isolation_state: TinyInt = 1,
    snapshot_isolation_state_desc: NVarChar(60) = "ON",
    is_read_committed_snapshot_on: Bit = true,
    recovery_model: TinyInt = chosen(&d, RECOVERY).0,
    recovery_model_desc: NVarChar(60) = chosen(&d, RECOVERY).1,
    is_trustworthy_on: Bit = false,
    is_db_chaining_on: Bit = false,
    is_published: Bit = false,
    is_subscribed: Bit = false,
    is_merge_published: Bit = false,
    is_distributor: Bit = false,
    is_broker_enabled: Bit = false,
    log_reuse_wait: TinyInt = if holds_log { 6 } else { 0 },
    log_reuse_wait_desc: NVarChar(60) = if holds_log { "REPLICATION" } else { "NOTHING" },
    is_cdc_enabled: Bit = cdc::is_enabled(q.catalog, &d.name),
    is_encrypted: Bit = false,
    replica_id: Uuid = Null,
    group_database_id: Uuid = Null,
    containment: TinyInt = 0,
    containment_desc: NVarChar(60) = "NONE",
    delayed_durability: Int = 0,
    delayed_durability_desc: NVarChar(60) = "DISABLED",
);

/// Each filegroup with its `data_space_id`.
fn filegroups(q: &Inquiry<'_>) -> Vec<(u32, String)> {
    let added = cdc::filegroups(q.catalog, q.database);
    (1..).zip(["PRIMARY".to_owned()].into_iter().chain(added)).collect()
}

const FILEGROUPS: RowSet = rowset!(|q| (id, name) in filegroups(q) =>
    name: SYSNAME = &name,
    data_space_id: Int = id,
    type: Char(2) = "FG",
    type_desc: NVarChar(60) = "ROWS_FILEGROUP",
    is_default: Bit = id == 1,
    is_system: Bit = false,
    is_read_only: Bit = false,
);

const DATABASE_FILES: RowSet = rowset!(|q|
    database in ddl::database(q.catalog, q.database)?,
    (id, (name, filegroup)) in (3..).zip(&database.files)
=>
    file_id: Int = id,
    type: TinyInt = 0,
    type_desc: NVarChar(60) = "ROWS",
    data_space_id: Int =
        filegroups(q).into_iter().find(|(_, own)| same_name(own, filegroup)).map(|(id, _)| id),
    name: SYSNAME = name,
    physical_name: NVarChar(260) = Null,
    state: TinyInt = 0,
    state_desc: NVarChar(60) = "ONLINE",
);

/// Clients look for the Agent by its name, to learn whether jobs can run. Here they always can.
fn services(q: &Inquiry<'_>) -> Result<[String; 2]> {
    if !q.caller.has_on_server(q.catalog, Permission::ViewServerState)? {
        return Err(Error::new(300, "You lack the VIEW SERVER STATE permission.").with_severity(14));
    }
    Ok(["SQL Server", "SQL Server Agent"].map(|service| format!("{service} ({SERVER_NAME})")))
}

const SERVER_SERVICES: RowSet = rowset!(|q| name in services(q)? =>
    servicename: NVarChar(256) = &name,
    startup_type: Int = 2,
    startup_type_desc: NVarChar(256) = "Automatic",
    status: Int = 4,
    status_desc: NVarChar(256) = "Running",
    process_id: Int = std::process::id(),
    last_startup_time: DateTimeOffset(7) = Null,
    service_account: NVarChar(256) = Null,
    filename: NVarChar(256) = Null,
    is_clustered: NVarChar(1) = "N",
    cluster_nodename: NVarChar(256) = Null,
);

// A session sees only itself.

const EXEC_CONNECTIONS: RowSet = rowset!(|q|
    session in [q.lookup.host.session()], address in [session.client().address.as_deref()]
=>
    session_id: Int = session.id(),
    most_recent_session_id: Int = session.id(),
    net_transport: NVarChar(40) = if address.is_some() { "TCP" } else { "Shared memory" },
    protocol_type: NVarChar(40) = "TSQL",
    encrypt_option: NVarChar(40) = Null,
    auth_scheme: NVarChar(40) = "SQL",
    client_net_address: VarChar(48) = address,
    local_net_address: VarChar(48) = Null,
    local_tcp_port: Int = Null,
);

const EXEC_SESSIONS: RowSet = rowset!(|q| session in [q.lookup.host.session()] =>
    session_id: SmallInt = session.id(),
    host_name: SYSNAME = &session.client().host,
    program_name: SYSNAME = &session.client().application,
    login_name: SYSNAME = q.caller.login_name(),
    status: NVarChar(30) = "running",
    is_user_process: Bit = true,
    database_id: SmallInt =
        ddl::database(q.catalog, q.lookup.host.caller().database())?.map(|own| own.id),
    open_transaction_count: Int = session.transaction_count(),
);

const REPLICA_STATES: RowSet = rowset!(
    database_id: Int, group_id: Uuid, replica_id: Uuid, group_database_id: Uuid, is_local: Bit,
    is_primary_replica: Bit, synchronization_state: TinyInt,
    synchronization_state_desc: NVarChar(60), synchronization_health: TinyInt,
    synchronization_health_desc: NVarChar(60), database_state: TinyInt,
    database_state_desc: NVarChar(60), is_suspended: Bit, last_redone_time: DateTime,
    last_commit_time: DateTime, secondary_lag_seconds: BigInt,
);
