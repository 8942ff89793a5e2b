//! Detects the delimiter.

use anyhow::Result;

use super::cells::{is_date, is_text};
use super::numbers::is_number;
use super::records::{Record, read_records};

/// The number of evenly spaced lines from which the delimiter is detected.
const SAMPLE_LINE_COUNT: usize = 100;

/// In order of precedence.
const DELIMITERS: &[u8] = b"\t;|, ";

/// The ratio of `number_bytes` that overrides precedence. A smaller gain may come from a title.
const MIN_GAIN_RATIO: f64 = 1.25;

/// How well a delimiter splits the sample.
struct Split {
    delimiter: u8,
    /// The number of rows that have several cells, including a number.
    row_count: usize,
    /// The total length of the numbers in those rows, so that `1,5` outweighs `1` and `5`.
    number_bytes: usize,
    /// Whether the delimiter is a space that probably occurs inside cells.
    splits_text: bool,
}

impl Split {
    fn evaluate(sample: &str, delimiter: u8) -> Result<Self> {
        let mut rows = read_records(sample, delimiter)?;
        rows.retain(|row| row.cells.len() > 1 && row.has_cell(is_number));
        let numbers = rows.iter().flat_map(|row| &row.cells).filter(|cell| is_number(cell));
        let has_text = |row: &&Record| row.has_cell(|cell| is_text(cell) && !is_date(cell));
        let leaves_text = 2 * rows.iter().filter(has_text).count() > rows.len();
        // Several numbers such as `1,5` in each row show that the comma is not the delimiter.
        let has_decimal_commas =
            numbers.clone().filter(|cell| cell.contains(',')).count() > rows.len();
        Ok(Self {
            delimiter,
            row_count: rows.len(),
            number_bytes: numbers.map(str::len).sum(),
            splits_text: delimiter == b' ' && leaves_text && !has_decimal_commas,
        })
    }
}

/// Selects the delimiter that turns the most text into numbers, or a comma if none splits the rows.
pub fn detect_delimiter(text: &str) -> Result<u8> {
    // An odd number of quotes belongs to a multiline cell.
    let lines = text.lines().step_by((text.lines().count() / SAMPLE_LINE_COUNT) | 1);
    let lines: Vec<&str> = lines.filter(|line| line.matches('"').count() % 2 == 0).collect();
    let (comments, rows): (Vec<&str>, Vec<&str>) =
        lines.iter().partition(|line| line.trim_start().starts_with('#'));
    let has_digits = rows.iter().any(|line| line.contains(|c: char| c.is_ascii_digit()));
    let sample = if has_digits { rows } else { comments }.join("\n");

    let splits = DELIMITERS.iter().map(|&delimiter| Split::evaluate(&sample, delimiter));
    let splits = splits.collect::<Result<Vec<_>>>()?;
    let single_number_count = sample.lines().filter(|line| is_number(line.trim())).count();
    let max_row_count =
        splits.iter().map(|split| split.row_count).fold(single_number_count, usize::max);

    // A delimiter that splits only a few rows occurs in a title or a remark.
    let candidates = splits.iter().filter(|split| 2 * split.row_count >= max_row_count.max(1));
    let best = candidates.reduce(|best, split| {
        let is_gain = split.number_bytes as f64 > MIN_GAIN_RATIO * best.number_bytes as f64;
        if is_gain && !split.splits_text { split } else { best }
    });
    Ok(best.map_or(b',', |split| split.delimiter))
}

/// Splits Excel's `sep=;` line from the start of `text`. The remainder keeps its line numbers.
pub fn split_declared_delimiter(text: &str) -> Option<(u8, &str)> {
    let (line, remainder) = text.split_at(text.find('\n')?);
    let &delimiter = line.trim_matches('"').strip_prefix("sep=")?.as_bytes().first()?;
    delimiter.is_ascii().then_some((delimiter, remainder))
}
