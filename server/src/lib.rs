//! Serves a Rowtide store to SQL Server's clients and drivers, over TDS 7.3 and 7.4.
//!
//! ```
//! use rowtide::{Options, Store};
//! use rowtide_server::{Config, Server};
//!
//! let store = Store::open_with("shop", Options::in_memory())?;
//! rowtide_sql::set_password(&store, "sa", "a long secret")?;
//! let server = Server::start(&store, Config { listen: "127.0.0.1:0".parse()?, ..Config::default() })?;
//! println!("listening on {}", server.address());
//! server.stop();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each connection has a thread and a [`rowtide_sql::Session`]. `tds` turns bytes into requests and
//! events into bytes; nothing here looks inside the SQL.

mod config;
mod connection;
mod handshake;
mod password;
mod server;
mod tds;
mod tls;
mod watch;
mod wire;

pub use config::{Certificate, Config, Encryption};
pub use password::ensure_sa_password;
pub use server::{Server, StartError};
#[cfg(fuzzing)]
pub use tds::decode_all;
