//! Seeded properties of cells, rows, keys and arrays, and tables of conversions.

mod casts;
mod properties;
mod random;
