//! The vertical reduction: each lane holds a different pair of vectors, and features are read one
//! at a time. With a single lane, it is also the scalar implementation.
//!
//! It follows the [reduction order](crate::distance::reduction), with one accumulator for each of
//! the eight partial results.

use super::Pair;
use super::terms::{FeatureTerms, combine};
use crate::base::{Float, Lanes};
use crate::kernel::{LANES, TARGET_HAS_SIMD, inlined, unrolled};

/// Operands that are read one feature at a time. If `IS_LOW_DIM`, the feature count must be less
/// than eight, and the code for higher counts is omitted.
pub(crate) struct ByFeature<F, const IS_LOW_DIM: bool> {
    /// The feature count.
    pub dim: usize,
    /// Returns the two operands of a feature, given its index.
    pub operands: F,
}

impl<T: Float, L: Lanes<T>, F: Fn(usize) -> [L; 2], const IS_LOW_DIM: bool> Pair<T>
    for ByFeature<F, IS_LOW_DIM>
{
    type Lanes = L;

    #[inline(always)]
    fn reduce_terms(&self, terms: &impl FeatureTerms<T, L>) -> L {
        self.reduce(terms)
    }
}

impl<L, F: Fn(usize) -> [L; 2], const IS_LOW_DIM: bool> ByFeature<F, IS_LOW_DIM> {
    /// Without SIMD, the loops are unrolled explicitly, because firmware is optimized for size.
    /// There `dim` is a constant, so the conditions on it are folded away.
    #[inline(always)]
    fn reduce<T: Float, C: FeatureTerms<T, L>>(&self, terms: &C) -> L
    where
        L: Lanes<T>,
    {
        let dim = self.dim;
        let combine = combine::<T, L, C>;
        let term = inlined(
            #[inline(always)]
            |feature: usize| {
                let [a, b] = (self.operands)(feature);
                terms.term(
                    a,
                    b,
                    #[inline(always)]
                    |parameters| a.constant(parameters[feature]),
                )
            },
        );
        let first_term = term(0);
        if IS_LOW_DIM || dim < LANES {
            let mut total = first_term;
            if const { TARGET_HAS_SIMD } {
                for feature in 1..dim {
                    total = combine(total, term(feature));
                }
            } else {
                unrolled!(feature in [1, 2, 3, 4, 5, 6] => if feature < dim {
                    total = combine(total, term(feature));
                });
            }
            return total;
        }

        let mut partials =
            [first_term, term(1), term(2), term(3), term(4), term(5), term(6), term(7)];
        let mut accumulate_chunk = inlined(
            #[inline(always)]
            |chunk: usize| {
                unrolled!(index in [0, 1, 2, 3, 4, 5, 6, 7] => {
                    partials[index] = combine(partials[index], term(chunk * LANES + index));
                });
            },
        );
        if const { TARGET_HAS_SIMD } {
            for chunk in 1..dim / LANES {
                accumulate_chunk(chunk);
            }
        } else {
            unrolled!(chunk in [1, 2, 3] => if chunk < dim / LANES { accumulate_chunk(chunk) });
            for chunk in 4..dim / LANES {
                accumulate_chunk(chunk);
            }
        }
        // The remainder goes to the last `dim % LANES` partial results.
        unrolled!(index in [1, 2, 3, 4, 5, 6, 7] => if index >= LANES - dim % LANES {
            partials[index] = combine(partials[index], term(dim - LANES + index));
        });

        let [p0, p1, p2, p3, p4, p5, p6, p7] = partials;
        let low = combine(combine(p0, p2), combine(p1, p3));
        let high = combine(combine(p4, p6), combine(p5, p7));
        combine(low, high)
    }
}
