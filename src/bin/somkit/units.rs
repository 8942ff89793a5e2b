//! Conversion of real values to the inputs of models: `f32`, or `i32` counts.
//!
//! A feature's unit is the value of one count (one LSB): `count = round(value / unit)`.

use anyhow::Result;
use somkit::Scaler;

use super::table::Table;

/// The minimum resolution of a non-integer feature, in counts per unit of its robust scale.
const MIN_COUNTS_PER_SCALE: f64 = 1e3;

/// Values up to this z-score must convert to at most [`MAX_COUNT`].
const MAX_Z_SCORE: f64 = 100.0;

/// The largest count that a unit is chosen for. It leaves headroom in an `i32`.
pub const MAX_COUNT: f64 = 1e9;

/// Chooses a power of ten as the unit of each feature.
pub fn choose_units(table: &Table, scaler: &Scaler<Vec<f64>>) -> Result<Vec<f64>> {
    let mut units = Vec::new();
    for feature in 0..table.feature_count() {
        let center = scaler.offsets()[feature];
        let scale = scaler.scales()[feature];
        let is_integer = table.column(feature).all(|value| value.is_nan() || value.fract() == 0.0);
        let preferred_exponent =
            if is_integer { 0.0 } else { (scale / MIN_COUNTS_PER_SCALE).log10().floor() };
        let min_exponent = ((center.abs() + MAX_Z_SCORE * scale) / MAX_COUNT).log10().ceil();
        // Parsing is correctly rounded on every platform, which `powf` is not.
        units.push(format!("1e{}", preferred_exponent.max(min_exponent)).parse()?);
    }
    Ok(units)
}

/// Converts the values of `table` to the inputs of an `f32` model, saturating at its limits.
pub fn convert_to_floats(table: &Table) -> Vec<f32> {
    table.values.iter().map(|&value| (value as f32).clamp(f32::MIN, f32::MAX)).collect()
}

/// Converts the values of `table` to counts, saturating at the limits of `i32`.
pub fn convert_to_counts(table: &Table, units: &[f64]) -> Vec<i32> {
    table
        .values
        .iter()
        .zip(units.iter().cycle())
        .map(|(value, unit)| (value / unit).round() as i32)
        .collect()
}
