//! Finds the header among the records above the data.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::cells::{is_date, is_text};
use super::numbers::{is_number, parse_number_with_any_mark};
use super::records::Record;
use super::shape::Shape;

/// Units without a symbol, and the other words that Campbell Scientific loggers write under names.
const UNITS: &str = "1 s sec ms us ns min h Hz kHz rpm V mV Volts A mA W kW kWh C K degC deg rad \
    m cm mm km g mg kg N Nm Pa hPa kPa bar mbar psi ppm ppb lux dB TS RN Smp Avg Min Max Tot";
const UNIT_SYMBOLS: [char; 7] = ['[', '(', '°', '%', '/', 'µ', 'μ'];

/// The minimum number of evenly spaced numbers that suggest names, such as years or wavelengths.
const MIN_SEQUENCE_LEN: usize = 3;

/// The state of the search for a header.
pub struct HeaderSearch<'a> {
    /// All records of the file, except for comments.
    pub records: &'a [Record],
    /// The index of the first record that can only be data.
    pub data_index: usize,
    pub shape: &'a Shape,
    pub delimiter: u8,
    /// A row that contains this name is a header, even if its other names are numbers.
    pub label_name: &'a str,
}

impl HeaderSearch<'_> {
    /// Returns the header, aligned with the columns. Fails if there is more than one reading.
    pub fn find_header(&self, comments: &[Record]) -> Result<Option<Record>> {
        if let Some(header) = self.select_candidate()? {
            return Ok(Some(header.clone()));
        }
        let is_title = |record: &&Record| record.has_cell(is_text) && !record.has_cell(is_number);
        let title = self.records[..self.data_index].iter().rfind(is_title);
        let title_line = title.map_or(0, |title| title.line_number);
        let lines = title_line..self.records[self.data_index].line_number;
        let comment = comments.iter().rfind(|comment| {
            lines.contains(&comment.line_number) && comment.has_cell(has_alphanumeric)
        });
        let header = comment.and_then(|comment| self.parse_commented_header(comment));
        let header = header.or_else(|| self.parse_r_header(title?));
        if header.is_none() {
            self.check_headerless(title)?;
        }
        Ok(header)
    }

    /// Returns whether `record` has text above numbers, and is not a title padded with empty cells.
    pub fn is_candidate(&self, record: &Record) -> bool {
        let column_count = self.shape.column_count();
        let max_len = self.records[self.data_index].cells.len();
        if record.cells.len() < column_count || record.trimmed_len() > max_len {
            return false;
        }
        let label_name = self.label_name.to_lowercase();
        let has_label = record.has_cell(|cell| is_text(cell) && cell.to_lowercase() == label_name);
        // pandas writes an empty cell above its index, and numbers above unnamed columns.
        let names = record.cells.iter().skip(1);
        let is_pandas = record.cell(0).is_empty() && are_default_pandas_names(names);
        let has_names = self.shape.has_misplaced_text(record)
            && !self.shape.has_value(record)
            && record.has_cell(has_alphanumeric)
            && !record.cell(0).ends_with(':');
        let is_filled = record.trimmed_len() >= column_count
            || 2 * record.nonempty_cells().count() > column_count;
        let names_last_number =
            self.shape.numeric_columns().all(|column| column < record.trimmed_len());
        is_filled && names_last_number && (has_label || is_pandas || has_names)
    }

    /// Selects the last candidate that is not a row of units.
    fn select_candidate(&self) -> Result<Option<&Record>> {
        let records = self.records[..=self.data_index].iter();
        let mut candidates: Vec<&Record> = records.filter(|row| self.is_candidate(row)).collect();
        let is_adjacent =
            |above: &Record, below: &Record| above.line_number + 1 == below.line_number;
        while let [.., above, last] = candidates[..] {
            if is_adjacent(above, last) && is_units_row(last) {
                candidates.pop();
                continue;
            }
            let is_as_full = above.nonempty_cells().count() >= last.nonempty_cells().count();
            let is_rival = is_units_row(last) || (is_adjacent(above, last) && is_as_full);
            ensure!(
                !is_rival || above.cells == last.cells,
                "line {} or line {} could be the header; start the other with #",
                above.line_number,
                last.line_number
            );
            break;
        }
        Ok(candidates.pop())
    }

    /// NumPy writes its header as a comment. Between spaces, `#` may also name the first column.
    fn parse_commented_header(&self, comment: &Record) -> Option<Record> {
        let first_name = comment.cell(0).trim_start_matches(['#', ' ']);
        let first_name = Some(first_name).filter(|name| !name.is_empty());
        let cells = first_name.into_iter().chain(comment.cells.iter().skip(1)).collect();
        let stripped = Record { cells, ..*comment };
        // The names may be separated by spaces although the numbers are by tabs.
        let words = Record { cells: stripped.cell(0).split_whitespace().collect(), ..*comment };
        let words = (comment.cells.len() == 1 && self.delimiter == b'\t').then_some(words);
        [stripped, comment.clone()]
            .into_iter()
            .chain(words)
            .find(|header| self.is_candidate(header))
    }

    /// R omits the header cell of the row names, which are distinct.
    fn parse_r_header(&self, title: &Record) -> Option<Record> {
        let rows = &self.records[self.data_index..];
        let mut names = HashSet::new();
        let is_row_name = |name| names.insert(name) && !is_date(name) && !is_fraction(name);
        // Between commas, the extra cell is more probably the result of a decimal comma.
        let is_plausible = self.delimiter != b','
            || self.shape.is_text_column(0)
            || rows.iter().zip(1..).all(|(row, number)| row.cell(0).parse() == Ok(number));
        let is_header = title.cells.len() > 1
            && title.cells.len() < self.records[self.data_index].cells.len()
            && title.nonempty_cells().count() + 1 == self.shape.column_count()
            && is_plausible
            && rows.iter().map(|row| row.cell(0)).all(is_row_name);
        is_header
            .then(|| Record { cells: [""].into_iter().chain(&title.cells).collect(), ..*title })
    }

    /// Fails if `title` or a leading row could be a header, or if commas could be decimal marks.
    fn check_headerless(&self, title: Option<&Record>) -> Result<()> {
        let first_row = &self.records[self.data_index];
        let line_number = first_row.line_number;
        let column_count = self.shape.column_count();
        let has_only_integers = first_row.nonempty_cells().all(|cell| cell.parse::<i64>().is_ok());

        if let Some(title) = title {
            let cell_count = title.trimmed_len();
            ensure!(
                cell_count > 1 || column_count != 2 || !has_only_integers,
                "line {line_number} could be two columns, or one with a decimal comma; \
                name both, or use decimal points"
            );
            // A wrong delimiter leaves the header in one cell, and text in the rows.
            let has_text = self.shape.numeric_columns().count() < column_count;
            let has_split_numbers = self.delimiter == b',' && cell_count < column_count;
            let hint =
                if has_split_numbers { "quote numbers with decimal commas, or " } else { "" };
            ensure!(
                cell_count == 1 && !has_text,
                "line {} has {cell_count} cells, but line {line_number} has {column_count}; \
                {hint}name each column once, or start a title with #",
                title.line_number
            );
        }

        // A fraction that was split from its integer part may have a leading zero.
        let has_split_fraction = |row: &&Record| {
            let mut fractions = row.cells.iter().skip(1);
            row.cells.iter().all(|cell| !cell.contains('.'))
                && fractions.any(|cell| cell.len() > 1 && cell.starts_with('0') && is_number(cell))
        };
        if self.delimiter == b','
            && let Some(row) = self.records[self.data_index..].iter().find(has_split_fraction)
        {
            bail!("line {} could contain decimal commas; add a header", row.line_number);
        }

        let could_be_header = |row: &&Record| {
            let is_mixed = self.shape.has_value(row) && self.shape.has_misplaced_text(row);
            let has_numeric_names = row.has_cell(is_text) && is_arithmetic_sequence(row);
            self.shape.fits(row)
                && (is_mixed || has_numeric_names || are_default_pandas_names(row.cells.iter()))
        };
        if let Some(row) = self.records[..=self.data_index].iter().find(could_be_header) {
            bail!(
                "line {} could be a header or data; \
                give each column a non-numeric name, or correct the row",
                row.line_number
            );
        }
        Ok(())
    }
}

/// Returns whether most cells of `record` are units or empty.
pub fn is_units_row(record: &Record) -> bool {
    let is_unit = |cell: &&str| {
        // In `Temp (°C)` the symbols follow a name, and in `m/s` they do not.
        let first_word = cell.split([' ', '_']).next().unwrap_or(cell);
        let has_symbol = cell.starts_with(UNIT_SYMBOLS)
            || (first_word.contains('/') && !first_word.contains(['(', '[']));
        has_symbol || !has_alphanumeric(cell) || UNITS.split(' ').any(|unit| unit == *cell)
    };
    let len = record.trimmed_len();
    2 * record.cells.iter().take(len).filter(is_unit).count() > len
}

fn has_alphanumeric(cell: &str) -> bool {
    cell.contains(char::is_alphanumeric)
}

fn is_fraction(cell: &str) -> bool {
    is_number(cell) && cell.contains(['.', ','])
}

fn is_arithmetic_sequence(record: &Record) -> bool {
    let numbers: Vec<f64> = record.cells.iter().filter_map(parse_number_with_any_mark).collect();
    numbers.len() >= MIN_SEQUENCE_LEN
        && numbers.array_windows().all(|[a, b, c]| a < b && b - a == c - b)
}

/// Returns whether `cells` are `0, 1, 2, ...`, which pandas writes for unnamed columns.
fn are_default_pandas_names<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    cells.clone().count() > 1 && cells.enumerate().all(|(column, cell)| cell == column.to_string())
}
