//! The options that both queries share.

use std::ops::{RangeBounds, RangeInclusive};
use std::sync::Arc;

use arrow_schema::SchemaRef;
use rowtide_capture::{Instance, View};
use rowtide_engine::Lsn;

use crate::batches::Stream;
use crate::mask::column_ordinal;
use crate::output::{NullRules, Output, Part};
use crate::piece::Scope;
use crate::range::RangeRule;
use crate::{Batches, Changes, Error, Result};

pub(crate) mod sealed {
    use super::{Output, Part, Result, Scope, Stream};

    /// What tells all changes from net changes.
    #[allow(private_interfaces, reason = "other crates only use the trait as a bound")]
    pub trait Kind: Default {
        /// The result's columns before the captured ones, and those after.
        fn parts(&self) -> (&'static [Part], &'static [Part]);

        /// Starts on the rows. `changed` lists the columns to filter by.
        fn stream(
            &self,
            scope: Scope,
            output: Output,
            changed: Option<Vec<usize>>,
        ) -> Result<Stream>;
    }
}

/// A query with options: [`AllChanges`](crate::AllChanges) or [`NetChanges`](crate::NetChanges).
/// It can be read any number of times.
#[derive(Clone, Debug)]
#[must_use = "a query does nothing until it is read"]
pub struct Query<K> {
    changes: Changes,
    pub(crate) kind: K,
    columns: Option<Vec<String>>,
    projection: Option<Vec<usize>>,
    changed: Option<Vec<String>>,
    null_rules: NullRules,
    range_rule: RangeRule,
    /// How many queries share the budget.
    sharers: usize,
}

fn names(columns: impl IntoIterator<Item: AsRef<str>>) -> Option<Vec<String>> {
    Some(columns.into_iter().map(|name| name.as_ref().to_owned()).collect())
}

impl<K: sealed::Kind> Query<K> {
    pub(crate) fn new(changes: Changes) -> Self {
        Self {
            changes,
            kind: K::default(),
            columns: None,
            projection: None,
            changed: None,
            null_rules: NullRules::default(),
            range_rule: RangeRule::default(),
            sharers: 1,
        }
    }

    /// Gives only these captured columns, in this order. The masks still cover them all.
    pub fn columns(self, columns: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { columns: names(columns), ..self }
    }

    /// Gives only these columns of the result, by their places in what would be its schema. With
    /// none, the batches still count their rows.
    pub fn project(self, positions: impl IntoIterator<Item = usize>) -> Self {
        let earlier = self.projection.as_deref();
        let place = |at: usize| {
            earlier.map_or(at, |earlier| earlier.get(at).copied().unwrap_or(usize::MAX))
        };
        Self { projection: Some(positions.into_iter().map(place).collect()), ..self }
    }

    /// Leaves out the updates that changed none of these columns. Inserts and deletes stay.
    pub fn changed(self, columns: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { changed: names(columns), ..self }
    }

    /// Follows SQL Server where it gives less. Computed columns are NULL; old rows lack `text`,
    /// `ntext` and `image` values, and the `max` and `xml` values that their update left alone; and
    /// a range must be non-empty and lie between the min and max LSN.
    pub fn sql_server(self) -> Self {
        let range_rule = match self.range_rule {
            RangeRule::Clamp => RangeRule::Clamp,
            _ => RangeRule::SqlServer,
        };
        Self { null_rules: NullRules::SqlServer, range_rule, ..self }
    }

    /// Cuts the range to the changes that are kept instead of refusing it, as reading a change
    /// table does. A gap then goes unnoticed.
    pub fn clamped(self) -> Self {
        Self { range_rule: RangeRule::Clamp, ..self }
    }

    pub(crate) fn among(self, sharers: usize) -> Self {
        Self { sharers, ..self }
    }

    /// The schema that reading would now give.
    pub fn schema(&self) -> Result<SchemaRef> {
        self.schema_of(&self.changes.instance()?)
    }

    /// The schema of the result for a given state of the instance.
    pub fn schema_of(&self, instance: &Arc<Instance>) -> Result<SchemaRef> {
        Ok(self.output(instance)?.schema())
    }

    /// Runs the query over the commits in `range`.
    pub fn read(&self, range: impl RangeBounds<Lsn>) -> Result<Batches> {
        self.read_in(&self.changes.view()?, range)
    }

    /// Pins the instance's changes as they now stand, for [`read_in`](Self::read_in).
    pub fn view(&self) -> Result<View> {
        self.changes.view()
    }

    /// Runs the query on a view of its instance that the caller took, so that several reads agree.
    pub fn read_in(&self, view: &View, range: impl RangeBounds<Lsn>) -> Result<Batches> {
        let output = self.output(view.instance())?;
        let changed =
            self.changed.as_deref().map(|names| find(view.instance(), names)).transpose()?;
        let range = self.range_rule.resolve(view, range)?;
        let mut scope = Scope::new(view, range.clone(), self.changes.engine())?;
        scope.resources = scope.resources.among(self.sharers);
        let schema = output.schema();
        Ok(Batches::new(schema, range, self.kind.stream(scope, output, changed)?))
    }

    /// The commits that reading `range` would cover, or why it would be refused.
    pub fn range_in(
        &self,
        view: &View,
        range: impl RangeBounds<Lsn>,
    ) -> Result<RangeInclusive<Lsn>> {
        self.range_rule.resolve(view, range)
    }

    fn output(&self, instance: &Arc<Instance>) -> Result<Output> {
        let captured = match &self.columns {
            Some(names) => find(instance, names)?,
            None => (0..instance.columns().len()).collect(),
        };
        let (leading, trailing) = self.kind.parts();
        let mut parts = leading.to_vec();
        parts.extend(captured.iter().copied().map(Part::Captured).chain(trailing.iter().copied()));
        if let Some(projection) = &self.projection {
            let part = |&at: &usize| {
                parts.get(at).copied().ok_or_else(|| missing(instance, format!("number {at}")))
            };
            parts = projection.iter().map(part).collect::<Result<_>>()?;
        }
        Ok(Output::new(Arc::clone(instance), parts, captured, self.null_rules))
    }
}

/// The places of these columns among the captured ones.
fn find(instance: &Instance, names: &[String]) -> Result<Vec<usize>> {
    let find = |name: &String| {
        column_ordinal(instance, name).ok_or_else(|| missing(instance, name.clone()))
    };
    names.iter().map(|name| Ok(find(name)? - 1)).collect()
}

fn missing(instance: &Instance, column: String) -> Error {
    Error::NoSuchColumn { instance: instance.name().to_owned(), column }
}
