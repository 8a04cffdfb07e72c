//! The store against its model. `ROWTIDE_SEEDS=0..1000` tries more seeds.

use rowtide::{Access, Background, Options, Store};

use crate::model::Workload;
use crate::support::seeds;

/// The smaller budgets make runs end inside commits, and flushes and checkpoints frequent.
fn options(seed: u64, background: Background) -> Options {
    let memory_budget_bytes = [64 << 10, 1 << 20, 512 << 20][seed as usize % 3];
    Options { memory_budget_bytes, background, ..Options::in_memory() }
}

fn run(seed: u64, background: Background, widths: &[usize], steps: usize) {
    println!("seed {seed}");
    let mut workload =
        Workload::new("store".into(), options(seed, background), widths, seed).unwrap();
    for step in 1..=steps {
        workload.step().unwrap();
        if step % 10 == 0 {
            workload.check().unwrap();
        }
    }
}

#[test]
fn narrow_tables_equal_the_model() {
    seeds(0..3).for_each(|seed| run(seed, Background::Inline, &[1, 3, 8, 9], 250));
}

#[test]
fn wide_tables_equal_the_model() {
    seeds(10..13).for_each(|seed| run(seed, Background::Inline, &[17, 200], 40));
}

#[test]
fn a_store_with_threads_equals_the_model() {
    seeds(20..23).for_each(|seed| run(seed, Background::Threads, &[2, 12], 200));
}

#[test]
fn a_reader_beside_the_writer_equals_the_model() {
    for seed in seeds(30..33) {
        println!("seed {seed}");
        let options = options(seed, Background::Inline);
        let mut workload = Workload::new("store".into(), options.clone(), &[2, 6], seed).unwrap();
        let reader =
            Store::open_with("store", Options { access: Access::ReadOnly, ..options }).unwrap();
        for _ in 0..15 {
            (0..10).for_each(|_| workload.step().unwrap());
            workload.check_through(&reader).unwrap();
        }
    }
}
