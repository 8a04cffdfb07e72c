//! Arrays from runs of fixed-width cells. Where a cell is Arrow's own value, the buffer is used as it is.

use std::sync::Arc;

use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int16Type, Int32Type,
    Int64Type, Time64MicrosecondType, Time64NanosecondType, TimestampMicrosecondType, UInt8Type,
};
use arrow_array::{ArrayRef, BooleanArray, FixedSizeBinaryArray, PrimitiveArray, StructArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};

use crate::types::{Storage, Time, Type, ValueError};

const _: () = assert!(cfg!(target_endian = "little"), "cells are handed to Arrow as native values");

/// The array whose values are `cells`, laid end to end. A NULL has a cell too, whose bytes do not matter.
pub fn fixed_array(
    ty: Type,
    cells: Buffer,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef, ValueError> {
    match ty.storage() {
        Storage::Fixed(width)
            if cells.len().is_multiple_of(width)
                && nulls.as_ref().is_none_or(|n| n.len() * width == cells.len()) =>
        {
            Ok(from_whole_cells(ty, width, cells, nulls))
        }
        _ => Err(ValueError::damaged("a column's bytes do not divide into its cells")),
    }
}

/// [`fixed_array`], once the lengths are known to agree.
pub(super) fn from_whole_cells(
    ty: Type,
    width: usize,
    cells: Buffer,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    match ty {
        Type::Bit => Arc::new(BooleanArray::new(
            BooleanBuffer::collect_bool(cells.len(), |row| cells[row] != 0),
            nulls,
        )),
        Type::TinyInt => primitive::<UInt8Type>(native(cells), nulls),
        Type::SmallInt => primitive::<Int16Type>(native(cells), nulls),
        Type::Int => primitive::<Int32Type>(native(cells), nulls),
        Type::BigInt => primitive::<Int64Type>(native(cells), nulls),
        Type::Real => primitive::<Float32Type>(native(cells), nulls),
        Type::Float => primitive::<Float64Type>(native(cells), nulls),
        Type::Decimal { .. } | Type::Money | Type::SmallMoney => {
            let mantissas = match width {
                4 => map(&native::<i32>(cells), i128::from),
                8 => map(&native::<i64>(cells), i128::from),
                _ => native(cells),
            };
            Arc::new(
                PrimitiveArray::<Decimal128Type>::new(mantissas, nulls)
                    .with_data_type(ty.arrow_type()),
            )
        }
        Type::Date => primitive::<Date32Type>(native(cells), nulls),
        Type::Time(Time::MAX_DIGITS) => primitive::<Time64NanosecondType>(native(cells), nulls),
        Type::Time(_) => primitive::<Time64MicrosecondType>(native(cells), nulls),
        Type::DateTime2(Time::MAX_DIGITS) => moments(ty, &native(cells), None, nulls),
        Type::DateTimeOffset(_) => {
            let cells = native::<i128>(cells);
            moments(
                ty,
                &map(&cells, |cell| (cell >> 16) as i64),
                Some(map(&cells, |cell| cell as i16)),
                nulls,
            )
        }
        Type::SmallDateTime | Type::DateTime | Type::DateTime2(_) => {
            primitive::<TimestampMicrosecondType>(native(cells), nulls)
        }
        _ => Arc::new(FixedSizeBinaryArray::new(width as i32, cells, nulls)),
    }
}

fn moments(
    ty: Type,
    ticks: &[i64],
    offsets: Option<ScalarBuffer<i16>>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    let parts = ty.arrow_parts();
    let microseconds = map(ticks, |ticks| ticks.div_euclid(Time::TICKS_PER_MICROSECOND));
    let nanoseconds =
        map(ticks, |ticks| ticks.rem_euclid(Time::TICKS_PER_MICROSECOND) as i16 * 100);
    let timestamps = PrimitiveArray::<TimestampMicrosecondType>::new(microseconds, None);
    let mut arrays: Vec<ArrayRef> =
        vec![Arc::new(timestamps.with_data_type(parts[0].data_type().clone()))];
    arrays.extend(
        [nanoseconds].into_iter().chain(offsets).map(|values| primitive::<Int16Type>(values, None)),
    );
    Arc::new(StructArray::new(parts, arrays, nulls))
}

fn primitive<T: ArrowPrimitiveType>(
    values: ScalarBuffer<T::Native>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values, nulls))
}

/// The buffer as values of `T`; a copy of it if it is not aligned for them.
fn native<T: ArrowNativeType>(cells: Buffer) -> ScalarBuffer<T> {
    if cells.as_ptr().cast::<T>().is_aligned() {
        cells.into()
    } else {
        Buffer::from_slice_ref(cells.as_slice()).into()
    }
}

fn map<T: Copy, U: ArrowNativeType>(values: &[T], convert: impl Fn(T) -> U) -> ScalarBuffer<U> {
    values.iter().copied().map(convert).collect::<Vec<U>>().into()
}
