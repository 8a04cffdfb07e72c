//! The protocol's numbers for types, and the units of its dates and times.

use rowtide::types::{Date, Time};

pub(super) const NULL: u8 = 0x1F;
pub(super) const IMAGE: u8 = 0x22;
pub(super) const TEXT: u8 = 0x23;
pub(super) const GUID: u8 = 0x24;
pub(super) const INT: u8 = 0x26;
pub(super) const DATE: u8 = 0x28;
pub(super) const TIME: u8 = 0x29;
pub(super) const DATETIME2: u8 = 0x2A;
pub(super) const DATETIMEOFFSET: u8 = 0x2B;
pub(super) const VARIANT: u8 = 0x62;
pub(super) const NTEXT: u8 = 0x63;
pub(super) const BIT: u8 = 0x68;
pub(super) const DECIMAL: u8 = 0x6A;
pub(super) const NUMERIC: u8 = 0x6C;
pub(super) const FLOAT: u8 = 0x6D;
pub(super) const MONEY: u8 = 0x6E;
pub(super) const DATETIME: u8 = 0x6F;
pub(super) const VARBINARY: u8 = 0xA5;
pub(super) const VARCHAR: u8 = 0xA7;
pub(super) const BINARY: u8 = 0xAD;
pub(super) const CHAR: u8 = 0xAF;
pub(super) const NVARCHAR: u8 = 0xE7;
pub(super) const NCHAR: u8 = 0xEF;
pub(super) const CLR: u8 = 0xF0;
pub(super) const XML: u8 = 0xF1;
pub(super) const TABLE: u8 = 0xF3;

/// The types that cannot be NULL and have no length byte: each one's number, that of its
/// nullable form, and its length.
pub(super) const FIXED: [(u8, u8, usize); 11] = [
    (0x30, INT, 1),
    (0x32, BIT, 1),
    (0x34, INT, 2),
    (0x38, INT, 4),
    (0x3A, DATETIME, 4),
    (0x3B, FLOAT, 4),
    (0x3C, MONEY, 8),
    (0x3D, DATETIME, 8),
    (0x3E, FLOAT, 8),
    (0x7A, MONEY, 4),
    (0x7F, INT, 8),
];

/// As a two-byte length: NULL in a value, and `max` in a type, whose values then come in chunks.
pub(super) const NO_LENGTH: usize = 0xFFFF;
/// The most bytes of a value that is not `max`.
pub(super) const MAX_SHORT_BYTES: usize = 8000;

/// SQL_Latin1_General_CP1_CI_AS, and Latin1_General_BIN2. Both have code page 1252.
pub(super) const IGNORING_CASE: [u8; 5] = [0x09, 0x04, 0xD0, 0x00, 0x34];
pub(super) const BY_BYTES: [u8; 5] = [0x09, 0x04, 0x00, 0x02, 0x00];

/// `date` counts days from the year 1; `datetime` from 1900, and then 1/300 seconds.
pub(super) const DATE_EPOCH: i64 = Date::MIN.days() as i64;
pub(super) const DATETIME_EPOCH: i64 = Date::SQL_EPOCH.days() as i64;
pub(super) const STEPS_PER_DAY: i64 = 300 * Time::TICKS_PER_DAY / Time::TICKS_PER_SECOND;

/// The bytes of a time of day with so many digits, at most seven, and the ticks in its unit.
pub(super) fn time_layout(digits: u8) -> (usize, i64) {
    const LAYOUTS: [(usize, i64); 8] = [
        (3, 10_000_000),
        (3, 1_000_000),
        (3, 100_000),
        (4, 10_000),
        (4, 1000),
        (5, 100),
        (5, 10),
        (5, 1),
    ];
    LAYOUTS[usize::from(digits.min(Time::MAX_DIGITS))]
}
