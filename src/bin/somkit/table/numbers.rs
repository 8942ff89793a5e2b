//! Parses numbers with either decimal mark and optional thousands separators.

const UNICODE_MINUS: char = '\u{2212}';

/// Thousands separators, other than a point or a comma.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// Returns whether `cell` is a finite number with either decimal mark.
pub fn is_number(cell: &str) -> bool {
    parse_number_with_any_mark(cell).is_some()
}

pub fn parse_number_with_any_mark(cell: &str) -> Option<f64> {
    let likely_mark = if cell.contains(',') { ',' } else { '.' };
    parse_number(cell, likely_mark).or_else(|| parse_number(cell, get_other_mark(likely_mark)))
}

/// Parses a finite number. `decimal_mark` is `'.'` or `','`.
pub fn parse_number(cell: &str, decimal_mark: char) -> Option<f64> {
    let value = match cell.parse() {
        Ok(value) if decimal_mark == '.' || !cell.contains('.') => value,
        _ => normalize_number(cell, decimal_mark)?.parse().ok()?,
    };
    f64::is_finite(value).then_some(value)
}

/// Rewrites `cell` in Rust's syntax. Returns `None` if a separator is misplaced.
fn normalize_number(cell: &str, decimal_mark: char) -> Option<String> {
    let unsigned = cell.strip_prefix(['-', '+', UNICODE_MINUS]).unwrap_or(cell);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == decimal_mark) {
        return None;
    }
    let is_separator = |c: char| c == get_other_mark(decimal_mark) || GROUP_SEPARATORS.contains(&c);
    let (integer, fraction) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, "0"));
    let is_grouped = integer.split_once(is_separator).is_none_or(|(head, tail)| {
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && tail.split(is_separator).all(|group| group.len() == 3)
            && integer.chars().all(|c| c.is_ascii_digit() || is_separator(c))
    });
    if !is_grouped || fraction.is_empty() || fraction.contains(is_separator) {
        return None;
    }
    let characters = cell.chars().filter(|&c| !is_separator(c)).map(|c| match c {
        ',' => '.',
        UNICODE_MINUS => '-',
        _ => c,
    });
    let mut normalized = String::with_capacity(cell.len());
    normalized.extend(characters);
    Some(normalized)
}

fn get_other_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Returns the decimal mark that `cell` proves. `1,234` and `12` prove none.
pub fn infer_decimal_mark(cell: &str, delimiter: u8) -> Option<char> {
    // Comma- and space-delimited files conventionally use a decimal point.
    let is_conventional = cell.contains('.') && b", ".contains(&delimiter);
    match (parse_number(cell, '.'), parse_number(cell, ',')) {
        (Some(_), Some(_)) => is_conventional.then_some('.'),
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        (None, None) => None,
    }
}

/// Finds a number whose value is ambiguous in a `column` that proves no decimal mark, and returns
/// its row. A point in every number is a decimal point, since a value below 1000 has no separator.
pub fn find_ambiguous_number<'a>(column: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    let has_mark = |cell: &str| cell.contains(['.', ',']) && is_number(cell);
    let row = column.clone().position(has_mark)?;
    column.filter(|cell| is_number(cell)).any(|cell| !cell.contains('.')).then_some(row)
}
