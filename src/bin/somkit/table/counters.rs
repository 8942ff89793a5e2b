//! Distinguishes counters (row indices and timestamps) from measurements.
//!
//! The evidence for a counter is the column's name, its unit, or a count from 0 or 1. Sort order is
//! never sufficient, because a table may be sorted by any feature.

use std::cell::LazyCell;
use std::collections::BTreeSet;

/// Names that R, pandas and loggers give to a row index. Names like `Unnamed: 0` and `sample_id`
/// are matched by their first and last word instead.
const INDEX_NAMES: [&str; 9] =
    ["rownames", "row.names", "index", "row", "record", "no", "seq", "#", "...1"];

/// Words that identify the name of a timestamp column.
const TIMESTAMP_WORDS: [&str; 12] = [
    "time",
    "timestamp",
    "stamp",
    "date",
    "datetime",
    "created",
    "epoch",
    "millis",
    "micros",
    "uptime",
    "elapsed",
    "ts",
];

/// Units of time. `min` is omitted, because it usually means a minimum.
const TIME_UNITS: [&str; 10] =
    ["s", "sec", "seconds", "ms", "us", "µs", "ns", "minutes", "hours", "ticks"];

/// With fewer distinct values, a measurement may be monotonic or consecutive by chance.
const MIN_DISTINCT_COUNT: usize = 20;

/// A column is nearly monotonic if steps in one direction outnumber those in the other by more than
/// this ratio. This tolerates clock restarts and swapped rows.
const MIN_MONOTONIC_STEP_RATIO: usize = 20;

/// What a numeric column appears to contain.
#[derive(Clone, Copy, PartialEq)]
pub enum NumericKind {
    Measurement,
    /// A nearly monotonic measurement.
    Monotonic,
    Timestamp,
    RowIndex,
}

impl NumericKind {
    /// Classifies a column. `is_unnamed_first` is true for a first column with an empty header
    /// cell.
    pub fn infer(values: &[f64], name: &str, is_unnamed_first: bool) -> Self {
        // Sorting is the cost of this function, so only a column that may be a counter is sorted.
        let distinct_count = LazyCell::new(|| {
            values.iter().map(|value| value.to_bits()).collect::<BTreeSet<_>>().len()
        });
        let has_enough_values = || *distinct_count >= MIN_DISTINCT_COUNT;
        let words = split_words(name);
        let first_word = words.first().map_or("", String::as_str);
        let last_word = words.last().map_or("", String::as_str);

        let is_monotonic = is_nearly_monotonic(values);
        let has_timestamp_name = TIMESTAMP_WORDS.contains(&first_word)
            || (denotes_time(name, &words) && has_enough_values());
        if is_monotonic && has_timestamp_name {
            return Self::Timestamp;
        }

        let has_index_name = INDEX_NAMES.contains(&name.to_lowercase().as_str())
            || first_word == "unnamed"
            || last_word == "id";
        let is_count = values.len() >= MIN_DISTINCT_COUNT
            && matches!(values, [0.0 | 1.0, ..])
            && values.is_sorted_by(|a, b| *b == a + 1.0);
        let is_index =
            is_unnamed_first || is_count || (has_index_name && *distinct_count == values.len());
        if is_index && values.iter().all(|value| value.fract() == 0.0) {
            return Self::RowIndex;
        }

        if is_monotonic && has_enough_values() { Self::Monotonic } else { Self::Measurement }
    }
}

/// Returns whether `name`, which consists of `words`, denotes a time or has a unit of time, as
/// `gps_time`, `Zeit [s]` and `zeit_s` do. Rates such as `v [m/s]` and `speed_m_s` do not.
fn denotes_time(name: &str, words: &[String]) -> bool {
    let unit = match (name.split(['[', ']', '(', ')']).nth(1), words) {
        (Some(bracketed), _) => bracketed.trim(),
        (None, [unit] | [_, unit]) if !name.contains('/') => unit,
        _ => "",
    };
    TIME_UNITS.contains(&unit)
        || name.eq_ignore_ascii_case("t")
        || words.iter().any(|word| TIMESTAMP_WORDS.contains(&word.as_str()))
}

/// Splits a name such as `time_s`, `Time.s.` or `sampleId` into lowercase words.
fn split_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn is_nearly_monotonic(values: &[f64]) -> bool {
    let increase_count = values.array_windows().filter(|[a, b]| a < b).count();
    let decrease_count = values.array_windows().filter(|[a, b]| a > b).count();
    let majority_count = increase_count.max(decrease_count);
    let minority_count = increase_count.min(decrease_count);
    majority_count > MIN_MONOTONIC_STEP_RATIO * minority_count
}
