//! Resetting and dropping named consumers, which SQL Server does not have.
//!
//! A consumer may follow several databases, and its position is a file that no transaction covers.

use rowtide::cdc::{self, Capture};

use super::NOT_AN_OWNER;
use crate::session::{Call, SystemParameter as Parameter, SystemProcedure};
use crate::system::SYSNAME;
use crate::{Error, Result};

const CONSUMER: &[Parameter] = &[Parameter::required("@consumer", SYSNAME)];
const NOT_IN_A_TRANSACTION: u32 = 15002;

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_cdc_reset_consumer",
        parameters: CONSUMER,
        run: |call| {
            let Some(lost) = manage(call, Capture::reset_consumer)? else { return Ok(()) };
            call.message(
                0,
                format!("The consumer had lost changes from {} to {}.", lost.start(), lost.end()),
            )
        },
    },
    SystemProcedure {
        name: "sp_cdc_drop_consumer",
        parameters: CONSUMER,
        run: |call| manage(call, Capture::drop_consumer),
    },
];

fn manage<T>(call: &Call<'_, '_>, act: fn(&Capture, &str) -> cdc::Result<T>) -> Result<T> {
    if !call.caller().is_sysadmin(&call.catalog())? {
        return Err(Error::new(NOT_AN_OWNER, "Only a member of sysadmin may do this."));
    }
    if call.in_transaction() {
        return Err(Error::new(
            NOT_IN_A_TRANSACTION,
            "A consumer cannot be changed inside a transaction.",
        ));
    }
    if call.store().engine().options().access == rowtide::Access::ReadOnly {
        return Err(rowtide::EngineError::ReadOnly.into());
    }
    Ok(act(call.store().cdc(), call.text(0).unwrap_or_default().trim_end())?)
}
