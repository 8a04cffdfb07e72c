//! What people ask at a prompt: a module's text, and the jobs.

use rowtide::cdc;
use rowtide::types::Type::{NVarChar, Uuid, VarChar};

use super::is_called;
use crate::session::{SystemParameter as Parameter, SystemProcedure};
use crate::system::functions::named;
use crate::system::{Inquiry, RowSet, SYSNAME, rowset};
use crate::{Error, Result, ddl};

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_helptext",
        parameters: &[Parameter::required("@objname", NVarChar(776))],
        run: |call| TEXT.send(call, &[]),
    },
    SystemProcedure {
        name: "sp_help_job",
        parameters: &[
            Parameter::optional("@job_id", Uuid),
            Parameter::optional("@job_name", SYSNAME),
            Parameter::optional("@job_aspect", VarChar(9)),
        ],
        run: |call| JOBS.send(call, &["name"]),
    },
];

fn lines(q: &Inquiry<'_>) -> Result<Vec<String>> {
    let name = q.text(0).unwrap_or_default();
    let missing = || Error::new(15009, format!("The database has no object '{name}'."));
    let object = named(q)?.ok_or_else(missing)?;
    let text = object.reveal(q, object.module().map(|module| &module.text))?;
    let text =
        text.ok_or_else(|| Error::new(15197, format!("'{name}' has no text that you may see.")))?;
    Ok(text.split_inclusive('\n').map(str::to_owned).collect())
}

const TEXT: RowSet = rowset!(|q| line in lines(q)? => Text: Text = line);

/// The jobs that were asked for, of the databases that the caller owns.
fn jobs(q: &Inquiry<'_>) -> Result<Vec<cdc::Job>> {
    if let Some(aspect) = q.text(2).filter(|aspect| !aspect.eq_ignore_ascii_case("JOB")) {
        return Err(Error::unsupported(format_args!("the @job_aspect {aspect}")));
    }
    let mut jobs = Vec::new();
    for database in ddl::databases(q.catalog)? {
        if cdc::is_enabled(q.catalog, &database.name)
            && let Ok(caller) = q.caller.using(q.catalog, &database.name)
            && caller.is_owner(q.catalog)?
        {
            jobs.extend(cdc::jobs(q.catalog, &database.name)?);
        }
    }
    let id = q.arguments.first().filter(|id| !id.is_null());
    jobs.retain(|job| is_called(q, 1, &job.name) && id.is_none_or(|id| *id == job.id.into()));
    if jobs.is_empty() && (id.is_some() || q.text(1).is_some()) {
        return Err(Error::new(14262, "There is no such job, or you do not own its database."));
    }
    Ok(jobs)
}

const JOBS: RowSet = rowset!(|q| job in jobs(q)? =>
    job_id: Uuid = job.id,
    originating_server: NVarChar(30) = crate::session::SERVER_NAME,
    name: SYSNAME = &job.name,
    enabled: TinyInt = 1,
    description: NVarChar(512) = format!("The {} job of change data capture.", job.kind),
    category: SYSNAME =
        if job.kind == cdc::JobKind::Capture { "REPL-LogReader" } else { "REPL-Checkup" },
    owner: SYSNAME = "sa",
    current_execution_status: Int = if job.running { 1 } else { 4 },
);
