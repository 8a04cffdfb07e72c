//! Statements about principals and permissions.

use super::ObjectName;

/// A statement about principals and permissions.
#[derive(Clone, Debug, PartialEq)]
pub enum Security {
    /// `CREATE LOGIN name WITH PASSWORD = ..`.
    CreateLogin(String, LoginOptions),
    /// `ALTER LOGIN name WITH ..`, `ENABLE` or `DISABLE`.
    AlterLogin(String, LoginOptions),
    /// `CREATE USER`.
    CreateUser {
        /// The user.
        name: String,
        /// Its login: its own name unless another is given; none for `WITHOUT LOGIN`.
        login: Option<String>,
        /// `DEFAULT_SCHEMA`.
        default_schema: Option<String>,
    },
    /// `ALTER USER name WITH DEFAULT_SCHEMA = schema`.
    SetDefaultSchema(String, String),
    /// `CREATE ROLE name [AUTHORIZATION owner]`.
    CreateRole(String, Option<String>),
    /// `ALTER [SERVER] ROLE role ADD | DROP MEMBER member`.
    AlterRole {
        /// Whether `SERVER` was written.
        server: bool,
        /// The role.
        role: String,
        /// Whether the member joins or leaves.
        change: Membership,
        /// The member.
        member: String,
    },
    /// `GRANT`, `DENY` or `REVOKE`.
    Permit(Permit),
    /// `ALTER AUTHORIZATION ON securable TO owner`.
    AlterAuthorization(Securable, String),
}

/// What is set of a login.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoginOptions {
    /// `PASSWORD`.
    pub password: Option<String>,
    /// `OLD_PASSWORD`.
    pub old_password: Option<String>,
    /// `DEFAULT_DATABASE`.
    pub default_database: Option<String>,
    /// `CHECK_POLICY`.
    pub check_policy: Option<bool>,
    /// `ENABLE` or `DISABLE`.
    pub enabled: Option<bool>,
}

/// A change to a role's members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// `ADD MEMBER`.
    Add,
    /// `DROP MEMBER`.
    Drop,
}

/// `GRANT`, `DENY` or `REVOKE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Permit {
    /// Which of the three.
    pub action: PermitAction,
    /// Each permission, in upper case with single spaces (`EXEC` is `EXECUTE`), and its columns if any.
    pub permissions: Vec<(String, Vec<String>)>,
    /// `ON`; without it, the current database or the server.
    pub on: Option<Securable>,
    /// The principals.
    pub to: Vec<String>,
}

/// What is done with a permission.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PermitAction {
    /// `GRANT`.
    Grant,
    /// `DENY`.
    Deny,
    /// `REVOKE`.
    Revoke,
}

/// What a permission or an owner applies to.
#[derive(Clone, Debug, PartialEq)]
pub enum Securable {
    /// `[OBJECT::]name`.
    Object(ObjectName),
    /// `SCHEMA::name`.
    Schema(String),
    /// `DATABASE::name`.
    Database(String),
    /// `USER::name`.
    User(String),
    /// `LOGIN::name`.
    Login(String),
}
