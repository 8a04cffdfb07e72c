//! The choices that go into a feed.

use std::time::Duration;

use rowtide_capture::{Capture, Error as CaptureError, Instance, Part, Resume, Subscription};
use rowtide_engine::{ObjectId, Table};

use super::reader::Settings;
use super::shape::Mode;
use super::sources::Sources;
use super::{Cursor, Feed, Start};
use crate::{Changes, Error, Result};

/// Enough that an acknowledgement for each batch costs little beside loading it.
const DEFAULT_BATCH_ROWS: usize = 32 << 10;

/// Opens a [`Feed`].
#[derive(Clone, Debug)]
#[must_use = "a feed gives nothing until it is opened"]
pub struct FeedBuilder {
    capture: Capture,
    subscription: Subscription,
    tables: Vec<Table>,
    mode: Mode,
    batch_rows: usize,
    ends_at_head: bool,
}

impl FeedBuilder {
    /// For the consumer of this name, or else for a feed that leaves no trace and holds nothing back.
    pub fn new(capture: Capture, consumer: Option<&str>) -> Self {
        let subscription =
            Subscription { consumer: consumer.map(str::to_owned), ..Subscription::default() };
        let (tables, mode) = Default::default();
        Self {
            capture,
            subscription,
            tables,
            mode,
            batch_rows: DEFAULT_BATCH_ROWS,
            ends_at_head: false,
        }
    }

    /// Follows these tables, each of which has one capture instance. With no table named, a feed
    /// follows its consumer's, or else all that are captured as it opens.
    pub fn tables<'a>(mut self, tables: impl IntoIterator<Item = &'a Table>) -> Self {
        self.subscription.instances.get_or_insert_default();
        self.tables.extend(tables.into_iter().cloned());
        self
    }

    /// Follows these capture instances, too.
    pub fn instances<'a>(mut self, instances: impl IntoIterator<Item = &'a Changes>) -> Self {
        self.subscription
            .instances
            .get_or_insert_default()
            .extend(instances.into_iter().map(Changes::id));
        self
    }

    /// Chooses where it begins if it has no position yet. By default, with a snapshot.
    pub fn start(mut self, start: Start) -> Self {
        self.subscription.start = start;
        self
    }

    /// Goes on from a cursor that the caller kept, whatever was acknowledged; with `None`, begins
    /// afresh. Keep the cursor in the transaction that loads its rows, and each is loaded once.
    pub fn at(mut self, cursor: impl Into<Option<Cursor>>) -> Self {
        self.subscription.resume = Resume::Kept(cursor.into());
        self
    }

    /// Gives rounds of one row for each key that changed, each round from the end of the last.
    pub fn net(self) -> Self {
        Self { mode: Mode::Net, ..self }
    }

    /// Lets cleanup pass the consumer, and so expire it, once an unread change is older than
    /// this. The cap is stored; [`Duration::MAX`] lifts it.
    pub fn max_lag(mut self, max_lag: Duration) -> Self {
        self.subscription.max_lag = Some(max_lag);
        self
    }

    /// Caps the rows of a batch. One more may come, to complete an update.
    pub fn batch_rows(self, rows: usize) -> Self {
        Self { batch_rows: rows.max(1), ..self }
    }

    /// Ends with the last commit before its opening, instead of waiting for more.
    pub fn until_now(self) -> Self {
        Self { ends_at_head: true, ..self }
    }

    /// Opens the feed, and durably makes its consumer if that is new.
    pub fn open(mut self) -> Result<Feed> {
        let instances = self.instances_of_tables()?;
        self.subscription.instances.iter_mut().for_each(|chosen| chosen.extend(&instances));
        if self.subscription.consumer.is_none() && self.subscription.max_lag.is_some() {
            return Err(Error::UnnamedFeed);
        }
        let (views, cursor) = self.capture.subscribe(&self.subscription, |views, position| {
            let keyless =
                views.iter().map(|view| view.instance()).find(|one| !one.supports_net_changes());
            match (self.mode, keyless, position.part) {
                (Mode::Net, Some(keyless), _) => {
                    Err(Error::NoNetChanges { instance: keyless.name().to_owned() })
                }
                (Mode::Net, _, Part::Commands(_)) => Err(Error::CursorInsideCommit),
                (Mode::All, _, Part::Net { .. }) => Err(Error::CursorInsideRound),
                _ => Ok(()),
            }
        })?;
        let end = self.ends_at_head.then(|| self.capture.engine().snapshot());
        let sources = Sources::new(self.capture, &views, self.mode, cursor.position())?;
        let (consumer, mode, batch_rows) = (self.subscription.consumer, self.mode, self.batch_rows);
        Ok(Feed::new(sources, cursor, Settings { consumer, mode, batch_rows, end }))
    }

    fn instances_of_tables(&self) -> Result<Vec<ObjectId>> {
        self.capture.engine().refresh()?;
        let (catalog, mut ids) = (self.capture.engine().catalog(), Vec::new());
        for table in &self.tables {
            let instances = Instance::of_table(&catalog, table.id())?;
            if instances.is_empty() {
                return Err(
                    CaptureError::TableNotTracked { table: table.name().to_string() }.into()
                );
            }
            ids.extend(instances.iter().map(Instance::id));
        }
        Ok(ids)
    }
}
