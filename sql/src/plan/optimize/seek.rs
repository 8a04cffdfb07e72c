//! Chooses the index for a scan, and says what the conditions ask of its columns.

use std::ops::Range;

use rowtide::types::Kind;
use rowtide::{Index, IndexKind, Table, Value};

use crate::plan::{Expr, KeyPart, Node, Op, Probe, Seek, Slot, VirtualScan, WILDCARDS, locator};
use crate::syntax::ast::CompareOp;

/// How far a seek narrows a scan; greater is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rating {
    /// Whether it finds whole keys of a unique index.
    pub(super) unique: bool,
    /// How many leading columns it pins to single values.
    pub(super) pinned: u32,
    /// Whether it bounds the column after those.
    pub(super) bounded: bool,
}

impl Rating {
    pub(super) fn narrows_by_equality(self, other: Self) -> bool {
        (self.unique, self.pinned) > (other.unique, other.pinned)
    }

    fn of(probe: &Probe, columns: usize, unique: bool) -> Self {
        let (pinned, bounded) = constrained(probe);
        let pinned = pinned.trailing_ones();
        let bounded = (bounded >> pinned) & 1 == 1;
        Self { unique: unique && pinned as usize == columns, pinned, bounded }
    }
}

/// The best that a seek could do for a scan.
pub(super) fn rate(scan: &Node, conditions: &[&Expr]) -> Rating {
    match scan {
        Node::Table(scan) => best_index(&scan.table, scan.first, conditions).map(|best| best.0),
        Node::Virtual(scan) => {
            virtual_seek(scan, conditions).map(|(_, probe)| Rating::of(&probe, 1, false))
        }
        _ => None,
    }
    .unwrap_or_default()
}

/// Makes a scan seek, if the conditions allow it.
pub(super) fn choose(scan: &mut Node, conditions: &[&Expr]) {
    match scan {
        Node::Table(scan) => {
            if let Some((_, seek)) = best_index(&scan.table, scan.first, conditions) {
                scan.seek = seek;
            }
        }
        Node::Virtual(scan) => scan.seek = virtual_seek(scan, conditions),
        _ => {}
    }
}

/// Whether a scan finds only rows that satisfy `condition`, as it is a part of its key.
pub(super) fn settles(scan: &Node, condition: &Expr) -> bool {
    let Node::Table(scan) = scan else { return false };
    let Seek::Point(parts, key) = &scan.seek else { return false };
    condition.as_comparisons().any(|(column, op, value, collation)| {
        parts.iter().zip(key).any(|(part, pinned)| {
            // A look-up pads bytes to their column's length, which a comparison may not do.
            (op == CompareOp::Eq && part.ty.kind() != Kind::Binary && part.orders_by(collation))
                && column.same(&Expr::Slot(part.slot))
                && value.same(pinned)
        })
    })
}

/// The columns of an index, for a scan whose slots start at `first`.
pub(super) fn key_parts(table: &Table, index: &Index, first: Slot) -> Vec<KeyPart> {
    let columns = || table.columns().iter().zip(first..);
    let found =
        index.columns.iter().filter_map(|id| columns().find(|(column, _)| column.id == *id));
    found
        .map(|(column, slot)| KeyPart { slot, ty: column.ty, collation: column.collation })
        .collect()
}

/// The value to which a probe pins a column in every row that it lets through.
pub(super) fn pinned_value(probe: &Probe, column: usize) -> Option<&Expr> {
    match probe {
        Probe::Compare(place, CompareOp::Eq, value, _) if *place == column => Some(value),
        Probe::All(parts) => parts.iter().find_map(|part| pinned_value(part, column)),
        _ => None,
    }
}

fn best_index(table: &Table, first: Slot, conditions: &[&Expr]) -> Option<(Rating, Seek)> {
    let own = first..locator(table, first) + 1;
    let candidates = table.indexes().iter().filter_map(|index| {
        let parts = key_parts(table, index, first);
        let probe = Prober { parts: &parts, own: &own }.all(conditions.iter().copied())?;
        let rating = Rating::of(&probe, parts.len(), index.kind.is_unique());
        let primary = index.kind == IndexKind::PrimaryKey;
        let key: Option<Vec<Expr>> =
            (0..parts.len()).map(|column| pinned_value(&probe, column).cloned()).collect();
        let seek = match key {
            Some(key) if primary => Seek::Point(parts, key),
            _ => Seek::Index(index.id, parts, probe),
        };
        (rating > Rating::default()).then_some((rating, primary, seek))
    });
    let best = candidates
        .max_by_key(|(rating, primary, seek)| (matches!(seek, Seek::Point(..)), *rating, *primary));
    best.map(|(rating, _, seek)| (rating, seek))
}

fn virtual_seek(scan: &VirtualScan, conditions: &[&Expr]) -> Option<(KeyPart, Probe)> {
    let position = *scan.table.orders().first()?.first()?;
    let column = scan.table.columns().get(position)?;
    let part = KeyPart { slot: scan.first + position, ty: column.ty, collation: column.collation };
    let own = scan.first..scan.first + scan.table.columns().len();
    let probe = Prober { parts: &[part], own: &own }.all(conditions.iter().copied())?;
    Some((part, probe))
}

/// Translates conditions for one index. `None` means that a condition says nothing about it.
struct Prober<'a> {
    parts: &'a [KeyPart],
    own: &'a Range<Slot>,
}

impl Prober<'_> {
    fn all<'e>(&self, conditions: impl Iterator<Item = &'e Expr>) -> Option<Probe> {
        let parts: Vec<_> = conditions.filter_map(|condition| self.probe(condition)).collect();
        (!parts.is_empty()).then_some(Probe::All(parts))
    }

    fn probe(&self, condition: &Expr) -> Option<Probe> {
        if self.is_known(condition) {
            return Some(Probe::Holds(condition.clone()));
        }
        let Expr::Apply(op, operands) = condition else { return None };
        match (op, operands.as_slice()) {
            (Op::And, _) => self.all(operands.iter()),
            (Op::Or, _) => {
                operands.iter().map(|part| self.probe(part)).collect::<Option<_>>().map(Probe::Any)
            }
            (Op::Like(_, collation), [value, pattern]) => {
                let place = self.place(value)?;
                let usable = self.parts[place].orders_by(*collation)
                    && self.is_known(pattern)
                    && !matches!(pattern, Expr::Constant(Value::Text(text)) if text.starts_with(WILDCARDS));
                usable.then(|| Probe::Like(place, pattern.clone(), *collation))
            }
            (Op::IsNull, [value]) => self.place(value).map(Probe::IsNull),
            (Op::Any(CompareOp::Eq, collation, query), [value]) => {
                let place = self.place(value)?;
                let usable = self.parts[place].orders_by(*collation)
                    && !query.outer.iter().any(|slot| self.own.contains(slot));
                usable.then(|| Probe::In(place, query.clone(), *collation))
            }
            _ => condition.as_comparisons().find_map(|(column, op, value, collation)| {
                let place = self.place(column)?;
                let usable = op != CompareOp::NotEq
                    && self.parts[place].orders_by(collation)
                    && self.is_known(value);
                usable.then(|| Probe::Compare(place, op, value.clone(), collation))
            }),
        }
    }

    /// Whether an expression can be computed before the scan.
    fn is_known(&self, expr: &Expr) -> bool {
        !expr.reads(|slot| self.own.contains(&slot)) && !expr.is_volatile()
    }

    fn place(&self, expr: &Expr) -> Option<usize> {
        self.parts.iter().position(|part| matches!(expr, Expr::Slot(slot) if *slot == part.slot))
    }
}

/// Bit masks of the columns that a probe pins to single values, and of those that it bounds.
fn constrained(probe: &Probe) -> (u64, u64) {
    match probe {
        Probe::Compare(column, CompareOp::Eq, ..)
        | Probe::IsNull(column)
        | Probe::In(column, ..) => (1 << column, 1 << column),
        Probe::Compare(column, ..) | Probe::Like(column, ..) => (0, 1 << column),
        Probe::Holds(_) => (0, 0),
        Probe::All(parts) => {
            parts.iter().map(constrained).fold((0, 0), |a, b| (a.0 | b.0, a.1 | b.1))
        }
        // `@p IS NULL OR column = @p` may or may not narrow the scan, so it counts as a bound.
        Probe::Any(parts) => parts
            .iter()
            .map(|part| if let Probe::Holds(_) = part { (0, u64::MAX) } else { constrained(part) })
            .fold((u64::MAX, u64::MAX), |a, b| (a.0 & b.0, a.1 & b.1)),
    }
}
