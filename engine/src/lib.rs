//! Rowtide's storage engine: types, catalog, transactions, the log and LSM tables.
//!
//! Applications use the `rowtide` crate, which adds change capture to this one.
//!
//! ```
//! use rowtide_engine::{Engine, Isolation, Options, TableDef, Type, Value};
//!
//! let engine = Engine::open("shop", Options::in_memory())?;
//! let mut tx = engine.begin(Isolation::Serializable)?;
//! let orders = TableDef::new("orders").column("id", Type::BigInt).column("status", Type::Text);
//! let orders = tx.create_table(orders.primary_key(["id"]))?;
//! tx.insert(&orders, (1, "new"))?;
//! tx.update(&orders, 1, [("status", "paid")])?;
//! tx.commit()?;
//!
//! let row = engine.snapshot().get(&orders, 1)?.expect("it was committed");
//! assert_eq!(row.get("status")?, Value::from("paid"));
//! # Ok::<(), rowtide_engine::Error>(())
//! ```

pub mod env;
pub mod held;
pub mod limits;
pub mod log;
pub mod sync;
pub mod types;

mod bytes;
mod catalog;
mod error;
mod lsm;
mod lsn;
mod memory;
mod options;
mod store;
mod tx;
mod watermark;

pub use catalog::{
    Alter, Catalog, CheckDef, Column, ColumnDef, ColumnId, DefaultDef, DefinitionError, Entry,
    ExistingRows, ForeignKey, ForeignKeyDef, Identity, Index, IndexDef, IndexKind, ObjectId,
    ReferentialAction, Schema, SchemaColumn, Table, TableDef, TableName,
};
pub use error::{Error, Generated, Result};
pub use lsn::{Lsn, ParseLsnError, Stamp};
pub use memory::Reservation;
pub use options::{Access, Background, Options};
pub use store::{Committed, DerivedFiles, Engine};
pub use tx::{
    Counts, Cursor, Ddl, DdlGuard, Found, IdentityInsert, Input, Isolation, OnClash, Row,
    RowBuffer, RowRef, RowRules, Rows, Rules, Savepoint, Scan, ScanIter, Snapshot, Split,
    Statement, StatementOptions, Transaction,
};
pub use types::{
    Collation, Date, DateTime, DateTimeOffset, Decimal, IntoValues, Time, Type, Uuid, Value,
    ValueError,
};
pub use watermark::{Wait, Watermark, unparker};
