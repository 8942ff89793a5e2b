//! Training and evaluation of classifiers.

use somkit::prelude::*;

use super::datasets::{Dataset, load_dataset};
use super::maps::make_rect_grid;

/// Converts `values` to integer sensor readings, where one LSB is `unit`.
pub fn to_readings(values: &[f32], unit: f32) -> Vec<i32> {
    values.iter().map(|value| (value / unit).round() as i32).collect()
}

/// Returns a recipe that fixes the grid and the projection, and so skips the slow model selection.
/// A `projection_dim` of 0 means no projection.
pub fn make_fixed_recipe(width: usize, height: usize, projection_dim: usize) -> Recipe {
    let mut recipe = Recipe::new(make_rect_grid(width, height));
    recipe.axes = Some(projection_dim);
    recipe
}

/// Trains a 4x3 classifier on the iris dataset.
pub fn train_iris_classifier() -> DynClassifier<f32> {
    let Dataset { rows, classes } = load_dataset("iris.csv");
    DynClassifier::train(&rows, &classes, &Recipe::new(make_rect_grid(4, 3))).unwrap()
}

/// Returns the accuracies of `model` and of its `i16` and `i8` quantizations, in that order.
pub fn compute_accuracies(
    model: &DynClassifier<f32>,
    units: &[f64],
    test_set: &Dataset,
) -> Result<[f64; 3], Error> {
    let model_i16 = model.quantize::<i16>(units)?;
    let model_i8 = model.quantize::<i8>(units)?;
    let mut correct_counts = [0_u32; 3];
    for (row, &expected) in test_set.rows.iter().zip(&test_set.classes) {
        let readings: Vec<i32> = row
            .iter()
            .zip(units)
            .map(|(&value, unit)| (f64::from(value) / unit).round() as i32)
            .collect();
        let predicted =
            [model.class(row)?, model_i16.class(&readings)?, model_i8.class(&readings)?];
        for (count, class) in correct_counts.iter_mut().zip(predicted) {
            if class == expected {
                *count += 1;
            }
        }
    }
    Ok(correct_counts.map(|count| f64::from(count) / test_set.rows.len() as f64))
}
