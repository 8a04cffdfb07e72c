//! Every encoding gives back any part of what it was given, is chosen where it should be, and
//! survives damage.

use std::ops::Range;

use arrow_array::Array;
use fastrand::Rng;
use rowtide_engine::types::{Storage, Type};

use super::*;

const EFFORTS: [Effort; 2] = [Effort::Plain, Effort::Compress];

fn range_in(rng: &mut Rng, len: usize) -> Range<usize> {
    let start = rng.usize(..=len);
    start..rng.usize(start..=len)
}

fn hex_uuid(rng: &mut Rng) -> String {
    let hex = format!("{:032x}", rng.u128(..));
    format!("{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

fn phrase(rng: &mut Rng) -> String {
    const SYLLABLES: [&str; 12] =
        ["ta", "ri", "mo", "ken", "su", "é", "la ", "no ", "潮", "ve", "dor ", "pi"];
    (0..rng.usize(..20)).map(|_| SYLLABLES[rng.usize(..SYLLABLES.len())]).collect()
}

/// A kind of data, and the most bits a cell that a few thousand such cells may take.
struct Sample {
    name: &'static str,
    storage: Storage,
    bits: usize,
    cell: fn(&mut Rng, usize) -> Vec<u8>,
}

fn samples() -> Vec<Sample> {
    let sample = |name, storage, bits, cell| Sample { name, storage, bits, cell };
    let (fixed, variable) = (Storage::Fixed, Storage::Variable);
    vec![
        sample("flags", fixed(1), 2, |rng, _| vec![rng.u8(..2)]),
        sample("negative", fixed(2), 9, |rng, _| rng.i16(-100..100).to_le_bytes().into()),
        sample("any int", fixed(4), 33, |rng, _| rng.i32(..).to_le_bytes().into()),
        sample("counter", fixed(8), 1, |_, at| (1_000_000 + 3 * at as i64).to_le_bytes().into()),
        sample("few floats", fixed(8), 4, |rng, _| {
            (0.1 * f64::from(rng.u8(..7))).to_le_bytes().into()
        }),
        sample("prices", fixed(16), 19, |rng, _| rng.i128(-9_999..99_999).to_le_bytes().into()),
        sample("huge decimals", fixed(16), 110, |rng, _| (rng.i128(..) >> 28).to_le_bytes().into()),
        sample("any 16 bytes", fixed(16), 129, |rng, _| rng.u128(..).to_le_bytes().into()),
        sample("empty", variable, 1, |_, _| Vec::new()),
        sample("states", variable, 3, |rng, _| {
            ["new", "paid", "", "returned to sender"][rng.usize(..4)].into()
        }),
        sample("lower uuids", variable, 129, |rng, _| hex_uuid(rng).into()),
        sample("upper uuids", variable, 129, |rng, _| hex_uuid(rng).to_uppercase().into()),
        sample("almost uuids", variable, 200, |rng, at| {
            if at == 1 { hex_uuid(rng).to_uppercase().into() } else { hex_uuid(rng).into() }
        }),
        sample("phrases", variable, 70, |rng, _| phrase(rng).into()),
        sample("sentences", variable, 58, |rng, _| {
            let word = |number: u64| {
                format!("{:x} ", number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (number % 56))
            };
            (0..rng.usize(..8)).map(|_| word(rng.u64(..300))).collect::<String>().trim_end().into()
        }),
        sample("documents", variable, 120, |_, at| {
            format!("{at} {}", "the same long tail, ".repeat(9)).into()
        }),
        sample("noise", variable, 140, |rng, _| (0..rng.usize(..32)).map(|_| rng.u8(..)).collect()),
    ]
}

impl Sample {
    fn encode(&self, rng: &mut Rng, len: usize, effort: Effort) -> (Vec<Vec<u8>>, Vec<u8>) {
        let cells = Vec::from_iter((0..len).map(|at| (self.cell)(rng, at)));
        let (mut plain, mut bytes) = (Plain::new(self.storage), Vec::new());
        cells.iter().for_each(|cell| plain.push(cell));
        Values::encode(&plain, effort, &mut bytes);
        (cells, bytes)
    }
}

#[test]
fn integers_of_every_width_come_back_from_any_position() {
    let mut rng = Rng::with_seed(1);
    for bits in 0..=64 {
        let (len, base) = (rng.usize(..2600), rng.i64(..));
        let mut sum = base;
        let values = Vec::from_iter((0..len).map(|_| {
            let offset = rng.u64(..).unbounded_shr(64 - bits) as i64;
            sum = if bits % 2 == 0 { base } else { sum }.wrapping_add(offset);
            sum
        }));
        for effort in EFFORTS {
            let mut bytes = Vec::new();
            Integers::encode(&values, effort, &mut bytes);
            let integers = Integers::parse(&bytes, len).unwrap();
            for range in [0..len, range_in(&mut rng, len), range_in(&mut rng, len)] {
                assert_eq!(*integers.read(range.clone()).unwrap(), values[range], "{bits} bits");
            }
            let most = (len + 256) * bits as usize / 8 + 100;
            assert!(effort == Effort::Plain || bytes.len() <= most, "{bits} bits: {}", bytes.len());
        }
    }
}

#[test]
fn sorted_integers_are_searched_across_their_pages() {
    let mut rng = Rng::with_seed(3);
    for len in [0, 1, 1023, 1024, 1025, 5000] {
        let mut values = Vec::from_iter((0..len).map(|_| rng.i64(0..40)));
        values.sort_unstable();
        for effort in EFFORTS {
            let mut bytes = Vec::new();
            Integers::encode(&values, effort, &mut bytes);
            let integers = Integers::parse(&bytes, len).unwrap();
            for bound in 0..=40 {
                let found = integers.partition_point(len, |value| value < bound).unwrap();
                assert_eq!(found, values.partition_point(|&value| value < bound));
            }
        }
    }
}

#[test]
fn bitmaps_come_back_and_sparse_ones_are_small() {
    let mut rng = Rng::with_seed(2);
    let len = 70_001;
    let dense = Vec::from_iter((0..len).filter(|_| rng.bool()));
    let sparse = Vec::from_iter((0..len).filter(|_| rng.u32(..1000) == 0));
    let runs = Vec::from_iter((0..len).filter(|at| at % 701 < at / 500 || at % 701 == 300));
    let sets =
        [(Vec::new(), 0), (dense, 8752), (sparse, 300), ((9..len).collect(), 30), (runs, 900)];
    for ((positions, most), effort) in
        sets.iter().flat_map(|set| EFFORTS.map(|effort| (set, effort)))
    {
        let mut bytes = Vec::new();
        bitmap::encode(positions, len as usize, effort, &mut bytes);
        let bits = bitmap::decode(&bytes, len as usize).unwrap();
        assert_eq!(
            Vec::from_iter(bits.iter().flat_map(|set| set.bits.set_indices_u32())),
            *positions
        );
        for range in [0..len as usize, range_in(&mut rng, len as usize), 511..1024] {
            let [start, end] = [range.start, range.end]
                .map(|at| positions.partition_point(|&p| (p as usize) < at));
            assert_eq!(bits.as_ref().map_or(0..0, |set| set.ranks(&range)), start..end);
        }
        assert!(effort == Effort::Plain || bytes.len() <= *most, "{} bytes", bytes.len());
    }
}

#[test]
fn any_pick_of_any_cells_comes_back() {
    let mut rng = Rng::with_seed(3);
    for (sample, effort) in
        samples().iter().flat_map(|sample| EFFORTS.map(|effort| (sample, effort)))
    {
        for len in [0, 1, 40, 3000] {
            let (cells, bytes) = sample.encode(&mut rng, len, effort);
            let values = Values::parse(&bytes, sample.storage, len).unwrap();
            let entries = Entries::default();
            for one_in in [1, 5] {
                let ranges = [range_in(&mut rng, len), range_in(&mut rng, len)];
                let decoded = Vec::from_iter(ranges.iter().flat_map(|range| &cells[range.clone()]));
                let mut indices =
                    Vec::from_iter((0..=decoded.len() as u32).filter(|_| rng.u8(..one_in) == 0));
                rng.shuffle(&mut indices);
                let read = values.read(&Pick { ranges, indices: &indices }, &entries).unwrap();
                assert_eq!(read.iter().len(), indices.len());
                for (cell, &index) in read.iter().zip(&indices) {
                    if let Some(expected) = decoded.get(index as usize) {
                        assert_eq!(cell.unwrap(), *expected, "{} of {len}", sample.name);
                    }
                }
                assert_valid_for_arrow(read, sample.storage);
            }
            let (range, mut copy) = (range_in(&mut rng, len), Plain::new(sample.storage));
            values.copy_to(range.clone(), &mut copy).unwrap();
            assert!(copy.cells().eq(&cells[range]), "{} of {len}", sample.name);
        }
    }
}

/// Checks what the unchecked constructors were promised.
fn assert_valid_for_arrow(cells: Cells, storage: Storage) {
    if storage == Storage::Variable {
        let is_text = cells.iter().flatten().all(|cell| str::from_utf8(cell).is_ok());
        cells.clone().into_array(Type::Bytes).unwrap().to_data().validate_full().unwrap();
        let text = cells.into_array(Type::Text);
        assert_eq!(text.is_ok(), is_text);
        text.iter().for_each(|text| text.to_data().validate_full().unwrap());
    }
}

#[test]
fn each_kind_of_data_gets_a_small_encoding_and_every_encoding_has_its_use() {
    let (mut rng, mut forms) = (Rng::with_seed(4), std::collections::BTreeSet::new());
    for sample in samples() {
        let bytes = sample.encode(&mut rng, 4096, Effort::Compress).1;
        let bits = bytes.len() * 8 / 4096;
        assert!(bits < sample.bits, "{} takes {bits} bits", sample.name);
        forms.insert(bytes[0]);
    }
    assert_eq!(forms, (0..=6).collect());
}

#[test]
fn each_compression_of_a_heap_reads_any_range_and_survives_damage() {
    let mut rng = Rng::with_seed(6);
    let noise = Vec::from_iter((0..70_000).map(|_| rng.u8(..)));
    let mut phrases = String::from_iter((0..3000).map(|_| phrase(&mut rng))).into_bytes();
    // Rare bytes have no symbol, and 0xFF is the escape code itself.
    phrases.extend([0xFF, 0xFF, 0x01, 0xFF]);
    for (plain, kind) in [&noise, &phrases, &noise[..900].repeat(80)].into_iter().zip(0..) {
        let mut bytes = Vec::new();
        heap::encode(plain, Effort::Compress, &mut bytes);
        assert_eq!(bytes[4], kind);
        let read = |bytes: &[u8], range: Range<usize>| {
            let mut out = vec![0; range.len()];
            heap::Heap::parse(bytes)?.read_into(range.start, &mut out).map(|()| out)
        };
        for range in [0..plain.len(), range_in(&mut rng, plain.len()), range_in(&mut rng, 5000)] {
            assert_eq!(read(&bytes, range.clone()).unwrap(), plain[range]);
        }
        assert!(read(&bytes[..bytes.len() - 1], 0..plain.len()).is_err());
        for _ in 0..60 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len().min(3000))] = [0, 0xFF, rng.u8(..)][rng.usize(..3)];
            read(&damaged, 0..plain.len().min(9000)).ok();
        }
    }
}

#[test]
fn words_of_any_length_come_back_from_any_alignment() {
    let mut rng = Rng::with_seed(7);
    let (mut plain, mut bytes) = (Plain::new(Storage::Variable), Vec::new());
    for _ in 0..4000 {
        plain.push(
            Vec::from_iter((0..rng.usize(..4)).map(|_| "\0".repeat(rng.usize(..80))))
                .join(" ")
                .as_bytes(),
        );
    }
    words::Words::encode(&plain, &mut bytes).unwrap();
    let words = words::Words::parse(Input(&bytes), plain.len()).unwrap();
    let pick =
        Pick { ranges: [0..plain.len(), 0..0], indices: &Vec::from_iter(0..plain.len() as u32) };
    let cells = Cells::variable(words.read(&pick, &words.vocabulary().unwrap()).unwrap());
    assert!(cells.iter().flatten().eq(plain.cells()));
}

#[test]
fn long_cells_are_picked_one_by_one() {
    let mut rng = Rng::with_seed(8);
    let noise: fn(&mut Rng, usize) -> Vec<u8> =
        |rng, _| (0..rng.usize(..9000)).map(|_| rng.u8(..)).collect();
    let prose = |rng: &mut Rng, _| {
        (0..rng.usize(..5000)).flat_map(|_| format!("word{} ", rng.u8(..)).into_bytes()).collect()
    };
    for cell in [noise, prose] {
        let sample = Sample { name: "long", storage: Storage::Variable, bits: 0, cell };
        let (cells, bytes) = sample.encode(&mut rng, 12, Effort::Compress);
        let values = Values::parse(&bytes, sample.storage, 12).unwrap();
        let pick = Pick { ranges: [1..6, 8..12], indices: &[5, 0, 4, 9, 8, 0] };
        let read = values.read(&pick, &Entries::default()).unwrap();
        let expected = [&cells[8][..], &cells[1], &cells[5], &[], &cells[11], &cells[1]];
        assert!(read.iter().flatten().eq(expected));
    }
}

#[test]
fn a_character_split_between_two_cells_is_not_text() {
    let (mut plain, mut bytes) = (Plain::new(Storage::Variable), Vec::new());
    "é".as_bytes().chunks(1).for_each(|half| plain.push(half));
    Values::encode(&plain, Effort::Plain, &mut bytes);
    let pick = Pick { ranges: [0..2, 0..0], indices: &[0, 1] };
    let cells =
        Values::parse(&bytes, Storage::Variable, 2).unwrap().read(&pick, &Entries::default());
    assert!(cells.unwrap().into_array(Type::Text).is_err());
}

#[test]
fn damaged_bytes_give_an_error_or_valid_arrays() {
    let mut rng = Rng::with_seed(5);
    let mut errors = 0;
    for sample in samples() {
        let len = 1100;
        let (_, intact) = sample.encode(&mut rng, len, Effort::Compress);
        for _ in 0..60 {
            let mut bytes = intact.clone();
            // Headers and directories come first, and decide the most.
            let reach = [24, 200, usize::MAX][rng.usize(..3)].min(bytes.len());
            match rng.u8(..5) {
                0 => bytes.truncate(rng.usize(..bytes.len())),
                1 => bytes[rng.usize(..reach)..].iter_mut().take(8).for_each(|byte| *byte = 0xFF),
                _ => bytes[rng.usize(..reach)] = rng.u8(..),
            }
            let indices = Vec::from_iter((0..len as u32).step_by(rng.usize(1..9)));
            let read = Values::parse(&bytes, sample.storage, len).and_then(|values| {
                let copied = values.copy_to(0..len, &mut Plain::new(sample.storage));
                let pick = Pick { ranges: [0..700, 800..len], indices: &indices };
                assert_valid_for_arrow(values.read(&pick, &Entries::default())?, sample.storage);
                copied
            });
            errors += usize::from(read.is_err());
        }
    }
    assert!(errors > 200, "only {errors} were noticed");
}
