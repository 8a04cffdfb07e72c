//! Waiting for commits: on a thread, in async code, and beside the writer.

use rowtide::{Access, EngineError, Error, Store};

use super::*;

const PATIENCE: Duration = Duration::from_secs(60);

fn threaded() -> (Store, Table) {
    let store = Store::open_with("shop", Options::in_memory()).unwrap();
    let table = store.create_table(two_columns("t")).unwrap();
    store.enable_capture(&table, following()).unwrap();
    (store, table)
}

#[test]
fn a_commit_wakes_a_feed_and_closing_ends_its_wait() {
    let (store, table) = threaded();
    let options = Options { access: Access::ReadOnly, ..store.engine().options().clone() };
    let beside = Store::open_with("shop", options).unwrap();
    for (id, store_read) in [(1, &store), (2, &beside)] {
        let mut feed = from_now(store_read.feed());
        assert!(feed.next(Duration::from_millis(1)).unwrap().is_none());
        std::thread::scope(|scope| {
            let woken = scope.spawn(|| feed.next(PATIENCE).unwrap().unwrap());
            store.write(|tx| tx.insert(&table, (id, "new"))).unwrap();
            assert_eq!(lines(&woken.join().unwrap())[1], format!("t + {id} new"));
        });
    }
    let mut feed = from_now(store.feed());
    let waiting = std::thread::spawn(move || feed.next(Duration::MAX).map_err(Error::from));
    store.close().unwrap();
    assert!(matches!(waiting.join().unwrap(), Err(Error::Engine(EngineError::Closed))));
}

#[tokio::test]
async fn a_stream_loses_nothing_to_cancelled_waits() {
    let (store, table) = threaded();
    let mut stream = from_now(store.consumer("a").batch_rows(3)).into_stream().unwrap();
    let write = |id: i64| {
        let table = table.clone();
        tokio::spawn(store.write_async(move |tx| tx.insert(&table, (id, "new"))))
    };
    let (writes, mut ids) = (Vec::from_iter((0..200).map(write)), Vec::new());
    while ids.len() < 200 {
        tokio::select! {
            batch = stream.next() => {
                let batch = batch.unwrap().unwrap();
                ids.extend(crate::support::numbers(batch.rows().map(|rows| Ok(rows.to_arrow())), "id"));
                stream.ack(batch.cursor()).await.unwrap();
            }
            () = tokio::task::yield_now() => {}
        }
    }
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..200));
    for write in writes {
        assert!(write.await.unwrap().unwrap().lsn.is_some());
    }
    assert_eq!(store.consumers().unwrap()[0].unread_changes, 0);

    let options = store.engine().options().clone();
    drop((store, stream));
    Store::open_with("shop", options).unwrap();
}

#[tokio::test]
async fn a_stream_ends_after_an_error_or_at_its_bound() {
    let (store, _) = threaded();
    let mut bounded = store.feed().until_now().open().unwrap().into_stream().unwrap();
    assert_eq!(lines(&bounded.next().await.unwrap().unwrap()), ["reset", "t(id v)", "consistent"]);
    assert!(bounded.next().await.is_none());

    let mut endless = from_now(store.feed()).into_stream().unwrap();
    store.close().unwrap();
    assert!(endless.next().await.unwrap().is_err());
    assert!(endless.next().await.is_none());
}

#[tokio::test]
async fn a_panic_in_an_async_write_reaches_its_task() {
    let (store, _) = threaded();
    let write = store.write_async(|_| -> Result<(), EngineError> { panic!("in the closure") });
    assert!(tokio::spawn(write).await.unwrap_err().is_panic());
}
