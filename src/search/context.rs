//! One thread's mutable search state.
//!
//! It splits a block of queries into passes that fit its scratch buffers, runs each pass with the
//! prefilter whose tables are built, and scans the rows that the prefilter cannot handle.

use super::block::{BlockOutcome, mask_first_rows};
use super::candidates::{CANDIDATE_LIST_SCRATCH, CandidateList, TopKRows};
use super::filter_pass::FilterPass;
use super::index_tables::IndexTables;
use super::prefilter::Prefilter;
use super::quantized::{
    QUANTIZED_SCAN_SCRATCH, QuantizedScan, QuantizedScratch, TileColumn, transposed,
};
use super::scan;
use super::space::PruningThreshold;
use super::stats::SearchStats;
use super::strategy::Strategy;
use super::transform::{IndexSpace, TRANSFORM_SCRATCH, TransformScratch, TransformedQueries};
use super::tree::{
    DistanceKernel, EuclideanKernel, LEAF_SIZE, ScoreKernel, TRAVERSAL_SCRATCH, Traversal,
    TraversalScratch,
};
use crate::base::{Error, Float};
use crate::data::Rows;
use crate::distance::{BLOCK_ROWS, Codebook};
use crate::kernel::set_bits;
use crate::memory::{Arena, ScratchReq};

/// The scratch of a context, except for that of its prefilter.
pub(super) const SEARCH_CONTEXT_SCRATCH: ScratchReq =
    TRANSFORM_SCRATCH.plus(CANDIDATE_LIST_SCRATCH);

/// The scratch of each prefilter. They share their memory, so a context needs only the maximum.
/// The traversal's size is rounded up to whole columns, and they are aligned.
pub(super) const PREFILTER_SCRATCH: [ScratchReq; 2] =
    [TRAVERSAL_SCRATCH.plus(ScratchReq::slices(2)), QUANTIZED_SCAN_SCRATCH];

/// The scratch buffers and counters of one search thread.
pub(super) struct SearchContext<'a, T> {
    pub transform_scratch: TransformScratch<'a>,
    /// The memory of a [`TraversalScratch`] or a [`QuantizedScratch`], for one pass at a time.
    pub prefilter_memory: &'a mut [TileColumn],
    /// The only state that a traversal keeps between passes.
    previous_leaf_count: usize,
    pub candidates: CandidateList<'a, T>,
    /// The row limit of the next pass. It drops when `candidates` overflows, and then grows by one
    /// with each pass.
    max_rows_per_pass: usize,
    pub stats: SearchStats,
}

impl<'a, T: Float> SearchContext<'a, T> {
    /// It may use all of the rest of `arena`.
    pub(super) fn new(
        node_count: usize,
        feature_count: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let traversal_columns =
            TraversalScratch::count_bytes(node_count).div_ceil(size_of::<TileColumn>());
        let quantized_columns = QuantizedScratch::count_columns(node_count, feature_count);
        Ok(Self {
            transform_scratch: TransformScratch::new(feature_count, arena)?,
            prefilter_memory: arena.take(traversal_columns.max(quantized_columns))?,
            previous_leaf_count: 0,
            candidates: CandidateList::new(node_count, arena)?,
            max_rows_per_pass: BLOCK_ROWS,
            stats: SearchStats::default(),
        })
    }

    /// Fills `node_indices` with the `k` nearest nodes of each of `rows`, nearest first. `scores`
    /// is scratch, and its length is `k`.
    pub(super) fn find_top_k(
        &mut self,
        tables: &IndexTables<'_, T>,
        codebook: &Codebook<'_, T>,
        rows: Rows<'_, T>,
        scores: &mut [T],
        node_indices: &mut [u32],
    ) {
        let k = scores.len();
        let feature_count = codebook.feature_count();
        let row_count = node_indices.len() / k;
        // `candidates.buffer` must hold the seed nodes of every row of a pass.
        let max_seeds_per_row = count_max_seeds(k, codebook.len());
        let max_row_count = (self.candidates.buffer.capacity() / max_seeds_per_row).max(1);

        let mut start = 0;
        while start < row_count {
            let rows = rows.slice(start..row_count, feature_count);
            let node_indices = &mut node_indices[start * k..];
            let outcome = match self.try_transposed_scan(tables, codebook, rows, k, node_indices) {
                Some(outcome) => outcome,
                None => {
                    let rows = rows.slice(0..max_row_count.min(row_count - start), feature_count);
                    self.run_pass(tables, codebook, rows, &mut |pass| {
                        pass.find_top_k(k, node_indices);
                    })
                }
            };
            for row in set_bits(outcome.fallback_mask) {
                let query = rows.row(row, feature_count);
                scan::find_top_k(codebook, query, scores, &mut node_indices[row * k..][..k]);
            }
            start += outcome.row_count;
        }
    }

    /// Finds the top `k` of some leading `rows` by a [`transposed`] scan, or returns `None` if that
    /// does not apply to the index or to the rows.
    fn try_transposed_scan(
        &mut self,
        tables: &IndexTables<'_, T>,
        codebook: &Codebook<'_, T>,
        rows: Rows<'_, T>,
        k: usize,
        node_indices: &mut [u32],
    ) -> Option<BlockOutcome> {
        if tables.strategy != Some(Strategy::Quantized) || rows.present.is_some() {
            return None;
        }
        let feature_count = codebook.feature_count();
        let candidates = &mut self.candidates;
        let row_count = rows.values.len() / feature_count;
        if !transposed::is_supported(&tables.quantized, row_count, k) {
            return None;
        }

        let TransformedQueries { vectors, squared_norms, mut fallback_mask } =
            tables.transform_queries(rows, feature_count, &mut self.transform_scratch);
        let error_bound = &tables.error_bound.compose_with_self();
        let mut top_k = TopKRows::new(&mut node_indices[..row_count * k], k);
        candidates.buffer.clear();
        fallback_mask |= transposed::rank_by_estimates(
            &tables.quantized,
            vectors,
            PruningThreshold { error_bound, squared_norms },
            &mut QuantizedScratch::new(feature_count, self.prefilter_memory),
            &mut top_k,
            &mut candidates.buffer,
        );

        let ambiguous_count = candidates.buffer.len();
        if ambiguous_count > 0 {
            candidates.buffer.finish(row_count);
            candidates.compute_scores(codebook, rows);
            candidates.rank_by_scores(&mut top_k);
            self.stats.rerank_count += ambiguous_count;
        }
        self.stats.row_count += row_count;
        self.stats.scan_fallback_count += fallback_mask.count_ones() as usize;
        Some(BlockOutcome { row_count, fallback_mask })
    }

    /// Sets up a [`FilterPass`] over as many leading `rows` as fit, and calls `search` with it.
    /// Under [`Strategy::Scan`], it does not call `search`, and every row is a fallback.
    pub(super) fn run_pass(
        &mut self,
        tables: &IndexTables<'_, T>,
        codebook: &Codebook<'_, T>,
        rows: Rows<'_, T>,
        search: &mut dyn FnMut(&mut FilterPass<'_, '_, T>),
    ) -> BlockOutcome {
        let feature_count = codebook.feature_count();
        let strategy = tables.strategy.unwrap_or(Strategy::Scan);
        let is_quantized = matches!(strategy, Strategy::Quantized | Strategy::PcaQuantized);
        let row_capacity = if is_quantized {
            QuantizedScratch::new(feature_count, self.prefilter_memory).row_capacity(codebook.len())
        } else {
            BLOCK_ROWS
        };
        let row_count =
            (rows.values.len() / feature_count).min(self.max_rows_per_pass).min(row_capacity);
        if strategy == Strategy::Scan {
            self.stats.row_count += row_count;
            return BlockOutcome { row_count, fallback_mask: mask_first_rows(row_count) };
        }

        let rows = rows.slice(0..row_count, feature_count);
        let TransformedQueries { vectors, squared_norms, mut fallback_mask } =
            tables.transform_queries(rows, feature_count, &mut self.transform_scratch);

        // These are declared here so that they outlive the trait objects that borrow them.
        let mut quantized_scan;
        let mut score_kernel;
        let mut euclidean_kernel;
        let mut traversal_scratch;
        let mut traversal;
        let prefilter: &mut dyn Prefilter = if is_quantized {
            let scratch = QuantizedScratch::new(feature_count, self.prefilter_memory);
            quantized_scan = QuantizedScan::new(&tables.quantized, scratch, vectors, squared_norms);
            fallback_mask |= quantized_scan.out_of_range_mask;
            &mut quantized_scan
        } else {
            let kernel: &mut dyn DistanceKernel = if tables.space == IndexSpace::Metric {
                score_kernel = ScoreKernel::new(&tables.tree, codebook.metric, rows.values);
                &mut score_kernel
            } else {
                euclidean_kernel = EuclideanKernel::new(&tables.tree, vectors);
                &mut euclidean_kernel
            };
            let arena = Arena::new(bytemuck::must_cast_slice_mut(self.prefilter_memory));
            traversal_scratch =
                TraversalScratch::new(codebook.len(), &mut self.previous_leaf_count, arena)
                    .expect("`prefilter_memory` has at least `TraversalScratch::count_bytes`");
            traversal = Traversal::new(&tables.tree, kernel, &mut traversal_scratch, row_count);
            &mut traversal
        };
        let mut pass = FilterPass {
            codebook,
            rows,
            row_count,
            prefilter,
            error_bound: &tables.error_bound,
            squared_norms,
            fallback_mask,
            candidates: &mut self.candidates,
            stats: &mut self.stats,
        };
        search(&mut pass);

        let outcome = BlockOutcome {
            row_count: pass.row_count,
            fallback_mask: pass.fallback_mask & mask_first_rows(pass.row_count),
        };
        self.max_rows_per_pass = if outcome.row_count < row_count {
            outcome.row_count
        } else {
            BLOCK_ROWS.min(self.max_rows_per_pass + 1)
        };
        self.stats.row_count += outcome.row_count;
        self.stats.scan_fallback_count += outcome.fallback_mask.count_ones() as usize;
        outcome
    }
}

/// An upper bound on the number of seed nodes of one row in a top-`k` search.
fn count_max_seeds(k: usize, node_count: usize) -> usize {
    if k == 1 {
        return 1;
    }
    // The tree rounds `2 * k` seeds up to a power-of-two number of leaves.
    (4 * k + 2 * LEAF_SIZE).min(node_count.next_multiple_of(LEAF_SIZE))
}
