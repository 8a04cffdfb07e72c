//! `rowtide tail`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::{Args, ValueHint};
use rowtide::feed::{Batch, Cursor, Event, Feed, Start};
use rowtide::{Access, Store};
use rowtide_io::{FeedWriter, Format};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::failure::Failure;
use crate::output::{FormatName, OutputArgs};
use crate::{console, span, store};

/// How long an interruption can go unnoticed while no change comes.
const LOOK_UP_EVERY: Duration = Duration::from_millis(100);

/// Print tables' rows and then their changes, in commit order
#[derive(Args)]
#[command(after_help = "\
A pipe can swallow rows that its reader never loads, so the consumer's position stays where it is. The last word on
standard error is a cursor: once the rows are safe, pass it to `rowtide consumer STORE ack NAME`. Ctrl-C or
SIGTERM ends --follow in the same way, after the batch that it is writing.

Examples:
  rowtide tail shop --from now --follow
  rowtide tail shop orders customers --consumer warehouse > batch.jsonl")]
pub(crate) struct Tail {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// Tables or capture instances [default: the consumer's, or all that are captured]
    #[arg(value_name = "TABLE")]
    tables: Vec<String>,

    /// Go on from this consumer's position, which holds cleanup back; it is made if it is new
    #[arg(long, value_name = "NAME")]
    consumer: Option<String>,

    /// Where to begin, unless the consumer has a position [default: with a snapshot]
    #[arg(long, value_name = "earliest|now|LSN", value_parser = parse_start)]
    from: Option<Start>,

    /// Go on from a cursor that you kept, whatever the consumer's position
    #[arg(long, value_name = "CURSOR", conflicts_with = "from")]
    at: Option<Cursor>,

    /// One row for each key that changed
    #[arg(long)]
    net: bool,

    /// Wait for more changes, until interrupted
    #[arg(short, long)]
    follow: bool,

    /// Move the consumer's position as rows are written, whether or not they are ever loaded
    #[arg(long, requires = "consumer")]
    ack: bool,

    /// Let cleanup expire the consumer once it lags by more than this, such as 90m, 12h or 7d; or `none`
    #[arg(long, value_name = "TIME", requires = "consumer", value_parser = span::parse_cap)]
    max_lag: Option<Duration>,

    #[command(flatten)]
    output: OutputArgs,
}

fn parse_start(text: &str) -> Result<Start, &'static str> {
    match &*text.to_ascii_lowercase() {
        "earliest" => Ok(Start::Earliest),
        "now" => Ok(Start::Now),
        lsn => {
            lsn.parse().map(Start::At).map_err(|_| "expected earliest, now, or an LSN such as 0x2A")
        }
    }
}

impl Tail {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let format = self.output.format_or(FormatName::Jsonl);
        let is_text = !matches!(format, Format::Parquet | Format::Arrow);
        if self.follow && !is_text {
            return Err(Failure::Usage("such a file is unreadable until it ends, so --follow cannot write it; use `rowtide export`".to_owned()));
        }
        let store = store::open(&self.store, Access::ReadOnly)?;
        let mut feed = self.open(&store)?;
        let (sink, mut draft) = self.output.sink(format)?;
        let mut writer = FeedWriter::new(format, sink);
        let interrupted = self.follow.then(catch_interruption).transpose()?;
        if self.follow {
            // It has no end to wait for.
            draft.publish()?;
        }
        while let Some(batch) = next(&mut feed, interrupted.as_deref())? {
            writer.write(&batch)?;
            for event in batch.events() {
                match event {
                    Event::CaptureStopped { database, scanned } => console::say(format_args!(
                        "warning: the capture job of {database} is stopped, so the commits after {scanned} are still to come"
                    )),
                    Event::Reset(_) if !matches!(format, Format::JsonLines | Format::Table(_)) => {
                        console::say(
                            "these rows begin with a snapshot, which replaces all earlier ones",
                        );
                    }
                    _ => {}
                }
            }
            if self.ack && is_text {
                draft.make_durable()?;
                feed.ack(batch.cursor())?;
            }
        }
        writer.finish()?;
        draft.publish()?;
        if self.follow && io::stderr().is_terminal() {
            // The terminal has echoed ^C.
            console::say("");
        }
        if self.ack {
            draft.make_durable()?;
            feed.ack(feed.cursor())?;
        }
        console::say(format_args!(
            "{} {}",
            if self.ack { "acknowledged" } else { "cursor" },
            feed.cursor()
        ));
        Ok(())
    }

    fn open(&self, store: &Store) -> Result<Feed, Failure> {
        let mut feed =
            self.consumer.as_deref().map_or_else(|| store.feed(), |name| store.consumer(name));
        for name in &self.tables {
            feed = feed.instances([&store::changes(store, name)?]);
        }
        feed = feed.start(self.from.unwrap_or_default());
        feed = if self.net { feed.net() } else { feed };
        feed = if self.follow { feed } else { feed.until_now() };
        feed = if let Some(cursor) = self.at { feed.at(cursor) } else { feed };
        Ok(if let Some(cap) = self.max_lag { feed.max_lag(cap) } else { feed }.open()?)
    }
}

/// A flag that the first signal sets. A second one ends the process, which may be stuck behind a full pipe.
fn catch_interruption() -> io::Result<Arc<AtomicBool>> {
    let interrupted = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
        flag::register(signal, Arc::clone(&interrupted))?;
    }
    Ok(interrupted)
}

/// The next batch, up to the feed's end or, if there is a flag, until that is set.
fn next(feed: &mut Feed, interrupted: Option<&AtomicBool>) -> Result<Option<Batch>, Failure> {
    let Some(interrupted) = interrupted else { return Ok(feed.next(Duration::MAX)?) };
    while !interrupted.load(Ordering::Relaxed) {
        if let Some(batch) = feed.next(LOOK_UP_EVERY)? {
            return Ok(Some(batch));
        }
    }
    Ok(None)
}
