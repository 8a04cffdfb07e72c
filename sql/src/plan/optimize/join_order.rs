//! Orders the inputs of inner joins.
//!
//! There are no statistics, so sizes are guesses. What matters does not depend on them: an input
//! that no condition links to those before it comes only when no linked one is left.

use super::{equality, seek};
use crate::exec::Home;
use crate::plan::{Expr, Node, Slots, Step};

/// Up to this many inputs, each is tried as the first.
const MAX_INPUTS_TRIED: usize = 8;

const TABLE_ROWS: f64 = 1000.0;
/// Temporary tables and results of table functions are usually the smaller side.
const SMALL_TABLE_ROWS: f64 = 100.0;
const ROWS_PER_KEY: f64 = 4.0;
/// The cost of putting a row into a hash table, where reading a row costs 1.
const HASH_COST: f64 = 3.0;

/// Gives the inputs in a good order, each with the conditions that can be tested once it is joined.
pub(super) fn arrange(inputs: Vec<Node>, conditions: Vec<Expr>) -> Vec<(Node, Vec<Expr>)> {
    let writes: Vec<Slots> = inputs.iter().map(Node::writes).collect();
    let sources = |reads: &dyn Fn(&Slots) -> bool| -> Vec<usize> {
        (0..writes.len()).filter(|&input| reads(&writes[input])).collect()
    };
    let uses: Vec<_> = conditions
        .iter()
        .map(|test| sources(&|slots| test.reads_any(slots) || test.is_volatile()))
        .collect();
    let outers = inputs.iter().map(Node::outer);
    let follows = outers.map(|outer| sources(&|slots| !slots.is_disjoint(&outer))).collect();
    let graph =
        Graph { inputs: &inputs, writes: &writes, follows, conditions: &conditions, uses: &uses };

    let starts = (0..inputs.len()).filter(|&input| graph.follows[input].is_empty());
    let starts: Vec<_> =
        if inputs.len() <= MAX_INPUTS_TRIED { starts.map(Some).collect() } else { vec![None] };
    let best =
        starts.into_iter().map(|start| graph.greedy(start)).min_by(|a, b| a.0.total_cmp(&b.0));
    let order = best.map(|(_, order)| order).unwrap_or_default();

    let place = |input: usize| order.iter().position(|&other| other == input).unwrap_or(input);
    let mut arranged: Vec<_> = inputs.into_iter().enumerate().collect();
    arranged.sort_by_key(|(input, _)| place(*input));
    let mut arranged: Vec<_> = arranged.into_iter().map(|(_, node)| (node, Vec::new())).collect();
    for (condition, uses) in conditions.into_iter().zip(uses) {
        arranged[uses.into_iter().map(place).max().unwrap_or(0)].1.push(condition);
    }
    arranged
}

struct Graph<'a> {
    inputs: &'a [Node],
    writes: &'a [Slots],
    /// For each input, those whose slots it reads.
    follows: Vec<Vec<usize>>,
    conditions: &'a [Expr],
    /// For each condition, the inputs whose slots it reads.
    uses: &'a [Vec<usize>],
}

/// The effect of joining one more input.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Estimate {
    /// Whether every row so far is paired with all of its rows.
    multiplies: bool,
    cost: f64,
    fan_out: f64,
}

impl Graph<'_> {
    /// Takes the cheapest input at each step, and gives the total cost and the order.
    fn greedy(&self, start: Option<usize>) -> (f64, Vec<usize>) {
        let (mut cost, mut rows) = (0.0, 1.0);
        let mut joined = vec![false; self.inputs.len()];
        let mut order = Vec::new();
        loop {
            let ready = (0..self.inputs.len()).filter(|&input| {
                !joined[input]
                    && self.follows[input].iter().all(|&other| joined[other])
                    && (!order.is_empty() || start.is_none_or(|start| start == input))
            });
            let best = ready
                .map(|input| (self.estimate(input, &joined, rows), input))
                .reduce(|best, next| if next.0 < best.0 { next } else { best });
            let Some((estimate, input)) = best else { return (cost, order) };
            cost += estimate.cost;
            rows *= estimate.fan_out;
            joined[input] = true;
            order.push(input);
        }
    }

    fn estimate(&self, input: usize, joined: &[bool], rows: f64) -> Estimate {
        let ready = self.conditions.iter().zip(self.uses).filter(|(_, uses)| {
            uses.contains(&input) && uses.iter().all(|&other| other == input || joined[other])
        });
        let conditions: Vec<&Expr> = ready.map(|(condition, _)| condition).collect();
        let read = rows_read(&self.inputs[input], &conditions);
        let linked = conditions.iter().any(|test| equality(test, &self.writes[input]).is_some());
        if linked && read > ROWS_PER_KEY {
            return Estimate { multiplies: false, cost: read * HASH_COST + rows, fan_out: 2.0 };
        }
        let fan_out = (read / (1 + conditions.len()) as f64).max(1.0);
        Estimate { multiplies: !linked && read > 1.0, cost: rows * read, fan_out }
    }
}

/// How many rows one run of an input reads.
fn rows_read(mut node: &Node, conditions: &[&Expr]) -> f64 {
    loop {
        let size = match node {
            Node::Pipe(input, Step::Compute(_) | Step::Filter(_) | Step::Sort(_)) => {
                node = input;
                continue;
            }
            Node::LeftJoin(join) => {
                node = &join.left;
                continue;
            }
            _ if node.is_single() => return 1.0,
            Node::Values(_, rows) => return rows.len() as f64,
            Node::Table(scan) if scan.home != Home::Store => SMALL_TABLE_ROWS,
            Node::Virtual(scan) if scan.table.parameters().is_some() => SMALL_TABLE_ROWS,
            _ => TABLE_ROWS,
        };
        let rating = seek::rate(node, conditions);
        return match node {
            Node::Table(_) if rating.unique => 1.0,
            Node::Table(_) if rating.pinned > 0 => ROWS_PER_KEY,
            _ if rating.pinned > 0 || rating.bounded => size / 4.0,
            _ => size,
        };
    }
}
