//! Whole queries and set operations.

use rowtide::types::Type;

use super::scope::{Column, same_name};
use super::select::{Item, Stage};
use super::{Binder, MAX_OPERATOR_DEPTH, MAX_QUERY_DEPTH, Relation, Scope, Typed};
use crate::exec::Direction;
use crate::plan::{Expr, Key, Member, Node, Shadow, Slot};
use crate::scalar::{self, ExprType};
use crate::stack::deeper;
use crate::syntax::ast::{self, Query, QueryBody, SetOp};
use crate::{Error, Result};

/// A bound query. Its select list is not yet computed.
pub(super) struct Rows {
    pub(super) node: Node,
    pub(super) items: Vec<Item>,
    /// As [`Relation::stored`].
    pub(super) stored: Vec<usize>,
}

/// What follows a query's body.
#[derive(Clone, Copy, Default)]
pub(super) struct Tail<'q> {
    pub(super) order_by: &'q [ast::OrderItem],
    pub(super) offset: Option<&'q ast::Expr>,
    pub(super) fetch: Option<&'q ast::Expr>,
}

impl Binder<'_> {
    /// `shadows` stand for the variables that the query assigns.
    pub(super) fn query(
        &mut self,
        query: &Query,
        shadows: &[Shadow],
        scope: Scope,
    ) -> Result<Rows> {
        let tail = Tail {
            order_by: &query.order_by,
            offset: query.offset.as_ref(),
            fetch: query.fetch.as_ref(),
        };
        self.with_ctes(&query.with, scope, |binder, scope| {
            binder.body(&query.body, tail, shadows, scope)
        })
    }

    /// Binds a query whose rows have no order: a subquery, a derived table or a view.
    pub(super) fn nested_query(&mut self, query: &Query, scope: Scope) -> Result<Rows> {
        let has_top = matches!(&query.body, QueryBody::Select(select) if select.top.is_some());
        if !query.order_by.is_empty() && !has_top && query.offset.is_none() {
            let text = "ORDER BY needs TOP or OFFSET in a view, a derived table or a subquery.";
            return Err(Error::new(1033, text));
        }
        self.query(query, &[], scope)
    }

    pub(super) fn body(
        &mut self,
        body: &QueryBody,
        tail: Tail,
        shadows: &[Shadow],
        scope: Scope,
    ) -> Result<Rows> {
        if self.query_depth == MAX_QUERY_DEPTH {
            let text = format!(
                "Queries are nested more than {MAX_QUERY_DEPTH} deep. Split the statement up."
            );
            return Err(Error::new(191, text));
        }
        self.query_depth += 1;
        let first = self.program.slots;
        let rows = deeper(|| {
            let rows = match body {
                QueryBody::Select(select) => return self.select(select, tail, shadows, scope),
                QueryBody::Nested(query) => self.query(query, shadows, scope)?,
                QueryBody::Xml(query, clause) => self.for_xml(query, clause, scope)?,
                QueryBody::Chain(head, rest) => {
                    let members = [(SetOp::UnionAll, &**head)].into_iter();
                    self.set_operations(
                        members.chain(rest.iter().map(|(op, body)| (*op, body))),
                        scope,
                    )?
                }
            };
            self.order_result(rows, tail, first, scope)
        });
        self.query_depth -= 1;
        match rows {
            Ok(rows) if rows.node.depth() > MAX_OPERATOR_DEPTH => {
                let text = "The query stacks too many joins and window functions on one another. Split it up.";
                Err(Error::new(8623, text))
            }
            rows => rows,
        }
    }

    pub(super) fn set_operations<'q>(
        &mut self,
        bodies: impl Iterator<Item = (SetOp, &'q QueryBody)>,
        scope: Scope,
    ) -> Result<Rows> {
        let first = self.program.slots;
        let bound =
            bodies.map(|(op, body)| Ok((op, self.body(body, Tail::default(), &[], scope)?)));
        let bound = bound.collect::<Result<Vec<_>>>()?;
        let names =
            bound.iter().take(1).flat_map(|(_, rows)| &rows.items).map(|item| item.0.clone());
        let names: Vec<String> = names.collect();
        bound.iter().try_for_each(|(_, rows)| check_width(rows, names.len()))?;

        let (mut items, mut keys) = (Vec::new(), Vec::new());
        for (place, name) in names.into_iter().enumerate() {
            let values = || bound.iter().map(|(_, rows)| &rows.items[place].1);
            let ty = scalar::common_type(&values().map(|value| value.ty).collect::<Vec<_>>())?;
            if bound.iter().any(|(op, _)| *op != SetOp::UnionAll) {
                scalar::check_comparable(ty)?;
            }
            let (slot, nullable) = (self.slot(), values().any(|value| value.nullable));
            keys.push(Key { slot, collation: ty.collation, direction: Direction::Forward });
            items.push((name, Typed { expr: Expr::Slot(slot), ty, nullable }));
        }
        let types: Vec<_> = items.iter().map(|item| item.1.ty).collect();
        let members = bound.into_iter().map(|(op, rows)| self.member(op, rows, &types, first));
        Ok(Rows {
            node: Node::Set(keys, members.collect::<Result<_>>()?),
            items,
            stored: Vec::new(),
        })
    }

    /// Puts a query's columns into slots, as values of `types`.
    pub(super) fn member(
        &mut self,
        op: SetOp,
        rows: Rows,
        types: &[ExprType],
        first: Slot,
    ) -> Result<Member> {
        let Rows { mut node, items, .. } = rows;
        let values = items.into_iter().zip(types);
        let columns = values
            .map(|((_, value), ty)| Ok(self.slot_for(&mut node, value.into_branch(*ty)?, first)));
        Ok(Member { op, columns: columns.collect::<Result<_>>()?, node })
    }

    /// Applies an `ORDER BY` that can see only the columns of a result.
    fn order_result(&mut self, rows: Rows, tail: Tail, first: Slot, scope: Scope) -> Result<Rows> {
        if tail.order_by.is_empty() {
            return Ok(rows);
        }
        let not_listed = || {
            Error::new(
                104,
                "After UNION, EXCEPT or INTERSECT, ORDER BY takes only the result's columns.",
            )
        };
        let unqualified = |key: &ast::OrderItem| match &key.value {
            ast::Expr::Column(column) => {
                let column = ast::ColumnRef { table: None, name: column.name.clone() };
                Ok(ast::OrderItem {
                    value: ast::Expr::Column(Box::new(column)),
                    descending: key.descending,
                })
            }
            ast::Expr::Literal(_) => Ok(key.clone()),
            _ => Err(not_listed()),
        };
        let written = tail.order_by.iter().map(unqualified).collect::<Result<Vec<_>>>()?;
        let Rows { node, mut items, stored } = rows;
        let order = self.order_by(&written, &items, Scope::default())?;
        let node =
            self.sort_and_limit(Stage::new(node, first), &mut items, order, None, tail, scope)?;
        Ok(Rows { node, items, stored })
    }

    /// Makes a table called `name` of a query whose slots began at `first`.
    pub(super) fn relation(
        &mut self,
        rows: Rows,
        name: &str,
        renames: &[String],
        first: Slot,
    ) -> Result<(Node, Relation)> {
        let Rows { mut node, items, stored } = rows;
        let column = |(name, value): Item| {
            let ty = if value.ty.is_null_literal() { ExprType::of(Type::Int) } else { value.ty };
            Column {
                name,
                ty,
                nullable: value.nullable,
                slot: self.slot_for(&mut node, value.expr, first),
            }
        };
        let relation = Relation {
            columns: items.into_iter().map(column).collect(),
            stored,
            ..Relation::default()
        };
        Ok((node, renamed(relation, name, renames)?))
    }
}

pub(super) fn check_width(rows: &Rows, width: usize) -> Result<()> {
    if rows.items.len() == width {
        return Ok(());
    }
    Err(Error::new(
        205,
        "The queries of a UNION, EXCEPT or INTERSECT must have equally many columns.",
    ))
}

/// Names a relation and, if `renames` are given, its columns. Each must then have a name of its own.
pub(super) fn renamed(mut relation: Relation, name: &str, renames: &[String]) -> Result<Relation> {
    let (columns, given) = (relation.columns.len(), renames.len());
    if given != 0 && given != columns {
        let text = format!("'{name}' has {columns} column(s), but its column list names {given}.");
        return Err(Error::new(if given < columns { 8158 } else { 8159 }, text));
    }
    relation
        .columns
        .iter_mut()
        .zip(renames)
        .for_each(|(column, name)| column.name.clone_from(name));
    for (place, column) in relation.columns.iter().enumerate() {
        if column.name.is_empty() {
            return Err(Error::new(
                8155,
                format!("Column {} of '{name}' has no name. Give it one.", place + 1),
            ));
        }
        if relation.columns[..place].iter().any(|other| same_name(&other.name, &column.name)) {
            return Err(Error::new(
                8156,
                format!("'{name}' has two columns called '{}'.", column.name),
            ));
        }
    }
    Ok(relation.called(name))
}
