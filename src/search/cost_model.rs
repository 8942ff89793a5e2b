//! A linear cost model that converts operation counts to CPU cycles.
//!
//! Counts replace timing because there is no clock without `std`, and because they make strategy
//! selection deterministic. The constants are cycles of a Zen 3 core, fitted to profiles of
//! `benches/workloads.rs`. They affect only speed, never results.

use super::quantized::TILE_SIZE;
use super::stats::SearchStats;
use super::strategy::Strategy;
use super::tree::{self, LEAF_SIZE};
use crate::distance::BLOCK_ROWS;
use crate::kernel::{LANES, register_lanes, wide_simd};

/// One exact score.
const SCORE_CYCLES: f32 = 18.0;
const SCORE_CYCLES_PER_FEATURE: f32 = 0.17;
/// One node of a linear scan, apart from its features.
const SCAN_CYCLES_PER_NODE: f32 = 0.7;
/// The top-k insertions of a linear scan.
const INSERTION_CYCLES_PER_RANK: f32 = 80.0;
/// One visit to a leaf's 16 nodes or an inner node's eight boxes, including storing the survivors.
const VISIT_CYCLES: f32 = 12.0;
const VISIT_CYCLES_PER_DIM: f32 = 1.6;
/// One tile of the quantized codebook, with registers of eight lanes.
const TILE_CYCLES: f32 = 6.0;
const TILE_CYCLES_PER_DIM_PAIR: f32 = 1.35;
/// The latency of a single query, whose stages cannot overlap with those of other queries.
const SINGLE_QUERY_CYCLES: f32 = 170.0;
/// The slowdown of a quantized scan for a single query, which is limited by loading the codes.
const SINGLE_QUERY_TILE_FACTOR: f32 = 1.6;
/// The overhead of a block, however few rows it has.
const BLOCK_CYCLES: f32 = 700.0;
/// The overhead of each row.
const ROW_CYCLES: f32 = 45.0;
const NORMALIZE_CYCLES_PER_FEATURE: f32 = 0.4;
/// The extra passes that each row needs under PCA.
const PCA_ROW_CYCLES: f32 = 120.0;
/// One multiply-add of a PCA projection.
const PCA_CYCLES_PER_PRODUCT: f32 = 0.08;
/// Fitting one principal axis takes about as long as projecting this many vectors.
const PCA_FIT_PROJECTIONS_PER_AXIS: f32 = 16.0;
/// Collecting and ranking one candidate.
const CANDIDATE_CYCLES: f32 = 5.0;
/// One node at one level of the k-d partition.
const PARTITION_CYCLES_PER_LEVEL: f32 = 20.0;
/// Storing one node in a tile.
const STORE_CYCLES_PER_DIM: f32 = 1.5;
/// Setting up an index, apart from the cost of each node.
const INDEX_SETUP_CYCLES: f32 = 5000.0;
/// An index is considered only if linear scans would cost this many times as much as building it.
/// That bounds the loss when it turns out not to prune.
const MIN_SCAN_TO_BUILD_RATIO: f32 = 4.0;
/// The number of leaves that a tree search for one BMU visits in the best case.
const BEST_CASE_LEAF_COUNT: usize = 3;

/// The size of a search problem, from which its costs are estimated.
#[derive(Clone, Copy)]
pub(super) struct CostModel {
    pub node_count: usize,
    pub feature_count: usize,
    pub k: usize,
    /// Whether queries arrive one at a time, so that each must load the nodes again.
    pub is_single_query: bool,
}

impl CostModel {
    /// Whether `row_count` linear scans cost enough to justify trying an index.
    #[inline]
    pub(super) fn should_use_index(self, row_count: usize) -> bool {
        #[cfg(all(test, feature = "std"))]
        if super::strategy::FORCED.get().is_some() {
            return true;
        }
        let node_cycles = ROW_CYCLES + STORE_CYCLES_PER_DIM / 2.0 * self.feature_count as f32;
        let build_cycles = INDEX_SETUP_CYCLES + self.node_count as f32 * node_cycles;
        row_count as f32 * (self.estimate_scan_cycles() - ROW_CYCLES)
            >= MIN_SCAN_TO_BUILD_RATIO * build_cycles
    }

    /// The total cost of the operations in `stats`.
    pub(super) fn estimate_search_cycles(self, strategy: Strategy, stats: SearchStats) -> f32 {
        let pca_dim = self.pca_dim(strategy);
        let dim = pca_dim.unwrap_or(self.feature_count) as f32;
        let mut row_cycles = ROW_CYCLES + self.estimate_transform_cycles(strategy);
        if pca_dim.is_some() {
            row_cycles += PCA_ROW_CYCLES;
        }
        if self.is_single_query && !self.scans_all_leaves(strategy) {
            row_cycles += SINGLE_QUERY_CYCLES;
        }
        match strategy {
            Strategy::Scan => return stats.row_count as f32 * self.estimate_scan_cycles(),
            Strategy::Tree | Strategy::PcaTree => {}
            Strategy::Quantized | Strategy::PcaQuantized => {
                let speedup = wide_simd!(|simd| register_lanes(simd)) as f32 / LANES as f32;
                let tile_cycles = TILE_CYCLES + TILE_CYCLES_PER_DIM_PAIR / speedup * dim / 2.0;
                let slowdown = if self.is_single_query { SINGLE_QUERY_TILE_FACTOR } else { 1.0 };
                let tile_count = self.node_count.div_ceil(TILE_SIZE);
                row_cycles += slowdown * tile_count as f32 * tile_cycles;
            }
        }
        let visit_count = stats.inner_node_count + stats.leaf_count;
        let score_cycles = SCORE_CYCLES + SCORE_CYCLES_PER_FEATURE * self.feature_count as f32;
        stats.row_count as f32 * row_cycles
            + visit_count as f32 * (VISIT_CYCLES + VISIT_CYCLES_PER_DIM * dim)
            + stats.tile_count as f32 * VISIT_CYCLES
            + stats.candidate_count as f32 * CANDIDATE_CYCLES
            + stats.rerank_count as f32 * score_cycles
            + stats.scan_fallback_count as f32 * self.estimate_scan_cycles()
            + stats.block_fallback_count as f32 * BLOCK_CYCLES
    }

    /// The cost of one row, on the data that `strategy` prunes best.
    pub(super) fn estimate_best_case_cycles(self, strategy: Strategy) -> f32 {
        let candidate_count = 3 * (self.k - 1);
        let mut stats = SearchStats { row_count: 1, candidate_count, ..SearchStats::default() };
        if self.scans_all_leaves(strategy) {
            stats.leaf_count = self.node_count.div_ceil(LEAF_SIZE);
        } else if matches!(strategy, Strategy::Tree | Strategy::PcaTree) {
            stats.inner_node_count = 2 * tree::count_levels(self.node_count) + 1;
            stats.leaf_count = BEST_CASE_LEAF_COUNT + 4 * self.k / LEAF_SIZE;
        }
        if self.pca_dim(strategy).is_some() {
            // PCA always needs reranking, so it has no fast path for single queries.
            stats.rerank_count = 2 * self.k + 1;
            if self.is_single_query {
                stats.block_fallback_count = 1;
            }
        }
        self.estimate_search_cycles(strategy, stats)
    }

    /// The cost of building the index of `strategy`.
    pub(super) fn estimate_build_cycles(self, strategy: Strategy) -> f32 {
        let pca_dim = self.pca_dim(strategy);
        let transform_cycles = self.estimate_transform_cycles(strategy);
        let store_cycles = STORE_CYCLES_PER_DIM * pca_dim.unwrap_or(self.feature_count) as f32;
        let node_cycles = match strategy {
            Strategy::Scan => return 0.0,
            Strategy::Tree | Strategy::PcaTree => {
                let partition_depth = self.node_count.div_ceil(LEAF_SIZE).ilog2();
                store_cycles + PARTITION_CYCLES_PER_LEVEL * partition_depth as f32
            }
            Strategy::Quantized | Strategy::PcaQuantized => ROW_CYCLES + store_cycles / 2.0,
        };
        let fit_vector_count =
            PCA_FIT_PROJECTIONS_PER_AXIS * pca_dim.unwrap_or(0) as f32 + BLOCK_ROWS as f32;
        fit_vector_count * transform_cycles
            + self.node_count as f32 * (transform_cycles + node_cycles)
    }

    /// The cost of one linear scan.
    #[inline]
    fn estimate_scan_cycles(self) -> f32 {
        let node_cycles =
            SCAN_CYCLES_PER_NODE + SCORE_CYCLES_PER_FEATURE * self.feature_count as f32;
        let top_k_cycles =
            if self.k == 1 { 0.0 } else { INSERTION_CYCLES_PER_RANK * self.k as f32 };
        let latency_cycles = if self.is_single_query { SINGLE_QUERY_CYCLES / 2.0 } else { 0.0 };
        ROW_CYCLES + latency_cycles + top_k_cycles + self.node_count as f32 * node_cycles
    }

    /// The cost of transforming one query or node to the index space of `strategy`.
    fn estimate_transform_cycles(self, strategy: Strategy) -> f32 {
        let pca_dim = self.pca_dim(strategy).unwrap_or(0) as f32;
        let feature_cycles = NORMALIZE_CYCLES_PER_FEATURE + PCA_CYCLES_PER_PRODUCT * pca_dim;
        self.feature_count as f32 * feature_cycles + 2.0 * pca_dim
    }

    fn scans_all_leaves(self, strategy: Strategy) -> bool {
        self.is_single_query
            && strategy == Strategy::Tree
            && tree::should_scan_all_leaves(self.node_count, self.feature_count)
    }

    fn pca_dim(self, strategy: Strategy) -> Option<usize> {
        strategy.pca_dim(self.node_count, self.feature_count)
    }
}
