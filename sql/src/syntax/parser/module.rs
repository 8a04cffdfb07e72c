//! Views, procedures and functions, each of which is a whole batch.

use std::sync::Arc;

use super::Parser;
use super::scope::Owner;
use crate::Result;
use crate::syntax::ast::{
    Ddl, DefineMode, Module, ModuleBody, ModuleUser, ObjectName, Parameter, Sourced, Statement,
    StatementKind,
};

const MAX_PARAMETERS: usize = 2100;

fn ends_in_return(statements: &[Statement]) -> bool {
    match statements.last().map(|last| &last.kind) {
        Some(StatementKind::Block(inner)) => ends_in_return(inner),
        last => matches!(last, Some(StatementKind::Return(_))),
    }
}

impl Parser<'_> {
    /// What follows `CREATE` or `ALTER`, which is at `start`.
    pub(super) fn module_statement(
        &mut self,
        start: usize,
        mode: DefineMode,
    ) -> Result<StatementKind> {
        let (first, kind) = (self.token_at(start), self.advance());
        if !self.scope.is_untouched() || self.depth > 0 {
            let text = format!(
                "{} {} must be the first statement in its batch; put GO before it",
                first.upper(),
                kind.upper()
            );
            return Err(self.error_at(first, 111, text));
        }
        let name = self.object_name()?;
        if name.database.is_some() {
            return Err(self.error_at(
                kind,
                166,
                "The name of a view, procedure or function cannot include a database",
            ));
        }
        if name.is_temporary() {
            return Err(self.unsupported_at(kind, "temporary procedures, views and functions"));
        }
        let module = match kind.upper().as_str() {
            "VIEW" => self.view(name)?,
            "FUNCTION" => self.function(name)?,
            _ => self.procedure(name)?,
        };
        while self.eat(";") {}
        if !self.at_end() {
            return Err(self.expected("the end of the batch; put GO after the definition"));
        }
        self.finish_scope(Vec::new())?;
        // The comments above it belong to the definition, and keep its lines as the batch numbers them.
        let text = self.source[..first.offset].to_owned() + &self.text_from(start);
        Ok(StatementKind::Ddl(Box::new(Sourced {
            node: Ddl::Define(mode, Arc::new(module)),
            text,
        })))
    }

    fn view(&mut self, name: ObjectName) -> Result<Module> {
        let columns = self.column_list()?;
        let (execute_as, schema_bound) = self.module_options()?;
        self.expect("AS")?;
        let body = ModuleBody::View(columns, self.query()?);
        self.refuse(&["WITH CHECK OPTION"])?;
        Ok(Module { name, parameters: Vec::new(), execute_as, schema_bound, body })
    }

    fn procedure(&mut self, name: ObjectName) -> Result<Module> {
        let parameters =
            if self.at("(") { self.parenthesised(Self::parameters)? } else { self.parameters()? };
        let (execute_as, schema_bound) = self.module_options()?;
        if schema_bound {
            return Err(self.error(10796, "A procedure cannot have WITH SCHEMABINDING"));
        }
        self.expect("AS")?;
        self.refuse(&["EXTERNAL NAME"])?;
        self.scope.owner = Owner::Procedure;
        let body = ModuleBody::Procedure(self.batch(&parameters)?);
        Ok(Module { name, parameters, execute_as, schema_bound, body })
    }

    fn function(&mut self, name: ObjectName) -> Result<Module> {
        let parameters = self.parenthesised(Self::parameters)?;
        self.declare_parameters(&parameters)?;
        self.scope.owner = Owner::Function;
        self.expect("RETURNS")?;
        if self.at_variable() {
            return Err(self.unsupported("multi-statement table-valued functions"));
        }
        let returns = if self.eat("TABLE") { None } else { Some(self.data_type()?) };
        let (execute_as, schema_bound) = self.module_options()?;
        self.eat("AS");
        self.refuse(&["EXTERNAL NAME"])?;
        let body = match returns {
            None => {
                self.expect("RETURN")?;
                ModuleBody::InlineFunction(if self.at("( WITH") {
                    self.parenthesised(Self::query)?
                } else {
                    self.query()?
                })
            }
            Some(returns) => {
                self.expect("BEGIN")?;
                let statements = self.statements_until("END")?;
                if !ends_in_return(&statements) {
                    return Err(self.error(455, "The last statement of a function must be RETURN"));
                }
                ModuleBody::ScalarFunction(returns, self.finish_scope(statements)?)
            }
        };
        Ok(Module { name, parameters, execute_as, schema_bound, body })
    }

    /// Zero or more declarations of parameters.
    pub(in crate::syntax) fn parameters(&mut self) -> Result<Vec<Parameter>> {
        if !self.at_variable() {
            return Ok(Vec::new());
        }
        let parameters = self.list(|parser| {
            let name = parser.variable_name()?;
            parser.eat("AS");
            if parser.at("CURSOR") {
                return Err(parser.unsupported("cursors as parameters"));
            }
            let ty = parser.data_type()?;
            parser.eat("NULL");
            let default = parser.after("=", Self::constant)?;
            if parser.at("READONLY") {
                return Err(parser.unsupported("table-valued parameters"));
            }
            Ok(Parameter { name, ty, default, output: parser.eat_any(&["OUTPUT", "OUT"]) })
        })?;
        if parameters.len() > MAX_PARAMETERS {
            return Err(
                self.error(180, format!("There can be at most {MAX_PARAMETERS} parameters"))
            );
        }
        Ok(parameters)
    }

    /// As whom it runs, and whether it is schema-bound.
    fn module_options(&mut self) -> Result<(ModuleUser, bool)> {
        let (mut user, mut schema_bound) = (ModuleUser::Caller, false);
        let option = |parser: &mut Self| {
            if parser.eat_any(&["EXECUTE AS", "EXEC AS"]) {
                parser.refuse(&["SELF"])?;
                user = match parser.choose(&[("CALLER", false), ("OWNER", true)]) {
                    Some(true) => ModuleUser::Owner,
                    Some(false) => ModuleUser::Caller,
                    None => ModuleUser::Named(parser.string()?),
                };
            } else if parser.eat("SCHEMABINDING") {
                schema_bound = true;
            } else if !parser.eat_any(&[
                "RECOMPILE",
                "CALLED ON NULL INPUT",
                "INLINE = ON",
                "INLINE = OFF",
            ]) {
                parser.refuse(&["RETURNS NULL ON NULL INPUT"])?;
                return parser.unknown_option("the option");
            }
            Ok(())
        };
        self.after("WITH", |parser| parser.list(option))?;
        Ok((user, schema_bound))
    }
}
