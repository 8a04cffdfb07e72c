//! One `SELECT`, in the order in which SQL evaluates its clauses.

use std::cell::RefCell;
use std::mem::take;

use rowtide::types::Type;

use super::from::Source;
use super::group::Pending;
use super::query::{Rows, Tail};
use super::scope::{ambiguous, same_name};
use super::{Binder, Scope, Typed};
use crate::exec::Direction;
use crate::plan::{Count, Expr, Key, Limit, Node, Shadow, Slot, Step};
use crate::scalar::{self, ExprType};
use crate::syntax::ast::{self, Literal, OrderItem, Select, SelectItem};
use crate::{Error, Result};

/// The most columns of a result, as in SQL Server.
const MAX_ITEMS: usize = 4096;

/// An item of a select list: its name, which may be empty, and its value.
pub(super) type Item = (String, Typed);

/// A key of an `ORDER BY`.
pub(super) struct Ordering {
    pub(super) value: Typed,
    pub(super) direction: Direction,
}

/// A query's operators so far.
pub(super) struct Stage {
    node: Node,
    /// The query's first slot.
    first: Slot,
    /// The values that are already in slots.
    computed: Vec<(Expr, Slot)>,
}

impl Stage {
    pub(super) fn new(node: Node, first: Slot) -> Self {
        Self { node, first, computed: Vec::new() }
    }

    pub(super) fn apply(&mut self, wrap: impl FnOnce(Node) -> Node) {
        self.node = wrap(take(&mut self.node));
    }

    /// After grouping, what was computed for single rows is gone.
    pub(super) fn forget(&mut self) {
        self.computed.clear();
    }
}

impl Binder<'_> {
    /// `shadows` stand for the variables that the select list assigns.
    pub(super) fn select(
        &mut self,
        select: &Select,
        tail: Tail,
        shadows: &[Shadow],
        scope: Scope,
    ) -> Result<Rows> {
        self.count_source()?;
        let first = self.program.slots;
        let Source { node, relations } = match &select.from {
            Some(from) => self.source(from, scope)?,
            None => Source::default(),
        };
        let rows = scope.over(&relations);
        let mut stage =
            Stage::new(node.filtered(self.conditions(select.filter.as_ref(), rows)?), first);
        let keys = self.grouping_keys(&select.group_by, rows)?;

        let pending = RefCell::<Pending>::default();
        let gathering = Scope { pending: Some(&pending), ..rows };
        let mut having = self.conditions(select.having.as_ref(), gathering)?;
        if !pending.borrow().windows.is_empty() {
            return Err(Error::new(4108, "A window function cannot stand in HAVING."));
        }
        let shadows = if shadows.is_empty() { scope.shadows } else { shadows };
        let mut items = self.items(&select.items, Scope { shadows, ..gathering })?;
        let mut order = self.order_by(tail.order_by, &items, gathering)?;
        let Pending { aggregates, mut windows } = pending.into_inner();

        let grouped = !keys.is_empty() || !aggregates.is_empty() || !having.is_empty();
        if grouped {
            let groups = self.group(&mut stage, keys, aggregates)?;
            let listed = items.iter_mut().map(|item| &mut item.1.expr);
            for expr in listed.chain(windows.iter_mut().flat_map(|window| window.exprs_mut())) {
                groups.rewrite(expr, 8120, rows)?;
            }
            having.iter_mut().try_for_each(|expr| groups.rewrite(expr, 8121, rows))?;
            order
                .iter_mut()
                .try_for_each(|key| groups.rewrite(&mut key.1.value.expr, 8127, rows))?;
        }
        stage.apply(|node| node.filtered(having));
        windows.into_iter().try_for_each(|window| self.window(&mut stage, window))?;
        if select.distinct {
            self.distinct(&mut stage, &mut items, &order)?;
        }
        let node =
            self.sort_and_limit(stage, &mut items, order, select.top.as_ref(), tail, scope)?;
        let stored = relations.iter().flat_map(|relation| &relation.stored).copied();
        Ok(Rows {
            node,
            items,
            stored: if grouped || select.distinct { Vec::new() } else { stored.collect() },
        })
    }

    pub(super) fn items(&mut self, written: &[SelectItem], scope: Scope) -> Result<Vec<Item>> {
        let mut items = Vec::with_capacity(written.len());
        for item in written {
            match item {
                SelectItem::Value(expr, alias) => {
                    let name = match (alias, expr) {
                        (Some(alias), _) => alias.as_str(),
                        (None, ast::Expr::Column(column)) => &column.name,
                        (None, ast::Expr::MergeAction) => "$action",
                        _ => "",
                    };
                    items.push((name.to_owned(), self.value(expr, scope)?));
                }
                SelectItem::Assign(_, expr) => {
                    items.push((String::new(), self.value(expr, scope)?))
                }
                SelectItem::Wildcard(table) => self.wildcard(table.as_ref(), &mut items, scope)?,
            }
            if items.len() > MAX_ITEMS {
                return Err(Error::new(
                    1056,
                    format!("A select list has at most {MAX_ITEMS} columns."),
                ));
            }
        }
        Ok(items)
    }

    fn wildcard(
        &mut self,
        table: Option<&ast::ObjectName>,
        items: &mut Vec<Item>,
        scope: Scope,
    ) -> Result<()> {
        let relations = match table {
            Some(name) => std::slice::from_ref(scope.relation(name).ok_or_else(|| {
                Error::new(
                    107,
                    format!("'{name}.*' cannot be bound: no table here is called '{name}'."),
                )
            })?),
            None if scope.relations.is_empty() && scope.outer.is_none() => {
                return Err(Error::new(263, "SELECT * needs a FROM clause."));
            }
            None => scope.relations,
        };
        items.reserve_exact(relations.iter().map(|relation| relation.columns.len()).sum());
        for column in relations.iter().flat_map(|relation| &relation.columns) {
            self.named.insert(column.slot);
            items.push((column.name.clone(), column.typed()));
        }
        Ok(())
    }

    /// Binds each key, with the place of the item that it repeats, if it does.
    pub(super) fn order_by(
        &mut self,
        written: &[OrderItem],
        items: &[Item],
        scope: Scope,
    ) -> Result<Vec<(Option<usize>, Ordering)>> {
        let bind = |key: &OrderItem| {
            let (place, value) = match listed_item(&key.value, items)? {
                Some(place) => (Some(place), items[place].1.clone()),
                None => {
                    let value = self.value(&key.value, scope)?;
                    let is_same =
                        |item: &Item| item.1.expr.same(&value.expr) && item.1.ty == value.ty;
                    (items.iter().position(is_same), value)
                }
            };
            Ok((place, Ordering { value, direction: direction(key) }))
        };
        written.iter().map(bind).collect()
    }

    /// Binds the `ORDER BY` of an `OVER` or a `WITHIN GROUP`.
    pub(super) fn orderings(
        &mut self,
        written: &[OrderItem],
        scope: Scope,
    ) -> Result<Vec<Ordering>> {
        let bind = |key: &OrderItem| match &key.value {
            ast::Expr::Literal(_) => {
                Err(Error::new(5308, "A constant cannot order a window; write (SELECT NULL)."))
            }
            expr => Ok(Ordering { value: self.value(expr, scope)?, direction: direction(key) }),
        };
        written.iter().map(bind).collect()
    }

    fn distinct(
        &mut self,
        stage: &mut Stage,
        items: &mut [Item],
        order: &[(Option<usize>, Ordering)],
    ) -> Result<()> {
        if order.iter().any(|key| key.0.is_none()) {
            return Err(Error::new(
                145,
                "With SELECT DISTINCT, each ORDER BY item must be in the select list.",
            ));
        }
        let mut keys = Vec::new();
        for (_, value) in items {
            scalar::check_comparable(value.ty)?;
            let key = self.key(stage, value, Direction::Forward);
            value.expr = Expr::Slot(key.slot);
            keys.push(key);
        }
        stage.apply(|node| node.then(Step::Distinct(keys)));
        Ok(())
    }

    pub(super) fn sort_and_limit(
        &mut self,
        mut stage: Stage,
        items: &mut [Item],
        order: Vec<(Option<usize>, Ordering)>,
        top: Option<&ast::Top>,
        tail: Tail,
        scope: Scope,
    ) -> Result<Node> {
        let mut orderings = Vec::new();
        for (place, mut key) in order {
            if let Some((_, item)) = place.and_then(|place| items.get_mut(place)) {
                if !item.expr.is_fixed() {
                    item.expr = Expr::Slot(self.key(&mut stage, item, key.direction).slot);
                }
                key.value = item.clone();
            }
            orderings.push(key);
        }
        let keys = self.sort_keys(&mut stage, &orderings)?;
        let mut limit = Limit::default();
        if let Some(top) = top {
            if tail.offset.is_some() {
                return Err(Error::new(10741, "TOP and OFFSET cannot be used in the same query."));
            }
            if top.with_ties && orderings.is_empty() {
                return Err(Error::new(1062, "TOP WITH TIES needs an ORDER BY."));
            }
            (limit.count, limit.ties) =
                (Some(self.top(top, scope)?), top.with_ties.then(|| keys.clone()));
        } else {
            limit.offset = tail.offset.map(|offset| self.row_count(offset, scope)).transpose()?;
            limit.count =
                tail.fetch.map(|fetch| self.row_count(fetch, scope)).transpose()?.map(Count::Rows);
        }
        let node = stage.node.sorted(keys);
        let limits = limit.count.is_some() || limit.offset.is_some();
        Ok(if limits { node.then(Step::Limit(Box::new(limit))) } else { node })
    }

    pub(super) fn top(&mut self, top: &ast::Top, scope: Scope) -> Result<Count> {
        Ok(match top.percent {
            true => Count::Percent(self.value(&top.count, scope)?.into_type(Type::Float)?),
            false => Count::Rows(self.row_count(&top.count, scope)?),
        })
    }

    fn row_count(&mut self, written: &ast::Expr, scope: Scope) -> Result<Expr> {
        let count = self.value(written, scope)?;
        let ExprType { ty, .. } = count.ty;
        if !matches!(
            ty,
            Type::TinyInt
                | Type::SmallInt
                | Type::Int
                | Type::BigInt
                | Type::Decimal { scale: 0, .. }
        ) {
            return Err(Error::new(
                1060,
                format!("A number of rows must be an integer, not {ty}."),
            ));
        }
        count.into_type(Type::BigInt)
    }

    /// Puts the keys into slots, leaving out those that are the same for all rows.
    pub(super) fn sort_keys(
        &mut self,
        stage: &mut Stage,
        orderings: &[Ordering],
    ) -> Result<Vec<Key>> {
        orderings.iter().try_for_each(|key| scalar::check_comparable(key.value.ty))?;
        let varying = orderings.iter().filter(|key| !key.value.expr.is_fixed());
        Ok(varying.map(|key| self.key(stage, &key.value, key.direction)).collect())
    }

    /// Puts a value into a slot, unless it is in one.
    pub(super) fn key(&mut self, stage: &mut Stage, value: &Typed, direction: Direction) -> Key {
        let known =
            stage.computed.iter().find(|(expr, _)| expr.same(&value.expr)).map(|known| known.1);
        let slot = known.unwrap_or_else(|| {
            let slot = self.slot_for(&mut stage.node, value.expr.clone(), stage.first);
            if !value.expr.same(&Expr::Slot(slot)) {
                stage.computed.push((value.expr.clone(), slot));
            }
            slot
        });
        Key { slot, collation: value.ty.collation, direction }
    }
}

fn direction(key: &OrderItem) -> Direction {
    if key.descending { Direction::Backward } else { Direction::Forward }
}

/// The item of the select list that an `ORDER BY` key names by its position or its name.
fn listed_item(key: &ast::Expr, items: &[Item]) -> Result<Option<usize>> {
    match key {
        ast::Expr::Literal(Literal::Integer(digits)) => match digits.parse::<usize>() {
            Ok(position) if (1..=items.len()).contains(&position) => Ok(Some(position - 1)),
            _ => Err(Error::new(
                108,
                format!("ORDER BY {digits} is beyond the select list's {} column(s).", items.len()),
            )),
        },
        ast::Expr::Literal(_) => Err(Error::new(408, "A constant cannot be an ORDER BY item.")),
        ast::Expr::Column(column) if column.table.is_none() => {
            let mut found =
                items.iter().enumerate().filter(|(_, item)| same_name(&item.0, &column.name));
            let first = found.next();
            match first
                .is_some_and(|first| found.any(|other| !other.1.1.expr.same(&first.1.1.expr)))
            {
                true => Err(ambiguous(&column.name)),
                false => Ok(first.map(|first| first.0)),
            }
        }
        _ => Ok(None),
    }
}
