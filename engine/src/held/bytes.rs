//! Strings of bytes within records.

const INTACT: &str = "held records are read as they were written";

/// Whether two keys are equal. Many are empty, and an empty list points at no memory: the C library
/// compares or copies from there with a masked load, which takes some processors 100 ns.
#[inline]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    if left.is_empty() || right.is_empty() { left.len() == right.len() } else { left == right }
}

/// Appends a length, seven bits to a byte, and so many bytes.
#[inline]
pub fn append_counted(bytes: &[u8], out: &mut Vec<u8>) {
    let mut length = bytes.len();
    // See `same_bytes`.
    if length == 0 {
        return out.push(0);
    }
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    out.extend_from_slice(bytes);
}

/// Splits off what [`append_counted`] wrote.
#[inline]
pub fn take_counted<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let (mut length, mut shift) = (0, 0);
    loop {
        let byte = bytes.split_off_first().expect(INTACT);
        length |= usize::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return bytes.split_off(..length).expect(INTACT);
        }
        shift += 7;
    }
}
