//! Going on from a cursor, and the cursors that are refused.

use rowtide::cdc::Error as Refusal;
use rowtide::feed::Cursor;
use rowtide::{QueryError, Store};

use super::*;
use crate::support::{assert_refused, seeds};

fn resume(shop: &Shop, cursor: Cursor) -> Result<Feed, QueryError> {
    shop.store.feed().at(cursor.to_string().parse::<Cursor>().unwrap()).open()
}

#[test]
fn a_cleaned_range_names_what_was_asked_and_what_is_kept() {
    let shop = shop();
    let mut idle = from_now(shop.store.feed());
    let (cursor, first, second) = (idle.cursor(), shop.insert(1), shop.insert(2));
    shop.edit(|cdc, tx| cdc.discard_before(tx, &shop.instance(), second)).unwrap();
    let refusal = shop.changes().all(first..).unwrap_err();
    assert!(
        matches!(refusal, QueryError::CleanedUp { asked, min, .. } if (asked, min) == (first, second))
    );
    assert_refused!(resume(&shop, cursor), Refusal::ChangesLost { .. });
    for _ in 0..2 {
        assert_refused!(idle.next(Duration::ZERO), Refusal::ChangesLost { .. });
    }
    assert_eq!(
        story(&mut shop.store.feed().start(Start::Earliest).open().unwrap()),
        "t(id v), t + 2 new, commit"
    );
}

#[test]
fn a_gap_in_any_table_is_noticed() {
    let shop = shop();
    let other = add_table(&shop, "b");
    let mut feed = from_now(shop.store.feed());
    assert_eq!(story(&mut feed), "");
    shop.store.write(|tx| tx.insert(&other, (1, "lost"))).unwrap();
    clean_everything(&shop);
    assert_refused!(feed.next(Duration::ZERO), Refusal::ChangesLost { .. });
}

#[test]
fn a_quiet_table_gives_no_false_gap() {
    let shop = shop();
    shop.insert(1);
    let mut feed = shop.store.feed().open().unwrap();
    drain(&mut feed);
    clean_everything(&shop);
    clean_everything(&shop);
    assert!(shop.changes().min_lsn().unwrap() > feed.cursor().lsn().next());
    shop.insert(2);
    assert_eq!(story(&mut resume(&shop, feed.cursor()).unwrap()), "t(id v), t + 2 new, commit");
}

#[test]
fn a_read_under_way_outlasts_cleanup_and_compaction() {
    let shop = shop();
    let mut feed = from_now(shop.store.feed().batch_rows(10));
    for start in (0..100_000).step_by(25_000) {
        insert_many(&shop, start + 1..=start + 25_000);
        shop.store.flush().unwrap();
    }
    let count = |batch: Batch| batch.rows().map(|rows| rows.num_rows()).sum::<usize>();
    assert_eq!(count(next(&mut feed)), 10);
    clean_everything(&shop);
    shop.store.compact().unwrap();
    assert_eq!(shop.ids(), [0; 0]);
    assert_eq!(
        std::iter::from_fn(|| feed.next(Duration::ZERO).unwrap()).map(count).sum::<usize>(),
        99_990
    );
}

#[test]
fn a_cursor_is_refused_by_a_new_instance_another_store_and_other_tables() {
    let shop = shop();
    let cursor = from_now(shop.store.feed()).cursor();
    assert_refused!(resume(&super::shop(), cursor), Refusal::CursorOfOtherStore);
    let other = add_table(&shop, "b");
    assert_refused!(
        shop.store.feed().tables([&other]).at(cursor).open(),
        Refusal::CursorOfOtherInstances
    );

    let mut feed = shop.store.feed().tables([&shop.table]).at(cursor).open().unwrap();
    shop.store.disable_capture(&shop.changes()).unwrap();
    shop.store.enable_capture(&shop.table, following()).unwrap();
    assert_refused!(
        shop.store.feed().tables([&shop.table]).at(cursor).open(),
        Refusal::CursorOfOtherInstances
    );
    assert_refused!(feed.next(Duration::ZERO), Refusal::InstanceGone { .. });
}

#[test]
fn a_restored_backup_refuses_the_cursors_of_the_future_that_it_lost() {
    let shop = shop();
    let mut feed = from_now(shop.store.consumer("a"));
    let early = feed.cursor();
    shop.store.backup("copy").unwrap();
    shop.insert(1);
    let late = next(&mut feed).cursor();

    let copy = Store::open_with("copy", shop.options.clone()).unwrap();
    for id in 10..14 {
        assert_refused!(copy.feed().at(late).open(), Refusal::HistoriesParted { .. });
        assert_refused!(copy.consumer("a").at(late).open(), Refusal::HistoriesParted { .. });
        assert_refused!(copy.ack_consumer("a", late), Refusal::HistoriesParted { .. });
        copy.write(|tx| tx.insert(&shop.table, (id, "other"))).unwrap();
    }
    assert_eq!(copy.consumers().unwrap()[0].cursor, early);
    assert_eq!(drain(&mut copy.consumer("a").open().unwrap())[1], "t + 10 other");
}

/// With `ROWTIDE_PAGED_ROWS=2000000` the update is far beyond the budget.
#[test]
fn one_huge_update_is_read_in_pages_that_each_begin_with_a_seek() {
    let rows = std::env::var("ROWTIDE_PAGED_ROWS").map_or(20_000, |rows| rows.parse().unwrap());
    let options = Options { memory_budget_bytes: 2 << 20, ..Options::in_memory() };
    let shop = Shop::with(Path::new("shop"), options, following());
    insert_many(&shop, 1..=rows);
    let mut cursor = from_now(shop.store.feed()).cursor();
    shop.store
        .write(|tx| {
            (1..=rows).try_for_each(|id| tx.update(&shop.table, id, [("v", "paid")]).map(drop))
        })
        .unwrap();
    for first in (1..=rows).step_by(500) {
        let page = next(&mut shop.store.feed().at(cursor).batch_rows(1000).open().unwrap());
        let arrow = Vec::from_iter(page.rows().map(|rows| rows.to_arrow()));
        // The arrays that a page is cut from are all that was decoded for it.
        assert!(arrow.iter().all(|rows| rows.get_array_memory_size() < 1 << 20));
        let ids = crate::support::numbers(arrow.into_iter().map(Ok), "id");
        assert_eq!(ids, Vec::from_iter((first..first + 500).flat_map(|id| [id, id])));
        assert_eq!(page.is_consistent(), first + 500 > rows);
        cursor = page.cursor();
    }
}

#[test]
fn resuming_after_any_change_gives_exactly_the_rest() {
    for seed in seeds(0..4) {
        let (shop, mut rng) = (shop(), fastrand::Rng::with_seed(seed));
        let tables = [shop.table.clone(), add_table(&shop, "b"), add_table(&shop, "other.dbo.c")];
        let (start, is_net) = (from_now(shop.store.feed()).cursor(), seed % 2 == 1);
        for _ in 0..8 {
            let written = shop.store.write(|tx| {
                for _ in 0..rng.u8(1..9) {
                    let (table, id) = (&tables[rng.usize(..3)], rng.i64(..).rem_euclid(6));
                    match rng.u8(..5) {
                        0 => drop(tx.delete(table, id)?),
                        1 => drop(tx.update(table, id, [("id", rng.i64(10..1 << 40))])?),
                        _ => drop(tx.upsert(table, (id, rng.u32(..).to_string()))?),
                    }
                }
                Ok(())
            });
            written.unwrap();
        }
        let mut open = |cursor: Cursor| {
            let feed = shop.store.feed().at(cursor).batch_rows(rng.usize(1..6));
            if is_net { feed.net() } else { feed }.open().unwrap()
        };
        let is_not_schema = |line: &String| !line.ends_with(')');
        let (mut feed, mut whole, mut stops) = (open(start), Vec::new(), Vec::new());
        while let Some(batch) = feed.next(Duration::ZERO).unwrap() {
            let mut cursors =
                batch.rows().flat_map(|rows| rows.changes().unwrap()).map(|change| change.cursor);
            for line in lines(&batch).into_iter().filter(is_not_schema) {
                stops
                    .extend(line.contains(' ').then(|| (whole.len() + 1, cursors.next().unwrap())));
                whole.push(line);
            }
            stops.push((whole.len(), batch.cursor()));
        }
        assert!(stops.len() > 10);
        for (given, cursor) in stops {
            let rest = Vec::from_iter(drain(&mut open(cursor)).into_iter().filter(is_not_schema));
            assert_eq!(rest, whole[given..], "seed {seed}, {cursor}");
        }
    }
}

#[test]
fn the_modes_change_only_at_a_consistent_cursor() {
    let shop = shop();
    let start = from_now(shop.store.feed()).cursor();
    insert_many(&shop, 1..=2);
    let feed = |cursor| shop.store.feed().batch_rows(1).at(cursor);
    let in_commit = next(&mut feed(start).open().unwrap()).cursor();
    let in_round = next(&mut feed(start).net().open().unwrap()).cursor();
    assert!(matches!(feed(in_commit).net().open(), Err(QueryError::CursorInsideCommit)));
    assert!(matches!(feed(in_round).open(), Err(QueryError::CursorInsideRound)));
}
