//! SIMD lower bounds on the squared distances from a sample to eight prototypes, in O(dim) time.
//!
//! The squares are summed in the order that is fastest for vectors. An integer sum is exact in any
//! order. A float sum can differ from that of the scalar search, so it is reduced by a bound on the
//! rounding error.
//!
//! One implementation serves every scalar type: a `u32x8` holds either integers or `f32` bits.

use bytemuck::cast;
use fearless_simd::{f32x8, prelude::*, u32x8};

use super::weight::Weight;
use crate::distance::reduction;
use crate::kernel::{LANES, Vec8, inlined};

/// Covers the second-order terms of the error bound, and the rounding of applying it.
const EXTRA_EPSILONS: usize = 8;

/// For each of the `LANES` prototypes in `block`, the bits of a lower bound on its squared distance
/// from `sample`. `sample` must have at least `LANES` elements, and the bias of [`Weight::load_biased`].
#[inline(always)]
pub(super) fn compute_lower_bounds<T: Weight, S: Simd>(
    simd: S,
    sample: &[T::Reading],
    block: &[T::Stored],
) -> u32x8<S> {
    let dim = sample.len();
    let zero = u32x8::splat(simd, 0);
    let mut sums = [zero; LANES];
    let mut rows = [block; LANES];
    for (lane, row) in rows.iter_mut().enumerate() {
        *row = &block[lane * dim..][..dim];
    }
    let mut add_squares = inlined(
        #[inline(always)]
        |chunk: reduction::FeatureChunk, mask: u32x8<S>| {
            let values = u32x8::load_array(simd, chunk.slice_row(sample).map(cast));
            for (sum, row) in sums.iter_mut().zip(rows) {
                let squares = compute_squared_differences::<T, S>(values, chunk.slice_row(row));
                *sum = add_lanes::<T, S>(*sum, squares & mask);
            }
        },
    );
    for chunk_index in 0..dim / LANES {
        add_squares(reduction::FeatureChunk::Index(chunk_index), !zero);
    }
    if !dim.is_multiple_of(LANES) {
        // The last load overlaps the previous one, so mask the lanes that are already summed.
        let overlap = (LANES - dim % LANES) as u32;
        let is_new = u32x8::from_fn(simd, |lane| lane as u32).simd_ge(overlap);
        add_squares(reduction::FeatureChunk::Last, is_new.select(!zero, zero));
    }

    // Reduce each row's vector of partial sums to one lane of the result.
    let add_vectors = inlined(
        #[inline(always)]
        |a: Vec8<f32, S>, b: Vec8<f32, S>| {
            Vec8(add_lanes::<T, S>(a.0.bitcast(), b.0.bitcast()).bitcast())
        },
    );
    let mut vectors = [Vec8::splat(simd, 0.0); LANES];
    for (vector, sum) in vectors.iter_mut().zip(sums) {
        vector.0 = sum.bitcast();
    }
    let totals: u32x8<S> = Vec8::transpose_reduce(&vectors, add_vectors).0.bitcast();
    if !T::IS_FLOAT {
        return totals;
    }
    // The scalar search adds the same terms in another order. Each of the two sums is within `dim`
    // roundings of the exact one, and `EPSILON` is two roundings.
    let factor = 1.0 - (dim + EXTRA_EPSILONS) as f32 * f32::EPSILON;
    (totals.bitcast::<f32x8<S>>() * factor).bitcast()
}

#[inline(always)]
fn compute_squared_differences<T: Weight, S: Simd>(
    values: u32x8<S>,
    weights: &[T::Stored; LANES],
) -> u32x8<S> {
    let weights = u32x8::from_fn(values.token(), |lane| cast(T::load_biased(weights[lane])));
    if !T::IS_FLOAT {
        return (values - weights) * (values - weights);
    }
    let differences = values.bitcast::<f32x8<S>>() - weights.bitcast::<f32x8<S>>();
    (differences * differences).bitcast()
}

/// Adds lane by lane, as floats or as integers according to `T`.
#[inline(always)]
fn add_lanes<T: Weight, S: Simd>(a: u32x8<S>, b: u32x8<S>) -> u32x8<S> {
    if T::IS_FLOAT { (a.bitcast::<f32x8<S>>() + b.bitcast::<f32x8<S>>()).bitcast() } else { a + b }
}
