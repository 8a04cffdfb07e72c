//! `MERGE`: a join of source and target, and a change for each kind of pair.

use rowtide::types::{Type, Value};

use super::change::Given;
use super::draft::{Draft, Pairing};
use super::from::add_relation;
use super::statement::Bound;
use super::target::Target;
use super::{Binder, Relation, Scope};
use crate::exec::Direction;
use crate::plan::optimize::is_unique;
use crate::plan::{Change, Expr, Key, Node, Op, Repeats, Slots, Verb};
use crate::syntax::ast::{self, CompareOp, MergeAction, MergeMatch};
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
        let on = self.condition(&merge.on, scope.over(&relations))?.into_conjuncts();
        let (columns, keys) = links(&on, &target, &source.node.writes());
        let is_one_to_one = matches!(stored, Node::Table(_)) && is_unique(&source.node, &keys);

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
            let (visible, mut conditions) = match clause.when {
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
            conditions.extend(self.conditions(clause.condition.as_ref(), scope.over(visible))?);
            let change = self.merge_action(&target, &clause.action, scope.over(visible))?;
            changes.push(Change { conditions, ..change });
        }
        let is_apart = is_one_to_one
            && columns
                .iter()
                .zip(&keys)
                .all(|(&column, key)| keeps_link(&changes, &target, column, key));
        let draft = Draft {
            pairing: Some(if is_apart { Pairing::Apart } else { Pairing::MayMeet }),
            repeats: if is_one_to_one { Repeats::Impossible } else { Repeats::Refused },
            ..Draft::new(target, input, changes)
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

/// The columns of the target that `on` equates with columns of the source, and those columns. If
/// the source is unique in them, no stored row is matched twice.
fn links(on: &[Expr], target: &Target, source: &Slots) -> (Vec<usize>, Vec<Key>) {
    let link = |sides| match sides {
        (&Expr::Slot(own), CompareOp::Eq, &Expr::Slot(slot), collation)
            if target.old.contains(&own) && source.contains(&slot) =>
        {
            Some((own - target.old.start, Key { slot, collation, direction: Direction::Forward }))
        }
        _ => None,
    };
    on.iter().flat_map(Expr::as_comparisons).filter_map(link).unzip()
}

/// Whether every row that is written has, in `column`, what it had or else its source row's `key`.
fn keeps_link(changes: &[Change], target: &Target, column: usize, key: &Key) -> bool {
    let definition = target.definition(column);
    let is_stored = definition.computed.is_none() && definition.ty != Type::RowVersion;
    let copies_key = |(position, value): &(usize, Expr)| {
        *position == column && value.same(&Expr::Slot(key.slot))
    };
    is_stored
        && changes.iter().all(|change| match change.verb {
            Verb::Insert => change.values.iter().any(copies_key),
            Verb::Update | Verb::Delete => !change.updates(column, target.new.start),
        })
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
