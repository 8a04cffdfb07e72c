//! DataFusion's SQL over a store.

use std::sync::Arc;

use datafusion::arrow::util::display::array_value_to_string;
use datafusion::common::Result;
use datafusion::prelude::SessionContext;
use rowtide::{Alter, CaptureOptions, Isolation, Lsn, Options, Store, TableDef, Type};
use rowtide_datafusion::{AllChangesProvider, NetChangesProvider, RowsProvider};

struct Shop {
    store: Store,
    context: SessionContext,
    /// Of three inserts, an update and a delete.
    commits: Vec<Lsn>,
}

impl Shop {
    fn new() -> Self {
        let store = Store::open_with("shop", Options::in_memory()).unwrap();
        let columns = TableDef::new("orders").column("id", Type::Int).column("status", Type::Text);
        let orders =
            store.create_table(columns.column("cents", Type::BigInt).primary_key(["id"])).unwrap();
        let changes = store.enable_capture(&orders, CaptureOptions::default()).unwrap();
        let upsert = |row| store.write(|tx| tx.upsert(&orders, row)).unwrap().lsn.unwrap();
        let mut commits = Vec::from(
            [(1, "new", 10), (2, "new", 20), (3, "new", 30), (1, "paid", 10)].map(upsert),
        );
        commits.extend(store.write(|tx| tx.delete(&orders, 2)).unwrap().lsn);

        let context = SessionContext::new();
        let all = AllChangesProvider::new(changes.query_all().update_old()).unwrap();
        let net = NetChangesProvider::new(changes.query_net(), commits[2]..).unwrap();
        context
            .register_table("orders", Arc::new(RowsProvider::new(&store, &orders).unwrap()))
            .unwrap();
        context.register_table("history", Arc::new(all)).unwrap();
        context.register_table("net", Arc::new(net)).unwrap();
        Self { store, context, commits }
    }

    /// `LSN` stands for `__$start_lsn`, `OP` for `__$operation`, and `#n` for the nth commit.
    async fn ask(&self, sql: &str) -> Result<String> {
        let sql = sql.replace("LSN", "\"__$start_lsn\"").replace("OP", "\"__$operation\"");
        let literal = |sql: String, (n, lsn): (usize, &Lsn)| {
            sql.replace(&format!("#{n}"), &format!("X'{}'", &lsn.to_string()[2..]))
        };
        let mut rows = Vec::new();
        for batch in self
            .context
            .sql(&self.commits.iter().enumerate().fold(sql, literal))
            .await?
            .collect()
            .await?
        {
            for row in 0..batch.num_rows() {
                let cells = batch.columns().iter().map(|array| array_value_to_string(array, row));
                rows.push(cells.collect::<Result<Vec<_>, _>>()?.join(" "));
            }
        }
        Ok(rows.join(", "))
    }
}

#[tokio::test]
async fn tables_and_changes_are_queried_and_joined() -> Result<()> {
    let shop = Shop::new();
    assert_eq!(shop.ask("SELECT status, id FROM orders ORDER BY id").await?, "paid 1, new 3");
    assert_eq!(shop.ask("SELECT count(*) FROM history").await?, "6");
    assert_eq!(shop.ask("SELECT id FROM history LIMIT 2").await?, "1, 2");
    assert_eq!(shop.ask("SELECT id, OP FROM net ORDER BY id").await?, "1 4, 2 1, 3 2");
    assert_eq!(shop.ask("SELECT id, OP FROM net WHERE LSN > #3").await?, "2 1");
    let joined =
        "SELECT o.id, count(*) FROM orders o JOIN history h ON h.id = o.id GROUP BY 1 ORDER BY 1";
    assert_eq!(shop.ask(joined).await?, "1 3, 3 1");

    let orders = shop.store.table("orders").unwrap();
    shop.store.write(|tx| tx.insert(&orders, (4, "new", 5))).unwrap();
    assert_eq!(shop.ask("SELECT sum(cents) FROM orders").await?, "45");
    shop.store.write(|tx| tx.alter_table(&orders, Alter::DropColumn("status".to_owned()))).unwrap();
    assert_eq!(shop.ask("SELECT sum(cents) FROM orders").await?, "45");
    assert!(
        shop.ask("SELECT status FROM orders")
            .await
            .unwrap_err()
            .to_string()
            .contains("has changed")
    );
    Ok(())
}

#[tokio::test]
async fn ranges_and_projections_reach_the_store() -> Result<()> {
    let shop = Shop::new();
    for (condition, ids) in [
        ("LSN BETWEEN #1 AND #2", "2, 3"),
        ("LSN > #2 AND #4 > LSN", "1, 1"),
        ("LSN = #4", "2"),
        ("LSN > #4", ""),
        ("LSN < #0", ""),
        ("LSN >= X'00000000000000000000' AND LSN <= X'0000FFFFFFFFFFFFFFFF'", "1, 2, 3, 1, 1, 2"),
    ] {
        let sql = format!("SELECT id FROM history WHERE {condition}");
        assert_eq!(shop.ask(&sql).await?, ids, "{condition}");
        let plan = shop.ask(&format!("EXPLAIN {sql}")).await?;
        assert!(plan.contains("projection=[id]") && !plan.contains("FilterExec"), "{plan}");
    }

    let instance = shop.store.changes("orders").unwrap().instance().unwrap();
    let cleanup = shop.store.write_with(Isolation::Serializable, |tx| {
        shop.store.cdc().discard_before(tx, &instance, shop.commits[2])
    });
    cleanup.unwrap();
    assert_eq!(shop.ask("SELECT count(*) FROM history WHERE LSN > #1").await?, "4");
    assert!(
        shop.ask("SELECT id FROM history WHERE LSN >= #1")
            .await
            .unwrap_err()
            .to_string()
            .contains("cleaned up")
    );
    Ok(())
}
