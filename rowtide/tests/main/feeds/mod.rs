//! Feeds and their consumers.

mod consumers;
mod cursors;
mod killed;
mod order;
mod replica;
mod schema;
mod stream;
mod sums;

use std::path::Path;
use std::time::Duration;

use rowtide::cdc::{JobKind, Retention};
use rowtide::feed::{Batch, Event, Feed, FeedBuilder, Start};
use rowtide::{CaptureOptions, Lsn, Options, Table, Value};

use crate::support::{MAIN, Shop, two_columns};

/// A shop whose instance follows its columns, and keeps three days of changes.
fn shop() -> Shop {
    Shop::with(Path::new("shop"), Options::in_memory(), following())
}

fn following() -> CaptureOptions {
    CaptureOptions::default().retention(Retention::Job)
}

fn add_table(shop: &Shop, name: &str) -> Table {
    let table = shop.store.create_table(two_columns(name)).unwrap();
    shop.store.enable_capture(&table, following()).unwrap();
    table
}

fn from_now(feed: FeedBuilder) -> Feed {
    feed.start(Start::Now).open().unwrap()
}

fn next(feed: &mut Feed) -> Batch {
    feed.next(Duration::ZERO).unwrap().expect("the feed has something")
}

/// A line for each change and each other event.
fn lines(batch: &Batch) -> Vec<String> {
    let row = |values: Vec<Value>| Vec::from_iter(values.iter().map(Value::to_string)).join(" ");
    let told = |event: &Event| match event {
        Event::Snapshot(rows) | Event::Changes(rows) => {
            let table = &rows.shape().table().table;
            let line = |change: rowtide::feed::Change| match (
                change.before.map(row),
                change.after.map(row),
            ) {
                (None, Some(new)) if matches!(event, Event::Snapshot(_)) => {
                    format!("{table} has {new}")
                }
                (None, Some(new)) => format!("{table} + {new}"),
                (Some(old), Some(new)) => format!("{table} {old} > {new}"),
                (old, None) => format!("{table} - {}", old.unwrap()),
            };
            rows.changes().unwrap().into_iter().map(line).collect()
        }
        Event::Schema(shape) => {
            let names =
                shape.columns().iter().filter(|column| !column.dropped).map(|column| &*column.name);
            vec![format!("{}({})", shape.table().table, Vec::from_iter(names).join(" "))]
        }
        Event::Reset(_) => vec!["reset".to_owned()],
        Event::Commit(..) => vec!["commit".to_owned()],
        Event::Consistent(_) => vec!["consistent".to_owned()],
        Event::CaptureStopped { database, .. } => vec![format!("{database} stopped")],
    };
    batch.events().iter().flat_map(told).collect()
}

/// All that the feed has now.
fn drain(feed: &mut Feed) -> Vec<String> {
    std::iter::from_fn(|| feed.next(Duration::ZERO).unwrap())
        .flat_map(|batch| lines(&batch))
        .collect()
}

/// The same, as one line.
fn story(feed: &mut Feed) -> String {
    drain(feed).join(", ")
}

fn insert_many(shop: &Shop, ids: std::ops::RangeInclusive<i64>) -> Lsn {
    shop.clock.advance(1);
    let written =
        shop.store.write(|tx| ids.clone().try_for_each(|id| tx.insert(&shop.table, (id, "new"))));
    written.unwrap().lsn.unwrap()
}

/// Lets four days pass, and runs the cleanup job, which then keeps only what it must.
fn clean_everything(shop: &Shop) {
    for _ in 0..2 {
        shop.clock.advance(4 * crate::support::DAY);
        shop.store.cdc().heartbeat(MAIN).unwrap();
    }
    shop.edit(|cdc, tx| cdc.start_job(tx, MAIN, JobKind::Cleanup)).unwrap();
    shop.store.flush().unwrap();
}
