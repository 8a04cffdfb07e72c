//! All changes: each piece of the range decodes to one batch, on its own.

use std::str::FromStr;

use arrow_array::{ArrayRef, RecordBatch};
use rowtide_capture::block::{Image, Scratch, Selection};
use rowtide_engine::log::OperationKind;

use crate::ahead::Ahead;
use crate::batches::Stream;
use crate::error::parse_option;
use crate::output::{MaskLayout, Output, Part, Rows, UpdateFilter, int_array};
use crate::piece::{Piece, Scope};
use crate::query::sealed::Kind;
use crate::{Error, Operation, Query, Result};

/// A batch of this many changes of a narrow table stays in a core's own cache as it is decoded.
const BATCH_CHANGES: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

/// Which rows an update gives. Parses from SQL Server's `all` and `all update old`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AllFilter {
    /// Its new row.
    #[default]
    All,
    /// Its old row, and then its new one. The two are always in the same batch.
    UpdateOld,
}

impl FromStr for AllFilter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_option(text, &[("all", Self::All), ("all update old", Self::UpdateOld)])
    }
}

/// The options that only [`AllChanges`] has.
#[derive(Clone, Copy, Debug, Default)]
pub struct All {
    filter: AllFilter,
    is_change_table: bool,
    is_backward: bool,
    from_command: Option<u32>,
}

/// A query for every change. Its columns are `__$start_lsn`, `__$seqval`, `__$operation`,
/// `__$update_mask` and the captured ones.
pub type AllChanges = Query<All>;

impl Query<All> {
    /// Chooses the rows that an update gives.
    pub fn filter(mut self, filter: AllFilter) -> Self {
        self.kind.filter = filter;
        self
    }

    /// Gives each update's old row before its new one.
    pub fn update_old(self) -> Self {
        self.filter(AllFilter::UpdateOld)
    }

    /// Gives the rows and columns of a change table: updates' old rows too, `__$end_lsn` second
    /// and `__$command_id` last.
    pub fn change_table(mut self) -> Self {
        self.kind.is_change_table = true;
        self.update_old()
    }

    /// Gives the rows in the opposite order, the newest first.
    pub fn backward(mut self) -> Self {
        self.kind.is_backward = true;
        self
    }

    /// Seeks past the operations below `command_id` of the commit at which the range starts.
    pub fn from_command(mut self, command_id: u32) -> Self {
        self.kind.from_command = Some(command_id);
        self
    }
}

#[allow(private_interfaces, reason = "other crates cannot name the trait")]
impl Kind for All {
    fn parts(&self) -> (&'static [Part], &'static [Part]) {
        use Part::{CommandId, EndLsn, Mask, Operation, Seqval, StartLsn};
        if self.is_change_table {
            (&[StartLsn, EndLsn, Seqval, Operation, Mask], &[CommandId])
        } else {
            (&[StartLsn, Seqval, Operation, Mask], &[])
        }
    }

    fn stream(
        &self,
        mut scope: Scope,
        output: Output,
        changed: Option<Vec<usize>>,
    ) -> Result<Stream> {
        if let Some(command_id) = self.from_command {
            scope.skip_to_command(command_id)?;
        }
        let resources = scope.resources;
        let pieces = scope.pieces(BATCH_CHANGES, BATCH_BYTES.min(resources.job_bytes() / 2));
        let (masks, updates) =
            (MaskLayout::of_result(&output), UpdateFilter::new(&output, changed));
        let decoder = Decoder { options: *self, output, masks, updates };
        let decode = move |piece| decoder.decode(&piece).map(Vec::from_iter);
        Ok(if self.is_backward {
            Ahead::new(resources, pieces.rev(), decode)
        } else {
            Ahead::new(resources, pieces, decode)
        })
    }
}

struct Decoder {
    options: All,
    output: Output,
    masks: MaskLayout,
    updates: UpdateFilter,
}

impl Decoder {
    fn decode(&self, piece: &Piece) -> Result<Option<RecordBatch>> {
        let reader = piece.reader()?;
        let kinds = reader.kinds(piece.changes.clone())?;
        let rows = Rows { reader, selection: &self.select(piece, &kinds)?, kinds: &kinds };
        if rows.len() == 0 {
            return Ok(None);
        }
        let batch = self.output.batch(&rows, |part| match part {
            Part::Operation => Ok(operations(&rows)),
            _ => {
                let masks = self.masks.of_changes(reader, piece.changes.clone(), &kinds)?;
                self.masks.array(&rows, &masks, None)
            }
        });
        batch.map(Some)
    }

    fn select(&self, piece: &Piece, kinds: &[OperationKind]) -> Result<Selection> {
        let All { filter, is_backward, .. } = self.options;
        let changes = piece.changes.clone();
        let kept = self.updates.kept(piece, kinds)?;
        if kept.is_none() && !is_backward {
            return Ok(match filter {
                AllFilter::All => Selection::whole(changes),
                AllFilter::UpdateOld => Selection::both_images(changes.start, kinds),
            });
        }
        let offsets =
            (0..kinds.len()).filter(|&at| kept.as_ref().is_none_or(|kept| kept.value(at)));
        let rows = offsets.flat_map(|offset| {
            let has_old = filter == AllFilter::UpdateOld && kinds[offset] == OperationKind::Update;
            has_old.then_some((offset, Image::Before)).into_iter().chain([(offset, Image::After)])
        });
        Ok(if is_backward {
            Selection::new(changes, rows.rev())
        } else {
            Selection::new(changes, rows)
        })
    }
}

fn operations(rows: &Rows) -> ArrayRef {
    let len = rows.len();
    // The extra slot takes the writes of the changes that have no old row.
    let mut operations = Scratch::new(len + 1);
    let slots = &mut *operations;
    for (slot, &offset) in slots.iter_mut().zip(rows.selection.offsets()) {
        *slot = Operation::from(rows.kinds[offset as usize]) as i32;
    }
    for &row in rows.selection.before_rows().unwrap_or_default() {
        slots[len.min(row as usize)] = Operation::UpdateOld as i32;
    }
    operations.truncate(len);
    int_array(operations)
}
