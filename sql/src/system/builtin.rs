//! Declaring the scalar functions that read the catalog.

use std::sync::Arc;

use rowtide::types::{Type, Value};

use super::rowset::fit;
use super::{Inquiry, Viewer};
use crate::exec::{ContextFunction, Lookup};
use crate::{Error, Result};

type Answer = fn(&Inquiry<'_>) -> Result<Value<'static>>;

#[derive(Clone, Copy)]
pub(crate) struct Builtin {
    pub name: &'static str,
    parameters: &'static [Type],
    /// How many of the last parameters may be left out.
    optional: usize,
    result: Type,
    answer: Answer,
}

impl Builtin {
    pub(crate) const fn new(
        name: &'static str,
        parameters: &'static [Type],
        result: Type,
        answer: Answer,
    ) -> Self {
        Self { name, parameters, optional: 0, result, answer }
    }

    /// Lets a call leave out the last `count` arguments.
    pub(super) const fn optional(self, count: usize) -> Self {
        Self { optional: count, ..self }
    }

    pub(super) fn bind(self, viewer: Viewer, arguments: usize) -> Result<Arc<dyn ContextFunction>> {
        let (least, most) = (self.parameters.len() - self.optional, self.parameters.len());
        let count = if least == most { most.to_string() } else { format!("{least} to {most}") };
        match self.parameters.get(..arguments).filter(|_| arguments >= least) {
            Some(parameters) => Ok(Arc::new(Bound(Self { parameters, ..self }, viewer))),
            None => Err(Error::new(174, format!("{} takes {count} argument(s).", self.name))),
        }
    }
}

struct Bound(Builtin, Viewer);

impl ContextFunction for Bound {
    fn parameters(&self) -> &[Type] {
        self.0.parameters
    }

    fn result_type(&self) -> Type {
        self.0.result
    }

    fn call(&self, lookup: &Lookup<'_>, arguments: &[Value<'_>]) -> Result<Value<'static>> {
        let Self(builtin, viewer) = self;
        fit((builtin.answer)(&viewer.inquire(lookup, arguments)?)?, builtin.result)
    }
}
