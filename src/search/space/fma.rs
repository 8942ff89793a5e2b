//! Dot products and squared distances by fused multiply-add (FMA).
//!
//! Their rounding depends on the processor, so they may be used for estimates but never for scores.
//! All vectors in a call must have the same length, which must be a multiple of eight.

use core::ops::Add;

use fearless_simd::prelude::*;

use crate::distance::reduction;
use crate::kernel::{LANES, Vec8, simd};

/// The dot product of each of eight pairs of vectors.
#[inline(always)]
pub(crate) fn compute_dot_products<S: Simd>(simd: S, pairs: [[&[f32]; 2]; LANES]) -> Vec8<f32, S> {
    sum_products(
        simd,
        pairs,
        #[inline(always)]
        |a, b| [a, b],
    )
}

/// The squared Euclidean distance of each of eight pairs of vectors.
#[inline(always)]
pub(crate) fn compute_squared_distances<S: Simd>(
    simd: S,
    pairs: [[&[f32]; 2]; LANES],
) -> Vec8<f32, S> {
    sum_products(
        simd,
        pairs,
        #[inline(always)]
        |a, b| [a - b; 2],
    )
}

/// Multiplies the first `output.len()` rows of the row-major `matrix` by `vector`. `output.len()`
/// must be a multiple of eight.
pub(super) fn multiply_matrix_vector(matrix: &[f32], vector: &[f32], output: &mut [f32]) {
    simd!(|simd| {
        for (chunk, output) in output.as_chunks_mut().0.iter_mut().enumerate() {
            let pairs = reduction::pair_with_rows(vector, matrix, chunk * LANES);
            *output = compute_dot_products(simd, pairs).to_array();
        }
    });
}

/// For each pair of vectors, sums the products of the two factors that `get_factors` derives from
/// their elements.
#[inline(always)]
fn sum_products<S: Simd>(
    simd: S,
    pairs: [[&[f32]; 2]; LANES],
    get_factors: impl Fn(Vec8<f32, S>, Vec8<f32, S>) -> [Vec8<f32, S>; 2],
) -> Vec8<f32, S> {
    let mut sums = [Vec8::splat(simd, 0.0); LANES];
    for chunk in 0..pairs[0][0].len() / LANES {
        for (sum, [a, b]) in sums.iter_mut().zip(pairs) {
            let a = &a.as_chunks().0[chunk];
            let b = &b.as_chunks().0[chunk];
            let [left, right] = get_factors(Vec8::new(simd, a), Vec8::new(simd, b));
            sum.0 = left.0.mul_add(right.0, sum.0);
        }
    }
    Vec8::transpose_reduce(&sums, Add::add)
}
