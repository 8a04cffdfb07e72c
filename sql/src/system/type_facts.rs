//! How the catalog views and ODBC describe a type.

use rowtide::types::{Decimal, Kind, Type};

/// The figures of a type, as in `sys.columns`.
#[derive(Clone, Copy)]
pub(crate) struct TypeFacts {
    pub ty: Type,
    /// `system_type_id`.
    pub id: u8,
    pub name: &'static str,
    /// Bytes: -1 for a `max` type, and 16 for `text`, `ntext` and `image`.
    pub max_length: i32,
    pub precision: u8,
    pub scale: u8,
    /// The type's number in ODBC 3.
    pub odbc: i16,
}

/// The widest form of each built-in type.
const WIDEST: [Type; 28] = [
    Type::Image,
    Type::LegacyText,
    Type::Uuid,
    Type::Date,
    Type::Time(7),
    Type::DateTime2(7),
    Type::DateTimeOffset(7),
    Type::TinyInt,
    Type::SmallInt,
    Type::Int,
    Type::SmallDateTime,
    Type::Real,
    Type::Money,
    Type::DateTime,
    Type::Float,
    Type::LegacyNText,
    Type::Bit,
    Type::Decimal { precision: Decimal::MAX_DIGITS, scale: Decimal::MAX_DIGITS },
    Type::SmallMoney,
    Type::BigInt,
    Type::VarBinary(8000),
    Type::VarChar(8000),
    Type::Binary(8000),
    Type::Char(8000),
    Type::RowVersion,
    Type::NVarChar(4000),
    Type::NChar(4000),
    Type::Xml,
];

impl From<Type> for TypeFacts {
    fn from(ty: Type) -> Self {
        let (scale, digits) = (ty.scale(), ty.precision().unwrap_or(0));
        let declared =
            ty.length().map_or(-1, |length| length as i32 * (1 + i32::from(ty.is_national())));
        // The digits after the second, with their point; and the bytes of a time with so many.
        let fraction = scale + u8::from(scale > 0);
        let time_bytes = 3 + i32::from(scale > 2) + i32::from(scale > 4);
        let decimal_bytes =
            5 + 4 * [9, 19, 28].iter().filter(|&&most| digits > most).count() as i32;
        let (id, max_length, precision, odbc) = match ty {
            Type::Image => (34, 16, 0, -4),
            Type::LegacyText => (35, 16, 0, -1),
            Type::Uuid => (36, 16, 0, -11),
            Type::Date => (40, 3, 10, 91),
            Type::Time(_) => (41, time_bytes, 8 + fraction, -154),
            Type::DateTime2(_) => (42, time_bytes + 3, 19 + fraction, 93),
            Type::DateTimeOffset(_) => (43, time_bytes + 5, 26 + fraction, -155),
            Type::TinyInt => (48, 1, digits, -6),
            Type::SmallInt => (52, 2, digits, 5),
            Type::Int => (56, 4, digits, 4),
            Type::SmallDateTime => (58, 4, 16, 93),
            Type::Real => (59, 4, 24, 7),
            Type::Money => (60, 8, digits, 3),
            Type::DateTime => (61, 8, 23, 93),
            Type::Float => (62, 8, 53, 6),
            Type::LegacyNText => (99, 16, 0, -10),
            Type::Bit => (104, 1, digits, -7),
            Type::Decimal { .. } => (106, decimal_bytes, digits, 3),
            Type::SmallMoney => (122, 4, digits, 3),
            Type::BigInt => (127, 8, digits, -5),
            Type::VarBinary(_) | Type::Bytes => (165, declared, 0, -3),
            Type::VarChar(_) | Type::VarCharMax => (167, declared, 0, 12),
            Type::Binary(_) => (173, declared, 0, -2),
            Type::Char(_) => (175, declared, 0, 1),
            Type::RowVersion => (189, declared, 0, -2),
            Type::NVarChar(_) | Type::Text => (231, declared, 0, -9),
            Type::NChar(_) => (239, declared, 0, -8),
            Type::Xml => (241, declared, 0, -152),
        };
        let name = if ty == Type::RowVersion { "timestamp" } else { ty.name() };
        Self { ty, id, name, max_length, precision, scale, odbc }
    }
}

impl TypeFacts {
    /// The `user_type_id` of `sysname`.
    pub(super) const SYSNAME_ID: u32 = 256;

    /// Every built-in type. `numeric` is listed, though a column of it is a `decimal` column.
    pub(super) fn built_in() -> Vec<Self> {
        let mut all = WIDEST.map(Self::from).to_vec();
        let decimal = all.iter().find(|facts| matches!(facts.ty, Type::Decimal { .. })).copied();
        all.extend(decimal.map(|decimal| Self { id: 108, name: "numeric", odbc: 2, ..decimal }));
        all.sort_by_key(|facts| facts.id);
        all
    }

    /// `CHARACTER_MAXIMUM_LENGTH`. This and the next five are `None` where they do not apply.
    pub(crate) fn characters(self) -> Option<i32> {
        let width = 1 + i32::from(self.ty.is_national());
        self.octets().map(|octets| if octets < 0 { octets } else { octets / width })
    }

    pub(super) fn octets(self) -> Option<i32> {
        match self.ty {
            Type::RowVersion => None,
            Type::LegacyText | Type::Image => Some(i32::MAX),
            Type::LegacyNText => Some(i32::MAX - 1),
            ty => matches!(ty.kind(), Kind::Text | Kind::Binary).then_some(self.max_length),
        }
    }

    pub(crate) fn numeric_precision(self) -> Option<u8> {
        self.radix().map(|_| self.precision)
    }

    pub(crate) fn radix(self) -> Option<u8> {
        match self.ty.kind() {
            Kind::Int | Kind::Decimal => Some(10),
            Kind::Float => Some(2),
            _ => None,
        }
    }

    pub(crate) fn numeric_scale(self) -> Option<u8> {
        (self.radix() == Some(10)).then_some(self.scale)
    }

    pub(crate) fn datetime_precision(self) -> Option<u8> {
        matches!(self.ty.kind(), Kind::Date | Kind::Time | Kind::DateTime | Kind::DateTimeOffset)
            .then_some(self.scale)
    }
}
