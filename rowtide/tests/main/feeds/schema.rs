//! Feeds across changes to their tables' columns.

use rowtide::cdc::Error as Refusal;
use rowtide::types::{Truncation, cast};
use rowtide::{Alter, ColumnDef, Store, Type};

use super::*;
use crate::support::{assert_refused, seeds};

fn alter(shop: &Shop, alter: Alter) {
    shop.store.write(|tx| tx.alter_table(&shop.table, alter.clone())).unwrap();
}

fn add_w(fill: Value<'static>) -> Alter {
    Alter::AddColumn { column: ColumnDef::new("w", Type::Int), fill }
}

fn add_identity() -> Alter {
    Alter::AddColumn { column: ColumnDef::new("n", Type::Int).identity(1, 1), fill: Value::Null }
}

fn retype(column: &str, ty: &str) -> Alter {
    let (name, ty) = (column.to_owned(), ty.parse().unwrap());
    Alter::AlterColumn { name, ty, nullable: true, collation: Default::default() }
}

#[test]
fn a_following_instance_gives_the_new_column_and_a_fixed_one_does_not() {
    let shop = shop();
    let fixed =
        shop.store.enable_capture(&shop.table, CaptureOptions::sql_server().name("fixed")).unwrap();
    let [mut following, mut unchanged] =
        [&shop.changes(), &fixed].map(|changes| from_now(shop.store.feed().instances([changes])));
    shop.insert(1);
    assert_eq!(story(&mut following), story(&mut unchanged));

    alter(&shop, add_w(Value::Null));
    for w in [7, 8] {
        shop.store.write(|tx| tx.update(&shop.table, 1, [("w", w)])).unwrap();
    }
    assert_eq!(
        story(&mut following),
        "t(id v w), t 1 new NULL > 1 new 7, commit, t 1 new 7 > 1 new 8, commit"
    );
    assert_eq!(story(&mut unchanged), "");
    assert_eq!(shop.store.cdc().ddl_history(&fixed.instance().unwrap()).unwrap().len(), 1);
}

#[test]
fn a_new_shape_is_told_even_with_no_rows_and_across_a_restart() {
    let shop = shop();
    let quiet = add_table(&shop, "quiet");
    let mut feed = from_now(shop.store.consumer("a"));
    assert_eq!(story(&mut feed), "");
    shop.store.write(|tx| tx.alter_table(&quiet, add_w(Value::Int(5)))).unwrap();
    assert_eq!(story(&mut feed), "quiet(id v w)");

    let batch = next(&mut shop.store.consumer("a").open().unwrap());
    let [Event::Schema(shape)] = batch.events() else { panic!("{batch:?}") };
    assert_eq!((shape.fill(&shape.columns()[2]).unwrap(), shape.key()), (Value::Int(5), &[0][..]));
    feed.ack(batch.cursor()).unwrap();
    assert_eq!(story(&mut shop.store.consumer("a").open().unwrap()), "");
}

#[test]
fn a_consumer_that_lags_loses_no_value_of_a_column_that_came_and_went() {
    let shop = shop();
    let mut feed = from_now(shop.store.consumer("a"));
    shop.insert(1);
    alter(&shop, add_w(Value::Int(5)));
    shop.store.write(|tx| tx.update(&shop.table, 1, [("w", 6)])).unwrap();
    alter(&shop, Alter::DropColumn("w".to_owned()));
    alter(&shop, Alter::RenameColumn { from: "v".to_owned(), to: "status".to_owned() });
    shop.insert(2);
    assert_eq!(
        story(&mut feed),
        "t(id status), t + 1 new 5, commit, t 1 new 5 > 1 new 6, commit, t + 2 new NULL, commit"
    );
    assert_eq!(drain(&mut shop.store.feed().open().unwrap())[2], "t has 1 new NULL");
}

#[test]
fn ddl_whose_values_no_change_would_carry_is_refused_under_a_consumer() {
    let shop = shop();
    alter(&shop, add_w(Value::Null));
    drop(from_now(shop.store.consumer("a")));
    let refuse = |alter: Alter| {
        let altered = shop.store.write(|tx| tx.alter_table(&shop.table, alter.clone()));
        assert_refused!(altered, Refusal::ValuesUnseen { .. });
    };
    refuse(add_identity());
    alter(&shop, retype("w", "decimal(20,2)"));
    for lossy in ["int", "decimal(20,1)", "float", "bit", "char(30)"] {
        refuse(retype("w", lossy));
    }
    alter(&shop, retype("w", "varchar(30)"));
    refuse(retype("w", "varchar(29)"));
    shop.store.drop_consumer("a").unwrap();
    alter(&shop, retype("w", "int"));
    alter(&shop, add_identity());
}

#[test]
fn a_feed_with_such_ddl_ahead_of_it_begins_again_with_a_snapshot() {
    let shop = shop();
    let other = add_table(&shop, "b");
    let mut live = from_now(shop.store.feed());
    let (start, _) = (live.cursor(), shop.insert(1));
    assert_eq!(story(&mut live), "t(id v), t + 1 new, commit");
    let mut bounded = shop.store.feed().at(start).until_now().open().unwrap();
    shop.store.write(|tx| tx.alter_table(&other, add_identity())).unwrap();
    assert_eq!(story(&mut live), "reset, b(id v n), t(id v), t has 1 new, consistent");

    shop.insert(2);
    assert_eq!(story(&mut live), "t + 2 new, commit");
    assert_eq!(story(&mut shop.store.feed().at(live.cursor()).open().unwrap()), "");
    assert!(story(&mut bounded).contains("t has 1 new, consistent"));
    let late = story(&mut shop.store.consumer("late").start(Start::Earliest).open().unwrap());
    assert!(late.starts_with("reset") && late.ends_with("t has 2 new, consistent"));
    let unaltered = shop.store.feed().tables([&shop.table]).start(Start::Earliest);
    assert_eq!(
        story(&mut unaltered.open().unwrap()),
        "t(id v), t + 1 new, commit, t + 2 new, commit"
    );
}

#[test]
fn the_copy_of_an_unnamed_feed_stays_right_across_any_ddl() {
    for seed in seeds(0..12) {
        let (mut shop, mut rng) = (shop(), fastrand::Rng::with_seed(seed));
        let copy = Store::open_with("copy", Options::in_memory()).unwrap();
        let open = |shop: &Shop| {
            let feed = shop.store.feed().at(replica::cursor(&copy)).batch_rows(3);
            if seed % 2 == 1 { feed.net() } else { feed }.open().unwrap()
        };
        alter(
            &shop,
            Alter::AddColumn { column: ColumnDef::new("w", Type::Float), fill: Value::Null },
        );
        let mut feed = open(&shop);
        for step in 0..40 {
            let (table, id) = (shop.store.table("t").unwrap(), rng.i64(0..6));
            match rng.u8(..8) {
                0 => alter(&shop, retype("w", ["float", "decimal(9,2)", "int"][rng.usize(..3)])),
                1 if table.columns().len() == 3 => alter(&shop, add_identity()),
                1 => alter(&shop, Alter::DropColumn("n".to_owned())),
                2 => {
                    drop(feed);
                    shop.reopen();
                    feed = open(&shop);
                }
                _ => {
                    let w = cast(
                        Value::Float(rng.f64() * 99.0),
                        Type::Float,
                        table.columns()[2].ty,
                        Truncation::Refuse,
                    );
                    let w = w.unwrap();
                    let written = shop.store.write(|tx| match table.columns().len() {
                        3 => tx.upsert(&table, (id, "x", w.clone())).map(drop),
                        _ => tx.update(&table, id, [("w", w.clone())]).map(drop),
                    });
                    written.unwrap();
                }
            }
            let batches = if step % 8 == 7 { usize::MAX } else { rng.usize(..2) };
            let batches = std::iter::from_fn(|| feed.next(Duration::ZERO).unwrap()).take(batches);
            batches.for_each(|batch| replica::load(&copy, &batch));
            if step % 8 == 7 {
                let [copied, source] = [&copy, &shop.store]
                    .map(|store| replica::rows(store, &store.table("t").unwrap()));
                assert_eq!(copied, source, "seed {seed}, step {step}");
            }
        }
    }
}
