//! Pointing out updates that nobody can see.
//!
//! Text is stored as it is, so a file that has been through a word processor or another system's normalization updates
//! rows that look the same as before. Those are changes, but the user should know where they come from.

use rowtide::types::arrow::ColumnReader;
use rowtide::{Snapshot, Table};
use unicode_normalization::UnicodeNormalization;

use super::chunks::Chunk;
use super::plan::key_positions;
use super::summary::Note;

/// A look reads a chunk's old rows once more, and such a file shows itself early.
const MAX_LOOKS: usize = 8;

pub(super) struct Lookout<'a> {
    /// As they were before the import.
    rows: Snapshot,
    table: &'a Table,
    looks: usize,
    updated: u64,
    pub(super) note: Option<Note>,
}

impl<'a> Lookout<'a> {
    pub(super) fn new(rows: Snapshot, table: &'a Table) -> Self {
        Self { rows, table, looks: 0, updated: 0, note: None }
    }

    /// Takes in a chunk, with which the count of updated rows has reached `updated`.
    pub(super) fn look(&mut self, chunk: &Chunk, updated: u64) {
        if std::mem::replace(&mut self.updated, updated) < updated
            && self.note.is_none()
            && self.looks < MAX_LOOKS
        {
            self.looks += 1;
            self.note = self.first_in(chunk);
        }
    }

    /// What cannot be read here is no lookalike; the import itself has met any error.
    fn first_in(&self, chunk: &Chunk) -> Option<Note> {
        let readers =
            (0..self.table.columns().len()).map(|position| chunk.column(self.table, position));
        let readers: Vec<Option<ColumnReader<'_>>> = readers.collect();
        chunk.places.iter().enumerate().find_map(|(row, &place)| {
            let new = |position: usize| readers[position].as_ref()?.value(row).ok();
            let key: Vec<_> = key_positions(self.table).map(new).collect::<Option<_>>()?;
            let old = self.rows.get(self.table, &key[..]).ok()??;
            let is_lookalike = |position| {
                let (old, new) = (old.value(position).ok()?, new(position)?);
                let (old, new) = (old.as_text()?, new.as_text()?);
                let is_padding = self.table.columns()[position].ty.is_padded()
                    && old.trim_end() == new.trim_end();
                Some(old != new && !is_padding && looks(old).eq(looks(new)))
            };
            let position =
                (0..readers.len()).find(|&position| is_lookalike(position) == Some(true))?;
            Some(Note::Lookalike { place, column: self.table.columns()[position].name.clone() })
        })
    }
}

/// The characters as a reader tells them apart.
fn looks(text: &str) -> impl Iterator<Item = char> {
    text.trim().nfkc().map(|character| match character {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{201C}' | '\u{201D}' => '"',
        '\u{2010}'..='\u{2014}' | '\u{2212}' => '-',
        other => other,
    })
}
