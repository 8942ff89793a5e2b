//! Periodic features, such as angles: the `--periodic` option, and their statistics.

use std::f64::consts::TAU;

use anyhow::{Context, Result, ensure};

use crate::table::{Table, print_note};

/// The range of periods that the command accepts.
const MIN_PERIOD: f64 = 1e-9;
const MAX_PERIOD: f64 = 1e12;

/// Values may exceed a period by this factor through rounding, as 6.2832 does for 2 pi.
const ROUNDING_TOLERANCE: f64 = 1.001;

#[derive(Clone)]
pub struct PeriodicColumn {
    pub name: String,
    pub period: f64,
}

pub fn parse_periodic_column(text: &str) -> Result<PeriodicColumn, String> {
    const MESSAGE: &str = "expected COLUMN=PERIOD, such as phi=360";
    let (name, period) =
        text.rsplit_once('=').filter(|(name, _)| !name.is_empty()).ok_or(MESSAGE)?;
    let period = if period == "2pi" { TAU } else { period.parse().map_err(|_| MESSAGE)? };
    if !(MIN_PERIOD..=MAX_PERIOD).contains(&period) {
        return Err(format!("the period must be from {MIN_PERIOD:e} to {MAX_PERIOD:e}"));
    }
    Ok(PeriodicColumn { name: name.into(), period })
}

/// Returns the period of each feature of `table`, which is infinite unless `columns` names it.
pub fn resolve_periods(table: &Table, columns: &[PeriodicColumn]) -> Result<Vec<f64>> {
    let mut periods = vec![f64::INFINITY; table.feature_count()];
    for PeriodicColumn { name, period } in columns {
        let feature = find_feature(table, name).with_context(|| format!("--periodic {name}"))?;
        ensure!(periods[feature].is_infinite(), "--periodic names the column {name:?} twice");
        periods[feature] = *period;
    }
    Ok(periods)
}

/// Finds a feature by its name or 1-based column number.
fn find_feature(table: &Table, name_or_number: &str) -> Result<usize> {
    // Only `remove_feature` resolves column numbers, and it must leave a feature. So this copy has
    // an extra one, and each feature's value is its index.
    let mut indices = table.select_rows(&[0]);
    indices.features.push(String::new());
    indices.values = (0..indices.feature_count()).map(|feature| feature as f64).collect();
    Ok(indices.remove_feature(name_or_number)?.values[0] as usize)
}

/// Prints a note for each periodic feature whose values do not suit its period.
pub fn report_suspect_values(table: &Table, periods: &[f64]) {
    for (feature, &period) in periods.iter().enumerate() {
        let is_beyond = |value: &f64| value.abs() > period * ROUNDING_TOLERANCE;
        if let Some((row, value)) =
            table.column(feature).enumerate().find(|(_, value)| is_beyond(value))
        {
            let location = table.format_location(row * table.feature_count() + feature);
            print_note(format!(
                "values beyond the period, such as {value:?} at {location}, are wrapped: {}; \
                if that is an error code, pass --missing={value:?}",
                table.column(feature).filter(is_beyond).count()
            ));
        }
    }
}

/// Returns `table` with each periodic value replaced by the feature's `offsets` element. An angle
/// has no extreme values, so this hides it from outlier detection.
pub fn flatten_periodic_features(table: &Table, periods: &[f64], offsets: &[f64]) -> Table {
    let mut flattened = table.clone();
    for row in flattened.values.chunks_mut(table.feature_count()) {
        for ((value, period), &offset) in row.iter_mut().zip(periods).zip(offsets) {
            if period.is_finite() {
                *value = offset;
            }
        }
    }
    flattened
}

/// Shifts each of `values` by whole periods, to within half a period of their circular mean.
pub fn unwrap_around_mean(values: &mut [f64], period: f64) {
    let angles = values.iter().map(|value| TAU * value / period);
    let sin_sum: f64 = angles.clone().map(libm::sin).sum();
    let cos_sum: f64 = angles.map(libm::cos).sum();
    let mean = libm::atan2(sin_sum, cos_sum) / TAU * period;
    for value in values {
        *value = wrap_into_range(*value, mean - period / 2.0, period);
    }
}

/// Shifts `value` by whole periods into `start..start + period`.
pub fn wrap_into_range(value: f64, start: f64, period: f64) -> f64 {
    value - period * ((value - start) / period).floor()
}
