//! Files in and out, through the public API.

mod inference;
mod modes;
mod output;
mod round_trip;
mod saved_forms;
mod support;
