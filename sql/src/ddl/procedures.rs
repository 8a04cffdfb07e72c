//! The system procedures that change the catalog. Most are older spellings of statements.

use super::property::{self, Edit};
use super::{Ddl, execute, rename};
use crate::syntax::ast::{
    self, IfMissing, Membership, ObjectKind, ObjectName, Securable, Security,
};
use crate::{Error, Result};

/// A procedure whose parameters are all text.
pub(crate) struct Procedure {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    /// How many of the parameters, from the first, have no default.
    pub required: usize,
    /// Takes a value for each parameter; `None` is NULL.
    pub run: fn(&mut Ddl<'_>, &Arguments) -> Result<()>,
}

type Arguments = [Option<String>];

const fn define(
    name: &'static str,
    parameters: &'static [&'static str],
    required: usize,
    run: fn(&mut Ddl<'_>, &Arguments) -> Result<()>,
) -> Procedure {
    Procedure { name, parameters, required, run }
}

#[rustfmt::skip]
const WITH_VALUE: [&str; 8] =
    ["@name", "@value", "@level0type", "@level0name", "@level1type", "@level1name", "@level2type", "@level2name"];
#[rustfmt::skip]
const WITHOUT_VALUE: [&str; 7] =
    ["@name", "@level0type", "@level0name", "@level1type", "@level1name", "@level2type", "@level2name"];

static PROCEDURES: &[Procedure] = &[
    define("sp_rename", &["@objname", "@newname", "@objtype"], 2, |ddl, given| {
        rename::rename(ddl, &text(given, 0)?, &text(given, 1)?, optional(given, 2).as_deref())
    }),
    define("sp_renamedb", &["@dbname", "@newname"], 2, |ddl, given| {
        rename::rename(ddl, &text(given, 0)?, &text(given, 1)?, Some("DATABASE"))
    }),
    define("sp_changedbowner", &["@loginame", "@map"], 1, |ddl, given| {
        let database = Securable::Database(ddl.caller.database().to_owned());
        secure(ddl, Security::AlterAuthorization(database, text(given, 0)?))
    }),
    define("sp_addrole", &["@rolename", "@ownername"], 1, |ddl, given| {
        secure(ddl, Security::CreateRole(text(given, 0)?, optional(given, 1)))
    }),
    define("sp_droprole", &["@rolename"], 1, |ddl, given| drop(ddl, ObjectKind::Role, given)),
    define("sp_addrolemember", &["@rolename", "@membername"], 2, |ddl, given| {
        member(ddl, Membership::Add, given)
    }),
    define("sp_droprolemember", &["@rolename", "@membername"], 2, |ddl, given| {
        member(ddl, Membership::Drop, given)
    }),
    define("sp_addsrvrolemember", &["@loginame", "@rolename"], 1, |ddl, given| {
        server_member(ddl, Membership::Add, given)
    }),
    define("sp_dropsrvrolemember", &["@loginame", "@rolename"], 1, |ddl, given| {
        server_member(ddl, Membership::Drop, given)
    }),
    define("sp_addlogin", &["@loginame", "@passwd", "@defdb"], 1, |ddl, given| {
        let (password, default_database) = (Some(text(given, 1)?), optional(given, 2));
        let options = ast::LoginOptions { password, default_database, ..Default::default() };
        secure(ddl, Security::CreateLogin(text(given, 0)?, options))
    }),
    define("sp_droplogin", &["@loginame"], 1, |ddl, given| drop(ddl, ObjectKind::Login, given)),
    define("sp_adduser", &["@loginame", "@name_in_db", "@grpname"], 1, add_user),
    define("sp_grantdbaccess", &["@loginame", "@name_in_db"], 1, add_user),
    define("sp_dropuser", &["@name_in_db"], 1, |ddl, given| drop(ddl, ObjectKind::User, given)),
    define("sp_revokedbaccess", &["@name_in_db"], 1, |ddl, given| {
        drop(ddl, ObjectKind::User, given)
    }),
    define("sp_addextendedproperty", &WITH_VALUE, 1, |ddl, given| {
        set_property(ddl, Edit::Add, given)
    }),
    define("sp_updateextendedproperty", &WITH_VALUE, 1, |ddl, given| {
        set_property(ddl, Edit::Update, given)
    }),
    define("sp_dropextendedproperty", &WITHOUT_VALUE, 1, |ddl, given| {
        property::edit(ddl, Edit::Drop, text(given, 0)?, None, &given[1..])
    }),
    // A storage hint that scripted databases carry.
    define(
        "sp_db_vardecimal_storage_format",
        &["@dbname", "@vardecimal_storage_format"],
        2,
        |ddl, given| {
            let nothing = ast::AlterDatabase::Set(Vec::new(), ast::OpenTransactions::Leave);
            super::database::alter(ddl, &text(given, 0)?, &nothing)
        },
    ),
    define("sp_addtype", &["@typename", "@phystype", "@nulltype"], 2, add_type),
    define("sp_droptype", &["@typename"], 1, |ddl, given| drop(ddl, ObjectKind::Type, given)),
];

pub(crate) fn procedure(name: &str) -> Option<&'static Procedure> {
    PROCEDURES.iter().find(|procedure| procedure.name.eq_ignore_ascii_case(name))
}

fn optional(given: &Arguments, position: usize) -> Option<String> {
    given.get(position).cloned().flatten()
}

fn text(given: &Arguments, position: usize) -> Result<String> {
    optional(given, position)
        .ok_or_else(|| Error::new(15004, format!("Argument {} must not be NULL.", position + 1)))
}

fn secure(ddl: &mut Ddl<'_>, statement: Security) -> Result<()> {
    execute(&ast::Ddl::Security(statement), ddl)
}

fn drop(ddl: &mut Ddl<'_>, kind: ObjectKind, given: &Arguments) -> Result<()> {
    execute(&ast::Ddl::Drop(kind, vec![ObjectName::bare(text(given, 0)?)], IfMissing::Fail), ddl)
}

fn member(ddl: &mut Ddl<'_>, change: Membership, given: &Arguments) -> Result<()> {
    secure(
        ddl,
        Security::AlterRole {
            server: false,
            role: text(given, 0)?,
            change,
            member: text(given, 1)?,
        },
    )
}

fn server_member(ddl: &mut Ddl<'_>, change: Membership, given: &Arguments) -> Result<()> {
    secure(
        ddl,
        Security::AlterRole {
            server: true,
            role: text(given, 1)?,
            change,
            member: text(given, 0)?,
        },
    )
}

fn set_property(ddl: &mut Ddl<'_>, edit: Edit, given: &Arguments) -> Result<()> {
    property::edit(ddl, edit, text(given, 0)?, optional(given, 1), &given[2..])
}

fn add_user(ddl: &mut Ddl<'_>, given: &Arguments) -> Result<()> {
    let login = text(given, 0)?;
    let name = optional(given, 1).unwrap_or_else(|| login.clone());
    secure(
        ddl,
        Security::CreateUser { name: name.clone(), login: Some(login), default_schema: None },
    )?;
    match optional(given, 2) {
        Some(role) => member(ddl, Membership::Add, &[Some(role), Some(name)]),
        None => Ok(()),
    }
}

fn add_type(ddl: &mut Ddl<'_>, given: &Arguments) -> Result<()> {
    let nullability = match optional(given, 2).map(|text| text.to_ascii_uppercase()).as_deref() {
        None | Some("NULL") => ast::Nullability::Null,
        Some("NOT NULL" | "NONULL") => ast::Nullability::NotNull,
        Some(other) => {
            return Err(Error::new(15085, format!("'{other}' is neither NULL nor NOT NULL.")));
        }
    };
    let name =
        ObjectName { schema: Some(super::DBO.to_owned()), ..ObjectName::bare(text(given, 0)?) };
    super::alias::create(ddl, &name, text(given, 1)?.parse()?, Some(nullability))
}
