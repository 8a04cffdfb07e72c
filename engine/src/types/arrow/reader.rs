//! Reading values from any Arrow array that has a natural meaning.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Date64Type, Decimal32Type, Decimal64Type, Decimal128Type,
    Decimal256Type, Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, Time32MillisecondType, Time32SecondType, Time64MicrosecondType,
    Time64NanosecondType, TimestampMicrosecondType, TimestampMillisecondType,
    TimestampNanosecondType, TimestampSecondType, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, StringViewArray, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};

use crate::types::{Date, DateTime, DateTimeOffset, Decimal, Time, Type, Uuid, Value, ValueError};

/// Reads the rows of one array as values. The array's type is looked at once, when the reader is made.
pub struct ColumnReader<'a> {
    nulls: Option<NullBuffer>,
    values: Values<'a>,
}

/// The commonest arrays are read in line, and the rest through a call.
enum Values<'a> {
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Decimal(&'a [i128], u8),
    Text(&'a StringViewArray),
    Other(Box<Load<'a>>),
}

type Load<'a> = dyn Fn(usize, &mut Value<'a>) -> Result<(), ValueError> + Send + Sync + 'a;

impl<'a> ColumnReader<'a> {
    /// Opens `array`, or refuses it if [`Type::from_arrow`] knows no type for it.
    pub fn new(array: &'a dyn Array) -> Result<Self, ValueError> {
        let values = Type::from_arrow_type(array.data_type()).and_then(|ty| Values::of(array, ty));
        let unsupported =
            || ValueError::UnsupportedArrow { name: array.data_type().to_string().into() };
        Ok(Self { nulls: array.logical_nulls(), values: values.ok_or_else(unsupported)? })
    }

    /// The value in a row. Nanoseconds are cut to 100 ns. A row past the end of the array panics.
    #[inline]
    pub fn value(&self, row: usize) -> Result<Value<'a>, ValueError> {
        let mut value = Value::Null;
        self.load(row, &mut value)?;
        Ok(value)
    }

    /// Like [`value`](Self::value), into a place of the caller's. That is faster in a loop: moving
    /// a value that has just been written stalls the processor.
    #[inline]
    pub fn load(&self, row: usize, value: &mut Value<'a>) -> Result<(), ValueError> {
        // Dropping the old value first leaves nothing between making the new one and storing it.
        *value = Value::Null;
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return Ok(());
        }
        match self.values {
            Values::Int32(values) => fill(value, values[row]),
            Values::Int64(values) => fill(value, values[row]),
            Values::Decimal(mantissas, scale) => fill(value, Decimal::new(mantissas[row], scale)),
            Values::Text(texts) => fill(value, texts.value(row)),
            Values::Other(ref load) => load(row, value),
        }
    }
}

impl<'a> Values<'a> {
    fn of(array: &'a dyn Array, ty: Type) -> Option<Self> {
        let decimal = move |mantissa: i128| Ok(Decimal::new(mantissa, ty.scale()));
        let time = Time::from_ticks;
        let moment = move |ticks| {
            let moment = DateTime::from_ticks(ticks)?;
            Ok(if let Type::DateTime2(_) = ty {
                Value::from(moment)
            } else {
                DateTimeOffset::from(moment).into()
            })
        };
        const SECOND: i64 = Time::TICKS_PER_SECOND;
        const MILLI: i64 = Time::TICKS_PER_MILLISECOND;
        const MICRO: i64 = Time::TICKS_PER_MICROSECOND;
        match array.data_type() {
            DataType::Int32 => Some(Self::Int32(natives::<Int32Type>(array)?)),
            DataType::Int64 => Some(Self::Int64(natives::<Int64Type>(array)?)),
            DataType::Decimal128(..) => {
                Some(Self::Decimal(natives::<Decimal128Type>(array)?, ty.scale()))
            }
            DataType::Utf8View => Some(Self::Text(array.as_string_view_opt()?)),
            DataType::Null => Self::rows(array, |_, _| Value::Null),
            DataType::Boolean => Self::rows(array.as_boolean_opt()?, |bits, row| bits.value(row)),
            DataType::Int8 => Self::each::<Int8Type, _>(array, Ok),
            DataType::Int16 => Self::each::<Int16Type, _>(array, Ok),
            DataType::UInt8 => Self::each::<UInt8Type, _>(array, Ok),
            DataType::UInt16 => Self::each::<UInt16Type, _>(array, Ok),
            DataType::UInt32 => Self::each::<UInt32Type, _>(array, Ok),
            DataType::UInt64 => Self::each::<UInt64Type, _>(array, Ok),
            DataType::Float16 => Self::each::<Float16Type, _>(array, |number| Ok(number.to_f32())),
            DataType::Float32 => Self::each::<Float32Type, _>(array, Ok),
            DataType::Float64 => Self::each::<Float64Type, _>(array, Ok),
            DataType::Decimal32(..) => {
                Self::each::<Decimal32Type, _>(array, move |narrow| decimal(narrow.into()))
            }
            DataType::Decimal64(..) => {
                Self::each::<Decimal64Type, _>(array, move |narrow| decimal(narrow.into()))
            }
            DataType::Decimal256(..) => Self::each::<Decimal256Type, _>(array, move |wide| {
                decimal(wide.to_i128().ok_or_else(|| ValueError::overflow(wide, ty))?)
            }),
            DataType::Utf8 => {
                Self::rows(array.as_string_opt::<i32>()?, |texts, row| texts.value(row))
            }
            DataType::LargeUtf8 => {
                Self::rows(array.as_string_opt::<i64>()?, |texts, row| texts.value(row))
            }
            DataType::Binary => {
                Self::rows(array.as_binary_opt::<i32>()?, |bytes, row| bytes.value(row))
            }
            DataType::LargeBinary => {
                Self::rows(array.as_binary_opt::<i64>()?, |bytes, row| bytes.value(row))
            }
            DataType::BinaryView => {
                Self::rows(array.as_binary_view_opt()?, |bytes, row| bytes.value(row))
            }
            DataType::FixedSizeBinary(_) => {
                Self::rows(array.as_fixed_size_binary_opt()?, |bytes, row| {
                    bytes
                        .value(row)
                        .try_into()
                        .map_or(Value::from(bytes.value(row)), |id| Uuid::from_bytes(id).into())
                })
            }
            DataType::Date32 => Self::each::<Date32Type, _>(array, Date::from_days),
            DataType::Date64 => Self::each::<Date64Type, _>(array, |count| {
                DateTime::from_ticks(count.saturating_mul(MILLI)).map(DateTime::date)
            }),
            DataType::Time32(TimeUnit::Second) => {
                Self::ticks::<Time32SecondType, _, SECOND>(array, time)
            }
            DataType::Time32(_) => Self::ticks::<Time32MillisecondType, _, MILLI>(array, time),
            DataType::Time64(TimeUnit::Microsecond) => {
                Self::ticks::<Time64MicrosecondType, _, MICRO>(array, time)
            }
            DataType::Time64(_) => Self::each::<Time64NanosecondType, _>(array, move |count| {
                time(count.div_euclid(100))
            }),
            DataType::Timestamp(TimeUnit::Microsecond, None) => {
                Self::ticks::<TimestampMicrosecondType, _, MICRO>(array, DateTime::from_ticks)
            }
            DataType::Timestamp(unit, _) => match unit {
                TimeUnit::Second => Self::ticks::<TimestampSecondType, _, SECOND>(array, moment),
                TimeUnit::Millisecond => {
                    Self::ticks::<TimestampMillisecondType, _, MILLI>(array, moment)
                }
                TimeUnit::Microsecond => {
                    Self::ticks::<TimestampMicrosecondType, _, MICRO>(array, moment)
                }
                TimeUnit::Nanosecond => {
                    Self::each::<TimestampNanosecondType, _>(array, move |count| {
                        moment(count.div_euclid(100))
                    })
                }
            },
            DataType::Struct(_) => Self::moments(array.as_struct_opt()?),
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary_opt()?;
                let entries = ColumnReader::new(dictionary.values()).ok()?;
                // With no entries every row is NULL, and no key is looked at.
                let keys = if dictionary.values().is_empty() {
                    Vec::new()
                } else {
                    dictionary.normalized_keys()
                };
                Some(Self::Other(Box::new(move |row, value| entries.load(keys[row], value))))
            }
            _ => None,
        }
    }

    /// The structs that stand for `datetime2(7)` and `datetimeoffset`.
    fn moments(parts: &'a StructArray) -> Option<Self> {
        let microseconds = natives::<TimestampMicrosecondType>(parts.columns().first()?)?;
        let nanoseconds = natives::<Int16Type>(parts.columns().get(1)?)?;
        let offsets = match parts.columns().get(2) {
            Some(offsets) => Some(natives::<Int16Type>(offsets)?),
            None => None,
        };
        Some(Self::Other(Box::new(move |row, value| {
            let ticks = microseconds[row].saturating_mul(Time::TICKS_PER_MICROSECOND);
            let moment =
                DateTime::from_ticks(ticks.saturating_add((nanoseconds[row] / 100).into()))?;
            match offsets {
                None => fill(value, moment),
                Some(offsets) => fill(value, DateTimeOffset::new(moment, offsets[row])?),
            }
        })))
    }

    fn rows<A: Sync + ?Sized, V: Into<Value<'a>>>(
        array: &'a A,
        read: impl Fn(&'a A, usize) -> V + Send + Sync + 'a,
    ) -> Option<Self> {
        Some(Self::Other(Box::new(move |row, value| fill(value, read(array, row)))))
    }

    fn each<T: ArrowPrimitiveType, V: Into<Value<'a>>>(
        array: &'a dyn Array,
        convert: impl Fn(T::Native) -> Result<V, ValueError> + Send + Sync + 'a,
    ) -> Option<Self> {
        let values = natives::<T>(array)?;
        Some(Self::Other(Box::new(move |row, value| fill(value, convert(values[row])?))))
    }

    /// Counts of a unit that is `UNIT` ticks long. One that overflows is out of range once it is saturated, too.
    fn ticks<T: ArrowPrimitiveType<Native: Into<i64>>, V: Into<Value<'a>>, const UNIT: i64>(
        array: &'a dyn Array,
        convert: impl Fn(i64) -> Result<V, ValueError> + Send + Sync + 'a,
    ) -> Option<Self> {
        Self::each::<T, V>(array, move |count| convert(count.into().saturating_mul(UNIT)))
    }
}

/// Overwrites a NULL, which needs no dropping.
#[inline]
fn fill<'a>(null: &mut Value<'a>, value: impl Into<Value<'a>>) -> Result<(), ValueError> {
    std::mem::forget(std::mem::replace(null, value.into()));
    Ok(())
}

fn natives<T: ArrowPrimitiveType>(array: &dyn Array) -> Option<&[T::Native]> {
    array.as_primitive_opt::<T>().map(|array| &**array.values())
}
