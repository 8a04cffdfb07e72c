//! `INSERT`, `UPDATE` and `DELETE`.

use super::change::{Given, into_column};
use super::draft::Draft;
use super::from::Source;
use super::query::Rows;
use super::statement::Bound;
use super::target::Target;
use super::{Binder, Relation, Scope};
use crate::plan::{Change, Expr, Node, Repeats};
use crate::syntax::ast::{self, InsertSource};
use crate::{Error, Result};

/// Rows in the `VALUES` of an `INSERT`; SQL Server allows a thousand.
const MAX_INSERTED_ROWS: usize = 1 << 20;

impl Binder<'_> {
    pub(super) fn insert(&mut self, insert: &ast::Insert, scope: Scope) -> Result<Bound> {
        let names = &insert.columns;
        let target =
            self.insert_target(&insert.target, names.first().map(String::as_str), scope)?;
        let (input, given) = match &insert.source {
            InsertSource::DefaultValues => {
                self.insert_columns(&target, names, 0, Given::Values)?;
                (Node::Single, Vec::new())
            }
            InsertSource::Values(rows) => self.inserted_values(&target, names, rows, scope)?,
            InsertSource::Query(query) => {
                let Rows { node, items, .. } = self.query(query, &[], scope)?;
                let positions = self.insert_columns(&target, names, items.len(), Given::Query)?;
                let given = positions.into_iter().zip(items);
                let given = given.map(|(place, item)| {
                    Ok((place, into_column(item.1, target.definition(place))?))
                });
                (node, given.collect::<Result<_>>()?)
            }
            InsertSource::Execute(_) => {
                let stored =
                    target.relation.columns.iter().filter_map(|column| target.position_of(column));
                let settable = stored
                    .map(|place| target.definition(place))
                    .filter(|column| column.identity.is_none() && column.computed.is_none());
                let count = if names.is_empty() { settable.count() } else { names.len() };
                let positions = self.insert_columns(&target, names, count, Given::Query)?;
                let draft = self.supplied(target, positions, scope)?;
                return self.write(draft, insert.top.as_ref(), &insert.outputs, scope);
            }
        };
        let change = self.insertion(&target, given, scope)?;
        self.write(
            Draft::new(target, input, vec![change]),
            insert.top.as_ref(),
            &insert.outputs,
            scope,
        )
    }

    fn inserted_values(
        &mut self,
        target: &Target,
        names: &[String],
        written: &[Vec<ast::Expr>],
        scope: Scope,
    ) -> Result<(Node, Vec<(usize, Expr)>)> {
        if written.len() > MAX_INSERTED_ROWS {
            return Err(Error::new(
                10738,
                format!("One VALUES clause inserts at most {MAX_INSERTED_ROWS} rows."),
            ));
        }
        let positions =
            self.insert_columns(target, names, written.first().map_or(0, Vec::len), Given::Values)?;
        let mut rows = Vec::with_capacity(written.len());
        for row in written {
            let values = positions
                .iter()
                .zip(row)
                .map(|(&place, expr)| self.column_value(target, place, expr, scope));
            rows.push(values.collect::<Result<Vec<_>>>()?);
        }
        if let [row] = &mut rows[..] {
            return Ok((Node::Single, positions.into_iter().zip(std::mem::take(row)).collect()));
        }
        let slots = self.slots(positions.len());
        let given = positions.into_iter().zip(slots.clone().map(Expr::Slot)).collect();
        Ok((Node::Values(slots.collect(), rows), given))
    }

    /// An insert of rows that are handed to the run, with a value for each of `positions`.
    pub(super) fn supplied(
        &mut self,
        target: Target,
        positions: Vec<usize>,
        scope: Scope,
    ) -> Result<Draft> {
        let supplied = positions.iter().map(|&place| target.definition(place).ty).collect();
        let slots = self.slots(positions.len());
        let given = positions.into_iter().zip(slots.clone().map(Expr::Slot)).collect();
        let change = self.insertion(&target, given, scope)?;
        Ok(Draft { supplied, ..Draft::new(target, Node::Supplied(slots.collect()), vec![change]) })
    }

    pub(super) fn update(&mut self, update: &ast::Update, scope: Scope) -> Result<Bound> {
        let variables =
            update.assignments.iter().filter_map(|assignment| assignment.variable.as_ref());
        let shadows = self.shadows(variables, scope)?;
        let (source, place) =
            self.source_with_target(&update.target, update.from.as_ref(), scope)?;
        let column = update.assignments.iter().find_map(|assignment| assignment.column.as_ref());
        let target = self
            .target(source.relations[place].clone(), column.map(|column| column.name.as_str()))?;
        let assigning = Scope { shadows: &shadows, ..scope.over(&source.relations) };
        let change = self.updating(&target, &update.assignments, assigning)?;
        let (draft, others) =
            self.searched(source, place, target, change, update.filter.as_ref(), scope)?;
        self.write(
            Draft { shadows, ..draft },
            update.top.as_ref(),
            &update.outputs,
            scope.over(&others),
        )
    }

    pub(super) fn delete(&mut self, delete: &ast::Delete, scope: Scope) -> Result<Bound> {
        let (source, place) =
            self.source_with_target(&delete.target, delete.from.as_ref(), scope)?;
        let target = self.target(source.relations[place].clone(), None)?;
        let change = self.deletion(&target, scope)?;
        let (draft, others) =
            self.searched(source, place, target, change, delete.filter.as_ref(), scope)?;
        self.write(draft, delete.top.as_ref(), &delete.outputs, scope.over(&others))
    }

    /// Applies the `WHERE` of an `UPDATE` or a `DELETE`, and gives back the tables beside the target.
    fn searched(
        &mut self,
        source: Source,
        place: usize,
        target: Target,
        change: Change,
        filter: Option<&ast::Expr>,
        scope: Scope,
    ) -> Result<(Draft, Vec<Relation>)> {
        let Source { node, mut relations } = source;
        let repeats =
            if matches!(node, Node::Table(_)) { Repeats::Impossible } else { Repeats::Skipped };
        let input = node.filtered(self.conditions(filter, scope.over(&relations))?);
        relations.remove(place);
        Ok((Draft { repeats, ..Draft::new(target, input, vec![change]) }, relations))
    }
}
