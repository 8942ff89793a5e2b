//! Splits text into CSV records.

use std::borrow::Cow;

use anyhow::{Context, Result};
use csv::StringRecord;

use super::cells::is_missing;
use super::numbers::is_number;

/// One row of a CSV file, with its cells trimmed and unquoted.
#[derive(Clone)]
pub struct Record {
    /// The 1-based number of the line on which the record starts.
    pub line_number: u64,
    pub cells: StringRecord,
    /// Whether the line starts with a `#` that is neither a column name nor part of `#N/A`.
    pub is_comment: bool,
}

impl Record {
    /// Returns the cell in `column`, which is empty if the record is shorter.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("")
    }

    /// Returns the number of cells, excluding trailing empty ones.
    pub fn trimmed_len(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| cell.is_empty()).count()
    }

    pub fn is_empty(&self) -> bool {
        self.cells.as_slice().is_empty()
    }

    pub fn nonempty_cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub fn has_cell(&self, predicate: impl Fn(&str) -> bool) -> bool {
        self.cells.iter().any(predicate)
    }

    /// Returns whether a multiline cell is in a comment or contains a line that looks like a data
    /// row, which indicates a missing closing quote.
    pub fn has_unclosed_quote(&self, delimiter: u8, column_count: usize) -> bool {
        if !self.cells.as_slice().contains('\n') {
            return false;
        }
        // A data row is long enough, contains a number, and has its numbers in the same columns as
        // this record does before the multiline cell.
        let is_data_row = |line: &str, column: usize| {
            let numeric_mask: Vec<bool> =
                line.split(char::from(delimiter)).map(|cell| is_number(cell.trim())).collect();
            let mut pairs = self.cells.iter().take(column).zip(&numeric_mask);
            numeric_mask.len() >= column_count
                && numeric_mask.contains(&true)
                && pairs.all(|(cell, &is_numeric)| is_number(cell) == is_numeric)
        };
        let mut cells = self.cells.iter().enumerate();
        self.is_comment
            || cells
                .any(|(column, cell)| cell.lines().skip(1).any(|line| is_data_row(line, column)))
    }
}

/// Splits `text` into records, skipping blank lines. Its line endings must be `\n`.
///
/// If `delimiter` is a space, any run of spaces and tabs separates cells.
pub fn read_records(text: &str, delimiter: u8) -> Result<Vec<Record>> {
    let text = normalize_padding(text, delimiter);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut fields = StringRecord::new();
    let mut records = Vec::new();
    while reader.read_record(&mut fields)? {
        records.extend(convert_record(&fields, &text, delimiter)?);
    }
    Ok(records)
}

/// Converts the `fields` that were read from `text`. Returns `None` for a blank line.
fn convert_record(fields: &StringRecord, text: &str, delimiter: u8) -> Result<Option<Record>> {
    // The reader reports the position before any blank lines that it skipped.
    let position = fields.position().context("a record has no position")?;
    let remaining_text = &text[position.byte() as usize..];
    let blank_line_count = remaining_text.bytes().take_while(|&byte| byte == b'\n').count();
    let line_number = position.line() + blank_line_count as u64;
    let source = remaining_text[blank_line_count..].trim_start_matches(' ');

    let mut cells = StringRecord::with_capacity(fields.as_slice().len(), fields.len());
    cells.extend(
        fields.iter().filter(|field| delimiter != b' ' || !field.is_empty()).map(str::trim),
    );
    let mut record = Record { line_number, cells, is_comment: false };
    let is_column_name = record.cell(0) == "#" && delimiter != b' ' && record.trimmed_len() > 1;
    record.is_comment = source.starts_with('#') && !is_column_name && !is_missing(record.cell(0));

    // In a single-column file, pandas writes a missing value as `""`, which is not a blank line.
    let is_blank = record.cells.len() < 2 && record.is_empty() && !source.starts_with('"');
    Ok((!is_blank).then_some(record))
}

/// Replaces tabs if `delimiter` is a space. Otherwise removes the spaces before an opening quote,
/// which the reader would not recognize after them.
fn normalize_padding(text: &str, delimiter: u8) -> Cow<'_, str> {
    if delimiter == b' ' {
        return text.replace('\t', " ").into();
    }
    if !text.contains(" \"") {
        return text.into();
    }
    let segments = text.split('"').enumerate().map(|(index, segment)| {
        let trimmed = segment.trim_end_matches(' ');
        let is_outside_quotes = index % 2 == 0;
        let starts_cell = trimmed.is_empty() || trimmed.ends_with([char::from(delimiter), '\n']);
        if is_outside_quotes && starts_cell { trimmed } else { segment }
    });
    segments.collect::<Vec<_>>().join("\"").into()
}
