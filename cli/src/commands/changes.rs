//! `rowtide changes`.

use std::io;
use std::ops::{Bound, RangeInclusive};
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueHint};
use rowtide::cdc::Instance;
use rowtide::{
    Access, Batches, DateTime, Lsn, Query, QueryError, QueryKind, Resolution, Store, TimeRelation,
};
use rowtide_io::{Look, Narrator, ResultWriter, Suggestion};

use crate::failure::Failure;
use crate::output::OutputArgs;
use crate::progress::Progress;
use crate::{console, store};

/// Print a table's changes: every one, or the net change of each row
#[derive(Args)]
#[command(after_help = "\
An LSN is 0x and hexadecimal digits. A time is UTC unless it has an offset.

Examples:
  rowtide changes shop orders
  rowtide changes shop orders --net --after 0x0000000000000000002A
  rowtide changes shop orders --option 'all update old' --from '2026-01-05 08:00' -o changes.parquet")]
pub(crate) struct Changes {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// A table, or one of its capture instances
    #[arg(value_name = "TABLE|INSTANCE")]
    name: String,

    /// One row for each key that changed
    #[arg(long)]
    net: bool,

    /// 'all' or 'all update old'; with --net 'all', 'all with mask' or 'all with merge'
    #[arg(long, value_name = "TEXT")]
    option: Option<String>,

    /// Start at this commit or time [default: the oldest that is kept]
    #[arg(long, value_name = "LSN|TIME")]
    from: Option<Point>,

    /// Start after this commit or time: the end of the last range that was read
    #[arg(long, value_name = "LSN|TIME", conflicts_with = "from")]
    after: Option<Point>,

    /// End at this commit or time [default: the newest]
    #[arg(long, value_name = "LSN|TIME")]
    to: Option<Point>,

    /// Print only these of the captured columns
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    columns: Vec<String>,

    /// Leave out the updates that changed none of these columns
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    changed: Vec<String>,

    #[command(flatten)]
    output: OutputArgs,
}

/// One end of a range.
#[derive(Clone, Copy)]
enum Point {
    Commit(Lsn),
    Time(DateTime),
}

impl FromStr for Point {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let point = text.parse().map(Self::Commit).or_else(|_| text.parse().map(Self::Time));
        point.map_err(|_| "expected an LSN such as 0x2A, or a time such as '2026-01-05 08:00'")
    }
}

impl Changes {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let store = store::open(&self.store, Access::ReadOnly)?;
        let changes = store::changes(&store, &self.name)?;
        let instance = changes.instance()?;
        let range = self.range(&store, &instance)?;
        let look = self.output.free_look().filter(|_| self.option.is_none());

        let batches = if self.net {
            let query = changes.query_net().filter(self.filter()?);
            self.narrow(if look.is_some() { query.with_before() } else { query }).read(range)
        } else {
            let query = changes.query_all().filter(self.filter()?);
            self.narrow(if look.is_some() { query.update_old() } else { query }).read(range)
        };
        let batches = batches.map_err(|error| match &error {
            QueryError::NoSuchColumn { column, .. } => {
                let known = instance.columns().iter().map(|column| &column.name);
                Failure::Error(format!("{error}{}", Suggestion::new(column, known)))
            }
            _ => error.into(),
        })?;
        let used = batches.range();
        match look {
            Some(look) => narrate(batches, look, &store, &instance)?,
            None => self.output.write(|writer| self.write(batches, writer))?,
        }
        report(&used);
        Ok(())
    }

    fn filter<F: FromStr<Err = QueryError> + Default>(&self) -> Result<F, Failure> {
        let filter = self.option.as_deref().map_or(Ok(F::default()), str::parse);
        filter.map_err(|error| Failure::Usage(format!("--option: {error}")))
    }

    fn narrow<K: QueryKind>(&self, query: Query<K>) -> Query<K> {
        let query = if self.columns.is_empty() { query } else { query.columns(&self.columns) };
        if self.changed.is_empty() { query } else { query.changed(&self.changed) }
    }

    fn range(
        &self,
        store: &Store,
        instance: &Instance,
    ) -> Result<(Bound<Lsn>, Bound<Lsn>), Failure> {
        let began = instance.created().lsn;
        let last_commit = |relation, time| {
            let found = rowtide::lsn_at_time(
                store.cdc(),
                instance.database(),
                relation,
                time,
                Resolution::Exact,
            )?;
            Ok::<_, Failure>(found.filter(|&lsn| lsn >= began))
        };
        // A time before all commits means the instance's very start, which is refused if cleanup has passed it.
        let after = |lsn: Option<Lsn>| lsn.map_or(Bound::Included(began), Bound::Excluded);
        let start = match (self.from, self.after) {
            (Some(Point::Commit(lsn)), _) => Bound::Included(lsn),
            (Some(Point::Time(time)), _) => after(last_commit(TimeRelation::Before, time)?),
            (_, Some(Point::Commit(lsn))) => Bound::Excluded(lsn),
            (_, Some(Point::Time(time))) => after(last_commit(TimeRelation::AtOrBefore, time)?),
            (None, None) => Bound::Unbounded,
        };
        let end = match (self.from.or(self.after), self.to) {
            (_, None) => Bound::Unbounded,
            (Some(Point::Time(start)), Some(Point::Time(end))) if start > end => {
                let text =
                    format!("the range starts at {start}, after its end at {end}; swap them");
                return Err(Failure::Error(text));
            }
            (Some(Point::Commit(start)), Some(Point::Commit(end))) if start > end => {
                return Err(QueryError::Reversed { from: start, to: end }.into());
            }
            (_, Some(Point::Commit(lsn))) => Bound::Included(lsn),
            (_, Some(Point::Time(time))) => {
                let too_early = || {
                    Failure::Error(format!(
                        "the range ends at {time} UTC, before all that is kept of {}; end it later",
                        instance.name()
                    ))
                };
                Bound::Included(last_commit(TimeRelation::AtOrBefore, time)?.ok_or_else(too_early)?)
            }
        };
        Ok((start, end))
    }

    fn write(&self, batches: Batches, writer: &mut ResultWriter<'_>) -> Result<(), Failure> {
        writer.begin(&batches.schema())?;
        // A bar would be torn by rows that reach the screen, directly or through a pager.
        let (mut progress, mut rows) = (self.output.is_file().then(Progress::new), 0);
        for batch in batches {
            let batch = batch?;
            writer.write(&batch)?;
            rows += batch.num_rows() as u64;
            progress.iter_mut().for_each(|progress| progress.rows("writing", rows));
        }
        Ok(())
    }
}

fn narrate(
    batches: Batches,
    look: Look,
    store: &Store,
    instance: &Instance,
) -> Result<(), Failure> {
    let in_key = |id| instance.index().is_some_and(|index| index.columns.contains(id));
    let key: Vec<_> = instance
        .columns()
        .iter()
        .filter(|column| in_key(&column.id))
        .map(|column| column.name.clone())
        .collect();
    let time_of = |lsn| rowtide::time_of_lsn(store.cdc(), instance.database(), lsn).ok().flatten();
    let mut narrator = Narrator::new(look, io::stdout());
    for batch in batches {
        narrator.batch(&batch?, &key, time_of)?;
    }
    Ok(narrator.flush()?)
}

/// The message always ends with the LSN to pass as `--after` next time.
fn report(range: &RangeInclusive<Lsn>) {
    if range.is_empty() {
        console::say(format_args!("no commits after {}", range.end()));
    } else {
        console::say(format_args!("changes from {} to {}", range.start(), range.end()));
    }
}
