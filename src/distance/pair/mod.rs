//! The operands of a metric, and the two memory layouts in which they are reduced to a score.

mod by_feature;
mod by_row;
mod terms;

pub(crate) use by_feature::ByFeature;
pub(crate) use by_row::{ByRow, FeatureChunk};
pub(super) use terms::FeatureTerms;
use terms::{BinaryTerms, ParameterizedTerms};

use crate::base::{Float, Lanes};

/// The two operand vectors of a distance, or one such pair per SIMD lane. This trait is sealed.
///
/// Each method takes a function that computes a term from the two values of one feature, and
/// reduces the terms in an order that is the same on every target.
pub trait Pair<T: Float> {
    /// One number per pair.
    type Lanes: Lanes<T>;

    #[doc(hidden)]
    fn reduce_terms(&self, terms: &impl FeatureTerms<T, Self::Lanes>) -> Self::Lanes;

    /// The sum of the terms.
    #[inline(always)]
    fn sum(&self, term: impl Fn(Self::Lanes, Self::Lanes) -> Self::Lanes) -> Self::Lanes {
        self.reduce_terms(&BinaryTerms::<_, true>(term))
    }

    /// The sum of terms whose third argument is a per-feature parameter, such as a period.
    ///
    /// # Panics
    ///
    /// If `parameters` is shorter than the feature count; see
    /// [`Distance::features`](crate::Distance::features).
    #[inline(always)]
    fn sum_with(
        &self,
        parameters: &[T],
        term: impl Fn(Self::Lanes, Self::Lanes, Self::Lanes) -> Self::Lanes,
    ) -> Self::Lanes {
        self.reduce_terms(&ParameterizedTerms { term, parameters })
    }

    /// The sum of the terms, each times its feature's weight.
    ///
    /// # Panics
    ///
    /// As for [`sum_with`](Self::sum_with).
    #[inline(always)]
    fn weighted_sum(
        &self,
        weights: &[T],
        term: impl Fn(Self::Lanes, Self::Lanes) -> Self::Lanes,
    ) -> Self::Lanes {
        self.sum_with(
            weights,
            #[inline(always)]
            |a, b, weight| term(a, b) * weight,
        )
    }

    /// The maximum of the terms.
    #[inline(always)]
    fn max(&self, term: impl Fn(Self::Lanes, Self::Lanes) -> Self::Lanes) -> Self::Lanes {
        self.reduce_terms(&BinaryTerms::<_, false>(term))
    }
}
