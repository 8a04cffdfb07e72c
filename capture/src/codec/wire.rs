//! Little-endian fields and length-prefixed sections, which all encodings are made of.

/// Stored bytes that no encoder could have written; says which rule they break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a change block has {0}")]
pub(crate) struct Malformed(pub(crate) &'static str);

pub(crate) type Result<T> = std::result::Result<T, Malformed>;

/// Fails with `otherwise` unless the rule `holds`.
#[inline]
pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Malformed(otherwise)) }
}

/// The unread rest of an encoding.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    const CUT_SHORT: Malformed = Malformed("a section that ends too soon");

    pub(crate) fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or(Self::CUT_SHORT)
    }

    /// `count` records of `N` bytes.
    pub(crate) fn records<const N: usize>(&mut self, count: usize) -> Result<&'a [[u8; N]]> {
        Ok(self.bytes(count.saturating_mul(N))?.as_chunks().0)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.records(1)?.first().copied().ok_or(Self::CUT_SHORT)
    }

    pub(crate) fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(crate) fn word(&mut self) -> Result<i64> {
        self.array().map(i64::from_le_bytes)
    }

    /// A count, length or offset.
    pub(crate) fn size(&mut self) -> Result<usize> {
        self.array().map(|size| u32::from_le_bytes(size) as usize)
    }

    /// What [`Output::put_section`] wrote.
    pub(crate) fn section(&mut self) -> Result<&'a [u8]> {
        let len = self.size()?;
        self.bytes(len)
    }
}

/// The writing side of [`Input`]. Sizes fit 32 bits because rows and blocks are limited.
pub(crate) trait Output {
    fn put_size(&mut self, size: usize);
    /// Overwrites the size written at offset `at`.
    fn set_size(&mut self, at: usize, size: usize);
    /// Whatever `write` appends, behind its length.
    fn put_section(&mut self, write: impl FnOnce(&mut Self));
}

impl Output for Vec<u8> {
    fn put_size(&mut self, size: usize) {
        self.extend_from_slice(&(size as u32).to_le_bytes());
    }

    fn set_size(&mut self, at: usize, size: usize) {
        self[at..at + 4].copy_from_slice(&(size as u32).to_le_bytes());
    }

    fn put_section(&mut self, write: impl FnOnce(&mut Self)) {
        let at = self.len();
        self.put_size(0);
        write(self);
        self.set_size(at, self.len() - at - 4);
    }
}
