//! Checks that sample values are finite and within a magnitude limit.

use crate::base::{Error, Float};
use crate::kernel::slices;

/// Returns an error for the first of the row-major `values` that is NaN or whose magnitude exceeds
/// `limit`. The error's sample index is relative to the start of `values`.
#[inline(always)]
pub(crate) fn check_values<T: Float>(
    values: &[T],
    feature_count: usize,
    limit: T,
) -> Result<(), Error> {
    if slices::all_within(values, limit) {
        Ok(())
    } else {
        check_each(values.iter().copied(), feature_count, limit)
    }
}

/// [`check_values`] for an iterator. It is not vectorized.
#[cold]
pub(crate) fn check_each<T: Float>(
    values: impl Iterator<Item = T>,
    feature_count: usize,
    limit: T,
) -> Result<(), Error> {
    let Some((index, value)) =
        values.enumerate().find(|(_, value)| value.is_nan() || value.abs() > limit)
    else {
        return Ok(());
    };
    // `max` keeps the division-by-zero panic out of firmware.
    let sample = index / feature_count.max(1);
    let feature = index % feature_count.max(1);
    if value.is_finite() {
        Err(Error::TooLarge { sample, feature })
    } else {
        Err(Error::NonFinite { sample, feature })
    }
}
