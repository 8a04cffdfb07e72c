//! Rowtide's tables, all changes and net changes as DataFusion table providers.
//!
//! ```no_run
//! # use std::sync::Arc;
//! # use datafusion::prelude::SessionContext;
//! # use rowtide_datafusion::{AllChangesProvider, NetChangesProvider, RowsProvider};
//! # async fn example(store: rowtide::Store) -> Result<(), Box<dyn std::error::Error>> {
//! let (context, changes) = (SessionContext::new(), store.changes("orders")?);
//! context.register_table("orders", Arc::new(RowsProvider::new(&store, &store.table("orders")?)?))?;
//! context.register_table("history", Arc::new(AllChangesProvider::new(changes.query_all())?))?;
//! context.register_table("net", Arc::new(NetChangesProvider::new(changes.query_net(), ..)?))?;
//! let counts = context.sql(r#"SELECT "__$operation", count(*) FROM history GROUP BY 1"#).await?;
//! # Ok(()) }
//! ```
//!
//! Each scan sees the store as it stands when the query is planned, and decodes only the columns
//! that it needs. A provider keeps the schema that it was made with; make it again after DDL.

mod changes;
mod lsn_filter;
mod plan;
mod rows;

pub use changes::{AllChangesProvider, NetChangesProvider};
pub use rows::RowsProvider;
