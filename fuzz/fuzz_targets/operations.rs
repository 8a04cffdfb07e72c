//! Transactions, DDL, jobs, cleanup and reopenings against the model. Each two bytes choose a step.
#![no_main]

#[path = "../../rowtide/tests/main/durability/clock.rs"]
mod clock;
#[allow(dead_code, unused_imports, reason = "the parts for crashes are not used here")]
#[path = "../../rowtide/tests/main/model/mod.rs"]
mod model;

use model::Workload;

/// Longer runs find no more, and are slower.
const MAX_STEPS: usize = 60;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [seed, width, steps @ ..] = input else { return };
    let (seed, widths) = (u64::from(*seed), [2, 1 + usize::from(width % 20)]);
    let options = clock::replayable(seed);
    let mut workload = Workload::new("store".into(), options, &widths, seed).unwrap();
    for &step in steps.as_chunks().0.iter().take(MAX_STEPS) {
        workload.reseed(u16::from_le_bytes(step).into());
        workload.step().unwrap();
    }
    workload.check().unwrap();
});
