//! Finds each value's shortest way into the row that is written.
//!
//! A value that is already in a slot, a constant or a variable is taken from there. One that a scan
//! reads only to have it written is not even decoded: the engine copies its cell.

use std::mem::take;

use super::prune::{hoist, prune};
use crate::plan::{
    Change, Destination, Expr, Node, Origin, Output, Program, Slot, Slots, Step, TableScan, Verb,
    Write,
};
use crate::stack::deeper;

/// Handing a row's bytes on costs about as much as decoding and encoding one column.
const MIN_COPIED_CELLS: usize = 2;

/// Completes a write whose input has been [arranged](super::arrange), and prunes that input.
pub(crate) fn route_values(write: &mut Write, program: &mut Program) {
    let given = write.input.writes();
    for change in &mut write.changes {
        choose_origins(change, write.new.start, write.new.len(), &given);
    }
    if write.buffered.is_none() {
        hand_bytes_on(write);
    }

    // What is read while a row is written, and then what is read to decide how.
    let mut needed = Slots::from_iter(write.locator.into_iter().chain(write.current));
    needed.extend(write.copied.as_ref().map(|copied| copied.0));
    let origins = write.changes.iter().flat_map(|change| &change.origins);
    let leaves = origins.filter_map(|origin| match origin {
        Origin::Value(leaf) => Some(leaf),
        Origin::Cell(_) => None,
    });
    let rules = write.changes.iter().flat_map(|change| change.rules.exprs());
    for expr in leaves.chain(rules).chain(write.output.iter().flat_map(Output::exprs)) {
        expr.add_reads(&mut needed);
    }
    if let Some(saved) = &mut write.buffered {
        let values = write.changes.iter().flat_map(|change| &change.values);
        let computed = values.map(|value| write.new.start + value.0).collect();
        *saved = Vec::from_iter(&(&needed & &given) | &computed);
    }
    let is_single = write.input.is_single();
    for expr in write.changes.iter_mut().flat_map(Change::deciding_mut) {
        expr.add_reads(&mut needed);
        if !is_single {
            hoist(expr, program);
        }
    }
    prune(&mut write.input, &mut needed, program);
}

/// The new row's slots start at `new`. The statement's input writes those that are `given`.
fn choose_origins(change: &mut Change, new: Slot, width: usize, given: &Slots) {
    let mut ruled = Slots::new();
    change.rules.exprs().for_each(|rule| rule.add_reads(&mut ruled));
    let in_new_row = |position: usize| Some(Expr::Slot(new + position));
    let mut leaves: Vec<_> = match change.verb {
        Verb::Insert => (0..width).map(in_new_row).collect(),
        Verb::Update | Verb::Delete => vec![None; width],
    };
    for (position, _) in &change.rules.computed {
        leaves[*position] = in_new_row(*position);
    }
    for (position, value) in take(&mut change.values) {
        let is_at_hand = match value {
            Expr::Slot(slot) => given.contains(&slot),
            Expr::Constant(_) | Expr::Variable(_) => true,
            Expr::Subject | Expr::Apply(..) => false,
        };
        if is_at_hand && !ruled.contains(&(new + position)) {
            leaves[position] = Some(value);
        } else {
            leaves[position] = in_new_row(position);
            change.values.push((position, value));
        }
    }
    let origin = |(position, leaf): (usize, Option<Expr>)| Some((position, Origin::Value(leaf?)));
    (change.columns, change.origins) = leaves.into_iter().enumerate().filter_map(origin).unzip();
}

/// Has the scan of the target, and the one that most cells come from, give their rows as stored.
fn hand_bytes_on(write: &mut Write) {
    let mut scans = Vec::new();
    streaming_scans(&write.input, &mut scans);
    let target = scans.iter().find(|scan| Some(scan.locator()) == write.locator);
    write.current = target.map(|scan| scan.bytes());

    let cells = |scan: &TableScan| {
        let origins =
            write.changes.iter().flat_map(|change| change.columns.iter().zip(&change.origins));
        origins.filter_map(|(&to, origin)| cell_of(scan, origin, &write.destination, to)).count()
    };
    let best = scans.into_iter().max_by_key(|scan| cells(scan));
    let Some(source) = best.filter(|scan| cells(scan) >= MIN_COPIED_CELLS) else { return };
    for change in &mut write.changes {
        for (&to, origin) in change.columns.iter().zip(&mut change.origins) {
            if let Some(position) = cell_of(source, origin, &write.destination, to) {
                *origin = Origin::Cell(position);
            }
        }
    }
    write.copied = Some((source.bytes(), source.table.clone()));
}

/// The column of `scan` whose cells can be copied for `origin` into the column at `to`.
fn cell_of(
    scan: &TableScan,
    origin: &Origin,
    destination: &Destination,
    to: usize,
) -> Option<usize> {
    let Origin::Value(Expr::Slot(slot)) = origin else { return None };
    let position = slot.checked_sub(scan.first)?;
    (scan.table.columns().get(position)?.ty == destination.column_type(to)).then_some(position)
}

/// Adds the scans whose rows come out of `node` as they are read. An operator that holds rows would
/// have to hold all their bytes, and not just the columns that are used.
fn streaming_scans<'a>(node: &'a Node, scans: &mut Vec<&'a TableScan>) {
    let inputs = match node {
        Node::Table(scan) => return scans.push(scan),
        Node::Product(inputs) => inputs.iter().collect(),
        Node::LeftJoin(join) => vec![&join.left, &join.right],
        Node::FullJoin(join) => vec![&join.left],
        Node::Pipe(input, Step::Guard(_) | Step::Filter(_) | Step::Compute(_) | Step::Limit(_)) => {
            vec![&**input]
        }
        _ => Vec::new(),
    };
    deeper(|| inputs.into_iter().for_each(|input| streaming_scans(input, scans)));
}
