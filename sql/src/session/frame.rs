//! What lives as long as one batch, procedure call or piece of dynamic SQL.

use std::collections::HashMap;
use std::sync::Arc;

use rowtide::ObjectId;
use rowtide::types::{Type, Value};

use crate::exec::{HeldRows, ResultColumn};
use crate::syntax::ast::Query;

/// What a variable's slot holds.
#[derive(Clone)]
pub(super) enum Slot {
    Scalar(Type, Value<'static>),
    Table(ObjectId),
    /// The cursor itself is in [`Frame::cursors`], under the variable's name.
    Cursor,
}

#[derive(Default)]
pub(super) struct Frame {
    pub slots: Vec<Slot>,
    /// Local cursors, by folded name.
    pub cursors: HashMap<String, Cursor>,
    /// The temporary tables that it made, which end with it.
    pub temporaries: Vec<ObjectId>,
    /// The callers' temporary tables that those hide, with their own names.
    pub hidden: Vec<(ObjectId, String)>,
    /// Zero for the client's own batch.
    pub level: u32,
    /// The procedure's name and object id.
    pub procedure: Option<(String, u32)>,
    /// The lines of its script that precede it.
    pub lines_before: u32,
    /// How many of its own `TRY` blocks are open.
    pub open_tries: usize,
    /// Whether a caller has a `TRY` block open.
    pub caller_tries: bool,
    /// How many of the session's impersonations are its callers', which it cannot revert.
    pub outer_impersonations: usize,
    pub scope_identity: Option<i64>,
}

pub(super) struct Cursor {
    pub query: Arc<Query>,
    /// The variables as they were when it was declared.
    pub variables: Vec<Slot>,
    pub open: Option<OpenCursor>,
}

/// The rows are read when the cursor is opened, as those of a `STATIC` cursor are.
pub(super) struct OpenCursor {
    pub columns: Vec<ResultColumn>,
    pub rows: HeldRows,
    pub fetched: usize,
}
