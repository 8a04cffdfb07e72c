//! A row of `orders`, and a change to one.

use std::str::FromStr;

/// The columns. The first is the primary key, and only the last may be NULL.
pub const COLUMNS: [&str; 8] =
    ["id", "customer_id", "status", "quantity", "price", "updated_at", "sku", "note"];

/// The place of `quantity` in [`COLUMNS`].
pub const QUANTITY: usize = 3;
/// That of `price`.
pub const PRICE: usize = 4;
/// That of `updated_at`.
pub const UPDATED_AT: usize = 5;

/// What `id` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// A counter.
    BigInt,
    /// A random UUID, as 36 characters.
    Text,
}

impl FromStr for KeyKind {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text {
            "bigint" => Ok(Self::BigInt),
            "text" => Ok(Self::Text),
            _ => Err(()),
        }
    }
}

/// One value. A price is its cents, and a time its microseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field<'a> {
    /// No value.
    Null,
    /// A number.
    Int(i64),
    /// Text.
    Text(&'a str),
}

/// Text inside its row, so that reading the workload costs a writer no cache miss.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Short<const N: usize> {
    len: u8,
    bytes: [u8; N],
}

impl<const N: usize> Short<N> {
    pub(crate) const NULL: Self = Self { len: 0, bytes: [0; N] };

    pub(crate) fn new(text: &str) -> Self {
        let mut short = Self { len: text.len() as u8, ..Self::NULL };
        short.bytes[..text.len()].copy_from_slice(text.as_bytes());
        short
    }

    #[inline]
    fn field(&self) -> Field<'_> {
        match str::from_utf8(&self.bytes[..usize::from(self.len)]) {
            Ok("") | Err(_) => Field::Null,
            Ok(text) => Field::Text(text),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Key {
    BigInt(i64),
    Text(Short<36>),
}

/// A row.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub(crate) id: Key,
    pub(crate) customer_id: u32,
    pub(crate) status: &'static str,
    pub(crate) quantity: u8,
    pub(crate) cents: u32,
    pub(crate) updated_at: i64,
    pub(crate) sku: Short<12>,
    pub(crate) note: Short<36>,
}

impl Order {
    /// The value of a column, by its place in [`COLUMNS`].
    #[inline]
    pub fn field(&self, column: usize) -> Field<'_> {
        match (column, &self.id) {
            (0, &Key::BigInt(id)) => Field::Int(id),
            (0, Key::Text(id)) => id.field(),
            (1, _) => Field::Int(self.customer_id.into()),
            (2, _) => Field::Text(self.status),
            (QUANTITY, _) => Field::Int(self.quantity.into()),
            (PRICE, _) => Field::Int(self.cents.into()),
            (UPDATED_AT, _) => Field::Int(self.updated_at),
            (6, _) => self.sku.field(),
            _ => self.note.field(),
        }
    }

    /// All the values.
    #[inline]
    pub fn fields(&self) -> [Field<'_>; COLUMNS.len()] {
        std::array::from_fn(|column| self.field(column))
    }
}

/// A change, as a writer is told of it.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// Add this row.
    Insert(Order),
    /// Set the columns whose bits are in the mask, of the row with this key. A writer reads no
    /// other column.
    Update(Order, u8),
    /// Remove the row with this key. A writer reads no other column.
    Delete(Order),
}

impl Change {
    /// One more than the highest [`kind`](Self::kind).
    pub const KINDS: usize = 1 << COLUMNS.len();

    /// A number that changes share if they share their [`statement`](Self::statement).
    #[inline]
    pub fn kind(&self) -> usize {
        if let Self::Delete(_) = self { 0 } else { self.mask().into() }
    }

    /// The row after the change, or the one that it deletes.
    #[inline]
    pub fn row(&self) -> &Order {
        match self {
            Self::Insert(row) | Self::Update(row, _) | Self::Delete(row) => row,
        }
    }

    /// The update mask: bit 0 is the first column.
    pub fn mask(&self) -> u8 {
        if let Self::Update(_, mask) = self { *mask } else { u8::MAX }
    }

    /// The columns that an update sets.
    #[inline]
    pub fn columns(&self) -> impl Iterator<Item = usize> + use<> {
        let mut rest = self.mask();
        std::iter::from_fn(move || {
            let column = rest.trailing_zeros() as usize;
            rest &= rest.checked_sub(1)?;
            Some(column)
        })
    }

    /// It as SQL, and the columns whose values that takes. `parameter` is given the number of each,
    /// from 1, and its column.
    pub fn statement(&self, parameter: impl Fn(usize, usize) -> String) -> (String, Vec<usize>) {
        let columns = match self {
            Self::Insert(_) => Vec::from_iter(self.columns()),
            Self::Update(..) => Vec::from_iter(self.columns().chain([0])),
            Self::Delete(_) => vec![0],
        };
        let values = columns.iter().zip(1..).map(|(&at, number)| (at, parameter(number, at)));
        let mut parts = Vec::from_iter(values.map(|(column, value)| match self {
            Self::Insert(_) => value,
            _ => format!("{} = {value}", COLUMNS[column]),
        }));
        let last = parts.pop().unwrap_or_default();
        let sql = match self {
            Self::Insert(_) => format!("INSERT INTO orders VALUES ({}, {last})", parts.join(", ")),
            Self::Update(..) => format!("UPDATE orders SET {} WHERE {last}", parts.join(", ")),
            Self::Delete(_) => format!("DELETE FROM orders WHERE {last}"),
        };
        (sql, columns)
    }

    /// Its rows in a change table, each with SQL Server's number for its operation.
    pub fn images<'a>(
        &'a self,
        before: Option<&'a Order>,
    ) -> impl Iterator<Item = (u8, &'a Order)> {
        let operation = match self {
            Self::Delete(_) => 1,
            Self::Insert(_) => 2,
            Self::Update(..) => 4,
        };
        before.map(|row| (3, row)).into_iter().chain([(operation, self.row())])
    }
}
