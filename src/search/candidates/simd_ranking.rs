//! Ranks the candidates of eight rows at once by sorting networks, with one row in each SIMD lane.
//!
//! A candidate's key is the bits of its estimate, with the low bits replaced by its index within
//! its row. Non-negative floats order as their bits do, so sorting the keys as integers sorts both.
//! The lost precision is covered by setting the index bits wherever an upper bound is needed.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::ambiguity::AmbiguousRange;
use super::buffer::CandidateBuffer;
use super::results::{EstimateRanking, TopKRows};
use crate::distance::{BLOCK_ROWS, work_item};
use crate::kernel::{LANES, Vec8, set_bits, simd};
use crate::search::block::RowMask;
use crate::search::sorting_network::{self, EMPTY_KEY, RUN_LEN};
use crate::search::space::PruningThreshold;

/// Above this `k`, nearly every row has an ambiguous pair, and needs a scalar sort anyway.
pub(super) const MAX_K: usize = 4 * RUN_LEN;

/// Implements [`CandidateList::rank_by_estimates`](super::CandidateList::rank_by_estimates) for
/// `k <= MAX_K`.
pub(super) fn rank_rows(
    candidates: &CandidateBuffer<'_>,
    top_k: &mut TopKRows<'_>,
    pruning: Option<PruningThreshold<'_>>,
    ranking: &mut EstimateRanking,
) {
    simd!(|simd| {
        let mut sort_buffer = [i32x8::splat(simd, EMPTY_KEY); MAX_K + 1];
        let mut pending_mask = candidates.mask_rows_with_at_least(1);
        while pending_mask != 0 {
            let group = CandidateGroup::take_rows(simd, candidates, &mut pending_mask);
            let k = top_k.k.min(group.max_len);
            let sorted_keys = sorting_network::select_lowest(
                group.max_len,
                k,
                &mut sort_buffer,
                #[inline(always)]
                |offset| group.load_keys(offset),
            );
            // There are `k + 1` sorted keys.
            let kth_keys = sorted_keys[sorted_keys.len() - 2];
            let kth_estimates: f32x8<_> = (kth_keys | group.index_mask).bitcast();
            for (&row, estimate) in group.rows().iter().zip(kth_estimates.to_array()) {
                ranking.kth_estimates[row % BLOCK_ROWS] = estimate;
            }
            if !top_k.node_indices.is_empty() {
                group.write_node_indices(candidates, sorted_keys, top_k);
                group.find_ambiguous_ranges(sorted_keys, pruning, ranking);
            }
        }
    });
}

/// The candidates of up to eight rows, with one row per lane.
struct CandidateGroup<'a, S: Simd> {
    /// The estimates of the whole block, followed by `LANES` values of padding.
    estimates: &'a [f32],
    /// The row in each of the first `row_count` lanes. The other lanes have no candidates.
    rows: [usize; LANES],
    row_count: usize,
    /// Each lane's offset in `estimates`.
    starts: [usize; LANES],
    /// Each lane's number of candidates.
    lens: i32x8<S>,
    max_len: usize,
    /// The low bits of a key, which hold the candidate's index within its row.
    index_mask: i32x8<S>,
}

impl<'a, S: Simd> CandidateGroup<'a, S> {
    /// Removes up to eight rows from `pending_mask`, and groups them.
    #[inline(always)]
    fn take_rows(simd: S, candidates: &'a CandidateBuffer<'_>, pending_mask: &mut RowMask) -> Self {
        let mut rows = [0; LANES];
        let mut starts = [0; LANES];
        let mut lens = [0; LANES];
        let mut row_count = 0;
        let mut max_len = 0;
        for (lane, row) in (0..LANES).zip(set_bits(*pending_mask)) {
            let range = candidates.row_range(row);
            let len = range.end - range.start;
            rows[lane] = row;
            starts[lane] = range.start;
            lens[lane] = len as i32;
            *pending_mask &= !(1 << row);
            row_count = lane + 1;
            max_len = max_len.max(len);
        }
        let index_mask = i32x8::splat(simd, max_len.next_power_of_two() as i32 - 1);
        let estimates = &candidates.estimates[..candidates.len() + LANES];
        let lens = i32x8::load_array(simd, lens);
        Self { estimates, rows, row_count, starts, lens, max_len, index_mask }
    }

    #[inline(always)]
    fn rows(&self) -> &[usize] {
        &self.rows[..self.row_count]
    }

    /// The keys of each row's candidates `offset..offset + 8`, padded with [`EMPTY_KEY`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load_keys(&self, offset: usize) -> [i32x8<S>; LANES] {
        let simd = self.lens.token();
        let mut rows = [Vec8::splat(simd, 0.0); LANES];
        let max_start = self.estimates.len().checked_sub(LANES).expect("`estimates` is padded");
        for (row, start) in rows.iter_mut().zip(self.starts) {
            *row = Vec8::load(simd, self.estimates, (start + offset).min(max_start));
        }
        // The initial value is a placeholder.
        let mut keys = [self.lens; LANES];
        let mut index = i32x8::splat(simd, offset as i32);
        for (key, estimates) in keys.iter_mut().zip(Vec8::transpose(rows)) {
            let packed = (estimates.0.bitcast::<i32x8<S>>() & !self.index_mask) | index;
            *key = index.simd_lt(self.lens).select(packed, i32x8::splat(simd, EMPTY_KEY));
            index += 1;
        }
        keys
    }

    #[inline(always)]
    fn write_node_indices(
        &self,
        candidates: &CandidateBuffer<'_>,
        sorted_keys: &[i32x8<S>],
        top_k: &mut TopKRows<'_>,
    ) {
        let index_mask = self.index_mask[0];
        for (lane, &row) in self.rows().iter().enumerate() {
            let items = &candidates.items[candidates.row_range(row)];
            for (node, keys) in top_k.unresolved_mut(row, items.len()).iter_mut().zip(sorted_keys) {
                let index = keys.as_array()[lane] & index_mask;
                *node = work_item::target(items[index as usize]) as u32;
            }
        }
    }

    /// Records in `ranking` the rows whose `sorted_keys` have an ambiguous pair.
    #[inline(always)]
    fn find_ambiguous_ranges(
        &self,
        sorted_keys: &[i32x8<S>],
        pruning: Option<PruningThreshold<'_>>,
        ranking: &mut EstimateRanking,
    ) {
        let simd = self.lens.token();
        let mut absolute_errors = f32x8::splat(simd, 0.0);
        if let Some(pruning) = pruning {
            let mut squared_norms = f32x8::splat(simd, 0.0);
            for (lane, &row) in self.rows.iter().enumerate() {
                squared_norms[lane] = pruning.squared_norms[row % BLOCK_ROWS];
            }
            absolute_errors = pruning.error_bound.absolute_error_x8(squared_norms);
        }
        let range = AmbiguousRange::from_sorted_keys(
            sorted_keys,
            #[inline(always)]
            |key| {
                let mut threshold = key | self.index_mask;
                if let Some(PruningThreshold { error_bound, .. }) = pruning {
                    let estimates = threshold.bitcast();
                    threshold = error_bound.upper_bound_x8(estimates, absolute_errors).bitcast();
                }
                threshold | self.index_mask
            },
        );
        let min_estimates: f32x8<S> = (range.min_key & !self.index_mask).bitcast();
        let max_estimates: f32x8<S> = range.max_key.bitcast();
        for lane in set_bits(range.lane_mask) {
            let row = self.rows[lane] % BLOCK_ROWS;
            ranking.ambiguous_mask |= 1 << row;
            ranking.resolved_counts[row] = range.resolved_count[lane] as u8;
            ranking.min_ambiguous[row] = min_estimates[lane];
            ranking.max_ambiguous[row] = max_estimates[lane];
        }
    }
}
