//! The training set: feature rows with sample weights and optional regression targets.

use anyhow::{Result, bail, ensure};

use super::options::TrainingOptions;
use crate::progress::run_with_progress;
use crate::table::sentinels::Sentinels;
use crate::table::{Table, has_values};

/// Integer weights are expanded exactly if the repeated rows hold at most this many values.
const MAX_RESAMPLED_VALUE_COUNT: f64 = 1e7;

/// Other weights are approximated with this mean number of copies per row.
const MEAN_COPIES_PER_ROW: f64 = 4.0;

/// The rows that have a positive weight and at least one non-missing value.
pub struct TrainingSet {
    pub rows: Table,
    pub weights: Vec<f64>,
    /// A missing target is NaN.
    pub targets: Option<Vec<f64>>,
    /// `rows`, each repeated in proportion to its weight, for operations that take no weights.
    pub resampled_rows: Table,
    /// Whether each row's number of copies equals its weight.
    pub is_resampling_exact: bool,
}

impl TrainingSet {
    /// Builds the training set, and removes the weight and target columns from `table`.
    ///
    /// Sentinel values are treated as missing, unless `options.no_scale` is set.
    pub fn extract(table: &mut Table, options: &TrainingOptions) -> Result<Self> {
        let weights = match &options.weight_column {
            Some(name) => table.remove_feature(name)?.values,
            None => vec![1.0; table.row_count()],
        };
        let targets = match &options.target_column {
            Some(name) if options.no_scale => Some(table.remove_feature(name)?.values),
            Some(name) => Some(clean_targets(&table.remove_feature(name)?)),
            None => None,
        };
        let cleaned = if options.no_scale {
            table.clone()
        } else {
            run_with_progress("screening", |_| Sentinels::detect(table).to_masked_table())
        };

        let row_indices = find_usable_rows(&cleaned, &weights)?;
        let select = |column: Vec<f64>| row_indices.iter().map(|&row| column[row]).collect();
        let rows = cleaned.select_rows(&row_indices);
        let weights: Vec<f64> = select(weights);
        let targets = targets.map(select);

        let row_count = rows.row_count() as f64;
        let total_weight: f64 = weights.iter().sum();
        let max_copy_count =
            (MAX_RESAMPLED_VALUE_COUNT / rows.feature_count() as f64).max(row_count);
        let is_resampling_exact =
            weights.iter().all(|weight| weight.fract() == 0.0) && total_weight <= max_copy_count;
        let weight_per_copy = if is_resampling_exact {
            1.0
        } else {
            total_weight / (MEAN_COPIES_PER_ROW * row_count)
        };
        ensure!(weight_per_copy.is_normal(), "the sum of the weights is too large or too small");
        let resampled_rows = rows.select_rows(&resample_indices(&weights, weight_per_copy));
        Ok(Self { rows, weights, targets, resampled_rows, is_resampling_exact })
    }
}

/// Returns the indices of the non-empty rows that have a positive weight.
fn find_usable_rows(table: &Table, weights: &[f64]) -> Result<Vec<usize>> {
    let mut row_indices = Vec::new();
    for (row, (values, &weight)) in table.rows().zip(weights).enumerate() {
        if !has_values(values) {
            continue;
        }
        if weight.is_nan() || weight < 0.0 {
            let line_number = table.line_numbers[row];
            bail!("line {line_number}: the weight must be a non-negative number, but is {weight}");
        }
        if weight > 0.0 {
            row_indices.push(row);
        }
    }
    ensure!(!row_indices.is_empty(), "no row has both a value and a positive weight");
    Ok(row_indices)
}

/// Systematic resampling: returns each row index about `weight / weight_per_copy` times. Rounding
/// the cumulative count keeps rounding errors from accumulating.
fn resample_indices(weights: &[f64], weight_per_copy: f64) -> Vec<usize> {
    let mut row_indices = Vec::new();
    let mut cumulative_count = 0.0;
    for (row, weight) in weights.iter().enumerate() {
        cumulative_count += weight / weight_per_copy;
        row_indices.resize(cumulative_count.round() as usize, row);
    }
    row_indices
}

/// Returns the values of the single-column `table`, with sentinels replaced by NaN.
fn clean_targets(table: &Table) -> Vec<f64> {
    let sentinels = Sentinels::detect(table);
    sentinels.print_summary();
    sentinels.to_masked_table().values
}
