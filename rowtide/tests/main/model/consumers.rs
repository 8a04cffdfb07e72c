//! Named consumers: where each may stand, and what its feed must give from there.

use fastrand::Rng;
use rowtide::cdc::{self, ConsumerState};
use rowtide::feed::{Cursor, Event, Feed, FeedBuilder};
use rowtide::{Error, Lsn, Result, Store, Value};

use super::expected::{BEFORE, ChangeRow, DELETE, INSERT, all_changes};
use super::state::{Instance, Model, cell};

const MAX_CONSUMERS: usize = 3;
/// As a command id, all of a commit.
const WHOLE: usize = usize::MAX;

type Values = Vec<Value<'static>>;
/// A commit, and a command id in it.
type Place = (Lsn, usize);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    Absent,
    /// Made or reset at this commit.
    Snapshot(Lsn),
    Acknowledged(Cursor, Place),
}

impl Standing {
    fn place(self) -> Option<Place> {
        match self {
            Self::Absent => None,
            Self::Snapshot(lsn) => Some((lsn, WHOLE)),
            Self::Acknowledged(_, place) => Some(place),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Consumer {
    name: String,
    instances: Vec<String>,
    /// What its last call that returned made of it, and what each that failed since may have. One
    /// that an opening has shown may still be lost with the power.
    standings: Vec<Standing>,
}

/// One change, as a feed gives it.
#[derive(Debug, PartialEq)]
struct Given {
    instance: String,
    lsn: Lsn,
    before: Option<Values>,
    after: Option<Values>,
}

impl Consumer {
    fn standing(&self, store: &Store) -> Result<Standing> {
        let found = store.consumers()?.into_iter().find(|real| real.name == self.name);
        let fits = |standing: &Standing| match (*standing, &found) {
            (Standing::Absent, None) => true,
            (Standing::Snapshot(lsn), Some(real)) => {
                real.state == ConsumerState::Snapshot && real.cursor.lsn() == lsn
            }
            (Standing::Acknowledged(cursor, _), Some(real)) => {
                real.state == ConsumerState::Streaming && real.cursor == cursor
            }
            _ => false,
        };
        let standing = self.standings.iter().copied().find(fits);
        Ok(standing.unwrap_or_else(|| panic!("{found:?} is not {self:?}")))
    }

    fn move_to(&mut self, standing: Standing, call: impl FnOnce() -> Result<()>) -> Result<()> {
        self.standings.push(standing);
        call().map(|()| self.standings = vec![standing])
    }

    fn reset(&mut self, store: &Store) -> Result<()> {
        let name = self.name.clone();
        let standing = Standing::Snapshot(store.snapshot().lsn());
        self.move_to(standing, || store.reset_consumer(&name).map(drop))
    }

    fn remove(&mut self, store: &Store) -> Result<()> {
        let (name, is_absent) = (self.name.clone(), self.standing(store)? == Standing::Absent);
        self.move_to(Standing::Absent, || match store.drop_consumer(&name) {
            Err(Error::Capture(cdc::Error::NoSuchConsumer { .. })) if is_absent => Ok(()),
            outcome => outcome,
        })
    }

    fn follows(&self, instance: &Instance) -> bool {
        self.instances.contains(&instance.name)
    }

    fn open(&self, store: &Store, feed: FeedBuilder, rng: &mut Rng) -> Result<Feed> {
        let instances = self.instances.iter().map(|name| store.changes(name));
        let feed = feed.instances(&instances.collect::<Result<Vec<_>>>()?);
        Ok(feed.batch_rows(rng.usize(1..40)).until_now().open()?)
    }

    /// The captured changes after `place`, whatever cleanup has done.
    fn unread(&self, model: &Model, place: Place) -> Vec<(Place, Given)> {
        let end = model.stopped_at.unwrap_or(Lsn::MAX);
        let mut unread = Vec::new();
        for instance in model.instances.iter().filter(|instance| self.follows(instance)) {
            let commits = model.commits.iter().map(|commit| &**commit);
            let rows = all_changes(instance, commits.filter(|c| (place.0..=end).contains(&c.lsn)));
            let place_of = |row: &ChangeRow| (row.lsn, row.command_id);
            for change in rows.chunk_by(|first, _| first.operation == BEFORE) {
                let (first, last) = (&change[0], &change[change.len() - 1]);
                let before = (first.operation != INSERT).then(|| first.values.clone());
                let after = (last.operation != DELETE).then(|| last.values.clone());
                let given = Given { instance: instance.name.clone(), lsn: last.lsn, before, after };
                unread.push((place_of(last), given));
            }
        }
        unread.retain(|&(at, _)| at > place);
        unread.sort_by_key(|&(at, _)| at);
        unread
    }

    /// What `feed` must give from `standing` on, and each change's place unless it is a snapshot's.
    fn expected(&self, model: &Model, standing: Standing) -> Vec<(Option<Place>, Given)> {
        if let Standing::Acknowledged(_, place) = standing {
            let unread = self.unread(model, place).into_iter();
            return unread.map(|(place, given)| (Some(place), given)).collect();
        }
        let mut rows = Vec::new();
        for instance in model.instances.iter().filter(|instance| self.follows(instance)) {
            for row in model.tables[instance.table].rows.values() {
                let after = Some(instance.columns.iter().map(|&at| cell(row, at)).collect());
                let (instance, lsn) = (instance.name.clone(), model.last_lsn());
                rows.push((None, Given { instance, lsn, before: None, after }));
            }
        }
        rows
    }

    /// Reads `feed` to its end, and gives all the places that could be acknowledged.
    fn read(&self, mut feed: Feed, model: &Model, from: Standing) -> Result<Vec<Standing>> {
        let (mut expected, mut stops) = (self.expected(model, from).into_iter(), Vec::new());
        let owned = |row: Vec<Value>| row.into_iter().map(Value::into_owned).collect();
        while let Some(batch) = feed.next(Default::default())? {
            for event in batch.events() {
                if let Event::Commit(_, cursor) | Event::Consistent(cursor) = *event {
                    stops.push(Standing::Acknowledged(cursor, (cursor.lsn(), WHOLE)));
                }
                let Some(rows) = event.rows() else { continue };
                for change in rows.changes()? {
                    let (place, wanted) = expected.next().unzip();
                    let given = Given {
                        instance: rows.shape().instance().name().to_owned(),
                        lsn: change.lsn,
                        before: change.before.map(owned),
                        after: change.after.map(owned),
                    };
                    assert_eq!(Some(given), wanted, "for {self:?}");
                    let place = place.flatten();
                    stops.extend(place.map(|place| Standing::Acknowledged(change.cursor, place)));
                }
            }
        }
        assert_eq!(expected.next(), None, "for {self:?}");
        Ok(stops)
    }

    /// Opens its feed, which makes it if it is absent, and acknowledges some of what that gives.
    fn consume(&mut self, store: &Store, model: &Model, rng: &mut Rng) -> Result<()> {
        let from = match self.standing(store)? {
            Standing::Absent => Standing::Snapshot(model.last_lsn()),
            standing => standing,
        };
        self.standings.push(from);
        let feed = self.open(store, store.consumer(&self.name), rng)?;
        self.standings = vec![from];
        let stop = rng.choice(self.read(feed, model, from)?);
        let Some(stop @ Standing::Acknowledged(cursor, _)) = stop else { return Ok(()) };
        let name = self.name.clone();
        self.move_to(stop, || store.ack_consumer(&name, cursor))
    }
}

/// Makes, advances, resets or drops a consumer.
pub(super) fn step(store: &Store, model: &mut Model, rng: &mut Rng) -> Result<()> {
    let exists = |consumer: &Consumer| consumer.standings.iter().any(|&at| at != Standing::Absent);
    model.consumers.retain(exists);
    let mut chosen = rng.usize(..MAX_CONSUMERS);
    if chosen >= model.consumers.len() {
        let of_table = |table| model.instances.iter().filter(move |own| own.table == table);
        let mut instances: Vec<_> = (0..model.tables.len())
            .filter_map(|table| Some(rng.choice(Vec::from_iter(of_table(table)))?.name.clone()))
            .collect();
        rng.shuffle(&mut instances);
        instances.truncate(rng.usize(1..3));
        let mut name = format!("consumer_{}", rng.u32(..));
        // The fuzzer can draw the same number again.
        while model.consumers.iter().any(|other| other.name == name) {
            name.push('_');
        }
        chosen = model.consumers.len();
        model.consumers.push(Consumer { name, instances, standings: vec![Standing::Absent] });
    }
    let mut consumer = model.consumers[chosen].clone();
    let outcome = match (rng.u8(..10), consumer.standing(store)?) {
        (0, _) => consumer.remove(store),
        (1, Standing::Acknowledged(..)) => consumer.reset(store),
        // After a failure, a caller tries again.
        (2..=5, standing @ Standing::Acknowledged(cursor, _)) if consumer.standings.len() > 1 => {
            let name = consumer.name.clone();
            consumer.move_to(standing, || store.ack_consumer(&name, cursor))
        }
        _ => consumer.consume(store, model, rng),
    };
    model.consumers[chosen] = consumer;
    outcome
}

/// Drops those that would keep an instance from being disabled.
pub(super) fn release(store: &Store, model: &mut Model, instance: usize) -> Result<()> {
    let instance = &model.instances[instance];
    let mut followers = model.consumers.iter_mut().filter(|consumer| consumer.follows(instance));
    followers.try_for_each(|consumer| consumer.remove(store))
}

/// Resets those that a salvage has taken changes from. The others must have lost nothing.
pub(super) fn reset_expired(store: &Store, model: &mut Model) -> Result<()> {
    let mut expired = store.consumers()?;
    expired.retain(|real| matches!(real.state, ConsumerState::Expired(_)));
    let has_expired = |own: &&mut Consumer| expired.iter().any(|real| real.name == own.name);
    model.consumers.iter_mut().filter(has_expired).try_for_each(|consumer| consumer.reset(store))
}

/// The first commit with a change of `instance` that some consumer has yet to acknowledge.
pub(super) fn first_held(store: &Store, model: &Model, instance: &Instance) -> Result<Lsn> {
    let mut first = Lsn::MAX;
    for consumer in model.consumers.iter().filter(|consumer| consumer.follows(instance)) {
        let Some(place) = consumer.standing(store)?.place() else { continue };
        // Cleanup keeps all of a commit that is acknowledged only row by row.
        let unread = consumer.unread(model, (place.0, if place.1 == WHOLE { WHOLE } else { 0 }));
        let own = unread.iter().find(|(_, given)| given.instance == instance.name);
        first = own.map_or(first, |(_, given)| first.min(given.lsn));
    }
    Ok(first)
}

/// Each consumer stands where it may, and a feed from there gives each later change once. The feed
/// has no name, so that looking makes nothing durable.
pub(super) fn check(store: &Store, model: &Model, rng: &mut Rng) -> Result<()> {
    for real in store.consumers()? {
        assert!(model.consumers.iter().any(|own| own.name == real.name), "{real:?} was dropped");
    }
    for consumer in &model.consumers {
        if let standing @ Standing::Acknowledged(cursor, _) = consumer.standing(store)? {
            consumer.read(consumer.open(store, store.feed().at(cursor), rng)?, model, standing)?;
        }
    }
    Ok(())
}
