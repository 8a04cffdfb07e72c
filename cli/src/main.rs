//! The `rowtide` command.

fn main() {}
