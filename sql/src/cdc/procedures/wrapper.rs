//! `sp_cdc_generate_wrapper_function`: scripts for functions that take times instead of LSNs.
//!
//! Invariant: every name reaches a script through [`quote_name`] or [`quote_text`], so whatever it
//! holds, it stays a name.

use std::sync::Arc;

use rowtide::cdc::{self, Instance};
use rowtide::mask::column_ordinal;
use rowtide::types::Type::{Bit, Text};

use super::flag;
use crate::cdc::access::{readable_instance, readable_instances, require_enabled, unreadable};
use crate::cdc::changes::Shape;
use crate::session::{SystemParameter as Parameter, SystemProcedure};
use crate::syntax::quote_name;
use crate::system::{Inquiry, RowSet, SYSNAME, rowset};
use crate::{Error, Result};

pub(super) const PROCEDURES: &[SystemProcedure] = &[SystemProcedure {
    name: "sp_cdc_generate_wrapper_function",
    parameters: &[
        Parameter::optional("@capture_instance", SYSNAME),
        Parameter::optional("@closed_high_end_point", Bit),
        Parameter::optional("@column_list", Text),
        Parameter::optional("@update_flag_list", Text),
    ],
    run: |call| SCRIPTS.send(call, &[]),
}];

const SCRIPTS: RowSet = rowset!(|q|
    instance in instances(q)?,
    wrapper in [Wrapper::new(q, &instance)?],
    (shape, name) in wrapper.functions()
=>
    function_name: NVarChar(145) = &name,
    create_script: Text = wrapper.script(shape, &name),
);

fn instances(q: &Inquiry<'_>) -> Result<Vec<Arc<Instance>>> {
    require_enabled(q.catalog, q.database)?;
    match q.text(0) {
        Some(name) => Ok(vec![readable_instance(q)?.ok_or_else(|| unreadable(22920, name))?]),
        None if q.text(2).or(q.text(3)).is_some() => {
            Err(Error::new(22921, "A list of columns needs a @capture_instance to belong to."))
        }
        None => Ok(readable_instances(q)?.into_iter().map(Arc::new).collect()),
    }
}

fn quote_text(text: &str) -> String {
    format!("N'{}'", text.replace('\'', "''"))
}

struct Wrapper<'a> {
    instance: &'a Instance,
    /// Which commit a time stands for: the last one that a window ending then holds.
    relation: &'static str,
    /// By ordinal.
    columns: Vec<usize>,
    flags: Vec<usize>,
}

impl<'a> Wrapper<'a> {
    fn new(q: &Inquiry<'_>, instance: &'a Instance) -> Result<Self> {
        let listed =
            |argument, number| q.text(argument).map(|list| ordinals(instance, list, number));
        let columns =
            listed(2, 22918).unwrap_or_else(|| Ok((1..=instance.columns().len()).collect()))?;
        let flags = listed(3, 22919).transpose()?.unwrap_or_default();
        let is_open = q.arguments.get(1).and_then(flag) == Some(false);
        let relation = if is_open { "largest less than" } else { "largest less than or equal" };
        Ok(Self { instance, relation, columns, flags })
    }

    fn functions(&self) -> Vec<(Shape, String)> {
        let both = [(Shape::All, "fn_all_changes_"), (Shape::Net, "fn_net_changes_")].into_iter();
        let offered = both.filter(|(shape, _)| shape.is_offered_by(self.instance));
        offered
            .map(|(shape, prefix)| (shape, format!("{prefix}{}", self.instance.name())))
            .collect()
    }

    fn select_list(&self, shape: Shape) -> String {
        let name = |ordinal: usize| &self.instance.columns()[ordinal - 1].name;
        let mut list = Vec::new();
        if shape == Shape::All {
            list.push("c.__$start_lsn AS __CDC_STARTLSN".to_owned());
            list.push("c.__$seqval AS __CDC_SEQVAL".to_owned());
        }
        list.extend(self.columns.iter().map(|&ordinal| format!("c.{}", quote_name(name(ordinal)))));
        list.push(
            "CAST(CHOOSE(c.__$operation, 'D', 'I', 'UO', 'UN', 'M') AS nvarchar(2)) AS __CDC_OPERATION".to_owned(),
        );
        list.extend(self.flags.iter().map(|&ordinal| {
            let alias = quote_name(&format!("{}_uflag", name(ordinal)));
            format!("IIF(c.__$operation = 4, sys.fn_cdc_is_bit_set({ordinal}, c.__$update_mask), NULL) AS {alias}")
        }));
        list.join(",\n    ")
    }

    /// A time outside the validity interval becomes a NULL LSN, which the query function refuses.
    /// A window with no commits reads the first commit instead, and keeps none of it.
    fn script(&self, shape: Shape, name: &str) -> String {
        let (name, source) = (quote_name(name), quote_name(&shape.name_for(self.instance)));
        let (instance, relation) = (quote_text(self.instance.name()), self.relation);
        let columns = self.select_list(shape);
        format!(
            "\
CREATE FUNCTION {name} (@start_time datetime, @end_time datetime, @row_filter_option nvarchar(30))
RETURNS TABLE AS RETURN
SELECT {columns}
FROM (SELECT sys.fn_cdc_map_time_to_lsn('{relation}', @start_time) AS before_lsn,
    sys.fn_cdc_map_time_to_lsn('{relation}', @end_time) AS last_lsn,
    sys.fn_cdc_get_min_lsn({instance}) AS min_lsn, sys.fn_cdc_get_max_lsn() AS max_lsn) AS kept
CROSS APPLY (SELECT
    IIF(before_lsn >= min_lsn, sys.fn_cdc_increment_lsn(before_lsn), min_lsn) AS from_lsn,
    IIF(@end_time IS NULL, max_lsn, last_lsn) AS to_lsn,
    CASE WHEN @start_time > @end_time THEN 0
        WHEN COALESCE(@start_time, @end_time) IS NULL THEN 1
        WHEN sys.fn_cdc_map_time_to_lsn('largest less than or equal', COALESCE(@start_time, @end_time)) >= min_lsn
            AND COALESCE(@end_time, @start_time) <= sys.fn_cdc_map_lsn_to_time(max_lsn) THEN 1
        ELSE 0 END AS is_valid) AS span
CROSS APPLY cdc.{source}(
    CASE WHEN is_valid = 0 THEN NULL WHEN from_lsn <= to_lsn THEN from_lsn ELSE min_lsn END,
    IIF(from_lsn <= to_lsn, to_lsn, min_lsn), @row_filter_option) AS c
WHERE CASE WHEN c.__$start_lsn BETWEEN span.from_lsn AND span.to_lsn THEN 1 END = 1"
        )
    }
}

/// The ordinals of the columns in a list, each once. `number` is that of the error for a bad list.
fn ordinals(instance: &Instance, list: &str, number: u32) -> Result<Vec<usize>> {
    let mut ordinals = Vec::new();
    for name in
        cdc::parse_column_list(list).map_err(|cause| Error::new(number, format!("{cause}.")))?
    {
        let missing = || {
            Error::new(
                number,
                format!("The instance {} does not capture a column '{name}'.", instance.name()),
            )
        };
        let ordinal = column_ordinal(instance, &name).ok_or_else(missing)?;
        if !ordinals.contains(&ordinal) {
            ordinals.push(ordinal);
        }
    }
    Ok(ordinals)
}
