//! Blocks give back the operations that were pushed, however they were joined and sealed.

use fastrand::Rng;
use rowtide_engine::log::{OperationKind, RowOperation};
use rowtide_engine::types::{RowLayout, SchemaVersion, Type, Value};
use rowtide_engine::{ColumnId, Lsn, ObjectId};

use super::*;

const TYPES: [Type; 6] = [
    Type::BigInt,
    Type::Text,
    Type::Bit,
    Type::Decimal { precision: 30, scale: 0 },
    Type::Text,
    Type::Int,
];
/// The last column is not captured.
const CAPTURED: usize = 5;

fn id(position: usize) -> ColumnId {
    // Not in the order of the positions, as after dropping and adding columns.
    ColumnId::new([9, 2, 3, 7, 4, 5][position])
}

fn layout(version: u16) -> RowLayout {
    RowLayout::new(SchemaVersion(version), &TYPES)
}

fn builder(version: u16) -> BlockBuilder {
    BlockBuilder::for_layout(
        layout(version),
        (0..CAPTURED).map(|position| (id(position), position)),
    )
}

fn value(rng: &mut Rng, position: usize) -> Value<'static> {
    match position {
        _ if position % 2 == 1 && rng.u8(..4) == 0 => Value::Null,
        1 => format!("note {} of {}", rng.u16(..), rng.u8(..)).into(),
        2 => rng.bool().into(),
        4 => ["new", "paid", "lost in the post"][rng.usize(..3)].into(),
        _ => rng.i64(-5..100_000).into(),
    }
}

#[derive(Clone)]
struct Change {
    commit: Lsn,
    kind: OperationKind,
    number: Lsn,
    command_id: u32,
    before: Vec<u8>,
    after: Vec<u8>,
}

impl Change {
    fn push_to(&self, builder: &mut BlockBuilder) -> bool {
        let Self { kind, number, command_id, .. } = *self;
        let (table, before, after) = (ObjectId::new(1), &self.before[..], &self.after[..]);
        builder
            .push(self.commit, &RowOperation { table, kind, number, command_id, before, after })
            .unwrap()
    }

    fn cell<'a>(
        &'a self,
        layout: &'a RowLayout,
        image: Image,
        position: usize,
    ) -> Option<&'a [u8]> {
        let is_old = self.after.is_empty() || image == Image::Before && !self.before.is_empty();
        layout.view(if is_old { &self.before } else { &self.after }).unwrap().cell(position)
    }

    fn changes(&self, layout: &RowLayout, position: usize) -> bool {
        self.cell(layout, Image::Before, position) != self.cell(layout, Image::After, position)
    }
}

/// Random commits, as the changes that were kept and an open tail of blocks.
fn history(rng: &mut Rng, version: u16, commits: usize, largest: u32) -> (Vec<Change>, Vec<Block>) {
    use OperationKind::{Delete, Insert, MovedInsert, Update};
    let layout = layout(version);
    let row = |values: &[Value]| {
        let mut bytes = Vec::new();
        let mut writer = layout.writer(&mut bytes);
        values.iter().for_each(|value| writer.push_value(value).unwrap());
        bytes
    };
    let (mut changes, mut tail, mut builder, mut last) =
        (Vec::new(), Vec::new(), builder(version), 0);
    for _ in 0..commits {
        let count = rng.u32(1..=largest);
        let commit = Lsn::new(last + u64::from(count) + 1);
        for command_id in 1..=count {
            let kind = [Insert, Update, Update, Update, Delete, MovedInsert][rng.usize(..6)];
            let mut values = Vec::from_iter((0..TYPES.len()).map(|position| value(rng, position)));
            let before = if matches!(kind, Update | Delete) { row(&values) } else { Vec::new() };
            for position in [rng.usize(1..TYPES.len()), rng.usize(1..TYPES.len())] {
                values[position] = value(rng, position);
            }
            let after = if kind == Delete { Vec::new() } else { row(&values) };
            let number = Lsn::new(last + u64::from(command_id));
            let change = Change { commit, kind, number, command_id, before, after };
            let counts =
                kind != Update || (0..CAPTURED).any(|position| change.changes(&layout, position));
            assert_eq!(change.push_to(&mut builder), counts);
            changes.extend(counts.then_some(change));
        }
        tail.extend(builder.finish());
        join_small(&mut tail).unwrap();
        last = commit.get() + rng.u64(..3);
    }
    (changes, tail)
}

fn assert_holds(rng: &mut Rng, block: &Block, changes: &[Change]) {
    let (layout, summary) = (layout(0), block.summary());
    let updates = changes.iter().filter(|change| change.kind == OperationKind::Update).count();
    assert_eq!((summary.changes(), summary.updates()), (changes.len(), updates));
    assert_eq!(
        (summary.first_commit(), summary.last_commit()),
        (changes[0].commit, changes[changes.len() - 1].commit)
    );
    block.verify().unwrap();

    let reader = BlockReader::open(block).unwrap();
    let start = rng.usize(..changes.len());
    for range in [0..changes.len(), start..rng.usize(start..=changes.len())] {
        let expected = &changes[range.clone()];
        let kinds = reader.kinds(range.clone()).unwrap();
        assert!(expected.iter().map(|c| c.kind).eq(kinds.iter().copied()));
        assert!(
            expected
                .iter()
                .map(|c| c.commit.get())
                .eq(reader.commits(range.clone()).unwrap().to_vec())
        );
        assert!(
            expected
                .iter()
                .map(|c| c.number.get())
                .eq(reader.numbers(range.clone()).unwrap().to_vec())
        );
        assert!(
            expected
                .iter()
                .map(|c| c.command_id)
                .eq(reader.command_ids(range.clone()).unwrap().to_vec())
        );

        let images =
            (0..range.len()).flat_map(|offset| [(offset, Image::Before), (offset, Image::After)]);
        let both = images
            .clone()
            .filter(|&(at, image)| image == Image::After || kinds[at] == OperationKind::Update);
        let mut some = Vec::from_iter(images.filter(|_| rng.u8(..7) == 0));
        rng.shuffle(&mut some);
        let selections = [
            (Selection::both_images(range.start, &kinds), both.collect()),
            (Selection::new(range.clone(), some.iter().copied()), some),
        ];
        for position in 0..CAPTURED {
            let changed = reader.changed(id(position), range.clone()).unwrap();
            let is_set = |at| changed.as_ref().is_some_and(|changed| changed.value(at));
            assert!(
                expected
                    .iter()
                    .map(|c| c.changes(&layout, position))
                    .eq((0..range.len()).map(is_set))
            );
            for (selection, rows) in &selections {
                let cells = reader.read(id(position), selection).unwrap().unwrap();
                assert!(cells.iter().eq(
                    rows.iter().map(|&(at, image)| expected[at].cell(&layout, image, position))
                ));
            }
        }
    }
    assert!(reader.read(id(CAPTURED), &Selection::whole(0..1)).unwrap().is_none());
    assert!(reader.kinds(0..changes.len() + 1).is_err());
    for _ in 0..20 {
        let near = &changes[rng.usize(..changes.len())];
        let target =
            (Lsn::new(near.commit.get() + rng.u64(..3) - 1), rng.u32(..near.command_id + 3));
        let before = changes.partition_point(|change| (change.commit, change.command_id) < target);
        assert_eq!(reader.seek(target.0, target.1).unwrap(), before);
    }
}

#[test]
fn open_sealed_and_merged_blocks_hold_what_was_pushed() {
    for (seed, commits, largest) in [(1, 3, 2), (2, 2500, 3), (3, 9, 900)] {
        let mut rng = Rng::with_seed(seed);
        let (changes, tail) = history(&mut rng, 0, commits, largest);
        assert!(tail.len() <= 3 * 8 + changes.len() / 512, "a tail of {}", tail.len());
        let mut rest = &changes[..];
        for block in &tail {
            let own = rest.split_off(..block.summary().changes()).unwrap();
            assert_holds(&mut rng, block, own);
        }
        let halves =
            Vec::from_iter(tail.chunks(tail.len().div_ceil(2)).map(|half| compress(half).unwrap()));
        let merged = compress(&halves).unwrap();
        assert_eq!(merged.bytes().unwrap(), compress(&tail).unwrap().bytes().unwrap());
        assert_holds(
            &mut rng,
            &Block::from_bytes(merged.bytes().unwrap().to_vec()).unwrap(),
            &changes,
        );
    }
}

#[test]
fn a_block_takes_one_schema_version_and_a_limited_count() {
    let mut rng = Rng::with_seed(4);
    let (old, new) = (history(&mut rng, 0, 1, 300).1, history(&mut rng, 1, 1, 300).1);
    let mixed = [&old[..], &old, &new].concat();
    assert_eq!(fitting(&mixed), 2);
    assert!(compress(&mixed).is_err() && compress(&[]).is_err());
    assert_eq!(
        fitting(&vec![old[0].clone(); MAX_CHANGES]),
        MAX_CHANGES / old[0].summary().changes()
    );
}

#[test]
fn visiting_skips_earlier_commits_and_nulls() {
    let (changes, tail) = history(&mut Rng::with_seed(5), 0, 20, 9);
    let (block, layout, from) =
        (compress(&tail).unwrap(), layout(0), changes[changes.len() / 2].commit);
    let mut seen = std::collections::BTreeSet::new();
    let visit = |cell: &[u8]| Ok::<_, rowtide_engine::Error>(_ = seen.insert(cell.to_vec()));
    block.visit_cells(id(1), from, visit).unwrap();
    let later = changes.iter().filter(|change| change.commit >= from);
    let cells = later.flat_map(|change| {
        [Image::Before, Image::After].map(|image| change.cell(&layout, image, 1))
    });
    assert_eq!(seen, cells.flatten().map(<[u8]>::to_vec).collect());
    let mut commits = Vec::from_iter(changes.iter().map(|change| change.commit));
    commits.dedup();
    assert_eq!(block.commits().unwrap(), commits);
}

#[test]
fn cutting_keeps_the_later_commits() {
    let mut rng = Rng::with_seed(7);
    let (changes, tail) = history(&mut rng, 0, 8, 7);
    let from = changes[changes.len() / 2].commit;
    let later = &changes[changes.partition_point(|change| change.commit < from)..];
    for effort in [crate::codec::Effort::Plain, crate::codec::Effort::Compress] {
        let block = join::join(&tail, Lsn::ZERO, effort).unwrap();
        assert_eq!(block.changes_since(from).unwrap(), later.len());
        assert_holds(&mut rng, &block.since(from).unwrap(), later);
        assert!(block.since(Lsn::MAX).is_err());
    }
}

#[test]
fn damage_never_panics() {
    let mut rng = Rng::with_seed(6);
    let (_, tail) = history(&mut rng, 0, 8, 60);
    let mut errors = 0;
    for block in [&tail[0], &compress(&tail).unwrap()] {
        let intact = block.bytes().unwrap();
        for round in 0..900 {
            let mut bytes = intact.to_vec();
            let at = if round < 300 { round % bytes.len() } else { rng.usize(..bytes.len()) };
            match rng.u8(..8) {
                0 => bytes.truncate(at),
                1 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = 0xFF),
                _ => bytes[at] ^= 1 << rng.u8(..8),
            }
            let used = Block::from_bytes(bytes).and_then(|block| {
                let sought = BlockReader::open(&block)?.seek(block.summary().last_commit(), 2);
                block.verify().and(sought).and(if round % 8 == 0 {
                    compress(&[block]).map(drop)
                } else {
                    Ok(())
                })
            });
            errors += usize::from(used.is_err());
        }
    }
    assert!(errors > 300, "only {errors} were noticed");
}
