//! Net changes: one row for each key, from the first and the last of its changes in the range.
//!
//! 1. [`scan`] decodes only keys, kinds and masks, and deals them out by hash into partitions.
//! 2. [`merge`] reduces each partition, in a table that fits the cache, to each key's first change,
//!    last change and combined mask, and deals the winners out by the piece of their last change.
//! 3. [`before`], if asked, reads each key's row at its first change and deals those out likewise.
//! 4. [`emit`] decodes just the winning rows, piece by piece and so in LSN order.
//!
//! Each step runs in parallel and hands over through a [`shuffle`], which spills to a file beyond
//! the budget. So time is linear in the range, and memory is bounded. All but the last step are done
//! before the first batch is given.

mod before;
mod emit;
mod groups;
mod keys;
mod merge;
mod record;
mod scan;
mod shuffle;
mod spool;

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use rowtide_capture::block::MAX_CHANGES;
use rowtide_engine::Reservation;

use self::keys::{KeyForm, Keys};
use self::shuffle::{Shuffle, ShuffleWriter};
use crate::ahead::{Ahead, Resources};
use crate::batches::Stream;
use crate::error::parse_option;
use crate::output::{MaskLayout, Output, Part, UpdateFilter};
use crate::piece::{Piece, Scope};
use crate::query::sealed::Kind;
use crate::{Error, Query, Result};

/// The changes of a partition whose table should fit a core's own cache.
const PARTITION_CHANGES: usize = 20 << 10;
/// With more, each piece's share of a partition is too short to read efficiently.
const MAX_PARTITIONS: usize = 1024;

/// How net rows are told apart. Parses from SQL Server's `all`, `all with mask` and
/// `all with merge`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetFilter {
    /// As deletes, inserts and updates, with no masks.
    #[default]
    All,
    /// The same, and an update has the mask of all the columns that its key's changes touched.
    WithMask,
    /// As deletes and [merges](crate::Operation::Merge), with no masks.
    WithMerge,
}

impl FromStr for NetFilter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("all", Self::All),
            ("all with mask", Self::WithMask),
            ("all with merge", Self::WithMerge),
        ];
        parse_option(text, &choices)
    }
}

/// The options that only [`NetChanges`] has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Net {
    filter: NetFilter,
    has_before: bool,
}

/// A query for each key's net change. Its columns are `__$start_lsn`, `__$operation`,
/// `__$update_mask` and the captured ones, all as of the key's last change. A key that was inserted
/// and then deleted has no row, and one that was deleted and inserted again is an update.
pub type NetChanges = Query<Net>;

impl Query<Net> {
    /// Chooses how rows are told apart.
    pub fn filter(mut self, filter: NetFilter) -> Self {
        self.kind.filter = filter;
        self
    }

    /// Gives each update its mask.
    pub fn with_mask(self) -> Self {
        self.filter(NetFilter::WithMask)
    }

    /// Gives inserts and updates alike as merges.
    pub fn with_merge(self) -> Self {
        self.filter(NetFilter::WithMerge)
    }

    /// Adds a last column, `__$before`: a struct of the chosen captured columns that holds the
    /// key's row as it stood at the start of the range, or NULL if it had none.
    pub fn with_before(mut self) -> Self {
        self.kind.has_before = true;
        self
    }
}

/// What all the steps of one query share.
struct Plan {
    output: Output,
    filter: NetFilter,
    keys: Keys,
    updates: UpdateFilter,
    /// Of the masks that travel with the keys.
    masks: MaskLayout,
    /// A net update's mask must share a bit with this.
    wanted_bits: Option<Vec<u8>>,
    pieces: Vec<Piece>,
    partitions: usize,
    /// The keys that a partition is expected to have.
    partition_keys: AtomicUsize,
    resources: Resources,
    /// Empty: each shuffle takes another.
    memory: Reservation,
}

#[allow(private_interfaces, reason = "other crates cannot name the trait")]
impl Kind for Net {
    fn parts(&self) -> (&'static [Part], &'static [Part]) {
        let trailing: &[Part] = if self.has_before { &[Part::Before] } else { &[] };
        (&[Part::StartLsn, Part::Operation, Part::Mask], trailing)
    }

    fn stream(&self, scope: Scope, output: Output, changed: Option<Vec<usize>>) -> Result<Stream> {
        let plan = Arc::new(Plan::new(self.filter, scope, output, changed)?);
        let pieces = plan.pieces.len();
        let (form, changes) = plan.scan(plan.keys.guess_form(plan.pieces.first())?)?;

        let (mut winners, mut firsts) = (ShuffleWriter::new(&plan), ShuffleWriter::new(&plan));
        for merged in
            plan.each(plan.partitions, move |plan, at| Ok(merge::merge(plan, form, &changes, at)))
        {
            let merged = merged?;
            winners.push(merged.winners)?;
            merged.firsts.map(|run| firsts.push(run)).transpose()?;
        }
        let (winners, firsts) = (winners.finish()?, firsts.finish()?);

        let mut befores = ShuffleWriter::new(&plan);
        if plan.output.has(Part::Before) {
            let mut runs = plan.each(pieces, move |plan, at| before::read(plan, &firsts, at));
            runs.try_for_each(|run| befores.push(run?))?;
        }
        let befores = befores.finish()?;
        Ok(plan.each(pieces, move |plan, at| emit::emit(plan, &winners, &befores, at)))
    }
}

impl Plan {
    fn new(
        filter: NetFilter,
        scope: Scope,
        output: Output,
        changed: Option<Vec<usize>>,
    ) -> Result<Self> {
        let instance = &output.instance;
        if !instance.supports_net_changes() {
            return Err(Error::NoNetChanges { instance: instance.name().to_owned() });
        }
        let masks = match &changed {
            _ if filter == NetFilter::WithMask && output.has(Part::Mask) => {
                MaskLayout::of_result(&output)
            }
            Some(columns) => MaskLayout::any_of(&output, columns),
            None => MaskLayout::NONE,
        };
        let wanted_bits = changed.map(|columns| masks.mask_of(&output, &columns));

        let (resources, memory) = (scope.resources, scope.memory.another());
        let job_bytes = resources.job_bytes();
        let changes: usize = scope.spans().iter().map(|span| span.changes.len()).sum();
        let widest = scope.spans().iter().map(Piece::bytes_per_change).max().unwrap_or(1);
        let fitting = (job_bytes / widest).max(1);
        let partitions = changes.div_ceil(PARTITION_CHANGES.min(fitting)).clamp(1, MAX_PARTITIONS);
        // A piece's rows before may come from any block, so the widest must fit too.
        let max_changes =
            if output.has(Part::Before) { fitting.min(MAX_CHANGES) } else { MAX_CHANGES };
        // A key that is always NULL matches nothing, not even itself.
        let has_keys =
            !instance.key().iter().any(|&index| output.hides(&instance.columns()[index]));
        let pieces = scope.pieces(max_changes, job_bytes).take_while(|_| has_keys).collect();
        let (keys, updates) = (Keys::new(instance), UpdateFilter::new(&output, None));
        Ok(Self {
            output,
            filter,
            keys,
            updates,
            masks,
            wanted_bits,
            pieces,
            partitions,
            partition_keys: AtomicUsize::new((changes / partitions).min(PARTITION_CHANGES)),
            resources,
            memory,
        })
    }

    /// Scans all the pieces. If a key does not have the form that was guessed, it starts again.
    fn scan(self: &Arc<Self>, form: KeyForm) -> Result<(KeyForm, Shuffle)> {
        let mut changes = ShuffleWriter::new(self);
        let mut runs = self.each(self.pieces.len(), move |plan, at| scan::scan(plan, form, at));
        while let Some(run) = runs.next() {
            let Some(run) = run? else {
                drop((runs, changes));
                return self.scan(self.keys.sure_form);
            };
            changes.push(run)?;
        }
        Ok((form, changes.finish()?))
    }

    /// Runs a step on each of `count` pieces or partitions.
    fn each<T: Send + 'static>(
        self: &Arc<Self>,
        count: usize,
        step: impl Fn(&Self, usize) -> Result<T> + Send + Sync + 'static,
    ) -> Ahead<T> {
        let plan = Arc::clone(self);
        Ahead::new(self.resources, 0..count, move |at| step(&plan, at))
    }
}
