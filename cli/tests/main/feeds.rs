//! `tail`, `consumer`, `export` and `status`, also beside a live writer.

use rowtide::cdc::{JobKind, Retention};
use rowtide::{CaptureOptions, Isolation, Store, Table, TableDef, Type};

use crate::shell::Shell;

/// A store that this process keeps open for writing, with the rows 1 and 2.
fn live(shell: &Shell) -> (Store, Table) {
    let store = Store::open(shell.path().join("s")).unwrap();
    let columns = TableDef::new("t").column("id", Type::Int).column("v", Type::Text);
    let table = store.create_table(columns.primary_key(["id"])).unwrap();
    let brief = Retention::For(std::time::Duration::ZERO);
    store.enable_capture(&table, CaptureOptions::default().retention(brief)).unwrap();
    store.write(|tx| (1..=2).try_for_each(|id| tx.insert(&table, (id, "new")))).unwrap();
    (store, table)
}

fn ops(jsonl: &str) -> String {
    Vec::from_iter(jsonl.lines().map(|line| line.split('"').nth(3).unwrap())).join(" ")
}

#[test]
fn tail_moves_a_consumer_only_when_it_is_told_to() {
    let shell = Shell::new();
    let (store, table) = live(&shell);
    let tail = "rowtide tail s --consumer a";
    let first = shell.run(tail);
    assert_eq!(ops(&first.out), "reset schema snapshot snapshot consistent");
    store.write(|tx| tx.delete(&table, 1)).unwrap();
    assert_eq!(ops(&shell.ok(tail)), "reset schema snapshot consistent");

    shell.ok(&format!("rowtide consumer s ack a {}", first.err.split_whitespace().last().unwrap()));
    for flag in ["", "--ack"] {
        assert_eq!(ops(&shell.ok(&format!("{tail} {flag}"))), "schema delete commit");
    }
    assert_eq!(shell.ok(tail), "");
}

#[test]
fn a_reader_that_has_gone_acknowledges_nothing() {
    let shell = Shell::new();
    let (store, table) = live(&shell);
    store.write(|tx| tx.insert(&table, (3, "far more than a pipe holds".repeat(20_000)))).unwrap();
    shell.ok("rowtide tail s --consumer a --from earliest --ack | head -c 10");
    assert_eq!(store.consumers().unwrap()[0].unread_changes, 3);
}

#[test]
fn tail_follows_a_writer_through_a_flush_and_a_restart() {
    let shell = Shell::new();
    let (mut store, table) = live(&shell);
    let mut tail = shell.start("exec rowtide tail s --follow --format table");
    tail.wait_for("id=2");
    for (old, new) in [("new", "paid"), ("paid", "sent")] {
        let update = store.write(|tx| {
            tx.set_author("\x1b[31mada");
            tx.update(&table, 1, [("v", new)])
        });
        update.unwrap();
        store.flush().and_then(|()| store.close()).unwrap();
        store = Store::open(shell.path().join("s")).unwrap();
        assert_eq!(
            tail.out.nth(1).unwrap().unwrap(),
            format!("  update  t  id=1  v: {old} → {new}")
        );
        tail.wait_for(r"by \u{1b}[31mada");
    }
}

#[test]
fn an_interrupted_tail_gives_the_cursor_after_what_it_wrote() {
    let shell = Shell::new();
    let (store, table) = live(&shell);
    for (id, signal) in [(1, "INT"), (2, "TERM")] {
        let mut tail = shell.start("exec rowtide tail s --follow");
        tail.wait_for("consistent");
        let said = tail.stop(signal);
        store.write(|tx| tx.delete(&table, id)).unwrap();
        let rest =
            shell.ok(&format!("rowtide tail s --at {}", said.strip_prefix("cursor ").unwrap()));
        assert_eq!(ops(&rest), "schema delete commit");
    }
}

#[test]
fn the_check_fails_for_a_held_cleanup_and_a_stopped_job() {
    let shell = Shell::new();
    let (store, table) = live(&shell);
    let check = "rowtide status s --check > /dev/null";
    shell.ok(check);
    shell.ok("rowtide tail s --consumer slow --from earliest");
    std::thread::sleep(std::time::Duration::from_millis(10));
    store.write(|tx| tx.delete(&table, 1)).unwrap();
    shell.fails(check, 1, "consumer slow holds cleanup back");
    shell.fails("rowtide consumer s drop slwo", 1, "slow");
    shell.ok(&format!("rowtide consumer s drop slow && {check}"));

    store
        .write_with(Isolation::Serializable, |tx| {
            store.cdc().stop_job(tx, "main", JobKind::Capture)
        })
        .unwrap();
    store.write(|tx| tx.delete(&table, 2)).unwrap();
    shell.fails(check, 1, "is stopped");
    assert!(shell.run("rowtide tail s --from earliest").err.contains("is stopped"));
    assert!(shell.run("rowtide export s t out --consumer e").err.contains("is stopped"));
}

#[test]
fn readers_work_beside_a_writer_and_a_second_writer_can_wait() {
    let shell = Shell::new();
    let (store, _) = live(&shell);
    shell.ok("rowtide changes s t && rowtide export s t out --consumer e && rowtide backup s copy");
    assert_eq!(
        shell.ok("rowtide sql s --read-only -c 'SELECT name FROM sys.dm_cdc_consumers'"),
        "name\ne\n"
    );
    assert_eq!(
        shell.ok("rowtide consumer copy list | cut -d, -f1,2"),
        "consumer,state\ne,streaming\n"
    );
    let delete = "rowtide sql s -c 'DELETE t'";
    assert_eq!(shell.run(delete).status, Some(1));
    std::thread::scope(|scope| {
        scope.spawn(|| shell.ok(&format!("{delete} --wait 5m")));
        std::thread::sleep(std::time::Duration::from_millis(200));
        store.close().unwrap();
    });
}

#[test]
fn wrong_calls_are_refused() {
    let shell = Shell::new();
    let _store = live(&shell);
    shell.fails("rowtide tail s --ack", 2, "--consumer");
    shell.fails("rowtide tail s --from soon", 2, "earliest");
    shell.fails("rowtide tail s --consumer a --max-lag 5", 2, "unit");
    shell.fails("rowtide tail s --follow -o x.parquet", 2, "export");
    shell.fails("rowtide consumer s ack a 0x2A", 2, "not a cursor");
    shell.fails("rowtide tail s tt", 1, "no table");
    shell.fails("rowtide status nowhere", 1, "nowhere");
    shell.fails("rowtide export s t . --consumer a", 1, "new or empty folder");
    assert_eq!(shell.ok("ls"), "s\n");
}
