//! Recognizes the rows at the edge of a table that are not data: summaries, remarks and cut lines.

use super::cells::{is_date, is_text};
use super::numbers::{is_number, parse_number};
use super::records::Record;
use super::shape::Shape;

/// The names of summary rows, in lowercase and without punctuation or spaces.
const SUMMARY_NAMES: &str = "total totals grandtotal subtotal sum count mean average avg median \
    min minimum max maximum sd std stdev stddev summe gesamt mittelwert somme moyenne";

/// With fewer other rows, a row may resemble their summary or differ from them by chance.
const MIN_OTHER_ROW_COUNT: usize = 5;

/// The rounding error of a sum relative to itself, and of a mean relative to the mean deviation.
const SUM_TOLERANCE: f64 = 0.001;
const MEAN_TOLERANCE: f64 = 0.01;

/// A data value equals the mean by chance far more often than the sum, so it takes two such columns.
const MEAN_SCORE: usize = 1;
const MIN_SUMMARY_SCORE: usize = 2;

/// Returns whether `record`, which is next to `rows`, is a remark such as `Page 1` or `Rate,50`.
pub fn is_remark(record: &Record, rows: &[Record], shape: &Shape) -> bool {
    let first_cell = record.cell(0);
    !shape.has_data_numbers(record)
        && is_text(first_cell)
        && !is_date(first_cell)
        && !(shape.is_text_column(0) && shape.fits(record) && column_contains(rows, 0, first_cell))
}

/// Returns whether `record` summarizes `rows`, on the evidence of its name or its numbers.
pub fn is_summary(record: &Record, rows: &[Record], shape: &Shape) -> bool {
    // A name that other rows share is a class.
    let mut cells = record.cells.iter().enumerate();
    if cells.any(|(column, cell)| is_summary_name(cell) && !column_contains(rows, column, cell)) {
        return true;
    }
    // The first of several columns may continue the row numbers.
    let columns = shape.numeric_columns().filter(|&column| column > 0 || shape.column_count() < 3);
    let columns: Vec<usize> = columns.filter(|&column| is_number(record.cell(column))).collect();
    ['.', ','].into_iter().any(|decimal_mark| {
        let scores = columns.iter().map(|&column| {
            let parse_cell = |row: &Record| parse_number(row.cell(column), decimal_mark);
            let value = parse_cell(record)?;
            score_summary(value, &rows.iter().filter_map(parse_cell).collect::<Vec<_>>())
        });
        scores.sum::<Option<usize>>().is_some_and(|score| score >= MIN_SUMMARY_SCORE)
    })
}

/// Scores the evidence that `value` is the sum or the mean of `values`. `None` means it is neither.
fn score_summary(value: f64, values: &[f64]) -> Option<usize> {
    if values.len() < MIN_OTHER_ROW_COUNT {
        return None;
    }
    let sum: f64 = values.iter().sum();
    let mean = sum / values.len() as f64;
    let deviation =
        values.iter().map(|other| (other - mean).abs()).sum::<f64>() / values.len() as f64;
    if values.iter().all(|&other| other == value) {
        Some(0)
    } else if (value - sum).abs() <= SUM_TOLERANCE * sum.abs() {
        Some(if values.contains(&value) { 0 } else { MIN_SUMMARY_SCORE })
    } else {
        // A signal at rest equals its mean of 0.
        let score = if value == 0.0 { 0 } else { MEAN_SCORE };
        ((value - mean).abs() <= MEAN_TOLERANCE * deviation).then_some(score)
    }
}

/// Returns whether `record` has a cell such as `North Total` or `Subtotal`.
pub fn is_subtotal(record: &Record) -> bool {
    record.has_cell(|cell| cell.ends_with("total") || cell.ends_with("Total"))
}

/// Returns whether the last cell of `record` has fewer decimals than all of `rows` have there.
pub fn is_truncated(record: &Record, rows: &[Record]) -> bool {
    let column = record.cells.len().saturating_sub(1);
    let count_decimals =
        |row: &Record| row.cell(column).rsplit_once(['.', ',']).map_or(0, |(_, tail)| tail.len());
    let numeric_rows = rows.iter().filter(|row| is_number(row.cell(column)));
    let mut decimal_counts = numeric_rows.map(count_decimals);
    rows.len() >= MIN_OTHER_ROW_COUNT
        && is_number(record.cell(column))
        && decimal_counts.next().is_some_and(|expected| {
            count_decimals(record) < expected && decimal_counts.all(|count| count == expected)
        })
}

fn is_summary_name(cell: &str) -> bool {
    let name = cell.to_lowercase().replace([' ', '.', ':'], "");
    SUMMARY_NAMES.split(' ').any(|summary_name| summary_name == name)
}

fn column_contains(rows: &[Record], column: usize, cell: &str) -> bool {
    rows.iter().any(|row| row.cell(column) == cell)
}
