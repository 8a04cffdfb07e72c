//! Passwords, and permissions as sessions of different logins meet them.

use rowtide::types::Type;
use rowtide::{Options, Store, TableDef};
use rowtide_sql::{Client, Session, authenticate, has_password, set_password};

fn store() -> (Store, Session) {
    let store = Store::open_with("shop", Options::in_memory()).unwrap();
    let administrator = Session::new(&store);
    (store, administrator)
}

fn refusal(session: &mut Session, sql: &str) -> Option<u32> {
    session.execute(sql, ()).err().map(|error| error.number())
}

#[test]
fn sa_has_no_password_until_one_is_set() {
    let (store, _) = store();
    assert_eq!(has_password(&store, "sa"), Ok(false));
    assert_eq!(authenticate(&store, "sa", "").unwrap_err().number(), 18456);
    set_password(&store, "SA", "tide table").unwrap();
    assert_eq!(has_password(&store, "sa"), Ok(true));
    assert_eq!(authenticate(&store, "sa", "tide table"), Ok(()));
    assert!(authenticate(&store, "sa", "Tide table").is_err());
    assert!(set_password(&store, "sysadmin", "a role has none").is_err());
}

#[test]
fn every_failed_login_looks_the_same() {
    let (store, mut administrator) = store();
    let failure = || authenticate(&store, "etl", "right").unwrap_err();
    let unknown = failure();
    administrator.execute("CREATE LOGIN etl WITH PASSWORD = 'other'", ()).unwrap();
    assert_eq!(failure(), unknown);
    administrator
        .execute("ALTER LOGIN etl WITH PASSWORD = 'right' ALTER LOGIN etl DISABLE", ())
        .unwrap();
    assert_eq!(failure(), unknown);
    administrator.execute("ALTER LOGIN etl ENABLE", ()).unwrap();
    assert_eq!(authenticate(&store, "etl", "right"), Ok(()));
    administrator.execute("DENY CONNECT SQL TO etl", ()).unwrap();
    assert_eq!(failure(), unknown);

    let catalog = store.catalog();
    let stored: Vec<_> = catalog
        .entries("sql.principal")
        .map(|(_, entry)| String::from_utf8_lossy(entry.value()))
        .collect();
    assert!(stored.iter().any(|text| text.contains("$argon2id$")));
    assert!(!stored.iter().any(|text| text.contains("right")));
}

#[test]
fn a_change_of_rights_reaches_an_open_session_and_its_prepared_statements() {
    let (store, mut administrator) = store();
    let orders = || TableDef::new("orders").column("id", Type::Int);
    let table = store.create_table(orders()).unwrap();
    administrator
        .execute(
            "CREATE LOGIN etl WITH PASSWORD = 'x' CREATE USER etl GRANT SELECT ON orders TO etl",
            (),
        )
        .unwrap();
    let mut etl = Session::login(&store, "etl", Client::default()).unwrap();
    let read = etl.prepare("SELECT id FROM orders", "").unwrap();
    let mut outcome = || etl.query_prepared(&read, ()).err().map(|error| error.number());
    assert_eq!(outcome(), None);
    administrator.execute("REVOKE SELECT ON orders FROM etl", ()).unwrap();
    assert_eq!(outcome(), Some(229));
    administrator.execute("GRANT SELECT ON orders TO etl", ()).unwrap();
    assert_eq!(outcome(), None);

    // Rust knows nothing of grants, and still a table that it makes anew has none.
    store.write(|tx| tx.drop_table(&table)).unwrap();
    store.create_table(orders()).unwrap();
    assert_eq!(outcome(), Some(229));
    administrator.execute("ALTER ROLE db_owner ADD MEMBER etl DROP LOGIN etl", ()).unwrap();
    assert_eq!(outcome(), Some(916));
}

#[test]
fn a_table_from_rust_implies_its_database_and_schema() {
    let (store, mut administrator) = store();
    store.create_table(TableDef::new("depot.stock.crates").column("id", Type::Int)).unwrap();
    assert_eq!(refusal(&mut administrator, "USE depot CREATE TABLE stock.pallets (id int)"), None);
    assert_eq!(refusal(&mut administrator, "CREATE DATABASE depot"), Some(1801));
    assert_eq!(refusal(&mut administrator, "USE main DROP DATABASE depot"), None);
    assert_eq!(store.catalog().tables().count(), 0);
}
