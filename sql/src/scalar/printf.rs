//! The `%` substitutions of `RAISERROR` and `FORMATMESSAGE`.

use std::iter::Peekable;
use std::str::Chars;

use rowtide::types::Value;

use crate::{Error, Result};

/// A longer message is cut, and ends in three dots.
const MAX_MESSAGE_CHARACTERS: usize = 2047;

/// Fills in `%[flags][width][.precision][h | l | I64]type`, where the type is one of `diosuxX`.
pub(crate) fn format_message(template: &str, arguments: &[Value<'_>]) -> Result<String> {
    let mut arguments = arguments.iter();
    let mut rest = template.chars().peekable();
    let mut message = String::new();
    while let Some(c) = rest.next() {
        if c != '%' || rest.next_if_eq(&'%').is_some() {
            message.push(c);
        } else {
            message.push_str(&substitute(&mut rest, &mut arguments)?);
        }
        // No character takes more than four bytes, so the rest would be cut anyway.
        if message.len() > 4 * MAX_MESSAGE_CHARACTERS {
            break;
        }
    }
    if message.chars().count() > MAX_MESSAGE_CHARACTERS {
        message = message.chars().take(MAX_MESSAGE_CHARACTERS - 3).chain("...".chars()).collect();
    }
    Ok(message)
}

type Arguments<'a, 'v> = std::slice::Iter<'a, Value<'v>>;

fn substitute(rest: &mut Peekable<Chars<'_>>, arguments: &mut Arguments<'_, '_>) -> Result<String> {
    let flags = take_all(rest, "-+0# ");
    let width = size(rest, arguments).unwrap_or(0);
    let precision = rest.next_if_eq(&'.').map(|_| size(rest, arguments).unwrap_or(0));
    let is_wide = take_all(rest, "hlI64") == "I64";
    let kind = rest.next().filter(|kind| "diosuxX".contains(*kind)).ok_or_else(|| {
        Error::new(
            2787,
            "The message has a % that starts no substitution; write %% for a percent sign.",
        )
    })?;
    let text = match (kind, arguments.next()) {
        (_, None | Some(Value::Null)) => "(null)".to_owned(),
        ('s', Some(Value::Text(text))) => {
            text.chars().take(precision.unwrap_or(usize::MAX)).collect()
        }
        (_, Some(Value::Int(number))) if kind != 's' => {
            let unsigned = if is_wide { *number as u64 } else { u64::from(*number as u32) };
            let alternate = |prefix| if flags.contains('#') && unsigned != 0 { prefix } else { "" };
            let (prefix, digits) = match kind {
                'o' => (alternate("0"), format!("{unsigned:o}")),
                'x' => (alternate("0x"), format!("{unsigned:x}")),
                'X' => (alternate("0X"), format!("{unsigned:X}")),
                'u' => ("", unsigned.to_string()),
                _ if *number < 0 => ("-", number.unsigned_abs().to_string()),
                _ => (
                    ["+", " "].into_iter().find(|sign| flags.contains(sign)).unwrap_or(""),
                    number.to_string(),
                ),
            };
            let zero_filled = flags.contains('0') && !flags.contains('-');
            let least = precision.unwrap_or(if zero_filled {
                width.saturating_sub(prefix.len())
            } else {
                0
            });
            format!("{prefix}{digits:0>least$}")
        }
        _ => {
            return Err(Error::new(
                2786,
                format!("An argument of RAISERROR does not suit its %{kind}."),
            ));
        }
    };
    Ok(if flags.contains('-') { format!("{text:<width$}") } else { format!("{text:>width$}") })
}

fn take_all(rest: &mut Peekable<Chars<'_>>, accepted: &str) -> String {
    std::iter::from_fn(|| rest.next_if(|&c| accepted.contains(c))).collect()
}

/// Digits, or a star that takes the next argument.
fn size(rest: &mut Peekable<Chars<'_>>, arguments: &mut Arguments<'_, '_>) -> Option<usize> {
    let size = match rest.next_if_eq(&'*') {
        Some(_) => usize::try_from(arguments.next()?.as_int()?).ok()?,
        None => take_all(rest, "0123456789").parse().ok()?,
    };
    Some(size.min(MAX_MESSAGE_CHARACTERS + 1))
}
