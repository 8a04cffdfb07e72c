//! Window functions.

use rowtide::types::{Type, Value};

use super::group::aggregate;
use super::select::{Ordering, Stage};
use super::{Binder, Scope, Typed};
use crate::exec::Direction;
use crate::plan::{Expr, Slot, Step, Window, WindowFunction};
use crate::scalar::{self, ExprType};
use crate::syntax::ast::{self, CallModifier, FrameBound, FrameUnit, FunctionCall, WindowFrame};
use crate::{Error, Result};

const MAX_WINDOWS: usize = 250;

/// A window function that waits for its query's rows to be grouped.
pub(super) struct PendingWindow {
    function: WindowFunction,
    arguments: Vec<Typed>,
    partition: Vec<Ordering>,
    order: Vec<Ordering>,
    frame: WindowFrame,
    result: Slot,
}

impl PendingWindow {
    pub(super) fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let keys = self.partition.iter_mut().chain(&mut self.order).map(|key| &mut key.value);
        self.arguments.iter_mut().chain(keys).map(|value| &mut value.expr)
    }
}

/// A function that exists only with `OVER`, and its least and most arguments.
fn analytic(name: &str) -> Option<(WindowFunction, usize, usize)> {
    Some(match name {
        "ROW_NUMBER" => (WindowFunction::RowNumber, 0, 0),
        "RANK" => (WindowFunction::Rank, 0, 0),
        "DENSE_RANK" => (WindowFunction::DenseRank, 0, 0),
        "PERCENT_RANK" => (WindowFunction::PercentRank, 0, 0),
        "CUME_DIST" => (WindowFunction::CumeDist, 0, 0),
        "NTILE" => (WindowFunction::Ntile, 1, 1),
        "LAG" => (WindowFunction::Shift(Direction::Backward), 1, 3),
        "LEAD" => (WindowFunction::Shift(Direction::Forward), 1, 3),
        "FIRST_VALUE" => (WindowFunction::FirstValue, 1, 1),
        "LAST_VALUE" => (WindowFunction::LastValue, 1, 1),
        _ => return None,
    })
}

pub(super) fn is_window_function(name: &str) -> bool {
    analytic(name).is_some()
}

impl Binder<'_> {
    pub(super) fn window_call(
        &mut self,
        name: &str,
        call: &FunctionCall,
        over: &ast::Window,
        scope: Scope,
    ) -> Result<Typed> {
        let Some(pending) = scope.pending else {
            return Err(Error::new(
                4108,
                "A window function can stand only in a select list or ORDER BY.",
            ));
        };
        let met = pending.borrow().windows.len();
        let mut arguments = self.values(&call.arguments, scope)?;
        let partition = self.values(&over.partition_by, scope)?.into_iter();
        let partition =
            partition.map(|value| Ordering { value, direction: Direction::Forward }).collect();
        let order = self.orderings(&over.order_by, scope)?;
        if pending.borrow().windows.len() > met {
            return Err(Error::new(4109, "A window function cannot stand inside another."));
        }
        if met == MAX_WINDOWS {
            return Err(Error::new(
                8623,
                format!("One SELECT has at most {MAX_WINDOWS} window functions."),
            ));
        }
        let function = resolve(name, call, over, &arguments)?;
        let ty = settle_arguments(&function, &mut arguments)?;
        let (frame, result) = (frame(over)?, self.slot());
        let window = PendingWindow { function, arguments, partition, order, frame, result };
        pending.borrow_mut().windows.push(window);
        Ok(Typed::new(Expr::Slot(result), ty))
    }

    /// Computes a window function over the rows of `stage`.
    pub(super) fn window(&mut self, stage: &mut Stage, window: PendingWindow) -> Result<()> {
        let PendingWindow { function, arguments, partition, order, frame, result } = window;
        let arguments =
            arguments.iter().map(|value| self.key(stage, value, Direction::Forward).slot).collect();
        let (partition, order) =
            (self.sort_keys(stage, &partition)?, self.sort_keys(stage, &order)?);
        let keys = partition.iter().chain(&order).copied().collect();
        let window =
            Window { function, arguments, partition, order, frame, result, saved: Vec::new() };
        stage.apply(|node| node.sorted(keys).then(Step::Window(Box::new(window))));
        Ok(())
    }
}

fn resolve(
    name: &str,
    call: &FunctionCall,
    over: &ast::Window,
    arguments: &[Typed],
) -> Result<WindowFunction> {
    if call.modifier == CallModifier::Distinct {
        return Err(Error::new(10759, "DISTINCT cannot be used with OVER."));
    }
    if scalar::is_aggregate(name) && name != "STRING_AGG" {
        return Ok(WindowFunction::Aggregate(aggregate(name, call, arguments)?));
    }
    let Some((function, least, most)) = analytic(name).filter(|_| call.name.is_bare()) else {
        return Err(Error::unsupported(format_args!("{} as a window function", call.name)));
    };
    if !(least..=most).contains(&arguments.len()) {
        return Err(Error::new(4114, format!("{name} takes from {least} to {most} argument(s).")));
    }
    if over.order_by.is_empty() {
        return Err(Error::new(4112, format!("{name} needs an ORDER BY in its OVER clause.")));
    }
    if over.frame.is_some()
        && !matches!(function, WindowFunction::FirstValue | WindowFunction::LastValue)
    {
        return Err(Error::new(10752, format!("{name} takes no window frame.")));
    }
    Ok(function)
}

/// Converts the arguments, adds those that were left out, and gives the result's type.
fn settle_arguments(function: &WindowFunction, arguments: &mut Vec<Typed>) -> Result<ExprType> {
    let count = ExprType::of(Type::BigInt);
    let own = arguments.first().map_or(count, |value| value.ty);
    let mut convert = |place: usize, ty: ExprType, default: Value<'static>| -> Result<()> {
        match arguments.get_mut(place) {
            Some(value) => *value = Typed::new(value.clone().into_type(ty.ty)?, ty),
            None => arguments.push(Typed::new(Expr::Constant(default), ty)),
        }
        Ok(())
    };
    Ok(match function {
        WindowFunction::RowNumber | WindowFunction::Rank | WindowFunction::DenseRank => count,
        WindowFunction::PercentRank | WindowFunction::CumeDist => ExprType::of(Type::Float),
        WindowFunction::Ntile => convert(0, count, Value::Null).map(|()| count)?,
        WindowFunction::Shift(_) => {
            convert(1, count, Value::Int(1))?;
            convert(2, own, Value::Null).map(|()| own)?
        }
        WindowFunction::FirstValue | WindowFunction::LastValue => own,
        WindowFunction::Aggregate(aggregate) => aggregate.result(),
    })
}

fn frame(over: &ast::Window) -> Result<WindowFrame> {
    let Some(frame) = over.frame else {
        let (start, end) = (FrameBound::UnboundedPreceding, FrameBound::CurrentRow);
        return Ok(WindowFrame { unit: FrameUnit::Range, start, end });
    };
    let counts = |bound| matches!(bound, FrameBound::Preceding(_) | FrameBound::Following(_));
    if over.order_by.is_empty() {
        Err(Error::new(10756, "A window frame needs an ORDER BY."))
    } else if frame.unit == FrameUnit::Range && (counts(frame.start) || counts(frame.end)) {
        Err(Error::new(4194, "RANGE takes only UNBOUNDED and CURRENT ROW as bounds; use ROWS."))
    } else {
        Ok(frame)
    }
}
