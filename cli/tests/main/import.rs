//! `rowtide import`: what the binary adds to the library.

use rowtide::Store;

use crate::shell::Shell;

#[test]
fn options_reach_the_import() {
    let shell = Shell::new();
    let options = "--no-header --delimiter tab --key 'c1, c2' --ignore c4 --types 'c3=decimal(9,3),c2=text' --null -";
    let outcome = shell.run(&format!(
        r"printf '1\t2\t3.5\tx\n1\t3\t-\ty\n' | rowtide import s t /dev/stdin {options}"
    ));
    assert_eq!(
        outcome.err,
        "new table main.dbo.t (c1 bigint, c2 nvarchar(max), c3 decimal(9,3))\n"
    );
    assert_eq!(shell.ok("rowtide changes s t | cut -d, -f5-"), "c1,c2,c3\n1,2,3.500\n1,3,\n");
}

#[test]
fn an_import_that_commits_nothing_leaves_no_store() {
    let shell = Shell::new();
    shell.fails("rowtide import s t absent.csv", 1, "absent.csv: cannot read it");
    shell.fails(r"printf 'a,b\nx\n' | rowtide import s t -", 1, "standard input: line 2");
    shell.fails(r"printf 'a\n1\n' | rowtide import s t - --mode sync", 2, "--key");
    shell.fails("rowtide import s t - --types a=intt", 2, "not a type");
    assert!(
        shell.ok(r"printf 'a\n1\n' | rowtide import s t - --dry-run").starts_with("1 inserted")
    );
    assert!(!shell.path().join("s").exists());
}

#[test]
fn a_small_memory_budget_moves_rows_to_disk_sooner() {
    let shell = Shell::new();
    let segments = |store: &str, option: &str| {
        let import =
            format!("(echo n; seq 8000) | rowtide import {store} t - {option} > /dev/null");
        shell.ok(&format!("{import} && ls {store}/tables")).matches(".rows").count()
    };
    assert!(segments("small", "--memory 1") > segments("large", ""));
}

#[test]
fn rules_written_in_t_sql_hold() {
    let shell = Shell::new();
    let store = Store::open(shell.path().join("s")).unwrap();
    let create =
        "CREATE TABLE t (n int CHECK (n > 0), tag varchar(5) DEFAULT 'new', twice AS n * 2)";
    rowtide_sql::Session::new(&store).execute(create, rowtide::Value::Null).unwrap();
    store.enable_capture(&store.table("t").unwrap(), Default::default()).unwrap();
    store.close().unwrap();
    shell.fails(r"printf 'n\n1\n0\n' | rowtide import s t - --ignore tag", 1, "line 3");
    shell.ok(r"printf 'n\n4\n' | rowtide import s t - --ignore tag");
    assert_eq!(shell.ok("rowtide changes s t | cut -d, -f5-"), "n,tag,twice\n4,new,8\n");
}

#[test]
fn a_second_writer_is_refused_but_a_reader_is_not() {
    let shell = Shell::new();
    shell.ok(r"printf 'a\n1\n' > f.csv; rowtide import s t f.csv");
    let _writer = Store::open(shell.path().join("s")).unwrap();
    shell.fails("rowtide import s t f.csv", 1, "--wait");
    shell.fails("rowtide sql s -c '' --wait 1s", 1, "--read-only");
    assert_eq!(shell.ok("rowtide changes s t").lines().count(), 2);
}

#[test]
fn messages_never_carry_control_characters() {
    let outcome = Shell::new().run(r"printf 'a\033[2J\n1\n' | rowtide import s t -");
    assert!(outcome.err.contains(r"a\u{1b}[2J") && !outcome.err.contains('\x1b'), "{outcome:?}");
}

#[test]
fn a_failed_run_leaves_the_directory_as_it_found_it() {
    let shell = Shell::new();
    shell.ok("mkdir s && touch s/.keep");
    for store in ["s", "a/b"] {
        shell.fails(&format!(r"printf 'a,b\nx\n' | rowtide import {store} t -"), 1, "line 2");
        shell.ok(&format!(r"printf 'a\n1\n' | rowtide import {store} t - --dry-run"));
        shell.fails(&format!("rowtide sql {store} -c 'SELECT * FROM orders'"), 1, "orders");
        shell.fails(&format!("rowtide sql {store} -d nodb -c ''"), 1, "nodb");
        assert_eq!(shell.ok("find s; ls"), "s\ns/.keep\ns\n");
    }
    shell.fails("rowtide sql s -c 'CREATE TABLE t (n int) PRINT 1 / 0'", 1, "is a new store");
    shell.ok("rowtide sql s -c 'SELECT * FROM t'");
}

#[test]
fn a_refusal_names_its_cause() {
    let shell = Shell::new();
    shell.ok(r"printf 'id\n1\n' > f.csv; rowtide import s orders f.csv --key id; rowtide import s log f.csv");
    shell.fails("rowtide import s ordrs f.csv --mode sync", 2, "did you mean orders?");
    shell.fails("rowtide import s log f.csv --mode sync --key id", 2, "a new table");
    shell.fails("rowtide import s orders f.csv --max-deletes 1", 2, "--mode sync");
    for file in ["a.json", "a.csv", "- < a.csv"] {
        let write = r#"printf '[\n {"id": 1}\n]' | tee a.json > a.csv"#;
        shell.fails(&format!("{write}; rowtide import s t {file}"), 1, "jq -c '.[]'");
    }
    let tried = shell.run("echo id | rowtide import s orders - --mode sync --dry-run");
    assert!(tried.status == Some(1) && tried.out.contains("1 deleted"), "{tried:?}");
}
