//! A place in a feed, and the marks that tie it to the feed that it came from.

use std::fmt;
use std::str::FromStr;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::{Engine, Lsn, ObjectId};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// How much of the history a reader has. Later places compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub struct Position {
    /// The commit that it is in, or after.
    pub commit: Lsn,
    /// How far it has come there.
    pub part: Part,
}

/// The part of a [`Position`] that is finer than a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub enum Part {
    /// Not yet a whole snapshot, which is of this commit or a later one.
    Snapshot,
    /// The commit's operations up to this `__$command_id`.
    Commands(u32),
    /// All of the commit.
    Whole,
    /// All of the commit, and the first rows of the net changes after it.
    Net {
        /// The last commit that those net changes cover.
        to: Lsn,
        /// How many of their rows.
        rows: u64,
    },
}

impl Position {
    /// Just after a commit.
    pub fn after(commit: Lsn) -> Self {
        Self { commit, part: Part::Whole }
    }

    /// The lowest commit whose changes are still to be read.
    pub fn needs_from(self) -> Lsn {
        match self.part {
            Part::Commands(_) => self.commit,
            Part::Snapshot | Part::Whole | Part::Net { .. } => self.commit.next(),
        }
    }

    /// The highest commit that the reader has seen anything of.
    fn reach(self) -> Lsn {
        match self.part {
            Part::Net { to, .. } => to,
            Part::Snapshot | Part::Commands(_) | Part::Whole => self.commit,
        }
    }
}

/// A place in a feed, exact to the row. It prints as ASCII text that is safe in a shell, a file
/// name or a column of 100 characters, and parses from that.
///
/// It is good only for the store, the history and the capture instances that it came from.
#[derive(Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Cursor {
    pub(super) position: Position,
    store: u32,
    /// Of the opening that wrote the last commit seen.
    epoch: u32,
    pub(super) instances: u32,
    /// New whenever a consumer is made or reset; 0 in an unnamed feed.
    pub(super) ticket: u32,
}

pub(super) fn digest(bytes: &[u8]) -> u32 {
    xxh3_64(bytes) as u32
}

/// `instances` are sorted.
pub(super) fn digest_of(instances: &[ObjectId]) -> u32 {
    digest(&Vec::from_iter(instances.iter().flat_map(|id| id.get().to_le_bytes())))
}

impl Cursor {
    pub(super) fn new(engine: &Engine, instances: &[ObjectId], position: Position) -> Self {
        let (store, epoch) = (engine.store_id() as u32, engine.epoch_at(position.reach()) as u32);
        Self { position, store, epoch, instances: digest_of(instances), ticket: 0 }
    }

    /// The commit that it is in, or after.
    pub fn lsn(&self) -> Lsn {
        self.position.commit
    }

    #[doc(hidden)]
    pub fn position(&self) -> Position {
        self.position
    }

    /// The same feed's cursor at another position.
    #[doc(hidden)]
    #[must_use]
    pub fn moved_to(self, engine: &Engine, position: Position) -> Self {
        Self { position, epoch: engine.epoch_at(position.reach()) as u32, ..self }
    }

    /// [`moved_to`](Self::moved_to), among positions that reach the same commit.
    #[doc(hidden)]
    #[must_use]
    pub fn with_part(self, part: Part) -> Self {
        Self { position: Position { part, ..self.position }, ..self }
    }

    /// Refuses a cursor that has seen anything which is not in this store's history.
    pub(super) fn check_history(&self, engine: &Engine) -> Result<()> {
        let reach = self.position.reach();
        if self.store != engine.store_id() as u32 {
            return Err(Error::CursorOfOtherStore);
        }
        if reach > engine.snapshot().lsn() || self.epoch != engine.epoch_at(reach) as u32 {
            return Err(Error::HistoriesParted { lsn: reach });
        }
        Ok(())
    }
}

/// `COMMIT[PART]-MARKS-CHECK`, with numbers in hexadecimal.
impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { position, store, epoch, instances, ticket } = self;
        let part = match position.part {
            Part::Snapshot => "s".to_owned(),
            Part::Commands(command) => format!("r{command:x}"),
            Part::Whole => String::new(),
            Part::Net { to, rows } => format!("n{:x}r{rows:x}", to.get()),
        };
        let commit = position.commit.get();
        let text = format!("{commit:x}{part}-{store:08x}{epoch:08x}{instances:08x}{ticket:08x}");
        write!(f, "{text}-{:06x}", digest(text.as_bytes()) >> 8)
    }
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cursor({self})")
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let trimmed = text.trim();
        // Printing it again checks the checksum, and all of the spelling.
        (parse(&trimmed.to_ascii_lowercase()))
            .filter(|cursor| cursor.to_string().eq_ignore_ascii_case(trimmed))
            .ok_or_else(|| Error::MalformedCursor { text: text.chars().take(120).collect() })
    }
}

fn parse(text: &str) -> Option<Cursor> {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let (place, marks) = text.split_once('-')?;
    let (commit, part) = place.split_at(place.find(['s', 'r', 'n']).unwrap_or(place.len()));
    let part = match part.split_at_checked(1) {
        None => Part::Whole,
        Some(("s", _)) => Part::Snapshot,
        Some(("r", command)) => Part::Commands(hex(command)?.try_into().ok()?),
        Some((_, round)) => {
            let (to, rows) = round.split_once('r')?;
            Part::Net { to: Lsn::new(hex(to)?), rows: hex(rows)? }
        }
    };
    let mark = |at: usize| Some(hex(marks.get(8 * at..8 * at + 8)?)? as u32);
    let position = Position { commit: Lsn::new(hex(commit)?), part };
    Some(Cursor {
        position,
        store: mark(0)?,
        epoch: mark(1)?,
        instances: mark(2)?,
        ticket: mark(3)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_gives_the_cursor_back_and_any_slip_is_refused() {
        let longest = Part::Net { to: Lsn::MAX, rows: u64::MAX };
        for part in [Part::Snapshot, Part::Commands(400), Part::Whole, longest] {
            let position = Position { commit: Lsn::MAX, part };
            let cursor =
                Cursor { position, store: 1, epoch: u32::MAX, instances: 0xabc, ticket: 0 };
            let text = cursor.to_string();
            assert!(text.len() <= 100);
            assert_eq!(format!(" {}\r\n", text.to_uppercase()).parse::<Cursor>().unwrap(), cursor);
            for at in 0..text.len() {
                assert!(text[..at].parse::<Cursor>().is_err());
                for slip in ["7", "é", ""].into_iter().filter(|&slip| slip != &text[at..=at]) {
                    let typed = format!("{}{slip}{}", &text[..at], &text[at + 1..]);
                    assert!(typed.parse::<Cursor>().is_err(), "{typed}");
                }
            }
        }
    }
}
