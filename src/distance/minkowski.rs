//! The Minkowski metrics: L2 (Euclidean), L1 (Manhattan) and L∞ (Chebyshev).

use super::{Bounds, BuiltInMetric, Distance, MetricKind, Pair};
use crate::base::{Float, Lanes, Token};

#[inline(always)]
pub(super) fn squared_difference<T, L: Lanes<T>>(a: L, b: L) -> L {
    (a - b) * (a - b)
}

#[inline(always)]
fn absolute_difference<T, L: Lanes<T>>(a: L, b: L) -> L {
    (a - b).abs()
}

/// The L2 distance. It is the default metric, and the fastest to search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Euclidean;

impl<T: Float> Distance<T> for Euclidean {
    const KIND: MetricKind = MetricKind::Euclidean;

    #[inline(always)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        BuiltInMetric::Euclidean
    }

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.sum(squared_difference)
    }

    #[inline(always)]
    fn distance<L: Lanes<T>>(&self, score: L) -> L {
        score.sqrt()
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::SquaredEuclidean(None)
    }
}

/// The L1 distance: the sum of absolute differences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Manhattan;

impl<T: Float> Distance<T> for Manhattan {
    const KIND: MetricKind = MetricKind::BuiltIn;

    #[inline(always)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        BuiltInMetric::Manhattan
    }

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.sum(absolute_difference)
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::Monotone
    }
}

/// The L∞ distance: the maximum absolute difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Chebyshev;

impl<T: Float> Distance<T> for Chebyshev {
    const KIND: MetricKind = MetricKind::BuiltIn;

    #[inline(always)]
    fn as_built_in(&self, _: Token) -> BuiltInMetric<'_, T> {
        BuiltInMetric::Chebyshev
    }

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.max(absolute_difference)
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::Monotone
    }
}
