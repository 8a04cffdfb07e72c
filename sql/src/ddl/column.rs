//! From a column as it was declared to the engine's definition of it.

use rowtide::types::{Collation, Kind, Type};
use rowtide::{Catalog, ColumnDef, Identity};

use super::alias;
use super::records::same_name;
use crate::plan::RowExpression;
use crate::scalar::{self, Conversion, ExprType};
use crate::security::Caller;
use crate::syntax::ast::{ColumnKind, ColumnSpec, Expr, Literal, Nullability, Sourced, UnaryOp};
use crate::syntax::{parse_condition, parse_value};
use crate::{Error, Result};

/// A column without its default. A computed column has no type until [`type_computed`] gives it one.
pub(super) fn define(catalog: &Catalog, caller: &Caller, spec: &ColumnSpec) -> Result<ColumnDef> {
    let name = &spec.name;
    let mut column = ColumnDef::new(name, Type::Int).collation(Collation::CaseInsensitive);
    match &spec.kind {
        ColumnKind::Computed(formula) => column.computed = Some(stored_text(formula)),
        ColumnKind::Typed(written) => {
            let (ty, alias) = alias::resolve(catalog, caller, written)?;
            column.ty = ty;
            column.nullable =
                ty != Type::RowVersion && alias.as_ref().is_none_or(|alias| alias.nullable);
            column.alias_type = alias.map(|alias| alias.label());
        }
    }
    column.nullable = spec.nullability.map_or(column.nullable, |said| said == Nullability::Null);
    if let Some(collation) = &spec.collation {
        column.collation = ExprType::of(column.ty).collate(collation)?.collation;
    }
    if let Some((seed, step)) = spec.identity {
        if spec.nullability == Some(Nullability::Null) {
            return Err(Error::new(
                8147,
                format!("The identity column '{name}' cannot allow NULL."),
            ));
        }
        (column.identity, column.nullable) = (Some(Identity { seed, step }), false);
    }
    Ok(column)
}

/// Gives each computed column from `first` on the type of its formula.
pub(super) fn type_computed(columns: &mut [ColumnDef], first: usize) -> Result<()> {
    for position in first..columns.len() {
        let Some(sql) = &columns[position].computed else { continue };
        let (formula, name) = (RowExpression::bind(sql, columns)?, &columns[position].name);
        if let Some(input) = formula
            .columns()
            .iter()
            .map(|&input| &columns[input])
            .find(|input| input.computed.is_some())
        {
            return Err(Error::new(
                1759,
                format!("'{name}' cannot be computed from the computed column '{}'.", input.name),
            ));
        }
        if !formula.is_constant() {
            // Its value is stored when the row is written, and would be stale when it is read.
            return Err(Error::unsupported(format_args!(
                "the computed column '{name}', which reads the clock or the session, or is random"
            )));
        }
        let ExprType { ty, collation, .. } = formula.ty();
        columns[position].ty = if ty == Type::RowVersion { Type::Binary(8) } else { ty };
        columns[position].collation =
            if ty.kind() == Kind::Text { collation } else { Collation::CaseInsensitive };
    }
    Ok(())
}

/// Binds a default, with the conversion to its column's type.
pub(super) fn bind_default(sql: &str, column: &ColumnDef) -> Result<(RowExpression, Conversion)> {
    if column.identity.is_some() || column.ty == Type::RowVersion || column.computed.is_some() {
        let number = if column.ty == Type::RowVersion { 1755 } else { 1754 };
        return Err(Error::new(
            number,
            format!("The store fills the column '{}', so it takes no default.", column.name),
        ));
    }
    let value = RowExpression::bind(sql, &[]).map_err(|error| match error.number() {
        207 => Error::new(128, format!("The default of '{}' cannot name a column.", column.name)),
        _ => error,
    })?;
    let conversion = scalar::Conversion::assignment(value.ty(), column.ty)?;
    Ok((value, conversion))
}

/// An expression as the catalog views show it: in parentheses, and a number in two pairs. Clients
/// that parse defaults count on that.
pub(super) fn stored_text(expression: &Sourced<Expr>) -> String {
    let parse = if expression.node.is_condition() { parse_condition } else { parse_value };
    let mut text = expression.text.trim();
    while let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'))
        && !inner.contains("--")
        && parse(inner).is_ok()
    {
        text = inner.trim();
    }
    let unsigned = match &expression.node {
        Expr::Unary(UnaryOp::Minus, operand) => operand,
        node => node,
    };
    match unsigned {
        Expr::Literal(Literal::Integer(_) | Literal::Decimal(_) | Literal::Float(_)) => {
            format!("(({text}))")
        }
        _ => format!("({text})"),
    }
}

pub(super) fn position(columns: &[ColumnDef], name: &str) -> Option<usize> {
    columns.iter().position(|column| same_name(&column.name, name))
}
