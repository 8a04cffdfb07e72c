//! A feed's rows in the shape of Delta's change feed.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, Int32Array, Int64Array, RecordBatch, StringViewArray,
    TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use arrow_select::interleave::interleave;
use rowtide::feed::Shape;
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{Time, Type, fold_name};
use rowtide::{Lsn, Operation, QueryError, Stamp, Store};

use super::{ExportError, Result};
use crate::OutputError;

const OWN_COLUMNS: [&str; 4] =
    ["_change_type", "_commit_version", "_commit_timestamp", "_command_id"];
/// In a feed's rows these come first, and one more follows the table's columns.
const LEADING_COLUMNS: usize = 3;
/// Which of a net change's two rows a value is taken from.
const LAST: usize = 0;
const FIRST: usize = 1;

pub(super) struct Layout {
    /// A column keeps the name that it first had in the folder, as readers match files by name.
    pub(super) names: Vec<String>,
    /// The commit of this run's snapshot, which the commit index need not have.
    pub(super) snapshot: Option<Stamp>,
    schema: SchemaRef,
}

/// Spark reads neither of these from Parquet.
fn goes_as_text(ty: Type) -> bool {
    matches!(ty, Type::Time(_) | Type::Uuid)
}

impl Layout {
    pub(super) fn new(names: Vec<String>) -> Self {
        Self { names, snapshot: None, schema: Arc::new(Schema::empty()) }
    }

    pub(super) fn adopt(&mut self, shape: &Shape) -> Result<()> {
        let has_files = !self.names.is_empty();
        for column in shape.columns().iter().skip(self.names.len()) {
            if has_files && !column.dropped && !shape.fill(column)?.is_null() {
                return Err(ExportError::FilledColumn { column: column.name.clone() });
            }
            let mut name = column.name.clone();
            if OWN_COLUMNS.iter().any(|own| own.eq_ignore_ascii_case(&name)) {
                return Err(ExportError::ReservedColumn { column: name });
            }
            while self.names.iter().any(|taken| fold_name(taken) == fold_name(&name)) {
                name = format!("{name}_{}", column.id.get());
            }
            self.names.push(name);
        }
        let columns = shape.columns().iter().zip(&self.names);
        let fields = columns.map(|(column, name)| {
            if goes_as_text(column.ty) { Type::Text } else { column.ty }.arrow_field(name, true)
        });
        let instant = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
        let own = OWN_COLUMNS.into_iter().zip([
            DataType::Utf8View,
            DataType::Int64,
            instant,
            DataType::Int32,
        ]);
        self.schema = Arc::new(Schema::new(Vec::from_iter(
            fields.chain(own.map(|(name, ty)| Field::new(name, ty, false))),
        )));
        Ok(())
    }

    pub(super) fn no_rows(&self) -> RecordBatch {
        RecordBatch::new_empty(Arc::clone(&self.schema))
    }

    pub(super) fn convert(
        &self,
        store: &Store,
        shape: &Shape,
        rows: &RecordBatch,
    ) -> Result<RecordBatch> {
        let last_column = rows.column(rows.num_columns() - 1);
        let (firsts, commands) =
            (last_column.as_struct_opt(), last_column.as_primitive_opt::<Int32Type>());
        let mut picks = Vec::with_capacity(rows.num_rows());
        for (row, &number) in rows.column(1).as_primitive::<Int32Type>().values().iter().enumerate()
        {
            match (Operation::from_number(number), firsts.is_some()) {
                (Some(Operation::Update), true) => {
                    picks
                        .extend([("update_preimage", FIRST, row), ("update_postimage", LAST, row)]);
                }
                (Some(Operation::Delete), true) => picks.push(("delete", FIRST, row)),
                (Some(Operation::Delete), false) => picks.push(("delete", LAST, row)),
                (Some(Operation::UpdateOld), _) => picks.push(("update_preimage", LAST, row)),
                (Some(Operation::Update), false) => picks.push(("update_postimage", LAST, row)),
                _ => picks.push(("insert", LAST, row)),
            }
        }

        let mut arrays = Vec::with_capacity(self.schema.fields().len());
        let places = Vec::from_iter(picks.iter().map(|&(_, image, row)| (image, row)));
        for (at, column) in shape.columns().iter().enumerate() {
            let lasts = rows.column(LEADING_COLUMNS + at);
            let array = match firsts {
                Some(firsts) => {
                    interleave(&[lasts, firsts.column(at)], &places).map_err(OutputError::from)?
                }
                None => Arc::clone(lasts),
            };
            arrays.push(if goes_as_text(column.ty) { as_text(column.ty, &array)? } else { array });
        }
        let stamps = self.stamps(store, shape, rows)?;
        let (versions, times) = (picks.iter().map(|&(.., row)| stamps[row]))
            .map(|stamp| {
                (
                    stamp.lsn.get().cast_signed(),
                    stamp.time.ticks().div_euclid(Time::TICKS_PER_MICROSECOND),
                )
            })
            .unzip::<_, _, Vec<_>, Vec<_>>();
        let command =
            |row| commands.filter(|ids| ids.is_valid(row)).map_or(0, |ids| ids.value(row));
        arrays.extend::<[ArrayRef; 4]>([
            Arc::new(StringViewArray::from_iter_values(picks.iter().map(|&(kind, ..)| kind))),
            Arc::new(Int64Array::from(versions)),
            Arc::new(TimestampMicrosecondArray::from(times).with_timezone("UTC")),
            Arc::new(Int32Array::from_iter_values(picks.iter().map(|&(.., row)| command(row)))),
        ]);
        Ok(RecordBatch::try_new(Arc::clone(&self.schema), arrays).map_err(OutputError::from)?)
    }

    /// The commit of each row. The consumer holds them all against cleanup.
    fn stamps(&self, store: &Store, shape: &Shape, rows: &RecordBatch) -> Result<Vec<Stamp>> {
        let commits = store.cdc().commits(shape.instance().database()).map_err(QueryError::from)?;
        let mut known = self.snapshot;
        let stamp = |bytes: Option<&[u8]>| {
            let lsn =
                bytes.and_then(|bytes| Lsn::from_bytes(bytes.try_into().ok()?)).unwrap_or_default();
            if known.is_none_or(|stamp| stamp.lsn != lsn) {
                known = commits.get(lsn).map_err(QueryError::from)?.map(|commit| commit.stamp);
            }
            let instance = || shape.instance().name().to_owned();
            Ok(known.ok_or_else(|| {
                QueryError::from(rowtide::cdc::Error::ChangesLost {
                    instance: instance(),
                    from: lsn,
                    to: lsn,
                })
            })?)
        };
        rows.column(0).as_binary_view().iter().map(stamp).collect()
    }
}

fn as_text(ty: Type, array: &ArrayRef) -> Result<ArrayRef, OutputError> {
    let reader = ColumnReader::new(array)?;
    let text = |row| reader.value(row).map(|value| (!value.is_null()).then(|| ty.to_text(&value)));
    Ok(Arc::new((0..array.len()).map(text).collect::<Result<StringViewArray, _>>()?))
}
