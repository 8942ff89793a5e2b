//! Classifies each record as data or as a line to skip, and formats notes about the latter.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::cells::is_text;
use super::footer::{is_remark, is_subtotal, is_summary, is_truncated};
use super::header::{HeaderSearch, is_units_row};
use super::numbers::is_number;
use super::records::Record;
use super::shape::Shape;

/// Malformed lines are skipped if there are at least this many rows for each.
const MIN_ROWS_PER_MALFORMED_LINE: usize = 20;

/// Each footer line costs a pass over the table.
const MAX_FOOTER_LINE_COUNT: usize = 50;

const MAX_LISTED_LINES: usize = 5;

/// What a record is. All but [`Self::Data`] are skipped.
#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Data,
    Header,
    Preamble,
    Repeat,
    Footer,
    Malformed,
}

/// Returns the kind of each record of `search`. Fails if too many are malformed.
pub fn classify_lines(
    search: &HeaderSearch,
    header: Option<&Record>,
    has_final_newline: bool,
) -> Result<Vec<LineKind>> {
    let HeaderSearch { records, shape, .. } = *search;
    let mut kinds = classify_preamble(search, header);
    let body_start = kinds.len();
    kinds.resize(records.len(), LineKind::Data);
    mark_footer(&records[body_start..], shape, &mut kinds[body_start..]);
    mark_interruptions(search, &mut kinds)?;
    if !has_final_newline
        && let [rows @ .., last] = &records[body_start..]
        && let Some(kind @ LineKind::Data) = kinds.last_mut()
        && is_truncated(last, rows)
    {
        *kind = LineKind::Malformed;
    }
    check_malformed_lines(records, &kinds, shape)?;
    Ok(kinds)
}

/// Classifies the records up to the first row of the table.
fn classify_preamble(search: &HeaderSearch, header: Option<&Record>) -> Vec<LineKind> {
    let HeaderSearch { records, data_index, shape, .. } = *search;
    let header_line = header.map_or(0, |header| header.line_number);
    let classify = |record: &Record| {
        if record.line_number == header_line {
            return LineKind::Header;
        }
        if record.line_number < header_line {
            // Numbers without a name are not a setting, but rows of another table.
            let is_row = record.nonempty_cells().count() > 1 && !record.has_cell(is_text);
            return if is_row { LineKind::Malformed } else { LineKind::Preamble };
        }
        // Dashes underline the header, or stand for absent units.
        let is_rule =
            !record.is_empty() && record.cells.as_slice().bytes().all(|byte| byte == b'-');
        let is_annotation = if shape.fits(record) {
            shape.has_misplaced_text(record) && (!shape.has_value(record) || is_units_row(record))
        } else {
            record.has_cell(is_text) && !record.has_cell(is_number)
        };
        // Without a header, a title or a setting may start in a text column.
        let is_title = header.is_none() && is_remark(record, &records[data_index..], shape);
        if is_rule || is_annotation || is_title { LineKind::Preamble } else { LineKind::Data }
    };
    let mut kinds: Vec<LineKind> = records[..=data_index].iter().map(classify).collect();
    let mut len = kinds.iter().rposition(|&kind| kind != LineKind::Data).map_or(0, |last| last + 1);
    // Empty rows are spacing below a title, and missing values below a header.
    if header.is_none() && len > 0 {
        len += records[len..].iter().take_while(|record| record.is_empty()).count();
    }
    kinds.resize(len, LineKind::Preamble);
    for (kind, record) in kinds.iter_mut().zip(records) {
        if record.is_empty() {
            *kind = LineKind::Preamble;
        }
    }
    kinds
}

/// Marks the footer of `rows` with the empty rows around it, and any other summary rows.
fn mark_footer(rows: &[Record], shape: &Shape, kinds: &mut [LineKind]) {
    let mut end = rows.len();
    let mut has_total = false;
    for index in
        (1..rows.len()).rev().filter(|&index| !rows[index].is_empty()).take(MAX_FOOTER_LINE_COUNT)
    {
        let record = &rows[index];
        if !is_remark(record, &rows[..index], shape) && !is_summary(record, &rows[..index], shape) {
            break;
        }
        has_total |= is_subtotal(record);
        end = rows[..index].iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 1);
    }
    kinds[end..].fill(LineKind::Footer);

    if let [first, others @ ..] = &rows[..end]
        && is_summary(first, others, shape)
    {
        kinds[0] = LineKind::Footer;
    }
    if has_total {
        let subtotals = kinds.iter_mut().zip(rows).filter(|(_, row)| is_subtotal(row));
        subtotals.for_each(|(kind, _)| *kind = LineKind::Footer);
    }
}

/// Marks the records among the data that repeat the preamble or are malformed.
fn mark_interruptions(search: &HeaderSearch, kinds: &mut [LineKind]) -> Result<()> {
    let shape = search.shape;
    let mut preamble_lines = HashSet::new();
    for (record, kind) in search.records.iter().zip(kinds) {
        let line = record.cells.as_slice();
        if matches!(kind, LineKind::Header | LineKind::Preamble) {
            preamble_lines.insert(line);
        }
        if *kind != LineKind::Data || record.is_empty() {
            continue;
        }
        if preamble_lines.contains(line) && record.has_cell(is_text) {
            *kind = LineKind::Repeat;
        } else if !shape.fits(record) || find_merged_cell(record, shape).is_some() {
            *kind = LineKind::Malformed;
        } else if !shape.has_value(record) && shape.has_misplaced_text(record) {
            ensure!(
                !search.is_candidate(record),
                "line {} has text in place of numbers, and could be the header of a second table",
                record.line_number
            );
            *kind = LineKind::Malformed;
        }
    }
    Ok(())
}

/// Finds two numbers that lost the characters between them, as in `0.412-0.207`.
fn find_merged_cell<'a>(record: &'a Record, shape: &Shape) -> Option<&'a str> {
    shape.numeric_columns().map(|column| record.cell(column)).find(|cell| {
        cell.bytes().filter(|&byte| byte == b'.').count() > 1
            && cell.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'))
            && !is_number(cell)
    })
}

/// Fails with the first malformed line, if there are too many to skip.
fn check_malformed_lines(records: &[Record], kinds: &[LineKind], shape: &Shape) -> Result<()> {
    let row_count = select_records(records, kinds, LineKind::Data).count();
    let malformed: Vec<&Record> = select_records(records, kinds, LineKind::Malformed).collect();
    if malformed.len() * MIN_ROWS_PER_MALFORMED_LINE <= row_count {
        return Ok(());
    }
    let first = malformed[0];
    let cause = if shape.fits(first) {
        format!("is incomplete or outside the table: {:?}", Vec::from_iter(&first.cells))
    } else {
        format!("has {} cells, expected {}", first.cells.len(), shape.column_count())
    };
    bail!(
        "line {} {cause}; too many lines are malformed to skip them ({} of {})",
        first.line_number,
        malformed.len(),
        malformed.len() + row_count
    )
}

fn select_records<'a>(
    records: &'a [Record],
    kinds: &'a [LineKind],
    kind: LineKind,
) -> impl Iterator<Item = &'a Record> {
    records.iter().zip(kinds).filter(move |(_, other)| **other == kind).map(|(record, _)| record)
}

pub fn format_skipped_lines(records: &[Record], kinds: &[LineKind]) -> Vec<String> {
    let reasons = [
        (LineKind::Preamble, "a title, settings or units"),
        (LineKind::Repeat, "a repeated header"),
        (LineKind::Malformed, "malformed"),
        (LineKind::Footer, "a summary or footer"),
    ];
    let format_note =
        |(kind, reason)| format_line_note(select_records(records, kinds, kind), reason);
    reasons.into_iter().filter_map(format_note).collect()
}

pub fn format_line_note<'a>(
    records: impl Iterator<Item = &'a Record>,
    reason: &str,
) -> Option<String> {
    let mut numbers = records.filter(|record| !record.is_empty()).map(|record| record.line_number);
    let listed: Vec<String> =
        numbers.by_ref().take(MAX_LISTED_LINES).map(|n| n.to_string()).collect();
    let lines = listed.join(", ");
    match (listed.len(), numbers.count()) {
        (0, _) => None,
        (1, _) => Some(format!("line {lines} is skipped as {reason}")),
        (_, 0) => Some(format!("lines {lines} are skipped as {reason}")),
        (_, unlisted) => Some(format!("lines {lines} and {unlisted} more are skipped as {reason}")),
    }
}
