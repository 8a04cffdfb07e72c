//! The figures that ODBC's catalog functions give for a type.

use rowtide::types::{Kind, Type};

use crate::system::TypeFacts;

impl TypeFacts {
    /// `DATA_TYPE`. Before version 3, dates and times had other numbers.
    pub(super) fn odbc_type(self, version: Option<i64>) -> i16 {
        match self.odbc {
            91 | 93 if version != Some(3) => self.odbc - 82,
            number => number,
        }
    }

    /// `SQL_DATA_TYPE` and `SQL_DATETIME_SUB`.
    pub(super) fn verbose_type(self) -> (i16, Option<i16>) {
        match self.odbc {
            91 | 93 => (9, Some(self.odbc - 90)),
            -154 | -155 => (self.odbc, Some(0)),
            number => (number, None),
        }
    }

    /// `PRECISION`: digits or characters, and 0 for a `max` type.
    pub(super) fn column_size(self) -> i32 {
        match self.ty {
            Type::Uuid => 36,
            Type::RowVersion => self.max_length,
            _ => self.characters().unwrap_or(self.precision.into()).max(0),
        }
    }

    /// `LENGTH`: the bytes of a client's buffer for one value.
    pub(super) fn buffer_length(self) -> i32 {
        match self.ty.kind() {
            Kind::Decimal => i32::from(self.precision) + 2,
            Kind::Date => 6,
            Kind::Time => 12,
            Kind::DateTime => 16,
            Kind::DateTimeOffset => 20,
            _ => self.octets().unwrap_or(self.max_length).max(0),
        }
    }

    pub(super) fn odbc_scale(self) -> Option<u8> {
        self.numeric_scale().or(self.datetime_precision())
    }

    /// `SS_DATA_TYPE`: the type's number in the first versions of TDS.
    pub(super) fn old_type(self, nullable: bool) -> u8 {
        match self.ty {
            Type::Date
            | Type::Time(_)
            | Type::DateTime2(_)
            | Type::DateTimeOffset(_)
            | Type::Xml => 0,
            Type::Image | Type::LegacyText => self.id,
            Type::LegacyNText => 35,
            Type::Bit => 50,
            Type::Char(_) | Type::NChar(_) if !nullable => 47,
            Type::Binary(_) | Type::RowVersion if !nullable => 45,
            Type::Decimal { .. } => {
                if nullable {
                    106
                } else {
                    55
                }
            }
            Type::BigInt => {
                if nullable {
                    108
                } else {
                    63
                }
            }
            ty => match ty.kind() {
                Kind::Text => 39,
                Kind::Binary | Kind::Uuid => 37,
                _ if !nullable => self.id,
                Kind::Int => 38,
                Kind::Float => 109,
                Kind::Decimal => 110,
                _ => 111,
            },
        }
    }

    /// What stands before and after a literal.
    pub(super) fn quotes(self) -> (Option<&'static str>, Option<&'static str>) {
        match self.ty.kind() {
            _ if self.is_money() => (Some("$"), None),
            Kind::Bit | Kind::Int | Kind::Float | Kind::Decimal => (None, None),
            Kind::Binary => (Some("0x"), None),
            _ => (Some(if self.ty.is_national() { "N'" } else { "'" }), Some("'")),
        }
    }

    pub(super) fn is_money(self) -> bool {
        matches!(self.ty, Type::Money | Type::SmallMoney)
    }

    /// What a declaration gives in parentheses.
    pub(super) fn parameters(self) -> Option<&'static str> {
        match self.ty {
            Type::Decimal { .. } => Some("precision,scale"),
            Type::Time(_) | Type::DateTime2(_) | Type::DateTimeOffset(_) => Some("scale"),
            Type::Char(_) | Type::NChar(_) | Type::Binary(_) => Some("length"),
            Type::VarChar(_) | Type::NVarChar(_) | Type::VarBinary(_) => Some("max length"),
            _ => None,
        }
    }

    /// 0 for no predicate, 1 for `LIKE` only, 2 for all but `LIKE`, 3 for all.
    pub(super) fn searchable(self) -> u8 {
        match self.ty {
            Type::Image | Type::Xml => 0,
            Type::LegacyText | Type::LegacyNText => 1,
            _ if self.ty.kind() == Kind::Text || self.datetime_precision().is_some() => 3,
            _ => 2,
        }
    }
}
