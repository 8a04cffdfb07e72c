//! What a caller may ask of a statement, and what it is told of the outcome.

/// What an insert does if the key or a unique value is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnClash {
    /// It fails at once.
    Fail,
    /// It waits for the statement's end, by when its deletes and updates may have made room.
    Wait,
}

/// When an update is logged as a delete and an insert.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// When it changes a value that identifies the row, or, among several rows, a unique value.
    #[default]
    WhenMoved,
    /// Always, even if it changes nothing, as T-SQL does when it assigns the key of several rows.
    Always,
}

/// Where an identity column's values come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IdentityInsert {
    /// From its counter; the caller gives NULL.
    #[default]
    Generate,
    /// From the caller; the counter moves past them.
    Explicit,
}

/// Who evaluates the table's computed columns and CHECKs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// The store's [`RowRules`](super::RowRules).
    #[default]
    Hook,
    /// The caller has, for the values that it gives.
    AppliedByCaller,
}

/// How a statement treats its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatementOptions {
    /// When updates are split.
    pub split: Split,
    /// Where identity values come from.
    pub identity: IdentityInsert,
    /// Who applies the rules that are written in T-SQL.
    pub rules: Rules,
}

/// How many rows a statement met, by what it did to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Rows added.
    pub inserted: u64,
    /// Rows given other values.
    pub updated: u64,
    /// Rows removed.
    pub deleted: u64,
    /// Rows given the values that they had, for which nothing is logged.
    pub unchanged: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.inserted += other.inserted;
        self.updated += other.updated;
        self.deleted += other.deleted;
        self.unchanged += other.unchanged;
    }
}
