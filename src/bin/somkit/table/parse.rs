//! Parses CSV text into a rectangular table of strings.
//!
//! The table is the records that have the most common [`Shape`]. The others are a preamble, the
//! header, a footer or malformed lines, and a note names those that are skipped.

use anyhow::{Context, Result, bail, ensure};

use super::cells::is_quantity;
use super::delimiter::{detect_delimiter, split_declared_delimiter};
use super::header::HeaderSearch;
use super::lines::{LineKind, classify_lines, format_line_note, format_skipped_lines};
use super::numbers::is_number;
use super::records::{Record, read_records};
use super::shape::Shape;
use super::text::normalize_lines;

/// A table whose cells are not yet interpreted.
pub struct TextTable {
    pub delimiter: u8,
    pub column_count: usize,
    pub records: Vec<Record>,
    header: Option<Record>,
}

impl TextTable {
    /// Parses `text`, and appends each assumption that it makes to `notes`.
    ///
    /// A first row that contains `label_name` is always the header.
    pub fn parse(text: &str, label_name: &str, notes: &mut Vec<String>) -> Result<Self> {
        let text = normalize_lines(text);
        let (delimiter, text) = match split_declared_delimiter(&text) {
            Some(declaration) => declaration,
            None => (detect_delimiter(&text)?, text.as_str()),
        };
        let mut records = read_records(text, delimiter)?;
        let shape = Shape::infer(&records).with_context(|| explain_missing_numbers(&records))?;
        let column_count = shape.column_count();
        if let Some(row) =
            records.iter().find(|row| row.has_unclosed_quote(delimiter, column_count))
        {
            bail!("line {} has an unclosed quote", row.line_number);
        }

        let comments: Vec<Record> =
            records.extract_if(.., |record| is_comment(record, &shape)).collect();
        let data_index = records.iter().position(|record| shape.is_data_row(record));
        let data_index = data_index
            .or_else(|| records.iter().position(|row| shape.fits(row) && row.has_cell(is_number)))
            .context("there are no rows of numbers outside of # comments")?;
        let search =
            HeaderSearch { records: &records, data_index, shape: &shape, delimiter, label_name };
        let header = search.find_header(&comments)?;

        let kinds = classify_lines(&search, header.as_ref(), text.ends_with('\n'))?;

        match &header {
            None => notes.push("there is no header, so the first row is treated as data".into()),
            Some(header) if header.is_comment => {
                notes.push(format!("the comment on line {} is the header", header.line_number));
            }
            Some(_) => {}
        }
        notes.extend(format_skipped_lines(&records, &kinds));
        let commented_rows = comments.iter().filter(|comment| shape.has_data_numbers(comment));
        notes.extend(format_line_note(commented_rows, "commented out"));

        let mut kinds = kinds.into_iter();
        records.retain(|_| kinds.next() == Some(LineKind::Data));
        ensure!(!records.is_empty(), "there are no rows below the header");
        let column_count = column_count.max(header.as_ref().map_or(0, Record::trimmed_len));
        Ok(Self { delimiter, column_count, records, header })
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.records.iter().map(move |record| record.cell(column))
    }

    /// Returns the header cell of `column`, or `None` if the file has no header.
    pub fn header_cell(&self, column: usize) -> Option<&str> {
        self.header.as_ref().map(|header| header.cell(column))
    }

    /// Returns the header cell of `column`, or `column N` if that is absent or empty.
    pub fn column_name(&self, column: usize) -> String {
        match self.header_cell(column) {
            None | Some("") => format!("column {}", column + 1),
            Some(name) => name.into(),
        }
    }
}

fn explain_missing_numbers(records: &[Record]) -> String {
    if let Some(last) = records.last().filter(|last| last.cells.as_slice().contains('\n')) {
        return format!("line {} has an unclosed quote", last.line_number);
    }
    let example = records.iter().find_map(|record| {
        let cell = record.cells.iter().find(|cell| is_quantity(cell))?;
        let line_number = record.line_number;
        Some(format!(": line {line_number} has {cell:?}; move names and units to a header"))
    });
    format!("there are no rows of numbers{}", example.unwrap_or_default())
}

/// In a data row, a `#` that starts a word in a text column is part of that word, as in `#12`.
fn is_comment(record: &Record, shape: &Shape) -> bool {
    let is_word = || record.cell(0).trim_start_matches('#').starts_with(char::is_alphanumeric);
    record.is_comment && !(shape.is_text_column(0) && is_word() && shape.is_data_row(record))
}
