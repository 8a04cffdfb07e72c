//! Parsed batches with their plans, and a session's cache of them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rowtide::types::Type;

use crate::plan::Plan;
use crate::scalar::{self, Length};
use crate::syntax::ast::{Batch, Form, ModuleBody, Parameter, VariableKind};
use crate::syntax::{self, DoubleQuotes, Forms, Source};
use crate::{Error, Result};

/// The cache starts afresh when it holds this many programs or this much text.
const CACHED_PROGRAMS: usize = 512;
const CACHED_TEXT_BYTES: usize = 1 << 20;

/// A script forgets its forms and their plans after the batch in which their text grows past this.
const FORM_TEXT_BYTES: usize = 256 << 10;

/// How many batches a client may hold through `sp_prepare`.
const MAX_HANDLES: usize = 32_768;

/// Where a statement keeps its last plan. Sessions may share it: each checks the plan before use.
pub(super) type PlanSlot = Mutex<Option<Arc<Plan>>>;

/// The slots of the forms of one [`Forms`], by their numbers.
type FormSlots = Arc<Mutex<Vec<Arc<PlanSlot>>>>;

/// What the batches of one script share.
#[derive(Default)]
pub(super) struct Script {
    forms: Forms,
    slots: FormSlots,
}

impl Script {
    pub(super) fn batch(&mut self, source: Source<'_>, declarations: &str) -> Result<Program> {
        if self.forms.text_bytes() > FORM_TEXT_BYTES {
            *self = Self::default();
        }
        let parameters = syntax::parse_parameters(declarations)?;
        let batch = source.parse(&parameters, &mut self.forms)?;
        Ok(Program {
            form_slots: self.slots.clone(),
            ..Program::new(batch, parameters, source.first_line)
        })
    }
}

pub(super) struct Program {
    pub batch: Batch,
    pub parameters: Vec<Parameter>,
    /// The type of each variable whose type is built in; the others need a catalog.
    pub types: Vec<Option<Type>>,
    /// The line of its script on which it starts.
    pub first_line: u32,
    plans: Vec<PlanSlot>,
    form_slots: FormSlots,
}

impl Program {
    pub(super) fn batch(source: Source<'_>, declarations: &str) -> Result<Self> {
        Script { forms: Forms::of_one_batch(), ..Script::default() }.batch(source, declarations)
    }

    /// No statements and no variables.
    pub(super) fn empty() -> Self {
        Self::new(Batch::default(), Vec::new(), 1)
    }

    fn procedure(definition: &str) -> Result<Self> {
        let module = Arc::unwrap_or_clone(syntax::parse_module(definition)?);
        match module.body {
            ModuleBody::Procedure(batch) => Ok(Self::new(batch, module.parameters, 1)),
            _ => Err(Error::new(
                2809,
                format!("{} is not a procedure, so EXEC cannot run it.", module.name),
            )),
        }
    }

    fn new(batch: Batch, parameters: Vec<Parameter>, first_line: u32) -> Self {
        let types = batch.variables.iter().map(|variable| match &variable.kind {
            VariableKind::Scalar(ty) => scalar::system_type(ty, Length::Declared).ok(),
            VariableKind::Table(_) | VariableKind::Cursor => None,
        });
        let plans = std::iter::repeat_with(PlanSlot::default).take(batch.statement_count).collect();
        Self {
            types: types.collect(),
            batch,
            parameters,
            first_line,
            plans,
            form_slots: Arc::default(),
        }
    }

    pub(super) fn plan_slot(&self, statement: usize) -> Option<&PlanSlot> {
        self.plans.get(statement)
    }

    pub(super) fn form_slot(&self, form: &Form) -> Arc<PlanSlot> {
        let mut slots = self.form_slots.lock();
        if slots.len() <= form.id {
            slots.resize_with(form.id + 1, Arc::default);
        }
        slots[form.id].clone()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Batch { text: String, declarations: String, nulls: Vec<String>, quotes: DoubleQuotes },
    Procedure(String),
}

/// The programs that a session has run, by their text, and those that its client has prepared.
#[derive(Default)]
pub(super) struct Programs {
    cached: HashMap<Key, Arc<Program>>,
    text_bytes: usize,
    handles: HashMap<i32, Arc<Program>>,
    last_handle: i32,
}

impl Programs {
    pub(super) fn batch(&mut self, source: Source<'_>, declarations: &str) -> Result<Arc<Program>> {
        let key = Key::Batch {
            text: source.text.to_owned(),
            declarations: declarations.to_owned(),
            nulls: source.nulls.to_vec(),
            quotes: source.quotes,
        };
        self.get(key, source.text.len() + declarations.len(), || {
            Program::batch(source, declarations)
        })
    }

    pub(super) fn procedure(&mut self, definition: &str) -> Result<Arc<Program>> {
        self.get(Key::Procedure(definition.to_owned()), definition.len(), || {
            Program::procedure(definition)
        })
    }

    fn get(
        &mut self,
        key: Key,
        bytes: usize,
        parse: impl FnOnce() -> Result<Program>,
    ) -> Result<Arc<Program>> {
        if let Some(program) = self.cached.get(&key) {
            return Ok(program.clone());
        }
        let program = Arc::new(parse()?);
        if bytes <= CACHED_TEXT_BYTES {
            if self.cached.len() == CACHED_PROGRAMS || self.text_bytes + bytes > CACHED_TEXT_BYTES {
                self.cached.clear();
                self.text_bytes = 0;
            }
            self.text_bytes += bytes;
            self.cached.insert(key, program.clone());
        }
        Ok(program)
    }

    pub(super) fn hold(&mut self, program: Arc<Program>) -> Result<i32> {
        let handle = self
            .last_handle
            .checked_add(1)
            .filter(|_| self.handles.len() < MAX_HANDLES)
            .ok_or_else(|| {
            Error::new(
                701,
                format!("A session can hold {MAX_HANDLES} prepared statements; unprepare some."),
            )
        })?;
        self.last_handle = handle;
        self.handles.insert(handle, program);
        Ok(handle)
    }

    pub(super) fn held(&self, handle: i32) -> Result<Arc<Program>> {
        self.handles.get(&handle).cloned().ok_or_else(|| no_such_handle(handle))
    }

    pub(super) fn release(&mut self, handle: i32) -> Result<()> {
        self.handles.remove(&handle).map(drop).ok_or_else(|| no_such_handle(handle))
    }

    pub(super) fn forget_handles(&mut self) {
        self.handles.clear();
    }
}

fn no_such_handle(handle: i32) -> Error {
    Error::new(8179, format!("There is no prepared statement with the handle {handle}."))
}
