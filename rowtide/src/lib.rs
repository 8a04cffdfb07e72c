//! An embedded table store whose every commit is also a change stream.

pub use rowtide_engine::types;
