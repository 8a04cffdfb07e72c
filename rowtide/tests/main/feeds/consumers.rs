//! Named consumers, and what they hold back.

use rowtide::cdc::{ConsumerState, Error as Refusal, Problem};
use rowtide::feed::Cursor;
use rowtide::{Access, Isolation, QueryError, Store};

use super::*;
use crate::support::{DAY, assert_refused, ids, noise};

fn catch_up(feed: &mut Feed) -> String {
    let story = story(feed);
    feed.ack(feed.cursor()).unwrap();
    story
}

#[test]
fn cleanup_waits_for_the_slowest_and_then_frees_the_space() {
    let (shop, mut rng) = (shop(), fastrand::Rng::with_seed(4));
    let (mut slow, mut fast) =
        (from_now(shop.store.consumer("slow")), from_now(shop.store.consumer("fast")));
    shop.insert(1);
    catch_up(&mut slow);
    let second = shop
        .store
        .write(|tx| tx.insert(&shop.table, (2, noise(&mut rng, 100_000))))
        .unwrap()
        .lsn
        .unwrap();
    let third = shop.insert(3);
    catch_up(&mut fast);
    clean_everything(&shop);
    assert_eq!(
        shop.edit(|cdc, tx| cdc.discard_before(tx, &shop.instance(), third)).unwrap(),
        second
    );
    assert_eq!(shop.ids(), [2, 3]);

    let status = shop.store.status().unwrap();
    assert!(
        matches!(status.problems()[..], [Problem::CleanupHeld(held)] if held.name == "slow" && held.unread_changes == 2)
    );
    assert!(status.disk.change_bytes > 50_000 && status.instances[0].changes == 2);

    assert_eq!(
        catch_up(&mut shop.store.consumer("SLOW").open().unwrap()).matches("t + ").count(),
        2
    );
    clean_everything(&shop);
    let status = shop.store.status().unwrap();
    assert!(status.problems().is_empty() && status.disk.change_bytes < 10_000);
}

#[test]
fn a_consumer_beyond_its_cap_fails_until_it_is_reset() {
    let shop = shop();
    let mut feed = from_now(
        shop.store.consumer("a").max_lag(Duration::from_secs(10 * DAY as u64)).batch_rows(1),
    );
    let (start, _, last) = (feed.cursor(), shop.insert(1), shop.insert(2));
    let stale = next(&mut feed).cursor();
    clean_everything(&shop);
    assert_eq!(shop.ids(), [1, 2]);
    clean_everything(&shop);

    for _ in 0..2 {
        assert_refused!(feed.next(Duration::ZERO), Refusal::ConsumerExpired { .. });
    }
    assert_refused!(feed.ack(stale), Refusal::ConsumerExpired { .. });
    assert_refused!(shop.store.consumer("a").open(), Refusal::ConsumerExpired { .. });
    let lost = start.lsn().next()..=last;
    assert_eq!(shop.store.consumers().unwrap()[0].state, ConsumerState::Expired(lost.clone()));

    assert_eq!(shop.store.reset_consumer("a").unwrap(), Some(lost));
    assert_refused!(feed.ack(stale), Refusal::CursorOfOtherConsumer { .. });
    let mut feed = shop.store.consumer("a").at(stale).open().unwrap();
    assert_eq!(catch_up(&mut feed), "reset, t(id v), t has 1 new, t has 2 new, consistent");
    assert_eq!(shop.store.reset_consumer("a").unwrap(), None);
}

#[test]
fn an_idle_consumer_pins_neither_other_tables_nor_the_log() {
    let options = Options { memory_budget_bytes: 1 << 20, ..Options::in_memory() };
    let (shop, mut rng) =
        (Shop::with(Path::new("shop"), options, following()), fastrand::Rng::with_seed(7));
    let busy = add_table(&shop, "busy");
    drop(from_now(shop.store.consumer("a").tables([&shop.table])));
    for id in 0..200 {
        shop.store.write(|tx| tx.insert(&busy, (id, noise(&mut rng, 10_000)))).unwrap();
    }
    clean_everything(&shop);
    assert_eq!(ids(&shop.store.changes("busy").unwrap()), [0; 0]);
    assert!(shop.bytes_in("changes") < 10_000);
    let log = shop.store.engine().log();
    assert!(log.durable().position.bytes_since(log.start()) < 500_000);
    shop.insert(1);
    assert_eq!(story(&mut shop.store.consumer("a").open().unwrap()), "t(id v), t + 1 new, commit");
}

#[test]
fn an_unfinished_instance_cannot_go() {
    let shop = shop();
    let other = add_table(&shop, "b");
    let mut feed = shop.store.consumer("warehouse").open().unwrap();
    for id in 1..=2 {
        assert!(
            shop.store
                .disable_capture(&shop.changes())
                .unwrap_err()
                .to_string()
                .contains("consumer warehouse")
        );
        assert_refused!(
            shop.store.write(|tx| tx.drop_table(&shop.table)),
            Refusal::InstanceHeld { .. }
        );
        assert_refused!(
            shop.edit(|cdc, tx| cdc.disable_database(tx, MAIN)),
            Refusal::InstanceHeld { .. }
        );
        catch_up(&mut feed);
        shop.insert(id);
    }
    catch_up(&mut feed);
    let write_and_drop = shop
        .store
        .write(|tx| tx.insert(&shop.table, (9, "x")).and_then(|()| tx.drop_table(&shop.table)));
    assert_refused!(write_and_drop, Refusal::InstanceHeld { .. });

    shop.store.write(|tx| tx.insert(&other, (1, "kept"))).unwrap();
    shop.store.write(|tx| tx.drop_table(&shop.table)).unwrap();
    assert_refused!(shop.store.consumer("warehouse").open(), Refusal::InstanceGone { .. });
    let mut feed = shop.store.consumer("warehouse").tables([&other]).open().unwrap();
    assert_eq!(catch_up(&mut feed), "b(id v), b + 1 kept, commit");
}

#[test]
fn a_restart_inside_a_transaction_gives_its_rest() {
    let mut shop = shop();
    let mut feed = from_now(shop.store.consumer("a"));
    insert_many(&shop, 1..=1000);
    let batch = next(&mut feed);
    feed.ack(batch.rows().next().unwrap().changes().unwrap()[399].cursor).unwrap();
    shop.reopen();
    clean_everything(&shop);
    assert_eq!(shop.store.consumers().unwrap()[0].unread_changes, 600);
    let rest = drain(&mut shop.store.consumer("a").open().unwrap());
    assert_eq!(rest[1..601], Vec::from_iter((401..=1000).map(|id| format!("t + {id} new"))));
    assert_eq!(rest[601..], ["commit"]);

    let mut feed = from_now(shop.store.feed().batch_rows(1));
    shop.store
        .write(|tx| {
            (1..=2).try_for_each(|id| tx.update(&shop.table, id, [("v", "paid")]).map(drop))
        })
        .unwrap();
    assert_eq!(lines(&next(&mut feed)), ["t(id v)", "t 1 new > 1 paid"]);
}

#[test]
fn an_unfinished_snapshot_begins_again_with_a_reset() {
    let shop = shop();
    insert_many(&shop, 1..=2);
    let mut feed = shop.store.consumer("a").batch_rows(1).open().unwrap();
    let half = next(&mut feed).cursor();
    feed.ack(half).unwrap();
    shop.store.write(|tx| tx.delete(&shop.table, 1)).unwrap();
    for again in [shop.store.consumer("a"), shop.store.consumer("a").at(half)] {
        assert_eq!(story(&mut again.open().unwrap()), "reset, t(id v), t has 2 new, consistent");
    }
}

#[test]
fn a_kept_cursor_overrules_the_acknowledged_one() {
    let shop = shop();
    let mut feed = from_now(shop.store.consumer("a").batch_rows(1));
    shop.insert(1);
    shop.insert(2);
    let first = next(&mut feed).cursor();
    catch_up(&mut feed);
    feed.ack(first).unwrap();
    assert_eq!(story(&mut shop.store.consumer("a").open().unwrap()), "");

    drop(shop.store.consumer("a").at(first).open().unwrap());
    clean_everything(&shop);
    assert_eq!(story(&mut shop.store.consumer("a").open().unwrap()), "t(id v), t + 2 new, commit");
    assert_eq!(drain(&mut shop.store.consumer("a").at(None::<Cursor>).open().unwrap())[0], "reset");
}

#[test]
fn mistakes_are_refused_and_leave_no_consumer() {
    let shop = shop();
    let (other, plain) =
        (add_table(&shop, "b"), shop.store.create_table(two_columns("plain")).unwrap());
    for name in ["", "../a", ".a", "a b", &"a".repeat(101)] {
        assert_refused!(shop.store.consumer(name).open(), Refusal::InvalidConsumerName { .. });
    }
    assert_refused!(
        shop.store.consumer("a").tables([&plain]).open(),
        Refusal::TableNotTracked { .. }
    );
    assert_refused!(shop.store.consumer("a").tables([]).open(), Refusal::NothingToFollow);
    assert_refused!(shop.store.drop_consumer("a"), Refusal::NoSuchConsumer { .. });
    shop.store
        .enable_capture(&plain, following().net_changes(rowtide::cdc::NetChanges::Off))
        .unwrap();
    assert!(matches!(shop.store.consumer("a").net().open(), Err(QueryError::NoNetChanges { .. })));
    shop.store.enable_capture(&plain, following().name("second")).unwrap();
    assert_refused!(shop.store.consumer("a").open(), Refusal::TwoInstancesInFeed { .. });
    assert!(shop.store.consumers().unwrap().is_empty());

    let [a, b] = ["a", "b"].map(|name| from_now(shop.store.consumer(name).tables([&other])));
    assert_refused!(a.ack(b.cursor()), Refusal::CursorOfOtherConsumer { .. });
    assert_refused!(
        shop.store.consumer("a").tables([&shop.table]).open(),
        Refusal::ConsumerFollowsOthers { .. }
    );
    assert!(matches!(
        from_now(shop.store.feed().tables([&other])).ack(a.cursor()),
        Err(QueryError::UnnamedFeed)
    ));
    shop.store.drop_consumer("a").unwrap();
    assert_refused!(a.ack(a.cursor()), Refusal::NoSuchConsumer { .. });
}

#[test]
fn a_consumer_made_beside_a_cleanup_under_way_sees_what_it_removes() {
    let shop = shop();
    let (first, second) = (shop.insert(1), shop.insert(2));
    let reader =
        Store::open_with("shop", Options { access: Access::ReadOnly, ..shop.options.clone() })
            .unwrap();
    let mut cleanup = shop.store.begin(Isolation::Serializable).unwrap();
    shop.store.cdc().discard_before(&mut cleanup, &shop.instance(), second).unwrap();
    std::thread::scope(|scope| {
        let opening = scope.spawn(|| reader.consumer("a").start(Start::At(first)).open());
        // Time for the opening to get ahead, if nothing made it wait.
        std::thread::sleep(Duration::from_millis(50));
        cleanup.commit().unwrap();
        assert_refused!(opening.join().unwrap(), Refusal::ChangesLost { .. });
    });
}

#[test]
fn a_damaged_position_stops_cleanup_until_it_is_dropped() {
    let shop = shop();
    drop(from_now(shop.store.consumer("a")));
    let (_, last) = (shop.insert(1), shop.insert(2));
    let file = shop
        .store
        .engine()
        .directory()
        .child("consumers")
        .open("a.position", rowtide::env::OpenMode::Write);
    file.unwrap().write_at(b"damage", 30).unwrap();
    let clean = || shop.edit(|cdc, tx| cdc.discard_before(tx, &shop.instance(), last));
    assert!(clean().unwrap_err().to_string().contains("a.position"));
    assert!(shop.store.verify().unwrap_err().to_string().contains("a.position"));
    shop.store.drop_consumer("a").unwrap();
    assert_eq!(clean().unwrap(), last);
}
