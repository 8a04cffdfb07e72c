//! Text for people: what a screen can take, and how to keep data from steering it.

use std::borrow::Cow;

use anstyle::Style;
use unicode_width::UnicodeWidthChar;

/// How output for people is laid out. The default is plain text of any width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    /// The columns that a line may take; longer ones are wrapped.
    pub width: Option<usize>,
    /// Whether to use colours.
    pub colour: bool,
}

impl Look {
    pub(super) fn paint(self, style: Style, text: &str) -> String {
        if self.colour && !style.is_plain() {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }
}

/// `text` with escapes such as `\n` and `\u{1b}` for the characters that a terminal would obey: controls, and the
/// marks that reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(obeyed) {
        return text.into();
    }
    let mut safe = String::new();
    text.chars()
        .for_each(|c| if obeyed(c) { safe.extend(c.escape_default()) } else { safe.push(c) });
    safe.into()
}

/// The columns that `text` takes on a screen.
pub(super) fn width(text: &str) -> usize {
    text.chars().filter_map(char::width).sum()
}

/// Cuts `text` into lines of at most `limit` columns, after a space where that wastes little. There is always one.
pub(super) fn wrap(mut text: &str, limit: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let mut used = 0;
        let overflow = text.char_indices().find(|&(position, character)| {
            used += character.width().unwrap_or(0);
            used > limit && position > 0
        });
        let Some((end, _)) = overflow else { break };
        let (line, rest) = text.split_at(
            text[..end].rfind(' ').filter(|&space| space >= end / 2).map_or(end, |space| space + 1),
        );
        lines.push(line);
        text = rest;
    }
    lines.push(text);
    lines
}
