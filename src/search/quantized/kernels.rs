//! SIMD primitives on 16-bit codes, and on the keys that are computed from them.

use fearless_simd::{f32x8, i16x16, i16x32, i32x8, i32x16, prelude::*};

use super::{TILE_SIZE, TileColumn};
use crate::kernel::{LANES, inlined};
use crate::search::space::DIM_ALIGNMENT;
use crate::search::top2::Top2;

#[inline(always)]
pub(super) fn load_column<S: Simd>(simd: S, column: &TileColumn) -> i32x16<S> {
    i32x16::load_array_ref(simd, column)
}

/// In each 32-bit lane, the dot product of two pairs of `i16` values (x86's `pmaddwd`).
#[inline(always)]
pub(super) fn dot_pairs<S: Simd>(a: i32x16<S>, b: i32x16<S>) -> i32x16<S> {
    a.bitcast::<i16x32<S>>().pairwise_dot_product(b.bitcast::<i16x32<S>>())
}

/// Quantizes `vector`, whose length is a multiple of [`DIM_ALIGNMENT`], to two features per element
/// of `code`. Returns eight partial sums of the code's squared norm.
#[inline(always)]
pub(super) fn quantize_vector<S: Simd>(
    simd: S,
    vector: &[f32],
    scale: f32,
    code: &mut [i32],
) -> i32x8<S> {
    let mut squares = i32x8::splat(simd, 0);
    for chunk in 0..vector.len() / DIM_ALIGNMENT {
        let quantized =
            quantize_x16(simd, &vector[chunk * DIM_ALIGNMENT..][..DIM_ALIGNMENT], scale);
        quantized.bitcast::<i32x8<S>>().store_slice(&mut code[chunk * LANES..][..LANES]);
        squares += quantized.pairwise_dot_product(quantized);
    }
    squares
}

/// Multiplies 16 `values` by `scale`, and rounds them to the nearest `i16`.
#[inline(always)]
pub(super) fn quantize_x16<S: Simd>(simd: S, values: &[f32], scale: f32) -> i16x16<S> {
    // Adding 1.5 * 2^23 leaves the nearest integer in the low bits of the mantissa.
    const ROUNDING_BIAS: f32 = 12_582_912.0;
    let round_x8 = inlined(
        #[inline(always)]
        |offset: usize| {
            let values = f32x8::from_slice(simd, &values[offset..offset + LANES]);
            let biased = values.mul_add(scale, ROUNDING_BIAS);
            biased.bitcast::<i32x8<S>>() - ROUNDING_BIAS.to_bits().cast_signed()
        },
    );
    round_x8(0).saturating_narrow(round_x8(LANES))
}

/// Replaces the `node_mask` bits of each key with its node's index. Returns the minimum of the
/// results, and each lane's minimum without it.
#[inline(always)]
pub(super) fn find_top2_keys<S: Simd>(
    simd: S,
    keys: &[TileColumn],
    node_mask: i32,
) -> (i32, i32x8<S>) {
    let mut node_indices = i32x16::from_fn(simd, |lane| lane as i32);
    let mut top2 = Top2::empty(simd);
    for column in keys {
        let (low, high) = ((load_column(simd, column) & !node_mask) | node_indices).split();
        top2.merge(Top2::of_pair(low, high));
        node_indices += TILE_SIZE as i32;
    }
    top2.reduce()
}

/// Converts eight keys to estimates, with saturating addition. `half_norms` are those of the
/// queries, and `key_unit` is the change in an estimate per unit of a key.
#[inline(always)]
pub(super) fn keys_to_estimates<S: Simd>(
    keys: i32x8<S>,
    half_norms: i32x8<S>,
    key_unit: f32,
) -> f32x8<S> {
    let half_distances = (keys.min(i32::MAX - half_norms) + half_norms).max(0);
    half_distances.to_float::<f32x8<S>>() * key_unit
}
