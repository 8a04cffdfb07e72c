//! The server's settings: `sp_configure` and `sys.configurations`.
//!
//! They are catalog entries, and hold from their commit, so `RECONFIGURE` has nothing left to do.

use std::ops::RangeInclusive;

use rowtide::Catalog;
use rowtide::types::Type::{Int, VarChar};

use super::{Inquiry, RowSet, View, rowset};
use crate::session::{Call, SystemParameter as Parameter, SystemProcedure};
use crate::{Error, Result};

const NAMESPACE: &str = "sql.setting";

pub(crate) struct Setting {
    id: u32,
    name: &'static str,
    range: RangeInclusive<i32>,
    default: i32,
}

/// The most bytes that T-SQL may write to a captured large column; -1 for any number.
pub(crate) const MAX_CAPTURED_BYTES: Setting =
    Setting { id: 1536, name: "max text repl size (B)", range: -1..=i32::MAX, default: 65_536 };

/// Scripts turn the last two on for capture's sake. Here what they stand for is always on.
const SETTINGS: &[Setting] = &[
    Setting { id: 518, name: "show advanced options", range: 0..=1, default: 0 },
    MAX_CAPTURED_BYTES,
    Setting { id: 1562, name: "clr enabled", range: 1..=1, default: 1 },
    Setting { id: 16384, name: "Agent XPs", range: 1..=1, default: 1 },
];

impl Setting {
    pub(crate) fn value(&self, catalog: &Catalog) -> i32 {
        let stored = catalog.entry(NAMESPACE, self.name);
        let stored = stored.and_then(|entry| entry.value().try_into().ok());
        stored.map_or(self.default, i32::from_le_bytes)
    }
}

pub(super) const VIEWS: &[View] = &[View::sys(
    "configurations",
    rowset!(|q| setting in SETTINGS =>
        configuration_id: Int = setting.id,
        name: NVarChar(35) = setting.name,
        value: Int = setting.value(q.catalog),
        minimum: Int = *setting.range.start(),
        maximum: Int = *setting.range.end(),
        value_in_use: Int = setting.value(q.catalog),
        is_dynamic: Bit = true,
        is_advanced: Bit = false,
    ),
)];

pub(super) const PROCEDURES: &[SystemProcedure] = &[SystemProcedure {
    name: "sp_configure",
    parameters: &[
        Parameter::optional("@configname", VarChar(35)),
        Parameter::optional("@configvalue", Int),
    ],
    run: |call| match call.int(1).filter(|_| call.text(0).is_some()) {
        Some(value) => change(call, value),
        None => REPORT.send(call, &["name"]),
    },
}];

/// The one setting whose name holds the first argument; without that, all of them.
fn named(q: &Inquiry<'_>) -> Result<Vec<&'static Setting>> {
    let Some(part) = q.text(0).map(str::to_lowercase) else { return Ok(SETTINGS.iter().collect()) };
    let fits = |setting: &&Setting| setting.name.to_lowercase().contains(&part);
    let found: Vec<_> = SETTINGS.iter().filter(fits).collect();
    let number = match found.len() {
        0 => 15123,
        1 => return Ok(found),
        _ => 15124,
    };
    Err(Error::new(number, format!("'{part}' is not one of the settings in sys.configurations.")))
}

const REPORT: RowSet = rowset!(|q| setting in named(q)? =>
    name: NVarChar(35) = setting.name,
    minimum: Int = *setting.range.start(),
    maximum: Int = *setting.range.end(),
    config_value: Int = setting.value(q.catalog),
    run_value: Int = setting.value(q.catalog),
);

fn change(call: &mut Call<'_, '_>, value: i64) -> Result<()> {
    if !call.caller().is_sysadmin(&call.catalog())? {
        return Err(Error::new(15247, "Only a member of sysadmin may change a setting."));
    }
    for Setting { name, range, .. } in Inquiry::of_call(call, named)? {
        let Some(value) = i32::try_from(value).ok().filter(|value| range.contains(value)) else {
            let text =
                format!("'{name}' takes a number from {} to {}.", range.start(), range.end());
            return Err(Error::new(15129, text));
        };
        call.write(|tx, _| {
            tx.put_entry(NAMESPACE, name, value.to_le_bytes());
            Ok(())
        })?;
    }
    Ok(())
}
