//! Reading a script. A byte-order mark decides its encoding, and bytes that do not fit are refused.

use std::path::Path;
use std::{fs, io};

use encoding_rs::Encoding;

use crate::failure::Failure;

pub(super) struct Script {
    /// What messages call it.
    pub(super) name: String,
    pub(super) text: String,
}

pub(super) fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("use a name such as windows-1252 or utf-16le")
}

impl Script {
    pub(super) fn read(path: &Path, encoding: &'static Encoding) -> Result<Self, Failure> {
        let (name, bytes) = if path == "-" {
            let mut bytes = Vec::new();
            ("standard input".to_owned(), io::copy(&mut io::stdin(), &mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes =
            bytes.map_err(|error| Failure::Error(format!("cannot read {name}: {error}")))?;
        let (text, used, is_malformed) = encoding.decode(&bytes);
        let refuse = |line: usize, remedy: &str| {
            Err(Failure::Error(format!(
                "{name}, line {line}: the text is not {}; {remedy}",
                used.name()
            )))
        };
        if text.chars().take(2).any(|c| c == '\0') {
            return refuse(1, "if it is UTF-16, pass --encoding utf-16le or --encoding utf-16be");
        }
        if is_malformed {
            let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or("");
            return refuse(
                before.split('\n').count(),
                "name its encoding, as in --encoding windows-1252",
            );
        }
        Ok(Self { name, text: text.into_owned() })
    }
}
