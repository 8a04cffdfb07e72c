//! Steps as T-SQL, and as calls of the `rowtide` command.

use std::path::Path;
use std::process::Command;

use rowtide_workload::shapes::{Action, Dialect, Identity, Shape, Shell, Step, list};
use rowtide_workload::{Arguments, Result};

use super::{INDEX, store_path};

pub(super) struct TSql;

pub(super) fn type_of(shape: Shape, column: usize) -> &'static str {
    match shape.is_text(column) {
        false => "bigint",
        true if column + 1 == shape.columns && shape.text_bytes > 900 => "varchar(max)",
        true if column + 1 == shape.columns => "varchar(1000)",
        true => "varchar(40)",
    }
}

/// The operation and the row, from the all-changes or the net-changes function.
fn changes(shape: Shape, kind: &str, table: usize, from: &str) -> String {
    format!(
        "SELECT __$operation, {} FROM cdc.fn_cdc_get_{kind}_changes_dbo_t{table}(
            {from}, sys.fn_cdc_get_max_lsn(), 'all')",
        list(shape.columns, ", ", |at| format!("c{at}"))
    )
}

fn min_lsn(table: usize) -> String {
    format!("sys.fn_cdc_get_min_lsn('dbo_t{table}')")
}

impl Dialect for TSql {
    /// T-SQL has no statement for it. A process settles the store as it closes it.
    const SETTLE: &str = "";
    const COMMITS: &str = "SELECT tran_end_time AS __$time, start_lsn AS lsn
        FROM cdc.lsn_time_mapping ORDER BY start_lsn";

    fn start(_: Shape) -> String {
        "EXEC sys.sp_cdc_enable_db; EXEC sp_configure 'max text repl size', -1; RECONFIGURE".into()
    }

    /// Text has T-SQL's usual collation, which ignores case.
    fn create(shape: Shape, table: usize) -> String {
        let columns =
            list(shape.columns, ", ", |at| format!("c{at} {} NOT NULL", type_of(shape, at)));
        let key = list(shape.key_columns(), ", ", |at| format!("c{at}"));
        let index = match shape.identity {
            Identity::NamedIndex => format!(", CONSTRAINT {INDEX} UNIQUE (c1)"),
            _ => String::new(),
        };
        format!("CREATE TABLE t{table} ({columns}, PRIMARY KEY ({key}){index})")
    }

    fn capture(shape: Shape, table: usize) -> String {
        let index = match shape.identity {
            Identity::NamedIndex => format!(", @index_name = '{INDEX}'"),
            _ => String::new(),
        };
        format!(
            "EXEC sys.sp_cdc_enable_table 'dbo', 't{table}', @role_name = NULL,
                @supports_net_changes = 1{index}"
        )
    }

    fn all_changes(shape: Shape, table: usize) -> String {
        changes(shape, "all", table, &min_lsn(table))
    }

    fn net_changes(shape: Shape, table: usize) -> String {
        changes(shape, "net", table, &min_lsn(table))
    }

    fn newest(shape: Shape, table: usize, _: &str) -> String {
        changes(shape, "all", table, "sys.fn_cdc_get_max_lsn()")
    }

    fn find_time(time: &str) -> String {
        format!(
            "SELECT sys.fn_cdc_map_time_to_lsn('smallest greater than or equal', {time}) AS __$lsn"
        )
    }
}

impl Shell for TSql {
    const BATCH_END: &str = "GO";

    fn preamble(_: &Path, _: Shape, _: &[Step]) -> Result<String> {
        Ok("SET NOCOUNT ON;".into())
    }

    /// The argument `program` is the command. One table's changes have a subcommand of their own,
    /// which takes no budget.
    fn command(directory: &Path, shape: Shape, script: &Path, steps: &[Step]) -> Result<Command> {
        let mut command = Command::new(Arguments::of_process().get::<String>("program")?);
        let store = store_path(directory);
        match (steps[0].action, shape.tables, shape.budget_mib) {
            (Action::AllChanges, 1, None) => command.arg("changes").arg(store).arg("t0"),
            (Action::NetChanges, 1, None) => {
                command.arg("changes").arg(store).args(["t0", "--net"])
            }
            (Action::Begin, ..) => command.arg("sql").arg(store).arg("-f").arg(script),
            _ => command.arg("sql").arg(store).args(["--read-only", "-f"]).arg(script),
        };
        command.args(shape.budget_mib.map(|mib| format!("--memory={mib}")));
        Ok(command)
    }
}
