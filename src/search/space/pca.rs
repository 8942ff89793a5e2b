//! Dimension reduction by approximate principal component analysis (PCA), with a residual norm.
//!
//! A projection of dimension `r` is a vector's coordinates on `r - 1` orthonormal axes, followed by
//! the norm of the residual. By the reverse triangle inequality, `|a - b| >= ||a| - |b||` for
//! residuals `a` and `b`, so the distance between two projections is a lower bound on that between
//! their vectors. Projecting a vector of `d` features takes O(r d).

use super::error_bound::ErrorBound;
use super::normalizer::Normalizer;
use super::principal_axes::fit_principal_axes;
use super::{DIM_ALIGNMENT, MAX_PCA_DIM, MAX_SQUARED_NORM, fma};
use crate::base::{Error, Float, Scalar, square};
use crate::distance::{BLOCK_ROWS, Codebook, reduction};
use crate::kernel::{LANES, Vec8, simd};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// The three buffers of [`PcaProjection`]. By [`PcaProjection::max_dim`], the axes and their
/// scratch take at most two bytes per codebook weight, and so do the projected nodes.
///
/// Besides those, there is a block of vectors, and each vector and axis has padding. The padding of
/// the block is at most its size, because PCA requires at least `DIM_ALIGNMENT` features. There are
/// at most `feature_count` axes, counting their scratch.
pub(crate) const PCA_SCRATCH: ScratchReq = ScratchReq {
    per_weight: ItemSize::bytes(2 + 2),
    per_feature: ItemSize::bytes(size_of::<f32>() * (2 * BLOCK_ROWS + DIM_ALIGNMENT)),
    ..ScratchReq::slices(3)
};

/// The last component of a projection is `sqrt(|residual|² + (RESIDUAL_FLOOR * |vector|)²)`.
///
/// The first term comes from a subtraction that can cancel, and the second keeps the square root
/// from amplifying that error. It multiplies a distance by at most `1 + RESIDUAL_FLOOR² / 2`.
const RESIDUAL_FLOOR: f32 = 1.0 / 8.0;

/// Axes whose Gram matrix is farther than this from the identity give too loose an error bound.
const MAX_GRAM_ERROR: f32 = 1e-3;

/// A set of principal axes, and the projections of the codebook's nodes on them.
pub(crate) struct PcaProjection<'a> {
    /// `dim` rows of `input_stride` values. The last row is zero.
    axes: &'a mut [f32],
    scratch: &'a mut [f32],
    /// One row of `dim` values per node.
    nodes: &'a mut [f32],
    /// The dimension of a projection, including the residual. It is a multiple of eight.
    pub dim: usize,
    /// The length of a normalized vector, padding included.
    input_stride: usize,
    /// The maximum distance of a vector's coordinates from those on exactly orthonormal axes, as a
    /// fraction of its norm.
    pub coordinate_error: f32,
}

impl<'a> PcaProjection<'a> {
    /// The maximum `dim` for a map of the given size. It is 0 if the map is too small for PCA.
    pub(crate) fn max_dim(node_count: usize, feature_count: usize) -> usize {
        MAX_PCA_DIM.min(node_count / 4).min(feature_count / 2) / LANES * LANES
    }

    pub(crate) fn new(
        node_count: usize,
        feature_count: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let max_dim = Self::max_dim(node_count, feature_count);
        let input_stride = feature_count.next_multiple_of(DIM_ALIGNMENT);
        let block_rows = if max_dim == 0 { 0 } else { BLOCK_ROWS };
        Ok(Self {
            axes: arena.take(max_dim * input_stride)?,
            scratch: arena.take((max_dim + block_rows) * input_stride)?,
            nodes: arena.take(max_dim * node_count)?,
            dim: 0,
            input_stride,
            coordinate_error: 0.0,
        })
    }

    /// Fits the axes for projections of dimension `dim`. Returns `None` if they are not orthonormal
    /// to within [`MAX_GRAM_ERROR`].
    pub(crate) fn fit<T: Float>(
        &mut self,
        codebook: &Codebook<'_, T>,
        normalizer: &Normalizer<'_, T>,
        dim: usize,
    ) -> Option<()> {
        self.dim = dim;
        let axes = &mut self.axes[..dim * self.input_stride];
        fit_principal_axes(codebook, normalizer, axes, self.scratch);

        // By Gershgorin's theorem, the spectral norm of `Gram - I` is at most its maximum absolute
        // row sum.
        let mut gram_error = 0.0_f32;
        let mut gram_row = [0.0; MAX_PCA_DIM];
        for (index, axis) in axes.chunks_exact(self.input_stride).enumerate() {
            fma::multiply_matrix_vector(axes, axis, &mut gram_row[..dim]);
            // A zero axis is unused, and adds no error.
            if gram_row[index] != 0.0 {
                gram_row[index] -= 1.0;
            }
            gram_error = gram_error.max(gram_row.iter().map(|entry| entry.abs()).sum());
        }
        // Each entry of the Gram matrix, and each coordinate, is a rounded dot product.
        let dot_error = reduction::relative_error_bound::<f32>(self.input_stride) as f32;
        gram_error += dim as f32 * dot_error;
        self.coordinate_error = gram_error / 2.0 + (dim as f32).portable_sqrt() * dot_error;
        (gram_error < MAX_GRAM_ERROR).then_some(())
    }

    /// Widens the error bound of normalized vectors to that of their projections. The result is
    /// one-sided, since distant vectors can have equal projections.
    pub(crate) fn widen_error_bound(&self, input_bound: ErrorBound) -> ErrorBound {
        // To first order, squaring doubles a relative error, and a square root halves it. Each
        // factor has a margin for the higher-order terms.
        const SQUARE_ERROR_FACTOR: f32 = 2.1;
        const SQRT_ERROR_DIVISOR: f32 = 1.8;

        // The squared residual is a difference of two squared norms, each with an error that is a
        // fraction of `|vector|²`. Its root is at least `RESIDUAL_FLOOR * |vector|`, so taking the
        // root divides the error by nearly twice that.
        let dot_error = reduction::relative_error_bound::<f32>(self.input_stride) as f32;
        let squared_residual_error = SQUARE_ERROR_FACTOR * self.coordinate_error + dot_error;
        let residual_error = squared_residual_error / (SQRT_ERROR_DIVISOR * RESIDUAL_FLOOR);
        let mut bound = input_bound.with_vector_error(self.coordinate_error + residual_error);
        bound.relative *= 1.0 + square(RESIDUAL_FLOOR) / 2.0;
        // This covers the roots of squared norms that underflow.
        bound.absolute += 2.0 * (self.input_stride as f32 * f32::MIN_POSITIVE).portable_sqrt();
        ErrorBound { is_two_sided: false, ..bound }
    }

    /// Projects one normalized vector for each of `squared_norms`, into rows of `dim` values.
    pub(crate) fn project_rows(&self, vectors: &[f32], squared_norms: &[f32], output: &mut [f32]) {
        let axes = &self.axes[..self.dim * self.input_stride];
        project_on_axes(axes, self.input_stride, vectors, squared_norms, output);
    }

    /// Projects one normalized vector, with zero as the residual. Unlike a full projection, this is
    /// a linear map.
    pub(crate) fn project_without_residual(&self, vector: &[f32], output: &mut [f32]) {
        fma::multiply_matrix_vector(self.axes, vector, &mut output[..self.dim]);
    }

    /// Stores the projection of every node. Returns `None` if a node is out of range.
    pub(crate) fn project_codebook<T: Float>(
        &mut self,
        codebook: &Codebook<'_, T>,
        normalizer: &Normalizer<'_, T>,
    ) -> Option<()> {
        let feature_count = codebook.feature_count();
        let axes = &self.axes[..self.dim * self.input_stride];
        let vectors = &mut self.scratch[..BLOCK_ROWS * self.input_stride];
        vectors.fill(0.0);
        let blocks = codebook.nodes.chunks(BLOCK_ROWS * feature_count);
        for (block, output) in blocks.zip(self.nodes.chunks_mut(BLOCK_ROWS * self.dim)) {
            let squared_norms = &mut [0.0; BLOCK_ROWS][..block.len() / feature_count];
            normalizer.normalize_rows(block, vectors, squared_norms);
            if !squared_norms.iter().all(|&squared_norm| squared_norm <= MAX_SQUARED_NORM) {
                return None;
            }
            project_on_axes(axes, self.input_stride, vectors, squared_norms, output);
        }
        Some(())
    }

    /// The stored projections of the first `node_count` nodes.
    pub(crate) fn nodes(&self, node_count: usize) -> &[f32] {
        &self.nodes[..node_count * self.dim]
    }

    pub(crate) fn nodes_mut(&mut self, node_count: usize) -> &mut [f32] {
        &mut self.nodes[..node_count * self.dim]
    }
}

/// Computes `output = vectors · axesᵀ`, and then stores each residual in the last column. The rows
/// of `axes` and `vectors` have `stride` values.
fn project_on_axes(
    axes: &[f32],
    stride: usize,
    vectors: &[f32],
    squared_norms: &[f32],
    output: &mut [f32],
) {
    let dim = axes.len() / stride;
    let row_count = squared_norms.len();
    if row_count % 2 == 1 {
        let last_row = row_count - 1;
        let vector = &vectors[last_row * stride..][..stride];
        fma::multiply_matrix_vector(axes, vector, &mut output[last_row * dim..][..dim]);
    }
    simd!(|simd| {
        // The kernel multiplies two vectors by four axes. The axes stay in the L1 cache while all
        // the vectors stream past.
        for (group, axes) in axes.chunks_exact(4 * stride).enumerate() {
            let row_pairs = vectors.chunks_exact(2 * stride).zip(output.chunks_exact_mut(2 * dim));
            for (vectors, output) in row_pairs.take(row_count / 2) {
                let operands = reduction::collect_row_pairs(
                    stride,
                    #[inline(always)]
                    |lane| [&vectors[lane / 4 * stride..], &axes[lane % 4 * stride..]],
                );
                let products = fma::compute_dot_products(simd, operands).to_array();
                output[4 * group..][..4].copy_from_slice(&products[..4]);
                output[dim + 4 * group..][..4].copy_from_slice(&products[4..]);
            }
        }
        for (projection, &squared_norm) in output.chunks_exact_mut(dim).zip(squared_norms) {
            let mut squares = Vec8::splat(simd, 0.0);
            for coordinates in projection.as_chunks().0 {
                squares = squares + square(Vec8::new(simd, coordinates));
            }
            let total = (1.0 + square(RESIDUAL_FLOOR)) * squared_norm.min(MAX_SQUARED_NORM);
            projection[dim - 1] = (total - squares.sum()).max(0.0).portable_sqrt();
        }
    });
}
