//! Text that compresses as prose does.

use fastrand::Rng;

const WORDS: usize = 1_000;
const LONGEST: usize = 9;

/// A vocabulary.
pub(crate) struct Words(Vec<String>);

impl Words {
    pub(crate) fn new(rng: &mut Rng) -> Self {
        let word = |_| (0..rng.usize(3..=LONGEST)).map(|_| rng.lowercase()).collect();
        Self((0..WORDS).map(word).collect())
    }

    /// Words between spaces: `least` bytes, and at most 9 more.
    pub(crate) fn text(&self, rng: &mut Rng, least: usize) -> String {
        let mut text = String::with_capacity(least + LONGEST);
        while text.len() < least {
            text.extend((!text.is_empty()).then_some(' '));
            text.push_str(&self.0[rng.usize(..WORDS)]);
        }
        text
    }
}
