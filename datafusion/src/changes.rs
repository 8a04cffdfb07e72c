//! All changes and net changes.

use std::iter::empty;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use rowtide::{AllChanges, Lsn, NetChanges, offload};

use crate::lsn_filter::bounds;
use crate::plan::{Batches, external, places, streaming};

fn stream(read: rowtide::Result<rowtide::Batches, rowtide::QueryError>) -> Result<Batches> {
    Ok(Box::new(read.map_err(external)?.map(|batch| batch.map_err(external))))
}

/// Every change that is kept. A condition that compares `__$start_lsn` with a constant becomes the
/// range that is read, and one that reaches changes which were cleaned up is an error.
#[derive(Debug)]
pub struct AllChangesProvider {
    query: AllChanges,
    schema: SchemaRef,
}

impl AllChangesProvider {
    /// The provider of `query`'s rows, with all its options.
    pub fn new(query: AllChanges) -> Result<Self> {
        Ok(Self { schema: query.schema().map_err(external)?, query })
    }
}

#[async_trait]
impl TableProvider for AllChangesProvider {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::View
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Exact, Unsupported};
        Ok(filters.iter().map(|filter| bounds(filter).map_or(Unsupported, |_| Exact)).collect())
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let places = places(&self.schema, projection);
        let (query, pinned) = (self.query.clone().project(places.clone()), self.query.clone());
        let view = offload(move || pinned.view()).await.map_err(external)?;

        let (firsts, lasts): (Vec<_>, Vec<_>) = filters.iter().filter_map(bounds).unzip();
        let began = view.instance().created().lsn;
        let first = firsts.into_iter().flatten().max().map(|first| first.max(began));
        let last = lasts.into_iter().flatten().fold(view.max_lsn().unwrap_or_default(), Lsn::min);
        // Only a range that resumes after a commit may start in a quiet stretch that cleanup has passed.
        let start = first.map_or(Bound::Unbounded, |first| Bound::Excluded(first.previous()));
        streaming(&self.schema, &places, limit, move || {
            if last < first.unwrap_or(began) {
                return Ok(Box::new(empty()));
            }
            stream(query.read_in(&view, (start, Bound::Included(last))))
        })
    }
}

/// The net changes of one range of commits. The range is given here, and is all that is read: a
/// condition on `__$start_lsn` only picks among its rows, as another range would give other rows.
#[derive(Debug)]
pub struct NetChangesProvider {
    query: NetChanges,
    range: (Bound<Lsn>, Bound<Lsn>),
    schema: SchemaRef,
}

impl NetChangesProvider {
    /// The provider of `query`'s rows over `range`, whose open end is the newest commit at each scan.
    pub fn new(query: NetChanges, range: impl RangeBounds<Lsn>) -> Result<Self> {
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        Ok(Self { schema: query.schema().map_err(external)?, query, range })
    }
}

#[async_trait]
impl TableProvider for NetChangesProvider {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::View
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&[usize]>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (places, range) = (places(&self.schema, projection), self.range);
        let (query, pinned) = (self.query.clone().project(places.clone()), self.query.clone());
        let view = offload(move || pinned.view()).await.map_err(external)?;
        streaming(&self.schema, &places, limit, move || stream(query.read_in(&view, range)))
    }
}
