//! `verify`, `backup` and `salvage`, and where stores are made.

use crate::shell::Shell;

const IMPORT: &str = "printf 'id,v\\n1,a\\n2,b\\n' > t.csv; rowtide import s t t.csv --key id";

#[test]
fn damage_is_named_and_a_salvage_says_what_it_gave_up() {
    let shell = Shell::new();
    // With the job stopped, closing stores even these few changes. The log has them too.
    let stop = "rowtide sql s -c 'EXEC sys.sp_cdc_stop_job'";
    shell.ok(&format!("{IMPORT}; {stop}; rowtide verify s; rm s/changes/*.changes"));
    shell.fails("rowtide verify s", 1, ".changes");
    shell.fails("rowtide salvage s", 0, "no change was given up");
    assert_eq!(shell.ok("rowtide verify s; rowtide changes s t").lines().count(), 3);

    // That salvage ended with a flush, so the log no longer has the changes.
    shell.ok("rm s/changes/*.changes");
    shell.fails("rowtide salvage s", 0, "main.dbo_t gave up its changes up to 0x");
    assert_eq!(shell.ok("rowtide verify s && rowtide changes s t").lines().count(), 1);
}

#[test]
fn a_backup_is_taken_beside_another_process_that_writes() {
    let shell = Shell::new();
    let write = "for i in 3 4 5 6 7 8; do printf 'id,v\\n%s,c\\n' $i > u.csv; rowtide import s t u.csv; done";
    let back_up = "for i in 1 2 3; do rowtide backup s copy$i; rowtide verify copy$i; done";
    shell.ok(&format!("set -e; {IMPORT}; ({write}) & {back_up}; wait $!"));
    let (whole, copied) = (shell.ok("rowtide changes s t"), shell.ok("rowtide changes copy2 t"));
    assert!(whole.starts_with(&copied) && copied.lines().count() >= 3, "{copied}");
    shell.fails("rowtide backup s copy2", 1, "copy2 is not empty");
}

#[test]
fn no_store_is_made_among_other_files() {
    let shell = Shell::new();
    shell.ok("printf 'a\\n1\\n' > t.csv; mkdir -p notes/log empty/.git half/log; touch half/lock");
    for command in ["import notes t t.csv", "sql notes -c ''", "serve notes --listen 127.0.0.1:0"] {
        shell.fails(
            &format!("rowtide {command}"),
            1,
            "notes is not a store, and holds other things, such as log",
        );
    }
    assert_eq!(shell.ok("ls notes"), "log\n");
    shell.ok("for s in empty half; do rowtide import $s t t.csv && touch $s/README && rowtide import $s t t.csv || exit; done");
}

#[test]
fn none_of_them_makes_a_store() {
    let shell = Shell::new();
    for command in ["verify s", "backup s copy", "salvage s"] {
        shell.fails(&format!("rowtide {command}"), 1, "there is no store at s");
    }
    assert_eq!(shell.ok("ls"), "");
}
