//! Operation counters, from which the cost model estimates the running time of a search.

/// Counts of the operations whose number depends on the data.
#[derive(Clone, Copy, Default)]
pub(crate) struct SearchStats {
    /// Queries that were searched.
    pub row_count: usize,
    /// Visits to inner nodes of the tree.
    pub inner_node_count: usize,
    /// Visits to leaves of the tree.
    pub leaf_count: usize,
    /// Tiles of the quantized codebook that held a candidate.
    pub tile_count: usize,
    /// Candidates that the prefilter collected.
    pub candidate_count: usize,
    /// Candidates whose exact score was computed.
    pub rerank_count: usize,
    /// Queries that fell back to a linear scan.
    pub scan_fallback_count: usize,
    /// Single queries that were searched as a block of one row, and not by a fast path.
    pub block_fallback_count: usize,
}

impl SearchStats {
    pub(crate) fn merge(&mut self, other: Self) {
        self.row_count += other.row_count;
        self.inner_node_count += other.inner_node_count;
        self.leaf_count += other.leaf_count;
        self.tile_count += other.tile_count;
        self.candidate_count += other.candidate_count;
        self.rerank_count += other.rerank_count;
        self.scan_fallback_count += other.scan_fallback_count;
        self.block_fallback_count += other.block_fallback_count;
    }
}
