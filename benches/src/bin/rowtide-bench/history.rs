//! The history that reads are measured on.

use std::io::{BufWriter, stdout};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{Fields, Schema};
use rowtide::Type;
use rowtide::types::arrow::ColumnBuilder;
use rowtide_benches::{Shop, types, values};
use rowtide_workload::{Arguments, COLUMNS, Result, Writer, load};

/// Writes the changes to a store, and the same changes to standard output as an Arrow stream of
/// `lsn`, `op`, `mask` and the row, a batch for each commit. Only the LSNs come from Rowtide, so
/// the peers' answers are a check on its own.
pub(crate) fn write(arguments: &Arguments) -> Result {
    let key_kind = arguments.get("key")?;
    let (mut orders, mut shop) = load::<Shop>(arguments)?;

    let leading = [("lsn", Type::BigInt), ("op", Type::TinyInt), ("mask", Type::TinyInt)];
    let columns =
        Vec::from_iter(leading.into_iter().chain(COLUMNS.into_iter().zip(types(key_kind))));
    let fields = Fields::from_iter(columns.iter().map(|&(name, ty)| ty.arrow_field(name, true)));
    let schema = Arc::new(Schema::new(fields));
    let mut stream = StreamWriter::try_new(BufWriter::new(stdout()), &schema)?;

    let commit_size: usize = arguments.get("commit_size")?;
    for _ in 0..arguments.get::<usize>("changes")? / commit_size {
        let (changes, befores): (Vec<_>, Vec<_>) =
            (0..commit_size).map(|_| orders.next_change()).unzip();
        let lsn = shop.write(&changes)?.get() as i64;
        let mut builders =
            Vec::from_iter(columns.iter().map(|&(_, ty)| ColumnBuilder::new(ty, 2 * commit_size)));
        for (change, before) in changes.iter().zip(&befores) {
            for (operation, row) in change.images(before.as_ref()) {
                let leading = [lsn, operation.into(), change.mask().into()].map(Into::into);
                for (builder, value) in
                    builders.iter_mut().zip(leading.into_iter().chain(values(row)))
                {
                    builder.push_value(&value)?;
                }
            }
        }
        let arrays = builders.iter_mut().map(ColumnBuilder::finish).collect();
        stream.write(&RecordBatch::try_new(Arc::clone(&schema), arrays)?)?;
    }
    stream.finish()?;
    shop.settle()?;
    Ok(shop.store.close()?)
}
