//! Estimates the anomaly threshold from the training set alone, by cross-validation.
//!
//! A model is closer to its own training rows than to new ones. So each training row is scored by
//! a model of the same shape that was trained without it, and the threshold is a quantile of those
//! distances. The exported model is still trained on every row.

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use somkit::prelude::*;
use somkit::{Masked, Scaler, Weight};

use super::dataset::Dataset;
use crate::progress::run_with_progress;
use crate::table::print_note;

const FOLD_COUNT: usize = 5;

/// A type of distance: `f32` or `u32`.
pub trait Distance: Copy + Into<f64> {
    fn from_f64(value: f64) -> Self;
}

impl Distance for f32 {
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Distance for u32 {
    fn from_f64(value: f64) -> Self {
        value.round() as u32
    }
}

pub struct Calibration<'a> {
    train: &'a Dataset,
    false_alarm_rate: f64,
    /// The quantile of the held-out `f32` distances, or `None` if no row could be held out.
    held_out_threshold: Option<f64>,
}

impl<'a> Calibration<'a> {
    /// Cross-validates `recipe`, which must fix the model's shape. If `train` has too few normal
    /// rows for `requested_rate`, the rate is raised to the lowest attainable one.
    pub fn cross_validate(
        train: &'a Dataset,
        scaler: &Scaler<Vec<f64>>,
        class_weights: &[f32],
        recipe: &Recipe,
        requested_rate: f64,
    ) -> Result<Self> {
        let mut distances = run_with_progress("calibrating the anomaly threshold", |progress| {
            compute_held_out_distances(train, scaler, class_weights, recipe, progress)
        })?;
        distances.sort_unstable_by(|a, b| b.total_cmp(a));
        let row_count = distances.len();
        let false_alarm_rate = requested_rate.max(1.0 / (row_count + 1) as f64);
        if false_alarm_rate > requested_rate {
            print_note(format!(
                "the minimum false-alarm rate for {row_count} rows is {false_alarm_rate:.3}"
            ));
        }
        // The conformal rank from the largest distance, as in `Classify::calibrate`.
        let rank = (((row_count + 1) as f64 * false_alarm_rate) as usize).max(1);
        let held_out_threshold = distances.get(rank - 1).copied().map(f64::from);
        Ok(Self { train, false_alarm_rate, held_out_threshold })
    }

    /// Sets the threshold of `model`. `select_inputs` returns a dataset's floats or its counts.
    pub fn set_threshold<T: Weight<Distance: Distance>>(
        &self,
        model: &mut DynClassifier<T>,
        select_inputs: fn(&Dataset) -> &[T::Reading],
    ) -> Result<()> {
        let held_out_threshold = self.held_out_threshold.context("too few training rows")?;
        let unit = model.distance_unit().context("the model has no distance unit")?;

        // The quantile on the model's own training rows is a lower bound. Unlike the held-out
        // distances, it includes the model's quantization error.
        let train = self.train;
        let rows: Vec<_> =
            train.normal_rows().map(|row| train.slice_row(select_inputs(train), row)).collect();
        model.calibrate(rows, self.false_alarm_rate)?;
        let min_threshold = model.threshold().map_or(0.0, Into::into);
        let threshold = (held_out_threshold / unit).max(min_threshold);
        Ok(model.set_threshold(Distance::from_f64(threshold))?)
    }
}

/// Returns the distance of each normal row of `train` from a model that was trained without it.
fn compute_held_out_distances(
    train: &Dataset,
    scaler: &Scaler<Vec<f64>>,
    class_weights: &[f32],
    recipe: &Recipe,
    progress: &ProgressBar,
) -> Result<Vec<f32>> {
    let classes: Vec<u16> = train.classes.iter().flatten().copied().collect();
    ensure!(classes.len() == train.row_count(), "a training row has no class");
    let folds = assign_folds(&classes);
    // Centering keeps the precision of a feature with a large offset.
    let values = train.table.values.iter().zip(scaler.offsets().iter().cycle());
    let centered: Vec<f32> =
        values.map(|(value, center)| ((value - center) as f32).clamp(f32::MIN, f32::MAX)).collect();

    let mut distances = Vec::new();
    for fold in 0..FOLD_COUNT {
        progress.set_message(format!("fold {}/{FOLD_COUNT}", fold + 1));
        let held_out_rows: Vec<usize> =
            train.normal_rows().filter(|&row| folds[row] == fold).collect();
        let mut fold_values = Vec::new();
        let mut fold_missing_mask = Vec::new();
        let mut fold_classes = Vec::new();
        for row in (0..train.row_count()).filter(|&row| folds[row] != fold) {
            fold_values.extend_from_slice(train.slice_row(&centered, row));
            fold_missing_mask.extend_from_slice(train.slice_row(&train.missing_mask, row));
            fold_classes.push(classes[row]);
        }
        if held_out_rows.is_empty() || fold_classes.is_empty() {
            continue;
        }
        let rows = Flat::new(&fold_values, train.table.feature_count())?;
        let samples = Masked::new(&rows, &fold_missing_mask)?;
        let model = DynClassifier::train_weighted(&samples, &fold_classes, class_weights, recipe)?;
        for row in held_out_rows {
            distances.push(model.classify(train.slice_row(&centered, row))?.distance);
        }
    }
    Ok(distances)
}

/// Returns the fold of each row. Each class is split into consecutive runs, so that in a time
/// series a held-out row is not adjacent to training rows.
fn assign_folds(classes: &[u16]) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..classes.len()).collect();
    rows.sort_by_key(|&row| classes[row]);
    let mut folds = vec![0; classes.len()];
    for class_rows in rows.chunk_by(|&a, &b| classes[a] == classes[b]) {
        for (index, &row) in class_rows.iter().enumerate() {
            folds[row] = index * FOLD_COUNT / class_rows.len();
        }
    }
    folds
}
