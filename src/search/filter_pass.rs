//! The filter-and-refine algorithm for one block of queries, independent of the prefilter.
//!
//! A score is the metric's exact value, and an estimate is the prefilter's `f32` approximation.
//! A few seed nodes give each row a threshold, and the prefilter collects every node whose estimate
//! is within it. The rest depends on the error bound:
//!
//! - If it is two-sided, an estimate limits the score from above and below, so the estimates order
//!   most candidates. Only ambiguous ones are reranked.
//! - If it is one-sided, as under PCA, a low estimate does not imply a low score. The threshold
//!   then comes from the seeds' exact scores, and every candidate is reranked.

use super::block::{ALL_ROWS, PerRow, RowMask, mask_first_rows};
use super::candidates::{CandidateList, TopKRows};
use super::prefilter::Prefilter;
use super::space::{ErrorBound, PruningThreshold};
use super::stats::SearchStats;
use crate::base::{Float, Scalar};
use crate::data::Rows;
use crate::distance::{BLOCK_ROWS, Codebook, work_item};
use crate::kernel::set_bits;

/// A threshold that rejects every node, since estimates are non-negative.
const REJECT_ALL: f32 = -1.0;

/// The result of ranking a block by estimates alone.
enum RankOutcome {
    /// The estimates determine every row's result.
    Complete,
    /// Some candidates need exact scores. In each row, `resolved_counts` ranks precede them.
    Ambiguous { resolved_counts: PerRow<u8> },
}

/// The state of one pass of a prefilter over a block of queries.
pub(super) struct FilterPass<'a, 'b, T> {
    pub codebook: &'a Codebook<'a, T>,
    pub rows: Rows<'a, T>,
    /// The number of leading rows that the pass covers. It decreases if `candidates` fills up.
    pub row_count: usize,
    pub prefilter: &'a mut dyn Prefilter,
    /// Relates the prefilter's estimates to exact scores.
    pub error_bound: &'a ErrorBound,
    /// The squared norm of each query in the index space.
    pub squared_norms: &'a PerRow,
    /// The rows that must fall back to a linear scan.
    pub fallback_mask: RowMask,
    pub candidates: &'a mut CandidateList<'b, T>,
    pub stats: &'a mut SearchStats,
}

impl<T: Float> FilterPass<'_, '_, T> {
    /// Writes the `k` nearest nodes of each row to `node_indices`, except for fallback rows.
    pub(super) fn find_top_k(&mut self, k: usize, node_indices: &mut [u32]) {
        let resolved_counts = if self.error_bound.is_two_sided {
            match self.rank_by_estimates(k, node_indices) {
                RankOutcome::Complete => return,
                RankOutcome::Ambiguous { resolved_counts } => resolved_counts,
            }
        } else {
            let thresholds = self.compute_thresholds_from_scores(k, node_indices);
            self.collect_candidates(&thresholds, ALL_ROWS, k);
            [0; BLOCK_ROWS]
        };
        self.compute_scores();
        let mut top_k = TopKRows::new(node_indices, k);
        top_k.resolved_counts = resolved_counts;
        self.candidates.rank_by_scores(&mut top_k);
    }

    /// Ranks every row by its estimates, and keeps only the ambiguous candidates.
    fn rank_by_estimates(&mut self, k: usize, node_indices: &mut [u32]) -> RankOutcome {
        let error_bound = &self.error_bound.compose_with_self();
        let row_count = self.row_count;
        let pruning = PruningThreshold { error_bound, squared_norms: self.squared_norms };
        if k == 1 {
            let min_nodes = &mut node_indices[..row_count];
            let mut thresholds = [0.0; BLOCK_ROWS];
            let ambiguous_mask =
                self.prefilter.find_min_estimates(pruning, min_nodes, &mut thresholds, self.stats);
            if ambiguous_mask & !self.fallback_mask == 0 {
                return RankOutcome::Complete;
            }
            self.collect_candidates(&thresholds, ambiguous_mask, k);
            return RankOutcome::Ambiguous { resolved_counts: [0; BLOCK_ROWS] };
        }
        let mut thresholds = self.find_kth_seed_estimates(k);
        pruning.apply_in_place(row_count, &mut thresholds);
        self.collect_candidates(&thresholds, ALL_ROWS, k);

        let mut top_k = TopKRows::new(node_indices, k);
        let ranking = self.candidates.rank_by_estimates(&mut top_k, Some(pruning));
        if ranking.ambiguous_mask == 0 {
            return RankOutcome::Complete;
        }
        self.candidates.buffer.retain(ranking.ambiguous_mask, |row| {
            ranking.min_ambiguous[row]..=ranking.max_ambiguous[row]
        });
        RankOutcome::Ambiguous { resolved_counts: ranking.resolved_counts }
    }

    /// For each row, a value that the estimates of at least `k` nodes do not exceed.
    fn find_kth_seed_estimates(&mut self, k: usize) -> PerRow {
        let buffer = &mut self.candidates.buffer;
        buffer.clear();
        self.prefilter.collect_seeds(k, buffer, self.stats);
        buffer.finish(self.row_count);
        self.stats.candidate_count += buffer.len();
        self.candidates.rank_by_estimates(&mut TopKRows::new(&mut [], k), None).kth_estimates
    }

    /// Derives each row's threshold from the exact scores of the `k` nodes with the lowest
    /// estimates. `node_indices` is used as scratch.
    fn compute_thresholds_from_scores(&mut self, k: usize, node_indices: &mut [u32]) -> PerRow {
        self.find_lowest_estimates(k, node_indices);

        let active_mask = !self.fallback_mask & mask_first_rows(self.row_count);
        let buffer = &mut self.candidates.buffer;
        buffer.clear();
        buffer.append(|appender| {
            for row in set_bits(active_mask) {
                for &node in &node_indices[row * k..][..k] {
                    appender.push(work_item::new(row, node as usize), 0.0);
                }
            }
        });
        buffer.finish(self.row_count);
        self.compute_scores();

        let mut thresholds = [0.0; BLOCK_ROWS];
        for (row, threshold) in thresholds[..self.row_count].iter_mut().enumerate() {
            let (_, scores) = self.candidates.scored_row(row);
            let max_score =
                scores.iter().fold(T::ZERO, |max, &score| if score > max { score } else { max });
            *threshold = self.error_bound.scale_score(max_score);
        }
        self.convert_scores_to_thresholds(&mut thresholds);
        thresholds
    }

    /// Writes the `k` nodes with the lowest estimates of each row, ignoring the error bound.
    fn find_lowest_estimates(&mut self, k: usize, node_indices: &mut [u32]) {
        if k == 1 {
            let pruning = PruningThreshold {
                error_bound: &ErrorBound::EXACT,
                squared_norms: &[0.0; BLOCK_ROWS],
            };
            let min_nodes = &mut node_indices[..self.row_count];
            self.prefilter.find_min_estimates(
                pruning,
                min_nodes,
                &mut [0.0; BLOCK_ROWS],
                self.stats,
            );
        } else {
            let thresholds = self.find_kth_seed_estimates(k);
            self.collect_candidates(&thresholds, ALL_ROWS, k);
            self.candidates.rank_by_estimates(&mut TopKRows::new(node_indices, k), None);
        }
    }

    /// Replaces each row's scaled score with the highest estimate that a node with that score can
    /// have.
    pub(super) fn convert_scores_to_thresholds(&self, scaled_scores: &mut PerRow) {
        let pruning =
            PruningThreshold { error_bound: self.error_bound, squared_norms: self.squared_norms };
        pruning.apply_in_place(self.row_count, scaled_scores);
    }

    /// Replaces the candidates with the nodes within the threshold of each row in `row_mask`.
    ///
    /// A row with fewer than `min_count` candidates falls back to a linear scan. That happens only
    /// if the metric violates its declared `Bounds`.
    pub(super) fn collect_candidates(
        &mut self,
        thresholds: &PerRow,
        row_mask: RowMask,
        min_count: usize,
    ) {
        let active_mask = row_mask & !self.fallback_mask & mask_first_rows(self.row_count);
        let mut active_thresholds = [REJECT_ALL; BLOCK_ROWS];
        for row in set_bits(active_mask) {
            active_thresholds[row] = thresholds[row];
        }

        let buffer = &mut self.candidates.buffer;
        buffer.clear();
        let outcome = self.prefilter.collect_candidates(&active_thresholds, buffer, self.stats);
        self.row_count = self.row_count.min(outcome.row_count);
        buffer.finish(self.row_count);
        self.stats.candidate_count += buffer.len();
        self.fallback_mask |= outcome.fallback_mask;

        let collected_mask = active_mask & !outcome.fallback_mask & mask_first_rows(self.row_count);
        let incomplete_mask = collected_mask & !buffer.mask_rows_with_at_least(min_count);
        if incomplete_mask != 0 {
            self.fallback_mask |= incomplete_mask;
            buffer.retain(!incomplete_mask, |_| 0.0..=f32::INFINITY);
        }
    }

    /// Computes the exact score of every candidate.
    pub(super) fn compute_scores(&mut self) {
        self.stats.rerank_count += self.candidates.buffer.len();
        self.candidates.compute_scores(self.codebook, self.rows);
    }
}
