//! The Euclidean metric on features that wrap around (the minimum-image convention).

use super::{BuiltInMetric, Distance, MetricKind, Pair};
use crate::base::{
    Error, Features, Float, Lanes, ParameterValue, Scalar, Token, const_as_f64, square,
};
use crate::kernel::ScalarLane;

/// Euclidean distance where features wrap around, as angles and times of day do.
///
/// Sample values may be outside of `0..period`. Trained weights are within it.
///
/// Periods are in the samples' original units, so a map rejects [`Scaled`](crate::Scaled) samples
/// that are clipped, or in which a periodic feature has a scale other than 1. To balance the
/// features, give [`Scaler::new`](crate::Scaler::new) scales that bring the others to the period's
/// magnitude.
///
/// ```
/// use somkit::{distance::Periodic, prelude::*};
///
/// // A heading in degrees, and a speed, which does not wrap.
/// let metric = Periodic::new([360.0, f32::INFINITY])?;
/// let mut som = Som::<f32, 1, 1, 2, _>::with_metric(Topology::Rect, metric)?;
/// som.fit(&[[359.0, 10.0], [1.0, 20.0]], &Batch::default(), &mut Workspace::new())?;
/// assert_eq!(som.weights(), [0.0, 15.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Periodic<R: Features> {
    periods: R,
}

const fn check_periods<T: Float>(mut periods: &[T]) -> Result<(), Error> {
    while let [period, rest @ ..] = periods {
        let value = const_as_f64(*period);
        let is_in_range =
            value >= const_as_f64(T::SMALLEST_SCALE) && value <= const_as_f64(T::LIMIT);
        if !is_in_range && value != f64::INFINITY {
            return Err(Error::Parameter {
                name: "periods",
                value: ParameterValue::float(*period),
                must_be: "infinite, or from `Float::SMALLEST_SCALE` to `Float::LIMIT`",
            });
        }
        periods = rest;
    }
    Ok(())
}

impl<T: Float, R: Features<Scalar = T>> Periodic<R> {
    /// A metric with one period per feature. A feature that does not wrap has an infinite period.
    ///
    /// # Errors
    ///
    /// If a period is neither infinite nor from [`Float::SMALLEST_SCALE`] to [`Float::LIMIT`].
    pub fn new(periods: R) -> Result<Self, Error> {
        check_periods(periods.as_ref())?;
        Ok(Self { periods })
    }

    /// The period of each feature.
    pub fn periods(&self) -> &R {
        &self.periods
    }

    #[inline(always)]
    fn as_borrowed(&self) -> BorrowedPeriodic<'_, T> {
        BorrowedPeriodic { periods: self.periods.as_ref() }
    }
}

impl<T: Float, const D: usize> Periodic<[T; D]> {
    /// [`new`](Self::new), for a `const` or `static`.
    ///
    /// # Panics
    ///
    /// If `new` would fail. In a `const` or `static`, that is a compile error.
    #[must_use]
    pub const fn from_array(periods: [T; D]) -> Self {
        assert!(check_periods(&periods).is_ok(), "a value of `periods` is out of range");
        Self { periods }
    }
}

/// Subtracts the nearest multiple of `period` from `value`.
#[inline(always)]
fn wrap_to_half_period<T: Float, L: Lanes<T>>(value: L, period: L) -> L {
    // Floats this large have no fraction bits, so adding and subtracting it rounds to an integer.
    let rounding_bias = T::one() / T::epsilon();
    let period_count = value.abs() / period + rounding_bias - rounding_bias;
    // An infinite period has a count of 0, and clamping it keeps the product from being NaN.
    let multiple = period_count * period.min(period.constant(T::LIMIT));
    value.if_below(value.constant(T::ZERO), value + multiple, value - multiple)
}

impl<T: Float, R: Features<Scalar = T>> Distance<T> for Periodic<R> {
    const KIND: MetricKind = MetricKind::BuiltIn;
    const FIXED_FEATURES: Option<usize> = R::COUNT;

    #[inline(always)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        BuiltInMetric::Periodic(self.as_borrowed())
    }

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        self.as_borrowed().score(pair)
    }

    #[inline(always)]
    fn distance<L: Lanes<T>>(&self, score: L) -> L {
        self.as_borrowed().distance(score)
    }

    #[inline(always)]
    fn periods_of_features(&self, _: Token) -> &[T] {
        self.periods.as_ref()
    }

    #[inline(always)]
    fn difference(&self, feature: usize, from: T, to: T) -> T {
        self.as_borrowed().difference(feature, from, to)
    }

    #[inline]
    fn normalize(&self, vector: &mut [T]) {
        self.as_borrowed().normalize(vector);
    }

    #[inline(always)]
    fn features(&self) -> Option<usize> {
        Some(self.periods.as_ref().len())
    }
}

/// The implementation of [`Periodic`] for every row type.
#[derive(Clone, Copy)]
pub struct BorrowedPeriodic<'a, T> {
    periods: &'a [T],
}

impl<T: Float> Distance<T> for BorrowedPeriodic<'_, T> {
    const KIND: MetricKind = MetricKind::BuiltIn;

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.sum_with(
            self.periods,
            #[inline(always)]
            |a, b, period| square(wrap_to_half_period(a - b, period)),
        )
    }

    #[inline(always)]
    fn distance<L: Lanes<T>>(&self, score: L) -> L {
        score.sqrt()
    }

    #[inline(always)]
    fn periods_of_features(&self, _: Token) -> &[T] {
        self.periods
    }

    #[inline(always)]
    fn difference(&self, feature: usize, from: T, to: T) -> T {
        let period = self.periods.get(feature).copied().unwrap_or(T::infinity());
        wrap_to_half_period(ScalarLane(to - from), ScalarLane(period)).0
    }

    #[inline]
    fn normalize(&self, vector: &mut [T]) {
        for (value, &period) in vector.iter_mut().zip(self.periods) {
            if period.is_finite() && !(T::ZERO..period).contains(value) {
                let centered = wrap_to_half_period(ScalarLane(*value), ScalarLane(period)).0;
                let positive = if centered < T::ZERO { centered + period } else { centered };
                // Just below zero, that sum rounds to the period itself.
                *value = if (T::ZERO..period).contains(&positive) { positive } else { T::ZERO };
            }
        }
    }
}
