//! Decoded cells, laid out as Arrow wants them.

use arrow_array::ArrayRef;
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;
use bytemuck::Pod;
use rowtide_engine::types::arrow::{ColumnBuilder, fixed_array};
use rowtide_engine::types::{Storage, Type, ValueError};

use super::Scratch;
use super::scratch::gather;
use super::views::Views;

/// One column's cells for some rows.
#[derive(Clone)]
pub struct Cells {
    data: Data,
    nulls: Option<NullBuffer>,
}

#[derive(Clone)]
enum Data {
    /// Aligned for the width.
    Fixed {
        width: usize,
        bytes: Buffer,
    },
    Variable(Views),
}

impl Cells {
    /// The most bytes that [`short`](Self::short) takes.
    pub const SHORT_BYTES: usize = super::views::INLINE_BYTES;

    pub(super) fn fixed<T: Pod + Send>(cells: Scratch<T>) -> Self {
        Self::of_width(size_of::<T>(), cells.into_buffer())
    }

    pub(super) fn of_width(width: usize, bytes: Buffer) -> Self {
        Self { data: Data::Fixed { width, bytes }, nulls: None }
    }

    pub(super) fn variable(views: Views) -> Self {
        Self { data: Data::Variable(views), nulls: None }
    }

    /// Variable cells of the first `len` little-endian bytes of each number.
    ///
    /// # Panics
    /// If `len` exceeds [`SHORT_BYTES`](Self::SHORT_BYTES).
    #[inline]
    pub fn short(len: usize, cells: impl ExactSizeIterator<Item = u128>) -> Self {
        Self::variable(Views::inline(len, cells))
    }

    /// The same cells, with these of them NULL.
    #[must_use]
    pub fn with_nulls(self, nulls: Option<NullBuffer>) -> Self {
        Self { nulls: nulls.filter(|nulls| nulls.null_count() > 0), ..self }
    }

    /// The cells at `indices`, none of them NULL; an index past the end reads the last.
    pub(super) fn take(&self, indices: &[u32]) -> Self {
        fn take<T: Pod + Send>(bytes: &[u8], indices: &[u32]) -> Cells {
            Cells::fixed(gather::<T, T>(bytemuck::cast_slice(bytes), indices, |cell| cell))
        }
        match &self.data {
            Data::Fixed { width: 1, bytes } => take::<u8>(bytes, indices),
            Data::Fixed { width: 2, bytes } => take::<u16>(bytes, indices),
            Data::Fixed { width: 4, bytes } => take::<u32>(bytes, indices),
            Data::Fixed { width: 8, bytes } => take::<u64>(bytes, indices),
            Data::Fixed { bytes, .. } => take::<u128>(bytes, indices),
            Data::Variable(views) => Self::variable(views.take(indices)),
        }
    }

    /// Each row's cell, or `None` for NULL.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        let len = match &self.data {
            Data::Fixed { width, bytes } => bytes.len() / width,
            Data::Variable(views) => views.len(),
        };
        (0..len).map(|row| self.get(row))
    }

    /// The cell of `row`, or `None` for NULL.
    ///
    /// # Panics
    /// If no such row was read.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        Some(match &self.data {
            Data::Fixed { width, bytes } => &bytes[row * width..(row + 1) * width],
            Data::Variable(views) => views.get(row),
        })
    }

    /// The cells end to end, if they are all `width` bytes long and none is NULL.
    pub fn packed(&self, width: usize) -> Option<&[u8]> {
        match &self.data {
            Data::Fixed { width: own, bytes } if *own == width && self.nulls.is_none() => {
                Some(bytes)
            }
            _ => None,
        }
    }

    /// The cells as an array of `ty`, the type in which they were stored.
    pub fn into_array(self, ty: Type) -> Result<ArrayRef, ValueError> {
        let nulls = self.nulls.clone();
        let without_copy = match (self.data.clone(), ty.storage()) {
            (Data::Fixed { width, bytes }, Storage::Fixed(wanted)) if width == wanted => {
                return fixed_array(ty, bytes, nulls);
            }
            (Data::Fixed { .. }, _) => None,
            (Data::Variable(views), _) => match ty.arrow_type() {
                DataType::Utf8View => views.into_text(nulls),
                DataType::BinaryView => views.into_binary(nulls),
                _ => None,
            },
        };
        without_copy.map_or_else(|| self.build_array(ty), Ok)
    }

    /// The way for any other Arrow type, which also names what is wrong with a damaged cell.
    fn build_array(&self, ty: Type) -> Result<ArrayRef, ValueError> {
        let mut builder = ColumnBuilder::new(ty, self.iter().len());
        self.iter().try_for_each(|cell| builder.push_cell(cell))?;
        Ok(builder.finish())
    }
}
