//! The shape of a data row: its length, and which of its cells are numbers or dates.
//!
//! The most common shape in a file defines the table. Every other rule compares a record with it.

use super::cells::{is_date, is_missing, is_text};
use super::numbers::is_number;
use super::records::Record;

/// The number of evenly spaced records from which the shape is inferred.
const SAMPLE_RECORD_COUNT: usize = 100;

/// A `name,value` setting has one number, so a row with this many is not one.
const MIN_DATA_NUMBER_COUNT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum CellType {
    Number,
    Date,
    Any,
}

impl CellType {
    /// Returns the type of at least half of the non-missing cells in `column`.
    fn infer(rows: &[&Record], column: usize) -> Self {
        let cells = rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
        let min_count = cells.clone().count().div_ceil(2).max(1);
        let is_common =
            |kind: &Self| cells.clone().filter(|cell| kind.matches(cell)).count() >= min_count;
        [Self::Number, Self::Date].into_iter().find(is_common).unwrap_or(Self::Any)
    }

    /// Returns whether `cell` is a number or a date, as this type requires.
    fn matches(self, cell: &str) -> bool {
        match self {
            Self::Number => is_number(cell),
            Self::Date => is_date(cell),
            Self::Any => false,
        }
    }
}

pub struct Shape {
    cell_types: Vec<CellType>,
}

impl Shape {
    /// Returns the most common shape of the `records` that contain a number, if there are any.
    pub fn infer(records: &[Record]) -> Option<Self> {
        let step = (records.len() / SAMPLE_RECORD_COUNT) | 1;
        let mut rows: Vec<&Record> = records.iter().step_by(step).collect();
        rows.retain(|row| row.has_cell(is_number));
        // If only comments contain numbers, the `#` is part of a first column such as `#ff0000`.
        if rows.iter().any(|row| !row.is_comment) {
            rows.retain(|row| !row.is_comment);
        }

        let lengths: Vec<_> = rows.iter().map(|row| row.trimmed_len()..=row.cells.len()).collect();
        let count_rows = |len: &usize| lengths.iter().filter(|range| range.contains(len)).count();
        // The earliest row wins a tie.
        let column_count =
            lengths.iter().rev().map(|range| *range.start()).max_by_key(count_rows)?;
        rows.retain(|row| has_length(row, column_count));
        let cell_types = (0..column_count).map(|column| CellType::infer(&rows, column)).collect();
        Some(Self { cell_types })
    }

    pub fn column_count(&self) -> usize {
        self.cell_types.len()
    }

    pub fn numeric_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.column_count()).filter(|&column| self.cell_types[column] == CellType::Number)
    }

    /// Returns whether `column` normally contains neither numbers nor dates.
    pub fn is_text_column(&self, column: usize) -> bool {
        self.cell_types[column] == CellType::Any
    }

    /// Returns whether `record` has the length of a row, disregarding trailing delimiters.
    pub fn fits(&self, record: &Record) -> bool {
        has_length(record, self.column_count())
    }

    /// Returns whether `record` has a number or a date in a column of that type.
    pub fn has_value(&self, record: &Record) -> bool {
        self.cell_types.iter().zip(&record.cells).any(|(kind, cell)| kind.matches(cell))
    }

    /// Returns whether `record` has other text in a column of numbers or dates.
    pub fn has_misplaced_text(&self, record: &Record) -> bool {
        let mut cells = self.cell_types.iter().zip(&record.cells);
        cells.any(|(&kind, cell)| kind != CellType::Any && !kind.matches(cell) && is_text(cell))
    }

    /// Returns whether `record` fits, and has too many numbers to be a setting.
    pub fn has_data_numbers(&self, record: &Record) -> bool {
        let number_count = self.numeric_columns().filter(|&column| is_number(record.cell(column)));
        self.fits(record)
            && number_count.count() >= self.numeric_columns().take(MIN_DATA_NUMBER_COUNT).count()
    }

    /// Returns whether `record` can only be a data row.
    pub fn is_data_row(&self, record: &Record) -> bool {
        self.has_data_numbers(record) && self.has_value(record) && !self.has_misplaced_text(record)
    }
}

fn has_length(record: &Record, column_count: usize) -> bool {
    (record.trimmed_len()..=record.cells.len()).contains(&column_count)
}
