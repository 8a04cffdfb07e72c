//! Rowtide's change capture: from the log to columnar change segments.

pub mod block;
mod codec;
