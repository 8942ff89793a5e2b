//! The mapping between grid coordinates and the tiles of a tiled codebook.
//!
//! A *tile* holds [`LANES`] consecutive nodes of a grid row, with one node in each SIMD lane. The
//! last tile of each row is padded. A *band* is a group of consecutive grid rows, and a *block* is
//! the part of a band that is one tile wide. The tiles of a block are contiguous in memory.

use fearless_simd::Simd;

use crate::base::{Float, Grid};
use crate::kernel::{Column, LANES, slices};

#[derive(Clone, Copy)]
pub(super) struct TileGeometry {
    pub grid: Grid,
    pub feature_count: usize,
    pub tiles_per_row: usize,
    /// With 0, each block is a single tile, and the tiles are in row-major order.
    pub log2_band_height: u32,
}

impl TileGeometry {
    pub(super) fn band_height(self) -> usize {
        1 << self.log2_band_height
    }

    pub(super) fn block_count(self) -> usize {
        self.grid.height().div_ceil(self.band_height()) * self.tiles_per_row
    }

    /// The index of the tile that holds column `x` of row `y`.
    #[inline(always)]
    pub(super) fn tile_index(self, x: usize, y: usize) -> usize {
        let block = (y >> self.log2_band_height) * self.tiles_per_row + x / LANES;
        let row_in_band = y & (self.band_height() - 1);
        (block << self.log2_band_height) | row_in_band
    }
}

/// The minimum of a rectangle of scores, and its coordinates within that rectangle.
pub(super) struct MinScore<T> {
    pub score: T,
    pub x: usize,
    pub y: usize,
}

/// Finds the first minimum of `scores`, which are whole rows of `tiles_per_row` tiles. In the last
/// tile of each row, only the first `last_tile_len` lanes are nodes; the rest may be overwritten.
#[inline(always)]
pub(super) fn find_min_score<T: Float, S: Simd>(
    simd: S,
    scores: &mut [Column<T>],
    tiles_per_row: usize,
    last_tile_len: usize,
) -> MinScore<T> {
    loop {
        let (score, index) = slices::argmin(simd, scores);
        let row_stride = (tiles_per_row * LANES) as u32;
        let x = (index % row_stride) as usize;
        let y = (index / row_stride) as usize;
        if x < (tiles_per_row - 1) * LANES + last_tile_len {
            return MinScore { score, x, y };
        }
        // The minimum is in a padding lane, which is rare because padding is far from most samples.
        // Exclude the padding and retry.
        for row in scores.chunks_exact_mut(tiles_per_row) {
            row[tiles_per_row - 1][last_tile_len..].fill(T::infinity());
        }
    }
}
