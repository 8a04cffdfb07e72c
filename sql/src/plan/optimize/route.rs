//! Finds each value's shortest way into the row that is written or sent.
//!
//! A value that is already in a slot, a constant or a variable is taken from there. One that a scan
//! reads only to hand it on is not even decoded: its cell is copied.

use std::mem::{replace, take};

use rowtide::Table;
use rowtide::types::{Storage, Type};

use super::arrange;
use super::prune::{hoist, prune};
use crate::exec::ResultColumn;
use crate::plan::{
    Body, Change, Copied, Expr, Node, Origin, Output, Program, Select, Slot, Slots, Step,
    TableScan, Verb, Write,
};

/// Decoding and encoding one cell costs about as much as handing on so many columns' bytes.
const COLUMNS_PER_CELL: usize = 32;

/// Optimizes a query for the client. Each item comes with a slot that it can be computed into.
pub(crate) fn route_items(
    input: Node,
    items: Vec<(Slot, Expr)>,
    columns: &[ResultColumn],
    program: &mut Program,
) -> Body {
    let mut input = match arrange(input, program) {
        Node::Table(mut scan) if let Some(positions) = only_cells(&scan, &items, columns) => {
            scan.columns = positions;
            return Body::Cells(scan);
        }
        input => input,
    };
    let (mut values, mut origins) = (Vec::new(), Vec::with_capacity(items.len()));
    let (mut needed, is_single) = (Slots::new(), input.is_single());
    for (slot, mut item) in items {
        if let Expr::Apply(..) = item {
            item.add_reads(&mut needed);
            if !is_single {
                hoist(&mut item, program);
            }
            values.push((slot, replace(&mut item, Expr::Slot(slot))));
        }
        origins.push(Origin::Value(item));
    }
    let typed = origins.iter_mut().zip(columns).map(|(origin, column)| (origin, column.ty));
    let copied = copy_cells(&streaming_scans(&input), typed.collect());
    add_reads(&origins, &copied, &mut needed);
    prune(&mut input, &mut needed, program);
    Body::Select(Box::new(Select { input, values, origins, copied }))
}

/// The position of each item among the scan's columns, if all are there.
fn only_cells(
    scan: &TableScan,
    items: &[(Slot, Expr)],
    columns: &[ResultColumn],
) -> Option<Vec<usize>> {
    items.iter().zip(columns).map(|((_, item), column)| cell_of(scan, item, column.ty)).collect()
}

/// The position of the scan's column that `value` is, if that has the type wanted.
fn cell_of(scan: &TableScan, value: &Expr, ty: Type) -> Option<usize> {
    let Expr::Slot(slot) = value else { return None };
    let position = slot.checked_sub(scan.first)?;
    (scan.table.columns().get(position)?.ty == ty).then_some(position)
}

/// Completes a write whose input has been [arranged](arrange), and prunes that input.
pub(crate) fn route_values(write: &mut Write, program: &mut Program) {
    let given = write.input.writes();
    for change in &mut write.changes {
        choose_origins(change, write.new.start, write.new.len(), &given);
    }
    if write.buffered.is_none() {
        let scans = streaming_scans(&write.input);
        let target = scans.iter().find(|scan| Some(scan.locator()) == write.locator);
        write.current = target.map(|scan| scan.bytes());
        let origins = write.changes.iter_mut().flat_map(|change| {
            let types = change.columns.iter().map(|&column| write.destination.column_type(column));
            change.origins.iter_mut().zip(types)
        });
        write.copied = copy_cells(&scans, origins.collect());
    }

    // What is read while a row is written, and then what is read to decide how.
    let mut needed = Slots::from_iter(write.locator.into_iter().chain(write.current));
    write.changes.iter().for_each(|change| add_reads(&change.origins, &write.copied, &mut needed));
    let rules = write.changes.iter().flat_map(|change| change.rules.exprs());
    for expr in rules.chain(write.output.iter().flat_map(Output::exprs)) {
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
            Expr::Constant(_) | Expr::Variable(_) | Expr::Lifted(_) => true,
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

fn add_reads(origins: &[Origin], copied: &Option<Copied>, needed: &mut Slots) {
    needed.extend(copied.as_ref().map(|copied| copied.slot));
    for origin in origins {
        if let Origin::Value(leaf) = origin {
            leaf.add_reads(needed);
        }
    }
}

/// Finds the scan that has most of these values, in the types wanted, and takes those as cells.
fn copy_cells(scans: &[&TableScan], origins: Vec<(&mut Origin, Type)>) -> Option<Copied> {
    let cell = |scan: &TableScan, origin: &Origin, ty: Type| {
        let Origin::Value(value) = origin else { return None };
        cell_of(scan, value, ty)
    };
    let cells =
        |scan| Vec::from_iter(origins.iter().filter_map(|(origin, ty)| cell(scan, origin, *ty)));
    let candidates = scans.iter().map(|&scan| (scan, cells(scan)));
    let worthy = candidates.filter(|(scan, cells)| is_worth_copying(&scan.table, cells));
    let (source, _) = worthy.max_by_key(|(_, cells)| cells.len())?;
    for (origin, ty) in origins {
        if let Some(position) = cell(source, origin, ty) {
            *origin = Origin::Cell(position);
        }
    }
    Some(Copied { slot: source.bytes(), table: source.table.clone() })
}

/// Whether handing a whole row on costs less than decoding and encoding the columns at `positions`.
fn is_worth_copying(table: &Table, positions: &[usize]) -> bool {
    let is_unbounded = |ty: Type| ty.storage() == Storage::Variable && ty.length().is_none();
    let mut columns = table.columns().iter().enumerate();
    positions.len() > 1 + table.columns().len() / COLUMNS_PER_CELL
        && columns.all(|(place, column)| !is_unbounded(column.ty) || positions.contains(&place))
}

/// The scans whose rows come out of `node` as they are read. An operator that holds rows would have
/// to hold all their bytes, and not just the columns that are used.
fn streaming_scans(node: &Node) -> Vec<&TableScan> {
    let (mut scans, mut waiting) = (Vec::new(), vec![node]);
    while let Some(node) = waiting.pop() {
        match node {
            Node::Table(scan) => scans.push(&**scan),
            Node::Product(inputs) => waiting.extend(inputs),
            Node::LeftJoin(join) => waiting.extend([&join.left, &join.right]),
            Node::FullJoin(join) => waiting.push(&join.left),
            Node::Pipe(
                input,
                Step::Guard(_) | Step::Filter(_) | Step::Compute(_) | Step::Limit(_),
            ) => waiting.push(input),
            _ => {}
        }
    }
    scans
}
