//! The server, as tiberius and a bare socket see it. Each test starts its own, on loopback.

mod connections;
mod encryption;
mod manual;
mod requests;
mod support;
