//! Giving up changes that damage has taken, so that the rest of a store is sound again.
//!
//! To readers it is a cleanup: the instance's low water mark rises past the damage, and whoever
//! asks for anything older gets an error, not a gap.

use rowtide_engine::{Engine, Isolation, Lsn, Transaction};

use crate::Capture;
use crate::archive::{Archive, Marks};
use crate::catalog::Instance;
use crate::error::Result;

/// Changes that a salvage gave up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The instance's database.
    pub database: String,
    /// The instance.
    pub instance: String,
    /// Its changes up to this LSN are gone.
    pub through: Lsn,
}

impl Capture {
    /// Like [`open`](Self::open), after reading every stored change. What is damaged is captured
    /// again from the log; where the log no longer has it, the instance gives up all its changes
    /// up to the last damaged one.
    pub fn salvage(engine: Engine) -> Result<(Self, Vec<Loss>)> {
        // This refuses a store that is read-only, before any file is touched.
        engine.settle()?;
        let mut archive = Archive::new(&engine);
        let verdict = archive.examine(&engine)?;
        // The marks come first: a crash after them leaves less to salvage, and no hidden gap.
        let losses =
            engine.write(Isolation::Serializable, |tx| give_up(tx, &verdict.lost_through))?.value;
        verdict.restart.map_or(Ok(()), |start| archive.restart(&engine, start))?;

        let capture = Self::open(engine)?;
        for database in losses.chunk_by(|a, b| a.database == b.database) {
            // This lifts the database's max LSN above the new marks.
            capture.heartbeat(&database[0].database)?;
        }
        capture.pipeline().replace_damaged_segments()?;
        Ok((capture, losses))
    }
}

fn give_up(tx: &mut Transaction, lost_through: &Marks) -> Result<Vec<Loss>> {
    let mut losses = Vec::new();
    for instance in Instance::all(tx.catalog())? {
        let lost = lost_through.get(&instance.id()).max(lost_through.get(&instance.lane().0));
        if let Some(&through) = lost.filter(|&&through| through >= instance.start_lsn()) {
            let (database, name) = (instance.database().to_owned(), instance.name().to_owned());
            losses.push(Loss { database, instance: name, through });
            let mut record = instance.record;
            (record.low_water_mark, record.removed_through) = (Some(through.next()), Some(through));
            record.store(tx);
        }
    }
    Ok(losses)
}
