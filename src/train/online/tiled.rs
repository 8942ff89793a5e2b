//! A copy of the codebook with one node in each SIMD lane (an array of structures of arrays), for
//! online training with few features.
//!
//! Searches and updates are vectorized across nodes, so they use every lane at any feature count.
//! A search scores every tile, except on a large map, where [`BlockBounds`] prunes it. See
//! [`tile_geometry`](super::tile_geometry) for tiles and blocks.

use fearless_simd::Simd;

use super::block_bounds::{BlockBounds, choose_log2_band_height};
use super::layout::CodebookLayout;
use super::region::StencilRegion;
use super::stencil::Stencil;
use super::tile_geometry::{MinScore, TileGeometry, find_min_score};
use super::update::{flush_to_zero, lerp};
use crate::base::{Float, Grid, Lanes, Scalar};
use crate::data::Rows;
use crate::distance::{Codebook, CodebookMut, MetricKernels, MetricRef, TileRuns, work_item};
use crate::kernel::coverage::mark_covered;
use crate::kernel::{Column, LANES, Vec8, simd, slices, specialize};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// With more features, the node-major codebook is as fast to search and to update.
const MAX_FEATURE_COUNT: usize = 16;
/// The limit is higher where [`BlockBounds`] prunes most nodes.
const MAX_FEATURE_COUNT_WITH_BOUNDS: usize = 47;
/// Copying the codebook costs about as much time as tiling saves in this many steps.
const MIN_STEP_COUNT: u64 = 8;

/// The tiles, their scores and the block bounds, with up to 100% padding.
pub(crate) const TILED_CODEBOOK_SCRATCH: ScratchReq = ScratchReq {
    per_weight: ItemSize::scalars(2),
    per_node: ItemSize { bytes: 4, scalars: 3 },
    ..ScratchReq::slices(7).plus_fixed(ItemSize::scalars(4 * LANES * MAX_FEATURE_COUNT))
};

/// The tiled copy. The map's own codebook is out of date until [`copy_to`](Self::copy_to).
pub(super) struct TiledCodebook<'a, T> {
    geometry: TileGeometry,
    /// For each tile, one vector per feature.
    tiles: &'a mut [Column<T>],
    /// Scratch for one vector of scores per tile.
    scores: &'a mut [Column<T>],
    bounds: Option<BlockBounds<'a, T>>,
}

impl<'a, T: Float> TiledCodebook<'a, T> {
    /// Returns `None` if tiling would not save time over `step_count` steps, or if `arena` is too
    /// small.
    pub(super) fn new(
        codebook: &Codebook<'_, T>,
        step_count: u64,
        mut arena: Arena<'a>,
    ) -> Option<Self> {
        let grid = codebook.grid;
        let dim = codebook.feature_count();
        let geometry = TileGeometry {
            grid,
            feature_count: dim,
            tiles_per_row: grid.width().div_ceil(LANES),
            log2_band_height: choose_log2_band_height(grid, dim),
        };
        let uses_bounds = geometry.log2_band_height > 0;
        let tile_count = geometry.block_count() << geometry.log2_band_height;
        let max_dim = if uses_bounds { MAX_FEATURE_COUNT_WITH_BOUNDS } else { MAX_FEATURE_COUNT };
        // `argmin` stores score indices as floats, so they have the same limit as node indices.
        if step_count < MIN_STEP_COUNT || dim > max_dim || tile_count * LANES > Grid::MAX_NODES {
            return None;
        }

        let tiles = arena.take(tile_count * dim).ok()?;
        let scores = arena.take(tile_count).ok()?;
        // Padding lanes get the maximum feature value, so that they rarely make a block a
        // candidate.
        tiles.fill([codebook.limit(); LANES]);
        for (y, row) in codebook.nodes.chunks_exact(grid.width() * dim).enumerate() {
            for (x, node) in row.chunks_exact(dim).enumerate() {
                slices::store_in_tile(tiles, geometry.tile_index(x, y) * LANES + x % LANES, node);
            }
        }
        let bounds =
            if uses_bounds { Some(BlockBounds::new(geometry, &mut arena).ok()?) } else { None };
        mark_covered(if bounds.is_some() { "online boxes" } else { "online tiles" });
        Some(Self { geometry, tiles, scores, bounds })
    }

    /// Writes the nodes back in node-major order.
    pub(super) fn copy_to(&self, nodes: &mut [T]) {
        let TileGeometry { grid, feature_count: dim, .. } = self.geometry;
        for (y, row) in nodes.chunks_exact_mut(grid.width() * dim).enumerate() {
            for (x, node) in row.chunks_exact_mut(dim).enumerate() {
                let tile = &self.tiles[self.geometry.tile_index(x, y) * dim..];
                for (weight, lanes) in node.iter_mut().zip(tile) {
                    *weight = lanes[x % LANES];
                }
            }
        }
    }
}

impl<T: Float, K: MetricRef<T>> CodebookLayout<T, K> for TiledCodebook<'_, T> {
    fn find_bmu(&mut self, codebook: &Codebook<'_, T, K>, sample: Rows<'_, T>) -> (T, u32) {
        let geometry = self.geometry;
        let scores = &mut *self.scores;
        if let Some(bounds) = &mut self.bounds {
            return bounds.find_bmu(codebook.metric.erased(), self.tiles, sample.values, scores);
        }

        let all_tiles = TileRuns {
            columns: self.tiles,
            feature_count: geometry.feature_count,
            tiles_per_run: scores.len(),
        };
        codebook.metric.score_tiles(sample.values, all_tiles, &[work_item::new(0, 0)], scores);
        let tiles_per_row = geometry.tiles_per_row;
        let width = geometry.grid.width();
        let MinScore { score, x, y } = simd!(|simd| {
            let last_tile_len = width - (tiles_per_row - 1) * LANES;
            find_min_score(simd, scores, tiles_per_row, last_tile_len)
        });
        (score, (y * width + x) as u32)
    }

    fn update(
        &mut self,
        _: &mut CodebookMut<'_, T, K>,
        stencil: &Stencil<'_, T>,
        bmu: u32,
        rate: T,
        sample: &[T],
    ) {
        let geometry = self.geometry;
        let tiles = &mut *self.tiles;
        let dim = sample.len();
        let mut bounds = self.bounds.as_mut();
        let cutoff = stencil.kernel.cutoff;
        simd!(|simd| stencil.for_each_region(
            bmu,
            #[inline(always)]
            |region| {
                specialize!(dim in [2, 3, 4, 5, 8, 16] => {
                    update_tiles(simd, geometry, tiles, region, rate, cutoff, &sample[..dim]);
                });
                if let Some(bounds) = &mut bounds {
                    bounds.mark_dirty(region);
                }
            },
        ));
    }

    fn flush_to_zero(&mut self, _: &mut CodebookMut<'_, T, K>) {
        flush_to_zero(self.tiles.as_flattened_mut());
        if let Some(bounds) = &mut self.bounds {
            bounds.mark_all_dirty();
        }
    }
}

/// Updates the tiles that overlap `region`, one column of tiles at a time. A lane that is outside
/// the region, or whose weight is below `cutoff`, is interpolated by a fraction of 0.
#[inline(always)]
fn update_tiles<T: Float, S: Simd>(
    simd: S,
    geometry: TileGeometry,
    tiles: &mut [Column<T>],
    region: &StencilRegion<'_, T>,
    rate: T,
    cutoff: T,
    sample: &[T],
) {
    // Lanes are numbered from the start of the region's first tile.
    let first_lane = region.first_column % LANES;
    let end_lane = first_lane + region.column_count;
    let zero = Vec8::splat(simd, T::ZERO);
    let active_lanes =
        zero.constant(T::from_index(first_lane))..zero.constant(T::from_index(end_lane));
    for lane in (0..end_lane).step_by(LANES) {
        let weight_index = region.first_weight_index - first_lane + lane;
        let weights = Vec8::load(simd, region.weights, weight_index);
        let weights = Vec8::iota(simd, lane).select_in_range(&active_lanes, weights, zero);
        region.for_each_row(
            #[inline(always)]
            |row, factor, _| {
                let weights = weights * factor;
                let fractions = weights.if_below(zero.constant(cutoff), zero, weights * rate);
                let tile_index = geometry.tile_index(region.first_column + lane, row);
                let tile = &mut tiles[tile_index * sample.len()..];
                for (lanes, &value) in tile[..sample.len()].iter_mut().zip(sample) {
                    *lanes =
                        lerp(Vec8::new(simd, lanes), fractions, zero.constant(value)).to_array();
                }
            },
        );
    }
}
