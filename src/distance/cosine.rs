//! The cosine distance, and the dot product that it is built on.

use super::{Bounds, BuiltInMetric, Distance, MetricKind, Pair, reduction};
use crate::base::{Float, Lanes, Scalar, Token};

/// One minus the cosine of the angle between two vectors, from 0 to 2.
///
/// A sample's norm is ignored: training normalizes each sample to a unit vector.
///
/// A zero vector is at distance 1 from every vector. So is a vector whose norm is
/// below about 3e-16 in `f32`, or 1e-146 in `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cosine;

impl Cosine {
    /// Below this squared norm, underflow could cost more than rounding does.
    #[inline(always)]
    pub(crate) fn min_squared_norm<T: Float>() -> T {
        T::min_positive_value() / T::epsilon()
    }
}

impl<T: Float> Distance<T> for Cosine {
    const KIND: MetricKind = MetricKind::BuiltIn;

    #[inline(always)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        BuiltInMetric::Cosine
    }

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        #[inline(always)]
        fn first_squared<T, L: Lanes<T>>(a: L, _: L) -> L {
            a * a
        }
        #[inline(always)]
        fn second_squared<T, L: Lanes<T>>(_: L, b: L) -> L {
            b * b
        }
        let a_squared_norm = pair.sum(first_squared);
        let b_squared_norm = pair.sum(second_squared);
        let dot = Dot.score(pair);
        let zero = dot.constant(T::zero());
        let one = dot.constant(T::one());
        let score = (one - dot / (a_squared_norm.sqrt() * b_squared_norm.sqrt())).max(zero);
        let threshold = dot.constant(Self::min_squared_norm());
        a_squared_norm.min(b_squared_norm).if_below(threshold, one, score)
    }

    fn normalize(&self, vector: &mut [T]) {
        let squared_norm = reduction::score(&Dot, vector, vector);
        if squared_norm >= Self::min_squared_norm() {
            let factor = T::one() / squared_norm.portable_sqrt();
            for value in vector {
                *value *= factor;
            }
        }
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::Cosine
    }
}

/// The dot product. It is not a metric, but implements [`Distance`] to share the kernels.
pub(crate) struct Dot;

impl<T: Float> Distance<T> for Dot {
    const KIND: MetricKind = MetricKind::BuiltIn;

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.sum(core::ops::Mul::mul)
    }
}
