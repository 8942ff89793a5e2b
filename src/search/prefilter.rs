//! The interface that the tree and the quantized codebook implement for a block of queries.

use super::block::{BlockOutcome, PerRow, RowMask};
use super::candidates::CandidateBuffer;
use super::space::PruningThreshold;
use super::stats::SearchStats;

/// Estimates the distances from one block of queries to the nodes, and selects candidates by them.
pub(super) trait Prefilter {
    /// Finds each row's minimum estimate. Writes its node to `bmus`, and the threshold that
    /// `pruning` derives from it to `thresholds`.
    ///
    /// Returns the ambiguous rows: those that may have a second node within their threshold. Their
    /// entry in `bmus` is only some node within the threshold.
    fn find_min_estimates(
        &mut self,
        pruning: PruningThreshold<'_>,
        bmus: &mut [u32],
        thresholds: &mut PerRow,
        stats: &mut SearchStats,
    ) -> RowMask;

    /// Appends the estimates of at least `k` distinct, probably near nodes for each row. The `k`-th
    /// lowest of them gives an initial threshold. The node indices need not be valid.
    fn collect_seeds(
        &mut self,
        k: usize,
        candidates: &mut CandidateBuffer<'_>,
        stats: &mut SearchStats,
    );

    /// Appends every node whose estimate is at most its row's threshold. Stops at the first row
    /// that does not fit in `candidates`.
    fn collect_candidates(
        &mut self,
        thresholds: &PerRow,
        candidates: &mut CandidateBuffer<'_>,
        stats: &mut SearchStats,
    ) -> BlockOutcome;
}
