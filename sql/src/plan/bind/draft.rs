//! What `INSERT`, `UPDATE`, `DELETE` and `MERGE` share: from their input and their changes to a
//! [`Write`], which holds its rows back only if it must.

use rowtide::types::Type;
use rowtide::{IdentityInsert, Index, IndexKind};

use super::statement::Bound;
use super::target::Target;
use super::{Binder, Scope};
use crate::Result;
use crate::plan::optimize::{arrange, route_values};
use crate::plan::{
    Body, Change, Count, Destination, Node, Output, Repeats, Seek, Shadow, Verb, Write,
};
use crate::syntax::ast;

/// A statement that writes, before its `OUTPUT` is bound and its input optimized.
pub(super) struct Draft {
    pub(super) target: Target,
    pub(super) input: Node,
    pub(super) changes: Vec<Change>,
    /// Set for a `MERGE`.
    pub(super) pairing: Option<Pairing>,
    pub(super) supplied: Vec<Type>,
    pub(super) repeats: Repeats,
    pub(super) top: Option<Count>,
    pub(super) shadows: Vec<Shadow>,
}

/// Whether what a `MERGE` writes for one row of its source can be met by another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    Apart,
    MayMeet,
}

impl Draft {
    pub(super) fn new(target: Target, input: Node, changes: Vec<Change>) -> Self {
        let (pairing, supplied, top, shadows) = Default::default();
        let repeats = Repeats::Impossible;
        Self { target, input, changes, pairing, supplied, repeats, top, shadows }
    }

    /// Whether an update assigns a column of the target's `index`.
    fn assigns(&self, index: &Index) -> bool {
        let columns = self.target.table.columns().iter().enumerate();
        columns.filter(|(_, column)| index.columns.contains(&column.id)).any(
            |(position, column)| {
                self.changes.iter().any(|change| {
                    change.updates(position, self.target.new.start)
                        || (column.ty == Type::RowVersion && change.verb == Verb::Update)
                })
            },
        )
    }

    /// Whether an update could move a row ahead of the scan that found it.
    fn moves_ahead(&self) -> bool {
        let (indexes, mut moves) = (self.target.table.indexes(), false);
        self.input.walk(&mut |node| {
            if let Node::Table(scan) = node
                && let Seek::Index(id, ..) = scan.seek
                && scan.first == self.target.old.start
            {
                moves |= indexes.iter().any(|index| index.id == id && self.assigns(index));
            }
        });
        moves
    }

    /// Whether its inserts give the identity column a value, and so the engine does not.
    fn gives_identity(&self) -> bool {
        let identity = self.target.table.identity_position();
        self.changes.iter().filter(|change| change.verb == Verb::Insert).any(|change| {
            change.rules.identity.is_some()
                || change.values.iter().any(|value| Some(value.0) == identity)
        })
    }
}

impl Binder<'_> {
    /// `scope` holds the tables beside the target that `OUTPUT` can see.
    pub(super) fn write(
        &mut self,
        mut draft: Draft,
        top: Option<&ast::Top>,
        outputs: &[ast::Output],
        scope: Scope,
    ) -> Result<Bound> {
        draft.top = top.map(|top| self.top(top, scope.over(&[]))).transpose()?;
        let (output, columns) =
            self.output(outputs, &draft.target, &draft.changes, draft.pairing.is_some(), scope)?;
        Ok((Body::Write(Box::new(self.finish_write(draft, output))), columns))
    }

    pub(super) fn finish_write(&mut self, mut draft: Draft, output: Option<Output>) -> Write {
        draft.input = arrange(std::mem::take(&mut draft.input), &mut self.program);
        let (is_merge, is_single) = (draft.pairing.is_some(), draft.input.is_single());
        let reads_target = is_merge || draft.changes[0].verb != Verb::Insert;
        let could_see_writes = draft.pairing == Some(Pairing::MayMeet)
            || draft.moves_ahead()
            || self.reads_again(&draft.target)
            || (reads_target && !draft.target.is_direct());
        let mut indexes = draft.target.table.indexes().iter();
        let assigns_key =
            indexes.any(|index| index.kind != IndexKind::Plain && draft.assigns(index));
        let must_count = assigns_key || matches!(draft.top, Some(Count::Percent(_)));
        let identity = if draft.gives_identity() {
            IdentityInsert::Explicit
        } else {
            IdentityInsert::Generate
        };
        let Draft { target, input, changes, supplied, repeats, top, shadows, .. } = draft;
        let mut write = Write {
            verb: if is_merge { "MERGE" } else { changes[0].verb.name() },
            home: target.home,
            input,
            supplied,
            locator: reads_target.then(|| target.locator()),
            current: None,
            copied: None,
            destination: Destination::Existing(target.table),
            new: target.new,
            changes,
            identity,
            repeats: if is_single { Repeats::Impossible } else { repeats },
            top,
            shadows,
            buffered: ((could_see_writes || must_count) && !is_single).then(Vec::new),
            split_from: assigns_key.then_some(if is_merge { 1 } else { 2 }),
            output,
        };
        route_values(&mut write, &mut self.program);
        write
    }
}
