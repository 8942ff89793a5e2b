//! The distance kernels of the block traversal: Euclidean estimates, or the metric's own scores.
//!
//! A kernel processes a list of work items, each of which pairs a row of the block with a leaf or
//! an inner node. One dynamic call therefore covers many distances.

use fearless_simd::prelude::*;

use super::distance::QueryVector;
use super::{BoxTree, TreeTiles};
use crate::base::{Float, Scalar};
use crate::distance::{DynMetric, TileRuns, WorkItem, work_item};
use crate::kernel::{Column, LANES, simd, specialize};
use crate::search::block::VectorBlock;
use crate::search::candidates::score_to_estimate;

/// The maximum number of work items in one call of a kernel.
pub(super) const MAX_KERNEL_ITEMS: usize = 64;

pub(crate) trait DistanceKernel {
    /// For each item, writes two columns: the estimates of the 16 nodes in its leaf.
    fn estimate_leaves(&mut self, items: &[WorkItem], output: &mut [Column<f32>]);

    /// For each item, writes one column: for each child of its inner node, a lower bound on the
    /// estimates of the nodes in that child's box.
    fn bound_boxes(&mut self, items: &[WorkItem], output: &mut [Column<f32>]);
}

/// Computes squared Euclidean distances in the index space.
pub(crate) struct EuclideanKernel<'a> {
    tiles: TreeTiles<'a, f32>,
    queries: VectorBlock<'a>,
}

impl<'a> EuclideanKernel<'a> {
    #[inline(always)]
    pub(crate) fn new<T: Float>(tree: &'a BoxTree<'_, T>, queries: VectorBlock<'a>) -> Self {
        Self { tiles: tree.tiles(), queries }
    }
}

/// Runs `$body` for each `(item, $output)` in `$work`. `$query` is the item's row, and `$target` is
/// the two tiles of its leaf or inner node.
///
/// The specialized dimensions are common for sensors and for PCA projections, and each gains at
/// least 20% from being a constant.
macro_rules! for_each_item {
    (
        $queries:expr,
        $tiles:expr,
        $work:expr,
        |$simd:ident, $query:ident, $target:ident, $output:ident| $body:expr
    ) => {{
        let queries = $queries;
        let TileRuns { columns, feature_count: dim, .. } = $tiles;
        simd!(|$simd| match queries.present {
            None => specialize!(dim in [2, 3, 4, 5, 6, 8, 16] => for (&item, $output) in $work {
                let values = queries.row(work_item::row(item), dim);
                let $query = QueryVector { values, present: None };
                let $target = &columns[work_item::target(item) * 2 * dim..][..2 * dim];
                $body;
            }),
            Some(present) => for (&item, $output) in $work {
                let present = Some(&present[work_item::row(item) * queries.stride..][..dim]);
                let values = queries.row(work_item::row(item), dim);
                let $query = QueryVector { values, present };
                let $target = &columns[work_item::target(item) * 2 * dim..][..2 * dim];
                $body;
            },
        })
    }};
}

impl DistanceKernel for EuclideanKernel<'_> {
    fn estimate_leaves(&mut self, items: &[WorkItem], output: &mut [Column<f32>]) {
        for_each_item!(
            self.queries,
            self.tiles.leaves,
            items.iter().zip(output.as_chunks_mut().0),
            |simd, query, leaf, estimates| {
                let [first_tile, second_tile] = query.compute_tile_distances(simd, leaf);
                *estimates = [first_tile.to_array(), second_tile.to_array()];
            }
        );
    }

    fn bound_boxes(&mut self, items: &[WorkItem], output: &mut [Column<f32>]) {
        for_each_item!(
            self.queries,
            self.tiles.boxes,
            items.iter().zip(output),
            |simd, query, corners, lower_bounds| {
                *lower_bounds = query.compute_box_distances(simd, corners).to_array();
            }
        );
    }
}

/// Computes exact scores, for a metric that has no Euclidean index space. The lower bound for a box
/// is the score of its nearest point.
pub(crate) struct ScoreKernel<'a, T> {
    metric: DynMetric<'a, T>,
    tiles: TreeTiles<'a, T>,
    queries: &'a [T],
    /// Scratch for the scores of one call.
    scores: [Column<T>; 2 * MAX_KERNEL_ITEMS],
}

impl<'a, T: Float> ScoreKernel<'a, T> {
    pub(crate) fn new(
        tree: &'a BoxTree<'_, T>,
        metric: DynMetric<'a, T>,
        queries: &'a [T],
    ) -> Self {
        let scores = [[T::ZERO; LANES]; 2 * MAX_KERNEL_ITEMS];
        Self { metric, tiles: tree.tiles(), queries, scores }
    }

    /// Converts the first `column_count` columns of scores to estimates.
    fn write_estimates(&self, column_count: usize, output: &mut [Column<f32>]) {
        let scores = self.scores[..column_count].as_flattened();
        for (estimate, &score) in output.as_flattened_mut().iter_mut().zip(scores) {
            *estimate = score_to_estimate(score);
        }
    }
}

impl<T: Float> DistanceKernel for ScoreKernel<'_, T> {
    fn estimate_leaves(&mut self, items: &[WorkItem], output: &mut [Column<f32>]) {
        self.metric.score_tiles(self.queries, self.tiles.leaves, items, &mut self.scores);
        self.write_estimates(2 * items.len(), output);
    }

    fn bound_boxes(&mut self, items: &[WorkItem], output: &mut [Column<f32>]) {
        if !self.metric.declared_bounds().allows_box_pruning() {
            // Every leaf is then visited. Tiles are still faster than the row-major codebook.
            output[..items.len()].fill([0.0; LANES]);
            return;
        }
        self.metric.score_boxes(self.queries, self.tiles.boxes, items, &mut self.scores);
        self.write_estimates(items.len(), output);
    }
}
