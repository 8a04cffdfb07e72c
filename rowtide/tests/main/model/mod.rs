//! A plain in-memory model of a store, and a seeded workload that drives both.
//!
//! It depends on nothing but `rowtide` and `fastrand`, and on no other test module, so that other
//! harnesses can include it by path.

mod check;
mod consumers;
mod expected;
mod remains;
mod state;
mod transaction;
mod workload;

pub(crate) use remains::Remains;
pub(crate) use workload::Workload;
