//! The `sys.sp_cdc_*` procedures. SQL Server's sixteen make their checks in its order.

mod consumers;
mod enable;
mod help;
mod jobs;
mod manual;
mod wrapper;

use rowtide::types::Value;

use crate::ddl::Ddl;
use crate::exec::Host;

use crate::session::{Call, SystemProcedure};
use crate::{Error, Result};

pub(crate) const PROCEDURES: &[&[SystemProcedure]] = &[
    consumers::PROCEDURES,
    enable::PROCEDURES,
    help::PROCEDURES,
    jobs::PROCEDURES,
    manual::PROCEDURES,
    wrapper::PROCEDURES,
];

const NOT_AN_OWNER: u32 = 22904;

/// The first parameters' values, to be given names.
fn arguments<const N: usize>(call: &Call<'_, '_>) -> [Value<'static>; N] {
    std::array::from_fn(|parameter| call.value(parameter).clone())
}

fn flag(value: &Value<'_>) -> Option<bool> {
    if let Value::Bit(set) = *value { Some(set) } else { None }
}

fn require_owner(call: &Call<'_, '_>, number: u32) -> Result<()> {
    if call.caller().is_owner(&call.catalog())? {
        return Ok(());
    }
    Err(Error::new(number, "Only a member of sysadmin or db_owner may do this."))
}

/// Requires an owner, and then that capture is enabled.
fn require_manager(call: &Call<'_, '_>) -> Result<()> {
    require_owner(call, NOT_AN_OWNER)?;
    super::access::require_enabled(&call.catalog(), call.caller().database())
}

/// Changes the current database's catalog, atomically. `work` is given the database's name.
fn edit<T>(
    call: &mut Call<'_, '_>,
    mut work: impl FnMut(&mut Ddl<'_>, &str) -> Result<T>,
) -> Result<T> {
    call.write(|tx, state| {
        let caller = state.caller();
        caller.check_database(tx.catalog(), caller.database(), true)?;
        state.defining(tx, caller, "", |ddl| work(ddl, caller.database()))
    })
}
