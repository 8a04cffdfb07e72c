//! `GROUP BY` and aggregates.
//!
//! A select list is bound as if it were not grouped, with each aggregate set aside. Afterwards the
//! grouping expressions are looked for in it, and any column that is left over is an error.

use std::cell::RefCell;

use super::select::{Ordering, Stage};
use super::value::types_of;
use super::window::PendingWindow;
use super::{Binder, Scope, Typed};
use crate::exec::Direction;
use crate::plan::expr::{all_same, same_steps};
use crate::plan::{Aggregation, Expr, Key, Op, Slot, Slots, Step};
use crate::scalar::{self, Aggregate};
use crate::syntax::ast::{self, CallModifier, FunctionCall};
use crate::{Error, Result};

/// The aggregates and window functions met in one `SELECT`.
#[derive(Default)]
pub(super) struct Pending {
    pub(super) aggregates: Vec<PendingAggregate>,
    pub(super) windows: Vec<PendingWindow>,
}

pub(super) struct PendingAggregate {
    name: String,
    function: Aggregate,
    modifier: CallModifier,
    arguments: Vec<Typed>,
    within_group: Vec<Ordering>,
    result: Slot,
}

/// The slots of a grouped query that hold its grouping expressions.
pub(super) struct Groups(Vec<(Expr, Slot)>);

impl Binder<'_> {
    pub(super) fn aggregate_call(
        &mut self,
        name: &str,
        call: &FunctionCall,
        scope: Scope,
    ) -> Result<Typed> {
        let Some(pending) = scope.pending else {
            let text = format!("{name} can stand only in a select list, HAVING or ORDER BY.");
            return Err(Error::new(147, text));
        };
        let nested = RefCell::default();
        let inside = Scope { pending: Some(&nested), ..scope };
        let arguments = self.values(&call.arguments, inside)?;
        let within_group = self.orderings(&call.within_group, inside)?;
        check_arguments(name, &arguments, &nested.into_inner(), scope)?;
        let function = aggregate(name, call, &arguments)?;
        if call.modifier == CallModifier::Distinct {
            arguments.iter().try_for_each(|argument| scalar::check_comparable(argument.ty))?;
        }
        let ty = function.result();
        let aggregates = &mut pending.borrow_mut().aggregates;
        let known = aggregates.iter().find(|other| {
            (other.name.as_str(), other.modifier) == (name, call.modifier)
                && other.arguments.len() == arguments.len()
                && other
                    .arguments
                    .iter()
                    .zip(&arguments)
                    .all(|(a, b)| a.expr.same(&b.expr) && a.ty == b.ty)
                && other.within_group.is_empty()
                && within_group.is_empty()
        });
        let result = known.map(|known| known.result).unwrap_or_else(|| {
            let (name, modifier, result) = (name.to_owned(), call.modifier, self.slot());
            aggregates.push(PendingAggregate {
                name,
                function,
                modifier,
                arguments,
                within_group,
                result,
            });
            result
        });
        Ok(Typed::new(Expr::Slot(result), ty))
    }

    pub(super) fn grouping_keys(
        &mut self,
        written: &[ast::Expr],
        scope: Scope,
    ) -> Result<Vec<Typed>> {
        let nested = RefCell::<Pending>::default();
        let keys = self.values(written, Scope { pending: Some(&nested), ..scope })?;
        let nested = nested.into_inner();
        if !nested.aggregates.is_empty() || !nested.windows.is_empty() {
            return Err(Error::new(144, "GROUP BY cannot hold an aggregate or a window function."));
        }
        for key in &keys {
            scalar::check_comparable(key.ty)?;
            if !key.expr.reads(|slot| scope.column_in(slot).is_some()) {
                return Err(Error::new(
                    164,
                    "Each item of GROUP BY must name a column of its own query.",
                ));
            }
        }
        Ok(keys)
    }

    /// Groups the rows of `stage`.
    pub(super) fn group(
        &mut self,
        stage: &mut Stage,
        keys: Vec<Typed>,
        aggregates: Vec<PendingAggregate>,
    ) -> Result<Groups> {
        let slots: Vec<Key> =
            keys.iter().map(|key| self.key(stage, key, Direction::Forward)).collect();
        let (mut totals, mut order) = (Vec::new(), Vec::new());
        for aggregate in aggregates {
            let within = self.sort_keys(stage, &aggregate.within_group)?;
            if !within.is_empty() {
                if !order.is_empty() && order != within {
                    return Err(Error::new(
                        8711,
                        "The WITHIN GROUP orders of one query must be the same.",
                    ));
                }
                order = within;
            }
            let arguments =
                aggregate.arguments.iter().map(|value| self.key(stage, value, Direction::Forward));
            let arguments: Vec<Key> = arguments.collect();
            let first = arguments.first().copied();
            totals.push(Aggregation {
                function: aggregate.function,
                arguments: arguments.iter().map(|argument| argument.slot).collect(),
                distinct: first
                    .filter(|_| aggregate.modifier == CallModifier::Distinct)
                    .map(|key| key.collation),
                extreme: match aggregate.name.as_str() {
                    "MIN" => first,
                    "MAX" => first.map(|key| Key { direction: Direction::Backward, ..key }),
                    _ => None,
                },
                result: aggregate.result,
            });
        }
        let groups =
            keys.into_iter().zip(&slots).map(|(key, found)| (key.expr, found.slot)).collect();
        stage.apply(|node| node.sorted(order).then(Step::Group(slots, totals)));
        stage.forget();
        Ok(Groups(groups))
    }
}

/// Resolves an aggregate, with or without `OVER`.
pub(super) fn aggregate(name: &str, call: &FunctionCall, arguments: &[Typed]) -> Result<Aggregate> {
    if arguments.is_empty() && call.modifier != CallModifier::Star {
        return Err(Error::new(174, format!("{name} needs an argument.")));
    }
    if !call.within_group.is_empty() && name != "STRING_AGG" {
        return Err(Error::new(10757, format!("{name} takes no WITHIN GROUP clause.")));
    }
    Aggregate::new(name, &types_of(arguments))
}

fn check_arguments(name: &str, arguments: &[Typed], nested: &Pending, scope: Scope) -> Result<()> {
    if !nested.windows.is_empty() {
        return Err(Error::new(4109, format!("{name} cannot be applied to a window function.")));
    }
    let has_subquery = |value: &Typed| {
        value.expr.contains(&mut |expr| expr.subquery().is_some_and(|query| !query.is_list()))
    };
    if !nested.aggregates.is_empty() || arguments.iter().any(has_subquery) {
        return Err(Error::new(
            130,
            format!("{name} cannot be applied to an aggregate or a subquery."),
        ));
    }
    let reads = |test: &dyn Fn(Slot) -> bool| arguments.iter().any(|value| value.expr.reads(test));
    if reads(&|slot| scope.is_outer_column(slot)) && !reads(&|slot| scope.column_in(slot).is_some())
    {
        return Err(Error::unsupported(format_args!(
            "{name} over an outer query's rows inside a subquery"
        )));
    }
    Ok(())
}

impl Groups {
    /// Makes `expr` read the groups. `number` is the error for a column that is not grouped.
    pub(super) fn rewrite(&self, expr: &mut Expr, number: u32, scope: Scope) -> Result<()> {
        self.replace(expr);
        let mut read = Slots::new();
        expr.add_reads(&mut read);
        let mut ungrouped =
            read.into_iter().filter(|slot| self.0.iter().all(|group| group.1 != *slot));
        match ungrouped.find_map(|slot| scope.column_in(slot)) {
            Some(column) => Err(Error::new(
                number,
                format!(
                    "Column '{}' must be in the GROUP BY clause, or inside an aggregate.",
                    column.name
                ),
            )),
            None => Ok(()),
        }
    }

    fn replace(&self, expr: &mut Expr) {
        for (key, slot) in &self.0 {
            if expr.same(key) {
                *expr = Expr::Slot(*slot);
                return;
            }
            // `a + b` is a part of `a + b + c`, although it is no node of it.
            if let (
                Expr::Apply(Op::Chain(steps), operands),
                Expr::Apply(Op::Chain(key_steps), prefix),
            ) = (&mut *expr, key)
                && operands.get(..prefix.len()).is_some_and(|start| all_same(start, prefix))
                && same_steps(&steps[..key_steps.len()], key_steps)
            {
                steps.drain(..key_steps.len());
                operands.splice(..prefix.len(), [Expr::Slot(*slot)]);
            }
        }
        expr.operands_mut().iter_mut().for_each(|operand| self.replace(operand));
    }
}
