//! Type detection for a single CSV cell.

use super::numbers::is_number;

/// Markers of a missing or non-finite value, in any letter case and with any sign.
const MISSING_MARKERS: [&str; 18] = [
    "", "na", "nan", "n/a", "?", "<na>", "null", "none", "inf", "infinity", "∞", "ovf", "#n/a",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?",
];
const DASHES: [char; 4] = ['-', '\u{2212}', '\u{2013}', '\u{2014}'];
const MONTH_PREFIXES: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Returns whether `cell` is empty, consists of dashes, or is one of [`MISSING_MARKERS`].
pub fn is_missing(cell: &str) -> bool {
    let unsigned = cell.strip_prefix('+').filter(|rest| !rest.is_empty()).unwrap_or(cell);
    let unsigned = unsigned.trim_start_matches(DASHES);
    MISSING_MARKERS.iter().any(|marker| unsigned.eq_ignore_ascii_case(marker))
}

pub fn is_text(cell: &str) -> bool {
    !is_number(cell) && !is_missing(cell)
}

/// Returns whether `cell` is a number with a symbol, a unit or a name: `$5`, `2 kg` or `ax:0.1`.
pub fn is_quantity(cell: &str) -> bool {
    let value = cell.split_once([':', '=']).map_or(cell, |(_, value)| value);
    let value = value.trim_start_matches(|c: char| !c.is_alphanumeric());
    let number = value.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '_');
    is_number(number)
}

/// Parses `false` as 0 and `true` as 1, ignoring case.
pub fn parse_boolean(cell: &str) -> Option<f64> {
    if cell.eq_ignore_ascii_case("false") {
        Some(0.0)
    } else if cell.eq_ignore_ascii_case("true") {
        Some(1.0)
    } else {
        None
    }
}

/// Returns whether `cell` looks like a date or a time of day, in any common field order.
pub fn is_date(cell: &str) -> bool {
    let digit_groups: Vec<&str> =
        cell.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
    if digit_groups.len() < 2 {
        return false;
    }
    if contains_month_name(cell) {
        return true;
    }
    // The second group has three digits in a number such as 1,234,567, but never in a date.
    let has_thousands_separator = digit_groups[1].len() == 3;
    if has_thousands_separator || !cell.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    // The first two fields of a date are not separated by a word, as those of `01_ctrl_01` are.
    let is_separator = |c: char| !c.is_ascii_alphanumeric() || c == 'T';
    let tail = &cell[digit_groups[0].len()..];
    let has_date_separator = digit_groups.len() > 2 || tail.starts_with(['-', '/', ':']);
    has_date_separator && tail.trim_start_matches(is_separator).starts_with(digit_groups[1])
}

fn contains_month_name(cell: &str) -> bool {
    cell.to_lowercase()
        .split(|c: char| !c.is_alphabetic())
        .any(|word| MONTH_PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
}
