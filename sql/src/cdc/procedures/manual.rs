//! Doing the jobs' work by hand: scanning the log, and cleaning up one instance.

use std::time::Duration;

use rowtide::cdc::{JobSetting, ScanLimits};
use rowtide::types::Type::{BigInt, Bit, Int, TinyInt};

use super::{NOT_AN_OWNER, arguments, edit, require_owner};
use crate::cdc::access::require_enabled;
use crate::cdc::{LSN, lsn_of};
use crate::error::setting_number;
use crate::session::{Call, SystemParameter as Parameter, SystemProcedure};
use crate::system::SYSNAME;
use crate::{Error, Result};

const DEFAULT_THRESHOLD: i64 = 5000;
/// Keeps a continuous scan with no interval from spinning.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_cdc_scan",
        parameters: &[
            Parameter::optional("@maxtrans", Int),
            Parameter::optional("@maxscans", Int),
            Parameter::optional("@continuous", TinyInt),
            Parameter::optional("@pollinginterval", BigInt),
            Parameter::optional("@is_from_job", Int),
        ],
        run: scan,
    },
    SystemProcedure {
        name: "sp_cdc_cleanup_change_table",
        parameters: &[
            Parameter::required("@capture_instance", SYSNAME),
            Parameter::required("@low_water_mark", LSN),
            Parameter::optional("@threshold", BigInt),
            Parameter::optional("@fCleanupFailed", Bit).output(),
        ],
        run: clean_up,
    },
];

/// A setting's value, which must be in range, and must not be given as NULL.
fn setting(
    call: &Call<'_, '_>,
    parameter: usize,
    setting: JobSetting,
    default: i64,
) -> Result<i64> {
    let value = if call.is_given(parameter) { call.int(parameter) } else { Some(default) };
    let null = || {
        Error::new(
            setting_number(setting),
            format!("The setting {setting} cannot be NULL; give a number."),
        )
    };
    let value = value.ok_or_else(null)?;
    Ok(setting.check(value).map(|()| value)?)
}

fn scan(call: &mut Call<'_, '_>) -> Result<()> {
    require_owner(call, 21050)?;
    require_enabled(&call.catalog(), call.caller().database())?;
    let pause = match setting(call, 2, JobSetting::Continuous, 0)? {
        0 if call.int(3).is_none_or(|seconds| seconds == 0) => None,
        0 => {
            return Err(Error::new(
                22999,
                "Only a continuous scan has a polling interval; leave it at 0.",
            ));
        }
        _ => Some(Duration::from_secs(
            setting(call, 3, JobSetting::PollingSeconds, 0)?.unsigned_abs(),
        )),
    };
    let usual = ScanLimits::default();
    let limits = ScanLimits {
        max_transactions: setting(call, 0, JobSetting::MaxTransactions, usual.max_transactions)?,
        max_scans: setting(call, 1, JobSetting::MaxScans, usual.max_scans)?,
    };
    loop {
        call.store().cdc().scan(call.caller().database(), limits)?;
        let Some(pause) = pause else { return Ok(()) };
        call.sleep(pause.max(SHORTEST_PAUSE))?;
    }
}

fn clean_up(call: &mut Call<'_, '_>) -> Result<()> {
    require_owner(call, NOT_AN_OWNER)?;
    require_enabled(&call.catalog(), call.caller().database())
        .map_err(|refusal| Error::new(22910, refusal.text()))?;
    let [instance, mark, threshold] = arguments(call);
    let (instance, mark) = (instance.as_text().unwrap_or_default().trim_end(), lsn_of(&mark));
    let threshold = threshold.as_int().unwrap_or(DEFAULT_THRESHOLD);
    edit(call, |ddl, database| {
        Ok(ddl.store.cdc().clean_instance(ddl.tx, database, instance, mark, threshold)?)
    })?;
    let is_freed = free_space(call)?;
    call.set_output(3, (!is_freed).into())
}

/// Frees the disk space of changes that were cleaned up, and tells whether that worked. After an
/// open transaction it happens in the background.
pub(super) fn free_space(call: &mut Call<'_, '_>) -> Result<bool> {
    if !call.in_transaction()
        && let Err(cause) = call.store().cdc().flush()
    {
        let text = format!("The low water mark was raised, but its space was not freed: {cause}.");
        return call.message(22852, text).map(|()| false);
    }
    Ok(true)
}
