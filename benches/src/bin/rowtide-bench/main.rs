//! Rowtide's side of the comparison with peers. The harness calls it with `task=NAME`.

mod backlog;
mod delay;
mod history;
mod reads;
mod shapes;
mod t_sql;

use rowtide_benches::Shop;
use rowtide_workload::{
    Arguments, Result, measure_backlog, measure_set, measure_threads, measure_writes,
};

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task")?.as_str() {
        "writes" => measure_writes::<Shop>(&arguments),
        "threads" => measure_threads::<Shop>(&arguments),
        "backlog" => measure_backlog::<backlog::StoppedShop>(&arguments),
        "shape" => shapes::measure(&arguments),
        "delay" => delay::measure(&arguments),
        "history" => history::write(&arguments),
        "reads" => reads::measure(&arguments),
        "answer" => reads::answer(&arguments),
        "sql_rows" => measure_writes::<t_sql::SqlShop>(&arguments),
        "sql_set" => measure_set::<t_sql::SqlShop>(&arguments),
        "sql_functions" => t_sql::measure_functions(&arguments),
        other => Err(format!("there is no task {other:?}").into()),
    }
}
