//! The feed itself: taking up one stretch after another, and waiting between them.

use std::fmt;
use std::time::{Duration, Instant};

use rowtide_capture::{Capture, Part, View};
use rowtide_engine::{Access, Engine, Lsn, Snapshot, Wait};

use super::batch::Progress;
use super::net::NetStretch;
use super::ordered::OrderedStretch;
use super::shape::Mode;
use super::snapshot::SnapshotStretch;
use super::sources::Sources;
use super::{Batch, Cursor, Event, FeedStream};
use crate::{Error, Result};

/// Where no commit of this process can wake a feed, it looks again after an eighth of the time
/// that it has been idle, within these bounds.
const LOOK_AGAIN: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(20));

pub(super) struct Settings {
    pub(super) consumer: Option<String>,
    pub(super) mode: Mode,
    pub(super) batch_rows: usize,
    /// If it is to end, the tables as of the last commit to give.
    pub(super) end: Option<Snapshot>,
}

impl Settings {
    fn snapshot(&self, sources: &Sources) -> Snapshot {
        self.end.clone().unwrap_or_else(|| sources.capture.engine().snapshot())
    }
}

enum Stretch {
    Snapshot(Box<SnapshotStretch>),
    Ordered(OrderedStretch),
    Net(Box<NetStretch>),
}

/// Follows tables. It keeps their store open, and what it has begun to give is safe from cleanup.
pub struct Feed {
    sources: Sources,
    pub(super) settings: Settings,
    /// After the last batch that was given.
    cursor: Cursor,
    stretch: Option<Stretch>,
    /// The tables that it must give before any more changes, until it has given all of them.
    snapshot: Option<Snapshot>,
    /// The log's durable position before it last looked for changes.
    pub(super) seen: u64,
    /// The catalog version at which the consumer was last known not to have expired.
    vouched: Lsn,
    /// The stopped jobs that it last ended behind, and those of them that it has reported.
    stopped: Vec<(String, Lsn)>,
    reported: Vec<(String, Lsn)>,
    idle_since: Instant,
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (consumer, cursor) = (&self.settings.consumer, &self.cursor);
        f.debug_struct("Feed")
            .field("consumer", consumer)
            .field("cursor", cursor)
            .finish_non_exhaustive()
    }
}

impl Feed {
    pub(super) fn new(sources: Sources, cursor: Cursor, settings: Settings) -> Self {
        let (stretch, seen, vouched, stopped, reported) = Default::default();
        let snapshot =
            (cursor.position().part == Part::Snapshot).then(|| settings.snapshot(&sources));
        Self {
            sources,
            settings,
            cursor,
            stretch,
            snapshot,
            seen,
            vouched,
            stopped,
            reported,
            idle_since: Instant::now(),
        }
    }

    /// The next batch, as soon as there is one; `None` if `timeout` passes first, or at once at the
    /// end of a feed [until now](super::FeedBuilder::until_now). After an error nothing is skipped:
    /// the next call goes on from the last batch, or begins its snapshot again.
    pub fn next(&mut self, timeout: Duration) -> Result<Option<Batch>> {
        let deadline = Instant::now().checked_add(timeout);
        loop {
            let batch = self.try_next()?;
            if batch.is_some() || self.is_bounded() {
                return Ok(batch);
            }
            let now = Instant::now();
            if deadline.is_some_and(|deadline| deadline <= now) {
                return Ok(None);
            }
            let until = deadline.into_iter().chain(self.pause().map(|pause| now + pause)).min();
            if self.engine().log().watermark().wait_past(self.seen, until) == Wait::Closed {
                return Err(rowtide_engine::Error::Closed.into());
            }
        }
    }

    /// Durably records that the consumer has all up to `cursor`, so that its next opening goes on
    /// there, and cleanup may take what came before.
    pub fn ack(&self, cursor: Cursor) -> Result<()> {
        acknowledge(self.capture(), self.settings.consumer.as_deref(), cursor)
    }

    /// The place after all that it has given.
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// The same feed for async code, on any runtime.
    pub fn into_stream(self) -> Result<FeedStream> {
        FeedStream::start(self)
    }

    pub(super) fn capture(&self) -> &Capture {
        &self.sources.capture
    }

    pub(super) fn engine(&self) -> &Engine {
        self.capture().engine()
    }

    pub(super) fn is_bounded(&self) -> bool {
        self.settings.end.is_some()
    }

    /// How long it may sleep, if changes can come with no commit in this process: from the writer
    /// in another, or from a scan by hand.
    pub(super) fn pause(&self) -> Option<Duration> {
        (self.engine().options().access == Access::ReadOnly || !self.stopped.is_empty())
            .then(|| (self.idle_since.elapsed() / 8).clamp(LOOK_AGAIN.0, LOOK_AGAIN.1))
    }

    /// The next batch, if there is one now.
    pub(super) fn try_next(&mut self) -> Result<Option<Batch>> {
        let mut batch = Batch { events: Vec::new(), cursor: self.cursor };
        let filled = self.fill(&mut batch);
        // Expiry explains a gap better than the gap does.
        let stretch = self.check_consumer().and(filled)?;
        if stretch.is_none() && self.stopped != self.reported {
            self.reported.clone_from(&self.stopped);
            let stopped = self.stopped.iter().cloned();
            batch.events.extend(
                stopped.map(|(database, scanned)| Event::CaptureStopped { database, scanned }),
            );
        }
        self.sources.announce(&mut batch.events);
        (self.stretch, self.cursor) = (stretch, batch.cursor);
        self.snapshot.take_if(|_| batch.cursor.position().part != Part::Snapshot);
        if batch.events.is_empty() {
            return Ok(None);
        }
        self.idle_since = Instant::now();
        Ok(Some(batch))
    }

    /// Returns the stretch, if it has more.
    fn fill(&mut self, batch: &mut Batch) -> Result<Option<Stretch>> {
        let stretch = match self.stretch.take() {
            None => self.begin(batch)?,
            begun => begun,
        };
        let Some(mut stretch) = stretch else { return Ok(None) };
        let max_rows = self.settings.batch_rows;
        let progress = match &mut stretch {
            Stretch::Snapshot(snapshot) => snapshot.fill(self.engine(), batch, max_rows)?,
            Stretch::Ordered(changes) => changes.fill(self.engine(), batch, max_rows)?,
            Stretch::Net(round) => round.fill(&self.sources, batch, max_rows)?,
        };
        Ok((progress == Progress::More).then_some(stretch))
    }

    fn begin(&mut self, batch: &mut Batch) -> Result<Option<Stretch>> {
        let from = self.cursor.position();
        if self.snapshot.is_some() {
            return self.begin_snapshot(batch);
        }
        self.seen = self.engine().log().watermark().get();
        let limit = self.settings.end.as_ref().map_or(Lsn::MAX, Snapshot::lsn);
        let mut window = self.sources.pin(from, limit)?;
        let is_revalued = |(_, view): &(_, View)| view.revalued_at() >= Some(from.needs_from());
        if from.needs_from() <= limit && window.tables.iter().any(is_revalued) {
            return self.begin_snapshot(batch);
        }
        self.stopped = std::mem::take(&mut window.stopped);
        Ok(match self.settings.mode {
            _ if window.to < from.needs_from() => None,
            Mode::All => {
                Some(Stretch::Ordered(OrderedStretch::begin(&self.sources, window, from)?))
            }
            Mode::Net => {
                Some(Stretch::Net(Box::new(NetStretch::begin(&self.sources, window, from)?)))
            }
        })
    }

    fn begin_snapshot(&mut self, batch: &mut Batch) -> Result<Option<Stretch>> {
        let snapshot = self.snapshot.get_or_insert_with(|| self.settings.snapshot(&self.sources));
        let stretch = SnapshotStretch::begin(&mut self.sources, snapshot.clone(), batch)?;
        Ok(Some(Stretch::Snapshot(Box::new(stretch))))
    }

    /// Only a cleanup expires a consumer, and that changes the catalog.
    fn check_consumer(&mut self) -> Result<()> {
        let version = self.engine().catalog().version();
        if let Some(consumer) =
            self.settings.consumer.as_deref().filter(|_| version != self.vouched)
        {
            self.vouched = self.capture().check_consumer(consumer, self.cursor)?;
        }
        Ok(())
    }
}

pub(super) fn acknowledge(capture: &Capture, consumer: Option<&str>, cursor: Cursor) -> Result<()> {
    Ok(capture.acknowledge(consumer.ok_or(Error::UnnamedFeed)?, cursor)?)
}
