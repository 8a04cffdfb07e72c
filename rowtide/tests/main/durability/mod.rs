//! The promise of docs/durability.md, put to the test.

mod backup;
mod bounds;
mod clock;
mod damage;
mod disk;
mod format;
mod hazards;
mod order;
mod power;
mod salvage;
mod simulation;
mod specimen;
mod threads;
