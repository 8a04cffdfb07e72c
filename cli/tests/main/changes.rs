//! `rowtide changes`: ranges, options and destinations.

use rowtide::{Access, Lsn, Options, Store};

use crate::shell::Shell;

/// A store whose table `orders` has three commits: an insert, an update, and a delete with an insert.
fn history() -> (Shell, [Lsn; 3]) {
    let shell = Shell::new();
    let commits = ["1,a", "1,b", "2,c"].map(|row| {
        let summary = shell.ok(&format!(
            r"printf 'id,v\n{row}\n' | rowtide import s orders - --key id --mode sync"
        ));
        summary.split_whitespace().last().unwrap().parse().unwrap()
    });
    (shell, commits)
}

/// Each row from its operation on.
#[track_caller]
fn rows(shell: &Shell, options: &str) -> String {
    let before_operation = if options.contains("--net") { 1 } else { 2 };
    let csv = shell.ok(&format!("rowtide changes s orders {options}"));
    csv.lines()
        .skip(1)
        .filter_map(|line| line.splitn(before_operation + 1, ',').last())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn ranges_and_options_choose_the_rows() {
    let (shell, [first, second, third]) = history();
    assert_eq!(rows(&shell, ""), "2,0x03,1,a 4,0x02,1,b 2,0x03,2,c 1,0x03,1,b");
    assert_eq!(
        rows(&shell, &format!("--from {second} --to {second} --option 'ALL update old'")),
        "3,0x02,1,a 4,0x02,1,b"
    );
    assert_eq!(rows(&shell, &format!("--to {second} --changed id --columns v")), "2,0x03,a");
    assert_eq!(rows(&shell, "--net"), "2,,2,c");
    assert_eq!(
        rows(&shell, &format!("--net --after {first} --to {second} --option 'all with mask'")),
        "4,0x02,1,b"
    );
    assert_eq!(
        rows(&shell, &format!("--net --after {first} --option 'all with merge'")),
        "5,,2,c 1,,1,b"
    );

    let at_head = shell.run(&format!("rowtide changes s dbo_orders --after {third}"));
    assert_eq!(
        (at_head.out.lines().count(), at_head.err),
        (1, format!("no commits after {third}\n"))
    );
}

#[test]
fn times_bound_a_range_as_lsns_do() {
    let (shell, [_, second, _]) = history();
    let store = Store::open_with(
        shell.path().join("s"),
        Options { access: Access::ReadOnly, ..Options::default() },
    )
    .unwrap();
    let time = rowtide::time_of_lsn(store.cdc(), "main", second).unwrap().unwrap();
    assert_eq!(rows(&shell, &format!("--from '{time}' --to '{time}'")), "4,0x02,1,b");
    assert_eq!(
        rows(&shell, &format!("--after '{time}'")),
        rows(&shell, &format!("--after {second}"))
    );
    assert_eq!(rows(&shell, "--from 2001-01-01 --to 9000-01-01"), rows(&shell, ""));
    assert_eq!(rows(&shell, "--from 9000-01-01"), "");
    shell.fails("rowtide changes s orders --to 2001-01-01", 1, "before all that is kept");
}

#[test]
fn mistakes_are_named() {
    let (shell, [first, second, _]) = history();
    shell.fails("rowtide changes s ordres", 1, "did you mean orders?");
    shell.fails("rowtide changes s orders --columns idd", 1, "did you mean id?");
    shell.fails("rowtide changes s orders --to 0xFFFFFF", 1, "past the highest LSN");
    shell.fails(&format!("rowtide changes s orders --from {second} --to {first}"), 1, "reversed");
    shell.fails("rowtide changes s orders --from 03/04/2026", 2, "expected an LSN");
    shell.fails("rowtide changes s orders --option 'all with mask'", 2, "all update old");
    shell.fails("rowtide changes absent orders", 1, "no store");
    assert!(!shell.path().join("absent").exists());
}

#[test]
fn a_file_gets_the_format_of_its_extension() {
    let (shell, _) = history();
    for (file, start) in
        [("c.parquet", "PAR1"), ("c.arrow", "ARRO"), ("c.jsonl", "{\"__"), ("c.txt", "__$s")]
    {
        assert_eq!(
            shell.ok(&format!("rowtide changes s orders -o {file} && head -c 4 {file}")),
            start
        );
        assert!(shell.ok(&format!("rowtide import s copy {file}")).starts_with("4 inserted"));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let shell = Shell::new();
    shell.ok("(echo n; seq 5000) | rowtide import s t -");
    for format in ["csv", "table", "arrow"] {
        let outcome =
            shell.run(&format!("(rowtide changes s t --format {format}; echo $? >&2) | head -c 1"));
        assert_eq!(outcome.err, "0\n");
    }
}
