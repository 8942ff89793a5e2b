//! The index: the tables that are built from the codebook, and that searches only read.
//!
//! Threads share one instance. It has storage for every strategy, but only one is valid at a time.

use super::block::{PerRow, VectorBlock};
use super::quantized::{QUANTIZED_CODEBOOK_SCRATCH, QuantizedCodebook};
use super::space::{
    ErrorBound, MAX_SQUARED_NORM, NORMALIZER_SCRATCH, Normalizer, PCA_SCRATCH, PcaProjection,
};
use super::strategy::Strategy;
use super::transform::{IndexSpace, TransformScratch, TransformedQueries};
use super::tree::{BoxTree, TREE_SCRATCH};
use crate::base::{Error, Float, Scalar, square};
use crate::data::Rows;
use crate::distance::{BLOCK_ROWS, Bounds, Codebook};
use crate::kernel::coverage::mark_covered;
use crate::kernel::slices;
use crate::memory::{Arena, ScratchReq};

pub(super) const INDEX_TABLES_SCRATCH: ScratchReq =
    NORMALIZER_SCRATCH.plus(PCA_SCRATCH).plus(TREE_SCRATCH).plus(QUANTIZED_CODEBOOK_SCRATCH);

/// The squared norm of a PCA projection is at most this many times that of its input.
const MAX_PCA_SQUARED_NORM_RATIO: f32 = 1.03;

pub(super) struct IndexTables<'a, T> {
    pub normalizer: Normalizer<'a, T>,
    pca: PcaProjection<'a>,
    pub tree: BoxTree<'a, T>,
    pub quantized: QuantizedCodebook<'a>,
    /// The strategy whose tables match the current codebook, if any.
    pub strategy: Option<Strategy>,
    pub space: IndexSpace,
    /// Relates the estimates of `strategy` to exact scores.
    pub error_bound: ErrorBound,
    // The *layout* is the normalizer's parameters, the principal axes and the assignment of nodes
    // to leaves. A stale layout affects only speed, so it is reused after the codebook changes.
    is_normalizer_fitted: bool,
    is_pca_fitted: bool,
    partitioned_for: Option<Strategy>,
}

impl<'a, T: Float> IndexTables<'a, T> {
    pub(super) fn new(
        node_count: usize,
        feature_count: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        Ok(Self {
            normalizer: Normalizer::new(feature_count, arena)?,
            pca: PcaProjection::new(node_count, feature_count, arena)?,
            tree: BoxTree::new(node_count, feature_count, arena)?,
            quantized: QuantizedCodebook::new(node_count, feature_count, arena)?,
            strategy: None,
            space: IndexSpace::Metric,
            error_bound: ErrorBound::EXACT,
            is_normalizer_fitted: false,
            is_pca_fitted: false,
            partitioned_for: None,
        })
    }

    /// Makes the next build refit the normalizer and the principal axes, and repartition the tree.
    pub(super) fn invalidate_layout(&mut self) {
        self.strategy = None;
        self.is_normalizer_fitted = false;
        self.is_pca_fitted = false;
        self.partitioned_for = None;
    }

    /// Builds the tables of `strategy`. `example_queries` determine the range of quantization.
    ///
    /// Returns `None`, and leaves no valid strategy, if the nodes cannot be represented in the
    /// strategy's index space.
    pub(super) fn build(
        &mut self,
        codebook: &Codebook<'_, T>,
        strategy: Strategy,
        example_queries: Rows<'_, T>,
        scratch: &mut TransformScratch<'_>,
    ) -> Option<()> {
        self.strategy = None;
        if strategy != Strategy::Scan {
            self.build_space(codebook, strategy, scratch)?;
        }
        mark_covered(match strategy {
            Strategy::Scan => "scan",
            Strategy::Tree => "tree",
            Strategy::PcaTree => "PCA tree",
            Strategy::Quantized => "quantized",
            Strategy::PcaQuantized => "PCA quantized",
        });
        match strategy {
            Strategy::Scan => {}
            Strategy::Tree | Strategy::PcaTree => self.build_tree(codebook, strategy, scratch)?,
            Strategy::Quantized | Strategy::PcaQuantized => {
                self.build_quantized(codebook, example_queries, scratch)?;
            }
        }
        self.strategy = Some(strategy);
        Some(())
    }

    /// Chooses and fits the index space, and sets `error_bound` to that of distances in it.
    fn build_space(
        &mut self,
        codebook: &Codebook<'_, T>,
        strategy: Strategy,
        scratch: &mut TransformScratch<'_>,
    ) -> Option<()> {
        if !Normalizer::supports_metric(codebook.metric) {
            self.space = IndexSpace::Metric;
            self.error_bound = ErrorBound::EXACT;
            return Some(());
        }
        let is_f32_euclidean = T::IS_F32
            && matches!(codebook.metric.declared_bounds(), Bounds::SquaredEuclidean(None));
        if is_f32_euclidean && strategy == Strategy::Tree {
            self.space = IndexSpace::Identity;
            self.error_bound = ErrorBound::for_sum_of_squares(codebook.feature_count());
            return Some(());
        }

        if !self.is_normalizer_fitted {
            self.normalizer.fit(codebook)?;
            scratch.zero_padding();
            self.is_normalizer_fitted = true;
        }
        self.space = IndexSpace::Normalized;
        self.error_bound = self.normalizer.error_bound;

        if let Some(dim) = strategy.pca_dim(codebook.len(), codebook.feature_count()) {
            if !self.is_pca_fitted || self.pca.dim != dim {
                self.is_pca_fitted = self.pca.fit(codebook, &self.normalizer, dim).is_some();
                self.partitioned_for = None;
                if !self.is_pca_fitted {
                    return None;
                }
            }
            self.pca.project_codebook(codebook, &self.normalizer)?;
            self.space = IndexSpace::Pca;
            self.error_bound = self.pca.widen_error_bound(self.error_bound);
        }
        Some(())
    }

    fn build_tree(
        &mut self,
        codebook: &Codebook<'_, T>,
        strategy: Strategy,
        scratch: &mut TransformScratch<'_>,
    ) -> Option<()> {
        let tree = &mut self.tree;
        let feature_count = codebook.feature_count();
        if self.partitioned_for != Some(strategy) {
            self.partitioned_for = Some(strategy);
            match (self.space, codebook.metric.declared_bounds()) {
                (IndexSpace::Pca, _) => tree.partition(self.pca.nodes(codebook.len()), None),
                (_, Bounds::SquaredEuclidean(weights)) => tree.partition(codebook.nodes, weights),
                _ => tree.partition(codebook.nodes, None),
            }
        }
        match self.space {
            IndexSpace::Metric | IndexSpace::Identity => {
                tree.refit(feature_count, |tiles, slot, node| {
                    slices::store_in_tile(tiles, slot, codebook.node(node));
                    Some(())
                })
            }
            IndexSpace::Normalized => tree.refit(feature_count, |tiles, slot, node| {
                let squared_norm =
                    self.normalizer.normalize_row(codebook.node(node), scratch.normalized);
                slices::store_in_tile(tiles, slot, &scratch.normalized[..feature_count]);
                (squared_norm <= MAX_SQUARED_NORM).then_some(())
            }),
            IndexSpace::Pca => {
                let projections = self.pca.nodes(codebook.len());
                let dim = self.pca.dim;
                tree.refit(dim, |tiles, slot, node| {
                    slices::store_in_tile(tiles, slot, slices::row(projections, dim, node));
                    Some(())
                })
            }
        }
    }

    fn build_quantized(
        &mut self,
        codebook: &Codebook<'_, T>,
        example_queries: Rows<'_, T>,
        scratch: &mut TransformScratch<'_>,
    ) -> Option<()> {
        let feature_count = codebook.feature_count();
        let queries = self.transform_queries(example_queries, feature_count, scratch);
        let query_count = queries.vectors.row_count;
        let mut squared_norms = *queries.squared_norms;
        let (_, &mut median_squared_norm, _) =
            squared_norms[..query_count].select_nth_unstable_by(query_count / 2, f32::total_cmp);
        let median_query_norm = median_squared_norm.min(MAX_SQUARED_NORM).portable_sqrt();

        let normalizer = &self.normalizer;
        let pca = (self.space == IndexSpace::Pca).then_some(&self.pca);
        let mut max_squared_norm = 0.0_f32;
        for_each_node_block(codebook, normalizer, pca, scratch, &mut |_, _, squared_norms| {
            max_squared_norm = squared_norms.iter().copied().fold(max_squared_norm, f32::max);
        });
        // Under the cosine metric, an infinite norm marks a zero vector. Such a node is not far
        // from the queries, so it cannot be omitted as an outlier.
        if max_squared_norm > MAX_SQUARED_NORM {
            return None;
        }

        let dim = pca.map_or(feature_count, |pca| pca.dim);
        let quantized = &mut self.quantized;
        quantized.reset(dim, median_query_norm, max_squared_norm.portable_sqrt());
        for_each_node_block(codebook, normalizer, pca, scratch, &mut |first_node, nodes, norms| {
            quantized.insert_nodes(first_node, nodes, norms);
        });
        self.error_bound = quantized.widen_error_bound(self.error_bound);
        Some(())
    }

    /// Transforms up to a block of `rows` to the index space.
    pub(super) fn transform_queries<'b>(
        &self,
        rows: Rows<'b, T>,
        feature_count: usize,
        scratch: &'b mut TransformScratch<'_>,
    ) -> TransformedQueries<'b> {
        let row_count = rows.values.len() / feature_count;
        let supports_missing = self.supports_missing_values();
        let mut fallback_mask = 0;
        if !supports_missing && let Some(present) = rows.present {
            for (row, present) in present.chunks(feature_count).enumerate() {
                fallback_mask |= u32::from(present.contains(&T::ZERO)) << row;
            }
        }
        if matches!(self.space, IndexSpace::Metric | IndexSpace::Identity) {
            // `T` is `f32` under `Identity`. Under `Metric`, the vectors are not read.
            let values = bytemuck::cast_slice(rows.values);
            let present = rows.present.map(bytemuck::cast_slice);
            let vectors = VectorBlock { values, stride: feature_count, row_count, present };
            return TransformedQueries {
                vectors,
                squared_norms: &[0.0; BLOCK_ROWS],
                fallback_mask,
            };
        }

        self.normalizer.normalize_rows(rows.values, scratch.normalized, &mut scratch.squared_norms);
        let row_present = rows.present.filter(|_| supports_missing);
        if let Some(row_present) = row_present {
            scratch.mask_missing_values(row_present, feature_count);
        }
        let squared_norms = &mut scratch.squared_norms;
        for (row, &squared_norm) in squared_norms[..row_count].iter().enumerate() {
            fallback_mask |= u32::from(squared_norm > MAX_SQUARED_NORM) << row;
        }
        if self.space == IndexSpace::Normalized {
            let stride = self.normalizer.stride();
            let present = row_present.map(|_| &*scratch.derived);
            let vectors = VectorBlock { values: scratch.normalized, stride, row_count, present };
            return TransformedQueries { vectors, squared_norms, fallback_mask };
        }

        self.pca.project_rows(scratch.normalized, &squared_norms[..row_count], scratch.derived);
        for squared_norm in &mut squared_norms[..row_count] {
            *squared_norm *= MAX_PCA_SQUARED_NORM_RATIO;
        }
        let stride = self.pca.dim;
        let vectors = VectorBlock { values: scratch.derived, stride, row_count, present: None };
        TransformedQueries { vectors, squared_norms, fallback_mask }
    }

    /// Whether the prefilter can handle queries with missing values.
    fn supports_missing_values(&self) -> bool {
        match self.space {
            IndexSpace::Identity => true,
            IndexSpace::Normalized => {
                // A node that is out of the quantization range may still be near a query on the
                // features that the query has.
                let omits_nodes =
                    self.strategy == Some(Strategy::Quantized) && !self.quantized.has_all_nodes();
                self.normalizer.supports_missing_values() && !omits_nodes
            }
            IndexSpace::Metric | IndexSpace::Pca => false,
        }
    }
}

/// Calls `visit(first_node, vectors, squared_norms)` for each block of nodes. The vectors are the
/// projections stored in `pca` if it is given, and the normalized nodes otherwise.
fn for_each_node_block<T: Float>(
    codebook: &Codebook<'_, T>,
    normalizer: &Normalizer<'_, T>,
    pca: Option<&PcaProjection<'_>>,
    scratch: &mut TransformScratch<'_>,
    visit: &mut dyn FnMut(usize, VectorBlock<'_>, &PerRow),
) {
    let node_count = codebook.len();
    let feature_count = codebook.feature_count();
    for first_node in (0..node_count).step_by(BLOCK_ROWS) {
        let row_count = BLOCK_ROWS.min(node_count - first_node);
        let mut squared_norms = [0.0; BLOCK_ROWS];
        let vectors = if let Some(pca) = pca {
            let values = &pca.nodes(node_count)[first_node * pca.dim..];
            let vectors = VectorBlock { values, stride: pca.dim, row_count, present: None };
            for (row, squared_norm) in squared_norms[..row_count].iter_mut().enumerate() {
                *squared_norm = vectors.row(row, pca.dim).iter().copied().map(square).sum();
            }
            vectors
        } else {
            let nodes = &codebook.nodes[first_node * feature_count..][..row_count * feature_count];
            normalizer.normalize_rows(nodes, scratch.normalized, &mut squared_norms);
            let stride = normalizer.stride();
            VectorBlock { values: scratch.normalized, stride, row_count, present: None }
        };
        visit(first_node, vectors, &squared_norms);
    }
}
