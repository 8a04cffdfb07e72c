//! Lengths of time, as arguments.

use std::time::Duration;

/// A whole number of seconds, minutes, hours or days: `30s`, `90m`, `12h`, `7d`.
pub(crate) fn parse(text: &str) -> Result<Duration, &'static str> {
    let seconds = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)].into_iter().find_map(
        |(unit, seconds)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds),
    );
    seconds
        .map(Duration::from_secs)
        .ok_or("expected a whole number and a unit, such as 30s, 90m, 12h or 7d")
}

/// The same, or `none` for no limit.
pub(crate) fn parse_cap(text: &str) -> Result<Duration, &'static str> {
    if text.eq_ignore_ascii_case("none") { Ok(Duration::MAX) } else { parse(text) }
}
