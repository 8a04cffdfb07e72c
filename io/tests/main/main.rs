//! Files in and out, through the public API.

mod output;
