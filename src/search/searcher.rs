//! An adaptive index, which builds its tables lazily and rebuilds them when another strategy is
//! expected to be cheaper.
//!
//! Blocks of queries go through the general pipeline. A single BMU query first tries a fast path,
//! which returns the node with the minimum estimate if it is unambiguous.

use super::block::BlockOutcome;
use super::context::{PREFILTER_SCRATCH, SEARCH_CONTEXT_SCRATCH, SearchContext};
use super::cost_model::CostModel;
use super::filter_pass::FilterPass;
use super::index_tables::{INDEX_TABLES_SCRATCH, IndexTables};
use super::quantized::QuantizedScratch;
use super::selector::{StrategySelector, WINDOW_ROWS};
use super::space::{ErrorBound, LinearBound, MAX_SQUARED_NORM, Normalizer};
use super::strategy::Strategy;
use super::transform::IndexSpace;
use super::{quantized, scan, tree};
use crate::base::{Error, Float, Scalar};
use crate::data::{Rows, check_values};
use crate::distance::Codebook;
use crate::kernel::{precompiled, simd, slices, specialize, wide_simd};
use crate::memory::{Arena, ScratchReq};

/// The scratch of a [`Searcher`] with each prefilter. It needs the maximum of the two.
pub(crate) const INDEX_SEARCH_SCRATCH: [ScratchReq; 2] = {
    let shared = INDEX_TABLES_SCRATCH.plus(SEARCH_CONTEXT_SCRATCH);
    [shared.plus(PREFILTER_SCRATCH[0]), shared.plus(PREFILTER_SCRATCH[1])]
};

/// An unmeasured strategy gets this many rows at a time, so that a poor one is replaced early.
const TRIAL_ROW_COUNT: usize = 8;

/// The layout of the index is refitted after this many codebook updates.
const MAX_LAYOUT_UPDATES: usize = 4;
/// It is also refitted after this many queries per node, which amortize the cost of refitting.
const MAX_LAYOUT_QUERIES_PER_NODE: usize = 4;

/// The number of future single queries is predicted as the number so far plus this.
const MIN_PREDICTED_QUERIES: usize = 4096;

pub(crate) struct Searcher<'a, T> {
    pub(super) tables: IndexTables<'a, T>,
    pub(super) context: SearchContext<'a, T>,
    selector: StrategySelector,
    /// Whether a strategy must be selected and built before the next search.
    needs_selection: bool,
    /// `tables.error_bound.compose_with_self()`, cached for single queries.
    pairwise_bound: ErrorBound,
    /// Its linear form, which is valid in [`IndexSpace::Identity`]. There the error does not depend
    /// on the query.
    identity_linear_bound: LinearBound,
    /// The number of codebook updates since the layout was fitted.
    layout_update_count: usize,
    /// The number of queries since the layout was fitted.
    layout_query_count: usize,
}

impl<'a, T: Float> Searcher<'a, T> {
    /// Creates an index for blocks of top-`k` queries, or for single queries if `k` is `None`. No
    /// table is built until the first search. It may use all of the rest of `arena`.
    pub(crate) fn new(
        codebook: &Codebook<'_, T>,
        k: Option<usize>,
        may_have_missing: bool,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let node_count = codebook.len();
        let feature_count = codebook.feature_count();
        let model = CostModel {
            node_count,
            feature_count,
            k: k.unwrap_or(1),
            is_single_query: k.is_none(),
        };
        let can_normalize = Normalizer::supports_metric(codebook.metric);
        Ok(Self {
            tables: IndexTables::new(node_count, feature_count, arena)?,
            context: SearchContext::new(node_count, feature_count, arena)?,
            selector: StrategySelector::new(model, can_normalize, may_have_missing),
            needs_selection: true,
            pairwise_bound: ErrorBound::EXACT,
            identity_linear_bound: LinearBound { slope: 0.0, intercept: 0.0 },
            layout_update_count: 0,
            layout_query_count: 0,
        })
    }

    /// Must be called whenever the codebook changes. `upcoming_rows` queries will follow.
    pub(super) fn invalidate_tables(&mut self, upcoming_rows: usize) {
        if self.tables.strategy.take().is_some() {
            self.layout_update_count += 1;
        }
        self.needs_selection = true;
        let query_count = self.layout_query_count.saturating_add(upcoming_rows);
        if self.layout_update_count >= MAX_LAYOUT_UPDATES
            || query_count / MAX_LAYOUT_QUERIES_PER_NODE >= self.selector.node_count()
        {
            self.tables.invalidate_layout();
            self.layout_update_count = 0;
            self.layout_query_count = 0;
        }
    }

    /// If a selection is pending, builds the cheapest strategy for `remaining_rows` queries that
    /// start with `next_rows`. Returns whether the current strategy is still unmeasured.
    pub(super) fn prepare_tables(
        &mut self,
        codebook: &Codebook<'_, T>,
        next_rows: Rows<'_, T>,
        remaining_rows: usize,
    ) -> bool {
        // The loop terminates because building `Strategy::Scan` cannot fail.
        while self.needs_selection {
            let strategy = self.selector.select(self.tables.strategy, remaining_rows);
            if self.tables.strategy != Some(strategy) {
                self.selector.reset_window();
                let scratch = &mut self.context.transform_scratch;
                if self.tables.build(codebook, strategy, next_rows, scratch).is_none() {
                    self.selector.mark_unavailable(strategy);
                }
                let bound = self.tables.error_bound.compose_with_self();
                self.pairwise_bound = bound;
                self.identity_linear_bound = bound.linearize(bound.absolute);
            }
            self.needs_selection = self.tables.strategy.is_none();
        }
        self.tables.strategy.is_some_and(|strategy| self.selector.is_unmeasured(strategy))
    }

    /// Moves the context's counters to the selector, and requests a new selection if another
    /// strategy is now cheaper for `remaining_rows`.
    pub(super) fn flush_stats(&mut self, remaining_rows: usize) {
        let stats = core::mem::take(&mut self.context.stats);
        #[cfg(all(test, feature = "std"))]
        super::tests::record_stats(self.tables.strategy, stats);
        self.layout_query_count = self.layout_query_count.saturating_add(stats.row_count);
        let Some(strategy) = self.tables.strategy else { return };
        // A pending selection disables the single-query fast path, so request one only if it would
        // change the strategy.
        if self.selector.record(strategy, stats) {
            self.needs_selection |=
                self.selector.select(Some(strategy), remaining_rows) != strategy;
        }
    }

    /// [`flush_stats`](Self::flush_stats) for single queries, once per measurement window.
    #[inline(always)]
    fn flush_stats_if_due(&mut self) {
        if self.context.stats.row_count >= WINDOW_ROWS {
            self.flush_stats(self.predict_remaining_queries());
        }
    }

    #[inline(always)]
    fn predict_remaining_queries(&self) -> usize {
        self.layout_query_count.saturating_add(MIN_PREDICTED_QUERIES)
    }

    /// Fills `node_indices` with the `k` nearest nodes of each of up to a block of `rows`. `scores`
    /// is scratch, and its length is `k`. `remaining_rows` includes `rows`.
    pub(super) fn find_block_top_k(
        &mut self,
        codebook: &Codebook<'_, T>,
        rows: Rows<'_, T>,
        remaining_rows: usize,
        scores: &mut [T],
        node_indices: &mut [u32],
    ) {
        let k = scores.len();
        let feature_count = codebook.feature_count();
        let row_count = node_indices.len() / k;
        let mut start = 0;
        while start < row_count {
            let next_rows = rows.slice(start..row_count, feature_count);
            let is_unmeasured = self.prepare_tables(codebook, next_rows, remaining_rows - start);
            let end =
                if is_unmeasured { row_count.min(start + TRIAL_ROW_COUNT) } else { row_count };
            self.context.find_top_k(
                &self.tables,
                codebook,
                rows.slice(start..end, feature_count),
                scores,
                &mut node_indices[start * k..end * k],
            );
            self.flush_stats(remaining_rows - end);
            start = end;
        }
    }

    /// [`SearchContext::run_pass`], with strategy selection. `remaining_rows` includes `rows`.
    pub(super) fn run_pass(
        &mut self,
        codebook: &Codebook<'_, T>,
        rows: Rows<'_, T>,
        remaining_rows: usize,
        search: &mut dyn FnMut(&mut FilterPass<'_, '_, T>),
    ) -> BlockOutcome {
        self.prepare_tables(codebook, rows, remaining_rows);
        let outcome = self.context.run_pass(&self.tables, codebook, rows, search);
        self.flush_stats(remaining_rows - outcome.row_count);
        outcome
    }

    /// Fills `node_indices` with the nearest nodes of one validated `query`, and `scores` with
    /// their scores.
    pub(crate) fn find_top_k(
        &mut self,
        codebook: &Codebook<'_, T>,
        query: &[T],
        scores: &mut [T],
        node_indices: &mut [u32],
    ) {
        fn search<T: Float>(
            searcher: &mut Searcher<'_, T>,
            codebook: &Codebook<'_, T>,
            query: &[T],
            scores: &mut [T],
            node_indices: &mut [u32],
        ) {
            searcher.search_as_block(codebook, query, scores, node_indices);
            for (score, &node) in scores.iter_mut().zip(&*node_indices) {
                *score = codebook.score(query, None, node as usize);
            }
        }
        let precompiled_search = precompiled!(
            search as fn(&mut Searcher<'_, T>, &Codebook<'_, T>, &[T], &mut [T], &mut [u32])
        );
        precompiled_search(self, codebook, query, scores, node_indices);
    }

    /// Searches for one validated `query` as a block of one row. `scores` is scratch.
    fn search_as_block(
        &mut self,
        codebook: &Codebook<'_, T>,
        query: &[T],
        scores: &mut [T],
        node_indices: &mut [u32],
    ) {
        let rows = Rows::complete(query);
        self.prepare_tables(codebook, rows, self.predict_remaining_queries());
        self.context.find_top_k(&self.tables, codebook, rows, scores, node_indices);
        self.context.stats.block_fallback_count += 1;
        self.flush_stats_if_due();
    }

    /// Returns the BMU's score, if the search computed it, and the BMU's index. `query` must have
    /// one value per feature.
    ///
    /// Fails if a value is NaN or exceeds `max_magnitude`, which is the codebook's limit.
    #[inline(always)]
    pub(crate) fn find_bmu(
        &mut self,
        codebook: &Codebook<'_, T>,
        query: &[T],
        max_magnitude: T,
    ) -> Result<(Option<T>, u32), Error> {
        if !self.uses_linear_scan() {
            let try_find_bmu = precompiled!(
                Searcher::try_find_bmu as fn(&mut Searcher<'_, T>, &[T], T) -> Option<u32>
            );
            if let Some(node) = try_find_bmu(self, query, max_magnitude) {
                return Ok((None, node));
            }
        }
        check_values(query, query.len(), max_magnitude)?;
        let find_scored_bmu = precompiled!(
            Searcher::find_scored_bmu
                as fn(&mut Searcher<'_, T>, &Codebook<'_, T>, &[T]) -> (T, u32)
        );
        let (score, node) = find_scored_bmu(self, codebook, query);
        Ok((Some(score), node))
    }

    #[inline(always)]
    fn uses_linear_scan(&self) -> bool {
        self.tables.strategy == Some(Strategy::Scan) && !self.needs_selection
    }

    /// The general path for one validated `query`. Returns the BMU's score and index.
    fn find_scored_bmu(
        searcher: &mut Searcher<'_, T>,
        codebook: &Codebook<'_, T>,
        query: &[T],
    ) -> (T, u32) {
        if searcher.uses_linear_scan() {
            searcher.context.stats.row_count += 1;
            searcher.flush_stats_if_due();
            return scan::find_bmu(codebook, Rows::complete(query));
        }
        let mut score = [T::ZERO];
        let mut node = [0];
        searcher.find_top_k(codebook, query, &mut score, &mut node);
        (score[0], node[0])
    }

    /// The fast path, which computes no exact score. Returns `None` if `query` is invalid, if the
    /// BMU is ambiguous, or if the current strategy has no fast path.
    fn try_find_bmu(searcher: &mut Searcher<'_, T>, query: &[T], max_magnitude: T) -> Option<u32> {
        searcher.flush_stats_if_due();
        if searcher.needs_selection {
            return None;
        }
        let strategy = searcher.tables.strategy?;
        let dim = query.len();
        match (strategy, searcher.tables.space) {
            (Strategy::Tree, IndexSpace::Identity) => {
                simd!(|simd| specialize!(dim in [2, 3, 4, 5, 6, 8, 16] => {
                    let query = &query[..dim];
                    let stats = &mut searcher.context.stats;
                    if !slices::all_within_simd(simd, query, max_magnitude) {
                        return None;
                    }
                    let tree = &searcher.tables.tree;
                    let vector = bytemuck::cast_slice(query);
                    let bound = searcher.identity_linear_bound;
                    let bmu = tree::try_find_bmu(simd, tree, vector, bound, stats)?;
                    stats.row_count += 1;
                    Some(bmu)
                }))
            }
            (Strategy::Tree | Strategy::Quantized, IndexSpace::Normalized) => {
                wide_simd!(|simd| {
                    let tables = &searcher.tables;
                    let bound = &searcher.pairwise_bound;
                    let SearchContext { transform_scratch, prefilter_memory, stats, .. } =
                        &mut searcher.context;
                    if !slices::all_within_simd(simd, query, max_magnitude) {
                        return None;
                    }
                    let vector = &mut transform_scratch.normalized[..tables.normalizer.stride()];
                    let squared_norm = tables.normalizer.normalize(simd, query, vector);
                    let is_in_range = squared_norm <= MAX_SQUARED_NORM;
                    if !is_in_range {
                        return None;
                    }
                    let bmu = if strategy == Strategy::Quantized {
                        quantized::try_find_bmu(
                            simd,
                            &tables.quantized,
                            vector,
                            squared_norm,
                            bound,
                            &mut QuantizedScratch::new(dim, prefilter_memory),
                        )?
                    } else {
                        let bound = bound.linearize(bound.absolute_error(squared_norm));
                        tree::try_find_bmu(simd, &tables.tree, &vector[..dim], bound, stats)?
                    };
                    stats.row_count += 1;
                    Some(bmu)
                })
            }
            _ => None,
        }
    }
}
