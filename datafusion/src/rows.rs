//! A table's rows.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use rowtide::{EngineError, Scan, Snapshot, Store, Table};

use crate::plan::{changed, external, places, streaming};

/// A table's rows, from a new snapshot for each scan.
#[derive(Debug)]
pub struct RowsProvider {
    store: Store,
    table: Table,
    schema: SchemaRef,
}

fn current(snapshot: &Snapshot, table: &Table) -> Result<Table> {
    let found = snapshot.catalog().table_by_id(table.id()).cloned();
    found.ok_or_else(|| external(EngineError::NoSuchTable { table: table.name().to_string() }))
}

impl RowsProvider {
    /// The provider of `table`, with the columns that it has now.
    pub fn new(store: &Store, table: &Table) -> Result<Self> {
        store.refresh().map_err(external)?;
        let table = current(&store.snapshot(), table)?;
        let fields = table
            .columns()
            .iter()
            .map(|column| column.ty.arrow_field(&column.name, column.nullable));
        Ok(Self {
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            store: store.clone(),
            table,
        })
    }
}

#[async_trait]
impl TableProvider for RowsProvider {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.store.refresh().map_err(external)?;
        let (snapshot, places) = (self.store.snapshot(), places(&self.schema, projection));
        let table = current(&snapshot, &self.table)?;
        let wanted = places.iter().filter_map(|&place| self.table.columns().get(place));
        let positions = wanted.map(|column| {
            table.schema().position(column.id).map_or_else(|| changed(&column.name), Ok)
        });
        let positions = positions.collect::<Result<Vec<_>>>()?;
        let page_rows = session.config().batch_size().min(limit.unwrap_or(usize::MAX)).max(1);
        streaming(&self.schema, &places, limit, move || {
            let mut cursor = snapshot.cursor(&table, Scan::all()).map_err(external)?;
            let (snapshot, positions) = (snapshot.clone(), positions.clone());
            let pages =
                std::iter::from_fn(move || snapshot.fetch(&mut cursor, page_rows).transpose());
            Ok(Box::new(pages.map(move |page| {
                page.and_then(|page| page.to_arrow(&positions)).map_err(external)
            })))
        })
    }
}
