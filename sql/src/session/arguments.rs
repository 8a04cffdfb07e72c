//! Matching a call's arguments to a procedure's parameters, by position and by name.

use rowtide::types::{Type, Value};

use crate::scalar::{self, Context, Conversion, ExprType};
use crate::{Ends, Error, Result};

/// An argument of a procedure call.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// The parameter's name, with its `@`; without one, the position decides.
    pub name: Option<String>,
    /// The type of `value`, to which an `OUTPUT` value is converted too.
    pub ty: Type,
    /// The value; none asks for the parameter's default.
    pub value: Option<Value<'static>>,
    /// Whether the parameter's last value is written back to `value`.
    pub output: bool,
}

impl Argument {
    /// An input argument by position, of the type that suits the value.
    pub fn new<'v>(value: impl Into<Value<'v>>) -> Self {
        let value = value.into().into_owned();
        Self { name: None, ty: scalar::type_of(&value).ty, value: Some(value), output: false }
    }

    /// An `OUTPUT` argument by position, NULL to begin with.
    pub fn output(ty: Type) -> Self {
        Self { name: None, ty, value: Some(Value::Null), output: true }
    }

    /// Passes it by name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }
}

/// A parameter, as much as binding needs of it.
pub(super) struct Formal<'a> {
    pub name: &'a str,
    pub other_name: Option<&'a str>,
    pub ty: Type,
    pub default: Option<Value<'static>>,
    pub output: bool,
}

impl Formal<'_> {
    fn is_named(&self, name: &str) -> bool {
        let same = |own: &str| {
            own.eq_ignore_ascii_case(name)
                || !own.is_ascii() && own.to_lowercase() == name.to_lowercase()
        };
        same(self.name) || self.other_name.is_some_and(same)
    }
}

/// The outcome of binding, for each parameter.
pub(super) struct Binding {
    pub values: Vec<Value<'static>>,
    /// The position of the argument that gave it.
    pub sources: Vec<Option<usize>>,
}

/// What is called, which decides how its errors read.
#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    Procedure(&'a str),
    Batch,
}

pub(super) fn bind(
    callee: Callee<'_>,
    formals: &[Formal<'_>],
    arguments: &[Argument],
    context: &Context,
) -> Result<Binding> {
    let (title, missing) = match callee {
        Callee::Procedure(name) => (name, 201),
        Callee::Batch => ("The parameterised batch", 8178),
    };
    let mut sources = vec![None; formals.len()];
    for (index, argument) in arguments.iter().enumerate() {
        let position = match &argument.name {
            None if index < formals.len() => index,
            None => {
                return Err(Error::new(
                    8144,
                    format!("{title} takes at most {} arguments.", formals.len()),
                ));
            }
            // Names mostly come in the order of their parameters.
            Some(name) if formals.get(index).is_some_and(|formal| formal.is_named(name)) => index,
            Some(name) => formals
                .iter()
                .position(|formal| formal.is_named(name))
                .ok_or_else(|| Error::new(8145, format!("{title} has no parameter {name}.")))?,
        };
        let name = formals[position].name;
        if sources[position].replace(index).is_some() {
            return Err(Error::new(8143, format!("{title} was given {name} more than once.")));
        }
        if argument.output && !formals[position].output {
            return Err(Error::new(8162, format!("{title} does not declare {name} as OUTPUT.")));
        }
    }
    let value = |(formal, source): (&Formal<'_>, &Option<usize>)| {
        let given =
            source.and_then(|index| Some((arguments[index].value.clone()?, arguments[index].ty)));
        // A client can call any text xml.
        if let Some((Value::Text(text), Type::Xml)) = &given {
            scalar::xml::check(text)?;
        }
        match given {
            Some((value, ty)) => {
                convert(value, ty, formal.ty, context).map_err(|cause| unfit(formal.name, &cause))
            }
            None => formal.default.clone().ok_or_else(|| {
                Error::new(
                    missing,
                    format!("{title} expects the parameter {}, which was not given.", formal.name),
                )
            }),
        }
    };
    Ok(Binding { values: formals.iter().zip(&sources).map(value).collect::<Result<_>>()?, sources })
}

/// Gives each `OUTPUT` argument its parameter's last value.
pub(super) fn write_back(
    formals: &[Formal<'_>],
    last: Binding,
    arguments: &mut [Argument],
    context: &Context,
) -> Result<()> {
    for ((formal, value), source) in formals.iter().zip(last.values).zip(last.sources) {
        if let Some(argument) =
            source.and_then(|index| arguments.get_mut(index)).filter(|argument| argument.output)
        {
            let converted = convert(value, formal.ty, argument.ty, context);
            argument.value = Some(converted.map_err(|cause| unfit(formal.name, &cause))?);
        }
    }
    Ok(())
}

fn unfit(parameter: &str, cause: &Error) -> Error {
    let number = if matches!(cause.number(), 206 | 257) { cause.number() } else { 8114 };
    Error::new(number, format!("The value of {parameter} does not suit it. {}", cause.text()))
        .ending(Ends::Statement)
}

/// T-SQL's implicit conversion. NULL suits every type.
pub(super) fn convert(
    value: Value<'static>,
    from: Type,
    to: Type,
    context: &Context,
) -> Result<Value<'static>> {
    if value.is_null() {
        return Ok(value);
    }
    Conversion::implicit(ExprType::of(from), to)?.apply(value, context)
}

/// Declares `@p1`, `@p2` and so on to suit `values`, and lists apart the names of those that are NULL.
pub(super) fn infer_declarations(values: &[Value<'_>]) -> (String, Vec<String>) {
    let (mut declarations, mut nulls) = (Vec::new(), Vec::new());
    for (number, value) in (1..).zip(values) {
        match value {
            Value::Null => nulls.push(format!("@p{number}")),
            _ => declarations.push(format!("@p{number} {}", scalar::type_of(value).ty)),
        }
    }
    (declarations.join(", "), nulls)
}
