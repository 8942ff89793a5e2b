//! A robust streaming estimator of one feature's center and scale, in O(1) per reading.
//!
//! The center is the median of a short warm-up, whose quartiles initialize the mean
//! absolute deviation from it. Each later deviation is winsorized at a multiple of the running
//! mean, so that an outlier changes little. Deviations of 0 are not counted, so that a sparse or
//! coarsely quantized feature is scaled by the size of its changes, however rare they are.

use bytemuck::{Pod, Zeroable};

use super::division::divide;
use super::scaler::FeatureScaler;
use crate::kernel::prevent_unroll;

/// The number of warm-up readings, if the map has as many nodes to store them in.
pub(super) const WARMUP_LEN: usize = 16;

/// The number of deviations that the warm-up's estimate counts as.
const WARMUP_WEIGHT: u32 = 8;

/// The fraction bits of a mean deviation, and the significant bits of the sum that it comes from.
const MEAN_FRACTION_BITS: u32 = 4;
const MAX_SUM_BITS: u32 = 22;

/// A deviation counts as at most `2^WINSORIZING_BITS` mean deviations. So outliers in under a
/// quarter of the readings inflate the scale by a bounded factor, whatever their size.
const WINSORIZING_BITS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ScaleEstimator {
    center: i32,
    /// The sum of the winsorized absolute deviations, low word first, and their number.
    deviation_sum: [u32; 2],
    count: u32,
}

/// A mean absolute deviation of `mantissa * 2^(exponent - MEAN_FRACTION_BITS)` counts. The mantissa
/// leaves headroom for multiplication.
struct MeanDeviation {
    mantissa: u32,
    exponent: u32,
}

impl ScaleEstimator {
    /// `sorted` has the warm-up readings in ascending order.
    #[inline(always)]
    pub(super) fn from_warmup(sorted: &[i32]) -> Self {
        debug_assert!(!sorted.is_empty());
        let get = |rank: usize| sorted.get(rank).copied().unwrap_or_default();
        let quarter = sorted.len() / 4;
        let center = get(sorted.len() / 2);
        let lower_quartile = get(quarter);
        let upper_quartile = get(sorted.len().wrapping_sub(quarter + 1));
        // A quartile is about one mean deviation from the median. The nearer one is not affected by
        // outliers on the other side, and an underestimate is soon corrected.
        let deviation = center.abs_diff(lower_quartile).min(center.abs_diff(upper_quartile));
        Self {
            center,
            deviation_sum: split_words(u64::from(deviation) * u64::from(WARMUP_WEIGHT)),
            count: if deviation == 0 { 0 } else { WARMUP_WEIGHT },
        }
    }

    fn deviation_sum(&self) -> u64 {
        u64::from(self.deviation_sum[1]) << 32 | u64::from(self.deviation_sum[0])
    }

    /// The result is at least one count.
    #[inline(never)]
    fn mean_deviation(&self) -> MeanDeviation {
        let mut sum = self.deviation_sum();
        let mut exponent = 0;
        while sum >> MAX_SUM_BITS != 0 && exponent < 31 {
            prevent_unroll();
            sum >>= 1;
            exponent += 1;
        }
        let mean = divide((sum as u32).min(1 << MAX_SUM_BITS) << MEAN_FRACTION_BITS, self.count);
        MeanDeviation { mantissa: mean.max(1 << MEAN_FRACTION_BITS), exponent }
    }

    #[inline(always)]
    pub(super) fn update(&mut self, reading: i32) {
        let deviation = reading.abs_diff(self.center);
        if deviation == 0 {
            return;
        }
        let MeanDeviation { mantissa, exponent } = self.mean_deviation();
        let limit = mantissa >> (MEAN_FRACTION_BITS - WINSORIZING_BITS);
        let winsorized = if deviation >> exponent < limit { deviation } else { limit << exponent };
        self.deviation_sum = split_words(self.deviation_sum().wrapping_add(winsorized.into()));
        self.count = self.count.wrapping_add(1);
    }

    #[inline(always)]
    pub(super) fn finalize(&self) -> FeatureScaler {
        let MeanDeviation { mantissa, exponent } = self.mean_deviation();
        // A normal distribution's standard deviation is 5/4 of its mean absolute deviation.
        let exponent = exponent.cast_signed() - MEAN_FRACTION_BITS.cast_signed();
        FeatureScaler::new(self.center, mantissa + mantissa / 4, exponent)
    }
}

fn split_words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// One step of insertion sort. All of `sorted` but its last element is in ascending order, and that
/// element is overwritten.
#[inline(always)]
pub(super) fn insert_sorted(sorted: &mut [i32], mut reading: i32) {
    let Some((last, earlier)) = sorted.split_last_mut() else { return };
    for slot in earlier {
        prevent_unroll();
        if *slot > reading {
            core::mem::swap(slot, &mut reading);
        }
    }
    *last = reading;
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: u32 = 400;

    fn fit_scaler(get_reading: impl Fn(u32) -> i32) -> FeatureScaler {
        let mut warmup = [0; WARMUP_LEN];
        for index in 0..WARMUP_LEN {
            insert_sorted(&mut warmup[..=index], get_reading(index as u32));
        }
        assert!(warmup.is_sorted());
        let mut estimator = ScaleEstimator::from_warmup(&warmup);
        for index in WARMUP_LEN as u32..COUNT {
            estimator.update(get_reading(index));
        }
        estimator.finalize()
    }

    /// A low-discrepancy sequence from -100 to 100, whose mean absolute deviation is 50.
    fn get_noise(index: u32) -> i32 {
        (index * 77 % 201).cast_signed() - 100
    }

    /// The scale in counts.
    fn get_scale(scaler: &FeatureScaler) -> f64 {
        128.0 * libm::exp2(scaler.shift.into()) / f64::from(scaler.gain)
    }

    #[test]
    fn the_scale_is_five_quarters_of_the_mean_deviation_at_any_magnitude() {
        for gain in [1, 1000, 10_000_000] {
            let scaler = fit_scaler(|index| 5000 + gain * get_noise(index));
            assert!((scaler.center - 5000).abs() <= 20 * gain);
            assert!((get_scale(&scaler) / f64::from(gain) - 62.5).abs() < 3.0, "{scaler:?}");
        }
    }

    #[test]
    fn outliers_barely_change_the_scale() {
        let scaler = fit_scaler(|index| if index % 150 == 3 { i32::MAX } else { get_noise(index) });
        assert!((get_scale(&scaler) - 62.5).abs() < 5.0, "{scaler:?}");
    }

    #[test]
    fn a_sparse_feature_is_scaled_by_its_changes() {
        let scaler = fit_scaler(|index| if index % 10 == 0 { 100 } else { 0 });
        assert!((100.0..130.0).contains(&get_scale(&scaler)), "{scaler:?}");
    }

    #[test]
    fn a_constant_feature_has_a_mean_deviation_of_one_count() {
        assert!((get_scale(&fit_scaler(|_| -7)) - 1.25).abs() < 0.01);
    }
}
