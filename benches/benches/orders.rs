//! Each stage of the "orders" workload on its own: commits, blocks and queries.

#![allow(missing_docs, reason = "criterion's macros define public functions")]

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use rowtide::log::{OperationKind, RowOperation};
use rowtide::types::{RowLayout, SchemaVersion};
use rowtide::{Batches, ColumnId, Lsn, ObjectId};
use rowtide_benches::{Shop, types, values};
use rowtide_capture::block::{Block, BlockBuilder, compress};
use rowtide_workload::{COLUMNS, Change, KeyKind, Order, Orders, Writer};
use tempfile::TempDir;

const KEY_KINDS: [KeyKind; 2] = [KeyKind::BigInt, KeyKind::Text];
const ROWS: usize = 100_000;
const COMMIT_SIZE: usize = 1000;
/// As many as fill one sealed block.
const BLOCK_COMMITS: usize = 65;
const HISTORY_COMMITS: usize = 1000;

fn next_commit(orders: &mut Orders, size: usize) -> Vec<Change> {
    (0..size).map(|_| orders.next_change().0).collect()
}

fn shop(key_kind: KeyKind) -> (TempDir, Shop, Orders) {
    let directory = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let orders = Orders::new(1, key_kind, ROWS);
    let shop = Shop::load(directory.path(), key_kind, orders.rows()).unwrap();
    (directory, shop, orders)
}

/// Durable commits, while capture runs beside them.
fn commits(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("commit");
    for size in [1, COMMIT_SIZE] {
        group.throughput(Throughput::Elements(size as u64));
        let mut state = None;
        group.bench_function(size.to_string(), |bencher| {
            let (_, shop, orders) = state.get_or_insert_with(|| shop(KeyKind::BigInt));
            let write = |changes: &mut Vec<Change>| shop.write(changes).unwrap();
            bencher.iter_batched_ref(|| next_commit(orders, size), write, BatchSize::PerIteration);
        });
    }
}

/// A change as the log has it.
struct Logged {
    kind: OperationKind,
    before: Vec<u8>,
    after: Vec<u8>,
}

fn logged(layout: &RowLayout, (change, before): (Change, Option<Order>)) -> Logged {
    let encode = |row: &Order| {
        let mut bytes = Vec::new();
        let mut writer = layout.writer(&mut bytes);
        values(row).iter().for_each(|value| writer.push_value(value).unwrap());
        bytes
    };
    let (before, row) = (before.as_ref().map(encode).unwrap_or_default(), encode(change.row()));
    match change {
        Change::Insert(_) => Logged { kind: OperationKind::Insert, before, after: row },
        Change::Update(..) => Logged { kind: OperationKind::Update, before, after: row },
        Change::Delete(_) => Logged { kind: OperationKind::Delete, before: row, after: Vec::new() },
    }
}

fn build(builder: &mut BlockBuilder, log: &[Logged]) -> Vec<Block> {
    let block = |(commit, first): (&[Logged], u64)| {
        for (Logged { kind, before, after }, command_id) in commit.iter().zip(1..) {
            let (table, number) = (ObjectId::new(1), Lsn::new(first + u64::from(command_id)));
            let operation = RowOperation { table, kind: *kind, number, command_id, before, after };
            builder.push(Lsn::new(first + COMMIT_SIZE as u64 + 1), &operation).unwrap();
        }
        builder.finish()
    };
    log.chunks(COMMIT_SIZE).zip((0..).step_by(COMMIT_SIZE + 1)).filter_map(block).collect()
}

/// Capture's two steps: from logged rows to plain blocks, and from those to a sealed one.
fn blocks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("block");
    group.throughput(Throughput::Elements((BLOCK_COMMITS * COMMIT_SIZE) as u64));
    for key_kind in KEY_KINDS {
        let layout = RowLayout::new(SchemaVersion::default(), &types(key_kind));
        let mut orders = Orders::new(1, key_kind, 10 * ROWS);
        let log = Vec::from_iter(
            (0..BLOCK_COMMITS * COMMIT_SIZE).map(|_| logged(&layout, orders.next_change())),
        );
        let columns = (0..COLUMNS.len()).map(|at| (ColumnId::new(at as u32 + 1), at));
        let mut builder = BlockBuilder::for_layout(layout, columns);
        group.bench_function(format!("build/{key_kind:?}"), |bencher| {
            bencher.iter(|| build(&mut builder, &log))
        });
        let plain = build(&mut builder, &log);
        group.bench_function(format!("compress/{key_kind:?}"), |bencher| {
            bencher.iter(|| compress(&plain).unwrap())
        });
    }
}

/// A store with a history, and the LSNs of its commits.
fn history(key_kind: KeyKind) -> (TempDir, Shop, Vec<Lsn>) {
    let (directory, mut shop, mut orders) = shop(key_kind);
    let commit = |_| shop.write(&next_commit(&mut orders, COMMIT_SIZE)).unwrap();
    let lsns = (0..HISTORY_COMMITS).map(commit).collect();
    shop.settle().unwrap();
    (directory, shop, lsns)
}

fn queries(criterion: &mut Criterion) {
    type Read = fn(&Shop, Lsn, Lsn) -> rowtide::Result<Batches, rowtide::QueryError>;
    let reads: [(&str, Read); 4] = [
        ("all", |shop, from, to| shop.changes.query_all().update_old().read(from..=to)),
        ("price", |shop, from, to| {
            shop.changes.query_all().columns(["id", "price"]).changed(["price"]).read(from..=to)
        }),
        ("net", |shop, from, to| shop.changes.query_net().with_mask().read(from..=to)),
        ("net_with_before", |shop, from, to| {
            shop.changes.query_net().with_before().read(from..=to)
        }),
    ];
    let mut group = criterion.benchmark_group("query");
    for key_kind in KEY_KINDS {
        let mut state = None;
        for ((name, read), commits) in
            reads.iter().flat_map(|read| [(read, 10), (read, HISTORY_COMMITS)])
        {
            let changes = commits * COMMIT_SIZE;
            group.throughput(Throughput::Elements(changes as u64));
            group.bench_function(format!("{name}/{key_kind:?}/{changes}"), |bencher| {
                let (_, shop, lsns) = state.get_or_insert_with(|| history(key_kind));
                let first = (HISTORY_COMMITS - commits) / 2;
                let (from, to) = (lsns[first], lsns[first + commits - 1]);
                bencher.iter(|| {
                    read(shop, from, to).unwrap().for_each(|batch| _ = black_box(batch.unwrap()))
                });
            });
        }
    }
}

criterion_group!(benches, commits, blocks, queries);
criterion_main!(benches);
