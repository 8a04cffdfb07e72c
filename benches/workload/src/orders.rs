//! The seeded stream of changes: 20% inserts, 70% updates of one to three columns, and 10% deletes,
//! of keys drawn evenly from those that exist.

use fastrand::Rng;

use crate::order::{COLUMNS, Change, Key, KeyKind, Order, Short};
use crate::words::Words;

const STATUSES: [&str; 5] = ["new", "paid", "packed", "shipped", "delivered"];
const SKUS: usize = 10_000;
/// 2027-01-01, in microseconds.
const FIRST_TIME: i64 = 1_798_761_600_000_000;

/// The table, as the changes drawn so far have left it.
pub struct Orders {
    rng: Rng,
    key_kind: KeyKind,
    skus: Vec<Short<12>>,
    words: Words,
    now: i64,
    inserted: i64,
    live: Vec<Order>,
}

impl Orders {
    /// A table of `rows` rows.
    pub fn new(seed: u64, key_kind: KeyKind, rows: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut sku =
            || Short::new(&String::from_iter((0..12).map(|_| rng.digit(36).to_ascii_uppercase())));
        let skus = (0..SKUS).map(|_| sku()).collect();
        let words = Words::new(&mut rng);
        let mut orders =
            Self { rng, key_kind, skus, words, now: FIRST_TIME, inserted: 0, live: Vec::new() };
        (0..rows).for_each(|_| _ = orders.insert());
        orders
    }

    /// The rows, in no order.
    pub fn rows(&self) -> &[Order] {
        &self.live
    }

    /// The next change and, if it is an update, the row before it.
    pub fn next_change(&mut self) -> (Change, Option<Order>) {
        let roll = self.rng.u8(..10);
        if roll < 2 || self.live.is_empty() {
            return (Change::Insert(self.insert()), None);
        }
        let at = self.rng.usize(..self.live.len());
        if roll == 2 {
            return (Change::Delete(self.live.swap_remove(at)), None);
        }
        let (before, count) = (self.live[at], self.rng.u32(1..=3));
        let (mut row, mut mask) = (before, 0_u8);
        while mask.count_ones() < count {
            let column = self.rng.usize(1..COLUMNS.len());
            mask |= 1 << column;
            while row.field(column) == before.field(column) {
                self.draw(&mut row, column);
            }
        }
        self.live[at] = row;
        (Change::Update(row, mask), Some(before))
    }

    fn insert(&mut self) -> Order {
        self.inserted += 1;
        let id = match self.key_kind {
            KeyKind::BigInt => Key::BigInt(self.inserted),
            KeyKind::Text => Key::Text(Short::new(&self.uuid())),
        };
        let (sku, note) = (Short::NULL, Short::NULL);
        let mut row = Order {
            id,
            customer_id: 0,
            status: "",
            quantity: 0,
            cents: 0,
            updated_at: 0,
            sku,
            note,
        };
        (1..COLUMNS.len()).for_each(|column| self.draw(&mut row, column));
        self.live.push(row);
        row
    }

    fn draw(&mut self, row: &mut Order, column: usize) {
        match column {
            1 => row.customer_id = self.rng.u32(1..=100_000),
            2 => row.status = STATUSES[self.rng.usize(..STATUSES.len())],
            3 => row.quantity = self.rng.u8(1..=100),
            4 => row.cents = self.rng.u32(100..=99_999),
            5 => {
                self.now += self.rng.i64(1..=1000);
                row.updated_at = self.now;
            }
            6 => row.sku = self.skus[self.rng.usize(..SKUS)],
            _ => {
                row.note =
                    if self.rng.u8(..5) == 0 { Short::NULL } else { Short::new(&self.note()) }
            }
        }
    }

    /// 24 to 36 characters.
    fn note(&mut self) -> String {
        let least = self.rng.usize(24..=27);
        self.words.text(&mut self.rng, least)
    }

    /// Of version 4.
    fn uuid(&mut self) -> String {
        let bits = self.rng.u128(..) & !(0xF << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62);
        let hex = format!("{bits:032x}");
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Field;

    #[test]
    fn the_mix_is_as_stated_and_masks_are_exact() {
        let mut orders = Orders::new(1, KeyKind::Text, 500);
        let mut counts = [0_u32; 5];
        for _ in 0..10_000 {
            let (change, before) = orders.next_change();
            change
                .images(before.as_ref())
                .for_each(|(operation, _)| counts[usize::from(operation)] += 1);
            if let Some(before) = before {
                let differing =
                    (0..COLUMNS.len()).filter(|&at| before.field(at) != change.row().field(at));
                assert!(differing.eq(change.columns()) && change.mask().count_ones() <= 3);
            }
            if let Field::Text(note) = change.row().field(7) {
                assert!((24..=36).contains(&note.len()));
            }
        }
        assert_eq!(counts.map(|count| (count + 250) / 500 * 5), [0, 10, 20, 70, 70]);
    }
}
