//! Planning a statement or an expression, and running it on the storage that it needs.

use std::sync::Arc;

use rowtide::Catalog;
use rowtide::types::{Type, Value};

use super::Run;
use crate::Result;
use crate::exec::{Access, Catalogs, Home, Homes, Host, Need, Storage};
use crate::plan::Plan;
use crate::scalar;
use crate::session::State;
use crate::session::output::Output;
use crate::session::program::PlanSlot;
use crate::session::transactions::Needs;
use crate::syntax::ast::Expr;

pub(super) fn borrowed(catalogs: &Homes<Option<Arc<Catalog>>>) -> Catalogs<'_> {
    Homes {
        store: catalogs.store.as_ref(),
        temporary: catalogs.temporary.as_ref(),
        variable: catalogs.variable.as_ref(),
    }
}

impl Run<'_> {
    /// Runs the plan in `slot`, first making it with `bind` if it is missing or stale.
    pub(super) fn with_plan<T>(
        &mut self,
        slot: Option<&PlanSlot>,
        bind: impl Fn(&State, Catalogs<'_>) -> Result<Plan>,
        mut run: impl FnMut(&Plan, &State, Storage<'_>, &mut Output<'_>) -> Result<T>,
    ) -> Result<(T, Arc<Plan>)> {
        self.transactions.refresh(self.state)?;
        loop {
            let kept = slot.and_then(|slot| slot.lock().clone());
            // One look at the store gives a query both its catalog and its rows.
            let reads = kept.as_ref().is_some_and(|plan| plan.needs(Home::Store) == Need::Read);
            let snapshot =
                (reads && self.state.transaction_count == 0).then(|| self.state.store.snapshot());
            let store = match &snapshot {
                Some(snapshot) => snapshot.catalog(),
                None => &self.transactions.store_catalog(self.state),
            };
            let locals = self.transactions.local_catalogs();
            let catalogs = Homes { store: Some(store), ..borrowed(&locals) };
            let plan = match kept.filter(|plan| plan.is_current(self.state, catalogs)) {
                Some(plan) => plan,
                None => {
                    let plan = Arc::new(bind(self.state, catalogs)?);
                    slot.into_iter().for_each(|slot| *slot.lock() = Some(plan.clone()));
                    plan
                }
            };
            let homes = Homes {
                store: plan.needs(Home::Store),
                temporary: plan.needs(Home::Temporary),
                variable: plan.needs(Home::Variable),
            };
            if homes.store != Need::Nothing || homes.temporary != Need::Nothing {
                self.begin_implicitly();
            }
            let (state, output) = (&*self.state, &mut self.output);
            let outcome = self.transactions.statement(
                state,
                Needs { homes, locks: plan.locks(), snapshot: snapshot.as_ref() },
                |storage| {
                    // Another session may have changed the catalog since it was read for planning.
                    let seen = match &storage.store {
                        Access::Unused => None,
                        Access::Read(snapshot) => Some(snapshot.catalog()),
                        Access::Write(tx) => Some(tx.catalog()),
                    };
                    if seen.is_some_and(|seen| seen.version() != store.version()) {
                        return Ok(None);
                    }
                    run(&plan, state, storage, output).map(Some)
                },
            )?;
            if let Some(value) = outcome {
                return Ok((value, plan));
            }
            self.state.check_cancelled()?;
        }
    }

    pub(super) fn test(&mut self, slot: Option<&PlanSlot>, condition: &Expr) -> Result<bool> {
        let bind =
            |state: &State, catalogs: Catalogs<'_>| Plan::condition(condition, state, catalogs);
        Ok(self.with_plan(slot, bind, |plan, state, storage, _| plan.test(state, storage))?.0)
    }

    /// The value of an expression, converted to `ty`.
    pub(super) fn value_as(
        &mut self,
        slot: Option<&PlanSlot>,
        value: &Expr,
        ty: Type,
    ) -> Result<Value<'static>> {
        Ok(self.evaluate(slot, value, Some(ty))?.0)
    }

    /// The value of an expression, and its own type.
    pub(super) fn value(
        &mut self,
        slot: Option<&PlanSlot>,
        value: &Expr,
    ) -> Result<(Value<'static>, Type)> {
        match value {
            Expr::Literal(literal) => scalar::literal(literal).map(|(value, ty)| (value, ty.ty)),
            Expr::Variable(variable) => Ok((
                self.state.variable(variable.slot).clone(),
                self.state.variable_type(variable.slot)?,
            )),
            _ => self.evaluate(slot, value, None),
        }
    }

    fn evaluate(
        &mut self,
        slot: Option<&PlanSlot>,
        value: &Expr,
        to: Option<Type>,
    ) -> Result<(Value<'static>, Type)> {
        let bind =
            |state: &State, catalogs: Catalogs<'_>| Plan::expression(value, to, state, catalogs);
        let (value, plan) =
            self.with_plan(slot, bind, |plan, state, storage, _| plan.evaluate(state, storage))?;
        Ok((value, plan.result_type().unwrap_or(Type::Int)))
    }

    pub(super) fn text(&mut self, value: &Expr) -> Result<Option<String>> {
        Ok(self.value_as(None, value, Type::Text)?.as_text().map(str::to_owned))
    }

    pub(super) fn integer(&mut self, value: &Expr) -> Result<Option<i64>> {
        Ok(self.value_as(None, value, Type::BigInt)?.as_int())
    }
}
