//! The `name=value` arguments that the harness passes to the programs that it measures.

use std::str::FromStr;

use crate::Result;

/// A program's arguments.
pub struct Arguments(Vec<String>);

impl Arguments {
    /// Those of this process.
    pub fn of_process() -> Self {
        Self(std::env::args().skip(1).collect())
    }

    /// The value of `name`.
    pub fn get<T: FromStr>(&self, name: &str) -> Result<T> {
        let mut values =
            self.0.iter().filter_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let text =
            values.next_back().ok_or_else(|| format!("the argument {name}=VALUE is missing"))?;
        Ok(text.parse().map_err(|_| format!("{text:?} is not a value for {name}"))?)
    }
}
