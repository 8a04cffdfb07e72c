//! Who gets in, the limits, and clients that misbehave.

use std::time::Duration;

use rowtide::{Options, Store};
use rowtide_server::{Config, Encryption, ensure_sa_password};
use rowtide_sql::{Session, authenticate};

use crate::support::{Fixture, PASSWORD, code, is_closed, mentions, receive, send};

#[test]
fn there_is_no_default_password_and_a_made_one_is_shown_once() {
    let store = Store::open_with("store", Options::in_memory()).unwrap();
    assert!(authenticate(&store, "sa", "").is_err());
    assert!(ensure_sa_password(&store, Some("")).is_err());
    let made = ensure_sa_password(&store, None).unwrap().unwrap();
    assert_eq!(ensure_sa_password(&store, None).unwrap(), None);
    authenticate(&store, "sa", &made).unwrap();
}

#[test]
fn a_login_has_only_its_own_rights() {
    let fixture = Fixture::new();
    assert_eq!(code(fixture.log_in("sa", "high water")), Some(18456));
    assert_eq!(code(fixture.log_in("nobody", PASSWORD)), Some(18456));
    let mut sa = fixture.sa();
    sa.batch(
        "CREATE TABLE t (id int PRIMARY KEY) EXEC sp_cdc_enable_db EXEC sp_cdc_enable_table 'dbo', 't', @role_name = 'gate'
         CREATE LOGIN reader WITH PASSWORD = 'neap tide 1' CREATE USER reader GRANT SELECT ON t TO reader INSERT t VALUES (1)",
    )
    .unwrap();
    let mut reader = fixture.log_in("reader", "neap tide 1").unwrap();
    let changes = "SELECT COUNT(*) FROM cdc.fn_cdc_get_all_changes_dbo_t(sys.fn_cdc_get_min_lsn('dbo_t'), sys.fn_cdc_get_max_lsn(), 'all')";
    assert_eq!(
        (code(reader.batch("DELETE t")), code(reader.batch(changes))),
        (Some(229), Some(229))
    );
    sa.batch("ALTER ROLE gate ADD MEMBER reader").unwrap();
    assert_eq!(reader.int(changes), 1);
}

#[test]
fn where_encryption_is_required_a_clear_login_is_never_read() {
    let fixture = Fixture::with(Config { encryption: Encryption::Required, ..Config::default() });
    let (mut socket, cannot_encrypt) = (fixture.socket(), [1, 0, 6, 0, 1, 0xFF, 2]);
    send(&mut socket, 0x12, 1, &cannot_encrypt);
    assert!(receive(&mut socket).ends_with(&[3, 0, 0]));
    assert!(is_closed(&mut socket));
}

#[test]
fn the_limits_are_enforced() {
    let fixture =
        Fixture::with(Config { max_connections: 2, max_request_bytes: 1000, ..Config::default() });
    let (mut first, mut second) = (fixture.sa(), fixture.sa());
    assert_eq!(code(fixture.log_in("sa", PASSWORD)), Some(17809));
    first.send_batch(1, &" ".repeat(600));
    assert!(mentions(&receive(&mut first.socket), "over the limit of 1000 bytes"));
    assert!(is_closed(&mut first.socket));
    assert_eq!(second.int("SELECT 1"), 1);

    let impatient =
        Fixture::with(Config { login_timeout: Duration::from_millis(1), ..Config::default() });
    assert!(is_closed(&mut impatient.socket()));
}

#[test]
fn a_malformed_packet_ends_only_its_own_connection_and_rolls_back() {
    let fixture = Fixture::new();
    let (mut careless, mut other) = (fixture.sa(), fixture.sa());
    careless.batch("CREATE TABLE t (id int) BEGIN TRAN INSERT t VALUES (1)").unwrap();
    send(&mut careless.socket, 0x03, 1, &[0xFF; 9]);
    assert!(mentions(&receive(&mut careless.socket), "not valid TDS"));
    assert!(is_closed(&mut careless.socket));
    assert_eq!(other.int("SELECT COUNT(*) FROM t"), 0);
}

#[test]
fn a_client_that_stops_reading_holds_up_nobody_not_even_the_end() {
    let fixture = Fixture::new();
    let (mut deaf, mut other) = (fixture.sa(), fixture.sa());
    other.batch("CREATE TABLE t (id int PRIMARY KEY, v varchar(max)) INSERT t VALUES (1, REPLICATE('x', 8000))").unwrap();
    deaf.send_batch(1, "BEGIN TRAN INSERT t VALUES (0, '') WHILE 1 = 1 SELECT * FROM t");
    deaf.socket.peek(&mut [0]).unwrap();
    for id in 2..100 {
        other.query("INSERT t VALUES (@P1, '')", &[&id]);
    }
    let Fixture { server, store } = fixture;
    server.stop();
    let ids = Session::new(&store).query("SELECT MIN(id), COUNT(*) FROM t", ()).unwrap();
    assert_eq!(ids.rows().unwrap(), [[1.into(), 99.into()]]);
}

#[test]
fn two_hundred_clients_work_at_once() {
    let fixture = Fixture::new();
    fixture.sa().batch("CREATE TABLE hits (n int) INSERT hits VALUES (0)").unwrap();
    let mut clients: Vec<_> = std::thread::scope(|scope| {
        let logins: Vec<_> = (0..200).map(|_| scope.spawn(|| fixture.sa())).collect();
        logins.into_iter().map(|login| login.join().unwrap()).collect()
    });
    clients.iter_mut().for_each(|client| client.send_batch(1, "UPDATE hits SET n += 1"));
    clients.iter_mut().for_each(|client| drop(receive(&mut client.socket)));
    assert_eq!(clients[0].int("SELECT n FROM hits"), 200);
}
