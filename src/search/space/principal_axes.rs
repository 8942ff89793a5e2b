//! Approximates the codebook's principal axes by one step of subspace iteration on a sample of its
//! normalized nodes.
//!
//! For `r` axes of `d` features it takes O(r² d), independent of the node count. The accuracy of
//! the axes affects only how much a search can prune.

use core::convert::Infallible;
use core::ops::ControlFlow;

use super::node_sampling::sample_node;
use super::normalizer::Normalizer;
use super::{DIM_ALIGNMENT, MAX_PCA_DIM, MAX_SQUARED_NORM, fma};
use crate::base::{Float, Scalar};
use crate::distance::Codebook;
use crate::kernel::subspace::{iterate_subspace, orthonormalize};
use crate::kernel::{LANES, simd};

/// The size of the node sample, per axis.
const SAMPLED_NODES_PER_AXIS: usize = 4;

/// Fills `axes` with orthonormal rows of `normalizer.stride()` values. The last row is zero, as is
/// any that would be linearly dependent.
///
/// The number of rows must be a multiple of eight, and `scratch` must hold eight rows more.
pub(super) fn fit_principal_axes<T: Float>(
    codebook: &Codebook<'_, T>,
    normalizer: &Normalizer<'_, T>,
    axes: &mut [f32],
    scratch: &mut [f32],
) {
    let stride = normalizer.stride();
    let axis_count = axes.len() / stride;
    let (product, nodes) = scratch[..axes.len() + LANES * stride].split_at_mut(axes.len());
    let load_sampled_nodes = |rows: &mut [f32], first_index: usize, sample_size: usize| {
        for (index, row) in (first_index..).zip(rows.chunks_exact_mut(stride)) {
            row.fill(0.0);
            let node = codebook.node(sample_node(codebook.grid, index, sample_size));
            let squared_norm = normalizer.normalize_row(node, row).min(MAX_SQUARED_NORM);
            // Clip the norm to the typical value of 1, so that an outlier cannot dominate.
            let clip_factor = 1.0 / squared_norm.max(1.0).portable_sqrt();
            for value in row {
                *value *= clip_factor;
            }
        }
    };
    // The initial basis is a smaller sample of the nodes.
    load_sampled_nodes(axes, 0, axis_count);

    let sample_size = SAMPLED_NODES_PER_AXIS * axis_count;
    let mut coordinates = [[0.0; MAX_PCA_DIM]; LANES];
    let Ok(()) = iterate_subspace::<_, Infallible>(axes, product, stride, 1, |axes, product| {
        // Multiply each axis by the scatter matrix `Σ node nodeᵀ`, eight nodes at a time.
        for first_index in (0..sample_size).step_by(LANES) {
            load_sampled_nodes(nodes, first_index, sample_size);
            for (node, coordinates) in nodes.chunks_exact(stride).zip(&mut coordinates) {
                fma::multiply_matrix_vector(axes, node, &mut coordinates[..axis_count]);
            }
            for (axis, sum) in product.chunks_exact_mut(stride).take(axis_count - 1).enumerate() {
                let weights = coordinates.each_ref().map(|coordinates| coordinates[axis]);
                add_weighted_rows(sum, &weights, nodes);
            }
        }
        Ok(ControlFlow::Break(()))
    });
    // Reorthogonalize, to remove the rounding error of the first Gram-Schmidt pass.
    orthonormalize(axes, stride);
    // Flush negligible entries, whose products would be subnormal and slow.
    for value in axes {
        *value = if value.abs() < f32::SMALLEST_SCALE { 0.0 } else { *value };
    }
}

/// Adds `weights[i]` times row `i` of `rows` to `sum`, for each `i`.
fn add_weighted_rows(sum: &mut [f32], weights: &[f32], rows: &[f32]) {
    simd!(|_simd| {
        let stride = sum.len();
        for (chunk, sum) in sum.as_chunks_mut::<DIM_ALIGNMENT>().0.iter_mut().enumerate() {
            let mut accumulators = *sum;
            for (&weight, row) in weights.iter().zip(rows.chunks_exact(stride)) {
                let values = &row.as_chunks::<DIM_ALIGNMENT>().0[chunk];
                for (accumulator, value) in accumulators.iter_mut().zip(values) {
                    *accumulator += weight * value;
                }
            }
            *sum = accumulators;
        }
    });
}
