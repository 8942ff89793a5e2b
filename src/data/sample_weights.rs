//! Per-sample weights for training.

use crate::base::{Error, ParameterValue};

/// A weight below this fraction of the mean counts as 0, so that `f32` sums are never subnormal.
const MIN_RELATIVE_WEIGHT: f64 = 1e-12;

/// One validated weight per sample, with a positive mean.
#[derive(Clone, Copy)]
pub(crate) struct SampleWeights<'a> {
    weights: &'a [f64],
    mean: f64,
}

impl<'a> SampleWeights<'a> {
    pub(crate) fn new(weights: &'a [f64], sample_count: usize) -> Result<Self, Error> {
        Self::check(weights, sample_count)?;
        let mean = weights.iter().map(|weight| weight / sample_count as f64).sum();
        Error::require(
            mean > 0.0,
            "weights",
            ParameterValue::text("all zero"),
            "positive for some sample",
        )?;
        Ok(Self { weights, mean })
    }

    /// Checks that there is one finite, non-negative weight per sample. They may all be zero.
    pub(crate) fn check(weights: &[f64], sample_count: usize) -> Result<(), Error> {
        Error::require_length("weights", sample_count, weights.len())?;
        let is_valid = |weight: f64| weight.is_finite() && weight >= 0.0;
        Error::require_each(weights, is_valid, "weights", "finite and non-negative")
    }

    /// The weight of `sample` divided by the mean, so that sums are no larger than without weights.
    pub(crate) fn relative(self, sample: usize) -> f64 {
        let relative_weight = self.weights[sample] / self.mean;
        if relative_weight >= MIN_RELATIVE_WEIGHT { relative_weight } else { 0.0 }
    }
}
