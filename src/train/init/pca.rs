//! PCA initialization, which Kohonen (*Self-Organizing Maps*, 2001) calls linear initialization:
//! the nodes form a regular lattice on the plane of the samples' first two principal axes.
//!
//! The axes come from subspace iteration ([`crate::kernel::subspace`]) with a Rayleigh-Ritz step,
//! on a subsample. For `n` subsampled rows of `d` features, an iteration takes O(n d) time and O(d)
//! memory, whereas a dense eigensolver would need the O(d²) covariance matrix.

use core::ops::ControlFlow;

use crate::base::{Error, Float, Scalar, StratifiedSampler};
use crate::data::Reader;
use crate::distance::{Codebook, CodebookMut, MetricKernels, MetricRef, dispatch_erased};
use crate::kernel::slices;
use crate::kernel::subspace::{add_multiple, dot, iterate_subspace, max_magnitude, normalize};
use crate::memory::Arena;
use crate::train::feature_stats::{center_sample, compute_mean};
use crate::train::subslice::split_at_mut;

/// The mean, a centered sample, two axes, and their two products with the covariance matrix.
pub(super) const SCRATCH_VECTOR_COUNT: usize = 6;

/// The subsample has at least this many rows, if the data does, and fewer than twice as many.
/// Training moves the nodes much farther than a larger subsample would.
const MIN_SUBSAMPLE_LEN: usize = 256;

/// Iteration stops when each variance changes by less than this fraction.
const CONVERGENCE_TOLERANCE: f64 = 1e-4;
/// Convergence is only slow between axes of nearly equal variance, and then either is suitable.
const MAX_ITERATIONS: usize = 12;

/// A second variance below this fraction of the first is rounding noise: the data is collinear.
const MIN_VARIANCE_RATIO: f64 = 1e-5;

/// The extent of the lattice along each axis, in standard deviations.
const LATTICE_EXTENT: f64 = 4.0;

/// An axis component of at least this fraction of the maximum magnitude is tied with it.
const TIE_RATIO: f64 = 0.999;

/// Initializes `codebook` on the principal plane of the samples.
pub(crate) fn init_pca<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    reader: &mut Reader<'_, T>,
    arena: Arena<'_>,
) -> Result<(), Error> {
    dispatch_erased!(fit_and_initialize(
        mut codebook,
        reader: &mut Reader<'_, T>,
        arena: Arena<'_>
    ) -> Result<(), Error>)
}

/// Never inlined, so that its stack frame is released before the training that follows.
#[inline(never)]
fn fit_and_initialize<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    reader: &mut Reader<'_, T>,
    mut arena: Arena<'_>,
) -> Result<(), Error> {
    let shape = codebook.shape;
    let dim = shape.feature_count();
    let scratch: &mut [T] = arena.take(SCRATCH_VECTOR_COUNT * dim)?;
    let (vectors, matrices) = split_at_mut(scratch, 2 * dim);
    let (mean, centered) = split_at_mut(vectors, dim);
    let (axes, product) = split_at_mut(matrices, 2 * dim);

    let stride = reader.total_count() / MIN_SUBSAMPLE_LEN;
    // A subsample could contain no value of a feature that is mostly missing.
    reader.subsample(if reader.may_have_missing() { 1 } else { stride }, 0);
    let counts = slices::row_mut(axes, dim, 0);
    compute_mean(&shape, reader, mean, counts, centered)?;

    reader.subsample(stride, 0);
    let mut plane = PrincipalPlane { axes, variances: [T::ZERO; 2] };
    plane.fit(&shape, reader, mean, centered, product)?;
    reader.subsample(1, 0);

    plane.write_lattice(codebook, mean);
    Ok(())
}

/// The first two principal components.
struct PrincipalPlane<'a, T> {
    /// Two orthonormal rows.
    axes: &'a mut [T],
    /// The variance along each axis, in descending order.
    variances: [T; 2],
}

impl<T: Float> PrincipalPlane<'_, T> {
    /// Estimates the axes and variances. `centered` is scratch for one vector, and `product` for
    /// two.
    fn fit<K: MetricRef<T>>(
        &mut self,
        shape: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        mean: &[T],
        centered: &mut [T],
        product: &mut [T],
    ) -> Result<(), Error> {
        // Any initial basis that is not orthogonal to the solution converges. This one has fixed
        // pseudorandom components, from `LEVEL_COUNT` levels that are symmetric about 0.
        const LEVEL_COUNT: usize = 1 << 10;
        let sampler = StratifiedSampler::new(1, usize::MAX / 2, LEVEL_COUNT);
        for (index, value) in self.axes.iter_mut().enumerate() {
            *value = T::from_index(sampler.index_at(index) % LEVEL_COUNT)
                - T::cast_f64(0.5 * LEVEL_COUNT as f64 - 0.5);
        }

        let dim = shape.feature_count();
        iterate_subspace(self.axes, product, dim, MAX_ITERATIONS, |axes, product| {
            // Multiply each axis by the scatter matrix, one sample's outer product at a time.
            for row in 0..reader.count() {
                center_sample(shape, reader.read_row(row)?, mean, centered);
                for axis in 0..2 {
                    let coordinate = dot(centered, slices::row(axes, dim, axis));
                    add_multiple(slices::row_mut(product, dim, axis), coordinate, centered);
                }
            }

            let previous = self.variances;
            let sample_count = T::from_index(reader.count());
            let [first, second] = rotate_to_eigenvectors(axes, product);
            self.variances = [first / sample_count, second.max(T::ZERO) / sample_count];

            let [first, second] = self.variances;
            let is_close = |current: T, previous: T| {
                let scale = current + T::cast_f64(MIN_VARIANCE_RATIO) * first;
                (current - previous).abs() <= T::cast_f64(CONVERGENCE_TOLERANCE) * scale
            };
            let has_converged = is_close(first, previous[0]) && is_close(second, previous[1]);
            Ok(if has_converged { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    /// Sets the nodes to a lattice centered on `mean`, with the grid's longer side along the first
    /// axis.
    fn write_lattice<K: MetricRef<T>>(&mut self, codebook: &mut CodebookMut<'_, T, K>, mean: &[T]) {
        let shape = codebook.shape;
        let grid = shape.grid;
        let axes: [&[T]; 2] = self.axes.split_at(self.axes.len() / 2).into();
        let mut signed_extents = [T::ZERO; 2];
        for ((slot, axis), variance) in signed_extents.iter_mut().zip(axes).zip(self.variances) {
            let extent = T::cast_f64(LATTICE_EXTENT) * variance.max(T::ZERO).portable_sqrt();
            *slot = if needs_sign_flip(axis) { -extent } else { extent };
        }

        let is_landscape = grid.width() >= grid.height();
        let major_side = if is_landscape { grid.width() } else { grid.height() };
        let minor_side = if is_landscape { grid.height() } else { grid.width() };
        // Maps `0..side` linearly to `-0.5..=0.5`.
        let to_position = |index: usize, side: usize| {
            if side == 1 {
                T::ZERO
            } else {
                T::from_index(index) / T::from_index(side - 1) - T::cast_f64(0.5)
            }
        };
        let limit = shape.limit();
        let is_collinear = self.variances[1] <= T::cast_f64(MIN_VARIANCE_RATIO) * self.variances[0];

        let nodes = codebook.nodes.chunks_exact_mut(shape.feature_count().max(1));
        for (node_index, node) in nodes.enumerate() {
            let (x, y) = grid.coordinates(node_index);
            let major_index = if is_landscape { x } else { y };
            let minor_index = if is_landscape { y } else { x };
            // Identical nodes stay identical in training, and only the first can be a BMU. So on
            // collinear data, each node gets a distinct position on the first axis.
            let positions = if is_collinear {
                [to_position(major_index * minor_side + minor_index, grid.nodes()), T::ZERO]
            } else {
                [to_position(major_index, major_side), to_position(minor_index, minor_side)]
            };

            slices::copy(node, mean);
            for ((axis, extent), position) in axes.iter().zip(signed_extents).zip(positions) {
                add_multiple(node, extent * position, axis);
            }
            if !shape.has_linear_update() {
                shape.metric.normalize_vector(node);
            }
            for weight in node {
                *weight = if weight.abs() > limit {
                    limit * weight.signum()
                } else {
                    weight.flush_to_zero()
                };
            }
        }
    }
}

/// The Rayleigh-Ritz step: solves the 2x2 eigenproblem within the plane of `axes`, and applies the
/// resulting rotation to the two rows of `product`. Returns the eigenvalues in descending order.
fn rotate_to_eigenvectors<T: Float>(axes: &[T], product: &mut [T]) -> [T; 2] {
    let (first_axis, second_axis) = axes.split_at(axes.len() / 2);
    let (first_row, second_row) = product.split_at_mut(product.len() / 2);
    // The projected matrix is `[[a, b], [b, c]]`.
    let a = dot(first_axis, first_row);
    let b = dot(first_axis, second_row);
    let c = dot(second_axis, second_row);

    let half_trace = (a + c) * T::cast_f64(0.5);
    let half_difference = (a - c) * T::cast_f64(0.5);
    let hypotenuse = normalize(&mut [half_difference, b]);
    // Both are eigenvectors for the larger eigenvalue. Choose the one without cancellation.
    let mut eigenvector = if half_difference >= T::ZERO {
        [half_difference + hypotenuse, b]
    } else {
        [b, hypotenuse - half_difference]
    };
    if normalize(&mut eigenvector) > T::ZERO {
        let [cosine, sine] = eigenvector;
        for (first, second) in first_row.iter_mut().zip(second_row.iter_mut()) {
            let rotated_first = cosine * *first + sine * *second;
            let rotated_second = cosine * *second - sine * *first;
            *first = rotated_first;
            *second = rotated_second;
        }
    }
    [half_trace + hypotenuse, half_trace - hypotenuse]
}

/// An eigenvector's sign is arbitrary, so by convention its largest component is made positive.
///
/// With two standardized features, the magnitudes are always equal up to rounding. In such a tie,
/// the last component decides.
fn needs_sign_flip<T: Float>(axis: &[T]) -> bool {
    let threshold = max_magnitude(axis) * T::cast_f64(TIE_RATIO);
    axis.iter().rfind(|value| value.abs() >= threshold).is_some_and(|&value| value < T::ZERO)
}
