//! Which call goes wrong, and how.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::panic::Location;

/// A place in the shipped code that syncs a file or a directory.
pub(crate) type SyncSite = &'static Location<'static>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    /// The process ends, and whatever is unsynced may be lost.
    PowerCut,
    /// The process ends, and the cache lives on.
    Kill,
    /// One call fails, even one that reads.
    FailOnce,
    /// Every call that changes anything fails from then on.
    FailForGood,
    /// Every call that needs space fails from then on.
    DiskFull,
}

impl Fault {
    pub(crate) const ALL: [Self; 5] =
        [Self::PowerCut, Self::Kill, Self::FailOnce, Self::FailForGood, Self::DiskFull];

    pub(crate) fn ends_the_process(self) -> bool {
        matches!(self, Self::PowerCut | Self::Kill)
    }

    /// Whether it can start at such a call. A crash before a read is a crash before the next change.
    fn starts_at(self, call: Call) -> bool {
        match self {
            Self::FailOnce => true,
            Self::DiskFull => call == Call::Grow,
            _ => call != Call::Read,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Call {
    Read,
    Change,
    Grow,
    Sync(SyncSite),
}

/// When a fault strikes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Moment {
    /// After so many calls at which it could have.
    AfterCalls(usize),
    /// At a sync, after so many others.
    AfterSyncs(usize),
    /// At the next sync from this place, or after so many calls. Rare places get their share so.
    AtSync(SyncSite, usize),
}

#[derive(Debug, Default)]
pub(super) struct Faults {
    planned: Option<(Fault, Moment)>,
    pub(super) struck: Option<Fault>,
    pub(super) sync_sites: BTreeSet<SyncSite>,
}

impl Faults {
    pub(super) fn plan(&mut self, planned: Option<(Fault, Moment)>) {
        (self.planned, self.struck) = (planned, None);
    }

    pub(super) fn admit(&mut self, call: Call) -> io::Result<()> {
        if let Call::Sync(site) = call {
            self.sync_sites.insert(site);
        }
        let is_due = |(fault, moment): &mut (Fault, Moment)| match moment {
            _ if !fault.starts_at(call) => false,
            Moment::AtSync(site, _) if call == Call::Sync(site) => true,
            Moment::AfterSyncs(_) if !matches!(call, Call::Sync(_)) => false,
            Moment::AfterCalls(left) | Moment::AfterSyncs(left) | Moment::AtSync(_, left) => {
                std::mem::replace(left, left.saturating_sub(1)) == 0
            }
        };
        let starting = self.planned.take_if(is_due).map(|(fault, _)| fault);
        self.struck = self.struck.or(starting);
        match self.struck {
            Some(Fault::DiskFull) if call == Call::Grow => Err(ErrorKind::StorageFull.into()),
            Some(fault) if fault.ends_the_process() => Err(io::Error::other("the process is gone")),
            Some(Fault::FailForGood) if call != Call::Read => {
                Err(io::Error::other("the disk died"))
            }
            _ if starting.is_some() => Err(io::Error::other("the disk failed once")),
            _ => Ok(()),
        }
    }
}
