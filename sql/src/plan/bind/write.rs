//! `INSERT`, `UPDATE`, `DELETE` and `SELECT INTO`, and what they share with `MERGE`.

use rowtide::types::Type;
use rowtide::{ColumnDef, IdentityInsert, IndexKind, TableDef};

use super::change::{Given, into_column};
use super::from::Source;
use super::query::Rows;
use super::statement::Bound;
use super::target::Target;
use super::{Binder, Relation, Scope, Typed};
use crate::exec::{Home, Need};
use crate::plan::optimize::{hoist, optimize};
use crate::plan::{
    Body, Change, Count, Destination, Expr, Node, Output, Repeats, Seek, Shadow, Slots, Verb, Write,
};
use crate::syntax::ast::{self, InsertSource, ObjectName};
use crate::{Error, Result, ddl};

/// Rows in the `VALUES` of an `INSERT`; SQL Server allows a thousand.
const MAX_INSERTED_ROWS: usize = 1 << 20;

/// A statement that writes, before its `OUTPUT` is bound and its input optimized.
pub(super) struct Draft {
    pub(super) verb: &'static str,
    pub(super) target: Target,
    pub(super) input: Node,
    pub(super) supplied: Vec<Type>,
    pub(super) changes: Vec<Change>,
    pub(super) repeats: Repeats,
    pub(super) top: Option<Count>,
    pub(super) shadows: Vec<Shadow>,
}

impl Draft {
    pub(super) fn new(target: Target, input: Node, change: Change) -> Self {
        let (supplied, top, shadows) = Default::default();
        let (verb, repeats) = (change.verb.name(), Repeats::Impossible);
        Self { verb, target, input, supplied, changes: vec![change], repeats, top, shadows }
    }

    fn is_merge(&self) -> bool {
        self.repeats == Repeats::Refused
    }
}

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
        self.write(Draft::new(target, input, change), insert.top.as_ref(), &insert.outputs, scope)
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
        Ok(Draft { supplied, ..Draft::new(target, Node::Supplied(slots.collect()), change) })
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
        Ok((Draft { repeats, ..Draft::new(target, input, change) }, relations))
    }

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
            self.output(outputs, &draft.target, &draft.changes, draft.is_merge(), scope)?;
        Ok((Body::Write(Box::new(self.finish_write(draft, output))), columns))
    }

    pub(super) fn finish_write(&mut self, draft: Draft, output: Option<Output>) -> Write {
        let is_merge = draft.is_merge();
        let Draft { verb, target, input, supplied, mut changes, repeats, top, shadows } = draft;
        let locator = (is_merge || changes.iter().any(|change| change.verb != Verb::Insert))
            .then(|| target.locator());
        // What is read while a row is written, and what is read to decide how.
        let mut writing: Slots = locator.into_iter().collect();
        let rules = changes.iter().flat_map(|change| change.rules.exprs());
        rules
            .chain(output.iter().flat_map(Output::exprs))
            .for_each(|expr| expr.add_reads(&mut writing));
        let mut needed = writing.clone();
        changes
            .iter_mut()
            .flat_map(Change::deciding_mut)
            .for_each(|expr| expr.add_reads(&mut needed));
        let input = optimize(input, needed, &mut self.program);
        if !input.is_single() {
            changes
                .iter_mut()
                .flat_map(Change::deciding_mut)
                .for_each(|expr| hoist(expr, &mut self.program));
        }

        let updated = |position: usize| {
            changes.iter().any(|change| change.updates(position, target.new.start))
        };
        let assigns = |index: &rowtide::Index| {
            let columns = target.table.columns().iter().enumerate();
            columns.filter(|(_, column)| index.columns.contains(&column.id)).any(
                |(position, column)| {
                    updated(position) || (column.ty == Type::RowVersion && verb == "UPDATE")
                },
            )
        };
        let assigns_key = target
            .table
            .indexes()
            .iter()
            .any(|index| index.kind != IndexKind::Plain && assigns(index));
        let mut moves_ahead = false;
        input.walk(&mut |node| {
            if let Node::Table(scan) = node
                && let Seek::Index(id, ..) = scan.seek
                && scan.first == target.old.start
            {
                moves_ahead |=
                    target.table.indexes().iter().any(|index| index.id == id && assigns(index));
            }
        });
        // Rows are written as they are read, unless the reading could meet what was written.
        let could_see_writes = is_merge
            || moves_ahead
            || self.reads_again(&target)
            || (locator.is_some() && !target.is_direct());
        let must_count = assigns_key || matches!(top, Some(Count::Percent(_)));
        let buffered = ((could_see_writes || must_count) && !input.is_single()).then(|| {
            let new = changes
                .iter()
                .flat_map(|change| &change.values)
                .map(|value| target.new.start + value.0);
            (&(&writing & &input.writes()) | &new.collect()).into_iter().collect()
        });
        let gives_identity =
            changes.iter().filter(|change| change.verb == Verb::Insert).any(|change| {
                change.rules.identity.is_some()
                    || change
                        .values
                        .iter()
                        .any(|value| Some(value.0) == target.table.identity_position())
            });
        Write {
            verb,
            home: target.home,
            destination: Destination::Existing(target.table),
            repeats: if input.is_single() { Repeats::Impossible } else { repeats },
            input,
            supplied,
            locator,
            new: target.new,
            changes,
            identity: if gives_identity {
                IdentityInsert::Explicit
            } else {
                IdentityInsert::Generate
            },
            top,
            shadows,
            buffered,
            split_from: assigns_key.then_some(if is_merge { 1 } else { 2 }),
            output,
        }
    }

    pub(super) fn select_into(
        &mut self,
        query: &ast::Query,
        name: &ObjectName,
        scope: Scope,
    ) -> Result<Bound> {
        let (home, name) = (
            if name.is_temporary() { Home::Temporary } else { Home::Store },
            ddl::new_name(self.catalog()?, scope.caller()?, name)?,
        );
        self.premises.needs[home] = Need::Write;
        let Rows { node, items, stored } = self.query(query, &[], scope)?;
        let (mut definition, mut values, mut needed) =
            (TableDef::new(name), Vec::new(), Slots::new());
        for (position, (name, value)) in items.into_iter().enumerate() {
            if name.is_empty() {
                return Err(Error::new(
                    1038,
                    format!("Column {} of SELECT INTO has no name. Give it one.", position + 1),
                ));
            }
            let ty = if value.ty.ty == Type::RowVersion { Type::Binary(8) } else { value.ty.ty };
            let first_identity = definition.columns.iter().all(|column| column.identity.is_none());
            let identity = self.inherited_identity(&value, &stored).filter(|_| first_identity);
            let column = ColumnDef {
                nullable: value.nullable,
                collation: value.ty.collation,
                identity,
                ..ColumnDef::new(name, ty)
            };
            definition.columns.push(column);
            value.expr.add_reads(&mut needed);
            values.push((position, value.expr));
        }
        let (new, rules) = (self.slots(values.len()), Default::default());
        let write = Write {
            verb: "SELECT INTO",
            home,
            destination: Destination::New(definition),
            input: optimize(node, needed, &mut self.program),
            supplied: Vec::new(),
            locator: None,
            new,
            changes: vec![Change {
                condition: None,
                verb: Verb::Insert,
                variables: Vec::new(),
                values,
                rules,
            }],
            identity: IdentityInsert::Explicit,
            repeats: Repeats::Impossible,
            top: None,
            shadows: Vec::new(),
            buffered: None,
            split_from: None,
            output: None,
        };
        Ok((Body::Write(Box::new(write)), None))
    }

    /// A column that is copied as it is from a lone table stays an identity column.
    fn inherited_identity(&self, value: &Typed, stored: &[usize]) -> Option<rowtide::Identity> {
        let (&[scan], Expr::Slot(slot), false) = (stored, &value.expr, value.nullable) else {
            return None;
        };
        let scan = &self.scans[scan];
        scan.table.columns().get(slot.checked_sub(scan.first)?)?.identity
    }
}
