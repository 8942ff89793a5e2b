//! Converts a monitor's fixed-point map to floating point, for analysis and plots.

use std::vec::Vec;

use super::layout::{FeatureState, StateArrays};
use super::scaler::{FRACTION_BITS, GUARD_BITS, KNEE, OCTAVE_INCREMENT};
use crate::base::{Error, Grid};
use crate::data::Scaler;
use crate::map::{DynSom, Map, ScaledSom};

pub(super) fn to_map(
    grid: Grid,
    feature_count: usize,
    words: &[u32],
) -> Result<ScaledSom<f64>, Error> {
    let arrays = StateArrays::new(grid, feature_count, words);
    let mut offsets = Vec::new();
    let mut scales = Vec::new();
    for FeatureState { scaler, drift } in arrays.features {
        let shift = f64::from(scaler.shift) + f64::from(FRACTION_BITS);
        let scale = libm::exp2(shift) / f64::from(scaler.gain);
        let drift_z_score = f64::from(drift.offset) / f64::from(1 << (FRACTION_BITS + GUARD_BITS));
        offsets.push(f64::from(scaler.center) + scale * drift_z_score);
        scales.push(scale);
    }

    let weights: Vec<f64> = arrays.weights.iter().copied().map(to_z_score).collect();
    let mut som = DynSom::new(grid, feature_count)?;
    som.set_weights(&weights)?;
    ScaledSom::from_parts(Scaler::new(offsets, scales)?, som)
}

/// Converts a coordinate to a z-score, by inverting the compression.
fn to_z_score(coordinate: i32) -> f64 {
    let mut magnitude = f64::from(coordinate.unsigned_abs()) / f64::from(1 << GUARD_BITS);
    let octaves = (magnitude - f64::from(KNEE)) / f64::from(OCTAVE_INCREMENT);
    if octaves > 0.0 {
        magnitude = f64::from(KNEE) * libm::exp2(octaves.floor()) * (1.0 + octaves.fract());
    }
    magnitude.copysign(coordinate.into()) / f64::from(1 << FRACTION_BITS)
}
