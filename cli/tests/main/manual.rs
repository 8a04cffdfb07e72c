//! The examples in the manual, the help and the tour do what they show.

use crate::shell::Shell;

/// Which numbers the commits get is not part of an example's promise.
fn without_lsns(text: &str) -> String {
    let is_lsn = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() == 20;
    text.split("0x")
        .map(|rest| if is_lsn(rest) { &rest[20..] } else { rest })
        .collect::<Vec<_>>()
        .join("0x")
}

/// Runs the `console` blocks of a page in one directory. A line that starts with `$` is a command, and the lines
/// below it are all that it prints.
pub(crate) fn check_examples(page: &str) {
    let (shell, mut commands) = (Shell::new(), 0);
    for block in page.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0) {
        for example in block.split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let outcome = shell.run(&format!("exec 2>&1; {command}"));
            assert_eq!(without_lsns(outcome.out.trim_end()), without_lsns(shown), "{command}");
            commands += 1;
        }
    }
    assert!(commands > 0);
}

#[test]
fn the_command_line_page_is_true() {
    check_examples(include_str!("../../../docs/cli.md"));
}

#[test]
fn the_tour_runs() {
    let shown = Shell::new().ok(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/tour"));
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
    for command in ["", "import", "changes", "sql", "completions"] {
        assert!(shell.ok(&format!("rowtide {command} --help")).contains("Examples:"));
    }
    assert!(shell.ok("rowtide completions bash").contains("--max-deletes"));
    shell.fails("rowtide chnages", 2, "'changes'");
    shell.fails("rowtide import s t f --mode synk", 2, "'sync'");
}
