//! Text to tokens.
//!
//! The lexer never fails: what it cannot read becomes a token that carries the fault. So a script
//! can be cut into batches past a mistake, and the mistake is reported when its batch is parsed.

use super::keywords::is_reserved;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An unquoted name, or a keyword that is not reserved.
    Word,
    Reserved,
    Bracketed,
    DoubleQuoted,
    Variable,
    Integer,
    Decimal,
    Float,
    Money,
    String,
    NString,
    Binary,
    Symbol,
    Invalid(Fault),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    UnclosedQuote,
    UnclosedComment,
    CurlyQuote,
    Character,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// As it was written, quotes included.
    pub text: &'a str,
    pub offset: usize,
    pub line: u32,
}

impl Token<'_> {
    /// Whether this is the keyword or symbol `text`.
    pub(super) fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub(super) fn is_any(&self, texts: &[impl AsRef<str>]) -> bool {
        texts.iter().any(|text| self.is(text.as_ref()))
    }

    pub(super) fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Reserved)
    }

    pub(super) fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    pub(super) fn fault(&self) -> Option<Fault> {
        if let Kind::Invalid(fault) = self.kind { Some(fault) } else { None }
    }

    pub(super) fn upper(&self) -> String {
        self.text.to_ascii_uppercase()
    }

    /// The name or string that this token stands for.
    pub(super) fn unquoted(&self) -> String {
        let (opening, doubled, single) = match self.kind {
            Kind::Bracketed => (1, "]]", "]"),
            Kind::DoubleQuoted => (1, "\"\"", "\""),
            Kind::String => (1, "''", "'"),
            Kind::NString => (2, "''", "'"),
            _ => return self.text.to_owned(),
        };
        let text = self.text[opening..self.text.len() - 1].replace(doubled, single);
        if single == "'" && text.contains('\\') {
            // A backslash at the end of a line continues a string on the next.
            return text.replace("\\\r\n", "").replace("\\\n", "");
        }
        text
    }
}

const TWO_CHARACTER_SYMBOLS: [&str; 15] =
    ["<=", ">=", "<>", "!=", "!<", "!>", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::"];

pub(super) struct Lexer<'a> {
    source: &'a str,
    offset: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str, first_line: u32) -> Self {
        Self { source, offset: 0, line: first_line }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = &self.source[self.offset..];
            let (kind, length) = scan(rest, rest.chars().next()?);
            let (text, offset, line) = (&rest[..length], self.offset, self.line);
            self.offset += length;
            self.line = line.saturating_add(line_breaks(text));
            if let Some(kind) = kind {
                return Some(Token { kind, text, offset, line });
            }
        }
    }
}

/// A line ends with a line feed, a carriage return, or the two together.
fn line_breaks(text: &str) -> u32 {
    let (mut breaks, mut previous) = (0_u32, 0);
    for &byte in text.as_bytes() {
        breaks =
            breaks.saturating_add((byte == b'\r' || byte == b'\n' && previous != b'\r').into());
        previous = byte;
    }
    breaks
}

/// The kind and length of what starts `rest`; white space and comments have no kind.
fn scan(rest: &str, first: char) -> (Option<Kind>, usize) {
    let (kind, length) = match rest.as_bytes() {
        _ if is_space(first) => return (None, run(rest, 0, is_space)),
        [b'-', b'-', ..] => return (None, run(rest, 2, |c| c != '\n' && c != '\r')),
        [b'/', b'*', ..] => match block_comment(rest.as_bytes()) {
            Some(length) => return (None, length),
            None => (Kind::Invalid(Fault::UnclosedComment), rest.len()),
        },
        [b'\'', ..] => quoted(rest, 1, '\'', Kind::String),
        [b'N' | b'n', b'\'', ..] => quoted(rest, 2, '\'', Kind::NString),
        [b'"', ..] => quoted(rest, 1, '"', Kind::DoubleQuoted),
        [b'[', ..] => quoted(rest, 1, ']', Kind::Bracketed),
        [b'0', b'x' | b'X', ..] => (Kind::Binary, run(rest, 2, |c| c.is_ascii_hexdigit())),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(rest),
        [b'$', b'0'..=b'9', ..] | [b'$', b'.', b'0'..=b'9', ..] => {
            (Kind::Money, decimal_end(rest, 1))
        }
        [b'@', ..] => (Kind::Variable, run(rest, 1, continues_word)),
        [b'$', b'a'..=b'z' | b'A'..=b'Z', ..] => (Kind::Reserved, run(rest, 1, continues_word)),
        _ if first.is_alphabetic() || first == '_' || first == '#' => {
            let length = run(rest, 0, continues_word);
            (if is_reserved(&rest[..length]) { Kind::Reserved } else { Kind::Word }, length)
        }
        [_, b'=' | b'<' | b'>' | b':', ..]
            if TWO_CHARACTER_SYMBOLS.iter().any(|s| rest.starts_with(s)) =>
        {
            (Kind::Symbol, 2)
        }
        _ if "(),;.=<>+-*/%&|^~:{}$".contains(first) => (Kind::Symbol, 1),
        _ if ('\u{2018}'..='\u{201F}').contains(&first) => {
            (Kind::Invalid(Fault::CurlyQuote), first.len_utf8())
        }
        _ => (Kind::Invalid(Fault::Character), first.len_utf8()),
    };
    (Some(kind), length)
}

/// A byte order mark counts, since scripts that were joined end to end keep theirs.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '@' | '#' | '$')
}

/// Where the run of accepted characters that begins at `start` ends.
fn run(text: &str, start: usize, accepts: impl Fn(char) -> bool) -> usize {
    text[start..].find(|c| !accepts(c)).map_or(text.len(), |length| start + length)
}

fn digits_end(text: &str, start: usize) -> usize {
    run(text, start, |c| c.is_ascii_digit())
}

fn decimal_end(text: &str, start: usize) -> usize {
    let end = digits_end(text, start);
    if text[end..].starts_with('.') { digits_end(text, end + 1) } else { end }
}

fn number(text: &str) -> (Kind, usize) {
    let end = decimal_end(text, 0);
    match &text.as_bytes()[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            (Kind::Float, digits_end(text, end + 2))
        }
        _ if text[..end].contains('.') => (Kind::Decimal, end),
        _ => (Kind::Integer, end),
    }
}

/// Inside quotes, a doubled closing mark stands for itself.
fn quoted(text: &str, mut position: usize, closing: char, kind: Kind) -> (Kind, usize) {
    while let Some(found) = text[position..].find(closing) {
        position += found + 1;
        if !text[position..].starts_with(closing) {
            return (kind, position);
        }
        position += 1;
    }
    (Kind::Invalid(Fault::UnclosedQuote), text.len())
}

/// Block comments nest.
fn block_comment(text: &[u8]) -> Option<usize> {
    let (mut depth, mut position) = (1_usize, 2);
    while depth > 0 {
        match text.get(position..position + 2)? {
            b"/*" => (depth, position) = (depth + 1, position + 2),
            b"*/" => (depth, position) = (depth - 1, position + 2),
            _ => position += 1,
        }
    }
    Some(position)
}
