//! Per-feature ranges and means of the samples, ignoring missing values. Each takes one pass.

use crate::base::{Error, Float, Scalar};
use crate::data::{Reader, Rows};
use crate::distance::{Codebook, MetricKernels, MetricRef};
use crate::kernel::slices;

/// Whether `sample` has a value for `feature`.
#[inline(always)]
pub(super) fn is_present<T: Float>(sample: Rows<'_, T>, feature: usize) -> bool {
    sample.present.and_then(|mask| mask.get(feature)).is_none_or(|flag| !flag.is_zero())
}

/// Extends each feature's range, `minima[feature]..=maxima[feature]`, to include `rows`.
pub(super) fn extend_ranges<T: Float>(rows: Rows<'_, T>, minima: &mut [T], maxima: &mut [T]) {
    let dim = minima.len();
    for row in 0..rows.values.len() / dim {
        let sample = rows.row(row, dim);
        let ranges = minima.iter_mut().zip(&mut *maxima);
        for (feature, ((min, max), &value)) in ranges.zip(sample.values).enumerate() {
            if is_present(sample, feature) {
                *min = min.min(value);
                *max = max.max(value);
            }
        }
    }
}

/// Writes each feature's mean to `mean`, or 0 if all its values are missing. `counts` and
/// `differences` are scratch of the same length.
///
/// The mean is updated incrementally from differences, so a large common offset costs no precision,
/// and a periodic metric wraps correctly.
pub(super) fn compute_mean<T: Float, K: MetricRef<T>>(
    shape: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    mean: &mut [T],
    counts: &mut [T],
    differences: &mut [T],
) -> Result<(), Error> {
    mean.fill(T::ZERO);
    counts.fill(T::ZERO);
    for row in 0..reader.count() {
        let sample = reader.read_row(row)?;
        center_sample(shape, sample, mean, differences);
        let accumulators = mean.iter_mut().zip(&mut *counts);
        for (feature, ((mean, count), &difference)) in accumulators.zip(&*differences).enumerate() {
            if is_present(sample, feature) {
                *count += T::one();
                *mean += difference / *count;
            }
        }
    }
    Ok(())
}

/// Writes `sample - mean` to `out`, with the metric's normalization and difference, as in training.
/// A missing value gives 0.
pub(super) fn center_sample<T: Float, K: MetricRef<T>>(
    shape: &Codebook<'_, T, K>,
    sample: Rows<'_, T>,
    mean: &[T],
    out: &mut [T],
) {
    slices::copy(out, sample.values);
    if shape.normalizes() {
        shape.metric.normalize_vector(out);
    }
    if shape.has_linear_update() {
        for (value, &mean) in out.iter_mut().zip(mean) {
            *value -= mean;
        }
    } else {
        shape.metric.subtract(mean, out);
    }
    // A complete sample has no mask.
    for (value, &flag) in out.iter_mut().zip(sample.present.unwrap_or_default()) {
        *value *= flag;
    }
}
