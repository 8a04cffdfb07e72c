//! The text form of a list of columns: `id, [unit price], "a,b"`.

use crate::error::{Error, Result};

/// Splits a comma-separated list of names, each bare or quoted with `[]` or `""`.
pub fn parse_column_list(list: &str) -> Result<Vec<String>> {
    let malformed = || Error::MalformedColumnList { list: list.to_owned() };
    let mut names = Vec::new();
    let mut rest = list;
    loop {
        rest = rest.trim_start();
        let quoted = (rest.strip_prefix('[').map(|inner| (inner, ']')))
            .or(rest.strip_prefix('"').map(|inner| (inner, '"')));
        let (name, after) = match quoted {
            Some((inner, close)) => unquote(inner, close)
                .ok_or_else(|| Error::UnclosedQuote { list: list.to_owned() })?,
            None => {
                let (name, after) = rest.split_at(rest.find(',').unwrap_or(rest.len()));
                (name.trim_end().to_owned(), after)
            }
        };
        if name.is_empty() {
            return Err(malformed());
        }
        names.push(name);
        match after.trim_start() {
            "" => return Ok(names),
            more => rest = more.strip_prefix(',').ok_or_else(malformed)?,
        }
    }
}

/// The name up to `close`, which stands for itself when doubled, and what follows it.
fn unquote(mut text: &str, close: char) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (part, after) = text.split_once(close)?;
        name.push_str(part);
        let Some(after) = after.strip_prefix(close) else { return Some((name, after)) };
        name.push(close);
        text = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_protect_commas_and_themselves() {
        let names = parse_column_list(" id ,\n[a,]]b] , \"c\"\"\",unit price").unwrap();
        assert_eq!(names, ["id", "a,]b", "c\"", "unit price"]);
    }

    #[test]
    fn a_broken_list_is_refused() {
        assert!(matches!(parse_column_list("id, [a"), Err(Error::UnclosedQuote { .. })));
        for list in ["", "id,", "id,,a", "[a] b", "[]"] {
            assert!(
                matches!(parse_column_list(list), Err(Error::MalformedColumnList { .. })),
                "{list}"
            );
        }
    }
}
