//! Comparing values, and the keys that agree with it.

use rowtide::types::{Collation, Kind, Type, Value};

/// The order of `ORDER BY`: NULL is lowest.
pub(crate) use rowtide::types::compare as order;

use super::typing::{higher, is_number, is_opaque, is_temporal, varying};
use super::{Conversion, ExprType};
use crate::{Error, Result};

/// How the two sides of a comparison are brought together.
///
/// A side whose conversion is the identity keeps its own order, so an index on it can be sought.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub left: Conversion,
    pub right: Conversion,
    pub collation: Collation,
}

impl Comparison {
    pub(crate) fn new(left: ExprType, right: ExprType) -> Result<Self> {
        let nulls = left.is_null_literal() || right.is_null_literal();
        let time_with_date = is_temporal(left.ty)
            && is_temporal(right.ty)
            && (left.kind() == Kind::Time) != (right.kind() == Kind::Time);
        if !nulls && (is_opaque(left.ty) || is_opaque(right.ty) || time_with_date) {
            let (left, right) = (left.ty.name(), right.ty.name());
            return Err(Error::new(402, format!("{left} and {right} cannot be compared.")));
        }
        let meeting = match higher(left.ty, right.ty) {
            ty if ty.kind() == Kind::Text => varying(ty, None),
            ty => ty,
        };
        let bring = |side: ExprType| {
            if nulls || orders_as(side.ty, meeting) {
                Ok(Conversion::identity(side.ty))
            } else {
                Conversion::implicit(side, meeting)
            }
        };
        let collation = collation_between(left, right, meeting);
        Ok(Self { left: bring(left)?, right: bring(right)?, collation })
    }
}

/// Whether values of `ty` compare with those of `meeting` as they are.
fn orders_as(ty: Type, meeting: Type) -> bool {
    ty.kind() == meeting.kind()
        || (is_number(ty) && is_number(meeting) && meeting.kind() != Kind::Float)
        || (is_temporal(ty) && is_temporal(meeting))
}

/// Binary values compare as if padded with zeros, unless a column keeps such values apart.
fn collation_between(left: ExprType, right: ExprType, meeting: Type) -> Collation {
    if meeting.kind() == Kind::Binary
        && [left, right]
            .iter()
            .all(|side| side.ty.is_padded() || side.collation != Collation::Binary)
    {
        return Collation::CaseInsensitive;
    }
    ExprType::derived(meeting, &[left, right]).collation
}

/// Refuses the types that cannot be sorted, grouped or made distinct.
pub(crate) fn check_comparable(ty: ExprType) -> Result<()> {
    if !is_opaque(ty.ty) {
        return Ok(());
    }
    let number = if ty.ty == Type::Xml { 305 } else { 306 };
    Err(Error::new(number, format!("{} cannot be compared or sorted; cast it first.", ty.ty)))
}

/// Appends bytes that are equal exactly for values that [`order`] finds equal. No key is a prefix
/// of another. Floats must not be mixed with other numbers; a [`Comparison`] sees to that.
pub(crate) fn append_key(value: &Value<'_>, collation: Collation, key: &mut Vec<u8>) {
    let mut put = |tag: u8, bytes: &[u8]| {
        key.push(tag);
        key.extend_from_slice(bytes);
    };
    match value {
        Value::Null => put(0, &[]),
        Value::Bit(bit) => put(1, &i64::from(*bit).to_le_bytes()),
        Value::Int(number) => put(1, &number.to_le_bytes()),
        Value::Decimal(number) => {
            let number = number.normalized();
            match i64::try_from(number.mantissa) {
                Ok(whole) if number.scale == 0 => put(1, &whole.to_le_bytes()),
                _ => {
                    put(2, &number.mantissa.to_le_bytes());
                    key.push(number.scale);
                }
            }
        }
        // Adding zero turns the negative zero into the positive one.
        Value::Float(number) => put(3, &(number + 0.0).to_le_bytes()),
        Value::Time(time) => put(4, &time.ticks().to_le_bytes()),
        Value::Date(_) | Value::DateTime(_) | Value::DateTimeOffset(_) => {
            put(5, &value.to_instant().map_or(0, |instant| instant.utc().ticks()).to_le_bytes());
        }
        Value::Uuid(id) => put(6, &id.to_bytes()),
        Value::Text(text) => {
            put(7, &[]);
            Type::Text.encode_key(collation, text.as_bytes(), key);
        }
        Value::Binary(bytes) => {
            put(8, &[]);
            Type::Bytes.encode_key(collation, bytes, key);
        }
    }
}
