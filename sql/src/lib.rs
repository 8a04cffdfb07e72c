//! T-SQL, and the whole of SQL Server's Change Data Capture surface, over a Rowtide store.
//!
//! ```
//! use rowtide::{Options, Store, Value};
//! use rowtide_sql::Session;
//!
//! let store = Store::open_with("shop", Options::in_memory())?;
//! let mut session = Session::new(&store);
//! session.execute(
//!     "CREATE TABLE orders (id int PRIMARY KEY, status varchar(10))
//!      EXEC sys.sp_cdc_enable_db
//!      EXEC sys.sp_cdc_enable_table 'dbo', 'orders', @role_name = NULL",
//!     (),
//! )?;
//!
//! let insert = session.prepare("INSERT orders VALUES (@id, 'new')", "@id int")?;
//! session.execute_prepared(&insert, 1)?;
//! session.execute("UPDATE orders SET status = @p1 WHERE id = @p2", ("paid", 1))?;
//!
//! let net = session.query(
//!     "SELECT status FROM cdc.fn_cdc_get_net_changes_dbo_orders(
//!          sys.fn_cdc_get_min_lsn('dbo_orders'), sys.fn_cdc_get_max_lsn(), 'all')",
//!     (),
//! )?;
//! assert_eq!(net.rows()?, [[Value::from("paid")]]); // `net.batches` is the same as Arrow
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Text goes through `syntax` to a tree. `session` walks its statements, and hands queries and
//! changes of rows to `plan` and `exec`, definitions to `ddl` and `security`, and the system's own
//! procedures, functions and tables to `system` and `cdc`. `scalar` has the rules for single values.

mod cdc;
mod ddl;
mod error;
mod exec;
mod plan;
mod scalar;
mod security;
mod session;
mod stack;
pub mod syntax;
mod system;

pub use error::{Ends, Error, Result};
pub use exec::{ResultColumn, Work};
pub use scalar::function_names;
pub use security::{authenticate, has_password, set_password};
pub use session::{
    Argument, Canceller, Client, Command, Done, Event, OnError, Prepared, ResultSet, Session, Sink,
    TransactionChange, attach_rules,
};
