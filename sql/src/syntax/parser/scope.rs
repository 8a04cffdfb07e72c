//! What a batch has declared so far: variables, labels, and the constructs around the cursor.
//!
//! A variable lives from its declaration to the end of its batch, whatever block declared it.

use std::collections::{HashMap, HashSet};

use super::Parser;
use crate::Result;
use crate::syntax::ast::{
    Batch, Parameter, Statement, StatementKind, Variable, VariableDecl, VariableKind,
};
use crate::syntax::lexer::Kind;

/// What the statements being parsed belong to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Owner {
    #[default]
    Batch,
    Procedure,
    Function,
}

#[derive(Default)]
pub(super) struct Scope {
    pub owner: Owner,
    pub open_loops: usize,
    pub open_catches: usize,
    /// Names that stand for `NULL`.
    pub nulls: Vec<String>,
    variables: Vec<VariableDecl>,
    slots: HashMap<String, usize>,
    statement_count: usize,
    labels: HashSet<String>,
    /// Each `GOTO` whose label no finished block has held, with the position of that name.
    jumps: Vec<(String, usize)>,
}

impl Scope {
    pub(super) fn with_nulls(nulls: &[String]) -> Self {
        Self { nulls: nulls.to_vec(), ..Self::default() }
    }

    pub(super) fn next_id(&mut self) -> usize {
        self.statement_count += 1;
        self.statement_count - 1
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.statement_count == 0 && self.variables.is_empty()
    }

    pub(super) fn pending_jumps(&self) -> usize {
        self.jumps.len()
    }

    /// Settles the jumps made inside a block, those from `first` on, that lead to its own labels.
    pub(super) fn settle_jumps(&mut self, first: usize, block: &[Statement]) {
        let inside = self.jumps.split_off(first);
        if !inside.is_empty() {
            let labels: HashSet<_> = block
                .iter()
                .filter_map(|statement| match &statement.kind {
                    StatementKind::Label(label) => Some(label),
                    _ => None,
                })
                .collect();
            self.jumps.extend(inside.into_iter().filter(|(label, _)| !labels.contains(label)));
        }
    }
}

impl Parser<'_> {
    pub(super) fn declare_parameters(&mut self, parameters: &[Parameter]) -> Result<()> {
        for parameter in parameters {
            self.declare(parameter.name.clone(), VariableKind::Scalar(parameter.ty.clone()))?;
        }
        Ok(())
    }

    pub(super) fn declare(&mut self, name: String, kind: VariableKind) -> Result<Variable> {
        let slot = self.scope.variables.len();
        let last = self.token_at(self.position.saturating_sub(1));
        if self.scope.slots.insert(name.to_lowercase(), slot).is_some() {
            let text =
                format!("The variable {name} is already declared in this batch or procedure");
            return Err(self.error_at(last, 134, text));
        }
        self.scope.variables.push(VariableDecl { name: name.clone(), kind, line: last.line });
        Ok(Variable { name, slot })
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.scope.slots.contains_key(&name.to_lowercase())
    }

    pub(super) fn at_variable(&self) -> bool {
        self.peek().kind == Kind::Variable
    }

    pub(super) fn variable_name(&mut self) -> Result<String> {
        if self.at_variable() { self.take_as_name() } else { Err(self.expected("a @variable")) }
    }

    pub(super) fn scalar_variable(&mut self) -> Result<Variable> {
        self.variable(137, "scalar", |kind| matches!(kind, VariableKind::Scalar(_)))
    }

    pub(super) fn table_variable(&mut self) -> Result<Variable> {
        self.variable(1087, "table", |kind| matches!(kind, VariableKind::Table(_)))
    }

    pub(super) fn cursor_variable(&mut self) -> Result<Variable> {
        self.variable(137, "cursor", |kind| matches!(kind, VariableKind::Cursor))
    }

    fn variable(
        &mut self,
        number: u32,
        sort: &str,
        suits: fn(&VariableKind) -> bool,
    ) -> Result<Variable> {
        let token = self.peek();
        let name = self.variable_name()?;
        let text = match self.scope.slots.get(&name.to_lowercase()) {
            Some(&slot) if suits(&self.scope.variables[slot].kind) => {
                return Ok(Variable { name, slot });
            }
            Some(_) => format!("{name} is not a {sort} variable"),
            None => format!(
                "Must declare the {sort} variable {name}; a variable lasts only until the next GO"
            ),
        };
        Err(self.error_at(token, number, text))
    }

    /// `name:`
    pub(super) fn label(&mut self) -> Result<StatementKind> {
        let token = self.peek();
        let label = self.name()?.to_lowercase();
        self.expect(":")?;
        if !self.scope.labels.insert(label.clone()) {
            return Err(self.error_at(
                token,
                132,
                format!("The label {} is already declared", token.text),
            ));
        }
        Ok(StatementKind::Label(label))
    }

    /// What follows `GOTO`.
    pub(super) fn jump(&mut self) -> Result<StatementKind> {
        let position = self.position;
        let label = self.name()?.to_lowercase();
        self.scope.jumps.push((label.clone(), position));
        Ok(StatementKind::Goto(label))
    }

    /// Ends the scope, and makes a batch of what it declared.
    pub(super) fn finish_scope(&mut self, statements: Vec<Statement>) -> Result<Batch> {
        let scope = std::mem::take(&mut self.scope);
        let Some((label, position)) = scope.jumps.first() else {
            return Ok(Batch {
                statements,
                variables: scope.variables,
                statement_count: scope.statement_count,
            });
        };
        let token = self.token_at(*position);
        Err(if scope.labels.contains(label) {
            self.unsupported_at(token, "GOTO into a block from outside it")
        } else {
            self.error_at(
                token,
                133,
                format!("GOTO names the label {}, which is not declared", token.text),
            )
        })
    }
}
