//! What a feed gives, and in which order.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use rowtide::arrow_array::{ArrayRef, Int64Array, RecordBatch};
use rowtide::cdc::{Error as Refusal, JobKind, ScanLimits};
use rowtide::feed::{Event, Start};
use rowtide::{
    AllFilter, Isolation, QueryError, Resolution, Scan, StatementOptions, TimeRelation, Value,
    closed_range, column, lsn_at_time,
};

use super::*;
use crate::support::{self, assert_refused, numbers};

#[test]
fn a_new_feed_gives_a_snapshot_and_then_the_changes() {
    let shop = shop();
    add_table(&shop, "empty");
    insert_many(&shop, 1..=2);
    let mut feed = shop.store.feed().open().unwrap();
    shop.store.write(|tx| tx.delete(&shop.table, 1)).unwrap();
    assert_eq!(
        story(&mut feed),
        "reset, t(id v), empty(id v), t has 1 new, t has 2 new, consistent, t - 1 new, commit"
    );
}

#[test]
fn a_feed_starts_where_it_is_told() {
    let shop = shop();
    let (_, second) = (shop.insert(1), shop.insert(2));
    let open = |start| shop.store.feed().start(start).open();
    assert_eq!(
        story(&mut open(Start::Earliest).unwrap()),
        "t(id v), t + 1 new, commit, t + 2 new, commit"
    );
    assert_eq!(story(&mut open(Start::At(second)).unwrap()), "t(id v), t + 2 new, commit");
    assert_eq!(story(&mut open(Start::At(second.next())).unwrap()), "");
    assert_refused!(open(Start::At(Lsn::ZERO)), Refusal::StartsBeforeCapture { .. });
    assert_refused!(open(Start::At(second.next().next())), Refusal::StartsPastEnd { .. });

    let mut bounded = shop.store.feed().start(Start::At(second)).until_now().open().unwrap();
    shop.insert(3);
    assert_eq!(lines(&next(&mut bounded)), ["t(id v)", "t + 2 new", "commit"]);
    assert!(bounded.next(Duration::MAX).unwrap().is_none());
}

#[test]
fn each_bad_range_has_its_own_message_and_the_head_is_no_error() {
    let shop = shop();
    let (first, second) = (shop.insert(1), shop.insert(2));
    let errors = [
        closed_range(None, Some(second)).unwrap_err(),
        shop.changes().all(second..=first).unwrap_err(),
        shop.changes().all(first..=second.next()).unwrap_err(),
        "most".parse::<AllFilter>().unwrap_err(),
    ];
    assert!(errors.iter().all(QueryError::is_bad_argument));
    assert_eq!(
        BTreeSet::from_iter(errors.iter().map(|error| error.to_string()[..16].to_owned())).len(),
        4
    );
    assert_eq!(story(&mut from_now(shop.store.feed())), "");
}

#[test]
fn one_transaction_over_several_tables_comes_in_its_order() {
    let shop = shop();
    let (near, far) = (add_table(&shop, "b"), add_table(&shop, "other.dbo.c"));
    let mut feed = from_now(shop.store.feed());
    let written = shop.store.write(|tx| {
        tx.set_author("ada");
        tx.set_tag("reason", "a recount");
        [(&shop.table, 1), (&near, 2), (&far, 3), (&shop.table, 4)]
            .into_iter()
            .try_for_each(|(table, id)| tx.insert(table, (id, "x")))
    });
    let batch = next(&mut feed);
    assert_eq!(lines(&batch)[3..], ["t + 1 x", "b + 2 x", "c + 3 x", "t + 4 x", "commit"]);
    let Some(Event::Commit(commit, _)) = batch.events().last() else { panic!("{batch:?}") };
    assert_eq!(
        (Some(commit.stamp.lsn), commit.stamp.time),
        (written.unwrap().lsn, shop.store.now())
    );
    assert_eq!(commit.origin.author.as_deref(), Some("ada"));
    assert_eq!(commit.origin.tags, [("reason".to_owned(), "a recount".to_owned())]);
    assert!(batch.rows().all(|rows| rows.commit() == Some(commit)));
    assert_eq!(Vec::from_iter(batch.to_arrow().iter().map(|(_, rows)| rows.num_rows())), [2, 1, 1]);
}

#[test]
fn a_bulk_load_is_captured_like_any_insert() {
    let shop = shop();
    let mut feed = from_now(shop.store.feed());
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(2..=1000));
    let bulk = RecordBatch::try_from_iter([("id", ids)]).unwrap();
    shop.insert(1);
    shop.store.write(|tx| tx.insert_batch(&shop.table, &bulk)).unwrap();
    shop.insert(1001);
    assert_eq!(drain(&mut feed).iter().filter(|line| line.starts_with("t + ")).count(), 1001);
}

#[test]
fn shifting_every_key_replays_without_a_clash_in_any_of_the_orders() {
    let shop = shop();
    let loaded = insert_many(&shop, 1..=3);
    let mut feed = from_now(shop.store.feed());
    let shift = shop.store.write(|tx| {
        let rows = tx.scan(&shop.table, Scan::all())?.collect::<Result<Vec<_>, _>>()?;
        tx.statement(&shop.table, StatementOptions::default(), |statement| {
            (2..).zip(&rows).try_for_each(|(id, row)| {
                statement.update(row.borrowed(), &[(0, Value::Int(id))]).map(drop)
            })
        })
    });
    shift.unwrap();
    assert_eq!(
        story(&mut feed),
        "t(id v), t - 1 new, t - 2 new, t - 3 new, t + 2 new, t + 3 new, t + 4 new, commit"
    );

    let read = || shop.changes().query_all().change_table().read(loaded.next()..).unwrap();
    let seqvals = Vec::from_iter(
        support::column(read(), column::SEQVAL)
            .iter()
            .map(|seqval| seqval.as_bytes().unwrap().to_vec()),
    );
    let [commands, operations, ids] =
        [column::COMMAND_ID, column::OPERATION, "id"].map(|name| numbers(read(), name));
    for (by_command, by_seqval) in [(false, true), (true, false), (true, true)] {
        let mut order = Vec::from_iter((0..ids.len()).rev());
        order.sort_by_key(|&row| {
            (
                by_command.then_some(commands[row]),
                by_seqval.then_some(&seqvals[row]),
                operations[row],
            )
        });
        let mut copy = BTreeSet::from([1, 2, 3]);
        for row in order {
            assert!(if operations[row] == 1 {
                copy.remove(&ids[row])
            } else {
                copy.insert(ids[row])
            });
        }
        assert_eq!(copy, BTreeSet::from([2, 3, 4]));
    }
}

#[test]
fn upserts_and_a_delete_give_exactly_their_rows() {
    let shop = shop();
    insert_many(&shop, 1..=2);
    let mut feed = from_now(shop.store.feed());
    let merged = shop.store.write(|tx| {
        [1, 3].into_iter().try_for_each(|id| tx.upsert(&shop.table, (id, "merged")).map(drop))?;
        tx.delete(&shop.table, 2)
    });
    merged.unwrap();
    let batch = next(&mut feed);
    assert_eq!(
        numbers(batch.rows().map(|rows| Ok(rows.to_arrow())), column::OPERATION),
        [3, 4, 2, 1]
    );
}

#[test]
fn a_commit_after_the_snapshot_is_in_the_stream_alone_even_behind_a_stopped_job() {
    let shop = shop();
    let mut late = shop.store.begin(Isolation::ReadCommitted).unwrap();
    late.insert(&shop.table, (2, "late")).unwrap();
    shop.edit(|cdc, tx| cdc.stop_job(tx, MAIN, JobKind::Capture)).unwrap();
    shop.insert(1);
    let mut feed = shop.store.consumer("a").open().unwrap();
    late.commit().unwrap();
    assert_eq!(story(&mut feed), "reset, t(id v), t has 1 new, consistent, main stopped");

    shop.store.cdc().scan(MAIN, ScanLimits::default()).unwrap();
    assert_eq!(story(&mut feed), "t + 2 late, commit");
    shop.insert(3);
    assert_eq!(story(&mut feed), "main stopped");
    shop.edit(|cdc, tx| cdc.start_job(tx, MAIN, JobKind::Capture)).unwrap();
    assert_eq!(story(&mut feed), "t + 3 new, commit");
}

#[test]
fn times_never_fall_and_adjoining_windows_give_each_commit_once() {
    let shop = shop();
    let (mut feed, mut edges) = (from_now(shop.store.feed()), Vec::new());
    for (id, seconds) in [5, 0, -3600, 0, 3601, 1].into_iter().enumerate() {
        shop.clock.advance(seconds);
        shop.store.write(|tx| tx.insert(&shop.table, (id as i64, "x"))).unwrap();
        edges.push(
            lsn_at_time(
                shop.store.cdc(),
                MAIN,
                TimeRelation::AtOrBefore,
                shop.store.now(),
                Resolution::Exact,
            )
            .unwrap()
            .unwrap(),
        );
    }
    let batch = next(&mut feed);
    assert!(batch.rows().map(|rows| rows.commit().unwrap().stamp.time).is_sorted());
    let starts = [Bound::Unbounded].into_iter().chain(edges.iter().copied().map(Bound::Excluded));
    let windows = starts
        .zip(&edges)
        .map(|(start, &end)| shop.changes().all((start, Bound::Included(end))).unwrap());
    assert_eq!(numbers(windows.flatten(), "id"), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn what_was_rolled_back_never_shows() {
    let mut shop = shop();
    let mut tx = shop.store.begin(Isolation::Serializable).unwrap();
    let row = [Value::Int(1), "twice".into()];
    let clash = tx.statement(&shop.table, StatementOptions::default(), |statement| {
        statement.insert(&row).and_then(|_| statement.insert(&row))
    });
    assert!(clash.is_err());
    assert_eq!(shop.store.write(|_| Ok(())).unwrap().lsn, None);
    let savepoint = tx.savepoint();
    tx.insert(&shop.table, (2, "undone")).unwrap();
    tx.rollback_to(&savepoint).unwrap();
    tx.insert(&shop.table, (3, "good")).unwrap();
    tx.commit().unwrap();
    for _ in 0..2 {
        assert_eq!(
            story(&mut shop.store.feed().start(Start::Earliest).open().unwrap()),
            "t(id v), t + 3 good, commit"
        );
        shop.reopen();
    }
}

#[test]
fn an_old_row_is_whole_however_large() {
    let shop = shop();
    let notes =
        shop.store.create_table(two_columns("notes").column("body", rowtide::Type::Text)).unwrap();
    shop.store.enable_capture(&notes, CaptureOptions::sql_server()).unwrap();
    let body = "long".repeat(50_000);
    shop.store.write(|tx| tx.insert(&notes, (1, "a", &*body))).unwrap();
    let mut feed = from_now(shop.store.feed().tables([&notes]));
    shop.store.write(|tx| tx.update(&notes, 1, [("v", "b")])).unwrap();
    shop.store.write(|tx| tx.update(&notes, 1, [("body", Value::Null)])).unwrap();
    assert_eq!(
        story(&mut feed).replace(&body, "BODY"),
        "notes(id v body), notes 1 a BODY > 1 b BODY, commit, notes 1 b BODY > 1 b NULL, commit"
    );
}

#[test]
fn net_mode_gives_each_key_once_with_its_row_at_the_start() {
    let shop = shop();
    insert_many(&shop, 1..=2);
    let open = || shop.store.consumer("sums").net().start(Start::Now).open().unwrap();
    drop(open());
    for (id, v) in [(1, "a"), (2, "a"), (3, "a"), (4, "a"), (1, "b")] {
        shop.store.write(|tx| tx.upsert(&shop.table, (id, v))).unwrap();
    }
    shop.store.write(|tx| tx.delete(&shop.table, 2).and(tx.delete(&shop.table, 4))).unwrap();
    let expected = "t(id v), t + 3 a, t 1 new > 1 b, t - 2 new, consistent";
    assert_eq!(story(&mut open()), expected);
    let mut feed = open();
    assert_eq!(story(&mut feed), expected);
    feed.ack(feed.cursor()).unwrap();
    shop.store.write(|tx| tx.upsert(&shop.table, (1, "c"))).unwrap();
    assert_eq!(story(&mut open()), "t(id v), t 1 b > 1 c, consistent");
}
