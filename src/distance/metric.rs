//! The [`Distance`] trait, and its scalar evaluation.

use super::pair::ByFeature;
use super::{Bounds, BuiltInMetric, Pair};
use crate::base::{Error, Float, Lanes, Token, check_feature_count};
use crate::kernel::{ScalarLane, inlined};

/// Selects how a metric's kernels are compiled. Other crates cannot name this type, so their
/// metrics are always `UserDefined`.
#[derive(Clone, Copy)]
pub enum MetricKind {
    /// Like `BuiltIn`, with extra copies of the kernels for common feature counts.
    Euclidean,
    /// `score` is `#[inline(always)]`, so it is compiled with its caller's target features.
    BuiltIn,
    /// `score` may not be inlined, and may return NaN.
    UserDefined,
}

/// A symmetric distance metric between two vectors.
///
/// A map has one metric, and uses it for search, training and every analysis. A user-defined
/// metric is vectorized like the built-in ones:
///
/// ```
/// use somkit::{Distance, Float, Lanes, Pair};
///
/// struct Canberra;
///
/// impl<T: Float> Distance<T> for Canberra {
///     fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
///         pair.sum(|a, b| (a - b).abs() / (a.abs() + b.abs()).max(a.constant(T::epsilon())))
///     }
/// }
///
/// assert_eq!(Canberra.between(&[1.0, 0.0], &[3.0, 0.0]), Ok(0.5));
/// ```
///
/// # The mean
///
/// Training moves nodes towards samples, by linear interpolation by default. If the shortest path
/// is not a straight line, as on a circle, also define [`difference`](Self::difference). A batch
/// step then moves a node by the weighted mean of its differences, and an online step by a fraction
/// of one difference. Training rejects a metric if it detects that such an update *increases* the
/// distance from a node to its sample.
///
/// ```
/// use somkit::{Distance, Lanes, Pair, prelude::*};
///
/// /// Compass headings, from 0 to 360.
/// struct Heading;
///
/// impl Distance<f32> for Heading {
///     fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
///         pair.sum(|a, b| (a - b).abs().min(((a - b).abs() - 360.0).abs()))
///     }
///
///     fn difference(&self, _feature: usize, from: f32, to: f32) -> f32 {
///         (to - from + 180.0).rem_euclid(360.0) - 180.0
///     }
///
///     fn normalize(&self, vector: &mut [f32]) {
///         for heading in vector {
///             *heading = heading.rem_euclid(360.0);
///         }
///     }
/// }
///
/// let mut som = Som::<f32, 1, 1, 1, _>::with_metric(Topology::Rect, Heading)?;
/// som.fit(&[[358.0], [4.0]], &Batch::default(), &mut Workspace::new())?;
/// assert_eq!(som.weights(), [1.0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "Metric")]
pub trait Distance<T: Float>: Sync {
    #[doc(hidden)]
    const KIND: MetricKind = MetricKind::UserDefined;
    /// The number of features, if the type fixes it.
    #[doc(hidden)]
    const FIXED_FEATURES: Option<usize> = None;

    /// The equivalent metric whose kernels are compiled in this crate. Every public metric whose
    /// `KIND` is not `UserDefined` overrides it.
    #[doc(hidden)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        unreachable!("`as_built_in` requires a built-in metric")
    }

    /// The period of each feature, if the metric has them. They are in the data's original units.
    #[doc(hidden)]
    #[inline(always)]
    fn periods_of_features(&self, _: Token) -> &[T] {
        &[]
    }

    /// An increasing function of the distance, such as its square. The best-matching unit is the
    /// node with the minimum score, and ties go to the lowest index. NaN counts as infinity.
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes;

    /// Converts a score to a distance.
    #[inline(always)]
    fn distance<L: Lanes<T>>(&self, score: L) -> L {
        score
    }

    /// The signed difference of one feature, along the shortest path from `from` to `to`.
    ///
    /// It is only called if [`bounds`](Self::bounds) is `None`: every other variant implies
    /// `to - from`.
    #[inline(always)]
    fn difference(&self, feature: usize, from: T, to: T) -> T {
        let _ = feature;
        to - from
    }

    /// Replaces a vector with the canonical one among those at zero distance from it, such as an
    /// angle within one period. Training applies this to each sample, and to each node that it has
    /// moved by a [`difference`](Self::difference). It is never called if [`bounds`](Self::bounds)
    /// is `Monotone` or `SquaredEuclidean`.
    #[inline(always)]
    fn normalize(&self, vector: &mut [T]) {
        let _ = vector;
    }

    /// The property that a search may assume in order to prune nodes. The default is `None`.
    #[inline(always)]
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::None
    }

    /// The maximum magnitude for which a score cannot overflow. Larger values are rejected.
    #[inline(always)]
    fn limit(&self) -> T {
        T::LIMIT
    }

    /// The feature count that the metric requires, if any.
    #[inline(always)]
    fn features(&self) -> Option<usize> {
        None
    }

    /// The distance between two vectors.
    ///
    /// # Errors
    ///
    /// If `a` is empty, or its length differs from `b.len()` or from [`features`](Self::features).
    fn between(&self, a: &[T], b: &[T]) -> Result<T, Error>
    where
        Self: Sized,
    {
        check_metric(self, a.len())?;
        Error::require_feature_count(1, a.len(), b.len())?;
        Ok(self.distance(ScalarLane(score(self, a, b))).0)
    }
}

/// Checks that `feature_count` is in range, and that `metric` supports it.
pub(crate) fn check_metric<T: Float>(
    metric: &impl Distance<T>,
    feature_count: usize,
) -> Result<(), Error> {
    check_feature_count(feature_count)?;
    Error::require_length("weights", feature_count, metric.features().unwrap_or(feature_count))
}

/// Evaluates `metric` on `pair`, and replaces NaN with infinity.
#[inline(always)]
pub(super) fn score_without_nan<T: Float, M: Distance<T>, P: Pair<T>>(
    metric: &M,
    pair: &P,
) -> P::Lanes {
    let score = metric.score(pair);
    if const { matches!(M::KIND, MetricKind::UserDefined) } {
        // `min` returns its second operand if either is NaN.
        score.min(score.constant(T::infinity()))
    } else {
        score
    }
}

/// Evaluates `metric` on `a` and `b` in scalar code. The result is infinite if they are empty or
/// their lengths differ.
#[inline(always)]
pub(crate) fn score<T: Float>(metric: &impl Distance<T>, a: &[T], b: &[T]) -> T {
    if a.is_empty() || a.len() != b.len() {
        return T::infinity();
    }
    let operands = inlined(
        #[inline(always)]
        |feature: usize| {
            // `feature` is always in bounds, but `get` keeps a panic path out of firmware.
            let load = |vector: &[T]| ScalarLane(vector.get(feature).copied().unwrap_or_default());
            [load(a), load(b)]
        },
    );
    score_without_nan(metric, &ByFeature::<_, false> { dim: a.len(), operands }).0
}
