//! Reading update masks.
//!
//! A mask is one big-endian number of `ceil(n / 8)` bytes for `n` captured columns, in which the
//! column of ordinal `k` has the value `2^(k - 1)`. Inserts and deletes set all `n` bits.

use rowtide_capture::Instance;
use rowtide_engine::types::fold_name;

/// Whether the bit of `ordinal`, counted from 1, is set. A bit outside the mask is not.
pub fn is_bit_set(ordinal: i64, mask: &[u8]) -> bool {
    let index = usize::try_from(ordinal).ok().and_then(|ordinal| ordinal.checked_sub(1));
    let place = index.and_then(|index| locate(index, mask.len()));
    place.is_some_and(|(byte, bit)| mask[byte] & bit != 0)
}

/// The place of `column` among the captured columns, from 1.
pub fn column_ordinal(instance: &Instance, column: &str) -> Option<usize> {
    let wanted = fold_name(column);
    instance.columns().iter().position(|column| fold_name(&column.name) == wanted).map(|at| at + 1)
}

/// Whether `mask` marks `column` as changed; `None` if that column is not captured.
pub fn has_column_changed(instance: &Instance, column: &str, mask: &[u8]) -> Option<bool> {
    column_ordinal(instance, column).map(|ordinal| is_bit_set(ordinal as i64, mask))
}

/// The byte and the bit of the column at `index`, from 0, in a mask of `width` bytes.
pub(crate) fn locate(index: usize, width: usize) -> Option<(usize, u8)> {
    Some((width.checked_sub(1 + index / 8)?, 1 << (index % 8)))
}

#[cfg(test)]
mod tests {
    use super::is_bit_set;

    #[test]
    fn the_first_ordinal_is_the_low_bit_of_the_last_byte() {
        let set = (-1..40).filter(|&ordinal| is_bit_set(ordinal, &[0x01, 0x01, 0x02]));
        assert_eq!(Vec::from_iter(set), [2, 9, 17]);
        assert!(
            !is_bit_set(1, &[]) && !is_bit_set(i64::MAX, &[0xFF]) && !is_bit_set(i64::MIN, &[0xFF])
        );
    }
}
