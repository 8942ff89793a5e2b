//! Top-k search for every sample of a data set: the inner loop of batch training and analysis.
//!
//! It uses an index if the workspace has memory for one and there are enough samples to amortize
//! it, and linear scans otherwise. Either way, results are delivered in sample order.

mod indexed;
mod linear;
#[cfg_attr(not(feature = "rayon"), path = "parallel_stub.rs")]
mod parallel;
mod ranked_block;

use indexed::IndexedSearch;
pub(crate) use ranked_block::{BlockVisitor, RankedBlock};

use super::check_rank_count;
use super::cost_model::CostModel;
use super::searcher::Searcher;
use crate::base::{Error, Float};
use crate::data::Reader;
use crate::distance::{BLOCK_ROWS, Codebook, MetricRef, dispatch_erased};
use crate::kernel::TARGET_HAS_SIMD;
use crate::memory::{ItemSize, Scratch, ScratchReq};

/// The scores and node indices of one query, for any `k` up to the node count.
pub(crate) const TOP_K_SCRATCH: ScratchReq =
    ScratchReq { per_node: ItemSize { bytes: 4, scalars: 1 }, ..ScratchReq::slices(2) };

/// The scores and node indices of one query, for `k <= 4`.
pub(crate) const SMALL_TOP_K_SCRATCH: ScratchReq =
    ScratchReq::slices(2).plus_fixed(ItemSize { bytes: 16, scalars: 4 });

/// The limit on `row_count * k` for a block of several rows. A large `k` gets smaller blocks.
const MAX_BLOCK_RESULTS: usize = 64 * BLOCK_ROWS;
/// On a small map, the limit is this plus `BLOCK_RESULTS_PER_NODE` for each node.
const MIN_BLOCK_RESULTS: usize = 8 * BLOCK_ROWS;
const BLOCK_RESULTS_PER_NODE: usize = 4;

/// The node indices of one block.
pub(crate) const BLOCK_TOP_K_SCRATCH: ScratchReq = ScratchReq {
    per_node: ItemSize::bytes(4 * BLOCK_RESULTS_PER_NODE),
    ..ScratchReq::slices(1).plus_fixed(ItemSize::bytes(4 * MIN_BLOCK_RESULTS))
};

/// Whether an index could repay its cost on `row_count` queries.
#[inline(always)]
pub(crate) fn should_use_index(
    node_count: usize,
    feature_count: usize,
    k: usize,
    row_count: usize,
) -> bool {
    CostModel { node_count, feature_count, k, is_single_query: false }.should_use_index(row_count)
}

/// A top-k search that can be run again after the codebook changes. Later runs reuse the layout of
/// the index and the measured costs of the strategies.
pub(crate) struct BulkSearch<'a, T> {
    /// The array is empty on targets without SIMD, which have no index and little stack.
    searcher: [Option<Searcher<'a, T>>; TARGET_HAS_SIMD as usize],
    /// Scratch for one query. Its length is `k`.
    scores: &'a mut [T],
    /// The results of one block, or of one query if there is no index.
    node_indices: &'a mut [u32],
    thread_count: usize,
    may_have_missing: bool,
}

impl<'a, T: Float> BulkSearch<'a, T> {
    #[inline(always)]
    pub(crate) fn new<K: MetricRef<T>>(
        codebook: &Codebook<'_, T, K>,
        reader: &Reader<'_, T>,
        k: usize,
        scratch: &mut Scratch<'a>,
    ) -> Result<Self, Error> {
        check_rank_count(k, codebook.len())?;
        let mut searcher = [const { None }; _];
        let scores = scratch.arena.take(k)?;
        let node_indices = if let Some(slot) = searcher.first_mut()
            && scratch.has_index()
            && should_use_index(codebook.len(), codebook.feature_count(), k, reader.count())
        {
            let max_results =
                MAX_BLOCK_RESULTS.min(MIN_BLOCK_RESULTS + BLOCK_RESULTS_PER_NODE * codebook.len());
            let rows_per_block = (max_results / k).clamp(1, BLOCK_ROWS);
            let node_indices = scratch.index.take(k * rows_per_block)?;
            *slot = Some(Searcher::new(
                &codebook.erased(),
                Some(k),
                reader.may_have_missing(),
                &mut scratch.index,
            )?);
            node_indices
        } else {
            scratch.arena.take(k)?
        };
        Ok(Self {
            searcher,
            scores,
            node_indices,
            thread_count: scratch.thread_count,
            may_have_missing: scratch.may_have_missing,
        })
    }

    /// Searches for every sample of `reader`, and calls `visit` with each block in order.
    #[inline(always)]
    pub(crate) fn run<K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        visit: BlockVisitor<'_, T>,
    ) -> Result<(), Error> {
        if let Some(Some(searcher)) = self.searcher.first_mut() {
            let mut search = IndexedSearch {
                codebook: &codebook.erased(),
                searcher,
                scores: self.scores,
                node_indices: self.node_indices,
            };
            return search.run(reader, self.thread_count, visit);
        }
        let scan_samples = if self.may_have_missing {
            linear::scan_incomplete_samples
        } else {
            linear::scan_complete_samples
        };
        scan_samples(codebook, reader, self.scores, self.node_indices, visit)
    }
}

/// Finds the `k` nearest nodes of every sample, and calls `visit` with each block in order.
#[inline(always)]
pub(crate) fn for_each_block<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    k: usize,
    scratch: Scratch<'_>,
    visit: BlockVisitor<'_, T>,
) -> Result<(), Error> {
    #[inline(always)]
    fn search<T: Float, K: MetricRef<T>>(
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        k: usize,
        mut scratch: Scratch<'_>,
        visit: BlockVisitor<'_, T>,
    ) -> Result<(), Error> {
        BulkSearch::new(codebook, reader, k, &mut scratch)?.run(codebook, reader, visit)
    }
    dispatch_erased!(
        search(
            codebook,
            reader: &mut Reader<'_, T>,
            k: usize,
            scratch: Scratch<'_>,
            visit: BlockVisitor<'_, T>,
        ) -> Result<(), Error>
    )
}
