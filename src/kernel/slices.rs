//! Element-wise kernels and panic-free accessors for slices.
//!
//! No sum crosses lanes, so the results are bit-identical on every target.

use fearless_simd::prelude::*;

use super::{Column, LANES, Vec8, has_simd, precompiled, simd};
use crate::base::{Float, Lanes, Scalar};

/// [`all_within`], for a caller that already has a SIMD token.
#[inline(always)]
pub(crate) fn all_within_simd<T: Float, S: Simd>(simd: S, values: &[T], limit: T) -> bool {
    if values.len() < LANES {
        // `&` keeps the loop branch-free.
        return values.iter().fold(true, |is_within, value| is_within & (value.abs() <= limit));
    }
    let limit = Vec8::splat(simd, limit).0;
    // The last eight values cover the remainder that `as_chunks` omits.
    let mut is_within = Vec8::load(simd, values, values.len() - LANES).abs().0.simd_le(limit);
    for chunk in values.as_chunks().0 {
        is_within &= Vec8::new(simd, chunk).abs().0.simd_le(limit);
    }
    is_within.all_true()
}

/// Whether every value has a magnitude of at most `limit`. It is false if any value is NaN.
#[inline]
pub(crate) fn all_within<T: Float>(values: &[T], limit: T) -> bool {
    /// Up to this length, inline code is used instead of a call through SIMD dispatch.
    const MAX_INLINE_LEN: usize = 4 * LANES;

    if !has_simd() {
        // The comparison needs no FPU, and the chunks unroll the loop four times.
        let is_within = |value: &T| value.magnitude_bits() <= limit.magnitude_bits();
        let (chunks, remainder) = values.as_chunks::<4>();
        return chunks.iter().all(|chunk| chunk.iter().all(is_within))
            && remainder.iter().all(is_within);
    }
    if values.len() <= MAX_INLINE_LEN {
        // `&` keeps the loop branch-free.
        return values.iter().fold(true, |is_within, value| is_within & (value.abs() <= limit));
    }
    precompiled!(dispatch_all_within as fn(&[T], T) -> bool)(values, limit)
}

fn dispatch_all_within<T: Float>(values: &[T], limit: T) -> bool {
    simd!(|simd| all_within_simd(simd, values, limit))
}

/// The minimum of the flattened `scores`, and the index of its first occurrence. `scores` must not
/// be empty or contain NaN.
///
/// One pass locates the first group of columns that contains the minimum, and then only that group
/// is searched for its index.
#[inline(always)]
pub(crate) fn argmin<T: Float, S: Simd>(simd: S, scores: &[Column<T>]) -> (T, u32) {
    const GROUP_LEN: usize = 4;
    let zero = Vec8::splat(simd, T::ZERO);
    let infinity = Vec8::splat(simd, T::infinity());

    // Each lane tracks its minimum, and the start of the first group that contains it. The starts
    // are column indices, stored as floats.
    let mut lane_mins = infinity;
    let mut min_group_starts = zero;
    let mut group_start = zero;
    let (groups, remainder) = scores.as_chunks::<GROUP_LEN>();
    for [a, b, c, d] in groups {
        let group_min = Vec8::new(simd, a).fast_min(Vec8::new(simd, b));
        let group_min = group_min.fast_min(Vec8::new(simd, c).fast_min(Vec8::new(simd, d)));
        min_group_starts = group_min.if_below(lane_mins, group_start, min_group_starts);
        lane_mins = lane_mins.fast_min(group_min);
        group_start = group_start + T::from_index(GROUP_LEN);
    }
    let remainder_min =
        remainder.iter().fold(infinity, |min, column| min.fast_min(Vec8::new(simd, column)));
    min_group_starts = remainder_min.if_below(lane_mins, group_start, min_group_starts);
    lane_mins = lane_mins.fast_min(remainder_min);

    let min_score = lane_mins.reduce_min();
    let tied_group_starts =
        zero.constant(min_score).if_below(lane_mins, infinity, min_group_starts);
    let first_column = tied_group_starts.reduce_min().to_index();
    let mut min_mask = 0;
    for offset in 0..GROUP_LEN {
        // A partial last group repeats its last column.
        let column = Vec8::new(simd, &scores[(first_column + offset).min(scores.len() - 1)]);
        min_mask |= column.le_mask(min_score) << (offset * LANES);
    }
    (min_score, (first_column * LANES) as u32 + min_mask.trailing_zeros())
}

/// Copies `row` into lane `slot % 8` of tile `slot / 8`.
#[inline(always)]
pub(crate) fn store_in_tile<T: Copy>(tiles: &mut [Column<T>], slot: usize, row: &[T]) {
    let tile = &mut tiles[slot / LANES * row.len()..][..row.len()];
    for (column, &value) in tile.iter_mut().zip(row) {
        column[slot % LANES] = value;
    }
}

/// `sums += weight * values` (AXPY), over the length of the shorter slice.
#[inline]
pub(crate) fn add_scaled<T: Float>(sums: &mut [T], weight: T, values: &[T]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

/// Copies `source` to `out`, over the length of the shorter slice. It has no panic path.
#[inline(always)]
pub(crate) fn copy<T: Copy>(out: &mut [T], source: &[T]) {
    let len = out.len().min(source.len());
    if let (Some(out), Some(source)) = (out.get_mut(..len), source.get(..len)) {
        out.copy_from_slice(source);
    }
}

/// Row `index` of a row-major `table`, or `None` if `index` is out of bounds.
#[inline(always)]
pub(crate) fn get_row<T>(table: &[T], row_len: usize, index: usize) -> Option<&[T]> {
    table.get(index.wrapping_mul(row_len)..)?.get(..row_len)
}

/// The mutable version of [`get_row`].
#[inline(always)]
pub(crate) fn get_row_mut<T>(table: &mut [T], row_len: usize, index: usize) -> Option<&mut [T]> {
    table.get_mut(index.wrapping_mul(row_len)..)?.get_mut(..row_len)
}

/// Row `index` of a row-major `table`. `index` must be in bounds.
///
/// A release build returns an empty slice otherwise, so that firmware links no panic path.
#[inline(always)]
pub(crate) fn row<T>(table: &[T], row_len: usize, index: usize) -> &[T] {
    let row = get_row(table, row_len, index);
    debug_assert!(row.is_some(), "the row `index` is out of bounds of `table`");
    row.unwrap_or_default()
}

/// The mutable version of [`row`].
#[inline(always)]
pub(crate) fn row_mut<T>(table: &mut [T], row_len: usize, index: usize) -> &mut [T] {
    let row = get_row_mut(table, row_len, index);
    debug_assert!(row.is_some(), "the row `index` is out of bounds of `table`");
    row.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::vec;

    use super::*;

    fn dispatch_argmin<T: Float>(scores: &[T]) -> (T, u32) {
        simd!(|simd| argmin(simd, scores.as_chunks().0))
    }

    fn check_every_tie<T: Float>() {
        // These column counts cover zero to two whole groups, with and without a remainder.
        for column_count in [1, 3, 4, 5, 8, 11] {
            let len = column_count * LANES;
            for first in 0..len {
                for second in first..len {
                    let mut scores = vec![T::one(); len];
                    scores[first] = -T::one();
                    scores[second] = -T::one();
                    assert_eq!(dispatch_argmin(&scores), (-T::one(), first as u32));
                }
            }
        }
    }

    #[test]
    fn argmin_returns_the_first_of_two_equal_minima() {
        check_every_tie::<f32>();
        check_every_tie::<f64>();
    }

    #[test]
    fn argmin_returns_index_zero_if_every_score_is_infinite() {
        assert_eq!(dispatch_argmin(&[f32::INFINITY; 5 * LANES]), (f32::INFINITY, 0));
    }
}
