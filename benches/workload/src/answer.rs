//! Comparing answers by a digest.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::Sum;

use crate::Field;

/// Rows in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Answer {
    pub(crate) rows: usize,
    hashes: u64,
}

impl Answer {
    pub(crate) fn of_row<'a>(fields: impl IntoIterator<Item = Field<'a>>) -> Self {
        let mut hasher = DefaultHasher::new();
        fields.into_iter().for_each(|field| field.hash(&mut hasher));
        Self { rows: 1, hashes: hasher.finish() }
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.rows += more.rows;
        self.hashes = self.hashes.wrapping_add(more.hashes);
    }
}

impl Sum for Answer {
    fn sum<I: Iterator<Item = Self>>(answers: I) -> Self {
        let mut total = Self::default();
        answers.for_each(|answer| total.add(answer));
        total
    }
}
