//! Columns as Arrow arrays, in both directions.
//!
//! Output loses nothing. No plain Arrow type holds 100 ns over years 1 to 9999, or an offset for each value, so two
//! types are structs that lead with an ordinary timestamp:
//!
//! | Type | Arrow |
//! |---|---|
//! | bit, integers, floats | `Boolean`, `UInt8`, `Int16`, `Int32`, `Int64`, `Float32`, `Float64` |
//! | decimal, money | `Decimal128` |
//! | text, binary | `Utf8View`, `BinaryView` |
//! | rowversion, uniqueidentifier | `FixedSizeBinary` of 8 and 16 |
//! | date, time | `Date32`, `Time64` (nanoseconds for `time(7)`, else microseconds) |
//! | smalldatetime, datetime, datetime2(0 to 6) | `Timestamp(µs)` |
//! | datetime2(7) | `{ timestamp: Timestamp(µs), nanoseconds: Int16 }` |
//! | datetimeoffset | `{ timestamp: Timestamp(µs, UTC), nanoseconds: Int16, offset_minutes: Int16 }` |

mod builder;
mod fixed;
mod reader;
mod schema;

pub use builder::ColumnBuilder;
pub(crate) use builder::array_of;
pub use fixed::fixed_array;
pub use reader::ColumnReader;
