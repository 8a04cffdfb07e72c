//! The promise of docs/durability.md, put to the test.

mod backup;
mod clock;
mod damage;
mod disk;
mod power;
mod salvage;
mod simulation;
mod specimen;
