//! The type of an expression, and the type in which two expressions meet.

use rowtide::types::{Collation, Decimal, Kind, Type};

use super::Conversion;
use crate::{Error, Result};

/// What is known of an expression before it is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExprType {
    pub ty: Type,
    pub collation: Collation,
    origin: Origin,
    /// The width of text that is padded although its type varies: what `char` and `nchar` meet in.
    pub(super) padding: Option<u16>,
}

/// Where a type came from. When collations meet, that of the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// The bare `NULL`, which takes the type of whatever it meets.
    Null,
    /// An integer literal, which meets a decimal with just the digits that it has.
    Integer(i32),
    Computed,
    Column,
    Collate,
}

impl ExprType {
    /// The type of the bare `NULL`.
    pub(crate) const NULL: Self = Self { origin: Origin::Null, ..Self::of(Type::Int) };

    /// The type of a variable, a parameter or a computed value.
    pub(crate) const fn of(ty: Type) -> Self {
        Self { ty, collation: Collation::CaseInsensitive, origin: Origin::Computed, padding: None }
    }

    /// The type of a column, whose collation wins over that of a literal or a variable.
    pub(crate) const fn column(ty: Type, collation: Collation) -> Self {
        Self { collation, origin: Origin::Column, ..Self::of(ty) }
    }

    pub(super) const fn integer(value: i32) -> Self {
        Self { origin: Origin::Integer(value), ..Self::of(Type::Int) }
    }

    /// The type under `COLLATE name`.
    pub(crate) fn collate(self, name: &str) -> Result<Self> {
        if self.kind() != Kind::Text && !self.is_null_literal() {
            return Err(Error::new(447, format!("COLLATE applies to text, not to {}.", self.ty)));
        }
        let ty = if self.is_null_literal() { Type::VarChar(1) } else { self.ty };
        Ok(Self { ty, collation: collation(name)?, origin: Origin::Collate, ..self })
    }

    pub(crate) fn is_null_literal(self) -> bool {
        self.origin == Origin::Null
    }

    pub(super) fn kind(self) -> Kind {
        self.ty.kind()
    }

    /// The value, if the expression is an integer literal.
    pub(super) fn constant(self) -> Option<i32> {
        if let Origin::Integer(value) = self.origin { Some(value) } else { None }
    }

    /// A value of type `ty` that is computed from `sources`, and takes its collation from their text.
    ///
    /// Where SQL Server would refuse two columns of different collations, the stricter one wins, so
    /// that tables made from Rust and from T-SQL can be joined.
    pub(super) fn derived(ty: Type, sources: &[Self]) -> Self {
        let collated = |source: &&Self| {
            matches!(source.kind(), Kind::Text | Kind::Binary) && source.kind() == ty.kind()
        };
        let strongest = (sources.iter().filter(collated))
            .max_by_key(|source| (source.origin, strictness(source.collation)));
        strongest.map_or(Self::of(ty), |source| Self { ty, padding: None, ..*source })
    }

    /// The length that its values are padded to, if they are.
    fn width(self) -> Option<usize> {
        self.ty.length().filter(|_| self.ty.is_padded()).or(self.padding.map(usize::from))
    }

    /// The precision and scale with which an exact number meets a decimal.
    pub(super) fn digits(self) -> Option<(u8, u8)> {
        match self.origin {
            Origin::Integer(value) => Some((Decimal::from(i64::from(value)).digits().max(1), 0)),
            _ => Some((self.ty.precision()?, self.ty.scale())),
        }
    }
}

fn strictness(collation: Collation) -> u8 {
    match collation {
        Collation::CaseInsensitive => 0,
        Collation::CaseSensitive => 1,
        Collation::Binary => 2,
    }
}

/// The collation that stands for one of SQL Server's.
pub(crate) fn collation(name: &str) -> Result<Collation> {
    let upper = name.to_ascii_uppercase();
    let has = |flag| upper.split('_').skip(1).any(|part| part == flag);
    if has("BIN2") && has("UTF8") {
        Ok(Collation::Binary)
    } else if has("BIN") || has("BIN2") || (has("CS") && has("AS")) {
        Ok(Collation::CaseSensitive)
    } else if (has("CI") && has("AS")) || matches!(&*upper, "DATABASE_DEFAULT" | "CATALOG_DEFAULT")
    {
        Ok(Collation::CaseInsensitive)
    } else if has("AI") {
        Err(Error::unsupported(format_args!("the accent-insensitive collation {name}")))
    } else {
        Err(Error::new(448, format!("'{name}' is not a collation.")))
    }
}

/// The type of `CASE`, `COALESCE`, `UNION` and the like over these branches. [`Conversion::branch`]
/// brings each to it, and cuts no text.
pub(crate) fn common_type(branches: &[ExprType]) -> Result<ExprType> {
    let typed = branches.iter().copied().filter(|branch| !branch.is_null_literal());
    let Some(highest) = typed.clone().max_by_key(|branch| precedence(branch.ty)) else {
        return Ok(ExprType::NULL);
    };
    let (ty, padding) = match highest.ty {
        family if is_string(family) => common_string(family, typed),
        ty => (typed.fold(ty, widen), None),
    };
    for &branch in branches {
        Conversion::implicit(branch, ty)?;
    }
    Ok(ExprType { padding, ..ExprType::derived(ty, branches) })
}

/// A type of `family`'s sort that holds all the branches, and the padding that it does not give itself.
fn common_string(family: Type, branches: impl Iterator<Item = ExprType>) -> (Type, Option<u16>) {
    let longer = |a: Option<usize>, b: Option<usize>| Some(a?.max(b?));
    let (room, width) = branches.fold((Some(0), Some(0)), |(room, width), branch| {
        (longer(room, branch.ty.length_as(family)), longer(width, branch.width()))
    });
    if width.is_some() && width == room {
        return (padded(family, width), None);
    }
    (holding(family, room), width.map(|width| width as u16))
}

/// `ty`, with room for the values of `other`, whose precedence is no higher.
fn widen(ty: Type, other: ExprType) -> Type {
    let scale = ty.scale().max(if is_temporal(other.ty) { other.ty.scale() } else { 0 });
    match (ty, other.digits()) {
        (Type::Decimal { precision, scale }, Some((other_precision, other_scale))) => {
            let whole = (precision - scale).max(other_precision - other_scale);
            let scale = scale.max(other_scale).min(Decimal::MAX_DIGITS - whole);
            Type::Decimal { precision: whole + scale, scale }
        }
        (Type::Time(_), _) => Type::Time(scale),
        (Type::DateTime2(_), _) => Type::DateTime2(scale),
        (Type::DateTimeOffset(_), _) => Type::DateTimeOffset(scale),
        _ => ty,
    }
}

/// Of two types that meet, the one of lower precedence is converted to the other.
pub(super) fn precedence(ty: Type) -> u8 {
    match ty {
        Type::Binary(_) => 0,
        Type::VarBinary(_) | Type::Bytes => 1,
        Type::Char(_) => 2,
        Type::VarChar(_) | Type::VarCharMax => 3,
        Type::NChar(_) => 4,
        Type::NVarChar(_) | Type::Text => 5,
        Type::Uuid => 6,
        Type::RowVersion => 7,
        Type::Image => 8,
        Type::LegacyText => 9,
        Type::LegacyNText => 10,
        Type::Bit => 11,
        Type::TinyInt => 12,
        Type::SmallInt => 13,
        Type::Int => 14,
        Type::BigInt => 15,
        Type::SmallMoney => 16,
        Type::Money => 17,
        Type::Decimal { .. } => 18,
        Type::Real => 19,
        Type::Float => 20,
        Type::Time(_) => 21,
        Type::Date => 22,
        Type::SmallDateTime => 23,
        Type::DateTime => 24,
        Type::DateTime2(_) => 25,
        Type::DateTimeOffset(_) => 26,
        Type::Xml => 27,
    }
}

/// The one of two types that has the higher precedence.
pub(super) fn higher(left: Type, right: Type) -> Type {
    if precedence(left) >= precedence(right) { left } else { right }
}

/// The variable-length type of `family`'s sort for `length` units, held to the longest that can be
/// declared; the `max` type for `None`.
pub(super) fn varying(family: Type, length: Option<usize>) -> Type {
    let limit = if family.is_national() { 4000 } else { 8000 };
    let length = length.map(|length| length.clamp(1, limit) as u16);
    match family.kind() {
        Kind::Binary => length.map_or(Type::Bytes, Type::VarBinary),
        _ if family.is_national() => length.map_or(Type::Text, Type::NVarChar),
        _ => length.map_or(Type::VarCharMax, Type::VarChar),
    }
}

/// As [`varying`], but the `max` type if no other is long enough.
pub(super) fn holding(family: Type, length: Option<usize>) -> Type {
    let limited = varying(family, length);
    if limited.length() >= length { limited } else { varying(family, None) }
}

/// As [`varying`], but of fixed length.
pub(super) fn padded(family: Type, length: Option<usize>) -> Type {
    match varying(family, length) {
        Type::VarBinary(length) => Type::Binary(length),
        Type::NVarChar(length) => Type::NChar(length),
        Type::VarChar(length) => Type::Char(length),
        unlimited => unlimited,
    }
}

/// Whether the type is one of the ordinary character or binary types.
pub(super) fn is_string(ty: Type) -> bool {
    precedence(ty) <= precedence(Type::Text)
}

/// Whether the type is `text`, `ntext`, `image` or `xml`, which most operations refuse.
pub(super) fn is_opaque(ty: Type) -> bool {
    matches!(ty, Type::LegacyText | Type::LegacyNText | Type::Image | Type::Xml)
}

pub(super) fn is_number(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Bit | Kind::Int | Kind::Decimal | Kind::Float)
}

pub(super) fn is_temporal(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Date | Kind::Time | Kind::DateTime | Kind::DateTimeOffset)
}

/// Whether the type is `datetime` or `smalldatetime`, which also count as a number of days.
pub(super) fn counts_days(ty: Type) -> bool {
    matches!(ty, Type::DateTime | Type::SmallDateTime)
}
