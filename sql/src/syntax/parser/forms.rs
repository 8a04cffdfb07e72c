//! Statements of a script that differ only in their literals share one tree, and so one plan.
//!
//! A statement's *form* is its tokens, with each literal reduced to its type. The first statement
//! of a form is parsed, and its literals are lifted out of the tree; the others are only compared.
//!
//! Invariant: a literal is lifted only from where it is stored, compared with a column or passed
//! to a function of `sys`. There its value decides neither the plan nor the type of a result. A
//! statement with a literal anywhere else is left as it is.

use std::sync::Arc;

use hashbrown::HashMap;
use rowtide::types::{Type, Value};

use super::Parser;
use super::scope::Owner;
use crate::syntax::ast::{
    Dml, Expr, Form, Insert, InsertSource, Literal, Query, QueryBody, SelectItem, StatementKind,
    UnaryOp,
};
use crate::syntax::lexer::Kind;
use crate::{Result, scalar};

/// A longer statement is a bulk insert, which gains nothing from a shared plan.
const MAX_TOKENS: usize = 8192;

/// No statement that is complete goes on with one of these.
const ENDS: [&str; 6] = [";", "SELECT", "INSERT", "UPDATE", "DELETE", "COMMIT"];

/// Bytes that UTF-8 does not use.
const AFTER_TOKEN: u8 = 0xFF;
const AFTER_VARIABLE: u8 = 0xFE;
const FOR_LITERAL: u8 = 0xFD;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Key {
    tokens: Vec<u8>,
    types: Vec<Type>,
    /// The number of its batch, if it names a variable: that means nothing in another.
    batch: Option<usize>,
}

/// The forms that a script has had so far.
#[derive(Default)]
pub(crate) struct Forms {
    known: HashMap<Key, Arc<Form>>,
    text_bytes: usize,
    batches: usize,
    /// Whether no batch follows, so that a lone statement has none to share its form with.
    is_last_batch: bool,
    /// That of the statement at hand.
    key: Key,
}

impl Forms {
    /// For a batch that is no part of a script.
    pub(crate) fn of_one_batch() -> Self {
        Self { is_last_batch: true, ..Self::default() }
    }

    /// About how long the text of all the forms is.
    pub(crate) fn text_bytes(&self) -> usize {
        self.text_bytes
    }
}

impl<'a> Parser<'a> {
    /// Has the statements of this batch share `forms`.
    pub(in crate::syntax) fn share(&mut self, forms: &'a mut Forms) {
        forms.batches += 1;
        self.forms = Some(forms);
    }

    /// A query or a change of rows, with its literals lifted if they can be.
    pub(super) fn dml_statement(&mut self) -> Result<StatementKind> {
        match self.forms.take_if(|_| self.scope.owner == Owner::Batch) {
            Some(forms) => {
                let statement = self.lifted_dml(forms);
                self.forms = Some(forms);
                statement
            }
            None => Ok(StatementKind::Dml(Box::new(self.dml()?))),
        }
    }

    fn lifted_dml(&mut self, forms: &mut Forms) -> Result<StatementKind> {
        let start = self.position;
        let literals = self.read_form(&mut forms.key, forms.batches);
        if let Some(literals) = &literals
            && let Some(form) = forms.known.get(&forms.key)
        {
            return Ok(StatementKind::Lifted(form.clone(), literals.clone()));
        }
        let end = std::mem::replace(&mut self.position, start);
        let mut dml = self.dml()?;
        if forms.is_last_batch && start == 0 && self.tokens.len() - end <= 1 {
            return Ok(StatementKind::Dml(Box::new(dml)));
        }
        let places = liftable(&mut dml);
        let is_whole = self.position == end && places.len() == forms.key.types.len();
        let Some(literals) = literals.filter(|_| is_whole) else {
            return Ok(StatementKind::Dml(Box::new(dml)));
        };
        for (number, (place, &ty)) in places.into_iter().zip(&forms.key.types).enumerate() {
            *place = Expr::Lifted(number, ty);
        }
        let form = Arc::new(Form { id: forms.known.len(), dml });
        forms.text_bytes += forms.key.tokens.len();
        forms.known.insert(forms.key.clone(), form.clone());
        Ok(StatementKind::Lifted(form, literals))
    }

    /// Passes over what may be one statement, and gives its literals if it has any and all are valid.
    fn read_form(&mut self, key: &mut Key, batch: usize) -> Option<Arc<[Value<'static>]>> {
        key.tokens.clear();
        key.types.clear();
        key.batch = None;
        let (start, mut values) = (self.position, Vec::new());
        while self.position - start < MAX_TOKENS {
            let token = self.peek();
            let is_fixed = matches!(token.kind, Kind::Reserved | Kind::Symbol);
            if self.at_end() || is_fixed && self.position > start && token.is_any(&ENDS) {
                return (!values.is_empty()).then(|| values.into());
            }
            if !is_fixed && let Some(literal) = self.literal() {
                let (value, ty) = scalar::literal(&literal).ok()?;
                values.push(value);
                key.types.push(of_any_length(ty.ty));
                key.tokens.push(FOR_LITERAL);
            } else {
                key.tokens.extend_from_slice(self.advance().text.as_bytes());
                if token.kind == Kind::Variable && self.is_declared(token.text) {
                    key.tokens.push(AFTER_VARIABLE);
                    key.batch = Some(batch);
                } else {
                    key.tokens.push(AFTER_TOKEN);
                }
            }
        }
        None
    }
}

/// The length of a text's type changes no conversion's result. A decimal's precision does.
fn of_any_length(ty: Type) -> Type {
    match ty {
        Type::VarChar(_) => Type::VarChar(8000),
        Type::NVarChar(_) => Type::NVarChar(4000),
        other => other,
    }
}

/// The literals that may be lifted, in the order of the text.
fn liftable(dml: &mut Dml) -> Vec<&mut Expr> {
    let mut found = Vec::new();
    let filter = match dml {
        Dml::Select(Query { body: QueryBody::Select(select), .. }) => {
            for item in &mut select.items {
                if let SelectItem::Value(Expr::Function(call), _) = item
                    && call.name.schema.as_ref().is_some_and(|of| of.eq_ignore_ascii_case("sys"))
                {
                    found.extend(call.arguments.iter_mut().filter_map(signed_literal));
                }
            }
            select.filter.as_mut()
        }
        Dml::Insert(Insert { source: InsertSource::Values(rows), .. }) => {
            found.extend(rows.iter_mut().flatten().filter_map(signed_literal));
            None
        }
        Dml::Update(update) => {
            let stored = update.assignments.iter_mut().filter(|set| set.variable.is_none());
            found.extend(stored.filter_map(|set| signed_literal(&mut set.value)));
            update.filter.as_mut()
        }
        Dml::Delete(delete) => delete.filter.as_mut(),
        _ => None,
    };
    let conditions = match filter {
        Some(Expr::And(conditions)) => &mut conditions[..],
        other => other.map(std::slice::from_mut).unwrap_or_default(),
    };
    for condition in conditions {
        if let Expr::Compare(left, _, right) = condition
            && matches!(**left, Expr::Column(_))
        {
            found.extend(signed_literal(right));
        }
    }
    found
}

/// `NULL` is a keyword, and stays a part of the form.
fn signed_literal(value: &mut Expr) -> Option<&mut Expr> {
    let unsigned = match value {
        Expr::Unary(UnaryOp::Minus, operand) => operand,
        other => other,
    };
    matches!(unsigned, Expr::Literal(literal) if *literal != Literal::Null).then_some(unsigned)
}
