//! The outputs of ranking: each row's top-k node indices, and which of its ranks are ambiguous.

use crate::distance::BLOCK_ROWS;
use crate::search::block::{PerRow, RowMask};

/// The output buffer for the `k` nearest nodes of each row.
pub(crate) struct TopKRows<'a> {
    /// `k` indices per row. It is empty if only [`EstimateRanking::kth_estimates`] is needed.
    pub node_indices: &'a mut [u32],
    pub k: usize,
    /// For each row, the number of leading ranks that are final. Their nodes are no longer
    /// candidates.
    pub resolved_counts: PerRow<u8>,
}

impl<'a> TopKRows<'a> {
    pub(crate) fn new(node_indices: &'a mut [u32], k: usize) -> Self {
        Self { node_indices, k, resolved_counts: [0; BLOCK_ROWS] }
    }

    /// The slots that the `candidate_count` candidates of `row` compete for: those after its
    /// resolved ranks, up to rank `k`. There are none if `node_indices` is empty.
    #[inline(always)]
    pub(crate) fn unresolved_mut(&mut self, row: usize, candidate_count: usize) -> &mut [u32] {
        let start_rank = usize::from(self.resolved_counts[row % BLOCK_ROWS]);
        let end_rank = self.k.min(start_rank + candidate_count);
        let slots = row * self.k + start_rank..row * self.k + end_rank;
        debug_assert!(self.node_indices.is_empty() || slots.end <= self.node_indices.len());
        self.node_indices.get_mut(slots).unwrap_or_default()
    }
}

/// What ranking by estimates determined about each row, besides the order.
pub(crate) struct EstimateRanking {
    /// An upper bound on the `k`-th lowest estimate.
    pub kth_estimates: PerRow,
    /// The rows in which two of the lowest `k + 1` estimates are ambiguous. The remaining fields
    /// apply only to these rows.
    pub ambiguous_mask: RowMask,
    /// The number of ranks before the first ambiguous one.
    pub resolved_counts: PerRow<u8>,
    /// The candidates with estimates in `min_ambiguous..=max_ambiguous` must be reranked.
    pub min_ambiguous: PerRow,
    pub max_ambiguous: PerRow,
}

impl EstimateRanking {
    /// No row is ambiguous. One that is marked so has all of its candidates reranked, unless its
    /// range is narrowed.
    pub(super) const INITIAL: Self = Self {
        kth_estimates: [0.0; BLOCK_ROWS],
        ambiguous_mask: 0,
        resolved_counts: [0; BLOCK_ROWS],
        min_ambiguous: [0.0; BLOCK_ROWS],
        max_ambiguous: [f32::INFINITY; BLOCK_ROWS],
    };
}
