//! Turns operators as they were written into operators that do little work.
//!
//! Every condition moves as far down as it can. A join's condition so reaches the scan of its inner
//! side, where it becomes a seek if an index serves it, and the key of a [`Spool`] if none does.

mod join_order;
mod order;
mod prune;
mod route;
mod seek;
mod unique;

use std::mem::take;

pub(super) use self::route::{route_items, route_values};
pub(super) use self::unique::is_unique;
use super::{Equality, Expr, Member, Node, Program, Slots, Spool, Step};
use crate::stack::deeper;
use crate::syntax::ast::CompareOp;

/// Optimizes a whole query, of whose slots the consumer reads `needed`.
pub(super) fn optimize(node: Node, mut needed: Slots, program: &mut Program) -> Node {
    let mut node = arrange(node, program);
    prune::prune(&mut node, &mut needed, program);
    node
}

/// All of [`optimize`] but the pruning.
pub(super) fn arrange(node: Node, program: &mut Program) -> Node {
    let runs = Runs::of(&node);
    let mut node = Placer { memos: &mut program.memos }.place(node, Vec::new(), runs);
    order::drop_sorts(&mut node);
    node
}

/// How often an operator may be run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Once,
    Often,
}

impl Runs {
    /// For an operator whose result is kept for as long as its outer slots keep their values.
    fn of(node: &Node) -> Self {
        if node.outer().is_empty() { Self::Once } else { Self::Often }
    }
}

struct Placer<'a> {
    memos: &'a mut usize,
}

impl Placer<'_> {
    /// Gives an operator for the rows of `node` that satisfy `conditions`.
    fn place(&mut self, node: Node, conditions: Vec<Expr>, runs: Runs) -> Node {
        let own = if conditions.is_empty() { Slots::new() } else { node.writes() };
        let (conditions, guards) =
            split(conditions, |test| test.reads_any(&own) || test.is_volatile());
        let node = deeper(|| self.place_inside(node, conditions, &own, runs));
        if guards.is_empty() { node } else { node.then(Step::Guard(guards)) }
    }

    fn place_inside(&mut self, node: Node, conditions: Vec<Expr>, own: &Slots, runs: Runs) -> Node {
        match node {
            Node::Single => node.filtered(conditions),
            Node::Pipe(input, Step::Filter(written)) => {
                let written = written.into_iter().flat_map(Expr::into_conjuncts);
                self.place(*input, written.chain(conditions).collect(), runs)
            }
            Node::Pipe(input, step @ (Step::Compute(_) | Step::Sort(_))) => {
                let below = input.writes();
                let computed = own - &below;
                let (above, below) = split(conditions, |test| test.reads_any(&computed));
                let linked = |test: &Expr| equality(test, own).is_some();
                if runs == Runs::Often && above.iter().any(linked) && !below.iter().any(linked) {
                    let (below, outer) = split(below, |test| test.reads_only(own));
                    let node = self.place_alone(*input, below).then(step);
                    return self.restrict(
                        node,
                        above.into_iter().chain(outer).collect(),
                        own,
                        runs,
                    );
                }
                self.place(*input, below, runs).then(step).filtered(above)
            }
            Node::Pipe(input, step) => {
                let keys: Slots = match &step {
                    Step::Group(keys, _) | Step::Distinct(keys) => {
                        keys.iter().map(|key| key.slot).collect()
                    }
                    _ => Slots::new(),
                };
                let (below, above) = split(conditions, |test| {
                    let foreign = |slot| runs == Runs::Often || own.contains(&slot);
                    !test.is_volatile()
                        && !test.reads(|slot| !keys.contains(&slot) && foreign(slot))
                });
                let node = self.place_alone(*input, below).then(step);
                self.restrict(node, above, own, runs)
            }
            Node::Product(inputs) => self.place_product(inputs, conditions, runs),
            Node::LeftJoin(mut join) => {
                let right = join.right.writes();
                let (above, left) =
                    split(conditions, |test| test.reads_any(&right) || test.is_volatile());
                join.left = self.place(take(&mut join.left), left, runs);
                join.right = self.place(take(&mut join.right), Vec::new(), Runs::Often);
                let linked = above.iter().any(|test| equality(test, own).is_some());
                self.restrict(
                    Node::LeftJoin(join),
                    above,
                    own,
                    if linked { runs } else { Runs::Once },
                )
            }
            Node::FullJoin(mut join) => {
                let on = take(&mut join.conditions).into_iter().flat_map(Expr::into_conjuncts);
                (join.keys, join.conditions) = equalities(on.collect(), &join.right.writes());
                join.left = self.place_alone(take(&mut join.left), Vec::new());
                join.right = self.place_alone(take(&mut join.right), Vec::new());
                self.restrict(Node::FullJoin(join), conditions, own, runs)
            }
            Node::Set(columns, mut members) => {
                let (above, shared) = split(conditions, |test| {
                    test.is_volatile() || test.contains(&mut |expr| expr.subquery().is_some())
                });
                for Member { node, columns: sources, .. } in &mut members {
                    let mut conditions = shared.clone();
                    let renames: Vec<_> =
                        columns.iter().map(|key| key.slot).zip(sources.clone()).collect();
                    conditions.iter_mut().for_each(|test| rename(test, &renames));
                    *node = self.place(take(node), conditions, runs);
                }
                Node::Set(columns, members).filtered(above)
            }
            Node::Table(_) | Node::Virtual(_) => self.place_scan(node, conditions, own, runs),
            mut node @ (Node::Values(..) | Node::Supplied(_) | Node::Recursion(_)) => {
                for input in node.inputs_mut() {
                    *input = self.place_alone(take(input), Vec::new());
                }
                self.restrict(node, conditions, own, runs)
            }
        }
    }

    /// Places the input of an operator that will be spooled if it is run often.
    fn place_alone(&mut self, node: Node, conditions: Vec<Expr>) -> Node {
        let runs = Runs::of(&node);
        self.place(node, conditions, runs)
    }

    fn place_product(&mut self, inputs: Vec<Node>, conditions: Vec<Expr>, runs: Runs) -> Node {
        let (mut flat, mut all) = (Vec::new(), Vec::new());
        flatten(Node::Product(inputs), &mut flat, &mut all);
        all.extend(conditions);
        let mut placed = Vec::new();
        let mut runs = runs;
        for (input, conditions) in join_order::arrange(flat, all) {
            let node = self.place(input, conditions, runs);
            if !node.is_single() {
                runs = Runs::Often;
            }
            placed.push(node);
        }
        Node::Product(placed)
    }

    fn place_scan(
        &mut self,
        mut scan: Node,
        mut conditions: Vec<Expr>,
        own: &Slots,
        runs: Runs,
    ) -> Node {
        let all: Vec<&Expr> = conditions.iter().collect();
        let local: Vec<&Expr> = conditions.iter().filter(|test| test.reads_only(own)).collect();
        let seeks_each_time = runs == Runs::Once || {
            let (linked, alone) = (seek::rate(&scan, &all), seek::rate(&scan, &local));
            // Opening a virtual table costs far more than a look into a hash table.
            let by_key = matches!(scan, Node::Table(_)) && linked.narrows_by_equality(alone);
            by_key || (linked > alone && all.iter().all(|test| equality(test, own).is_none()))
        };
        if seeks_each_time {
            seek::choose(&mut scan, &all);
            conditions.retain(|test| !seek::settles(&scan, test));
            return scan.filtered(conditions);
        }
        let seeking = match &scan {
            Node::Virtual(original) if seek::rate(&scan, &all) > seek::rate(&scan, &local) => {
                let mut copy = Node::Virtual(Box::clone(original));
                seek::choose(&mut copy, &all);
                Some(copy.filtered(conditions.clone()))
            }
            _ => None,
        };
        seek::choose(&mut scan, &local);
        self.spool(scan, seeking, conditions, own)
    }

    /// Applies conditions that can go no further down, through a spool if `node` is run often.
    fn restrict(&mut self, node: Node, conditions: Vec<Expr>, own: &Slots, runs: Runs) -> Node {
        match runs {
            Runs::Once => node.filtered(conditions),
            Runs::Often => self.spool(node, None, conditions, own),
        }
    }

    fn spool(
        &mut self,
        node: Node,
        seeking: Option<Node>,
        conditions: Vec<Expr>,
        own: &Slots,
    ) -> Node {
        let (local, linked) = split(conditions, |test| test.reads_only(own) && !test.is_volatile());
        let (keys, rest) = equalities(linked, own);
        let node = node.filtered(local);
        let outer: Vec<_> = node.outer().into_iter().collect();
        if keys.is_empty() && !outer.is_empty() {
            return node.filtered(rest);
        }
        *self.memos += 1;
        let seeking = seeking.map(Box::new);
        let spool = Spool { keys, seeking, outer, memo: *self.memos - 1, saved: Vec::new() };
        node.then(Step::Spool(spool)).filtered(rest)
    }
}

/// Gathers the inputs and the conditions of nested inner joins.
fn flatten(node: Node, inputs: &mut Vec<Node>, conditions: &mut Vec<Expr>) {
    deeper(|| match node {
        Node::Product(nested) => {
            nested.into_iter().for_each(|node| flatten(node, inputs, conditions))
        }
        Node::Pipe(input, Step::Filter(written)) => {
            flatten(*input, inputs, conditions);
            conditions.extend(written.into_iter().flat_map(Expr::into_conjuncts));
        }
        other => inputs.push(other),
    });
}

fn split(conditions: Vec<Expr>, test: impl FnMut(&Expr) -> bool) -> (Vec<Expr>, Vec<Expr>) {
    conditions.into_iter().partition(test)
}

/// Reads a condition as an equality between something of `own` slots and something of others.
fn equality(condition: &Expr, own: &Slots) -> Option<Equality> {
    let (inner, _, probe, collation) =
        condition.as_comparisons().find(|(inner, op, probe, _)| {
            *op == CompareOp::Eq
                && inner.reads_any(own)
                && inner.reads_only(own)
                && probe.reads(|_| true)
                && !probe.reads_any(own)
                && !condition.is_volatile()
        })?;
    Some(Equality { inner: inner.clone(), probe: probe.clone(), collation })
}

/// Parts the conditions that can be hashed from those that cannot.
fn equalities(mut conditions: Vec<Expr>, own: &Slots) -> (Vec<Equality>, Vec<Expr>) {
    let mut keys = Vec::new();
    conditions.retain(|condition| equality(condition, own).map(|key| keys.push(key)).is_none());
    (keys, conditions)
}

fn rename(expr: &mut Expr, renames: &[(usize, usize)]) {
    if let Expr::Slot(slot) = expr
        && let Some((_, to)) = renames.iter().find(|(from, _)| from == slot)
    {
        *slot = *to;
    }
    expr.operands_mut().iter_mut().for_each(|operand| rename(operand, renames));
}
