//! Exact numbers of up to 38 digits.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::{Type, ValueError};

/// The number `mantissa` × 10^-`scale`. It also holds money, at scale 4.
///
/// Decimals compare by value, so 1.50 equals 1.5.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal {
    /// The digits, as an integer.
    pub mantissa: i128,
    /// How many of them lie after the point.
    pub scale: u8,
}

static POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

impl Decimal {
    /// The most digits that a decimal column holds.
    pub const MAX_DIGITS: u8 = 38;

    /// The number `mantissa` × 10^-`scale`.
    #[inline]
    pub const fn new(mantissa: i128, scale: u8) -> Self {
        Self { mantissa, scale }
    }

    /// Ten to the power of `exponent`, up to 38.
    #[inline]
    pub fn power_of_ten(exponent: u8) -> Option<i128> {
        POWERS_OF_TEN.get(usize::from(exponent)).copied()
    }

    /// How many digits the mantissa has; none for zero.
    #[inline]
    pub fn digits(self) -> u8 {
        self.mantissa.unsigned_abs().checked_ilog10().map_or(0, |log| log as u8 + 1)
    }

    /// Whether the mantissa has at most `precision` digits.
    #[inline]
    pub fn fits(self, precision: u8) -> bool {
        Self::power_of_ten(precision)
            .is_some_and(|limit| self.mantissa.unsigned_abs() < limit.unsigned_abs())
    }

    /// The number at another scale, rounded half away from zero; `None` if the mantissa overflows.
    #[inline]
    pub fn rescale(self, scale: u8) -> Option<Self> {
        let mantissa = match scale.cmp(&self.scale) {
            Ordering::Equal => self.mantissa,
            Ordering::Greater if self.mantissa == 0 => 0,
            Ordering::Greater => {
                self.mantissa.checked_mul(Self::power_of_ten(scale - self.scale)?)?
            }
            Ordering::Less => Self::power_of_ten(self.scale - scale).map_or(0, |unit| {
                let rounds_away = (self.mantissa % unit).abs() >= unit / 2;
                self.mantissa / unit + if rounds_away { self.mantissa.signum() } else { 0 }
            }),
        };
        Some(Self { mantissa, scale })
    }

    /// The digits before the point.
    pub fn whole(self) -> i128 {
        Self::power_of_ten(self.scale).map_or(0, |unit| self.mantissa / unit)
    }

    /// The same number without zeros at the end of its fraction.
    pub fn normalized(mut self) -> Self {
        while self.scale > 0 && self.mantissa % 10 == 0 {
            self = Self::new(self.mantissa / 10, self.scale - 1);
        }
        self
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match Self::power_of_ten(self.scale) {
            // Both operands are exact, so the one division rounds correctly.
            Some(unit) if self.mantissa.unsigned_abs() < 1 << 53 && self.scale <= 22 => {
                self.mantissa as f64 / unit as f64
            }
            _ => format!("{}e-{}", self.mantissa, self.scale).parse().unwrap_or_default(),
        }
    }

    /// The shortest decimal that reads back as `value`; `None` if that takes over 38 digits.
    pub fn from_f64(value: f64) -> Option<Self> {
        value.to_string().parse().ok()
    }

    /// Reads `[sign]digits[.digits]`, rounded to at most `max_scale` digits after the point.
    pub(super) fn parse_rounded(text: &str, max_scale: u8) -> Result<Self, ValueError> {
        let to = Type::Decimal { precision: Self::MAX_DIGITS, scale: max_scale };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (whole, fraction) = (whole.as_bytes(), fraction.as_bytes());
        if whole.len() + fraction.len() == 0
            || !whole.iter().chain(fraction).all(u8::is_ascii_digit)
        {
            return Err(ValueError::bad_text(text, to));
        }
        let (kept, dropped) = fraction.split_at(fraction.len().min(max_scale.into()));
        let carry = i128::from(dropped.first().is_some_and(|&digit| digit >= b'5'));
        let sign = if text.starts_with('-') { -1 } else { 1 };
        (whole.iter().chain(kept))
            .try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
            .and_then(|magnitude| {
                Some(Self::new(sign * magnitude.checked_add(carry)?, kept.len() as u8))
            })
            .filter(|number| number.fits(Self::MAX_DIGITS))
            .ok_or_else(|| ValueError::overflow(text, to))
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(value: i64) -> Self {
        Self::new(value.into(), 0)
    }
}

impl FromStr for Decimal {
    type Err = ValueError;

    /// Reads `[sign]digits[.digits]` exactly, at the scale that is written.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let number = Self::parse_rounded(text, Self::MAX_DIGITS)?;
        if text.split_once('.').is_some_and(|(_, fraction)| fraction.len() > number.scale.into()) {
            return Err(ValueError::inexact(
                text,
                Type::Decimal { precision: Self::MAX_DIGITS, scale: number.scale },
            ));
        }
        Ok(number)
    }
}

impl Ord for Decimal {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        match (self.rescale(scale), other.rescale(scale)) {
            (Some(left), Some(right)) => left.mantissa.cmp(&right.mantissa),
            // The side that overflows is further from zero than any mantissa.
            (None, _) => self.mantissa.cmp(&0),
            (_, None) => 0.cmp(&other.mantissa),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { mantissa, scale } = self.normalized();
        (mantissa, scale).hash(state);
    }
}
