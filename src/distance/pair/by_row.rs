//! The horizontal reduction: each pair of vectors is read eight features at a time, into one SIMD
//! accumulator. A transpose then reduces the accumulators of several pairs together.
//!
//! It follows the [reduction order](crate::distance::reduction), with one lane for each of the
//! eight partial results.

use fearless_simd::{Simd, SimdBase, SimdFloat};

use super::Pair;
use super::terms::{FeatureTerms, combine};
use crate::base::{Float, Lanes, Scalar};
use crate::kernel::{LANES, Vec8, inlined};

/// From this feature count on, a sum is limited by the throughput of the adders rather than by the
/// final horizontal reduction.
const MIN_ADDER_BOUND_DIM: usize = 256;

/// `N` pairs of rows, each of `dim >= LANES` features. Lane `i` of a result belongs to `rows[i]`.
#[derive(Clone, Copy)]
pub(crate) struct ByRow<'a, T, S, const N: usize> {
    pub simd: S,
    pub dim: usize,
    pub rows: [[&'a [T]; 2]; N],
}

impl<T: Float, S: Simd, const N: usize> Pair<T> for ByRow<'_, T, S, N> {
    type Lanes = Vec8<T, S>;

    #[inline(always)]
    fn reduce_terms(&self, terms: &impl FeatureTerms<T, Vec8<T, S>>) -> Vec8<T, S> {
        self.reduce(terms)
    }
}

impl<T: Float, S: Simd, const N: usize> ByRow<'_, T, S, N> {
    #[inline(always)]
    fn reduce<C: FeatureTerms<T, Vec8<T, S>>>(&self, terms: &C) -> Vec8<T, S> {
        let combine = combine::<T, Vec8<T, S>, C>;
        // Eight accumulators fit in the registers only if each takes a single register. Otherwise
        // the pairs are processed in two groups of four.
        let [low, high] = if const { N <= 4 } {
            [Vec8::transpose_reduce_halves(&self.accumulate::<N, C>(0, terms), combine); 2]
        } else if const { T::IS_F32 && S::f32s::LEN >= LANES } {
            return Vec8::transpose_reduce(&self.accumulate::<LANES, C>(0, terms), combine);
        } else {
            [
                Vec8::transpose_reduce_halves(&self.accumulate::<4, C>(0, terms), combine),
                Vec8::transpose_reduce_halves(&self.accumulate::<4, C>(4, terms), combine),
            ]
        };
        let [outer, inner] = low.cross_halves(high);
        combine(outer, inner)
    }

    /// The eight partial results of each of the `COUNT` pairs from `first_pair` on. Interleaving
    /// several pairs hides the latency of the accumulation.
    #[inline(always)]
    fn accumulate<const COUNT: usize, C: FeatureTerms<T, Vec8<T, S>>>(
        &self,
        first_pair: usize,
        terms: &C,
    ) -> [Vec8<T, S>; COUNT] {
        let Self { simd, dim, rows } = *self;
        let combine = combine::<T, Vec8<T, S>, C>;
        let term = inlined(
            #[inline(always)]
            |pair: usize, chunk: FeatureChunk| {
                let [a, b] = rows[(first_pair + pair) % N];
                terms.term(
                    Vec8::new(simd, chunk.slice_row(a)),
                    Vec8::new(simd, chunk.slice_row(b)),
                    #[inline(always)]
                    |parameters| Vec8::new(simd, chunk.slice_row(&parameters[..dim])),
                )
            },
        );
        let mut partials = [Vec8::splat(simd, T::zero()); COUNT];
        for (pair, partial) in partials.iter_mut().enumerate() {
            *partial = term(pair, FeatureChunk::Index(0));
        }
        if const { C::IS_SUM && COUNT == LANES && S::f32s::LEN >= LANES }
            && dim >= MIN_ADDER_BOUND_DIM
        {
            // Many x86 cores have separate adders and multipliers, and a distance needs twice as
            // many additions as products. The FMA `term * 1 + partial` is bit-identical to the
            // addition, so three of the eight pairs use it to run on an idle multiplier.
            let one = Vec8::splat(simd, core::hint::black_box(T::one())).0;
            for chunk in 1..dim / LANES {
                for (pair, partial) in partials.iter_mut().enumerate() {
                    let term = term(pair, FeatureChunk::Index(chunk));
                    *partial = match pair {
                        0 | 2 | 5 => Vec8(term.0.mul_add(one, partial.0)),
                        _ => *partial + term,
                    };
                }
            }
        } else {
            for chunk in 1..dim / LANES {
                for (pair, partial) in partials.iter_mut().enumerate() {
                    *partial = combine(*partial, term(pair, FeatureChunk::Index(chunk)));
                }
            }
        }
        if dim % LANES != 0 {
            // The last eight features overlap the previous chunk, and those lanes are skipped.
            let lane_indices = Vec8::iota(simd, 0);
            let overlap = lane_indices.constant(T::from_index(LANES - dim % LANES));
            for (pair, partial) in partials.iter_mut().enumerate() {
                let updated = combine(*partial, term(pair, FeatureChunk::Last));
                *partial = lane_indices.if_below(overlap, *partial, updated);
            }
        }
        partials
    }
}

/// Selects eight consecutive features of a row.
#[derive(Clone, Copy)]
pub(crate) enum FeatureChunk {
    /// The features from `8 * index` on.
    Index(usize),
    /// The last eight features.
    Last,
}

impl FeatureChunk {
    #[inline(always)]
    pub(crate) fn slice_row<T>(self, row: &[T]) -> &[T; LANES] {
        match self {
            Self::Index(index) => &row.as_chunks().0[index],
            Self::Last => &row[row.len() - LANES..].as_chunks().0[0],
        }
    }
}
