//! Adding, changing, starting, stopping and listing the two jobs.

use rowtide::cdc::{self, Job, JobChanges, JobKind, Outcome};
use rowtide::types::Type::{self, BigInt, Bit, Int};

use super::manual::free_space;
use super::{edit, flag, require_manager};
use crate::cdc::metadata::{job_rowset, keep_job_table};
use crate::error::AGENT_REFUSED;
use crate::session::{Call, SystemParameter as Parameter, SystemProcedure};
use crate::system::RowSet;
use crate::{Error, Result};

const JOB_TYPE: Type = Type::NVarChar(20);
const REQUIRED_JOB: Parameter = Parameter::required("@job_type", JOB_TYPE);
/// It is the capture job if it is left out.
const OPTIONAL_JOB: Parameter = Parameter::optional("@job_type", JOB_TYPE);

const MAX_TRANSACTIONS: Parameter = Parameter::optional("@maxtrans", Int);
const MAX_SCANS: Parameter = Parameter::optional("@maxscans", Int);
const CONTINUOUS: Parameter = Parameter::optional("@continuous", Bit);
const POLLING: Parameter = Parameter::optional("@pollinginterval", BigInt);
const RETENTION: Parameter = Parameter::optional("@retention", BigInt);
const THRESHOLD: Parameter = Parameter::optional("@threshold", BigInt);

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_cdc_add_job",
        parameters: &[
            REQUIRED_JOB,
            Parameter::optional("@start_job", Bit),
            MAX_TRANSACTIONS,
            MAX_SCANS,
            CONTINUOUS,
            POLLING,
            RETENTION,
            THRESHOLD,
            Parameter::optional("@check_for_logreader", Bit),
        ],
        run: add,
    },
    SystemProcedure {
        name: "sp_cdc_change_job",
        parameters: &[
            OPTIONAL_JOB,
            MAX_TRANSACTIONS,
            MAX_SCANS,
            CONTINUOUS,
            POLLING,
            RETENTION,
            THRESHOLD,
        ],
        run: |call| {
            let (kind, changes) = (job_kind(call)?, settings(call, 1));
            edit(call, |ddl, database| {
                Ok(ddl.store.cdc().change_job(ddl.tx, database, kind, &changes)?)
            })
        },
    },
    SystemProcedure {
        name: "sp_cdc_drop_job",
        parameters: &[REQUIRED_JOB],
        run: |call| {
            let kind = job_kind(call)?;
            edit(call, |ddl, database| Ok(ddl.store.cdc().drop_job(ddl.tx, database, kind)?))
        },
    },
    SystemProcedure {
        name: "sp_cdc_start_job",
        parameters: &[OPTIONAL_JOB],
        run: |call| job_kind(call).and_then(|kind| start(call, kind)),
    },
    SystemProcedure { name: "sp_cdc_stop_job", parameters: &[OPTIONAL_JOB], run: stop },
    SystemProcedure {
        name: "sp_cdc_help_jobs",
        parameters: &[],
        run: |call| require_manager(call).and_then(|()| JOBS.send(call, &[])),
    },
];

const JOBS: RowSet = job_rowset!(|q| job in cdc::jobs(q.catalog, q.database)?, settings of job =>
    job_id: Uuid = job.id,
    job_type: NVarChar(20) = job.kind.to_string(),
    job_name: SYSNAME = &job.name,
);

/// Makes the checks that every call begins with, and reads `@job_type`.
fn job_kind(call: &Call<'_, '_>) -> Result<JobKind> {
    require_manager(call)?;
    match call.text(0).map(|name| name.trim().to_lowercase()).as_deref() {
        Some("capture") => Ok(JobKind::Capture),
        Some("cleanup") => Ok(JobKind::Cleanup),
        None if !call.is_given(0) => Ok(JobKind::Capture),
        other => {
            let given = other.unwrap_or("NULL");
            Err(Error::new(
                22992,
                format!("'{given}' is not a job type; use 'capture' or 'cleanup'."),
            ))
        }
    }
}

/// The six settings, which begin at the parameter `first`.
fn settings(call: &Call<'_, '_>, first: usize) -> JobChanges {
    JobChanges {
        max_transactions: call.int(first),
        max_scans: call.int(first + 1),
        continuous: flag(call.value(first + 2)),
        polling_seconds: call.int(first + 3),
        retention_minutes: call.int(first + 4),
        threshold: call.int(first + 5),
    }
}

fn add(call: &mut Call<'_, '_>) -> Result<()> {
    let (kind, changes) = (job_kind(call)?, settings(call, 2));
    let outcome = edit(call, |ddl, database| {
        keep_job_table(ddl.tx);
        Ok(ddl.store.cdc().add_job(ddl.tx, database, kind, &changes)?)
    })?;
    let starts = outcome == Outcome::Done && flag(call.value(1)) != Some(false);
    if starts { start(call, kind) } else { Ok(()) }
}

fn start(call: &mut Call<'_, '_>, kind: JobKind) -> Result<()> {
    let started =
        edit(call, |ddl, database| Ok(ddl.store.cdc().start_job(ddl.tx, database, kind)?));
    let Some(job) = agent_answer(call, kind, started)? else { return Ok(()) };
    if kind == JobKind::Cleanup {
        free_space(call)?;
    }
    report_started(call, &job)
}

fn stop(call: &mut Call<'_, '_>) -> Result<()> {
    let kind = job_kind(call)?;
    let stopped =
        edit(call, |ddl, database| Ok(ddl.store.cdc().stop_job(ddl.tx, database, kind)?));
    let Some(job) = agent_answer(call, kind, stopped)? else { return Ok(()) };
    call.message(14254, format!("Job '{}' stopped successfully.", job.name))
}

/// The job that was started or stopped. If it already stood as asked, the Agent's refusal goes
/// straight to the client: no `CATCH` block takes it, and it ends nothing.
fn agent_answer(
    call: &mut Call<'_, '_>,
    kind: JobKind,
    outcome: Result<()>,
) -> Result<Option<Job>> {
    match outcome {
        Err(refusal) if refusal.number() == AGENT_REFUSED => call.report(refusal).map(|()| None),
        outcome => {
            let jobs =
                outcome.and_then(|()| Ok(cdc::jobs(&call.catalog(), call.caller().database())?))?;
            Ok(jobs.into_iter().find(|job| job.kind == kind))
        }
    }
}

pub(super) fn report_started(call: &mut Call<'_, '_>, job: &Job) -> Result<()> {
    call.message(14243, format!("Job '{}' started successfully.", job.name))
}
