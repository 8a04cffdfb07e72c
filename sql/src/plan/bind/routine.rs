//! Users' scalar functions. They have no side effects, so each becomes a small program of the plan.

use rowtide::TableName;
use rowtide::types::Type;

use super::{Binder, Scope, Typed};
use crate::ddl::{self, Object};
use crate::plan::{Expr, Instruction, Op, Routine};
use crate::security::{Caller, Permission};
use crate::stack::deeper;
use crate::syntax::ast::{
    self, Dml, FunctionCall, ModuleBody, Statement, StatementKind, VariableKind,
};
use crate::syntax::parse_module;
use crate::{Error, Result};

impl Binder<'_> {
    /// Binds a call of a user's function, if there is one of that name.
    pub(super) fn routine_call(
        &mut self,
        call: &FunctionCall,
        scope: Scope,
    ) -> Result<Option<Typed>> {
        let (catalog, caller) = (self.catalog()?, scope.caller()?);
        let Some(Object::Module(module)) = ddl::find(catalog, caller, &call.name)? else {
            return Ok(None);
        };
        let parsed = parse_module(&module.text)?;
        let ModuleBody::ScalarFunction(returns, batch) = &parsed.body else { return Ok(None) };
        caller.check(catalog, Permission::Execute, &module.name)?;
        let inside = caller.inside(catalog, &module)?;
        let inside = Scope::of(&inside);
        let arguments =
            self.arguments(&call.name, &parsed.parameters, &call.arguments, scope, inside)?;
        let ty = self.declared_type(returns, inside)?;

        // A function that calls itself finds itself here, before its body is bound.
        let known = self
            .routines
            .iter()
            .position(|known| known.id == module.id && Some(&known.caller) == inside.caller);
        let place = known.unwrap_or(self.routines.len());
        if known.is_none() {
            self.count_source()?;
            self.routines.push(Bound {
                id: module.id,
                called: (caller.clone(), module.name.clone()),
                caller: inside.caller()?.clone(),
                volatile: false,
            });
            self.program.routines.push(Routine::default());
            let (name, first) = (&module.name.table, self.program.slots);
            let routine = self
                .routine(name, batch, ty.ty, inside)
                .map_err(|error| error.in_procedure(name))?;
            self.program.routines[place] = routine;
            self.routines[place].volatile = self.last_volatile >= Some(first);
        }
        let volatile = self.routines[place].volatile;
        if volatile {
            self.last_volatile = Some(self.slot());
        }
        let operands = arguments.into_iter().map(|argument| argument.expr).collect();
        Ok(Some(Typed::new(Expr::Apply(Op::Routine { place, volatile }, operands), ty)))
    }

    pub(super) fn routine(
        &mut self,
        name: &str,
        batch: &ast::Batch,
        returns: Type,
        scope: Scope,
    ) -> Result<Routine> {
        let slots = self.slots(batch.variables.len());
        let declare = |(variable, slot): (&ast::VariableDecl, _)| match &variable.kind {
            VariableKind::Scalar(ty) => {
                Ok(Typed::new(Expr::Slot(slot), self.declared_type(ty, scope)?))
            }
            _ => Err(Error::unsupported("table variables and cursors in a function")),
        };
        let variables =
            batch.variables.iter().zip(slots.clone()).map(declare).collect::<Result<Vec<_>>>()?;
        let turn = self.slot();
        let around = self.turn.replace(turn);
        let body =
            self.block(&batch.statements, returns, Scope { variables: Some(&variables), ..scope })?;
        self.turn = around;
        Ok(Routine { name: name.to_owned(), turn, frame: slots.start..self.program.slots, body })
    }

    fn block(
        &mut self,
        statements: &[Statement],
        returns: Type,
        scope: Scope,
    ) -> Result<Vec<Instruction>> {
        let bind = |statement: &Statement| {
            deeper(|| self.instruction(&statement.kind, returns, scope))
                .map_err(|error| error.at_line(statement.line))
        };
        statements.iter().map(bind).collect()
    }

    fn instruction(
        &mut self,
        statement: &StatementKind,
        returns: Type,
        scope: Scope,
    ) -> Result<Instruction> {
        let body = |binder: &mut Self, statement| {
            binder.block(std::slice::from_ref(statement), returns, scope)
        };
        Ok(match statement {
            StatementKind::Block(statements) | StatementKind::Declare(statements) => {
                Instruction::If(vec![(None, self.block(statements, returns, scope)?)])
            }
            StatementKind::Assign(variable, value) => {
                let ty = self.variable(variable, scope)?.ty.ty;
                Instruction::Set(variable.slot, self.value(value, scope)?.into_type(ty)?)
            }
            StatementKind::If(branches, otherwise) => {
                let mut bound = Vec::new();
                for branch in branches {
                    bound.push((
                        Some(self.condition(&branch.condition, scope)?),
                        body(self, &branch.body)?,
                    ));
                }
                if let Some(otherwise) = otherwise {
                    bound.push((None, body(self, otherwise)?));
                }
                Instruction::If(bound)
            }
            StatementKind::While(branch) => Instruction::While(
                self.condition(&branch.condition, scope)?,
                body(self, &branch.body)?,
            ),
            StatementKind::Break => Instruction::Break,
            StatementKind::Continue => Instruction::Continue,
            StatementKind::Return(Some(value)) => {
                Instruction::Return(self.value(value, scope)?.into_type(returns)?)
            }
            StatementKind::Dml(dml)
                if let Dml::Select(query) = &**dml
                    && let Some(assign) = self.assignment(query, scope)? =>
            {
                Instruction::Select(assign)
            }
            _ => return Err(Error::new(443, "A function cannot hold this statement.")),
        })
    }
}

/// What is known of one of the program's routines.
pub(super) struct Bound {
    id: u32,
    /// Who first called it, and its name.
    pub(super) called: (Caller, TableName),
    caller: Caller,
    volatile: bool,
}
