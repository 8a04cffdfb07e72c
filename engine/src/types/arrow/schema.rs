//! The Arrow type of each column type, and the column type of each Arrow type.

use std::cell::RefCell;
use std::collections::HashMap;

use arrow_schema::{DataType, Field, Fields, TimeUnit};

use crate::types::{Kind, Time, Type};

/// The key in a field's metadata that holds the exact type, as T-SQL spells it.
const TYPE_KEY: &str = "rowtide.type";
/// A thread forgets its fields when it has made them for more types than this.
const KEPT_FIELDS: usize = 256;

thread_local! {
    /// Clones share a field's metadata, which would otherwise be much of a small query's work.
    static UNNAMED_FIELDS: RefCell<hashbrown::HashMap<Type, Field>> = RefCell::default();
}

impl Type {
    /// The Arrow type of this type's arrays.
    pub fn arrow_type(self) -> DataType {
        match self {
            Self::Bit => DataType::Boolean,
            Self::TinyInt => DataType::UInt8,
            Self::SmallInt => DataType::Int16,
            Self::Int => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Real => DataType::Float32,
            Self::Float => DataType::Float64,
            Self::Decimal { .. } | Self::Money | Self::SmallMoney => DataType::Decimal128(
                self.precision().unwrap_or_default(),
                self.scale().cast_signed(),
            ),
            Self::RowVersion => DataType::FixedSizeBinary(8),
            Self::Uuid => DataType::FixedSizeBinary(16),
            Self::Date => DataType::Date32,
            Self::Time(Time::MAX_DIGITS) => DataType::Time64(TimeUnit::Nanosecond),
            Self::Time(_) => DataType::Time64(TimeUnit::Microsecond),
            Self::DateTime2(Time::MAX_DIGITS) | Self::DateTimeOffset(_) => {
                DataType::Struct(self.arrow_parts())
            }
            Self::SmallDateTime | Self::DateTime | Self::DateTime2(_) => {
                DataType::Timestamp(TimeUnit::Microsecond, None)
            }
            _ if self.kind() == Kind::Binary => DataType::BinaryView,
            _ => DataType::Utf8View,
        }
    }

    /// The Arrow field of a column of this type. Its metadata names the exact type.
    pub fn arrow_field(self, name: impl Into<String>, nullable: bool) -> Field {
        let shared = UNNAMED_FIELDS.try_with(|fields| {
            let mut fields = fields.borrow_mut();
            if fields.len() > KEPT_FIELDS {
                fields.clear();
            }
            fields.entry(self).or_insert_with(|| self.unnamed_field()).clone()
        });
        // A thread that is ending may have dropped its fields.
        shared.unwrap_or_else(|_| self.unnamed_field()).with_name(name).with_nullable(nullable)
    }

    fn unnamed_field(self) -> Field {
        let mut metadata = HashMap::from([(TYPE_KEY.to_owned(), self.to_string())]);
        if self == Self::Uuid {
            metadata.insert("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned());
        }
        Field::new("", self.arrow_type(), true).with_metadata(metadata)
    }

    /// The type that a field's metadata names, or else the type that its Arrow type fits best.
    pub fn from_arrow(field: &Field) -> Option<Self> {
        let natural = Self::from_arrow_type(field.data_type())?;
        let named = field.metadata().get(TYPE_KEY).and_then(|name| name.parse::<Self>().ok());
        Some(named.filter(|named| named.kind() == natural.kind()).unwrap_or(natural))
    }

    pub(super) fn from_arrow_type(data_type: &DataType) -> Option<Self> {
        let digits = |unit: &TimeUnit| match unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => Time::MAX_DIGITS,
        };
        let ty = match data_type {
            DataType::Boolean => Self::Bit,
            DataType::UInt8 => Self::TinyInt,
            DataType::Int8 | DataType::Int16 => Self::SmallInt,
            DataType::UInt16 | DataType::Int32 => Self::Int,
            DataType::UInt32 | DataType::Int64 => Self::BigInt,
            DataType::UInt64 => Self::Decimal { precision: 20, scale: 0 },
            DataType::Float16 | DataType::Float32 => Self::Real,
            DataType::Float64 => Self::Float,
            DataType::Decimal32(precision, scale)
            | DataType::Decimal64(precision, scale)
            | DataType::Decimal128(precision, scale)
            | DataType::Decimal256(precision, scale) => {
                Self::Decimal { precision: *precision, scale: (*scale).try_into().ok()? }
            }
            DataType::Null | DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                Self::Text
            }
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Self::Bytes,
            DataType::FixedSizeBinary(16) => Self::Uuid,
            &DataType::FixedSizeBinary(length @ 1..=8000) => Self::Binary(length as u16),
            DataType::FixedSizeBinary(_) => Self::Bytes,
            DataType::Date32 | DataType::Date64 => Self::Date,
            DataType::Time32(unit) | DataType::Time64(unit) => Self::Time(digits(unit)),
            DataType::Timestamp(unit, None) => Self::DateTime2(digits(unit)),
            DataType::Timestamp(unit, Some(_)) => Self::DateTimeOffset(digits(unit)),
            DataType::Dictionary(_, values) => Self::from_arrow_type(values)?,
            DataType::Struct(fields) => {
                [Self::DateTime2(Time::MAX_DIGITS), Self::DateTimeOffset(Time::MAX_DIGITS)]
                    .into_iter()
                    .find(|ty| {
                        ty.arrow_parts()
                            .iter()
                            .map(|part| part.name())
                            .eq(fields.iter().map(|part| part.name()))
                    })?
            }
            _ => return None,
        };
        ty.validate().is_ok().then_some(ty)
    }

    /// The fields of a type whose arrays are structs.
    pub(super) fn arrow_parts(self) -> Fields {
        let zone = (self.kind() == Kind::DateTimeOffset).then(|| "UTC".into());
        let offset = zone.is_some().then(|| Field::new("offset_minutes", DataType::Int16, false));
        let timestamp =
            Field::new("timestamp", DataType::Timestamp(TimeUnit::Microsecond, zone), false);
        [timestamp, Field::new("nanoseconds", DataType::Int16, false)]
            .into_iter()
            .chain(offset)
            .collect()
    }
}
