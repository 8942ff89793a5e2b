//! Partial distances, which omit the terms of missing features.

use super::pair::FeatureTerms;
use super::{Distance, MetricKind, Pair};
use crate::base::{Float, Lanes, Scalar};

/// Restricts a metric to the features where `present` is 1 rather than 0.
///
/// The masked metric wraps the [`Pair`] that it is given, and that wraps the [`FeatureTerms`],
/// where the mask is applied.
pub(super) struct WithMask<'a, T, I> {
    pub inner: &'a I,
    pub present: &'a [T],
}

impl<T: Float, M: Distance<T>> Distance<T> for WithMask<'_, T, M> {
    const KIND: MetricKind = M::KIND;

    #[inline(always)]
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        self.inner.score(&WithMask { inner: pair, present: self.present })
    }
}

impl<T: Float, P: Pair<T>> Pair<T> for WithMask<'_, T, P> {
    type Lanes = P::Lanes;

    #[inline(always)]
    fn reduce_terms(&self, terms: &impl FeatureTerms<T, P::Lanes>) -> P::Lanes {
        self.inner.reduce_terms(&WithMask { inner: terms, present: self.present })
    }
}

impl<T: Float, L: Lanes<T>, C: FeatureTerms<T, L>> FeatureTerms<T, L> for WithMask<'_, T, C> {
    const IS_SUM: bool = C::IS_SUM;

    #[inline(always)]
    fn term(&self, a: L, b: L, load: impl Fn(&[T]) -> L + Copy) -> L {
        // This selects, because multiplying an infinite term by 0 would give NaN.
        let zero = a.constant(T::ZERO);
        zero.if_below(load(self.present), self.inner.term(a, b, load), zero)
    }
}
