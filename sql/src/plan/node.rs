//! The operators of a plan.
//!
//! An operator gives a row by writing its own slots and calling its consumer. So a join copies
//! nothing, and the inner side of a join, an `APPLY` and a correlated subquery are one thing: an
//! operator that reads slots which something outside it has written.
//!
//! Lists named `saved` or `padded`, and the columns of scans, are filled in last, by pruning.

use std::sync::Arc;

use rowtide::types::{Collation, Kind, Type};
use rowtide::{ObjectId, Table};

use super::{Expr, Slot, Slots, Subquery};
use crate::exec::{Direction, Home, VirtualTable};
use crate::scalar::Aggregate;
use crate::stack::deeper;
use crate::syntax::ast::{CompareOp, SetOp, WindowFrame};

/// The characters that stand for others in a `LIKE` pattern.
pub(crate) const WILDCARDS: [char; 3] = ['%', '_', '['];

/// A source of rows.
#[derive(Default)]
pub(crate) enum Node {
    /// One row without columns.
    #[default]
    Single,
    Values(Vec<Slot>, Vec<Vec<Expr>>),
    /// Rows handed to the run: a procedure's results, or an `OUTPUT` clause's.
    Supplied(Vec<Slot>),
    Table(Box<TableScan>),
    Virtual(Box<VirtualScan>),
    /// Inner joins: each input runs once for every row of those before it.
    Product(Vec<Node>),
    LeftJoin(Box<LeftJoin>),
    FullJoin(Box<FullJoin>),
    /// Set operations from left to right, and the columns of their result.
    Set(Vec<Key>, Vec<Member>),
    Recursion(Box<Recursion>),
    Pipe(Box<Node>, Step),
}

/// An operator with one input.
pub(crate) enum Step {
    /// Conditions that do not depend on the input, tested before it runs.
    Guard(Vec<Expr>),
    Filter(Vec<Expr>),
    Compute(Vec<(Slot, Expr)>),
    Spool(Spool),
    Group(Vec<Key>, Vec<Aggregation>),
    Distinct(Vec<Key>),
    Sort(Sort),
    Limit(Box<Limit>),
    Window(Box<Window>),
}

/// A slot by which rows are ordered or told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    pub(crate) slot: Slot,
    pub(crate) collation: Collation,
    pub(crate) direction: Direction,
}

/// Reads a stored table. Column `i` is slot `first + i`; the row's locator and its bytes follow.
pub(crate) struct TableScan {
    pub(crate) home: Home,
    pub(crate) table: Table,
    pub(crate) first: Slot,
    /// The positions of the columns that are used.
    pub(crate) columns: Vec<usize>,
    /// Whether the locator is used.
    pub(crate) locates: bool,
    /// Whether the row's bytes are used.
    pub(crate) gives_bytes: bool,
    pub(crate) seek: Seek,
    pub(crate) direction: Direction,
}

/// The slot of the bytes by which a statement finds a stored row again.
pub(crate) fn locator(table: &Table, first: Slot) -> Slot {
    first + table.columns().len()
}

impl TableScan {
    /// How many slots it has beside those of the columns.
    pub(crate) const EXTRA_SLOTS: usize = 2;

    #[inline]
    pub(crate) fn locator(&self) -> Slot {
        locator(&self.table, self.first)
    }

    /// The slot of the row as it is stored.
    #[inline]
    pub(crate) fn bytes(&self) -> Slot {
        self.locator() + 1
    }
}

/// Which rows a scan visits.
#[derive(Default)]
pub(crate) enum Seek {
    #[default]
    Everything,
    /// The row with this primary key. It may stand in for the conditions that gave the key.
    Point(Vec<KeyPart>, Vec<Expr>),
    /// Ranges of an index. They may hold too many rows, so the conditions are tested on each.
    Index(ObjectId, Vec<KeyPart>, Probe),
}

/// A column of an index.
#[derive(Clone, Copy)]
pub(crate) struct KeyPart {
    pub(crate) slot: Slot,
    pub(crate) ty: Type,
    pub(crate) collation: Collation,
}

/// What conditions say about the columns of an index, which are named by their place in it.
#[derive(Clone)]
pub(crate) enum Probe {
    All(Vec<Probe>),
    Any(Vec<Probe>),
    /// A condition that does not depend on the row.
    Holds(Expr),
    Compare(usize, CompareOp, Expr, Collation),
    IsNull(usize),
    /// The column matches this pattern.
    Like(usize, Expr, Collation),
    In(usize, Arc<Subquery>, Collation),
}

/// Reads a system table or a system table function. Column `i` is slot `first + i`.
#[derive(Clone)]
pub(crate) struct VirtualScan {
    pub(crate) table: Arc<dyn VirtualTable>,
    pub(crate) arguments: Vec<Expr>,
    pub(crate) first: Slot,
    pub(crate) columns: Vec<usize>,
    /// Bounds on its leading column.
    pub(crate) seek: Option<(KeyPart, Probe)>,
    pub(crate) direction: Direction,
}

/// The right side holds the join's condition.
pub(crate) struct LeftJoin {
    pub(crate) left: Node,
    pub(crate) right: Node,
    pub(crate) padded: Vec<Slot>,
}

pub(crate) struct FullJoin {
    pub(crate) left: Node,
    pub(crate) right: Node,
    pub(crate) keys: Vec<Equality>,
    pub(crate) conditions: Vec<Expr>,
    /// The used slots of the left side.
    pub(crate) padded: Vec<Slot>,
    /// The used slots of the right side.
    pub(crate) saved: Vec<Slot>,
}

/// `inner = probe`, where only `inner` depends on the rows that are hashed.
pub(crate) struct Equality {
    pub(crate) inner: Expr,
    pub(crate) probe: Expr,
    pub(crate) collation: Collation,
}

/// Gives the input's rows that satisfy `keys`. Asked a second time, it hashes the input and stops
/// running it, which is how a hash join comes about.
pub(crate) struct Spool {
    pub(crate) keys: Vec<Equality>,
    /// Another way to the same rows, by a seek that is too slow to repeat very often.
    pub(crate) seeking: Option<Box<Node>>,
    /// The outer slots that the input reads; the hash table is good while they keep their values.
    pub(crate) outer: Vec<Slot>,
    pub(crate) memo: usize,
    pub(crate) saved: Vec<Slot>,
}

/// An operand of set operations. The first one's `op` is `UNION ALL`.
pub(crate) struct Member {
    pub(crate) op: SetOp,
    pub(crate) node: Node,
    pub(crate) columns: Vec<Slot>,
}

/// A recursive common table expression. `step` runs once for each row given, which it finds in
/// `working`.
pub(crate) struct Recursion {
    pub(crate) anchor: Member,
    pub(crate) steps: Vec<Member>,
    pub(crate) working: Vec<Slot>,
    pub(crate) columns: Vec<Slot>,
    pub(crate) max_depth: Option<u16>,
}

pub(crate) struct Aggregation {
    pub(crate) function: Aggregate,
    pub(crate) arguments: Vec<Slot>,
    /// For `DISTINCT`, how values are told apart.
    pub(crate) distinct: Option<Collation>,
    /// For `MIN` and `MAX`, the order in which the first value is the answer.
    pub(crate) extreme: Option<Key>,
    pub(crate) result: Slot,
}

/// A stable sort.
pub(crate) struct Sort {
    pub(crate) keys: Vec<Key>,
    pub(crate) saved: Vec<Slot>,
}

/// `TOP`, or `OFFSET` and `FETCH`.
#[derive(Default)]
pub(crate) struct Limit {
    pub(crate) offset: Option<Expr>,
    pub(crate) count: Option<Count>,
    /// Rows that equal the last one in these keys are given too.
    pub(crate) ties: Option<Vec<Key>>,
}

pub(crate) enum Count {
    Rows(Expr),
    Percent(Expr),
}

/// One window function, over an input that is sorted by its partition and then its order.
pub(crate) struct Window {
    pub(crate) function: WindowFunction,
    pub(crate) arguments: Vec<Slot>,
    pub(crate) partition: Vec<Key>,
    pub(crate) order: Vec<Key>,
    pub(crate) frame: WindowFrame,
    pub(crate) result: Slot,
    pub(crate) saved: Vec<Slot>,
}

pub(crate) enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    /// `LAG` or `LEAD`: the value, the distance and the default.
    Shift(Direction),
    FirstValue,
    LastValue,
    Aggregate(Aggregate),
}

impl KeyPart {
    /// Of the collations that it [orders by](Self::orders_by), the one that finds most values equal.
    pub(crate) fn widest_collation(self) -> Collation {
        if self.orders_by(Collation::CaseInsensitive) {
            Collation::CaseInsensitive
        } else {
            self.collation
        }
    }

    /// Whether the index has the order that comparing under `collation` gives.
    pub(crate) fn orders_by(self, collation: Collation) -> bool {
        match self.ty.kind() {
            Kind::Binary if self.ty.is_padded() => true,
            Kind::Text | Kind::Binary => self.collation == collation,
            _ => true,
        }
    }
}

impl Count {
    pub(crate) fn expr(&self) -> &Expr {
        let (Self::Rows(expr) | Self::Percent(expr)) = self;
        expr
    }
}

impl Node {
    pub(crate) fn then(self, step: Step) -> Self {
        Self::Pipe(Box::new(self), step)
    }

    pub(crate) fn filtered(self, conditions: Vec<Expr>) -> Self {
        if conditions.is_empty() { self } else { self.then(Step::Filter(conditions)) }
    }

    pub(crate) fn sorted(self, keys: Vec<Key>) -> Self {
        if keys.is_empty() { self } else { self.then(Step::Sort(Sort { keys, saved: Vec::new() })) }
    }

    pub(crate) fn computing(mut self, slot: Slot, value: Expr) -> Self {
        if let Self::Pipe(_, Step::Compute(values)) = &mut self {
            values.push((slot, value));
            return self;
        }
        self.then(Step::Compute(vec![(slot, value)]))
    }

    /// Pairs each of these rows with each of `other`'s.
    pub(crate) fn times(self, other: Self) -> Self {
        match self {
            Self::Product(mut inputs) => {
                inputs.push(other);
                Self::Product(inputs)
            }
            first => Self::Product(vec![first, other]),
        }
    }

    pub(crate) fn left_join(self, right: Self, on: Vec<Expr>) -> Self {
        let right = right.filtered(on);
        Self::LeftJoin(Box::new(LeftJoin { left: self, right, padded: Vec::new() }))
    }

    pub(crate) fn full_join(self, right: Self, conditions: Vec<Expr>) -> Self {
        let (keys, padded, saved) = Default::default();
        Self::FullJoin(Box::new(FullJoin { left: self, right, keys, conditions, padded, saved }))
    }

    /// Whether it is certain to give at most one row.
    pub(crate) fn is_single(&self) -> bool {
        match self {
            Self::Single => true,
            Self::Values(_, rows) => rows.len() <= 1,
            Self::Table(scan) => matches!(scan.seek, Seek::Point(..)),
            Self::Pipe(_, Step::Group(keys, _)) if keys.is_empty() => true,
            Self::Pipe(..) | Self::Product(_) | Self::LeftJoin(_) => {
                deeper(|| self.inputs().into_iter().all(Self::is_single))
            }
            _ => false,
        }
    }

    /// The most operators that a row passes on its way out.
    pub(crate) fn depth(&self) -> usize {
        1 + deeper(|| self.inputs().into_iter().map(Self::depth).max().unwrap_or(0))
    }

    /// Every slot that it, or an operator below it, writes.
    pub(crate) fn writes(&self) -> Slots {
        let mut slots = Slots::new();
        self.walk(&mut |node| node.add_own_writes(&mut slots));
        slots
    }

    /// The slots that it reads and something outside it writes.
    pub(crate) fn outer(&self) -> Slots {
        let mut reads = Slots::new();
        self.walk(&mut |node| node.add_own_reads(&mut reads));
        &reads - &self.writes()
    }

    /// Visits it and every operator below it, subqueries apart.
    pub(crate) fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        deeper(|| self.inputs().into_iter().for_each(|input| input.walk(visit)));
    }

    fn inputs(&self) -> Vec<&Self> {
        match self {
            Self::Product(inputs) => inputs.iter().collect(),
            Self::LeftJoin(join) => vec![&join.left, &join.right],
            Self::FullJoin(join) => vec![&join.left, &join.right],
            Self::Set(_, members) => members.iter().map(|member| &member.node).collect(),
            Self::Recursion(recursion) => {
                [&recursion.anchor].into_iter().chain(&recursion.steps).map(|m| &m.node).collect()
            }
            Self::Pipe(input, Step::Spool(Spool { seeking: Some(other), .. })) => {
                vec![input, other]
            }
            Self::Pipe(input, _) => vec![input],
            _ => Vec::new(),
        }
    }

    pub(crate) fn inputs_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Product(inputs) => inputs.iter_mut().collect(),
            Self::LeftJoin(join) => vec![&mut join.left, &mut join.right],
            Self::FullJoin(join) => vec![&mut join.left, &mut join.right],
            Self::Set(_, members) => members.iter_mut().map(|member| &mut member.node).collect(),
            Self::Recursion(recursion) => {
                let members = [&mut recursion.anchor].into_iter().chain(&mut recursion.steps);
                members.map(|member| &mut member.node).collect()
            }
            Self::Pipe(input, Step::Spool(Spool { seeking: Some(other), .. })) => {
                vec![input, other]
            }
            Self::Pipe(input, _) => vec![input],
            _ => Vec::new(),
        }
    }

    fn add_own_writes(&self, slots: &mut Slots) {
        match self {
            Self::Values(columns, _) | Self::Supplied(columns) => slots.extend(columns),
            Self::Table(scan) => slots.extend(scan.first..=scan.bytes()),
            Self::Virtual(scan) => slots.extend((scan.first..).take(scan.table.columns().len())),
            Self::Set(columns, _) => slots.extend(columns.iter().map(|key| key.slot)),
            Self::Recursion(node) => slots.extend(node.working.iter().chain(&node.columns)),
            Self::Pipe(_, Step::Compute(values)) => {
                slots.extend(values.iter().map(|value| value.0))
            }
            Self::Pipe(_, Step::Group(_, totals)) => slots.extend(totals.iter().map(|t| t.result)),
            Self::Pipe(_, Step::Window(window)) => slots.extend([window.result]),
            _ => {}
        }
    }

    /// Adds what this operator itself reads. A probe reads nothing that its filter does not.
    pub(crate) fn add_own_reads(&self, slots: &mut Slots) {
        fn add<'a>(slots: &mut Slots, exprs: impl IntoIterator<Item = &'a Expr>) {
            exprs.into_iter().for_each(|expr| expr.add_reads(slots));
        }
        fn sides(keys: &[Equality]) -> impl Iterator<Item = &Expr> {
            keys.iter().flat_map(|key| [&key.inner, &key.probe])
        }
        fn of(keys: &[Key]) -> impl Iterator<Item = Slot> {
            keys.iter().map(|key| key.slot)
        }
        match self {
            Self::Values(_, rows) => add(slots, rows.iter().flatten()),
            Self::Table(scan) if let Seek::Point(_, key) = &scan.seek => add(slots, key),
            Self::Virtual(scan) => add(slots, &scan.arguments),
            Self::FullJoin(join) => add(slots, sides(&join.keys).chain(&join.conditions)),
            Self::Set(_, members) => slots.extend(members.iter().flat_map(|m| &m.columns)),
            Self::Recursion(node) => {
                slots
                    .extend([&node.anchor].into_iter().chain(&node.steps).flat_map(|m| &m.columns));
            }
            Self::Pipe(_, step) => match step {
                Step::Guard(conditions) | Step::Filter(conditions) => add(slots, conditions),
                Step::Compute(values) => add(slots, values.iter().map(|value| &value.1)),
                Step::Spool(spool) => add(slots, sides(&spool.keys)),
                Step::Group(keys, totals) => {
                    slots.extend(of(keys));
                    slots.extend(totals.iter().flat_map(|total| &total.arguments));
                }
                Step::Distinct(keys) | Step::Sort(Sort { keys, .. }) => slots.extend(of(keys)),
                Step::Limit(limit) => {
                    add(slots, limit.offset.iter().chain(limit.count.iter().map(Count::expr)));
                    slots.extend(of(limit.ties.as_deref().unwrap_or_default()));
                }
                Step::Window(window) => {
                    slots.extend(of(&window.partition).chain(of(&window.order)));
                    slots.extend(&window.arguments);
                }
            },
            _ => {}
        }
    }
}
