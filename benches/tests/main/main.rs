//! The driver gives the workload's answers, at a tiny scale.

use std::collections::BTreeSet;
use std::process::Command;

use rowtide_workload::shapes::SHAPES;
use tempfile::TempDir;

const WORK: &str =
    "all_changes,create,first_commit,first_query,net_changes,point_reads,scan,time_look_ups,writes";

fn times_every_shape_through(interface: &str) {
    for (shape, _) in SHAPES {
        let directory = TempDir::new().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_rowtide-bench"))
            .args(["task=shape", "seed=1", "scale=0.002", "size=1"])
            .args([
                format!("shape={shape}"),
                format!("interface={interface}"),
                format!("work={WORK}"),
            ])
            .arg(format!("directory={}", directory.path().display()))
            .output()
            .unwrap();
        assert!(output.status.success(), "{shape}: {}", String::from_utf8_lossy(&output.stderr));
        let samples = String::from_utf8(output.stdout).unwrap();
        let timed = BTreeSet::from_iter(samples.lines().filter_map(|line| line.split(' ').next()));
        assert_eq!(Vec::from_iter(timed).join(","), WORK, "{shape}");
    }
}

#[test]
fn every_shape_is_answered_rightly_through_rust() {
    times_every_shape_through("rust");
}

#[test]
fn every_shape_is_answered_rightly_through_t_sql() {
    times_every_shape_through("sql");
}
