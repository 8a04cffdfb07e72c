//! Feeds across changes to their tables' columns.

use rowtide::cdc::Error as Refusal;
use rowtide::{Alter, ColumnDef, Type};

use super::*;
use crate::support::assert_refused;

fn alter(shop: &Shop, alter: Alter) {
    shop.store.write(|tx| tx.alter_table(&shop.table, alter.clone())).unwrap();
}

fn add_w(fill: Value<'static>) -> Alter {
    Alter::AddColumn { column: ColumnDef::new("w", Type::Int), fill }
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
fn a_column_whose_values_no_change_would_carry_is_refused() {
    let shop = shop();
    drop(from_now(shop.store.consumer("a")));
    let numbered = Alter::AddColumn {
        column: ColumnDef::new("n", Type::Int).identity(1, 1),
        fill: Value::Null,
    };
    assert_refused!(
        shop.store.write(|tx| tx.alter_table(&shop.table, numbered.clone())),
        Refusal::ValuesUnseen { .. }
    );
    shop.store.drop_consumer("a").unwrap();
    alter(&shop, numbered);
}

#[test]
fn a_retyping_that_could_round_is_refused_and_one_that_cannot_is_not() {
    let shop = shop();
    let column = ColumnDef::new("amount", Type::Int);
    alter(&shop, Alter::AddColumn { column, fill: Value::Null });
    drop(from_now(shop.store.consumer("a")));
    let retype = |ty: &str| Alter::AlterColumn {
        name: "amount".into(),
        ty: ty.parse().unwrap(),
        nullable: true,
        collation: Default::default(),
    };
    alter(&shop, retype("decimal(20,2)"));
    for lossy in ["int", "decimal(20,1)", "float", "bit", "char(30)"] {
        assert_refused!(
            shop.store.write(|tx| tx.alter_table(&shop.table, retype(lossy))),
            Refusal::ValuesUnseen { .. }
        );
    }
    alter(&shop, retype("varchar(30)"));
    shop.store.drop_consumer("a").unwrap();
    alter(&shop, retype("int"));
}
