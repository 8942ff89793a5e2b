//! Formats row-major values as a right-aligned text table, without allocating.

use core::fmt::{self, Display, Write};

/// Writes `values` in rows of `column_count`, and applies the precision of `f` to each value.
/// If `indents_odd_rows`, odd rows are shifted by half a cell, as on a hexagonal grid.
pub(super) fn write_table<V: Display>(
    f: &mut fmt::Formatter<'_>,
    values: &[V],
    column_count: usize,
    indents_odd_rows: bool,
) -> fmt::Result {
    let precision = f.precision();
    let count_chars = |value| {
        let mut counter = CharCounter(0);
        _ = write_value(&mut counter, value, precision);
        counter.0
    };
    let cell_len = values.iter().map(count_chars).max().unwrap_or(0);
    for (y, row) in values.chunks(column_count).enumerate() {
        let is_indented = indents_odd_rows && y % 2 == 1;
        let mut separator_len = if is_indented { cell_len.div_ceil(2) } else { 0 };
        for value in row {
            let padding = separator_len + cell_len.saturating_sub(count_chars(value));
            write!(f, "{:padding$}", "")?;
            write_value(f, value, precision)?;
            separator_len = 1;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn write_value(
    out: &mut impl Write,
    value: &impl Display,
    precision: Option<usize>,
) -> fmt::Result {
    match precision {
        Some(digits) => write!(out, "{value:.digits$}"),
        None => write!(out, "{value}"),
    }
}

/// A writer that discards its input and counts the characters.
struct CharCounter(usize);

impl Write for CharCounter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.chars().count();
        Ok(())
    }
}
