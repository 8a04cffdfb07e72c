//! Drops the sorts whose order a scan can give, and lets `MIN` and `MAX` stop at the first row.

use std::mem::take;

use rowtide::IndexKind;
use rowtide::types::Value;

use super::seek::{key_parts, pinned_value};
use crate::exec::Direction;
use crate::plan::{
    Count, Expr, Key, KeyPart, Limit, Node, Probe, Seek, Spool, Step, TableScan, VirtualScan,
};
use crate::stack::deeper;

pub(super) fn drop_sorts(node: &mut Node) {
    visit(node, &mut Vec::new());
}

/// `relied_on` holds the first slot of each scan whose order an operator already depends on.
fn visit(node: &mut Node, relied_on: &mut Vec<usize>) {
    deeper(|| node.inputs_mut().into_iter().for_each(|input| visit(input, relied_on)));
    let Node::Pipe(input, step) = node else { return };
    match step {
        Step::Sort(sort) => {
            if !provides(input, &sort.keys, Rows::Distinct, relied_on) {
                return;
            }
            *node = take(input);
        }
        Step::Group(keys, totals) if keys.is_empty() => {
            if let [total] = totals.as_slice()
                && let Some(key) = total.extreme
                && provides(input, &[key], Rows::Distinct, relied_on)
            {
                let count = Some(Count::Rows(Expr::Constant(Value::Int(1))));
                let first = Step::Limit(Box::new(Limit { count, ..Limit::default() }));
                **input =
                    take(&mut **input).filtered(vec![Expr::Slot(key.slot).not_null()]).then(first);
            }
        }
        _ => {}
    }
}

/// Whether a join between a scan and the sort may repeat the scan's rows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rows {
    Distinct,
    Repeated,
}

/// Whether `node` gives its rows in the order of `keys`. It is made to, if it can be.
fn provides(node: &mut Node, keys: &[Key], rows: Rows, relied_on: &mut Vec<usize>) -> bool {
    if node.is_single() {
        return true;
    }
    deeper(|| match node {
        Node::Table(scan) => {
            let free = !relied_on.contains(&scan.first);
            let provided = order_table(scan, keys, rows, free);
            relied_on.extend(provided.then_some(scan.first));
            provided
        }
        Node::Virtual(scan) => {
            let free = !relied_on.contains(&scan.first);
            let provided = order_virtual(scan, keys, free);
            relied_on.extend(provided.then_some(scan.first));
            provided
        }
        Node::Product(inputs) => {
            let mut many = inputs.iter_mut().filter(|input| !input.is_single());
            let (first, second) = (many.next(), many.next());
            let rows = if second.is_some() { Rows::Repeated } else { rows };
            first.is_some_and(|first| provides(first, keys, rows, relied_on))
        }
        Node::LeftJoin(join) => {
            let rows = if join.right.is_single() { rows } else { Rows::Repeated };
            !join.left.is_single() && provides(&mut join.left, keys, rows, relied_on)
        }
        Node::Pipe(_, Step::Sort(sort)) => sort.keys.starts_with(keys),
        Node::Pipe(_, Step::Group(..) | Step::Spool(Spool { seeking: Some(_), .. })) => false,
        // An order asked for above a limit must not change which rows the limit takes.
        Node::Pipe(input, Step::Limit(_)) => {
            input.walk(&mut |node| match node {
                Node::Table(scan) => relied_on.push(scan.first),
                Node::Virtual(scan) => relied_on.push(scan.first),
                _ => {}
            });
            provides(input, keys, rows, relied_on)
        }
        Node::Pipe(input, _) => provides(input, keys, rows, relied_on),
        _ => false,
    })
}

fn order_table(scan: &mut TableScan, keys: &[Key], rows: Rows, free: bool) -> bool {
    let mut indexes: Vec<_> = scan.table.indexes().iter().collect();
    indexes.sort_by_key(|index| index.kind != IndexKind::PrimaryKey);
    for index in indexes {
        let probe = match &scan.seek {
            Seek::Index(id, _, probe) if *id == index.id => Some(probe),
            Seek::Everything if free || index.kind == IndexKind::PrimaryKey => None,
            _ => continue,
        };
        let parts = key_parts(&scan.table, index, scan.first);
        let unique = index.kind.is_unique() && rows == Rows::Distinct;
        let Some(direction) = direction(&parts, probe, keys, unique) else { continue };
        if !free && direction != scan.direction {
            return false;
        }
        if probe.is_none() {
            scan.seek = Seek::Index(index.id, parts, Probe::All(Vec::new()));
        }
        scan.direction = direction;
        return true;
    }
    false
}

fn order_virtual(scan: &mut VirtualScan, keys: &[Key], free: bool) -> bool {
    let (columns, probe) = (scan.table.columns(), scan.seek.as_ref().map(|seek| &seek.1));
    let found = scan.table.orders().iter().find_map(|order| {
        let part = |&position: &usize| {
            let column = columns.get(position)?;
            Some(KeyPart {
                slot: scan.first + position,
                ty: column.ty,
                collation: column.collation,
            })
        };
        direction(&order.iter().map_while(part).collect::<Vec<_>>(), probe, keys, false)
    });
    match found {
        Some(direction) if direction == scan.direction || (free && scan.table.reversible()) => {
            scan.direction = direction;
            true
        }
        _ => false,
    }
}

/// The direction in which an index gives the order of `keys`, if either does.
fn direction(
    parts: &[KeyPart],
    probe: Option<&Probe>,
    keys: &[Key],
    unique: bool,
) -> Option<Direction> {
    let is_pinned = |place| probe.is_some_and(|probe| pinned_value(probe, place).is_some());
    let matches =
        |part: &KeyPart, key: &Key| part.slot == key.slot && part.orders_by(key.collation);
    let (pinned, free): (Vec<_>, Vec<_>) =
        parts.iter().enumerate().partition(|part| is_pinned(part.0));
    let keys: Vec<_> =
        keys.iter().filter(|key| !pinned.iter().any(|part| matches(part.1, key))).collect();
    let direction = keys.first().map_or(Direction::Forward, |key| key.direction);
    let agrees = free
        .iter()
        .zip(&keys)
        .all(|(part, key)| matches(part.1, key) && key.direction == direction);
    (agrees && (keys.len() <= free.len() || unique)).then_some(direction)
}
