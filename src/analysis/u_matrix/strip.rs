//! SIMD kernels for the lengths of the edges that leave the nodes of a vertical strip of the grid.
//!
//! Nodes of at least [`LANES`] features are vectorized along their features. Nodes of fewer are
//! transposed, and vectorized along the row. Both kernels compute an edge for every node and
//! direction, and [`Strip::apply_boundaries`] then zeroes those that the grid does not have.

use core::ops::Range;

use fearless_simd::Simd;

use crate::base::{Float, NEIGHBOR_OFFSETS, NeighborOffset};
use crate::distance::{Codebook, Distance, MetricRef, reduction};
use crate::kernel::{LANES, Vec8, inlined};

/// The maximum number of rows in a *band*, whose edges are computed together.
pub(super) const BAND_HEIGHT: usize = 4;

/// An edge is stored at its source, under one of the first four [`NEIGHBOR_OFFSETS`].
pub(super) const DIRECTION_COUNT: usize = 4;
/// The horizontal and vertical directions precede the two diagonal ones.
pub(super) const AXIAL_DIRECTION_COUNT: usize = 2;

/// One value per column of a strip, starting at index [`PADDING`]. The entries just before and
/// after are the *halo*: the values for the columns on either side of the strip.
pub(super) type PaddedRow<T, const LEN: usize> = [T; LEN];
pub(super) const PADDING: usize = LANES;

/// The length of a [`PaddedRow`] for a strip of `width` columns.
pub(crate) const fn pad_row_len(width: usize) -> usize {
    width + 2 * PADDING
}

/// The lengths of the edges that leave one row of a strip, indexed by direction.
pub(super) type RowEdges<T, const LEN: usize> = [PaddedRow<T, LEN>; DIRECTION_COUNT];

/// The nodes in one row of a strip, indexed by feature.
pub(super) type TransposedRow<T, const LEN: usize> = [PaddedRow<T, LEN>; MAX_TRANSPOSED_DIM];
pub(super) const MAX_TRANSPOSED_DIM: usize = LANES - 1;

/// A range of at most [`Self::MAX_WIDTH`] columns of a map. `LEN` is the length of a [`PaddedRow`].
pub(super) struct Strip<'a, T, K, M, const LEN: usize> {
    pub codebook: Codebook<'a, T, K>,
    pub metric: &'a M,
    pub columns: Range<usize>,
}

impl<'a, T: Float, K: MetricRef<T>, M: Distance<T>, const LEN: usize> Strip<'a, T, K, M, LEN> {
    pub(super) const MAX_WIDTH: usize = LEN - 2 * PADDING;

    /// The weights of row `y` of the whole grid.
    #[inline(always)]
    fn grid_row(&self, y: usize) -> &'a [T] {
        let row_len = self.codebook.grid.width() * self.codebook.feature_count();
        &self.codebook.nodes[y * row_len..][..row_len]
    }

    /// The node in column `x` of `row`. Column -1 (`usize::MAX`) wraps to the last column, and
    /// column `width` to the first.
    #[inline(always)]
    fn get_wrapped_node(&self, row: &'a [T], x: usize) -> &'a [T] {
        let width = self.codebook.grid.width();
        let x = if x < width {
            x
        } else if x == usize::MAX {
            width - 1
        } else {
            0
        };
        &row[x * self.codebook.feature_count()..][..self.codebook.feature_count()]
    }

    /// Computes the edges of a band of `N / DIRECTIONS` rows in the first `DIRECTIONS` directions,
    /// for nodes of at least [`LANES`] features. `get_y(i)` is the grid row of the band's row `i`.
    ///
    /// The `N` edges of each column are computed together. They have most loads in common, and each
    /// row is read sequentially, which matters because this kernel is bound by memory bandwidth.
    #[inline(always)]
    pub(super) fn compute_band_edges<const DIRECTIONS: usize, const N: usize, S: Simd>(
        &self,
        simd: S,
        get_y: impl Fn(usize) -> usize,
        edges: &mut [RowEdges<T, LEN>; BAND_HEIGHT],
    ) {
        let codebook = self.codebook;
        let metric = self.metric;
        let dim = codebook.feature_count();
        let band_height = N / DIRECTIONS;
        let mut rows = [self.grid_row(0); BAND_HEIGHT + 1];
        for (index, row) in rows[..=band_height].iter_mut().enumerate() {
            *row = self.grid_row(get_y(index));
        }

        // `left`, `center` and `right` are the offsets of three adjacent nodes within a row.
        let row_len = rows[0].len();
        let mut center = self.columns.start * dim;
        let mut left = center.checked_sub(dim).unwrap_or(row_len - dim);
        let mut store_previous_column = inlined(
            #[inline(always)]
            |column: usize, scores: Vec8<T, S>| {
                let lengths = metric.distance(scores).to_array();
                for lane in 0..N {
                    edges[lane / DIRECTIONS][lane % DIRECTIONS][PADDING - 1 + column] =
                        lengths[lane];
                }
            },
        );
        let column_count = self.columns.len().min(Self::MAX_WIDTH);
        let mut previous_scores = Vec8::splat(simd, T::zero());
        for column in 0..column_count {
            let right = if center + dim < row_len {
                center + dim
            } else if codebook.grid.topology().is_toroidal() {
                0
            } else {
                center
            };
            let pairs = reduction::collect_row_pairs::<N, T>(
                dim,
                #[inline(always)]
                |lane| {
                    let y = lane / DIRECTIONS;
                    let [dx, dy] = NEIGHBOR_OFFSETS[lane % DIRECTIONS];
                    let target = [left, center, right][(dx + 1) as usize];
                    [&rows[y][center..], &rows[y + dy as usize][target..]]
                },
            );
            let scores = reduction::score_long_rows(simd, metric, dim, pairs);
            // Software pipelining: one column later, the square roots do not stall on the sums.
            store_previous_column(column, previous_scores);
            previous_scores = scores;
            left = center;
            center = right;
        }
        store_previous_column(column_count, previous_scores);
    }

    /// Transposes row `y` of the strip and its halo. `dim` is the feature count, which must be at
    /// most [`MAX_TRANSPOSED_DIM`]. It is a parameter so that the caller can make it a constant.
    #[inline(always)]
    pub(super) fn transpose_row<S: Simd>(
        &self,
        simd: S,
        dim: usize,
        y: usize,
        transposed: &mut TransposedRow<T, LEN>,
    ) {
        let row = self.grid_row(y);
        let column_count = self.columns.len().min(Self::MAX_WIDTH);
        let nodes = &self.codebook.nodes[y * row.len() + self.columns.start * dim..];
        for column in (0..column_count).step_by(LANES) {
            // A block has eight nodes, so the end of the codebook needs a padded copy.
            let remaining = &nodes[column * dim..];
            let mut padded;
            let block = if let Some(block) = remaining.get(..LANES * dim) {
                block
            } else {
                padded = [T::zero(); LANES * MAX_TRANSPOSED_DIM];
                padded[..remaining.len()].copy_from_slice(remaining);
                &padded[..LANES * dim]
            };
            let columns = Vec8::load_columns(simd, block, dim);
            for (values, vector) in transposed[..dim].iter_mut().zip(columns) {
                vector.store(values, PADDING + column);
            }
        }
        let left_halo = self.get_wrapped_node(row, self.columns.start.wrapping_sub(1));
        let right_halo = self.get_wrapped_node(row, self.columns.end);
        for (feature, values) in transposed[..dim].iter_mut().enumerate() {
            values[PADDING - 1] = left_halo[feature];
            values[PADDING + column_count] = right_halo[feature];
        }
    }

    /// Computes the edges that leave `rows[0]`, with one node in each lane. `rows[1]` is the row
    /// below it.
    #[inline(always)]
    pub(super) fn compute_transposed_edges<S: Simd>(
        &self,
        simd: S,
        dim: usize,
        rows: [&TransposedRow<T, LEN>; 2],
        has_diagonals: bool,
        edges: &mut RowEdges<T, LEN>,
    ) {
        let metric = self.metric;
        let dim = dim.min(MAX_TRANSPOSED_DIM);
        for block in 0..self.columns.len().min(Self::MAX_WIDTH).div_ceil(LANES) {
            let index = PADDING + block * LANES;
            for (direction, [dx, dy]) in
                NEIGHBOR_OFFSETS.into_iter().take(DIRECTION_COUNT).enumerate()
            {
                if direction < AXIAL_DIRECTION_COUNT || has_diagonals {
                    let operands = inlined(
                        #[inline(always)]
                        |feature: usize| {
                            let target_row = &rows[dy as usize][feature];
                            let target =
                                Vec8::load(simd, target_row, index.wrapping_add_signed(dx));
                            let source = Vec8::load(simd, &rows[0][feature], index);
                            [source, target]
                        },
                    );
                    let pair = reduction::ByFeature::<_, true> { dim, operands };
                    let scores = reduction::score_pair(simd, metric, pair);
                    metric.distance(scores).store(&mut edges[direction], index);
                }
            }
        }
    }

    /// Zeroes the edges of row `y` that the grid does not have, and fills the halo with the edges
    /// that enter the strip from either side.
    #[inline(always)]
    pub(super) fn apply_boundaries(
        &self,
        y: usize,
        has_diagonals: bool,
        edges: &mut RowEdges<T, LEN>,
    ) {
        self.apply_boundary(y, NEIGHBOR_OFFSETS[0], &mut edges[0]);
        self.apply_boundary(y, NEIGHBOR_OFFSETS[1], &mut edges[1]);
        if has_diagonals {
            self.apply_boundary(y, NEIGHBOR_OFFSETS[2], &mut edges[2]);
            self.apply_boundary(y, NEIGHBOR_OFFSETS[3], &mut edges[3]);
        }
    }

    /// [`apply_boundaries`](Self::apply_boundaries) for the direction `offset`.
    #[inline(always)]
    fn apply_boundary(&self, y: usize, offset: NeighborOffset, edges: &mut PaddedRow<T, LEN>) {
        let [dx, dy] = offset;
        let grid = self.codebook.grid;
        let Some(target_y) =
            grid.neighbor_row(y, offset).filter(|_| grid.is_neighbor_offset(y, offset))
        else {
            edges.fill(T::zero());
            return;
        };
        if dx == 0 {
            return;
        }

        // In this direction, one edge enters the strip at `entry_x` and one leaves from `exit_x`.
        let column_count = self.columns.len();
        let entry_x = if dx > 0 { self.columns.start } else { self.columns.end - 1 };
        let exit_x = if dx > 0 { self.columns.end - 1 } else { self.columns.start };
        let halo_index = if dx > 0 { PADDING - 1 } else { PADDING + column_count };
        let exit_index = if dx > 0 { PADDING + column_count - 1 } else { PADDING };

        if grid.neighbor_column(exit_x, offset).is_none() {
            edges[exit_index] = T::zero();
        }
        edges[halo_index] = match grid.neighbor_column(entry_x, [-dx, -dy]) {
            None => T::zero(),
            // The strip spans a whole torus, so the edge that leaves is the one that enters.
            Some(x) if x == exit_x => edges[exit_index],
            Some(x) => {
                self.codebook.node_distance(y * grid.width() + x, target_y * grid.width() + entry_x)
            }
        };
    }
}
