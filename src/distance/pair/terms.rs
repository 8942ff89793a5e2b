//! The per-feature terms of a score, and the operation that reduces them.
//!
//! Both are encoded in types, so that a kernel contains only the code that its metric uses.

use crate::base::Lanes;

/// A function that computes one term for each feature, on lanes of type `L`.
pub trait FeatureTerms<T, L> {
    /// Whether the terms are reduced by addition. Otherwise they are reduced by maximum.
    const IS_SUM: bool;

    /// The term for the operands `a` and `b`. `load` reads the features that the operands belong to
    /// from a slice that has one parameter per feature.
    fn term(&self, a: L, b: L, load: impl Fn(&[T]) -> L + Copy) -> L;
}

/// Combines two terms or partial results with the reduction operation of `C`.
#[inline(always)]
pub(super) fn combine<T, L: Lanes<T>, C: FeatureTerms<T, L>>(a: L, b: L) -> L {
    if C::IS_SUM { a + b } else { a.max(b) }
}

/// Terms that depend only on the two operands.
pub(super) struct BinaryTerms<F, const IS_SUM: bool>(pub F);

impl<T, L, F: Fn(L, L) -> L, const IS_SUM: bool> FeatureTerms<T, L> for BinaryTerms<F, IS_SUM> {
    const IS_SUM: bool = IS_SUM;

    #[inline(always)]
    fn term(&self, a: L, b: L, _: impl Fn(&[T]) -> L + Copy) -> L {
        self.0(a, b)
    }
}

/// Terms that also depend on a parameter of their feature, such as a weight or a period.
pub(super) struct ParameterizedTerms<'a, T, F> {
    pub term: F,
    pub parameters: &'a [T],
}

impl<T, L, F: Fn(L, L, L) -> L> FeatureTerms<T, L> for ParameterizedTerms<'_, T, F> {
    const IS_SUM: bool = true;

    #[inline(always)]
    fn term(&self, a: L, b: L, load: impl Fn(&[T]) -> L + Copy) -> L {
        (self.term)(a, b, load(self.parameters))
    }
}
