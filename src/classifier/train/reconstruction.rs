//! The least-squares fit of the gains that map a prototype back to scaled features.
//!
//! A prototype `w` is reconstructed as `Σ gain[i] * w[i] * P[i]`, where `P[i]` is row `i` of the
//! projection. The gains minimize the squared distance from each sample to the reconstruction of
//! its BMU. The rows are orthogonal, so each gain is an independent one-variable regression, and
//! the cost is dominated by one BMU search per sample.
//!
//! Optimization moves prototypes outward, away from other classes. The gains compensate for that.

use std::vec::Vec;

use super::assignment::{find_bmu_indices, project_samples};
use super::matrix::dot;
use super::subset::Subset;
use crate::base::Error;
use crate::classifier::limits::MAX_FLOAT_FACTOR;
use crate::classifier::prototypes::Prototypes;

/// A large class is subsampled toward this many samples.
const SAMPLES_PER_CLASS: usize = 1024;

/// Returns one gain per component. The projection of `prototypes` must have orthogonal rows.
pub(super) fn fit_gains(prototypes: &Prototypes, subset: &Subset<'_>) -> Result<Vec<f32>, Error> {
    let dim = prototypes.dim();
    let samples = subset.subsample(SAMPLES_PER_CLASS).map(|(sample, _)| sample);
    let projected = project_samples(&prototypes.projection, samples);
    let bmu_indices = find_bmu_indices(prototypes, &projected)?;

    let fit_gain = |(component, direction): (usize, &[f32])| {
        let bmu_values: Vec<f32> =
            bmu_indices.iter().map(|bmu| prototypes.weights[bmu * dim + component]).collect();
        let sample_values: Vec<f32> = projected[component..].iter().step_by(dim).copied().collect();
        let gain = dot(&sample_values, &bmu_values)
            / (dot(&bmu_values, &bmu_values) * dot(direction, direction));
        // A degenerate component gives NaN or a gain that the loader would reject.
        if gain.abs() <= MAX_FLOAT_FACTOR { gain } else { 0.0 }
    };
    let directions = prototypes.projection.chunks_exact(subset.set.feature_count());
    Ok(directions.enumerate().map(fit_gain).collect())
}
