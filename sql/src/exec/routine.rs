//! Runs users' scalar functions.

use rowtide::types::Value;

use super::frame::Frame;
use super::run::Run;
use crate::plan::{Expr, Instruction, MAX_MODULE_DEPTH, Routine};
use crate::stack::deeper;
use crate::{Error, Result};

/// How a list of instructions ended.
enum Ending {
    Done,
    Break,
    Continue,
    Return(Value<'static>),
}

impl Run<'_> {
    pub(super) fn call_routine(
        &self,
        place: usize,
        arguments: &[Expr],
        caller: &Frame,
    ) -> Result<Value<'static>> {
        let (routine, depth) = (&self.setting.program.routines[place], self.calls.get());
        if depth == MAX_MODULE_DEPTH {
            return Err(Error::new(
                217,
                format!("Function calls are nested more than {MAX_MODULE_DEPTH} deep."),
            ));
        }
        let mut frame = Frame::new(routine.frame.clone());
        for (slot, argument) in routine.frame.clone().zip(arguments) {
            frame.set(slot, self.eval(argument, caller)?.into_owned());
        }
        self.calls.set(depth + 1);
        let ending = self.perform(&routine.body, routine, &mut frame);
        self.calls.set(depth);
        Ok(match ending.map_err(|error| error.in_procedure(&routine.name))? {
            Ending::Return(value) => value,
            _ => Value::Null,
        })
    }

    fn perform(
        &self,
        instructions: &[Instruction],
        routine: &Routine,
        frame: &mut Frame,
    ) -> Result<Ending> {
        for instruction in instructions {
            self.step()?;
            frame.set(routine.turn, self.steps.get().into());
            match deeper(|| self.perform_one(instruction, routine, frame))? {
                Ending::Done => {}
                other => return Ok(other),
            }
        }
        Ok(Ending::Done)
    }

    fn perform_one(
        &self,
        instruction: &Instruction,
        routine: &Routine,
        frame: &mut Frame,
    ) -> Result<Ending> {
        match instruction {
            Instruction::Set(variable, value) => {
                let value = self.eval(value, frame)?.into_owned();
                frame.set(routine.frame.start + variable, value);
            }
            Instruction::Select(assign) => {
                self.assign(assign, None, frame)?;
                for (variable, value) in frame.take_variables(&assign.shadows) {
                    frame.set(routine.frame.start + variable, value);
                }
            }
            Instruction::If(branches) => {
                for (condition, body) in branches {
                    if self.all_hold(condition.as_slice(), frame)? {
                        return self.perform(body, routine, frame);
                    }
                }
            }
            Instruction::While(condition, body) => {
                while self.truth(condition, frame)? == Some(true) {
                    match self.perform(body, routine, frame)? {
                        Ending::Done | Ending::Continue => {}
                        Ending::Break => break,
                        returned @ Ending::Return(_) => return Ok(returned),
                    }
                }
            }
            Instruction::Break => return Ok(Ending::Break),
            Instruction::Continue => return Ok(Ending::Continue),
            Instruction::Return(value) => {
                return Ok(Ending::Return(self.eval(value, frame)?.into_owned()));
            }
        }
        Ok(Ending::Done)
    }
}
