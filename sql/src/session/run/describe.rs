//! The columns of a batch's first result set, found without running it.
//!
//! No condition is evaluated, so several statements may be the first to return rows. They must agree.

use super::plans::borrowed;
use super::procedures::not_found;
use super::scopes::Entry;
use super::{Call, Flow, Halt, Run};
use crate::exec::{Host, ResultColumn};
use crate::plan::Plan;
use crate::session::program::Program;
use crate::syntax::ast::{CursorVerb, Dml, ExecuteTarget, Statement, StatementKind};
use crate::{Error, Result, stack};

/// The result sets that may come first.
type Candidates = Vec<Vec<ResultColumn>>;

impl Call<'_, '_> {
    /// It has no columns if the batch returns no result set.
    pub(crate) fn first_result_set(
        &mut self,
        batch: &str,
        declarations: &str,
    ) -> Result<Vec<ResultColumn>> {
        let (program, mut found) = (self.run.parse_dynamic(batch, declarations)?, Vec::new());
        let entry = Entry { caller: self.caller().dynamic(), procedure: None };
        if let Err(Halt::Failed(error)) = self.run.survey_program(&program, entry, &mut found) {
            return Err(error);
        }
        let mut found = found.into_iter();
        let first = found.next().unwrap_or_default();
        found.try_fold(first, agree)
    }
}

/// A name on which the two differ is not known.
fn agree(mut columns: Vec<ResultColumn>, others: Vec<ResultColumn>) -> Result<Vec<ResultColumn>> {
    if !columns.iter().map(|column| column.ty).eq(others.iter().map(|column| column.ty)) {
        let text = "Two statements may give the first result set, and their columns differ in number or type.";
        return Err(Error::new(11509, text));
    }
    for (column, other) in columns.iter_mut().zip(others) {
        column.nullable |= other.nullable;
        if column.name != other.name {
            column.name.clear();
        }
    }
    Ok(columns)
}

impl Run<'_> {
    fn survey_program(&mut self, program: &Program, entry: Entry, found: &mut Candidates) -> Flow {
        self.nested(entry, |run| {
            run.declare_variables(program)?;
            run.survey_all(&program.batch.statements, found).map(drop)
        })
    }

    fn survey_all(&mut self, statements: &[Statement], found: &mut Candidates) -> Flow<bool> {
        for statement in statements {
            if stack::deeper(|| self.survey(statement, found))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn survey_dml(&self, dml: &Dml, found: &mut Candidates) -> Result<()> {
        let catalogs = self.transactions.catalogs(self.state);
        let plan = Plan::statement(dml, self.state, borrowed(&catalogs))?;
        found.extend(plan.columns().map(<[_]>::to_vec));
        Ok(())
    }

    /// Adds a statement's candidates, and tells whether nothing after it can come first.
    fn survey(&mut self, statement: &Statement, found: &mut Candidates) -> Flow<bool> {
        self.state.check_cancelled()?;
        let before = found.len();
        let refuse =
            |what| Err(Error::unsupported(format_args!("describing a batch with {what}")).into());
        match &statement.kind {
            StatementKind::Dml(dml) => self.survey_dml(dml, found)?,
            StatementKind::Lifted(form, _) => self.survey_dml(&form.dml, found)?,
            StatementKind::Execute(execute) => {
                let ExecuteTarget::Procedure(name) = &execute.target else {
                    return refuse("dynamic SQL");
                };
                let Some((program, entry)) = self.procedure(name)? else {
                    let is_system = name.name.to_ascii_lowercase().starts_with("sp_");
                    return if is_system {
                        refuse("a system procedure")
                    } else {
                        Err(not_found(name).into())
                    };
                };
                self.survey_program(&program, entry, found)?;
            }
            StatementKind::Block(statements) => return self.survey_all(statements, found),
            StatementKind::Try(attempt, handler) => {
                return Ok(self.survey_all(attempt, found)? & self.survey_all(handler, found)?);
            }
            StatementKind::If(branches, otherwise) => {
                let mut settled = otherwise.is_some();
                for body in branches.iter().map(|branch| &branch.body).chain(otherwise.as_deref()) {
                    settled &= self.survey_all(std::slice::from_ref(body), found)?;
                }
                return Ok(settled);
            }
            StatementKind::While(branch) => {
                return self.survey_all(std::slice::from_ref(&branch.body), found).map(|_| false);
            }
            StatementKind::Return(_) | StatementKind::Throw(_) => return Ok(true),
            StatementKind::Goto(_) => return refuse("GOTO"),
            StatementKind::Use(_) => return refuse("USE"),
            StatementKind::ExecuteAsUser(_) | StatementKind::ExecuteAsLogin(_) => {
                return refuse("EXECUTE AS");
            }
            StatementKind::Cursor(_, CursorVerb::Fetch(into)) if into.is_empty() => {
                return refuse("FETCH without INTO");
            }
            _ => {}
        }
        Ok(found.len() > before)
    }
}
