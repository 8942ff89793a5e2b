//! Detection of sentinel values: error codes such as -999 that loggers write instead of a reading.
//!
//! A value is a suspect if it is isolated from the rest of its column. A suspect is a sentinel if
//! it is negative, occurs more than once, and is not the limit of an integer type, which a
//! saturated sensor reports. Detection sorts each column once.

use somkit::Scaler;

use super::{Table, print_note};

/// The gap between an isolated value and its nearest neighbor exceeds this many interquartile
/// ranges. Quartiles are those of the other distinct values, so frequency does not affect them.
const MIN_GAP_IN_IQRS: f64 = 3.0;

/// The threshold for a discrete feature, such as a price tier.
const MIN_GAP_IN_IQRS_IF_DISCRETE: f64 = 16.0;

/// A feature with fewer other distinct values than this is discrete.
const MIN_CONTINUOUS_DISTINCT_COUNT: usize = 10;

/// The gap also exceeds this fraction of the distance to the median, which excludes most values in
/// a heavy tail.
const MIN_RELATIVE_GAP: f64 = 0.25;

/// A value within this z-score of a trained map's center is ordinary for that map.
const MAX_ORDINARY_Z_SCORE: f64 = 4.0;

/// The widths in bits of the signed integer types that sensors report.
const INTEGER_WIDTHS: [u32; 5] = [8, 16, 24, 32, 64];

/// A value that is isolated from the rest of its column.
struct Suspect {
    feature: usize,
    value: f64,
    occurrence_count: usize,
}

impl Suspect {
    fn is_sentinel(&self) -> bool {
        let is_integer_limit =
            INTEGER_WIDTHS.iter().any(|width| self.value == (-1_i64 << (width - 1)) as f64);
        self.value < 0.0 && self.occurrence_count > 1 && !is_integer_limit
    }
}

/// The sentinel values in a table, and the other suspects, which remain data.
pub struct Sentinels<'a> {
    table: &'a Table,
    suspects: Vec<Suspect>,
}

impl<'a> Sentinels<'a> {
    /// Examines each column of `table` that `--keep` does not name.
    pub fn detect(table: &'a Table) -> Self {
        let features = (0..table.feature_count()).filter(|&feature| !table.is_raw(feature));
        let suspects = features.flat_map(|feature| find_suspects(table, feature)).collect();
        Self { table, suspects }
    }

    /// Discards the sentinels that are ordinary under a trained map's `scaler`. A short file may
    /// cover only part of the range of the training data.
    pub fn without_inliers(mut self, scaler: &Scaler<Vec<f64>>) -> Self {
        self.suspects.retain(|suspect| {
            let &Suspect { feature, value, .. } = suspect;
            let z_score = (value - scaler.offsets()[feature]) / scaler.scales()[feature];
            !suspect.is_sentinel() || z_score.abs() > MAX_ORDINARY_Z_SCORE
        });
        self
    }

    /// Returns a copy of the table in which each sentinel is a missing value.
    pub fn to_masked_table(&self) -> Table {
        let mut masked = self.table.clone();
        for sentinel in self.suspects.iter().filter(|suspect| suspect.is_sentinel()) {
            let column = masked.values[sentinel.feature..].iter_mut();
            for value in column.step_by(self.table.feature_count()) {
                if *value == sentinel.value {
                    *value = f64::NAN;
                }
            }
        }
        masked
    }

    /// Formats one note about the sentinels and one about the other suspects, if there are any.
    /// Each note names the most frequent value.
    pub fn format_notes(&self) -> Vec<String> {
        let format_note = |is_sentinel: bool| {
            let group = self.suspects.iter().filter(|suspect| suspect.is_sentinel() == is_sentinel);
            let count: usize = group.clone().map(|suspect| suspect.occurrence_count).sum();
            let &Suspect { feature, value, .. } =
                group.max_by_key(|suspect| suspect.occurrence_count)?;
            let row = self.table.column(feature).position(|other| other == value)?;
            let location = self.table.format_location(row * self.table.feature_count() + feature);
            let example = format!("such as {value:?} at {location}");
            Some(if is_sentinel {
                format!("sentinel values {example} are treated as missing: {count}; see --keep")
            } else {
                format!(
                    "isolated values {example} are treated as data: {count}; \
                    if that is an error code, pass --missing={value:?}"
                )
            })
        };
        [true, false].into_iter().filter_map(format_note).collect()
    }

    /// Prints the result of [`Self::format_notes`].
    pub fn print_summary(&self) {
        self.format_notes().into_iter().for_each(print_note);
    }
}

fn find_suspects(table: &Table, feature: usize) -> Vec<Suspect> {
    let mut values: Vec<f64> = table.column(feature).filter(|value| !value.is_nan()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let (distinct_values, counts): (Vec<f64>, Vec<usize>) =
        values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).unzip();
    (0..distinct_values.len())
        .filter(|&index| is_isolated(&distinct_values, index))
        .map(|index| Suspect {
            feature,
            value: distinct_values[index],
            occurrence_count: counts[index],
        })
        .collect()
}

/// Returns whether `distinct_values[index]` is isolated. `distinct_values` is in ascending order.
fn is_isolated(distinct_values: &[f64], index: usize) -> bool {
    let other_count = distinct_values.len() - 1;
    // With only one other value, the column is a binary flag.
    if other_count < 2 {
        return false;
    }
    let get_other = |rank: usize| distinct_values[rank + usize::from(rank >= index)];
    let quartile_rank = other_count / 4;
    let iqr = get_other(other_count - 1 - quartile_rank) - get_other(quartile_rank);
    let distance_to = |rank: usize| (get_other(rank) - distinct_values[index]).abs();
    let gap = distance_to(index.saturating_sub(1)).min(distance_to(index.min(other_count - 1)));

    let is_discrete = other_count < MIN_CONTINUOUS_DISTINCT_COUNT;
    let min_gap_in_iqrs = if is_discrete { MIN_GAP_IN_IQRS_IF_DISCRETE } else { MIN_GAP_IN_IQRS };
    gap > min_gap_in_iqrs * iqr && gap > MIN_RELATIVE_GAP * distance_to(other_count / 2)
}
