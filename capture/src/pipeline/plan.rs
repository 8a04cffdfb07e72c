//! Where each table's changes go, under one version of the catalog.
//!
//! The catalog is loaded after the durable position that is scanned to, so it knows every instance
//! that those commits could matter to, and every schema version that they use.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use rowtide_engine::types::same_name;
use rowtide_engine::{Catalog, ColumnId, Lsn, ObjectId};

use crate::archive::Extent;
use crate::block::Block;
use crate::catalog::{
    DatabaseRecord, Instance, JobKind, JobRecord, LaneId, ddl_commits, revalued_at, stopped_at,
};
use crate::error::Result;
use crate::history::{CommitPage, RecentPages, Stream};

/// One instance, and the stream that its changes go to.
pub(crate) struct Route {
    pub(crate) instance: Arc<Instance>,
    pub(super) columns: Vec<ColumnId>,
    pub(crate) changes: Arc<Stream<Block>>,
    ddl_commits: Vec<Lsn>,
    pub(crate) revalued_at: Option<Lsn>,
}

/// One database that has instances.
pub(crate) struct LanePlan {
    pub(crate) database: String,
    pub(crate) commits: Arc<Stream<CommitPage>>,
    pub(crate) recent: Arc<RecentPages>,
    /// The lowest low water mark of its instances.
    pub(crate) floor: Lsn,
    pub(crate) stopped_at: Option<Lsn>,
    pub(super) max_transactions: u64,
    /// The commits that enabled its instances, sorted. Each gets a row in the commit index.
    pub(super) enablings: Vec<Lsn>,
    /// The commits of its DDL history, sorted.
    pub(super) schema_changes: Vec<Lsn>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) version: Lsn,
    /// By instance id. Ordered, so that a checkpoint writes the same files every time.
    pub(crate) routes: BTreeMap<ObjectId, Arc<Route>>,
    pub(crate) lanes: BTreeMap<LaneId, LanePlan>,
    pub(super) by_table: HashMap<ObjectId, Vec<Arc<Route>>>,
    by_entry: HashMap<String, Arc<Route>>,
}

impl Plan {
    /// The plan for `catalog`. Streams carry over from this plan, or else start from `stored`.
    pub(super) fn next(
        &self,
        catalog: &Catalog,
        mut stored: HashMap<ObjectId, Vec<Extent>>,
    ) -> Result<Self> {
        let mut plan = Self { version: catalog.version(), ..Self::default() };
        for DatabaseRecord { name: database, lane, .. } in DatabaseRecord::all(catalog)? {
            let Some(id) = lane else { continue };
            let (commits, recent) = match self.lanes.get(&id) {
                Some(old) => (Arc::clone(&old.commits), Arc::clone(&old.recent)),
                None => (
                    Arc::new(Stream::new(stored.remove(&id.0).unwrap_or_default())),
                    Arc::default(),
                ),
            };
            let job = JobRecord::find(catalog, &database, JobKind::Capture)?;
            let lane = LanePlan {
                stopped_at: stopped_at(catalog, &database),
                max_transactions: job
                    .map_or(u64::MAX, |job| job.settings.max_transactions.unsigned_abs()),
                database,
                commits,
                recent,
                floor: Lsn::MAX,
                enablings: Vec::new(),
                schema_changes: Vec::new(),
            };
            plan.lanes.insert(id, lane);
        }
        for (key, entry) in Instance::entries(catalog) {
            let route = match self
                .by_entry
                .get(key)
                .filter(|old| old.instance.is_current(catalog, entry))
            {
                Some(unchanged) => Arc::clone(unchanged),
                None => {
                    Arc::new(self.route(catalog, Instance::load(catalog, entry)?, &mut stored)?)
                }
            };
            plan.add(key, route);
        }
        for lane in plan.lanes.values_mut() {
            lane.enablings.sort_unstable();
            lane.schema_changes.sort_unstable();
        }
        Ok(plan)
    }

    fn route(
        &self,
        catalog: &Catalog,
        instance: Instance,
        stored: &mut HashMap<ObjectId, Vec<Extent>>,
    ) -> Result<Route> {
        let changes = match self.routes.get(&instance.id()) {
            Some(old) => Arc::clone(&old.changes),
            None => Arc::new(Stream::new(stored.remove(&instance.id()).unwrap_or_default())),
        };
        Ok(Route {
            revalued_at: revalued_at(catalog, &instance)?,
            columns: instance.columns().iter().map(|column| column.id).collect(),
            ddl_commits: ddl_commits(catalog, &instance).collect(),
            instance: Arc::new(instance),
            changes,
        })
    }

    fn add(&mut self, key: &str, route: Arc<Route>) {
        let instance = &route.instance;
        if let Some(lane) = self.lanes.get_mut(&instance.lane()) {
            lane.floor = lane.floor.min(instance.start_lsn());
            lane.enablings.push(instance.created().lsn);
            lane.schema_changes.extend(&route.ddl_commits);
        }
        self.by_table.entry(instance.table().id()).or_default().push(Arc::clone(&route));
        self.routes.insert(instance.id(), Arc::clone(&route));
        self.by_entry.insert(key.to_owned(), route);
    }

    pub(crate) fn lane_of(&self, database: &str) -> Option<LaneId> {
        self.lanes.iter().find(|(_, lane)| same_name(&lane.database, database)).map(|(&id, _)| id)
    }

    /// Whether going from this plan to `next` leaves stored changes that nobody can read.
    pub(super) fn frees_space(&self, next: &Self) -> bool {
        let start = |route: &Arc<Route>| route.instance.start_lsn();
        self.routes.iter().any(|(id, route)| next.routes.get(id).map(start) != Some(start(route)))
    }
}
