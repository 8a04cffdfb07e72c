//! Views and inline table functions, which are expanded where they are named.

use super::named::{check_arguments, check_count};
use super::{Binder, Read, Relation, Scope, Typed};
use crate::exec::ResultColumn;
use crate::plan::{Expr, Node, Slot};
use crate::scalar::ExprType;
use crate::syntax::ast::{self, ModuleBody, ObjectName, Parameter};
use crate::syntax::parse_module;
use crate::{Error, Result, ddl};

/// Views and functions inside one another, as in SQL Server.
pub(crate) const MAX_MODULE_DEPTH: usize = 32;

impl Binder<'_> {
    pub(super) fn expand_module(
        &mut self,
        module: &ddl::Module,
        name: &ObjectName,
        written: Option<&[ast::Expr]>,
        scope: Scope,
    ) -> Result<(Node, Relation)> {
        if scope.module_depth == MAX_MODULE_DEPTH {
            let text = format!(
                "Views and functions are nested more than {MAX_MODULE_DEPTH} deep at '{name}'."
            );
            return Err(Error::new(217, text));
        }
        let (catalog, caller, parsed) =
            (self.catalog()?, scope.caller()?, parse_module(&module.text)?);
        match parsed.body {
            ModuleBody::View(..) => check_arguments(name, false, written)?,
            ModuleBody::InlineFunction(_) => check_arguments(name, true, written)?,
            _ => {
                return Err(Error::new(
                    208,
                    format!("'{name}' is not a table, a view or a table function."),
                ));
            }
        }
        self.views.push((caller.clone(), module.name.clone()));
        let inside = caller.inside(catalog, module)?;
        let mut arguments = self.arguments(
            name,
            &parsed.parameters,
            written.unwrap_or_default(),
            scope,
            Scope::of(&inside),
        )?;
        // An argument that takes work is computed once, before the query.
        let mut prelude = Node::Single;
        let is_leaf = |expr: &Expr| !matches!(expr, Expr::Apply(..));
        let is_cheap =
            |expr: &Expr| is_leaf(expr) || (expr.is_fixed() && expr.operands().iter().all(is_leaf));
        for argument in arguments.iter_mut().filter(|value| !is_cheap(&value.expr)) {
            let slot = self.slot();
            prelude =
                prelude.computing(slot, std::mem::replace(&mut argument.expr, Expr::Slot(slot)));
        }
        let body = Scope {
            variables: Some(&arguments),
            module_depth: scope.module_depth + 1,
            ..Scope::of(&inside)
        };
        let (node, relation) = self.module_rows(&parsed, self.program.slots, body)?;
        let node = if matches!(prelude, Node::Single) { node } else { prelude.times(node) };
        Ok((node, relation.of_object(&module.name)))
    }

    /// Binds a view or an inline function that is about to be created.
    pub(crate) fn module_columns(
        &mut self,
        module: &ast::Module,
        scope: Scope,
    ) -> Result<Vec<ResultColumn>> {
        let parameter =
            |parameter| Ok(Typed::new(Expr::NULL, self.declared_type(parameter, scope)?));
        let parameters = module.parameters.iter().map(|parameter| &parameter.ty).map(parameter);
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let (_, relation) =
            self.module_rows(module, 0, Scope { variables: Some(&parameters), ..scope })?;
        Ok(relation
            .columns
            .into_iter()
            .map(|column| column.typed().result_column(column.name))
            .collect())
    }

    /// Binds a view or a function that is about to be created, for what it reads.
    pub(crate) fn module_reads(mut self, module: &ast::Module, scope: Scope) -> Result<Vec<Read>> {
        if let ModuleBody::ScalarFunction(returns, batch) = &module.body {
            let returns = self.declared_type(returns, scope)?.ty;
            self.routine(&module.name.name, batch, returns, scope)?;
        } else {
            self.module_columns(module, scope)?;
        }
        let tables = self.scans.iter().map(|scan| Read {
            caller: scan.caller.clone(),
            name: scan.table.name().clone(),
            columns: scan.columns_among(&self.named).map(str::to_owned).collect(),
        });
        let functions = self.routines.into_iter().map(|routine| routine.called);
        let modules = self.views.into_iter().chain(functions);
        let modules = modules.map(|(caller, name)| Read { caller, name, columns: Vec::new() });
        Ok(tables.chain(modules).collect())
    }

    fn module_rows(
        &mut self,
        module: &ast::Module,
        first: Slot,
        scope: Scope,
    ) -> Result<(Node, Relation)> {
        let (columns, query) = match &module.body {
            ModuleBody::View(columns, query) => (columns.as_slice(), query),
            ModuleBody::InlineFunction(query) => (&[][..], query),
            _ => return Ok(Default::default()),
        };
        let rows = self.nested_query(query, scope)?;
        self.relation(rows, &module.name.name, columns, first)
    }

    /// Binds the arguments of a user's function, whose own names resolve in `inside`.
    pub(super) fn arguments(
        &mut self,
        name: &ObjectName,
        parameters: &[Parameter],
        written: &[ast::Expr],
        scope: Scope,
        inside: Scope,
    ) -> Result<Vec<Typed>> {
        check_count(name, parameters.len(), written.len())?;
        let bind = |(parameter, expr): (&Parameter, &ast::Expr)| {
            let ty = self.declared_type(&parameter.ty, inside)?;
            let expr =
                if *expr == ast::Expr::Default { parameter.default.as_ref() } else { Some(expr) };
            let value = expr.map(|expr| self.value(expr, scope)?.into_type(ty.ty)).transpose()?;
            Ok(Typed::new(value.unwrap_or(Expr::NULL), ty))
        };
        parameters.iter().zip(written).map(bind).collect()
    }

    pub(super) fn declared_type(
        &mut self,
        written: &ast::DataType,
        scope: Scope,
    ) -> Result<ExprType> {
        Ok(ExprType::of(ddl::resolve_type(self.catalog()?, scope.caller()?, written)?))
    }
}
