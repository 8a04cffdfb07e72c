//! SQLite, with triggers that write one audit row for each change.

mod dialect;
mod orders;
mod settings;
mod shapes;
mod values;

use rowtide_workload::shapes::{Process, measure_shape};
use rowtide_workload::{Arguments, Result, measure_set, measure_writes};

use self::dialect::Sql;
use self::shapes::Library;

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task")?.as_str() {
        "writes" | "sql_rows" => measure_writes::<orders::Sqlite>(&arguments),
        "sql_set" => measure_set::<orders::Sqlite>(&arguments),
        "shape" if arguments.get::<String>("interface")? == "shell" => {
            measure_shape::<Library, Process<Sql>>(&arguments)
        }
        "shape" => measure_shape::<Library, Library>(&arguments),
        other => Err(format!("there is no task {other:?}").into()),
    }
}
