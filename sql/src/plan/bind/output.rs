//! The `OUTPUT` clause.

use super::change::{Given, into_column};
use super::scope::Column;
use super::target::Target;
use super::{Binder, Relation, Scope};
use crate::exec::ResultColumn;
use crate::plan::{Change, Output, Slots, Verb};
use crate::syntax::ast::{self, TableRef};
use crate::{Error, Result};

impl Binder<'_> {
    /// `scope` holds the other tables that the clauses can see.
    pub(super) fn output(
        &mut self,
        clauses: &[ast::Output],
        target: &Target,
        changes: &[Change],
        is_merge: bool,
        scope: Scope,
    ) -> Result<(Option<Output>, Option<Vec<ResultColumn>>)> {
        if clauses.is_empty() {
            return Ok((None, None));
        }
        let (inserted, action) = (self.slots(target.new.len()), self.slot());
        let mut relations = Vec::new();
        for (name, first, absent) in [
            ("inserted", inserted.start, Verb::Delete),
            ("deleted", target.old.start, Verb::Insert),
        ] {
            if is_merge || changes.iter().any(|change| change.verb != absent) {
                let column = |column: &Column| {
                    let nullable = is_merge || column.nullable;
                    Some(Column {
                        slot: first + target.position_of(column)?,
                        nullable,
                        ..column.clone()
                    })
                };
                let columns = target.relation.columns.iter().filter_map(column).collect();
                relations.push(Relation { columns, ..Relation::default() }.called(name));
            }
        }
        // `inserted` and `deleted` must be named, so they lie outside the scope of bare names.
        let images = Scope { images: &relations, action: is_merge.then_some(action), ..scope };
        let mut output = Output {
            inserted: Vec::new(),
            first_inserted: inserted.start,
            action,
            to_client: None,
            to_table: None,
        };
        let mut columns = None;
        for clause in clauses {
            let items = self.items(&clause.items, images)?;
            if items.iter().any(|item| {
                item.1
                    .expr
                    .contains(&mut |expr| expr.subquery().is_some_and(|query| !query.is_list()))
            }) {
                return Err(Error::new(10705, "OUTPUT cannot hold a subquery."));
            }
            let Some((name, names)) = &clause.into else {
                columns = Some(
                    items.iter().map(|(name, value)| value.result_column(name.clone())).collect(),
                );
                output.to_client = Some(items.into_iter().map(|item| item.1.expr).collect());
                continue;
            };
            let table = TableRef { name: name.clone(), locked: false };
            let into = self.insert_target(&table, names.first().map(String::as_str), scope)?;
            let positions = self.insert_columns(&into, names, items.len(), Given::Query)?;
            let values = items
                .into_iter()
                .zip(&positions)
                .map(|(item, &place)| into_column(item.1, into.definition(place)));
            let values = values.collect::<Result<_>>()?;
            let draft = self.supplied(into, positions, scope)?;
            output.to_table = Some((values, Box::new(self.finish_write(draft, None))));
        }
        let mut read = Slots::new();
        output.exprs().for_each(|expr| expr.add_reads(&mut read));
        output.inserted = read.range(inserted.clone()).map(|slot| slot - inserted.start).collect();
        self.named.extend(output.inserted.iter().map(|position| target.old.start + position));
        Ok((Some(output), columns))
    }
}
