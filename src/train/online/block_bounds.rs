//! Branch-and-bound BMU search over a tiled codebook, with axis-aligned bounding boxes that are
//! refitted as the nodes move.
//!
//! Nodes that are adjacent on the grid are usually close in feature space, so a block (see
//! [`tile_geometry`](super::tile_geometry)) has small boxes. Each grid column of a block has its
//! own box, in that column's SIMD lane, so refitting needs no horizontal operation.
//!
//! A box's lower bound is the metric's score for the point of the box nearest to the sample. It is
//! computed with the same operations as a node's score, so it needs no margin for rounding error.
//!
//! For `m` nodes of `d` features and bands of `h` rows, a search takes O(m d / h) time for the
//! bounds, and O(h d) for each block that is searched or refitted.

use fearless_simd::Simd;

use super::region::StencilRegion;
use super::tile_geometry::{MinScore, TileGeometry, find_min_score};
use crate::base::{Error, Float, Grid};
use crate::distance::{DynMetric, TileRuns, WorkItem, work_item};
use crate::kernel::{Column, LANES, Vec8, simd, slices, specialize};
use crate::memory::Arena;

// Below any of these sizes, refitting the boxes around each BMU costs as much as pruning saves.
const MIN_GRID_SIDE: usize = 16;
const MIN_NODE_COUNT: usize = 800;
const MIN_WEIGHT_COUNT: usize = 6000;

const MIN_BAND_HEIGHT: usize = 8;
const MAX_BAND_HEIGHT: usize = 32;

/// Returns the base-2 logarithm of the band height, or 0 if the map is too small for bounds to pay.
pub(super) fn choose_log2_band_height(grid: Grid, feature_count: usize) -> u32 {
    let is_large =
        grid.nodes() >= MIN_NODE_COUNT && grid.nodes() * feature_count >= MIN_WEIGHT_COUNT;
    if !is_large || grid.width().min(grid.height()) < MIN_GRID_SIDE {
        return 0;
    }
    // A height near the square root of the tile count balances the cost of scoring every box
    // against that of searching the candidate blocks.
    let tile_count = grid.nodes() / LANES;
    (tile_count.isqrt() / 2).clamp(MIN_BAND_HEIGHT, MAX_BAND_HEIGHT).ilog2()
}

/// The start and end of a range of blocks within a band. It is an array so that it is `Pod`.
type BlockRange = [u32; 2];

/// The identity for the union of ranges by `min` and `max`.
const EMPTY_RANGE: BlockRange = [u32::MAX, 0];

/// The bounding boxes of every block, and the scratch to search them.
pub(super) struct BlockBounds<'a, T> {
    geometry: TileGeometry,
    /// For each block, a tile of minimum corners and then a tile of maximum corners.
    corners: &'a mut [Column<T>],
    /// For each band, the blocks whose nodes have changed since their boxes were fitted.
    dirty_ranges: &'a mut [BlockRange],
    /// Scratch for the lower bound of each box.
    lower_bounds: &'a mut [Column<T>],
    /// A work item for each block.
    all_blocks: &'a mut [WorkItem],
    /// Scratch for the blocks that are not pruned.
    candidates: &'a mut [WorkItem],
}

impl<'a, T: Float> BlockBounds<'a, T> {
    /// Allocates the boxes. The first search fits them.
    pub(super) fn new(geometry: TileGeometry, arena: &mut Arena<'a>) -> Result<Self, Error> {
        let block_count = geometry.block_count();
        let mut bounds = Self {
            geometry,
            corners: arena.take(2 * block_count * geometry.feature_count)?,
            dirty_ranges: arena.take(block_count / geometry.tiles_per_row)?,
            lower_bounds: arena.take(block_count)?,
            all_blocks: arena.take(block_count)?,
            candidates: arena.take(block_count)?,
        };
        for (block, item) in bounds.all_blocks.iter_mut().enumerate() {
            *item = work_item::new(0, block);
        }
        bounds.mark_all_dirty();
        Ok(bounds)
    }

    pub(super) fn mark_all_dirty(&mut self) {
        self.dirty_ranges.fill([0, self.geometry.tiles_per_row as u32]);
    }

    /// Marks the blocks that an update of `region` has changed.
    #[inline(always)]
    pub(super) fn mark_dirty(&mut self, region: &StencilRegion<'_, T>) {
        region.for_each_row(
            #[inline(always)]
            |row, _, columns| {
                let [start, end] = &mut self.dirty_ranges[row >> self.geometry.log2_band_height];
                if !columns.is_empty() {
                    *start = (((region.first_column + columns.start) / LANES) as u32).min(*start);
                    *end = ((region.first_column + columns.end).div_ceil(LANES) as u32).max(*end);
                }
            },
        );
    }

    /// Returns the score and the index of the BMU of `sample`. `scores` is scratch for every tile.
    pub(super) fn find_bmu(
        &mut self,
        metric: DynMetric<'_, T>,
        tiles: &[Column<T>],
        sample: &[T],
        scores: &mut [Column<T>],
    ) -> (T, u32) {
        self.refit_dirty_blocks(tiles);
        let geometry = self.geometry;
        let dim = sample.len();
        let boxes = TileRuns { columns: self.corners, feature_count: dim, tiles_per_run: 2 };
        metric.score_boxes(sample, boxes, self.all_blocks, self.lower_bounds);

        let mut search_blocks = |blocks: &[WorkItem], best| {
            let block_tiles = TileRuns {
                columns: tiles,
                feature_count: dim,
                tiles_per_run: geometry.band_height(),
            };
            metric.score_tiles(sample, block_tiles, blocks, scores);
            select_bmu(geometry, blocks, scores, best)
        };

        // The best score in the block with the minimum lower bound is the pruning threshold.
        let lower_bounds = &*self.lower_bounds;
        let (_, nearest_box) = simd!(|simd| slices::argmin(simd, lower_bounds));
        let nearest_block = nearest_box as usize / LANES;
        let best = search_blocks(&[work_item::new(0, nearest_block)], (T::infinity(), u32::MAX));
        let (threshold, _) = best;

        let candidates = &mut *self.candidates;
        let candidate_count = simd!(|simd| {
            // Branch-free compaction: write every block, and advance only past the candidates.
            let mut count = 0;
            for (block, lower_bounds) in lower_bounds.iter().enumerate() {
                candidates[count] = work_item::new(0, block);
                let is_within_threshold = Vec8::new(simd, lower_bounds).le_mask(threshold) != 0;
                count += usize::from(is_within_threshold & (block != nearest_block));
            }
            count
        });
        search_blocks(&self.candidates[..candidate_count], best)
    }

    fn refit_dirty_blocks(&mut self, tiles: &[Column<T>]) {
        let geometry = self.geometry;
        let dirty_ranges = &mut *self.dirty_ranges;
        let corners = &mut *self.corners;
        let dim = geometry.feature_count;
        simd!(|simd| for (band, dirty_range) in dirty_ranges.iter_mut().enumerate() {
            let [start, end] = core::mem::replace(dirty_range, EMPTY_RANGE);
            let band_height = geometry.band_height();
            let row_count = band_height.min(geometry.grid.height() - band * band_height);
            for block_in_band in start as usize..end as usize {
                let block = band * geometry.tiles_per_row + block_in_band;
                let tiles = &tiles[block * band_height * dim..][..row_count * dim];
                let corners = &mut corners[2 * block * dim..];
                specialize!(dim in [2, 3, 8, 16] => fit_boxes(simd, tiles, dim, corners));
            }
        });
    }
}

/// Writes the lane-wise minimum of `tiles`, and then their lane-wise maximum, to `corners`.
#[inline(always)]
fn fit_boxes<T: Float, S: Simd>(
    simd: S,
    tiles: &[Column<T>],
    dim: usize,
    corners: &mut [Column<T>],
) {
    let (minima, maxima) = corners[..2 * dim].split_at_mut(dim);
    for feature in 0..dim {
        let mut min = Vec8::new(simd, &tiles[feature]);
        let mut max = min;
        for tile in tiles.chunks_exact(dim) {
            let values = Vec8::new(simd, &tile[feature]);
            min = min.fast_min(values);
            max = max.fast_max(values);
        }
        minima[feature] = min.to_array();
        maxima[feature] = max.to_array();
    }
}

/// Returns the minimum `(score, node)` among `best` and the nodes of `blocks`, whose scores are in
/// `scores`. Ties go to the lower node index.
fn select_bmu<T: Float>(
    geometry: TileGeometry,
    blocks: &[WorkItem],
    scores: &mut [Column<T>],
    mut best: (T, u32),
) -> (T, u32) {
    simd!(|simd| {
        let grid = geometry.grid;
        let band_height = geometry.band_height();
        let blocks_per_band = geometry.tiles_per_row as u32;
        for (&item, scores) in blocks.iter().zip(scores.chunks_exact_mut(band_height)) {
            let block = work_item::target(item) as u32;
            let top = (block / blocks_per_band) as usize * band_height;
            let left = (block % blocks_per_band) as usize * LANES;
            let scores = &mut scores[..band_height.min(grid.height() - top)];
            let MinScore { score, x, y } =
                find_min_score(simd, scores, 1, LANES.min(grid.width() - left));
            let node = ((top + y) * grid.width() + left + x) as u32;

            // The comparison is unpredictable, so it uses operators that do not short-circuit.
            let (best_score, best_node) = best;
            let is_better = (score < best_score) | ((score == best_score) & (node < best_node));
            best = core::hint::select_unpredictable(is_better, (score, node), best);
        }
        best
    })
}
