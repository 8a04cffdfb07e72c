//! Calls of functions: built-in, of the session, of the catalog and of users.

use std::sync::Arc;

use rowtide::types::{Type, Value};

use super::value::{applied, choice, compare, share, types_of};
use super::{Binder, Scope, Typed};
use crate::exec::ContextFunction;
use crate::plan::{Expr, Op};
use crate::scalar::{self, ExprType};
use crate::syntax::ast::{self, CallModifier, CompareOp, FunctionCall, ObjectName};
use crate::{Error, Result, session, system};

/// The functions that give each row another value. `RAND()` and `GETDATE()` give all rows the same.
const VOLATILE: [&str; 3] = ["NEWID", "NEWSEQUENTIALID", "CRYPT_GEN_RANDOM"];

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &FunctionCall, scope: Scope) -> Result<Typed> {
        let name = call.name.name.to_ascii_uppercase();
        if let Some(window) = &call.over {
            return self.window_call(&name, call, window, scope);
        }
        if call.name.is_bare() && scalar::is_aggregate(&name) {
            return self.aggregate_call(&name, call, scope);
        }
        if call.modifier != CallModifier::None || !call.within_group.is_empty() {
            return Err(Error::new(195, format!("'{}' is not an aggregate function.", call.name)));
        }
        if call.name.is_bare() {
            self.built_in(&name, &call.arguments, scope)
        } else {
            self.qualified(call, scope)
        }
    }

    fn built_in(&mut self, name: &str, written: &[ast::Expr], scope: Scope) -> Result<Typed> {
        if let [ast::Expr::DatePart(part), rest @ ..] = written {
            let arguments = self.values(rest, scope)?;
            let function = scalar::date_function(name, part, &types_of(&arguments))?;
            return Ok(applied(&format!("{name} {part}"), function, arguments));
        }
        let arguments = self.values(written, scope)?;
        match name {
            "COALESCE" => return coalesce(arguments),
            "NULLIF" => return null_if(arguments),
            "CHOOSE" => return choose(arguments),
            _ => {}
        }
        let Some(function) = scalar::function(name, &types_of(&arguments))? else {
            if super::window::is_window_function(name) {
                return Err(Error::new(10753, format!("{name} needs an OVER clause.")));
            }
            if self.lookup.is_none()
                && (system::has_function(name)
                    || session::function(name, &plain_types(&arguments))?.is_some())
            {
                self.premises.session_function = Some(name.to_owned());
                return Ok(Typed::new(Expr::NULL, ExprType::NULL));
            }
            let function = self.context_function(&ObjectName::bare(name), &arguments, scope)?;
            let unknown = || {
                Error::new(195, format!("'{name}' is not a built-in function that Rowtide knows."))
            };
            return context_call(name, function.ok_or_else(unknown)?, arguments);
        };
        if VOLATILE.contains(&name) {
            self.last_volatile = Some(self.slot());
            let (ty, operands) = (function.result(), arguments.into_iter().map(|value| value.expr));
            return Ok(Typed::new(Expr::Apply(Op::Volatile(function), operands.collect()), ty));
        }
        self.program.reads_clock |= !function.is_constant();
        let nullable = match name {
            "ISNULL" => arguments.iter().all(|argument| argument.nullable),
            _ => function.is_constant() || !arguments.is_empty(),
        };
        Ok(Typed { nullable, ..applied(name, function, arguments) })
    }

    fn qualified(&mut self, call: &FunctionCall, scope: Scope) -> Result<Typed> {
        if self.lookup.is_none() {
            let name = &call.name;
            return Err(Error::unsupported(format_args!(
                "calling {name} in a default, a CHECK or a computed column"
            )));
        }
        if let Some(value) = self.routine_call(call, scope)? {
            return Ok(value);
        }
        let (name, arguments) = (call.name.to_string(), self.values(&call.arguments, scope)?);
        let unknown = || Error::new(4121, format!("There is no scalar function '{name}'."));
        context_call(
            &name,
            self.context_function(&call.name, &arguments, scope)?.ok_or_else(unknown)?,
            arguments,
        )
    }

    pub(super) fn global(&mut self, name: &str, scope: Scope) -> Result<Typed> {
        let name = format!("@@{name}");
        if self.lookup.is_none() {
            return self.built_in(&name, &[], scope);
        }
        let unknown = || Error::new(137, format!("'{name}' is not a variable that Rowtide knows."));
        let function =
            self.context_function(&ObjectName::bare(&name), &[], scope)?.ok_or_else(unknown)?;
        context_call(&name, function, Vec::new())
    }

    fn context_function(
        &mut self,
        name: &ObjectName,
        arguments: &[Typed],
        scope: Scope,
    ) -> Result<Option<Arc<dyn ContextFunction>>> {
        let Some(lookup) = self.lookup else { return Ok(None) };
        let types = plain_types(arguments);
        if name.is_bare()
            && let Some(function) = session::function(&name.name, &types)?
        {
            return Ok(Some(function));
        }
        self.depend_on_catalogs();
        system::function(&lookup, scope.caller()?, name, types.len())
    }
}

fn plain_types(arguments: &[Typed]) -> Vec<Type> {
    arguments.iter().map(|argument| argument.ty.ty).collect()
}

fn context_call(
    name: &str,
    function: Arc<dyn ContextFunction>,
    arguments: Vec<Typed>,
) -> Result<Typed> {
    let parameters = function.parameters();
    if parameters.len() != arguments.len() {
        return Err(Error::new(174, format!("{name} takes {} argument(s).", parameters.len())));
    }
    let operands = arguments.into_iter().zip(parameters).map(|(value, ty)| value.into_type(*ty));
    let (operands, ty) = (operands.collect::<Result<_>>()?, ExprType::of(function.result_type()));
    Ok(Typed::new(Expr::Apply(Op::Context(name.into(), function), operands), ty))
}

fn coalesce(arguments: Vec<Typed>) -> Result<Typed> {
    if arguments.len() < 2 {
        return Err(Error::new(189, "COALESCE takes two arguments or more."));
    }
    let ty = scalar::common_type(&types_of(&arguments))?;
    if ty.is_null_literal() {
        return Err(Error::new(
            4127,
            "At least one argument of COALESCE must be something other than NULL.",
        ));
    }
    let operands = arguments.into_iter().map(|value| value.into_branch(ty));
    Ok(Typed::new(Expr::Apply(Op::Coalesce, operands.collect::<Result<_>>()?), ty))
}

fn null_if(arguments: Vec<Typed>) -> Result<Typed> {
    let Ok([value, other]) = <[Typed; 2]>::try_from(arguments) else {
        return Err(Error::new(174, "NULLIF takes 2 argument(s)."));
    };
    if value.ty.is_null_literal() {
        return Err(Error::new(4151, "The first argument of NULLIF cannot be the constant NULL."));
    }
    let (value, sharing) = share(value);
    let equal = compare(value.clone(), CompareOp::Eq, other)?;
    let expr = Expr::Apply(Op::Case, vec![equal, Expr::NULL, value.expr]);
    Ok(Typed::new(sharing.around(expr), value.ty))
}

fn choose(mut arguments: Vec<Typed>) -> Result<Typed> {
    if arguments.len() < 2 {
        return Err(Error::new(189, "CHOOSE takes two arguments or more."));
    }
    let int = |expr| Typed::new(expr, ExprType::of(Type::Int));
    let (index, sharing) = share(int(arguments.remove(0).into_type(Type::Int)?));
    let test = |place: usize| {
        compare(index.clone(), CompareOp::Eq, int(Expr::Constant(Value::from(place))))
    };
    let chosen = choice((1..=arguments.len()).map(test).collect::<Result<_>>()?, arguments)?;
    Ok(Typed::new(sharing.around(chosen.expr), chosen.ty))
}
