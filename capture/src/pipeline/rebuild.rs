//! Capturing again, while a store is opened, what damaged segments held and the log still has.

use std::sync::Arc;

use rowtide_engine::{Background, Engine, Lsn};

use super::digest::{Assignment, Digest};
use super::lane::{Cursor, Lane, LaneRecord};
use super::scanner::Scanner;
use super::{Budget, Plan, Workers};
use crate::archive::{Marks, Progress, Stored, plan_rebuild};
use crate::error::Result;
use crate::history::{CommitPage, Page, Stream};

/// A scanner that resumes at `progress` with the damage mended in memory, for its next checkpoint
/// to store; `None` if there is no damage. On an error nothing has changed.
pub(super) fn mended(
    engine: &Engine,
    progress: &Progress,
    stored: &Stored,
) -> Result<Option<Scanner>> {
    let Some((kept, marks)) = plan_rebuild(engine, stored)? else { return Ok(None) };
    tracing::warn!(
        streams = marks.len(),
        "a change segment is damaged; capturing again from the log"
    );
    let mut scanner = Scanner::new(engine, progress.clone(), kept)?;
    scanner.unsaved.frees_space = true;
    let plan = Arc::clone(&scanner.snapshot().plan);
    for lane in progress.lanes.iter().filter(|_| !marks.is_empty()) {
        recapture(engine, &plan, lane, &marks)?;
    }
    Ok(Some(scanner))
}

/// Reads the log from its start to the lane's cursor, and gives each stream what it lacks.
fn recapture(engine: &Engine, plan: &Arc<Plan>, record: &LaneRecord, marks: &Marks) -> Result<()> {
    let (id, until) = (record.id, record.cursor.position);
    let Some(lane_plan) = plan.lanes.get(&id) else { return Ok(()) };
    let assignment = Assignment {
        plan: Arc::clone(plan),
        lanes: vec![id],
        last_commit: Lsn::MAX,
        allowance: u64::MAX,
        begins_touched: false,
    };
    let afresh =
        LaneRecord { id, cursor: Cursor::default(), touched: Vec::new(), last_commit: None };
    let (mut lane, log) = (Lane::new(afresh, lane_plan), engine.log());
    let (mut reader, run_bytes) =
        (log.reader(log.start()), Budget::new(engine.options()).run_bytes());
    while let Some(run) = reader.next_run(until, run_bytes, Vec::new())? {
        let digest = Digest::of(run, &assignment, Default::default())?;
        for (route, blocks) in &digest.blocks {
            refill(&route.changes, blocks.iter().cloned(), marks.get(&route.instance.id()))?;
        }
        let commits = lane.pass(&digest, lane_plan);
        refill(&lane_plan.commits, CommitPage::paginate(&commits), marks.get(&id.0))?;
    }
    Ok(())
}

/// Adds the commits from `from` on, if the stream lacks any, as part of the first checkpoint.
fn refill<P: Page>(
    stream: &Stream<P>,
    pages: impl Iterator<Item = P>,
    from: Option<&Lsn>,
) -> Result<()> {
    let Some(&from) = from else { return Ok(()) };
    let wanted = pages
        .filter(|page| page.summary().last_commit() >= from)
        .map(|page| if page.summary().first_commit() < from { page.since(from) } else { Ok(page) });
    let wanted = wanted.collect::<Result<Vec<_>, _>>()?;
    stream.append(wanted, 1, &Workers::new(Background::Inline)).map(drop)
}
