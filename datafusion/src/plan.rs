//! A plan that streams batches from a blocking iterator.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{DataFusionError, Result, exec_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStream;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};

/// One batch is decoded while the last is being used.
const BATCHES_AHEAD: usize = 1;

pub(crate) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>>>;

pub(crate) fn external(error: impl Into<rowtide::Error>) -> DataFusionError {
    DataFusionError::External(Box::new(error.into()))
}

/// The places of the columns that a scan wants.
pub(crate) fn places(schema: &SchemaRef, projection: Option<&[usize]>) -> Vec<usize> {
    projection.map_or_else(|| (0..schema.fields().len()).collect(), <[usize]>::to_vec)
}

/// `open` is called on a blocking thread, each time that the plan is run.
pub(crate) fn streaming(
    schema: &SchemaRef,
    places: &[usize],
    limit: Option<usize>,
    open: impl Fn() -> Result<Batches> + Send + Sync + 'static,
) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = Arc::new(schema.project(places)?);
    let source = Arc::new(Source { schema: Arc::clone(&schema), open: Arc::new(open) });
    Ok(Arc::new(StreamingTableExec::try_new(schema, vec![source], None, [], false, limit)?))
}

struct Source {
    schema: SchemaRef,
    open: Arc<dyn Fn() -> Result<Batches> + Send + Sync>,
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("schema", &self.schema).finish_non_exhaustive()
    }
}

impl PartitionStream for Source {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream =
            RecordBatchReceiverStream::builder(Arc::clone(&self.schema), BATCHES_AHEAD);
        let (sender, schema, open) =
            (stream.tx(), Arc::clone(&self.schema), Arc::clone(&self.open));
        stream.spawn_blocking(move || {
            for batch in open()? {
                // The query has all that it wants, or has been cancelled.
                if sender.blocking_send(Ok(conform(&batch?, &schema)?)).is_err() {
                    break;
                }
            }
            Ok(())
        });
        stream.build()
    }
}

fn conform(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let pairs = batch.schema_ref().fields().iter().zip(schema.fields());
    for (found, expected) in pairs {
        if (found.name(), found.data_type()) != (expected.name(), expected.data_type()) {
            return changed(expected.name());
        }
    }
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), batch.columns().to_vec(), &options)?)
}

pub(crate) fn changed<T>(column: &str) -> Result<T> {
    exec_err!("column {column} has changed since its table was registered; register a new provider")
}
