//! Decoding a cell where its value is wanted, since moving a value that has just been written
//! stalls the processor.

use super::cell::{integer, text};
use super::{Kind, Type, Value, ValueError};

impl Type {
    /// [`decode`](Self::decode) into `place`, for a cell that has this type's width.
    #[inline]
    pub fn decode_in_place<'a>(
        self,
        cell: &'a [u8],
        place: &mut Value<'a>,
    ) -> Result<(), ValueError> {
        match self {
            Self::BigInt | Self::Int | Self::SmallInt => *place = Value::Int(integer(cell) as i64),
            _ if self.kind() == Kind::Text => *place = text(cell)?.into(),
            _ => *place = self.decode(cell)?,
        }
        Ok(())
    }
}
