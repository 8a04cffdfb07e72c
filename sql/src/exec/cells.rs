//! Sends stored rows as the engine gives them, for a query that tests and computes nothing.

use rowtide::Scan;

use super::Sink;
use super::frame::Frame;
use super::run::Run;
use crate::Result;
use crate::plan::{Seek, TableScan};

/// A page becomes one batch of the result.
const PAGE_ROWS: u64 = 4096;

impl Run<'_> {
    /// Runs a [`Body::Cells`](crate::plan::Body::Cells), and counts its rows.
    #[inline]
    pub(super) fn send_cells(&self, scan: &TableScan, sink: &mut dyn Sink) -> Result<u64> {
        match &scan.seek {
            Seek::Everything => self.send_pages(scan, Scan::all(), sink),
            // With no filter above it, an index is there for its order alone.
            Seek::Index(index, ..) => self.send_pages(scan, Scan::all().index(*index), sink),
            Seek::Point(parts, key) => {
                let mut buffer = self.found.take();
                let row = self.point(scan, (parts, key), &Frame::new(0..0), &mut buffer)?;
                let sent = row.map_or(Ok(0), |row| sink.cells(row, &scan.columns).map(|()| 1));
                self.found.replace(buffer);
                sent
            }
        }
    }

    fn send_pages(&self, scan: &TableScan, rows: Scan, sink: &mut dyn Sink) -> Result<u64> {
        let (mut cursor, limit) = (self.open(scan, rows)?, self.row_limit().unwrap_or(u64::MAX));
        let mut sent = 0;
        while sent < limit {
            self.lookup().host.check_cancelled()?;
            let size = PAGE_ROWS.min(limit - sent) as usize;
            let Some(page) = self.fetch(scan.home, &mut cursor, size)? else { break };
            sink.page(&page, &scan.columns)?;
            sent += page.len() as u64;
        }
        Ok(sent)
    }
}
