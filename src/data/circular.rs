//! Scaling of periodic features, by circular statistics (Mardia and Jupp, *Directional Statistics*).

use core::f64::consts::TAU;
use std::vec::Vec;

use super::values::for_each_value;
use super::{Samples, Scaler};
use crate::base::{Error, Float, Scalar};
use crate::distance::Periodic;

/// The minimum scale, as a fraction of the period. It bounds the scaled values of a nearly constant
/// feature, whose rounding errors would otherwise be amplified.
const MIN_RELATIVE_SCALE: f64 = 1e-3;

#[derive(Clone, Copy, Default)]
struct CircularSums {
    count: f64,
    sin_sum: f64,
    cos_sum: f64,
    squared_deviation_sum: f64,
    has_negative_value: bool,
}

impl<T: Float> Scaler<Vec<T>> {
    /// Like [`robust`](Self::robust), for a map [with periods](crate::ScaledSom::with_periods).
    ///
    /// The scale of a feature that has a finite period is its root mean square distance from its
    /// circular mean. Its offset is the start of its range: `-period / 2` if it has a negative
    /// value, and otherwise 0.
    ///
    /// # Errors
    ///
    /// If there are no samples, a value is not finite, or `periods` has the wrong length or a value
    /// that [`Periodic::new`] rejects.
    pub fn robust_periodic(
        samples: &(impl Samples<T> + ?Sized),
        periods: &[T],
    ) -> Result<Self, Error> {
        Periodic::new(periods.to_vec())?;
        let linear = Scaler::robust(samples)?;
        let mut offsets = linear.offsets().as_ref().to_vec();
        let mut scales = linear.scales().as_ref().to_vec();
        Error::require_length("periods", offsets.len(), periods.len())?;

        // An infinite period gives angles of 0, which are not used.
        let to_angle =
            |feature: usize, value: T| TAU * (value.as_f64() / periods[feature].as_f64());
        let mut feature_sums = std::vec![CircularSums::default(); periods.len()];
        for_each_value::<T, Vec<T>, _>(samples, |_, feature, value| {
            let (sin, cos) = libm::sincos(to_angle(feature, value));
            let sums = &mut feature_sums[feature];
            sums.count += 1.0;
            sums.sin_sum += sin;
            sums.cos_sum += cos;
            sums.has_negative_value |= value < T::ZERO;
        })?;
        let mean_angles: Vec<f64> =
            feature_sums.iter().map(|sums| libm::atan2(sums.sin_sum, sums.cos_sum)).collect();
        for_each_value::<T, Vec<T>, _>(samples, |_, feature, value| {
            let turns = libm::remainder(to_angle(feature, value) - mean_angles[feature], TAU) / TAU;
            feature_sums[feature].squared_deviation_sum += turns * turns;
        })?;

        for (feature, sums) in feature_sums.iter().enumerate() {
            let period = periods[feature].as_f64();
            if period.is_finite() {
                let relative_scale = libm::sqrt(sums.squared_deviation_sum / sums.count.max(1.0));
                scales[feature] = T::cast_f64(period * relative_scale.max(MIN_RELATIVE_SCALE));
                offsets[feature] =
                    T::cast_f64(if sums.has_negative_value { -period / 2.0 } else { 0.0 });
            }
        }
        Self::new(offsets, scales)
    }
}
