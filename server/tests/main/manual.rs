//! The manual's SQL runs, and has the effect that its page promises.

use crate::support::{Client, Fixture};

fn run_example(client: &mut Client, page: &str) {
    let (script, _) = page.split_once("```sql\n").unwrap().1.split_once("```").unwrap();
    for batch in script.split("\nGO\n") {
        client.batch(batch).unwrap();
    }
}

#[test]
fn the_debezium_recipe_captures_its_table() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    run_example(&mut client, include_str!("../../../docs/server.md"));
    client.batch("INSERT products VALUES (1, 'oar')").unwrap();
    assert_eq!(client.int("SELECT COUNT(*) FROM inventory.cdc.dbo_products_CT"), 1);
}

#[test]
fn the_login_of_the_security_page_reads_changes() {
    let fixture = Fixture::new();
    let mut sa = fixture.sa();
    sa.batch(
        "CREATE TABLE orders (id int) EXEC sp_cdc_enable_db
         EXEC sp_cdc_enable_table 'dbo', 'orders', @role_name = 'change_readers' INSERT orders VALUES (7)",
    )
    .unwrap();
    run_example(&mut sa, include_str!("../../../docs/security.md"));
    let changes = "SELECT id FROM cdc.fn_cdc_get_all_changes_dbo_orders(sys.fn_cdc_get_min_lsn('dbo_orders'), sys.fn_cdc_get_max_lsn(), 'all')";
    assert_eq!(fixture.log_in("etl", "...").unwrap().int(changes), 7);
}
