//! Missing values. They are zeroed and masked during a search, and then imputed from the
//! best-matching unit (BMU).

use crate::base::{Float, Scalar, square};
use crate::distance::{Bounds, Codebook, MetricKernels, MetricRef};

/// Zeroes the `missing` values of `sample`, and writes the mask `present`: 0 for a missing value,
/// and 1 otherwise. Returns whether any value is present.
pub(crate) fn mask_missing<T: Float>(
    sample: &mut [T],
    missing: &[bool],
    present: &mut [T],
) -> bool {
    let mut has_value = false;
    for ((value, present), &is_missing) in sample.iter_mut().zip(present).zip(missing) {
        // The stores are unconditional, so that the loop is branch-free.
        *value = if is_missing { T::ZERO } else { *value };
        *present = if is_missing { T::ZERO } else { T::one() };
        has_value |= !is_missing;
    }
    has_value
}

/// Replaces each value of `sample` that is not `present` with the corresponding weight of `node`.
pub(crate) fn impute_from_node<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    sample: &mut [T],
    present: &[T],
    node: usize,
) {
    let weights = codebook.node(node);
    if matches!(codebook.metric.declared_bounds(), Bounds::Cosine) {
        impute_rescaled(sample, present, weights, codebook.limit());
        return;
    }
    for ((value, present), &weight) in sample.iter_mut().zip(present).zip(weights) {
        *value = if present.is_zero() { weight } else { *value };
    }
}

/// Imputation for the cosine metric, which ignores norms: `weights` is first scaled to the norm of
/// `sample` over the present features. Imputed values are clamped to `±limit`.
fn impute_rescaled<T: Float>(sample: &mut [T], present: &[T], weights: &[T], limit: T) {
    let masked_norm = |vector: &[T]| {
        let squares = vector.iter().zip(present).map(|(&value, &present)| square(value * present));
        squares.fold(T::ZERO, |sum, square| sum + square).portable_sqrt()
    };
    let norm_ratio = masked_norm(sample) / masked_norm(weights);
    let scale = if norm_ratio.is_finite() { norm_ratio } else { T::one() };
    for ((value, present), &weight) in sample.iter_mut().zip(present).zip(weights) {
        if present.is_zero() {
            *value = (weight * scale).min(limit).max(-limit);
        }
    }
}
