//! The last pass: keeps only the columns that are read, and computes constants once.

use std::mem::replace;

use crate::plan::{Expr, Node, Op, Program, Slot, Slots, Step};
use crate::stack::deeper;

/// `needed` holds what is read once `node` has given a row, and gains what `node` itself reads.
pub(super) fn prune(node: &mut Node, needed: &mut Slots, program: &mut Program) {
    // These operators give only the rows that they kept, so they keep what they read too.
    if let Node::FullJoin(_) | Node::Pipe(_, Step::Sort(_) | Step::Window(_)) = node {
        node.add_own_reads(needed);
    }
    let used = |node: &Node| -> Vec<Slot> { node.writes().intersection(needed).copied().collect() };
    let positions = |first: Slot, count: usize| -> Vec<usize> {
        needed.range(first..first + count).map(|slot| slot - first).collect()
    };
    match node {
        Node::Table(scan) => {
            scan.columns = positions(scan.first, scan.table.columns().len());
            scan.locates = needed.contains(&scan.locator());
            scan.gives_bytes = needed.contains(&scan.bytes());
        }
        Node::Virtual(scan) => scan.columns = positions(scan.first, scan.table.columns().len()),
        Node::LeftJoin(join) => join.padded = used(&join.right),
        Node::FullJoin(join) => (join.padded, join.saved) = (used(&join.left), used(&join.right)),
        Node::Pipe(input, Step::Spool(spool)) => spool.saved = used(input),
        Node::Pipe(input, Step::Sort(sort)) => sort.saved = used(input),
        Node::Pipe(input, Step::Window(window)) => window.saved = used(input),
        Node::Pipe(_, Step::Filter(conditions)) => {
            conditions.iter_mut().for_each(|condition| hoist(condition, program));
        }
        Node::Pipe(_, Step::Compute(values)) => {
            for (slot, value) in values.iter_mut().rev() {
                if needed.contains(slot) {
                    value.add_reads(needed);
                    hoist(value, program);
                }
            }
            values.retain(|(slot, _)| needed.contains(slot));
        }
        _ => {}
    }
    node.add_own_reads(needed);
    // Later inputs read the slots of earlier ones.
    deeper(|| node.inputs_mut().into_iter().rev().for_each(|input| prune(input, needed, program)));
}

/// Marks the largest parts of an expression that no row affects, so that a run computes each once.
pub(super) fn hoist(expr: &mut Expr, program: &mut Program) {
    let Expr::Apply(op, _) = expr else { return };
    if matches!(op, Op::Once(_)) {
        return;
    }
    if expr.is_fixed() && !expr.contains(&mut |part| matches!(part, Expr::Subject)) {
        *expr = replace(expr, Expr::NULL).under(Op::Once(program.onces));
        program.onces += 1;
    } else {
        expr.operands_mut().iter_mut().for_each(|operand| hoist(operand, program));
    }
}
