//! The types that a column can have, and their T-SQL spellings.

use std::fmt;
use std::str::FromStr;

use super::{Decimal, Time, ValueError};

/// The type of a column. It prints and parses as T-SQL spells it.
///
/// Text is Unicode in every text type. `char` and `varchar` count characters; `nchar` and `nvarchar` count UTF-16
/// code units.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub enum Type {
    /// `bit`: true or false.
    Bit,
    /// `tinyint`: 0 to 255.
    TinyInt,
    /// `smallint`: a 16-bit integer.
    SmallInt,
    /// `int`: a 32-bit integer.
    Int,
    /// `bigint`: a 64-bit integer.
    BigInt,
    /// `real`: a finite 32-bit float.
    Real,
    /// `float`: a finite 64-bit float.
    Float,
    /// `decimal(precision, scale)`: an exact number.
    Decimal {
        /// Digits in all, 1 to 38.
        precision: u8,
        /// Digits after the point.
        scale: u8,
    },
    /// `money`: a 64-bit count of ten-thousandths.
    Money,
    /// `smallmoney`: a 32-bit count of ten-thousandths.
    SmallMoney,
    /// `char(n)`: text padded with spaces.
    Char(u16),
    /// `varchar(n)`.
    VarChar(u16),
    /// `varchar(max)`.
    VarCharMax,
    /// `nchar(n)`: text padded with spaces.
    NChar(u16),
    /// `nvarchar(n)`.
    NVarChar(u16),
    /// `nvarchar(max)`: text of any length.
    Text,
    /// T-SQL's `text`.
    LegacyText,
    /// T-SQL's `ntext`.
    LegacyNText,
    /// `xml`, kept as the text that was given.
    Xml,
    /// `binary(n)`: bytes padded with zeros.
    Binary(u16),
    /// `varbinary(n)`.
    VarBinary(u16),
    /// `varbinary(max)`: bytes of any length.
    Bytes,
    /// T-SQL's `image`.
    Image,
    /// `rowversion`: eight bytes that the engine renews at each write of the row.
    RowVersion,
    /// `date`: years 1 to 9999.
    Date,
    /// `time(n)`, with 0 to 7 digits after the second.
    Time(u8),
    /// `smalldatetime`: whole minutes, 1900-01-01 to 2079-06-06.
    SmallDateTime,
    /// `datetime`: steps of 1/300 s, years 1753 to 9999.
    DateTime,
    /// `datetime2(n)`, with 0 to 7 digits after the second.
    DateTime2(u8),
    /// `datetimeoffset(n)`: an instant, and the offset from UTC that it was given in.
    DateTimeOffset(u8),
    /// `uniqueidentifier`.
    Uuid,
}

/// The family of a [`Type`]: which variant of [`Value`](super::Value) it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `bit`.
    Bit,
    /// The four integer types.
    Int,
    /// `real` and `float`.
    Float,
    /// `decimal` and the money types.
    Decimal,
    /// Character types and `xml`.
    Text,
    /// Binary types and `rowversion`.
    Binary,
    /// `date`.
    Date,
    /// `time`.
    Time,
    /// `smalldatetime`, `datetime` and `datetime2`.
    DateTime,
    /// `datetimeoffset`.
    DateTimeOffset,
    /// `uniqueidentifier`.
    Uuid,
}

/// How many bytes the cells of a type take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// Always this many: 1, 2, 4, 8 or 16.
    Fixed(usize),
    /// As many as the value needs.
    Variable,
}

/// The most digits that a decimal can have and still be stored in eight bytes.
const SHORT_DECIMAL_DIGITS: u8 = 18;

impl Type {
    /// Checks the type's length, precision and scale.
    pub fn validate(self) -> Result<(), ValueError> {
        let rule = match self {
            Self::Decimal { precision, .. } if !(1..=Decimal::MAX_DIGITS).contains(&precision) => {
                "the precision must be 1 to 38"
            }
            Self::Decimal { precision, scale } if scale > precision => {
                "the scale must not exceed the precision"
            }
            Self::Char(n) | Self::VarChar(n) | Self::Binary(n) | Self::VarBinary(n)
                if !(1..=8000).contains(&n) =>
            {
                "the length must be 1 to 8000"
            }
            Self::NChar(n) | Self::NVarChar(n) if !(1..=4000).contains(&n) => {
                "the length must be 1 to 4000"
            }
            Self::Time(n) | Self::DateTime2(n) | Self::DateTimeOffset(n)
                if n > Time::MAX_DIGITS =>
            {
                "the precision must be 0 to 7"
            }
            _ => return Ok(()),
        };
        Err(ValueError::InvalidType { ty: self, rule })
    }

    /// The family that the type belongs to.
    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::Bit => Kind::Bit,
            Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt => Kind::Int,
            Self::Real | Self::Float => Kind::Float,
            Self::Decimal { .. } | Self::Money | Self::SmallMoney => Kind::Decimal,
            Self::Char(_) | Self::VarChar(_) | Self::VarCharMax | Self::LegacyText => Kind::Text,
            Self::NChar(_) | Self::NVarChar(_) | Self::Text | Self::LegacyNText | Self::Xml => {
                Kind::Text
            }
            Self::Binary(_) | Self::VarBinary(_) | Self::Bytes | Self::Image | Self::RowVersion => {
                Kind::Binary
            }
            Self::Date => Kind::Date,
            Self::Time(_) => Kind::Time,
            Self::SmallDateTime | Self::DateTime | Self::DateTime2(_) => Kind::DateTime,
            Self::DateTimeOffset(_) => Kind::DateTimeOffset,
            Self::Uuid => Kind::Uuid,
        }
    }

    /// The width of the type's cells.
    #[inline]
    pub fn storage(self) -> Storage {
        Storage::Fixed(match self {
            Self::Bit | Self::TinyInt => 1,
            Self::SmallInt => 2,
            Self::Int | Self::Real | Self::SmallMoney | Self::Date => 4,
            Self::BigInt | Self::Float | Self::Money | Self::RowVersion => 8,
            Self::Time(_) | Self::SmallDateTime | Self::DateTime | Self::DateTime2(_) => 8,
            Self::Decimal { precision: ..=SHORT_DECIMAL_DIGITS, .. } => 8,
            Self::Decimal { .. } | Self::DateTimeOffset(_) | Self::Uuid => 16,
            _ => return Storage::Variable,
        })
    }

    /// The declared length of a text or binary type; `None` if it has no limit.
    #[inline]
    pub fn length(self) -> Option<usize> {
        match self {
            Self::Char(n) | Self::VarChar(n) | Self::NChar(n) | Self::NVarChar(n) => Some(n.into()),
            Self::Binary(n) | Self::VarBinary(n) => Some(n.into()),
            Self::RowVersion => Some(8),
            _ => None,
        }
    }

    /// Digits after the point, or after the second; 0 for types that have none.
    #[inline]
    pub fn scale(self) -> u8 {
        match self {
            Self::Decimal { scale: n, .. }
            | Self::Time(n)
            | Self::DateTime2(n)
            | Self::DateTimeOffset(n) => n,
            Self::Money | Self::SmallMoney => 4,
            Self::DateTime => 3,
            _ => 0,
        }
    }

    /// The most decimal digits that a value of an exact number type has; `None` for other types.
    pub fn precision(self) -> Option<u8> {
        match self {
            Self::Bit => Some(1),
            Self::TinyInt => Some(3),
            Self::SmallInt => Some(5),
            Self::Int | Self::SmallMoney => Some(10),
            Self::BigInt | Self::Money => Some(19),
            Self::Decimal { precision, .. } => Some(precision),
            _ => None,
        }
    }

    /// Whether this is text that T-SQL measures in UTF-16 code units.
    #[inline]
    pub fn is_national(self) -> bool {
        matches!(
            self,
            Self::NChar(_) | Self::NVarChar(_) | Self::Text | Self::LegacyNText | Self::Xml
        )
    }

    /// Whether shorter values are padded to the type's length.
    #[inline]
    pub fn is_padded(self) -> bool {
        matches!(self, Self::Char(_) | Self::NChar(_) | Self::Binary(_) | Self::RowVersion)
    }

    /// The T-SQL name, without length, precision or scale.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bit => "bit",
            Self::TinyInt => "tinyint",
            Self::SmallInt => "smallint",
            Self::Int => "int",
            Self::BigInt => "bigint",
            Self::Real => "real",
            Self::Float => "float",
            Self::Decimal { .. } => "decimal",
            Self::Money => "money",
            Self::SmallMoney => "smallmoney",
            Self::Char(_) => "char",
            Self::VarChar(_) | Self::VarCharMax => "varchar",
            Self::NChar(_) => "nchar",
            Self::NVarChar(_) | Self::Text => "nvarchar",
            Self::LegacyText => "text",
            Self::LegacyNText => "ntext",
            Self::Xml => "xml",
            Self::Binary(_) => "binary",
            Self::VarBinary(_) | Self::Bytes => "varbinary",
            Self::Image => "image",
            Self::RowVersion => "rowversion",
            Self::Date => "date",
            Self::Time(_) => "time",
            Self::SmallDateTime => "smalldatetime",
            Self::DateTime => "datetime",
            Self::DateTime2(_) => "datetime2",
            Self::DateTimeOffset(_) => "datetimeoffset",
            Self::Uuid => "uniqueidentifier",
        }
    }

    /// The type that a lower-case name and its arguments spell, with the defaults of a column definition.
    fn from_parts(name: &str, arguments: &[&str]) -> Option<Self> {
        fn argument<T: FromStr>(arguments: &[&str], position: usize, default: T) -> Option<T> {
            arguments.get(position).map_or(Some(default), |text| text.parse().ok())
        }
        let length = || argument(arguments, 0, 1);
        let digits = || argument(arguments, 0, Time::MAX_DIGITS);
        Some(match (name, arguments) {
            ("bit", []) => Self::Bit,
            ("tinyint", []) => Self::TinyInt,
            ("smallint", []) => Self::SmallInt,
            ("int" | "integer", []) => Self::Int,
            ("bigint", []) => Self::BigInt,
            ("real", []) => Self::Real,
            ("float", [] | [_]) | ("double precision", []) => match argument(arguments, 0, 53u8)? {
                1..=24 => Self::Real,
                25..=53 => Self::Float,
                _ => return None,
            },
            ("decimal" | "numeric" | "dec", [] | [_] | [_, _]) => Self::Decimal {
                precision: argument(arguments, 0, 18)?,
                scale: argument(arguments, 1, 0)?,
            },
            ("money", []) => Self::Money,
            ("smallmoney", []) => Self::SmallMoney,
            ("varchar", ["max"]) => Self::VarCharMax,
            ("nvarchar", ["max"]) => Self::Text,
            ("varbinary", ["max"]) => Self::Bytes,
            ("char" | "character", [] | [_]) => Self::Char(length()?),
            ("varchar", [] | [_]) => Self::VarChar(length()?),
            ("nchar", [] | [_]) => Self::NChar(length()?),
            ("nvarchar", [] | [_]) => Self::NVarChar(length()?),
            ("binary", [] | [_]) => Self::Binary(length()?),
            ("varbinary", [] | [_]) => Self::VarBinary(length()?),
            ("sysname", []) => Self::NVarChar(128),
            ("text", []) => Self::LegacyText,
            ("ntext", []) => Self::LegacyNText,
            ("xml", []) => Self::Xml,
            ("image", []) => Self::Image,
            ("rowversion" | "timestamp", []) => Self::RowVersion,
            ("date", []) => Self::Date,
            ("time", [] | [_]) => Self::Time(digits()?),
            ("smalldatetime", []) => Self::SmallDateTime,
            ("datetime", []) => Self::DateTime,
            ("datetime2", [] | [_]) => Self::DateTime2(digits()?),
            ("datetimeoffset", [] | [_]) => Self::DateTimeOffset(digits()?),
            ("uniqueidentifier", []) => Self::Uuid,
            _ => return None,
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match *self {
            Self::Decimal { precision, scale } => write!(f, "({precision},{scale})"),
            Self::VarCharMax | Self::Text | Self::Bytes => f.write_str("(max)"),
            Self::Time(digits) | Self::DateTime2(digits) | Self::DateTimeOffset(digits) => {
                write!(f, "({digits})")
            }
            Self::RowVersion => Ok(()),
            _ => self.length().map_or(Ok(()), |length| write!(f, "({length})")),
        }
    }
}

impl FromStr for Type {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let lower = text.trim().to_ascii_lowercase();
        let ty = match lower.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
            Some((name, list)) => {
                Self::from_parts(name.trim(), &list.split(',').map(str::trim).collect::<Vec<_>>())
            }
            None => Self::from_parts(&lower, &[]),
        };
        let ty = ty.ok_or_else(|| ValueError::UnknownType { name: text.into() })?;
        ty.validate().map(|()| ty)
    }
}
