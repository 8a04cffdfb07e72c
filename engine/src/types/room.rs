//! What one type holds of another's values.

use super::{Kind, Type};

impl Type {
    /// The length that a type of `family` needs for every value of this one: a character of
    /// `varchar` may take two units of `nvarchar`. `None` if this type has no limit.
    pub fn length_as(self, family: Self) -> Option<usize> {
        let doubles = family.is_national() && self.kind() == Kind::Text && !self.is_national();
        self.length().map(|length| if doubles { 2 * length } else { length })
    }

    /// Whether this text or binary type takes every value of `other`, which is of its kind, with
    /// nothing cut off and nothing added.
    pub fn has_room_for(self, other: Self) -> bool {
        let fits = |limit| other.length_as(self).is_some_and(|length| length <= limit);
        !self.is_padded() && self.length().is_none_or(fits)
    }

    /// Whether a value that converts to `to` at all keeps its meaning: it is never rounded, cut or
    /// padded. In doubt it says no.
    pub fn converts_exactly_to(self, to: Self) -> bool {
        use Type::{
            Bit, Date, DateTime, DateTime2, DateTimeOffset, Float, Money, Real, SmallDateTime,
            SmallMoney, Time,
        };
        let is_string = |ty: Self| matches!(ty.kind(), Kind::Text | Kind::Binary);
        let is_exact = |ty: Self| ty.precision().is_some();
        match (self, to) {
            _ if self == to => true,
            // A shorter one silently drops spaces, or zeros, from the end.
            _ if is_string(self) => self.kind() == to.kind() && to.has_room_for(self),
            // Their default styles drop digits.
            (Real | Float | Money | SmallMoney | DateTime, _) if is_string(to) => false,
            _ if is_string(to) => to.kind() == Kind::Text && !to.is_padded(),
            (Real, Float) | (Date, SmallDateTime | DateTime | DateTime2(_) | DateTimeOffset(_)) => {
                true
            }
            (SmallDateTime, DateTime | DateTime2(_) | DateTimeOffset(_)) => true,
            (Time(old), Time(new))
            | (DateTime2(old), DateTime2(new) | DateTimeOffset(new))
            | (DateTimeOffset(old), DateTimeOffset(new)) => old <= new,
            (_, Float) => is_exact(self) && self.precision() <= Some(f64::DIGITS as u8),
            _ => is_exact(self) && is_exact(to) && to != Bit && self.scale() <= to.scale(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::{Truncation, Value, cast};

    #[test]
    fn what_converts_exactly_converts_back_to_itself() {
        let types = "bit tinyint bigint real float money decimal(9,0) decimal(12,2) decimal(38,6) char(4) \
            varchar(2) varchar(4) nvarchar(4) nvarchar(60) varchar(max) binary(4) varbinary(2) varbinary(8) \
            date time(0) time(7) smalldatetime datetime datetime2(0) datetime2(7) datetimeoffset(7)";
        let types = Vec::from_iter(types.split_whitespace().map(|ty| ty.parse::<Type>().unwrap()));
        let texts = [
            "1",
            "7",
            "1.2345",
            "a   ",
            "a\0\0",
            "🦀🦀  ",
            "2001-02-03 04:05:06.789",
            "04:05:06.7",
        ];
        let convert = |value, from, to| cast(value, from, to, Truncation::Refuse).ok();
        let mut checked = 0;
        for (&from, text) in types.iter().flat_map(|ty| texts.map(|text| (ty, text))) {
            let Some(value) = convert(Value::from(text), Type::VarCharMax, from) else { continue };
            for &to in types.iter().filter(|&&to| from.converts_exactly_to(to)) {
                if let Some(converted) = convert(value.clone(), from, to) {
                    assert_eq!(convert(converted, to, from), Some(value.clone()), "{from} to {to}");
                    checked += 1;
                }
            }
        }
        assert!(checked > 300, "{checked}");
    }
}
