//! The nodes that pass the prefilter for a block of queries, and their ranking.
//!
//! Candidates are ranked first by their estimates. Those whose order is ambiguous are then scored
//! exactly and reranked. Both steps use [`simd_ranking`] for `k <= 64`, and [`scalar_ranking`] for
//! a larger `k` and for scores that are tied or nearly so.

mod ambiguity;
mod buffer;
mod results;
mod scalar_ranking;
mod simd_ranking;

pub(super) use ambiguity::AmbiguousRange;
use buffer::PADDING_LEN;
pub(super) use buffer::{CandidateAppender, CandidateBuffer, MAX_ESTIMATE, score_to_estimate};
use results::EstimateRanking;
pub(super) use results::TopKRows;
use scalar_ranking::SortKey;

use super::space::PruningThreshold;
use crate::base::{Error, Float};
use crate::data::Rows;
use crate::distance::{BLOCK_ROWS, Codebook, WorkItem, work_item};
use crate::kernel::{set_bits, simd};
use crate::memory::{ALIGNMENT, Arena, ItemSize, ScratchReq};

/// The list's maximum capacity beyond one candidate per node. It lets most blocks fit in one pass.
const MAX_EXTRA_CAPACITY: usize = 128 * BLOCK_ROWS;

/// Every workspace has memory for this many candidates per node. Correctness requires one.
const RESERVED_CANDIDATES_PER_NODE: usize = 3;

/// The padding, and a capacity of one candidate per row.
const MIN_EXTRA_SLOTS: usize = PADDING_LEN + BLOCK_ROWS;

/// A work item, an estimate and a score.
const CANDIDATE_SIZE: ItemSize = ItemSize { bytes: 8, scalars: 1 };
const CANDIDATE_SLICE_COUNT: usize = 3;

pub(super) const CANDIDATE_LIST_SCRATCH: ScratchReq = ScratchReq {
    per_node: CANDIDATE_SIZE
        .times(RESERVED_CANDIDATES_PER_NODE)
        .plus(ItemSize::bytes(size_of::<SortKey>())),
    ..ScratchReq::slices(1 + CANDIDATE_SLICE_COUNT)
        .plus_fixed(CANDIDATE_SIZE.times(MIN_EXTRA_SLOTS))
        .plus_fixed(ItemSize::bytes(size_of::<SortKey>() * PADDING_LEN))
};

/// The candidates of a block, with the storage to score and sort them.
pub(super) struct CandidateList<'a, T> {
    pub buffer: CandidateBuffer<'a>,
    /// The exact score of each candidate in `buffer`, after [`Self::compute_scores`].
    scores: &'a mut [T],
    /// Scratch for sorting one row.
    sort_keys: &'a mut [SortKey],
}

impl<'a, T: Float> CandidateList<'a, T> {
    /// The capacity grows into the unused part of `arena`, so this must be its last allocation.
    pub(super) fn new(node_count: usize, arena: &mut Arena<'a>) -> Result<Self, Error> {
        let sort_keys = arena.take(node_count + PADDING_LEN)?;
        let available_bytes = arena.len().saturating_sub(CANDIDATE_SLICE_COUNT * ALIGNMENT);
        let slot_bytes = CANDIDATE_SIZE.bytes + CANDIDATE_SIZE.scalars * size_of::<T>();
        let min_slot_count = node_count + MIN_EXTRA_SLOTS;
        let max_slot_count = min_slot_count + MAX_EXTRA_CAPACITY;
        let slot_count = (available_bytes / slot_bytes).clamp(min_slot_count, max_slot_count);
        Ok(Self {
            buffer: CandidateBuffer::new(slot_count, arena)?,
            scores: arena.take(slot_count)?,
            sort_keys,
        })
    }

    /// Computes the exact score of every candidate against its query in `rows`.
    pub(super) fn compute_scores(&mut self, codebook: &Codebook<'_, T>, rows: Rows<'_, T>) {
        let items = &self.buffer.items[..self.buffer.len()];
        let feature_count = codebook.feature_count();
        if rows.present.is_none() {
            let operands = [rows.values, codebook.nodes];
            codebook.metric.score_pairs(feature_count, operands, items, self.scores);
            return;
        }
        for (score, &item) in self.scores.iter_mut().zip(items) {
            let query = rows.row(work_item::row(item), feature_count);
            *score = codebook.score(query.values, query.present, work_item::target(item));
        }
    }

    /// The candidates of `row` and their scores, after [`Self::compute_scores`].
    #[inline(always)]
    pub(super) fn scored_row(&self, row: usize) -> (&[WorkItem], &[T]) {
        let range = self.buffer.row_range(row);
        (&self.buffer.items[range.clone()], &self.scores[range])
    }

    /// Fills the unresolved ranks of each row that has candidates, in order of exact score. It
    /// overwrites the estimates.
    pub(super) fn rank_by_scores(&mut self, top_k: &mut TopKRows<'_>) {
        if top_k.k == 1 {
            for row in set_bits(self.buffer.mask_rows_with_at_least(1)) {
                self.select_bmu(row, &mut top_k.node_indices[row]);
            }
            return;
        }
        // Rank by scores rounded to `f32`, and sort at full precision only the rows that have ties.
        let scores = &self.scores[..self.buffer.len()];
        let pairs = self.buffer.estimates.iter_mut().zip(scores);
        simd!(|_simd| for (estimate, &score) in pairs {
            *estimate = score_to_estimate(score);
        });
        for row in set_bits(self.rank_by_estimates(top_k, None).ambiguous_mask) {
            let range = self.buffer.row_range(row);
            let output = top_k.unresolved_mut(row, range.len());
            let items = &self.buffer.items[range.clone()];
            let scores = &self.scores[range];
            let lowest = scalar_ranking::select_lowest(self.sort_keys, items, scores, output.len());
            scalar_ranking::write_node_indices(lowest, output);
        }
    }

    /// Sets `bmu` to the candidate of `row` with the minimum score, and the lowest index on a tie.
    #[inline(always)]
    fn select_bmu(&self, row: usize, bmu: &mut u32) {
        let (items, scores) = self.scored_row(row);
        let min_score =
            scores.iter().fold(T::infinity(), |min, &score| if score < min { score } else { min });
        // Within a row, work items order as their node indices do.
        let tied_items = scores.iter().zip(items).map(|(&score, &item)| {
            core::hint::select_unpredictable(score == min_score, item, WorkItem::MAX)
        });
        if let Some(item) = tied_items.min() {
            *bmu = work_item::target(item) as u32;
        }
    }

    /// Ranks each row that has candidates by their estimates.
    ///
    /// Two candidates are ambiguous if one is within the `pruning` threshold of the other. If
    /// `pruning` is `None`, they are ambiguous only if their estimates may be equal.
    pub(super) fn rank_by_estimates(
        &mut self,
        top_k: &mut TopKRows<'_>,
        pruning: Option<PruningThreshold<'_>>,
    ) -> EstimateRanking {
        let mut ranking = EstimateRanking::INITIAL;
        if top_k.k <= simd_ranking::MAX_K {
            simd_ranking::rank_rows(&self.buffer, top_k, pruning, &mut ranking);
            return ranking;
        }
        // For `k > simd_ranking::MAX_K`, every row is treated as ambiguous.
        ranking.ambiguous_mask = self.buffer.mask_rows_with_at_least(1);
        for row in set_bits(ranking.ambiguous_mask) {
            let (items, estimates) = self.buffer.row(row);
            let lowest = scalar_ranking::select_lowest(self.sort_keys, items, estimates, top_k.k);
            scalar_ranking::write_node_indices(lowest, top_k.unresolved_mut(row, items.len()));
            let kth_estimate = scalar_ranking::decode_estimate(lowest[top_k.k - 1]);
            ranking.kth_estimates[row] = kth_estimate;
            if let Some(PruningThreshold { error_bound, squared_norms }) = pruning {
                let absolute_error = error_bound.absolute_error(squared_norms[row]);
                ranking.max_ambiguous[row] = error_bound.upper_bound(kth_estimate, absolute_error);
            }
        }
        ranking
    }
}
