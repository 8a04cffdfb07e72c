//! The permissions that can be granted, and what each applies to.

use std::fmt;

use rkyv::{Archive, Deserialize, Serialize};

use super::Target;

macro_rules! permissions {
    ($($variant:ident $name:literal on $($target:ident)|+;)+) => {
        /// A right. The order of the variants is part of the stored format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
        pub(crate) enum Permission { $($variant),+ }

        impl Permission {
            const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in `GRANT`.
            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// Whether it can be granted on a target of that sort.
            pub(super) fn applies_to(self, target: &Target) -> bool {
                match self { $(Self::$variant => matches!(target, $(Target::$target { .. })|+)),+ }
            }
        }
    };
}

permissions! {
    Select "SELECT" on Object | Schema | Database;
    Insert "INSERT" on Object | Schema | Database;
    Update "UPDATE" on Object | Schema | Database;
    Delete "DELETE" on Object | Schema | Database;
    Execute "EXECUTE" on Object | Schema | Database;
    References "REFERENCES" on Object | Schema | Database;
    Alter "ALTER" on Object | Schema | Database;
    Control "CONTROL" on Object | Schema | Database;
    ViewDefinition "VIEW DEFINITION" on Object | Schema | Database;
    Impersonate "IMPERSONATE" on Principal;
    Connect "CONNECT" on Database;
    ViewDatabaseState "VIEW DATABASE STATE" on Database;
    CreateTable "CREATE TABLE" on Database;
    CreateView "CREATE VIEW" on Database;
    CreateProcedure "CREATE PROCEDURE" on Database;
    CreateFunction "CREATE FUNCTION" on Database;
    CreateType "CREATE TYPE" on Database;
    CreateSchema "CREATE SCHEMA" on Database;
    CreateRole "CREATE ROLE" on Database;
    AlterAnySchema "ALTER ANY SCHEMA" on Database;
    AlterAnyUser "ALTER ANY USER" on Database;
    AlterAnyRole "ALTER ANY ROLE" on Database;
    ConnectSql "CONNECT SQL" on Server;
    ViewServerState "VIEW SERVER STATE" on Server;
    ViewAnyDefinition "VIEW ANY DEFINITION" on Server;
    CreateAnyDatabase "CREATE ANY DATABASE" on Server;
    AlterAnyLogin "ALTER ANY LOGIN" on Server;
}

impl Permission {
    /// The permission of that name, in any case. The narrower forms of SQL Server 2022 that
    /// guard the same views here are synonyms.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase().replace(" PERFORMANCE STATE", " STATE");
        Self::ALL.iter().copied().find(|permission| permission.name() == name)
    }

    /// Whether using it changes rows.
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Insert | Self::Update | Self::Delete)
    }

    /// Whether an ownership chain stands in for it.
    pub(super) fn is_chained(self) -> bool {
        self.writes() || matches!(self, Self::Select | Self::Execute)
    }

    /// Whether it can be granted column by column.
    pub(super) fn takes_columns(self) -> bool {
        matches!(self, Self::Select | Self::Update | Self::References)
    }

    /// Whether `ALTER` on the database includes it.
    pub(super) fn alters_database(self) -> bool {
        self.applies_to(&Target::Database)
            && ["CREATE", "ALTER"].iter().any(|verb| self.name().starts_with(verb))
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
