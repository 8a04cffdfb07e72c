//! The examples in the manual, the help and the tour do what they show.

use std::fs;
use std::path::Path;

use crate::shell::Shell;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Which numbers the commits get is not part of an example's promise.
fn without_lsns(text: &str) -> String {
    let is_lsn = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() == 20;
    text.split("0x")
        .map(|rest| if is_lsn(rest) { &rest[20..] } else { rest })
        .collect::<Vec<_>>()
        .join("0x")
}

fn page(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join(path)).unwrap()
}

/// The text of each of a page's blocks in one language, from the line end before it to the one after.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let block = |rest: &str| rest.split_once("\n```").unwrap().0.to_owned();
    page.split(&format!("```{language}")).skip(1).map(block).collect()
}

/// A page's `console` blocks run in one directory. A line that starts with `$` is a command, and the lines below it
/// are all that it prints.
#[test]
fn every_console_block_is_true() {
    let mut commands = 0;
    for file in fs::read_dir(Path::new(CHECKOUT).join("docs")).unwrap() {
        let shell = Shell::new();
        for block in blocks(&page(file.unwrap().path()), "console") {
            for example in block.split("\n$ ").skip(1) {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                let outcome = shell.run(&format!("exec 2>&1; {command}"));
                assert_eq!(without_lsns(outcome.out.trim_end()), without_lsns(shown), "{command}");
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}

/// Runs a line of an `sh` block, and gives its output. A server gets a free port; it and a `--follow` are stopped once
/// they are under way.
fn run_line(shell: &Shell, line: &str) -> String {
    let command = line.split(" #").next().unwrap();
    let (option, sign) = match command {
        _ if command.contains("rowtide serve") => ("--listen 127.0.0.1:0", "listening on"),
        _ if command.contains("--follow") => ("", "consistent"),
        _ => return shell.ok(command),
    };
    let mut running = shell.start(&format!("exec env {command} {option} 2>&1"));
    running.wait_for(sign);
    running.stop("TERM")
}

/// `scripts/install-check.sh` runs the README's `cargo install` and its Rust.
#[test]
fn the_readme_is_true() {
    let (shell, readme) = (Shell::new(), page("README.md"));
    shell.ok(&format!("cp -R '{CHECKOUT}/examples' . && mkdir tmp"));
    let [start, command_line] = &blocks(&readme, "sh")[..] else { panic!("a block is not run") };

    let tour = start.lines().find_map(|line| line.strip_prefix("cargo run -q -p rowtide-cli --"));
    let tour = run_line(
        &shell,
        &format!(
            "export TMPDIR=tmp; rowtide {}",
            tour.unwrap().replace(" -f ", " --format table -f ")
        ),
    );
    let mut printed = tour.lines();
    for line in blocks(&readme, "text")[0].lines().skip(1) {
        let shown = line.split(" ← ").next().unwrap().trim_end();
        assert!(printed.any(|line| line == shown), "{shown} in {tour}");
    }

    let printed = String::from_iter(command_line.lines().map(|line| run_line(&shell, line)));
    assert!(
        printed.contains("1 inserted, 1 updated, 1 deleted") && printed.contains("paid"),
        "{printed}"
    );
}

/// `scripts/interop.sh` has `sqlcmd` run the line after it.
#[test]
fn the_server_starts_as_its_page_says() {
    let (shell, block) = (Shell::new(), &blocks(&page("docs/server.md"), "sh")[0]);
    run_line(&shell, block.trim().lines().next().unwrap());
    let store = rowtide::Store::open(shell.path().join("shop")).unwrap();
    rowtide_sql::authenticate(&store, "sa", "a long secret").unwrap();
}

#[test]
fn the_feeds_page_finds_who_changed_a_row_and_why() {
    let shell = Shell::new();
    fs::write(shell.path().join("why.sql"), &blocks(&page("docs/feeds.md"), "sql")[0]).unwrap();
    shell.ok(&format!("rowtide import shop orders '{CHECKOUT}/examples/monday.csv' --key id"));
    let rows = shell.ok("rowtide sql shop -f why.sql | cut -d, -f1,3,4");
    assert!(rows.starts_with("id,author,reason\n") && rows.contains("1,sa,a payment\n"), "{rows}");
}

#[test]
fn the_tour_runs() {
    let shown = Shell::new().ok(&format!("'{CHECKOUT}/scripts/tour'"));
    assert!(
        ["--net", "paid", "1 inserted, 1 updated, 1 deleted"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
}

#[test]
fn help_has_examples_and_mistakes_get_suggestions() {
    let shell = Shell::new();
    let commands =
        " import changes sql tail consumer export serve status verify backup salvage completions";
    for command in commands.split(' ') {
        assert!(shell.ok(&format!("rowtide {command} --help")).contains("Examples:"));
    }
    assert!(shell.ok("rowtide completions bash").contains("--max-deletes"));
    shell.fails("rowtide chnages", 2, "'changes'");
    shell.fails("rowtide import s t f --mode synk", 2, "'sync'");
}
