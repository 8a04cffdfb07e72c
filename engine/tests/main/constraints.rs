//! Identity, rowversion, foreign keys, and the rules that come through a hook.

use rowtide_engine::{
    CheckDef, ColumnDef, DefinitionError, Error, ForeignKeyDef, ReferentialAction,
    StatementOptions, TableDef, Type, Value,
};

use crate::support::{begin, create, open, pairs, problem, rows, tiny, write};

fn child(name: &str, parent: &str, action: ReferentialAction) -> TableDef {
    pairs(name).foreign_key(ForeignKeyDef {
        on_delete: action,
        on_update: action,
        ..ForeignKeyDef::new("fk", ["v"], parent)
    })
}

#[test]
fn counters_never_repeat_a_value_in_use() {
    let options = tiny();
    let mut engine = open(&options);
    let table = create(
        &engine,
        TableDef::new("t").with_column(ColumnDef::new("n", Type::Int).identity(10, -5)),
    );
    for flush in [false, true, false] {
        write(&engine, |tx| tx.insert(&table, Value::Null)).unwrap();
        if flush {
            engine.flush().unwrap();
        }
        engine.close().unwrap();
        engine = open(&options);
    }
    assert_eq!(rows(&engine, &table), ["10", "5", "0"]);
    assert!(matches!(
        write(&engine, |tx| tx.insert(&table, 7)),
        Err(Error::GeneratedColumn { .. })
    ));
    write(&engine, |tx| tx.truncate_table(&table).and_then(|()| tx.insert(&table, Value::Null)))
        .unwrap();
    assert_eq!(rows(&engine, &table), ["10"]);
}

#[test]
fn a_rowversion_moves_with_an_update_but_not_with_an_equal_upsert() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t").column("version", Type::RowVersion));
    write(&engine, |tx| tx.upsert(&table, (1, 1, Value::Null))).unwrap();
    let first = rows(&engine, &table);
    write(&engine, |tx| tx.upsert(&table, (1, 1, Value::Null))).unwrap();
    assert_eq!(rows(&engine, &table), first);
    write(&engine, |tx| tx.update(&table, 1, [("v", 1)])).unwrap();
    assert!(rows(&engine, &table) > first);
}

#[test]
fn a_cascade_that_outgrows_memory_moves_each_child_once() {
    let engine = open(&tiny());
    let parent = create(&engine, pairs("parent"));
    let cascading = |name| child(name, "parent", ReferentialAction::Cascade);
    let children = [cascading("scanned"), cascading("sought").index("by_v", ["v"])];
    let children = children.map(|def| create(&engine, def));
    write(&engine, |tx| {
        let tables = [&parent, &children[0], &children[1]];
        (0..400).try_for_each(|id| tables.iter().try_for_each(|table| tx.insert(table, (id, id))))
    })
    .unwrap();
    write(&engine, |tx| {
        tx.statement(&parent, StatementOptions::default(), |statement| {
            (0..400).try_for_each(|id| match id % 4 {
                0 => statement.delete_key(&[id.into()]).map(drop),
                _ => statement.update_key(&[id.into()], &[(0, (id + 1).into())]).map(drop),
            })
        })
    })
    .unwrap();
    let moved: Vec<_> =
        (0..400).filter(|id| id % 4 > 0).map(|id| format!("{id},{}", id + 1)).collect();
    children.iter().for_each(|child| assert_eq!(rows(&engine, child), moved));
    engine.verify().unwrap();
}

#[test]
fn a_foreign_key_refuses_orphans_from_either_side() {
    let engine = open(&tiny());
    let parent = create(&engine, pairs("parent"));
    let child = create(&engine, child("child", "parent", ReferentialAction::NoAction));
    let mut tx = begin(&engine);
    tx.insert(&parent, (1, 0)).unwrap();
    tx.insert(&child, (1, 1)).unwrap();
    tx.insert(&child, (2, Value::Null)).unwrap();
    for refused in [
        tx.insert(&child, (3, 9)).map(|()| true),
        tx.delete(&parent, 1),
        tx.update(&parent, 1, [("id", 2)]),
    ] {
        assert!(matches!(refused, Err(Error::ForeignKey { .. })), "{refused:?}");
    }
    assert!(matches!(problem(tx.drop_table(&parent)), DefinitionError::Referenced { .. }));
    tx.drop_table(&child).unwrap();
    assert!(tx.delete(&parent, 1).unwrap());
}

#[test]
fn actions_cascade_through_several_tables() {
    let engine = open(&tiny());
    let top = create(&engine, pairs("top"));
    let middle =
        create(&engine, child("middle", "top", ReferentialAction::Cascade).index("by_v", ["v"]));
    let bottom = create(&engine, child("bottom", "middle", ReferentialAction::SetNull));
    let mut tx = begin(&engine);
    for (table, row) in [
        (&top, (1, 0)),
        (&top, (2, 0)),
        (&middle, (10, 1)),
        (&middle, (20, 2)),
        (&bottom, (5, 10)),
        (&bottom, (6, 20)),
    ] {
        tx.insert(table, row).unwrap();
    }
    tx.update(&top, 2, [("id", 3)]).unwrap();
    tx.delete(&top, 1).unwrap();
    tx.commit().unwrap();
    assert_eq!(rows(&engine, &middle), ["20,3"]);
    assert_eq!(rows(&engine, &bottom), ["5,NULL", "6,20"]);
    let cycle =
        write(&engine, |tx| tx.create_table(child("tree", "tree", ReferentialAction::Cascade)));
    assert!(matches!(problem(cycle), DefinitionError::CascadeCycle { .. }));
}

#[test]
fn a_child_conflicts_with_its_parents_removal_but_not_with_its_update() {
    let engine = open(&tiny());
    let parent = create(&engine, pairs("parent"));
    let child = create(&engine, child("child", "parent", ReferentialAction::NoAction));
    write(&engine, |tx| (1..=3).try_for_each(|id| tx.insert(&parent, (id, 0)))).unwrap();
    let adopt = |id: i32| {
        let mut tx = begin(&engine);
        tx.insert(&child, (id, id)).unwrap();
        tx
    };

    let (kept, orphaned, mut remover) = (adopt(1), adopt(2), begin(&engine));
    write(&engine, |tx| tx.update(&parent, 1, [("v", 1)]).and(tx.delete(&parent, 2))).unwrap();
    assert!(matches!(orphaned.commit(), Err(Error::Conflict)));
    kept.commit().unwrap();

    remover.delete(&parent, 3).unwrap();
    adopt(3).commit().unwrap();
    assert!(matches!(remover.commit(), Err(Error::Conflict)));
}

#[test]
fn a_rule_that_nobody_can_evaluate_refuses_the_write() {
    let engine = open(&tiny());
    let checks = vec![CheckDef { name: "positive".into(), sql: "v > 0".into(), enforced: true }];
    let table = create(&engine, TableDef { checks, ..pairs("t") });
    assert!(matches!(
        write(&engine, |tx| tx.insert(&table, (1, 1))),
        Err(Error::RulesUnavailable { .. })
    ));
}
