//! The other shapes, through each of Rowtide's interfaces.

mod api;
mod dialect;
mod session;

use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use rowtide::{Options, Store};
use rowtide_benches::visit_batch;
use rowtide_workload::shapes::{Process, Shape, Visit, measure_shape};
use rowtide_workload::{Arguments, Result};

use self::api::Api;
use self::dialect::TSql;
use self::session::InSession;

/// The unique index of the shape that has one.
const INDEX: &str = "by_name";

/// Takes the argument `interface`, and those of [`measure_shape`].
pub(crate) fn measure(arguments: &Arguments) -> Result {
    match arguments.get::<String>("interface")?.as_str() {
        "rust" => measure_shape::<Api, Api>(arguments),
        "sql" => measure_shape::<InSession, InSession>(arguments),
        "shell" => measure_shape::<InSession, Process<TSql>>(arguments),
        other => Err(format!("there is no interface {other:?}").into()),
    }
}

fn store_path(directory: &Path) -> PathBuf {
    directory.join("store")
}

fn open(directory: &Path, shape: Shape) -> Result<Store> {
    let mut options = Options::default();
    if let Some(mib) = shape.budget_mib {
        options.memory_budget_bytes = mib << 20;
    }
    Ok(Store::open_with(store_path(directory), options)?)
}

fn show(batch: RecordBatch, visit: &mut Option<Visit>) -> Result {
    let batch = std::hint::black_box(batch);
    visit.as_mut().map_or(Ok(()), |visit| visit_batch(&batch, visit))
}
