//! Files in and out, through the public API.

mod export;
mod inference;
mod modes;
mod output;
mod round_trip;
mod saved_forms;
mod support;
