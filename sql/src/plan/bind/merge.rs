//! `MERGE`: a join of source and target, and a change for each kind of pair.

use rowtide::types::Value;

use super::change::Given;
use super::from::add_relation;
use super::statement::Bound;
use super::target::Target;
use super::write::Draft;
use super::{Binder, Relation, Scope};
use crate::plan::{Change, Expr, Op, Repeats};
use crate::syntax::ast::{self, MergeAction, MergeMatch};
use crate::{Error, Result};

impl Binder<'_> {
    pub(super) fn merge(&mut self, merge: &ast::Merge, scope: Scope) -> Result<Bound> {
        check_clauses(&merge.clauses)?;
        let has = |when| merge.clauses.iter().any(|clause| clause.when == when);
        let (lacks_source, lacks_target) =
            (has(MergeMatch::NotMatchedBySource), has(MergeMatch::NotMatchedByTarget));
        let (stored, mut relation) = self.table(&merge.target, scope)?;
        if let Some(alias) = &merge.alias {
            relation = relation.called(alias);
        }
        let target = self.target(relation.clone(), None)?;
        let source = self.source(&merge.source, scope)?;
        let mut relations = vec![relation];
        source
            .relations
            .into_iter()
            .try_for_each(|relation| add_relation(&mut relations, relation))?;
        relations[1..].iter_mut().filter(|_| lacks_source).for_each(Relation::make_nullable);
        let on = vec![self.condition(&merge.on, scope.over(&relations))?];

        // An outer join leaves this NULL, as it does the target's locator.
        let has_source = self.slot();
        let source = source.node.computing(has_source, Expr::Constant(Value::Bit(true)));
        let input = match (lacks_source, lacks_target) {
            (false, false) => source.times(stored).filtered(on),
            (false, true) => source.left_join(stored, on),
            (true, false) => stored.left_join(source, on),
            (true, true) => stored.full_join(source, on),
        };
        let mut changes = Vec::new();
        for clause in &merge.clauses {
            let (locator, has_source) = (Expr::Slot(target.locator()), Expr::Slot(has_source));
            let (visible, mut tests) = match clause.when {
                MergeMatch::Matched if lacks_source => {
                    (&relations[..], vec![locator.not_null(), has_source])
                }
                MergeMatch::Matched => (&relations[..], vec![locator.not_null()]),
                MergeMatch::NotMatchedByTarget => {
                    (&relations[1..], vec![locator.under(Op::IsNull)])
                }
                MergeMatch::NotMatchedBySource => {
                    (&relations[..1], vec![has_source.under(Op::IsNull)])
                }
            };
            tests.extend(self.conditions(clause.condition.as_ref(), scope.over(visible))?);
            let change = self.merge_action(&target, &clause.action, scope.over(visible))?;
            changes.push(Change { condition: Some(Expr::Apply(Op::And, tests)), ..change });
        }
        let (supplied, top, shadows) = Default::default();
        let draft = Draft {
            verb: "MERGE",
            target,
            input,
            supplied,
            changes,
            repeats: Repeats::Refused,
            top,
            shadows,
        };
        self.write(draft, merge.top.as_ref(), &merge.outputs, scope.over(&relations[1..]))
    }

    fn merge_action(
        &mut self,
        target: &Target,
        action: &MergeAction,
        scope: Scope,
    ) -> Result<Change> {
        match action {
            MergeAction::Insert(names, written) => {
                let positions = self.insert_columns(target, names, written.len(), Given::Values)?;
                let given = positions.into_iter().zip(written);
                let given = given.map(|(place, expr)| {
                    Ok((place, self.column_value(target, place, expr, scope)?))
                });
                let given = given.collect::<Result<_>>()?;
                self.insertion(target, given, scope)
            }
            MergeAction::Update(assignments)
                if assignments.iter().any(|set| set.variable.is_some()) =>
            {
                Err(Error::unsupported("assigning a variable in MERGE"))
            }
            MergeAction::Update(assignments) => self.updating(target, assignments, scope),
            MergeAction::Delete => self.deletion(target, scope),
        }
    }
}

fn check_clauses(clauses: &[ast::MergeClause]) -> Result<()> {
    for (place, clause) in clauses.iter().enumerate() {
        for earlier in clauses[..place].iter().filter(|earlier| earlier.when == clause.when) {
            if std::mem::discriminant(&earlier.action) == std::mem::discriminant(&clause.action) {
                return Err(Error::new(
                    10714,
                    "A MERGE takes each action at most once for each kind of WHEN.",
                ));
            }
            if earlier.condition.is_none() {
                return Err(Error::new(
                    5324,
                    "Of two WHEN clauses of one kind, the first needs a condition.",
                ));
            }
        }
    }
    Ok(())
}
