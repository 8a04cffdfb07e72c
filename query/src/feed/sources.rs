//! The tables that a feed follows, and pinning what they have beyond its cursor.
//!
//! The cost follows the changes: one table stands for each database, and the commit index names
//! the others that have any. All tables are looked at only when the catalog has changed, which is
//! also the only way for one to lose changes, columns or its instance.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rowtide_capture::{Capture, Error as CaptureError, Instance, Part, Position, View};
use rowtide_engine::{Catalog, Lsn};

use super::Event;
use super::shape::{Mode, Shape};
use crate::{Changes, Error, Result};

struct Source {
    shape: Arc<Shape>,
    is_announced: bool,
}

pub(super) struct Sources {
    pub(super) capture: Capture,
    /// By instance id.
    tables: Vec<Source>,
    /// One table of each database.
    delegates: Vec<usize>,
    /// The catalog version at which all were last looked at.
    checked: Lsn,
    /// The tables whose shape is to be announced even if they have no rows.
    reshaped: Vec<usize>,
}

/// All that was captured after one position, safe from cleanup.
pub(super) struct Window {
    /// The last commit; at or before the position if there is nothing new.
    pub(super) to: Lsn,
    /// The tables that may have changes, in the feed's order.
    pub(super) tables: Vec<(Arc<Shape>, View)>,
    /// Each database whose stopped job keeps the window short, and where it stands.
    pub(super) stopped: Vec<(String, Lsn)>,
}

impl Sources {
    pub(super) fn new(
        capture: Capture,
        views: &[View],
        mode: Mode,
        from: Position,
    ) -> Result<Self> {
        let (mut tables, mut delegates, mut reshaped) = (Vec::new(), Vec::new(), Vec::new());
        let mut databases = HashSet::new();
        for (index, instance) in views.iter().map(View::instance).enumerate() {
            let changes = Changes::new(capture.clone(), instance.id());
            let shape = Shape::new(index, mode, &changes, Arc::clone(instance))?;
            tables.push(Source { shape, is_announced: false });
            delegates.extend(databases.insert(instance.database()).then_some(index));
            let last_altered = instance.table().modified().lsn;
            let is_news =
                last_altered >= from.needs_from() && last_altered > instance.created().lsn;
            reshaped.extend((is_news && instance.follows_columns()).then_some(index));
        }
        Ok(Self { capture, tables, delegates, checked: Lsn::ZERO, reshaped })
    }

    pub(super) fn changes(&self, shape: &Shape) -> Changes {
        Changes::new(self.capture.clone(), shape.instance().id())
    }

    pub(super) fn shapes(&self) -> impl Iterator<Item = &Arc<Shape>> {
        self.tables.iter().map(|table| &table.shape)
    }

    /// Takes every shape from a snapshot's catalog, and has them all announced.
    pub(super) fn adopt(&mut self, catalog: &Catalog) -> Result<()> {
        for index in 0..self.tables.len() {
            let old = self.tables[index].shape.instance();
            let found = Instance::find(catalog, old.database(), old.name())?;
            let instance = found.filter(|found| found.id() == old.id()).ok_or_else(|| gone(old))?;
            self.replace_shape(index, Arc::new(instance))?;
        }
        self.checked = catalog.version();
        Ok(())
    }

    /// Pins the commits after `from`, up to `limit` at most.
    pub(super) fn pin(&mut self, from: Position, limit: Lsn) -> Result<Window> {
        let mut views = BTreeMap::new();
        for &index in &self.delegates {
            views.insert(index, self.view(index)?);
        }
        let delegates = Vec::from_iter(views.values().cloned());
        let to = delegates.iter().map(View::scanned).fold(limit, Lsn::min);
        let head = self.capture.engine().log().durable().lsn.min(limit);
        let stopped = delegates.iter().filter(|view| view.is_stopped() && view.scanned() < head);
        let stopped =
            stopped.map(|view| (view.instance().database().to_owned(), view.scanned())).collect();

        let versions = || delegates.iter().map(View::catalog_version);
        let mut wanted = HashSet::new();
        if versions().any(|version| version > self.checked) {
            wanted.extend(0..self.tables.len());
        }
        wanted.extend(&self.delegates);
        for view in &delegates {
            let mut commits = view.commits().range(from.needs_from()..=to);
            while wanted.len() < self.tables.len()
                && let Some(commit) = commits.next()
            {
                let place =
                    |id| self.tables.binary_search_by_key(id, |table| table.shape.instance().id());
                wanted.extend(commit?.instances.iter().filter_map(|id| place(id).ok()));
            }
        }
        for index in wanted {
            if let Entry::Vacant(slot) = views.entry(index) {
                slot.insert(self.view(index)?);
            }
        }

        let mut tables = Vec::with_capacity(views.len());
        for (index, view) in views {
            view.check_kept(from.needs_from())?;
            // A view may be a moment older than a snapshot, and then has no change after it.
            if view.catalog_version() >= self.checked
                && !self.tables[index].shape.describes(view.instance())
            {
                self.replace_shape(index, Arc::clone(view.instance()))?;
            }
            tables.push((Arc::clone(&self.tables[index].shape), view));
        }
        self.checked = self.checked.max(versions().min().unwrap_or_default());
        let to = match from.part {
            Part::Net { to: round_end, .. } if round_end <= to => round_end,
            Part::Net { .. } => from.commit,
            _ => to,
        };
        Ok(Window { to, tables, stopped })
    }

    /// Puts the shapes that are due before the rows of `events`.
    pub(super) fn announce(&mut self, events: &mut Vec<Event>) {
        let with_rows = events.iter().filter_map(Event::rows).map(|rows| rows.shape.index);
        let due = self.reshaped.drain(..).chain(with_rows).filter_map(|index| {
            let Source { shape, is_announced } = &mut self.tables[index];
            (!std::mem::replace(is_announced, true)).then(|| Event::Schema(Arc::clone(shape)))
        });
        let due = Vec::from_iter(due);
        let at = usize::from(matches!(events.first(), Some(Event::Reset(_))));
        events.splice(at..at, due);
    }

    fn view(&self, index: usize) -> Result<View> {
        let instance = self.tables[index].shape.instance();
        self.capture.find_view(instance.id())?.ok_or_else(|| gone(instance))
    }

    fn replace_shape(&mut self, index: usize, instance: Arc<Instance>) -> Result<()> {
        let old = &self.tables[index].shape;
        let shape = Shape::new(index, old.mode, &self.changes(old), instance)?;
        self.tables[index] = Source { shape, is_announced: false };
        self.reshaped.push(index);
        Ok(())
    }
}

fn gone(instance: &Instance) -> Error {
    CaptureError::InstanceGone { instance: instance.name().to_owned() }.into()
}
