//! The example service, killed again and again.

#[path = "../../../examples/sums/service.rs"]
mod service;

use std::collections::BTreeMap;

use rowtide::Store;

use super::replica::rows;
use crate::process::Process;

#[tokio::test]
#[ignore = "the process that the test below starts and kills"]
async fn service_process() {
    if let Some(directory) = Process::directory() {
        service::run(&directory, u64::MAX).await.unwrap();
    }
}

#[tokio::test]
async fn the_sums_are_exact_after_any_number_of_kills() {
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    for _ in 0..10 {
        let mut service = Process::start("feeds::sums::service_process", directory.path());
        service.await_lines("counted", rng.usize(1..10));
        std::thread::sleep(std::time::Duration::from_micros(rng.u64(..3000)));
        service.kill();
    }
    service::run(directory.path(), 20).await.unwrap();

    let store = Store::open(directory.path()).unwrap();
    let totals = |table: &str, region: usize| {
        let mut totals = BTreeMap::<_, i64>::new();
        for row in rows(&store, &store.table(table).unwrap()) {
            *totals.entry(row[region].to_string()).or_default() +=
                row[region + 1].as_int().unwrap();
        }
        totals.retain(|_, total| *total != 0);
        totals
    };
    assert!(totals("sales", 1).len() > 1);
    assert_eq!(totals("sums", 0), totals("sales", 1));
}
