//! The quantized codebook: its construction, its error bound, and the computation of keys.
//!
//! All vectors share one scale, which is chosen for the typical ones. A node that is out of range
//! is omitted, and a query falls back to a linear scan if such a node could be among its nearest.

use fearless_simd::{i32x16, prelude::*};

use super::kernels::{dot_pairs, find_top2_keys, load_column, quantize_vector};
use super::{TILE_SIZE, TileColumn};
use crate::base::{Error, Lanes, Scalar, square};
use crate::kernel::{ScalarLane, simd};
use crate::memory::{Arena, ItemSize, ScratchReq};
use crate::search::block::{PerRow, VectorBlock};
use crate::search::space::{DIM_ALIGNMENT, ErrorBound};

/// Two codes with at most this norm, plus 128 for rounding, cannot overflow a key.
const MAX_CODE_NORM: f32 = 32_000.0;

/// The maximum range of quantization, as a multiple of the typical norm. A larger range would cost
/// the typical vectors too much precision.
const MAX_HEADROOM: f32 = 6.0;
/// The minimum range, which admits queries with twice the typical norm.
const MIN_HEADROOM: f32 = 2.0;

pub(crate) const QUANTIZED_CODEBOOK_SCRATCH: ScratchReq = ScratchReq {
    per_weight: ItemSize::bytes(2),
    per_node: ItemSize::bytes(2 + 4),
    per_feature: ItemSize::bytes(2 * TILE_SIZE + 2),
    ..ScratchReq::slices(3).plus_fixed(ItemSize::bytes((2 + 4) * TILE_SIZE + 2 * DIM_ALIGNMENT))
};

pub(crate) struct QuantizedCodebook<'a> {
    /// For each tile of nodes, one column per pair of features. The codes are negated, because
    /// processors have an integer multiply-add but no multiply-subtract.
    pub(super) codes: &'a mut [TileColumn],
    /// For each tile, its nodes' `|code|² / 2`. It is `i32::MAX` for padding and omitted nodes.
    pub(super) half_norms: &'a mut [TileColumn],
    /// Scratch for the code of one node.
    code_scratch: &'a mut [i32],
    /// Half the dimension, rounded up.
    pub(super) pair_count: usize,
    /// The factor by which a vector is multiplied before it is rounded.
    pub(super) scale: f32,
    /// A vector with a larger squared norm is out of range.
    pub(super) max_squared_norm: f32,
    pub(super) node_count: usize,
    in_range_count: usize,
}

/// The node with one query's minimum estimate.
pub(super) struct BmuCandidate {
    pub node: u32,
    /// No node whose estimate exceeds this can be the BMU.
    pub threshold: f32,
    /// Whether every other node's estimate exceeds it.
    pub is_unambiguous: bool,
}

impl<'a> QuantizedCodebook<'a> {
    pub(crate) fn new(
        node_count: usize,
        feature_count: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let tile_count = node_count.div_ceil(TILE_SIZE);
        Ok(Self {
            codes: arena.take(tile_count * feature_count.div_ceil(2))?,
            half_norms: arena.take(tile_count)?,
            code_scratch: arena.take(feature_count.next_multiple_of(DIM_ALIGNMENT) / 2)?,
            pair_count: 0,
            scale: 1.0,
            max_squared_norm: 0.0,
            node_count,
            in_range_count: 0,
        })
    }

    /// Removes all nodes, and chooses the scale for vectors of dimension `dim`. The norms are in
    /// the index space, where a typical node has norm 1.
    pub(crate) fn reset(&mut self, dim: usize, typical_query_norm: f32, max_node_norm: f32) {
        let typical_norm = typical_query_norm.max(1.0);
        let max_norm =
            (1.01 * max_node_norm).clamp(MIN_HEADROOM * typical_norm, MAX_HEADROOM * typical_norm);
        self.pair_count = dim.div_ceil(2);
        self.scale = MAX_CODE_NORM / max_norm;
        self.max_squared_norm = square(max_norm);
        self.in_range_count = 0;
        self.half_norms.fill([i32::MAX; TILE_SIZE]);
        self.codes[..self.half_norms.len() * self.pair_count].fill([0; TILE_SIZE]);
    }

    /// Quantizes `vectors` as the nodes from `first_node` on, and omits those out of range.
    pub(crate) fn insert_nodes(
        &mut self,
        first_node: usize,
        vectors: VectorBlock<'_>,
        squared_norms: &PerRow,
    ) {
        simd!(|simd| {
            for (row, node) in (first_node..first_node + vectors.row_count).enumerate() {
                let vector = vectors.row(row, vectors.stride);
                if !self.is_in_range(squared_norms[row]) {
                    continue;
                }
                let squares = quantize_vector(simd, vector, -self.scale, self.code_scratch);
                let tile = node / TILE_SIZE;
                let lane = node % TILE_SIZE;
                let columns = &mut self.codes[tile * self.pair_count..][..self.pair_count];
                for (column, &pair) in columns.iter_mut().zip(&*self.code_scratch) {
                    column[lane] = pair;
                }
                self.half_norms[tile][lane] = squares.reduce_sum() >> 1;
                self.in_range_count += 1;
            }
        });
    }

    #[inline(always)]
    pub(super) fn tile_count(&self) -> usize {
        self.half_norms.len()
    }

    #[inline(always)]
    pub(super) fn is_in_range(&self, squared_norm: f32) -> bool {
        squared_norm <= self.max_squared_norm
    }

    /// Whether no node was omitted.
    pub(crate) fn has_all_nodes(&self) -> bool {
        self.in_range_count == self.node_count
    }

    /// The maximum distance between a code and its scaled vector. Rounding changes each feature by
    /// up to half an LSB, and the constant covers the rounding of the scaled floats.
    fn max_quantization_error(&self) -> f32 {
        0.5 * (2.0 * self.pair_count as f32).portable_sqrt() + 0.125
    }

    /// Widens the error bound of the index space to that of distances between codes.
    pub(crate) fn widen_error_bound(&self, input_bound: ErrorBound) -> ErrorBound {
        // Halving a squared norm truncates one bit, and so does excluding each missing feature.
        let truncation_error = (4 + 2 * self.pair_count) as f32;
        let quantization_error =
            input_bound.relative * 2.0 * self.max_quantization_error() / self.scale;
        ErrorBound {
            absolute: input_bound.absolute + quantization_error,
            additive_squared: input_bound.additive_squared + truncation_error / square(self.scale),
            ..input_bound
        }
    }

    /// The change in an estimate per unit of a key.
    #[inline(always)]
    pub(super) fn key_unit(&self) -> f32 {
        2.0 / square(self.scale)
    }

    /// The estimate that `key` stands for, for a query with the given half norm.
    #[inline(always)]
    fn key_to_estimate(&self, key: i32, half_squared_norm: i32) -> f32 {
        key.saturating_add(half_squared_norm).max(0) as f32 * self.key_unit()
    }

    /// The highest key whose estimate can be within `threshold`, for a query with the given half
    /// norm.
    #[inline(always)]
    pub(super) fn threshold_to_key(&self, threshold: f32, half_squared_norm: i32) -> i32 {
        self.threshold_to_half_distance(ScalarLane(threshold)).0 as i32 - half_squared_norm
    }

    /// An upper bound on half the squared distance between two codes whose estimate is within
    /// `threshold`.
    #[inline(always)]
    pub(super) fn threshold_to_half_distance<L: Lanes<f32>>(&self, threshold: L) -> L {
        /// The largest `f32` that fits in an `i32`.
        const MAX_I32_FLOAT: f32 = 2_147_483_520.0;
        // The extra terms cover the rounding from a key to its estimate and back.
        let half_distance = threshold * square(self.scale) * (0.5 + 4.0 * f32::EPSILON) + 1.0;
        half_distance.min(threshold.constant(MAX_I32_FLOAT))
    }

    /// Whether an omitted node could be within `threshold` of a query with the given half norm.
    #[inline(always)]
    pub(super) fn may_miss_omitted_node(&self, threshold: f32, half_squared_norm: i32) -> bool {
        if self.has_all_nodes() {
            return false;
        }
        // By the triangle inequality, no code within the threshold has a larger norm.
        let query_norm = (2.0 * half_squared_norm as f32).portable_sqrt();
        let max_norm = threshold.portable_sqrt() * self.scale + query_norm;
        max_norm >= 0.999 * MAX_CODE_NORM - self.max_quantization_error()
    }

    /// Computes every node's key for each of `ROWS` queries, whose codes are `stride` apart in
    /// `query_codes`. `keys` gets one column per tile for each query in turn.
    #[inline(always)]
    pub(super) fn compute_keys<const ROWS: usize, S: Simd>(
        &self,
        simd: S,
        query_codes: &[i32],
        stride: usize,
        keys: &mut [TileColumn],
    ) {
        let pair_count = self.pair_count;
        let tile_count = self.tile_count();
        let mut queries: [&[i32]; ROWS] = [&[]; ROWS];
        for (row, query) in queries.iter_mut().enumerate() {
            *query = &query_codes[row * stride..][..pair_count];
        }
        let keys = &mut keys[..ROWS * tile_count];
        // Several queries share each load of a tile. With one query, several tiles share each load
        // of its code instead.
        let mut next_tile = 0;
        while ROWS == 1 && next_tile + 4 <= tile_count {
            self.compute_tile_keys::<ROWS, 4, S>(simd, queries, next_tile, keys);
            next_tile += 4;
        }
        if ROWS == 1 && next_tile + 3 == tile_count {
            self.compute_tile_keys::<ROWS, 3, S>(simd, queries, next_tile, keys);
            next_tile += 3;
        }
        for tile in next_tile..tile_count {
            self.compute_tile_keys::<ROWS, 1, S>(simd, queries, tile, keys);
        }
    }

    /// The register-blocked kernel of [`Self::compute_keys`], for `TILES` tiles from `first_tile`.
    #[inline(always)]
    fn compute_tile_keys<const ROWS: usize, const TILES: usize, S: Simd>(
        &self,
        simd: S,
        queries: [&[i32]; ROWS],
        first_tile: usize,
        keys: &mut [TileColumn],
    ) {
        let pair_count = self.pair_count;
        let mut tiles = [&self.codes[..0]; TILES];
        let mut sums = [[i32x16::splat(simd, 0); ROWS]; TILES];
        for tile in 0..TILES {
            tiles[tile] = &self.codes[(first_tile + tile) * pair_count..][..pair_count];
            sums[tile] = [load_column(simd, &self.half_norms[first_tile + tile]); ROWS];
        }
        for pair in 0..pair_count {
            for (tile_sums, columns) in sums.iter_mut().zip(tiles) {
                for (sum, query) in tile_sums.iter_mut().zip(queries) {
                    let nodes = load_column(simd, &columns[pair]);
                    *sum += dot_pairs(nodes, i32x16::splat(simd, query[pair]));
                }
            }
        }
        for (tile, tile_sums) in sums.into_iter().enumerate() {
            for (row, sum) in tile_sums.into_iter().enumerate() {
                keys[row * self.tile_count() + first_tile + tile] = sum.to_array();
            }
        }
    }

    /// Corrects one query's `keys` for a missing `feature`, by subtracting that feature's term from
    /// each node's half norm.
    #[inline(always)]
    pub(super) fn exclude_feature<S: Simd>(
        &self,
        simd: S,
        feature: usize,
        keys: &mut [TileColumn],
    ) {
        let pair_mask: [i16; 2] = if feature.is_multiple_of(2) { [-1, 0] } else { [0, -1] };
        let pair_mask = i32x16::splat(simd, bytemuck::cast(pair_mask));
        for (tile_keys, columns) in keys.iter_mut().zip(self.codes.chunks_exact(self.pair_count)) {
            let pairs = load_column(simd, &columns[feature / 2]);
            let half_squares = dot_pairs(pairs & pair_mask, pairs) >> 1;
            *tile_keys = (load_column(simd, tile_keys) - half_squares).to_array();
        }
    }

    /// Finds the minimum of one query's `keys`. `half_squared_norm` is that of its code, and `squared_norm`
    /// is that of its vector. `pairwise_bound`, from [`ErrorBound::compose_with_self`], maps one
    /// node's estimate to an upper bound on the estimate of any node that is at least as near.
    #[inline(always)]
    pub(super) fn find_min_key<S: Simd>(
        &self,
        simd: S,
        keys: &[TileColumn],
        half_squared_norm: i32,
        squared_norm: f32,
        pairwise_bound: &ErrorBound,
    ) -> BmuCandidate {
        // With the node index in the low bits, the result does not wait for the threshold.
        let node_mask = (keys.len() * TILE_SIZE).next_power_of_two() as i32 - 1;
        let (min_key, runner_up_keys) = find_top2_keys(simd, keys, node_mask);
        let estimate = self.key_to_estimate(min_key | node_mask, half_squared_norm);
        let threshold =
            pairwise_bound.upper_bound(estimate, pairwise_bound.absolute_error(squared_norm));
        let max_key = self.threshold_to_key(threshold, half_squared_norm) | node_mask;
        let is_separated = runner_up_keys.simd_gt(max_key).all_true();
        BmuCandidate {
            node: (min_key & node_mask).cast_unsigned(),
            threshold,
            is_unambiguous: is_separated
                && !self.may_miss_omitted_node(threshold, half_squared_norm),
        }
    }
}
