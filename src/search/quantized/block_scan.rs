//! The quantized scan for a block of queries, with one node in each SIMD lane.
//!
//! It first computes the key of every node for every row, as an integer matrix product. The
//! [`Prefilter`] methods then only compare stored keys.

use core::ops::Range;

use fearless_simd::{i32x8, i32x16, prelude::*};

use super::codebook::QuantizedCodebook;
use super::kernels::{keys_to_estimates, load_column, quantize_vector};
use super::scratch::QuantizedScratch;
use super::{TILE_SIZE, TileColumn};
use crate::distance::{BLOCK_ROWS, work_item};
use crate::kernel::{
    Column, LANES, Vec8, inlined, register_lanes, set_bits, simd, specialize, wide_simd,
};
use crate::search::block::{BlockOutcome, PerRow, RowMask, VectorBlock};
use crate::search::candidates::CandidateBuffer;
use crate::search::prefilter::Prefilter;
use crate::search::space::PruningThreshold;
use crate::search::stats::SearchStats;

/// The number of tiles that one bit mask covers.
const TILES_PER_MASK: usize = u32::BITS as usize;

/// The quantized codebook's [`Prefilter`] for one block of queries.
pub(crate) struct QuantizedScan<'a> {
    codebook: &'a QuantizedCodebook<'a>,
    /// For each row in turn, one column of keys per tile.
    keys: &'a [TileColumn],
    row_count: usize,
    /// Each query's `|code|² / 2`.
    half_norms: PerRow<i32>,
    /// The rows whose norms are too large to quantize.
    pub out_of_range_mask: RowMask,
}

impl<'a> QuantizedScan<'a> {
    /// Quantizes `queries`, and computes all of their keys.
    pub(crate) fn new(
        codebook: &'a QuantizedCodebook<'_>,
        scratch: QuantizedScratch<'a>,
        queries: VectorBlock<'_>,
        squared_norms: &PerRow,
    ) -> Self {
        let row_count = queries.row_count;
        let code_stride = queries.stride / 2;
        let tile_count = codebook.tile_count();
        let codes = &mut *scratch.query_codes;
        let keys = &mut *scratch.keys;
        let partial_sums = &mut *scratch.partial_sums;
        let mut half_norms = [0; BLOCK_ROWS];
        let norms = &mut half_norms;
        let out_of_range_mask = wide_simd!(|simd| {
            let mut out_of_range_mask = 0;
            let dim = queries.stride;
            specialize!(dim in [16, 32, 64] => {
                let rows = queries.values.chunks_exact(dim).zip(codes.chunks_exact_mut(dim / 2));
                let rows = rows.zip(&mut partial_sums[..row_count]);
                for (row, ((vector, code), squares)) in rows.enumerate() {
                    let is_in_range = codebook.is_in_range(squared_norms[row % BLOCK_ROWS]);
                    // An out-of-range query gets a zero code, which cannot overflow.
                    let scale = if is_in_range { codebook.scale } else { 0.0 };
                    let code = &mut code[..dim / 2];
                    *squares = quantize_vector(simd, &vector[..dim], scale, code).to_array();
                    out_of_range_mask |= u32::from(!is_in_range) << row;
                }
            });
            sum_lanes(simd, partial_sums, &mut norms[..row_count]);
            for norm in norms {
                *norm >>= 1;
            }

            // Use the largest groups of rows whose accumulators fit in the registers.
            let mut rows = 0..row_count;
            if register_lanes(simd) >= TILE_SIZE {
                rows = compute_group_keys::<8, _>(simd, codebook, codes, code_stride, keys, rows);
            }
            rows = compute_group_keys::<4, _>(simd, codebook, codes, code_stride, keys, rows);
            compute_group_keys::<1, _>(simd, codebook, codes, code_stride, keys, rows);

            if let Some(present) = queries.present {
                let rows = keys.chunks_exact_mut(tile_count).zip(present.chunks_exact(dim));
                for (row_keys, present) in rows.take(row_count) {
                    for (chunk, flags) in present.as_chunks().0.iter().enumerate() {
                        for lane in set_bits(Vec8::new(simd, flags).le_mask(0.0)) {
                            codebook.exclude_feature(simd, chunk * LANES + lane, row_keys);
                        }
                    }
                }
            }
            out_of_range_mask
        });
        Self { codebook, keys: scratch.keys, row_count, half_norms, out_of_range_mask }
    }
}

/// Sets each element of `totals` to the sum of the lanes of the corresponding column.
#[inline(always)]
fn sum_lanes<S: Simd>(simd: S, columns: &[Column<i32>], totals: &mut [i32]) {
    // `Vec8` transposes only floats, so the integers pass through it as bits.
    let add_as_integers = inlined(
        #[inline(always)]
        |a: Vec8<f32, S>, b: Vec8<f32, S>| {
            Vec8((a.0.bitcast::<i32x8<S>>() + b.0.bitcast::<i32x8<S>>()).bitcast())
        },
    );
    for (totals, columns) in totals.chunks_mut(LANES).zip(columns.as_chunks::<LANES>().0) {
        let mut vectors = [Vec8::splat(simd, 0.0); LANES];
        for (vector, column) in vectors.iter_mut().zip(columns) {
            *vector = Vec8::new(simd, bytemuck::must_cast_ref(column));
        }
        let sums = Vec8::transpose_reduce(&vectors, add_as_integers);
        let sums = sums.0.bitcast::<i32x8<S>>().to_array();
        if let Some(totals) = totals.as_mut_array() {
            *totals = sums;
        } else {
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = sum;
            }
        }
    }
}

/// Computes the keys of `rows` in groups of `N`. Returns the rows that are left over.
#[inline(always)]
fn compute_group_keys<const N: usize, S: Simd>(
    simd: S,
    codebook: &QuantizedCodebook<'_>,
    query_codes: &[i32],
    stride: usize,
    keys: &mut [TileColumn],
    mut rows: Range<usize>,
) -> Range<usize> {
    while rows.len() >= N {
        let group_codes = &query_codes[rows.start * stride..];
        let group_keys = &mut keys[rows.start * codebook.tile_count()..];
        codebook.compute_keys::<N, S>(simd, group_codes, stride, group_keys);
        rows.start += N;
    }
    rows
}

/// Each lane's minimum over the columns `0, step, 2 * step, ...` of `keys`.
#[inline(always)]
fn find_strided_minima<S: Simd>(simd: S, keys: &[TileColumn], step: usize) -> i32x16<S> {
    let mut minima = i32x16::splat(simd, i32::MAX);
    let mut tile = 0;
    while let Some(column) = keys.get(tile) {
        minima = minima.min(load_column(simd, column));
        tile += step;
    }
    minima
}

/// A bit for each of up to [`TILES_PER_MASK`] columns of `keys` that has a key below `end_key`.
/// Most have none, and skipping those by a mask avoids a mispredicted branch for each.
#[inline(always)]
fn mask_candidate_tiles<S: Simd>(simd: S, keys: &[TileColumn], end_key: i32x8<S>) -> u32 {
    let mut lane_masks = i32x8::splat(simd, 0);
    for column in keys.iter().rev() {
        let (low, high) = load_column(simd, column).split();
        // Shift left and set the low bit, without a branch: a true comparison is -1.
        lane_masks = lane_masks + lane_masks - low.min(high).simd_lt(end_key).to_vector();
    }
    lane_masks.to_array().into_iter().fold(0, |mask, lane_mask| mask | lane_mask).cast_unsigned()
}

impl Prefilter for QuantizedScan<'_> {
    fn find_min_estimates(
        &mut self,
        pruning: PruningThreshold<'_>,
        bmus: &mut [u32],
        thresholds: &mut PerRow,
        _stats: &mut SearchStats,
    ) -> RowMask {
        let codebook = self.codebook;
        let half_norms = &self.half_norms[..self.row_count];
        let rows = self.keys.chunks_exact(codebook.tile_count()).zip(half_norms);
        simd!(|simd| {
            let mut ambiguous_mask = 0;
            for (row, (keys, &half_norm)) in rows.enumerate() {
                let squared_norm = pruning.squared_norms[row];
                let candidate =
                    codebook.find_min_key(simd, keys, half_norm, squared_norm, pruning.error_bound);
                bmus[row] = candidate.node;
                thresholds[row] = candidate.threshold;
                ambiguous_mask |= u32::from(!candidate.is_unambiguous) << row;
            }
            ambiguous_mask
        })
    }

    /// Partitions the nodes into about `2 * k` interleaved groups. The seeds are the minimum
    /// estimate of each group, without its node index.
    fn collect_seeds(
        &mut self,
        k: usize,
        candidates: &mut CandidateBuffer<'_>,
        _stats: &mut SearchStats,
    ) {
        let tile_count = self.codebook.tile_count();
        let key_unit = self.codebook.key_unit();
        // The step is odd so that, if the grid's width is a power of two, vertical neighbors do not
        // fall into the same group.
        let step = ((2 * k).div_ceil(TILE_SIZE) | 1).min(tile_count);
        let half_norms = &self.half_norms[..self.row_count];
        let rows = self.keys.chunks_exact(tile_count).zip(half_norms).enumerate();
        simd!(|simd| candidates.append(
            #[inline(always)]
            |appender| for (row, (row_keys, &half_norm)) in rows {
                let items = i32x8::splat(simd, row as i32);
                let all_lanes = items.simd_gt(-1);
                let half_norm = i32x8::splat(simd, half_norm);
                for first_tile in 0..step {
                    let (low, high) =
                        find_strided_minima(simd, &row_keys[first_tile..], step).split();
                    for keys in [low, high] {
                        let estimates = keys_to_estimates(keys, half_norm, key_unit);
                        appender.push_masked(row, items, estimates, all_lanes);
                    }
                }
            }
        ));
    }

    fn collect_candidates(
        &mut self,
        thresholds: &PerRow,
        candidates: &mut CandidateBuffer<'_>,
        stats: &mut SearchStats,
    ) -> BlockOutcome {
        let codebook = self.codebook;
        let row_count = self.row_count;
        let half_norms = &self.half_norms;
        let keys = self.keys;
        let tile_count = codebook.tile_count();
        let key_unit = codebook.key_unit();
        simd!(|simd| candidates.append(
            #[inline(always)]
            |appender| {
                let mut fallback_mask = 0;
                let mut visited_count = 0;
                // Adding these to a work item gives the items of eight consecutive nodes.
                let item_offsets =
                    i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) * BLOCK_ROWS as i32;
                for (row, row_keys) in keys.chunks_exact(tile_count).take(row_count).enumerate() {
                    let threshold = thresholds[row % BLOCK_ROWS];
                    let half_norm = half_norms[row % BLOCK_ROWS];
                    if threshold < 0.0 {
                        continue;
                    }
                    if codebook.may_miss_omitted_node(threshold, half_norm) {
                        fallback_mask |= 1 << row;
                        continue;
                    }
                    let max_key = codebook.threshold_to_key(threshold, half_norm);
                    let end_key = i32x8::splat(simd, max_key + 1);
                    let half_norm = i32x8::splat(simd, half_norm);
                    for (chunk, chunk_keys) in row_keys.chunks(TILES_PER_MASK).enumerate() {
                        for bit in set_bits(mask_candidate_tiles(simd, chunk_keys, end_key)) {
                            visited_count += 1;
                            if appender.is_full() {
                                return BlockOutcome { row_count: row, fallback_mask };
                            }
                            let tile = chunk * TILES_PER_MASK + bit;
                            let (low, high) = load_column(simd, &row_keys[tile]).split();
                            for (keys, offset) in [(low, 0), (high, LANES)] {
                                let first_item = work_item::new(row, tile * TILE_SIZE + offset);
                                let items = item_offsets + first_item.cast_signed();
                                let estimates = keys_to_estimates(keys, half_norm, key_unit);
                                appender.push_masked(row, items, estimates, keys.simd_lt(end_key));
                            }
                        }
                    }
                }
                stats.tile_count += visited_count;
                BlockOutcome { row_count, fallback_mask }
            }
        ))
    }
}
