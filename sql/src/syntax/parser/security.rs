//! Logins, users, roles and permissions.

use super::{Opener, Parser};
use crate::Result;
use crate::syntax::ast::{LoginOptions, Membership, Permit, PermitAction, Securable, Security};

impl Parser<'_> {
    pub(super) fn principal(&mut self) -> Result<String> {
        if self.eat("PUBLIC") { Ok("public".to_owned()) } else { self.name() }
    }

    /// What follows `CREATE`, if it is a principal.
    pub(super) fn create_principal(&mut self) -> Result<Option<Security>> {
        Ok(Some(if self.eat("LOGIN") {
            let name = self.name()?;
            self.refuse(&[
                "FROM WINDOWS",
                "FROM EXTERNAL PROVIDER",
                "FROM CERTIFICATE",
                "FROM ASYMMETRIC KEY",
            ])?;
            Security::CreateLogin(name, self.login_options()?)
        } else if self.eat("USER") {
            let name = self.name()?;
            self.refuse(&["FROM EXTERNAL PROVIDER", "FOR CERTIFICATE", "FROM CERTIFICATE"])?;
            let login = if self.eat("WITHOUT LOGIN") {
                None
            } else if self.eat_any(&["FOR LOGIN", "FROM LOGIN"]) {
                Some(self.name()?)
            } else {
                Some(name.clone())
            };
            Security::CreateUser {
                name,
                login,
                default_schema: self.after("WITH", Self::default_schema)?,
            }
        } else if self.eat("ROLE") {
            Security::CreateRole(self.name()?, self.after("AUTHORIZATION", Self::principal)?)
        } else {
            return Ok(None);
        }))
    }

    fn default_schema(&mut self) -> Result<String> {
        if self.eat("DEFAULT_SCHEMA =") {
            self.name()
        } else {
            self.unknown_option("the user option")
        }
    }

    fn login_options(&mut self) -> Result<LoginOptions> {
        let mut options = LoginOptions::default();
        self.expect("WITH")?;
        self.list(|parser| {
            if parser.eat("PASSWORD =") {
                options.password = Some(parser.string()?);
                options.old_password = parser.after("OLD_PASSWORD =", Self::string)?;
                parser.refuse(&["HASHED", "MUST_CHANGE"])?;
            } else if parser.eat("DEFAULT_DATABASE =") {
                options.default_database = Some(parser.name()?);
            } else if parser.eat("CHECK_POLICY =") {
                options.check_policy = Some(parser.on_or_off()?);
            } else if !parser.eat_any(&[
                "CHECK_EXPIRATION = OFF",
                "DEFAULT_LANGUAGE = us_english",
                "DEFAULT_LANGUAGE = [us_english]",
            ]) {
                return parser.unknown_option("the login option");
            }
            Ok(())
        })?;
        Ok(options)
    }

    /// What follows `ALTER`, if it is a principal or an owner.
    pub(super) fn alter_principal(&mut self) -> Result<Option<Security>> {
        Ok(Some(if self.eat("LOGIN") {
            let name = self.name()?;
            let options = match self.choose(&[("ENABLE", true), ("DISABLE", false)]) {
                None => self.login_options()?,
                enabled => LoginOptions { enabled, ..LoginOptions::default() },
            };
            Security::AlterLogin(name, options)
        } else if self.eat("USER") {
            let name = self.name()?;
            self.expect("WITH")?;
            Security::SetDefaultSchema(name, self.default_schema()?)
        } else if let Some(server) = self.choose(&[("SERVER ROLE", true), ("ROLE", false)]) {
            let role = self.principal()?;
            self.refuse(&["WITH NAME"])?;
            let change = self.expect_choice(&[
                ("ADD MEMBER", Membership::Add),
                ("DROP MEMBER", Membership::Drop),
            ])?;
            Security::AlterRole { server, role, change, member: self.principal()? }
        } else if self.eat("AUTHORIZATION ON") {
            let securable = self.securable()?;
            self.expect("TO")?;
            self.refuse(&["SCHEMA OWNER"])?;
            Security::AlterAuthorization(securable, self.principal()?)
        } else {
            return Ok(None);
        }))
    }

    /// `GRANT`, `DENY` or `REVOKE`.
    pub(super) fn permit(&mut self) -> Result<Security> {
        self.refuse(&["REVOKE GRANT OPTION"])?;
        let actions = [
            ("GRANT", PermitAction::Grant),
            ("DENY", PermitAction::Deny),
            ("REVOKE", PermitAction::Revoke),
        ];
        let action = self.expect_choice(&actions)?;
        let mut permissions = self.list(Self::permission)?;
        let on = self.after("ON", Self::securable)?;
        let columns = self.column_list()?;
        for (_, own_columns) in &mut permissions {
            own_columns.extend_from_slice(&columns);
        }
        if !(action == PermitAction::Revoke && self.eat("FROM")) {
            self.expect("TO")?;
        }
        let to = self.list(Self::principal)?;
        self.refuse(&["WITH GRANT OPTION"])?;
        // Nobody holds a grant option, so there is nothing to cascade to, and every grant is the owner's.
        self.eat("CASCADE");
        let start = self.peek();
        let grantor = self.after("AS", Self::principal)?;
        if grantor
            .is_some_and(|name| !["dbo", "sa"].iter().any(|owner| name.eq_ignore_ascii_case(owner)))
        {
            return Err(self.unsupported_at(start, "AS a grantor other than dbo or sa"));
        }
        Ok(Security::Permit(Permit { action, permissions, on, to }))
    }

    fn permission(&mut self) -> Result<(String, Vec<String>)> {
        let mut words = vec![self.word("a permission")?];
        while self.peek().is_word() && !self.at_any(&["ON", "TO", "FROM"]) {
            words.push(self.advance().upper());
        }
        let name = match words.join(" ").as_str() {
            "EXEC" => "EXECUTE".to_owned(),
            "ALL PRIVILEGES" => "ALL".to_owned(),
            name => name.to_owned(),
        };
        Ok((name, self.column_list()?))
    }

    fn securable(&mut self) -> Result<Securable> {
        let classes: [Opener<String, Securable>; 4] = [
            ("SCHEMA ::", Securable::Schema),
            ("DATABASE ::", Securable::Database),
            ("USER ::", Securable::User),
            ("LOGIN ::", Securable::Login),
        ];
        if let Some(class) = self.choose(&classes) {
            return self.name().map(class);
        }
        if !self.eat("OBJECT ::") && self.ahead(1).is("::") {
            return self.unknown_option("permissions on a");
        }
        self.object_name().map(Securable::Object)
    }
}
