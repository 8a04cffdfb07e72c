//! The sums and the feed's cursor change in one transaction, so no crash can part them. The
//! acknowledgement that follows only tells cleanup what may go.

use std::path::Path;
use std::pin::pin;

use rowtide::feed::{Batch, Cursor, Event};
use rowtide::{CaptureOptions, Result, Store, Table, TableDef, Transaction, Type, Value};

const CONSUMER: &str = "sums";
const REGIONS: [&str; 4] = ["north", "east", "south", "west"];

#[derive(Clone)]
struct Tables {
    sales: Table,
    sums: Table,
    cursors: Table,
}

/// Makes `count` changes to the sales, and returns once the sums include them all.
pub(crate) async fn run(directory: &Path, count: u64) -> Result<()> {
    let store = Store::open(directory)?;
    let tables = set_up(&store)?;
    let feed = || store.consumer(CONSUMER).tables([&tables.sales]).net();

    let mut stream = feed().at(kept_cursor(&store, &tables)?).open()?.into_stream()?;
    let mut selling = pin!(sell(&store, &tables.sales, count));
    loop {
        // Only the wait for a batch is ever cancelled here, and that loses nothing.
        tokio::select! {
            sold = &mut selling => break sold?,
            Some(batch) = stream.next() => stream.ack(load(&store, &tables, batch?).await?).await?,
        }
    }

    let mut rest = feed().at(kept_cursor(&store, &tables)?).until_now().open()?.into_stream()?;
    while let Some(batch) = rest.next().await {
        rest.ack(load(&store, &tables, batch?).await?).await?;
    }
    Ok(())
}

fn set_up(store: &Store) -> Result<Tables> {
    let keyed = |table, key, ty| TableDef::new(table).column(key, ty).primary_key([key]);
    let sales =
        keyed("sales", "id", Type::Int).column("region", Type::Text).column("cents", Type::BigInt);
    let tables = Tables {
        sales: store.create_table(sales)?,
        sums: store
            .create_table(keyed("sums", "region", Type::Text).column("cents", Type::BigInt))?,
        cursors: store
            .create_table(keyed("cursors", "consumer", Type::Text).column("cursor", Type::Text))?,
    };
    store.enable_capture(&tables.sales, CaptureOptions::default())?;
    Ok(tables)
}

/// Stands in for the service's requests: it adds, corrects and cancels sales.
async fn sell(store: &Store, sales: &Table, count: u64) -> Result<()> {
    for _ in 0..count {
        let (sales, id) = (sales.clone(), fastrand::i32(0..100));
        let sale = (id, REGIONS[fastrand::usize(..REGIONS.len())], fastrand::i64(1..10_000));
        let is_cancelled = fastrand::u8(..5) == 0;
        let write = move |tx: &mut Transaction| match is_cancelled {
            true => tx.delete(&sales, id).map(drop),
            false => tx.upsert(&sales, sale).map(drop),
        };
        store.write_async(write).await?;
    }
    Ok(())
}

fn kept_cursor(store: &Store, tables: &Tables) -> Result<Option<Cursor>> {
    let Some(row) = store.snapshot().get(&tables.cursors, CONSUMER)? else { return Ok(None) };
    Ok(row.get("cursor")?.as_text().map(str::parse).transpose()?)
}

/// Commits a batch's effect on the sums together with its cursor, and returns that.
async fn load(store: &Store, tables: &Tables, batch: Batch) -> Result<Cursor> {
    let (tables, cursor) = (tables.clone(), batch.cursor());
    let write = move |tx: &mut Transaction| -> Result<()> {
        if let Some(Event::Reset(_)) = batch.events().first() {
            tx.truncate_table(&tables.sums)?;
        }
        for rows in batch.rows() {
            for change in rows.changes()? {
                change.before.iter().try_for_each(|sale| add(tx, &tables.sums, sale, -1))?;
                change.after.iter().try_for_each(|sale| add(tx, &tables.sums, sale, 1))?;
            }
        }
        tx.upsert(&tables.cursors, (CONSUMER, cursor.to_string()))?;
        Ok(())
    };
    store.write_async(write).await?;
    println!("counted the sales up to {}", cursor.lsn());
    Ok(cursor)
}

fn add(tx: &mut Transaction, sums: &Table, sale: &[Value<'_>], sign: i64) -> Result<()> {
    let (region, cents) = (&sale[1], sale[2].as_int().unwrap_or(0));
    let sum = match tx.get(sums, region.borrowed())? {
        Some(row) => row.get("cents")?.as_int().unwrap_or(0),
        None => 0,
    };
    tx.upsert(sums, (region.borrowed(), sum + sign * cents))?;
    Ok(())
}
