//! The weighted Euclidean metric.

use super::minkowski::squared_difference;
use super::{Bounds, BuiltInMetric, Distance, MetricKind, Pair};
use crate::base::{Error, Features, Float, Lanes, ParameterValue, Scalar, Token, const_as_f64};

/// The square root of the weighted sum of squared differences.
///
/// ```
/// use somkit::{Distance, distance::WeightedEuclidean};
///
/// let metric = WeightedEuclidean::new([4.0, 0.0])?;
/// assert_eq!(metric.between(&[0.0, 0.0], &[1.5, 100.0])?, 3.0);
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedEuclidean<R: Features> {
    weights: R,
    max_weight: R::Scalar,
}

/// Validates `weights`, and returns their maximum.
const fn find_max_weight<T: Float>(mut weights: &[T]) -> Result<T, Error> {
    let mut max_weight = T::ZERO;
    while let [weight, rest @ ..] = weights {
        let value = const_as_f64(*weight);
        if !(value >= 0.0 && value <= const_as_f64(T::LIMIT)) {
            return Err(Error::Parameter {
                name: "weights",
                value: ParameterValue::float(*weight),
                must_be: "from 0 to `Float::LIMIT`",
            });
        }
        if value > const_as_f64(max_weight) {
            max_weight = *weight;
        }
        weights = rest;
    }
    Ok(max_weight)
}

impl<T: Float, R: Features<Scalar = T>> WeightedEuclidean<R> {
    /// A metric with one weight per feature.
    ///
    /// # Errors
    ///
    /// If a weight is negative, NaN or above [`Float::LIMIT`].
    pub fn new(weights: R) -> Result<Self, Error> {
        Ok(Self { max_weight: find_max_weight(weights.as_ref())?, weights })
    }

    /// The weight of each feature.
    pub fn weights(&self) -> &R {
        &self.weights
    }

    /// Consumes the metric, and returns the weight of each feature.
    pub fn into_weights(self) -> R {
        self.weights
    }

    #[inline(always)]
    fn as_borrowed(&self) -> BorrowedWeighted<'_, T> {
        BorrowedWeighted { weights: self.weights.as_ref(), max_weight: self.max_weight }
    }
}

impl<T: Float, const D: usize> WeightedEuclidean<[T; D]> {
    /// [`new`](Self::new), for a `const` or `static`.
    ///
    /// # Panics
    ///
    /// If `new` would fail. In a `const` or `static`, that is a compile error.
    #[must_use]
    pub const fn from_array(weights: [T; D]) -> Self {
        let Ok(max_weight) = find_max_weight(&weights) else {
            panic!("`weights` must be from 0 to `Float::LIMIT`")
        };
        Self { max_weight, weights }
    }
}

impl<T: Float, R: Features<Scalar = T>> Distance<T> for WeightedEuclidean<R> {
    const KIND: MetricKind = MetricKind::BuiltIn;
    const FIXED_FEATURES: Option<usize> = R::COUNT;

    #[inline(always)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        BuiltInMetric::Weighted(self.as_borrowed())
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
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::SquaredEuclidean(Some(self.weights.as_ref()))
    }

    #[inline(always)]
    fn limit(&self) -> T {
        self.as_borrowed().limit()
    }

    #[inline(always)]
    fn features(&self) -> Option<usize> {
        Some(self.weights.as_ref().len())
    }
}

/// The implementation of [`WeightedEuclidean`] for every row type.
#[derive(Clone, Copy)]
pub struct BorrowedWeighted<'a, T> {
    weights: &'a [T],
    max_weight: T,
}

impl<T: Float> Distance<T> for BorrowedWeighted<'_, T> {
    const KIND: MetricKind = MetricKind::BuiltIn;

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.weighted_sum(self.weights, squared_difference)
    }

    #[inline(always)]
    fn distance<L: Lanes<T>>(&self, score: L) -> L {
        score.sqrt()
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::SquaredEuclidean(Some(self.weights))
    }

    #[inline(always)]
    fn limit(&self) -> T {
        if self.max_weight > T::one() {
            T::LIMIT / self.max_weight.portable_sqrt()
        } else {
            T::LIMIT
        }
    }
}
