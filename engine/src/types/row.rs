//! Rows: one cell per column, any of which can be reached in constant time.
//!
//! ```text
//! [schema version: u16][NULL bitmap][fixed cells][end of each variable cell: u32][variable cells]
//! ```
//!
//! Ends count from the start of the row. A NULL has its bit set, and a cell that is zero or empty, so equal rows have
//! equal bytes.

use std::hash::Hash;

use super::{Storage, Type, Value, ValueError};

const VERSION_BYTES: usize = 2;
const END_BYTES: usize = 4;

/// Which of a table's successive column lists a row was written under.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct SchemaVersion(pub u16);

/// Where the cells lie in the rows of one schema version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowLayout {
    version: SchemaVersion,
    slots: Box<[Slot]>,
    /// Where the list of ends starts.
    ends_start: usize,
    /// A row whose fixed cells are zero, cut off before its variable cells.
    head: Box<[u8]>,
    /// Of its types. Rows of layouts that agree in it differ only in their version.
    digest: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Slot {
    ty: Type,
    /// Zero for a variable cell.
    width: u8,
    /// Where the fixed cell lies, or the end of the variable one.
    offset: u32,
}

impl RowLayout {
    /// The layout of rows with columns of these types.
    pub fn new(version: SchemaVersion, types: &[Type]) -> Self {
        let width = |ty: &Type| match ty.storage() {
            Storage::Fixed(width) => width,
            Storage::Variable => 0,
        };
        let mut next_fixed = VERSION_BYTES + types.len().div_ceil(8);
        let ends_start = next_fixed + types.iter().map(width).sum::<usize>();
        let mut next_end = ends_start;
        let place = |ty: &Type| {
            let (next, size) = if width(ty) == 0 {
                (&mut next_end, END_BYTES)
            } else {
                (&mut next_fixed, width(ty))
            };
            *next += size;
            Slot { ty: *ty, width: width(ty) as u8, offset: (*next - size) as u32 }
        };
        let slots = types.iter().map(place).collect();
        let mut head = version.0.to_le_bytes().to_vec();
        head.resize(next_end, 0);
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        types.hash(&mut hasher);
        Self { version, slots, ends_start, head: head.into(), digest: hasher.digest128() }
    }

    /// The schema version of this layout's rows.
    #[inline]
    pub fn version(&self) -> SchemaVersion {
        self.version
    }

    /// The types of the columns, in order.
    #[inline]
    pub fn types(&self) -> impl ExactSizeIterator<Item = Type> {
        self.slots.iter().map(|slot| slot.ty)
    }

    /// The schema version that a row names.
    #[inline]
    pub fn version_of(row: &[u8]) -> Result<SchemaVersion, ValueError> {
        let bytes = row.first_chunk().ok_or_else(|| ValueError::damaged("a row is cut short"))?;
        Ok(SchemaVersion(u16::from_le_bytes(*bytes)))
    }

    /// Checks that `row` has this layout, and opens it for reading.
    #[inline]
    pub fn view<'a>(&'a self, row: &'a [u8]) -> Result<RowView<'a>, ValueError> {
        let ends = row
            .get(self.ends_start..self.head.len())
            .ok_or_else(|| ValueError::damaged("a row is cut short"))?;
        if Self::version_of(row)? != self.version {
            return Err(ValueError::damaged("a row has another schema version than expected"));
        }
        let (mut last, mut rising) = (self.head.len(), true);
        for end in ends.as_chunks().0 {
            let end = u32::from_le_bytes(*end) as usize;
            rising &= last <= end;
            last = end;
        }
        if !rising || last != row.len() {
            return Err(ValueError::damaged("a row's cells do not add up to its length"));
        }
        Ok(RowView { layout: self, row })
    }

    /// Opens a row that [`view`](Self::view) has passed, or that a [`RowWriter`] has made whole.
    #[inline(always)]
    pub(crate) fn reopen<'a>(&'a self, row: &'a [u8]) -> RowView<'a> {
        debug_assert!(self.view(row).is_ok());
        RowView { layout: self, row }
    }

    /// Starts a row at the end of `out`. It is whole once every column has been pushed, in order.
    #[inline]
    pub fn writer<'a>(&'a self, out: &'a mut Vec<u8>) -> RowWriter<'a> {
        let start = out.len();
        out.extend_from_slice(&self.head);
        RowWriter { slots: &self.slots, out, start, column: 0 }
    }
}

/// A row whose structure has been checked. Columns are numbered from 0; a number past the last one panics.
#[derive(Clone, Copy, Debug)]
pub struct RowView<'a> {
    layout: &'a RowLayout,
    row: &'a [u8],
}

impl<'a> RowView<'a> {
    /// The cell of a column; `None` for NULL.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> Option<&'a [u8]> {
        let Slot { width, offset, .. } = self.layout.slots[column];
        let offset = offset as usize;
        if self.is_null(column) {
            None
        } else if width != 0 {
            Some(&self.row[offset..offset + usize::from(width)])
        } else {
            let first = offset == self.layout.ends_start;
            let start =
                if first { self.layout.head.len() } else { self.end_at(offset - END_BYTES) };
            Some(&self.row[start..self.end_at(offset)])
        }
    }

    /// The value of a column.
    #[inline]
    pub fn value(&self, column: usize) -> Result<Value<'a>, ValueError> {
        self.cell(column).map_or(Ok(Value::Null), |cell| self.layout.slots[column].ty.decode(cell))
    }

    /// Like [`value`](Self::value), into a place whose memory is used again.
    #[inline]
    pub fn load(&self, column: usize, place: &mut Value<'static>) -> Result<(), ValueError> {
        match self.cell(column) {
            Some(cell) => self.layout.slots[column].ty.decode_into(cell, place),
            None => {
                *place = Value::Null;
                Ok(())
            }
        }
    }

    /// Whether a column is NULL.
    #[inline]
    pub(crate) fn is_null(&self, column: usize) -> bool {
        self.row[VERSION_BYTES + column / 8] >> (column % 8) & 1 == 1
    }

    /// If `layout` has the same types, appends a copy in that layout to `out`. Its fixed cells can
    /// be [reopened](RowWriter::reopen).
    #[inline]
    pub(crate) fn copy_as<'w>(
        &self,
        layout: &'w RowLayout,
        out: &'w mut Vec<u8>,
    ) -> Option<RowWriter<'w>> {
        (layout.digest == self.layout.digest).then(|| {
            let start = out.len();
            out.extend_from_slice(self.row);
            put::<VERSION_BYTES>(&mut out[start..], &layout.version.0.to_le_bytes());
            RowWriter { slots: &layout.slots, out, start, column: self.len() }
        })
    }

    /// The whole row.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.row
    }

    /// The layout that the row has.
    #[inline]
    pub fn layout(&self) -> &'a RowLayout {
        self.layout
    }

    /// The number of columns.
    #[inline]
    pub fn len(&self) -> usize {
        self.layout.slots.len()
    }

    /// Whether the row has no columns.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout.slots.is_empty()
    }

    #[inline]
    fn end_at(&self, offset: usize) -> usize {
        self.row[offset..].first_chunk().map_or(0, |end| u32::from_le_bytes(*end) as usize)
    }
}

/// Appends one row to a buffer. Pushing more columns than the layout has panics.
#[derive(Debug)]
pub struct RowWriter<'a> {
    slots: &'a [Slot],
    out: &'a mut Vec<u8>,
    start: usize,
    column: usize,
}

impl RowWriter<'_> {
    /// Empties the cell of a fixed-width column, and makes that column the next.
    #[inline]
    pub(crate) fn reopen(&mut self, column: usize) {
        self.out[self.start + VERSION_BYTES + column / 8] &= !(1 << (column % 8));
        self.put_fixed(self.slots[column], &[0; 16]);
        self.column = column;
    }

    /// Whether the next column has the type of this one of another row.
    #[inline(always)]
    pub(crate) fn takes_cell_of(&self, row: &RowView<'_>, column: usize) -> bool {
        self.slots[self.column].ty == row.layout.slots[column].ty
    }

    /// Writes the next column from a cell of its type; `None` is NULL.
    #[inline(always)]
    pub fn push_cell(&mut self, cell: Option<&[u8]>) {
        let slot = self.slots[self.column];
        match cell {
            None => {
                self.out[self.start + VERSION_BYTES + self.column / 8] |= 1 << (self.column % 8)
            }
            Some(cell) if slot.width == 0 => self.out.extend_from_slice(cell),
            Some(cell) => self.put_fixed(slot, cell),
        }
        self.close(slot);
    }

    /// Writes the next column by the rules of [`Type::encode`]. After an error the row is unfinished.
    #[inline]
    pub fn push_value(&mut self, value: &Value<'_>) -> Result<(), ValueError> {
        if value.is_null() {
            self.push_cell(None);
            return Ok(());
        }
        let slot = self.slots[self.column];
        if slot.width == 0 {
            slot.ty.encode_variable(value, self.out)?;
        } else {
            self.put_number(slot, slot.ty.fixed_cell(value)?);
        }
        self.close(slot);
        Ok(())
    }

    #[inline(always)]
    fn put_number(&mut self, slot: Slot, cell: i128) {
        let place = &mut self.out[self.start + slot.offset as usize..];
        match slot.width {
            8 => put::<8>(place, &(cell as i64).to_le_bytes()),
            4 => put::<4>(place, &(cell as i32).to_le_bytes()),
            _ => self.put_fixed(slot, &cell.to_le_bytes()),
        }
    }

    /// Each arm is a single move, where a copy of variable size would be a call.
    #[inline]
    fn put_fixed(&mut self, slot: Slot, cell: &[u8]) {
        let place = &mut self.out[self.start + slot.offset as usize..];
        match slot.width {
            1 => put::<1>(place, cell),
            2 => put::<2>(place, cell),
            4 => put::<4>(place, cell),
            8 => put::<8>(place, cell),
            _ => put::<16>(place, cell),
        }
    }

    #[inline]
    fn close(&mut self, slot: Slot) {
        if slot.width == 0 {
            // A row of over 4 GiB gets ends that `view` refuses.
            let end = u32::try_from(self.out.len() - self.start).unwrap_or(u32::MAX);
            put::<END_BYTES>(
                &mut self.out[self.start + slot.offset as usize..],
                &end.to_le_bytes(),
            );
        }
        self.column += 1;
    }
}

#[inline]
fn put<const WIDTH: usize>(place: &mut [u8], cell: &[u8]) {
    if let (Some(place), Some(cell)) = (place.first_chunk_mut::<WIDTH>(), cell.first_chunk()) {
        *place = *cell;
    }
}
