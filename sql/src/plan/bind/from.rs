//! The `FROM` clause.

use super::query::{Rows, renamed};
use super::scope::same_name;
use super::{Binder, Relation, Scope, Typed};
use crate::plan::{Expr, Node};
use crate::scalar;
use crate::stack::deeper;
use crate::syntax::ast::{self, Alias, Join, JoinKind, TableSource};
use crate::{Error, Result};

/// Tables joined in one `FROM` clause.
const MAX_JOINED: usize = 256;

/// Rows, and the tables that they are made of.
#[derive(Default)]
pub(super) struct Source {
    pub(super) node: Node,
    pub(super) relations: Vec<Relation>,
}

impl Binder<'_> {
    pub(super) fn source(&mut self, source: &TableSource, scope: Scope) -> Result<Source> {
        self.count_source()?;
        let first = self.program.slots;
        let (node, relation) = match source {
            TableSource::Table(table, alias) => aliased(self.table(table, scope)?, alias.as_ref())?,
            TableSource::Function(name, arguments, alias) => {
                aliased(self.named(name, Some(arguments), scope)?, alias.as_ref())?
            }
            TableSource::Derived(query, alias) => {
                let rows = self.nested_query(query, scope)?;
                self.relation(rows, &alias.name, &alias.columns, first)?
            }
            TableSource::Values(rows, alias) => {
                let rows = self.value_rows(rows, scope)?;
                self.relation(rows, &alias.name, &alias.columns, first)?
            }
            TableSource::Joined(head, joins) => {
                let head = deeper(|| self.source(head, scope))?;
                return joins
                    .iter()
                    .try_fold(head, |left, join| deeper(|| self.join(left, join, scope)));
            }
        };
        Ok(Source { node, relations: vec![relation] })
    }

    fn join(&mut self, left: Source, join: &Join, scope: Scope) -> Result<Source> {
        let Source { node, mut relations } = left;
        let right = match join.kind {
            JoinKind::CrossApply | JoinKind::OuterApply => {
                self.source(&join.source, scope.over(&relations).inner())?
            }
            _ => self.source(&join.source, scope)?,
        };
        let boundary = relations.len();
        right
            .relations
            .into_iter()
            .try_for_each(|relation| add_relation(&mut relations, relation))?;
        let on = self.conditions(join.on.as_ref(), scope.over(&relations))?;
        let (node, optional) = match join.kind {
            JoinKind::Inner | JoinKind::Cross | JoinKind::CrossApply => {
                (node.times(right.node).filtered(on), 0..0)
            }
            JoinKind::Left | JoinKind::OuterApply => {
                (node.left_join(right.node, on), boundary..relations.len())
            }
            JoinKind::Right => (right.node.left_join(node, on), 0..boundary),
            JoinKind::Full => (node.full_join(right.node, on), 0..relations.len()),
        };
        relations[optional].iter_mut().for_each(Relation::make_nullable);
        Ok(Source { node, relations })
    }

    fn value_rows(&mut self, written: &[Vec<ast::Expr>], scope: Scope) -> Result<Rows> {
        let rows = written.iter().map(|row| self.values(row, scope)).collect::<Result<Vec<_>>>()?;
        let slots = self.slots(rows.first().map_or(0, Vec::len));
        let mut items = Vec::new();
        for (place, slot) in slots.clone().enumerate() {
            let column = || rows.iter().filter_map(|row| row.get(place));
            let ty = scalar::common_type(&column().map(|value| value.ty).collect::<Vec<_>>())?;
            let nullable = column().any(|value| value.nullable);
            items.push((String::new(), Typed { expr: Expr::Slot(slot), ty, nullable }));
        }
        let convert = |row: Vec<Typed>| {
            row.into_iter().zip(&items).map(|(value, item)| value.into_branch(item.1.ty)).collect()
        };
        let node =
            Node::Values(slots.collect(), rows.into_iter().map(convert).collect::<Result<_>>()?);
        Ok(Rows { node, items, stored: Vec::new() })
    }
}

/// Adds a table to a `FROM` clause, in which no two may be known by the same name.
pub(super) fn add_relation(relations: &mut Vec<Relation>, relation: Relation) -> Result<()> {
    if let Some(name) = &relation.name
        && let Some(other) = relations
            .iter()
            .filter_map(|other| other.name.as_ref())
            .find(|other| same_name(&other.name, &name.name))
    {
        let number = if name.is_bare() && other.is_bare() { 1011 } else { 1013 };
        return Err(Error::new(
            number,
            format!("Two tables here are called '{}'. Give one an alias.", name.name),
        ));
    }
    if relations.len() == MAX_JOINED {
        return Err(Error::new(106, format!("A FROM clause joins at most {MAX_JOINED} tables.")));
    }
    relations.push(relation);
    Ok(())
}

fn aliased((node, relation): (Node, Relation), alias: Option<&Alias>) -> Result<(Node, Relation)> {
    Ok(match alias {
        Some(alias) if alias.columns.is_empty() => (node, relation.called(&alias.name)),
        Some(alias) => (node, renamed(relation, &alias.name, &alias.columns)?),
        None => (node, relation),
    })
}
