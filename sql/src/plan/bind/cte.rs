//! Common table expressions, plain and recursive.

use std::cell::Cell;

use super::query::{Rows, Tail, check_width};
use super::scope::same_name;
use super::{Binder, Relation, Scope};
use crate::plan::{Member, Node, Recursion, Step};
use crate::syntax::ast::{Cte, JoinKind, QueryBody, SetOp, TableName, TableSource, With};
use crate::{Error, Result};

/// The common table expressions that can be named.
pub(super) struct Ctes<'a> {
    defined: &'a [Cte],
    /// The scope in which they were defined.
    around: Scope<'a>,
    /// Inside a recursive member: the row that it is run for, and how often it has been named.
    working: Option<(&'a Relation, &'a Cell<usize>)>,
}

impl Binder<'_> {
    pub(super) fn with_ctes<T>(
        &mut self,
        With { ctes: defined, max_recursion }: &With,
        scope: Scope,
        bind: impl FnOnce(&mut Self, Scope) -> Result<T>,
    ) -> Result<T> {
        for (place, cte) in defined.iter().enumerate() {
            if defined[..place].iter().any(|other| same_name(&other.name, &cte.name)) {
                return Err(Error::new(239, format!("WITH defines '{}' twice.", cte.name)));
            }
        }
        let ctes = Ctes { defined, around: scope, working: None };
        let outer = self.max_recursion;
        self.max_recursion = max_recursion.unwrap_or(outer);
        let bound = bind(
            self,
            if defined.is_empty() { scope } else { Scope { ctes: Some(&ctes), ..scope } },
        );
        self.max_recursion = outer;
        bound
    }

    /// Binds a use of the common table expression `name`, if there is one.
    pub(super) fn cte(&mut self, name: &str, scope: Scope) -> Result<Option<(Node, Relation)>> {
        for ctes in std::iter::successors(scope.ctes, |ctes| ctes.around.ctes) {
            if let Some((row, uses)) = ctes.working
                && row.name.as_ref().is_some_and(|own| same_name(&own.name, name))
            {
                uses.set(uses.get() + 1);
                return Ok(Some((Node::Single, row.clone())));
            }
            if let Some(place) = ctes.defined.iter().position(|cte| same_name(&cte.name, name)) {
                let earlier =
                    Ctes { defined: &ctes.defined[..place], around: ctes.around, working: None };
                let (node, relation) = self.expand(&ctes.defined[place], &earlier)?;
                let object = Some(rowtide::TableName::new("", "", &ctes.defined[place].name));
                return Ok(Some((node, Relation { object, ..relation })));
            }
        }
        Ok(None)
    }

    fn expand(&mut self, cte: &Cte, earlier: &Ctes) -> Result<(Node, Relation)> {
        let (name, first) = (cte.name.as_str(), self.program.slots);
        let scope = Scope { ctes: Some(earlier), ..earlier.around };
        if !mentions(&cte.query.body, name) {
            let rows = self.nested_query(&cte.query, scope)?;
            return self.relation(rows, name, &cte.columns, first);
        }
        let (anchors, steps) = parts(cte)?;
        let anchor = self.set_operations(anchors.into_iter(), scope)?;
        let (node, mut working) = self.relation(anchor, name, &cte.columns, first)?;
        working.make_nullable();
        let slots = |relation: &Relation| {
            relation.columns.iter().map(|column| column.slot).collect::<Vec<_>>()
        };
        let anchor = Member { op: SetOp::UnionAll, node, columns: slots(&working) };
        working.columns.iter_mut().for_each(|column| column.slot = self.slot());
        let steps =
            steps.into_iter().map(|step| self.recursive_member(name, step, &working, earlier));
        let steps = steps.collect::<Result<_>>()?;

        let mut result = working.clone();
        result.columns.iter_mut().for_each(|column| column.slot = self.slot());
        let max_depth = Some(self.max_recursion).filter(|depth| *depth > 0);
        let recursion = Recursion {
            anchor,
            steps,
            working: slots(&working),
            columns: slots(&result),
            max_depth,
        };
        Ok((Node::Recursion(Box::new(recursion)), result))
    }

    fn recursive_member(
        &mut self,
        name: &str,
        body: &QueryBody,
        working: &Relation,
        earlier: &Ctes,
    ) -> Result<Member> {
        let (uses, first) = (Cell::new(0), self.program.slots);
        let ctes = Ctes { working: Some((working, &uses)), ..*earlier };
        let rows =
            self.body(body, Tail::default(), &[], Scope { ctes: Some(&ctes), ..earlier.around })?;
        if uses.get() > 1 {
            return Err(Error::new(
                253,
                format!("A recursive member of '{name}' names it more than once."),
            ));
        }
        check_recursive_member(name, body, &rows)?;
        check_width(&rows, working.columns.len())?;
        for ((_, value), column) in rows.items.iter().zip(&working.columns) {
            if value.ty.ty != column.ty.ty && !value.ty.is_null_literal() {
                let text = format!(
                    "Column '{}' of '{name}' is {} in the anchor and {} in the recursive member. Cast one.",
                    column.name, column.ty.ty, value.ty.ty
                );
                return Err(Error::new(240, text));
            }
        }
        let types: Vec<_> = working.columns.iter().map(|column| column.ty).collect();
        self.member(SetOp::UnionAll, rows, &types, first)
    }
}

type Anchors<'q> = Vec<(SetOp, &'q QueryBody)>;

/// The anchors and the recursive members of a definition.
fn parts(cte: &Cte) -> Result<(Anchors<'_>, Vec<&QueryBody>)> {
    let name = &cte.name;
    let no_union =
        || Error::new(252, format!("'{name}' names itself, so UNION ALL must join its members."));
    let QueryBody::Chain(head, rest) = &cte.query.body else { return Err(no_union()) };
    let members =
        [(SetOp::UnionAll, &**head)].into_iter().chain(rest.iter().map(|(op, body)| (*op, body)));
    let (steps, anchors): (Vec<_>, Vec<_>) = members.partition(|(_, body)| mentions(body, name));
    if mentions(head, name) {
        return Err(Error::new(
            246,
            format!("'{name}' must begin with a member that does not name it."),
        ));
    }
    if steps.iter().any(|(op, _)| *op != SetOp::UnionAll) {
        return Err(no_union());
    }
    if !cte.query.order_by.is_empty() {
        return Err(Error::new(1033, format!("The recursive '{name}' cannot have an ORDER BY.")));
    }
    Ok((anchors, steps.into_iter().map(|(_, body)| body).collect()))
}

/// A recursive member runs for one row at a time, so what works on many rows would mislead.
fn check_recursive_member(name: &str, body: &QueryBody, rows: &Rows) -> Result<()> {
    let QueryBody::Select(select) = body else { return Ok(()) };
    let outer_join = matches!(&select.from, Some(TableSource::Joined(_, joins))
        if joins.iter().any(|join| matches!(join.kind, JoinKind::Left | JoinKind::Right | JoinKind::Full)));
    let mut node = &rows.node;
    while let Node::Pipe(input, Step::Compute(_) | Step::Filter(_)) = node {
        node = input;
    }
    let (number, what) = match node {
        Node::Pipe(_, Step::Distinct(_)) => (460, "DISTINCT"),
        Node::Pipe(_, Step::Limit(_)) if select.top.is_some() => (461, "TOP"),
        Node::Pipe(_, Step::Group(..)) => (467, "grouping"),
        _ if outer_join => (462, "an outer join"),
        _ => return Ok(()),
    };
    Err(Error::new(number, format!("The recursive member of '{name}' cannot use {what}.")))
}

/// Whether a `FROM` clause of the query names the table `name`.
fn mentions(body: &QueryBody, name: &str) -> bool {
    fn in_source(source: &TableSource, name: &str) -> bool {
        match source {
            TableSource::Table(table, _) => {
                matches!(&table.name, TableName::Object(own) if own.is_bare() && same_name(&own.name, name))
            }
            TableSource::Derived(query, _) => mentions(&query.body, name),
            TableSource::Joined(first, joins) => {
                in_source(first, name) || joins.iter().any(|join| in_source(&join.source, name))
            }
            TableSource::Function(..) | TableSource::Values(..) => false,
        }
    }
    match body {
        QueryBody::Select(select) => select.from.as_ref().is_some_and(|from| in_source(from, name)),
        QueryBody::Chain(head, rest) => {
            mentions(head, name) || rest.iter().any(|(_, body)| mentions(body, name))
        }
        QueryBody::Nested(query) | QueryBody::Xml(query, _) => mentions(&query.body, name),
    }
}
