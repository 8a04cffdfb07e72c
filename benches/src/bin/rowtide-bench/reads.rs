//! Timing the two queries, and handing their rows to the harness to check.

use std::hint::black_box;
use std::io::{BufWriter, stdout};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Instant;

use arrow_ipc::writer::StreamWriter;
use rowtide::{Batches, Lsn};
use rowtide_benches::Shop;
use rowtide_workload::{Arguments, Result};

/// The arguments `directory`, `query` and `ranges`, which is like `1-20,30-40`.
struct Reads {
    shop: Shop,
    query: String,
    ranges: Vec<RangeInclusive<Lsn>>,
}

impl Reads {
    fn new(arguments: &Arguments) -> Result<Self> {
        let range = |text: &str| {
            let (from, to) = text.split_once('-').ok_or("a range is FROM-TO")?;
            Ok(Lsn::new(from.parse()?)..=Lsn::new(to.parse()?))
        };
        let ranges =
            arguments.get::<String>("ranges")?.split(',').map(range).collect::<Result<_>>()?;
        let shop = Shop::open(&arguments.get::<PathBuf>("directory")?)?;
        Ok(Self { shop, query: arguments.get("query")?, ranges })
    }

    /// The fullest form of each query: every column, with old rows or with masks.
    fn read(&self, range: &RangeInclusive<Lsn>) -> Result<Batches> {
        match self.query.as_str() {
            "all_changes" => Ok(self.shop.changes.query_all().update_old().read(range.clone())?),
            "net_changes" => Ok(self.shop.changes.query_net().with_mask().read(range.clone())?),
            other => Err(format!("there is no query {other:?}").into()),
        }
    }
}

/// Reads each range once to warm up, then `repeats` times more, and prints each read's seconds.
pub(crate) fn measure(arguments: &Arguments) -> Result {
    let reads = Reads::new(arguments)?;
    for round in 0..=arguments.get::<usize>("repeats")? {
        for range in &reads.ranges {
            let start = Instant::now();
            for batch in reads.read(range)? {
                black_box(batch?);
            }
            if round > 0 {
                println!("{}", start.elapsed().as_secs_f64());
            }
        }
    }
    Ok(())
}

/// Writes the rows of the first range to standard output as an Arrow stream.
pub(crate) fn answer(arguments: &Arguments) -> Result {
    let reads = Reads::new(arguments)?;
    let batches = reads.read(&reads.ranges[0])?;
    let mut stream = StreamWriter::try_new(BufWriter::new(stdout()), &batches.schema())?;
    for batch in batches {
        stream.write(&batch?)?;
    }
    Ok(stream.finish()?)
}
