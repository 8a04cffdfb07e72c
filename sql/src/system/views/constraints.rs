//! Keys, checks and defaults.

use rowtide::{CheckDef, Column, ColumnId, ForeignKey, Index, ReferentialAction, Table};

use super::object_rowset;
use crate::system::listing::{Constraint, Listed};
use crate::system::shape::index_id;
use crate::system::{RowSet, View, rowset};

pub(super) const VIEWS: &[View] = &[
    View::sys("key_constraints", KEY_CONSTRAINTS),
    View::sys("foreign_keys", FOREIGN_KEYS),
    View::sys("foreign_key_columns", FOREIGN_KEY_COLUMNS),
    View::sys("check_constraints", CHECK_CONSTRAINTS),
    View::sys("default_constraints", DEFAULT_CONSTRAINTS),
];

impl Listed {
    pub(in crate::system) fn key(&self) -> Option<(&Table, &Index)> {
        if let (table, Constraint::Key(key)) = self.constraint()? {
            Some((table, key))
        } else {
            None
        }
    }

    pub(in crate::system) fn foreign_key(&self) -> Option<(&Table, &ForeignKey)> {
        if let (table, Constraint::Foreign(key)) = self.constraint()? {
            Some((table, key))
        } else {
            None
        }
    }

    pub(in crate::system) fn check(&self) -> Option<&CheckDef> {
        if let (_, Constraint::Check(check)) = self.constraint()? { Some(check) } else { None }
    }

    /// The column whose default it is.
    pub(in crate::system) fn defaulted(&self) -> Option<&Column> {
        if let (_, Constraint::Default(column)) = self.constraint()? { Some(column) } else { None }
    }

    /// The columns of a primary, unique or foreign key.
    pub(super) fn key_columns(&self) -> &[ColumnId] {
        match self.constraint() {
            Some((_, Constraint::Key(key))) => &key.columns,
            Some((_, Constraint::Foreign(key))) => &key.columns,
            _ => &[],
        }
    }
}

/// An action's number, and its name in the standard.
pub(super) fn action(action: ReferentialAction) -> (u8, &'static str) {
    match action {
        ReferentialAction::NoAction => (0, "NO ACTION"),
        ReferentialAction::Cascade => (1, "CASCADE"),
        ReferentialAction::SetNull => (2, "SET NULL"),
        ReferentialAction::SetDefault => (3, "SET DEFAULT"),
    }
}

const KEY_CONSTRAINTS: RowSet = object_rowset!(|q| o in q.objects()?, (table, key) in o.key() =>
    unique_index_id: Int = index_id(table, key.id),
    is_enforced: Bit = true,
);

const FOREIGN_KEYS: RowSet = object_rowset!(|q| o in q.objects()?, (_, key) in o.foreign_key() =>
    referenced_object_id: Int = key.parent.get(),
    key_index_id: Int =
        q.catalog.table_by_id(key.parent).and_then(|parent| index_id(parent, key.parent_index)),
    is_disabled: Bit = !key.enforced,
    is_not_for_replication: Bit = false,
    is_not_trusted: Bit = !key.enforced,
    delete_referential_action: TinyInt = action(key.on_delete).0,
    delete_referential_action_desc: NVarChar(60) = action(key.on_delete).1.replace(' ', "_"),
    update_referential_action: TinyInt = action(key.on_update).0,
    update_referential_action_desc: NVarChar(60) = action(key.on_update).1.replace(' ', "_"),
);

const FOREIGN_KEY_COLUMNS: RowSet = rowset!(|q|
    o in q.objects()?,
    (_, key) in o.foreign_key(),
    (place, (own, referenced)) in (1..).zip(key.columns.iter().zip(&key.parent_columns))
=>
    constraint_object_id: Int = o.id,
    constraint_column_id: Int = place,
    parent_object_id: Int = o.parent_id(),
    parent_column_id: Int = own.get(),
    referenced_object_id: Int = key.parent.get(),
    referenced_column_id: Int = referenced.get(),
);

const CHECK_CONSTRAINTS: RowSet = object_rowset!(|q| o in q.objects()?, check in o.check() =>
    is_disabled: Bit = !check.enforced,
    is_not_for_replication: Bit = false,
    is_not_trusted: Bit = !check.enforced,
    parent_column_id: Int = 0,
    definition: Text = o.reveal(q, Some(&check.sql))?,
);

const DEFAULT_CONSTRAINTS: RowSet = object_rowset!(|q|
    o in q.objects()?, column in o.defaulted(), default in &column.default
=>
    parent_column_id: Int = column.id.get(),
    definition: Text = o.reveal(q, Some(&default.sql))?,
);
