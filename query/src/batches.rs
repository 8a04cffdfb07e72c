//! A query's result.

use std::fmt;
use std::ops::RangeInclusive;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use rowtide_engine::Lsn;

use crate::Result;
use crate::ahead::Ahead;

/// The batches of each piece of the range, in order.
pub(crate) type Stream = Ahead<Vec<RecordBatch>>;

/// The rows of a query, as non-empty Arrow batches. It ends after its first error.
///
/// It holds on to the changes that it has yet to give, so cleanup does not disturb it.
pub struct Batches {
    schema: SchemaRef,
    range: RangeInclusive<Lsn>,
    stream: Stream,
    ready: std::vec::IntoIter<RecordBatch>,
}

impl Batches {
    pub(crate) fn new(schema: SchemaRef, range: RangeInclusive<Lsn>, stream: Stream) -> Self {
        Self { schema, range, stream, ready: Default::default() }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        SchemaRef::clone(&self.schema)
    }

    /// The commits that are read, with open bounds filled in. The next read starts after its end.
    pub fn range(&self) -> RangeInclusive<Lsn> {
        self.range.clone()
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(batch) = self.ready.next() {
                return Some(Ok(batch));
            }
            match self.stream.next()? {
                Ok(batches) => self.ready = batches.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("range", &self.range).finish_non_exhaustive()
    }
}
