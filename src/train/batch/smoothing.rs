//! Convolves the per-node sums with the kernel, one grid row at a time, and divides by the
//! convolved counts to get the new nodes.
//!
//! A separable kernel uses separable convolution: a vertical pass combines the rows within the
//! kernel's support into one, and a horizontal pass filters that row. Any other kernel takes a
//! horizontal pass over each of those rows. For `m` nodes of `d` features and a support radius of
//! `r` cells, these take O(m d r) and O(m d r²) time.
//!
//! If the metric defines its own `difference`, sums of feature values are meaningless. Each input
//! entry is then a mean with its count, and each output entry is a weighted sum of the differences
//! from the node that it will update.

use core::ops::Range;

use super::fir::{CHUNK_LEN, StridedFir};
use crate::base::{Error, Float, Scalar};
use crate::distance::{Codebook, Dot, MetricKernels, MetricRef};
use crate::kernel::{has_simd, simd, slices};
use crate::memory::{Arena, ItemSize, ScratchReq};
use crate::train::grid_kernel::{GridKernel, KernelAxis};
use crate::train::grid_offsets::{
    GridSpan, clip_row_offsets, column_shift, is_staggered, split_into_spans, stagger_period,
    symmetric_offsets, wrap_row,
};
use crate::train::subslice::{subslice, subslice_mut, take_prefix};

/// The scratch for one band: two padded grid rows of sums, and a table for each [`KernelAxis`].
pub(super) const BAND_SCRATCH: ScratchReq = ScratchReq {
    per_row_weight: ItemSize::scalars(2),
    // Two counts, and two weights in each of two horizontal tables.
    per_column: ItemSize::scalars(2 + 4),
    per_row: ItemSize::scalars(2),
    ..ScratchReq::slices(1).plus_fixed(ItemSize::scalars(4 * CHUNK_LEN))
};

/// A one-dimensional kernel: the weights at consecutive offsets from `first_offset`.
#[derive(Clone, Copy, Default)]
struct Kernel1d<'a, T> {
    weights: &'a [T],
    first_offset: isize,
}

/// The read-only inputs of the convolution.
///
/// Its methods use two buffers. `padded_row` is the input of a horizontal pass: a grid row of sums,
/// with at least [`CHUNK_LEN`] zeros on each side. `smoothed` accumulates the output for that row.
pub(super) struct Smoother<'a, T, K> {
    pub shape: Codebook<'a, T, K>,
    pub kernel: GridKernel<'a, T>,
    /// The table of a [`NodeSums`](super::sums::NodeSums), with its padding.
    pub sums: &'a [T],
    /// A node is unchanged unless its smoothed count exceeds this.
    pub count_threshold: T,
}

impl<T: Float, K: MetricRef<T>> Smoother<'_, T, K> {
    /// Updates `nodes`, a band of whole grid rows that starts at `first_row`. Writes the squared
    /// norm of each row's change to `squared_changes`.
    #[inline(always)]
    pub(super) fn smooth_band(
        &self,
        first_row: usize,
        nodes: &mut [T],
        squared_changes: Option<&mut [f64]>,
        mut arena: Arena<'_>,
    ) -> Result<(), Error> {
        let grid = self.shape.grid;
        let aligned_len = self.row_len().next_multiple_of(CHUNK_LEN);
        let scratch =
            arena.take(2 * (aligned_len + CHUNK_LEN) + 4 * grid.width() + 2 * grid.height())?;
        // With a const parameter, firmware links only the variant for its own kernel.
        if self.kernel.is_separable {
            self.smooth_rows::<true>(first_row, nodes, squared_changes, scratch);
        } else {
            self.smooth_rows::<false>(first_row, nodes, squared_changes, scratch);
        }
        Ok(())
    }

    #[inline(never)]
    fn smooth_rows<const SEPARABLE: bool>(
        &self,
        first_row: usize,
        nodes: &mut [T],
        squared_changes: Option<&mut [f64]>,
        mut scratch: &mut [T],
    ) {
        let grid = self.shape.grid;
        let aligned_len = self.row_len().next_multiple_of(CHUNK_LEN);
        let smoothed = take_prefix(&mut scratch, aligned_len);
        let padded_row = take_prefix(&mut scratch, aligned_len + 2 * CHUNK_LEN);

        // A hexagonal grid has a horizontal kernel for aligned rows, and another for staggered
        // rows.
        let alignment_count = stagger_period(grid);
        let mut kernels = [Kernel1d::default(); KernelAxis::ALL.len()];
        if SEPARABLE {
            for (kernel, &axis) in
                kernels.iter_mut().zip(&KernelAxis::ALL).take(1 + alignment_count)
            {
                *kernel = self.tabulate_kernel(axis, &mut scratch);
            }
        }
        let [vertical, horizontals @ ..] = &kernels;

        let mut squared_changes = squared_changes.map(<[f64]>::iter_mut);
        let weights_per_row = (grid.width() * self.shape.feature_count()).max(1);
        for (nodes, row) in nodes.chunks_exact_mut(weights_per_row).zip(first_row..) {
            smoothed.fill(T::ZERO);
            if SEPARABLE {
                // A vertical pass can only combine rows of the same alignment.
                for (alignment, &horizontal) in horizontals.iter().enumerate().take(alignment_count)
                {
                    let is_staggered = alignment == 1;
                    self.convolve_vertical(row, *vertical, is_staggered, nodes, padded_row);
                    let shift = column_shift(row, is_staggered);
                    self.convolve_horizontal(padded_row, horizontal, shift, nodes, smoothed);
                }
            } else {
                self.convolve_nonseparable(row, padded_row, scratch, nodes, smoothed);
            }
            self.update_nodes(smoothed, nodes, squared_changes.as_mut().and_then(Iterator::next));
        }
    }

    /// The number of values in one grid row of `sums`.
    fn row_len(&self) -> usize {
        self.shape.grid.width() * (self.shape.feature_count() + 1)
    }

    /// Whether the passes use [`StridedFir`], rather than adding one slice at a time. The results
    /// are bit-identical.
    #[inline(always)]
    fn uses_fir(&self) -> bool {
        has_simd() && self.shape.has_linear_update()
    }

    /// Computes the kernel's factor on `axis`, in memory taken from `scratch`.
    fn tabulate_kernel<'a>(&self, axis: KernelAxis, scratch: &mut &'a mut [T]) -> Kernel1d<'a, T> {
        let grid = self.shape.grid;
        let side = if axis == KernelAxis::Vertical { grid.height() } else { grid.width() };
        // Offset 0 is at index `side`.
        let table = take_prefix(scratch, 2 * side);
        let count = self.kernel.fill_symmetric_weights(axis, table, side, side);
        let Range { start, end } =
            symmetric_offsets(grid, side, count, axis == KernelAxis::Staggered);
        let weights =
            subslice(table, side.wrapping_add_signed(start)..side.wrapping_add_signed(end));
        Kernel1d { weights, first_offset: start }
    }

    /// Adds a horizontal pass over each row within the support of `center_row` to `smoothed`.
    fn convolve_nonseparable(
        &self,
        center_row: usize,
        padded_row: &mut [T],
        weight_scratch: &mut [T],
        nodes: &[T],
        smoothed: &mut [T],
    ) {
        let kernel = &self.kernel;
        let grid = self.shape.grid;
        padded_row.fill(T::ZERO);
        for row_offset in clip_row_offsets(grid, center_row, kernel.support_rows()) {
            let row = wrap_row(grid.height(), center_row, row_offset);
            let row_distance = row_offset.unsigned_abs();
            let is_staggered = is_staggered(grid, row_distance);

            let column_offsets = kernel.support_columns(row_distance, is_staggered);
            let weights = subslice_mut(weight_scratch, ..column_offsets.len());
            for (weight, column_offset) in weights.iter_mut().zip(column_offsets.clone()) {
                *weight = kernel.weight(column_offset, row_distance, is_staggered);
            }

            slices::copy(
                subslice_mut(padded_row, CHUNK_LEN..),
                slices::row(self.sums, self.row_len(), row),
            );
            let horizontal = Kernel1d { weights, first_offset: column_offsets.start };
            let shift = column_shift(center_row, is_staggered);
            self.convolve_horizontal(padded_row, horizontal, shift, nodes, smoothed);
        }
    }

    /// The vertical pass: overwrites `padded_row` with the weighted sum of the rows around
    /// `center_row`. It includes either the staggered rows or the aligned ones.
    #[inline(always)]
    fn convolve_vertical(
        &self,
        center_row: usize,
        kernel: Kernel1d<'_, T>,
        selects_staggered: bool,
        nodes: &[T],
        padded_row: &mut [T],
    ) {
        let grid = self.shape.grid;
        let row_len = self.row_len();
        padded_row.fill(T::ZERO);
        let out =
            subslice_mut(padded_row, CHUNK_LEN..CHUNK_LEN + row_len.next_multiple_of(CHUNK_LEN));
        let is_selected =
            |offset: isize| is_staggered(grid, offset.unsigned_abs()) == selects_staggered;

        if self.uses_fir() {
            let period = stagger_period(grid);
            let top_row = center_row as isize + kernel.first_offset;
            let support = top_row..top_row + kernel.weights.len() as isize;
            for GridSpan { skipped_count, indices: rows } in
                split_into_spans(grid, grid.height(), support)
            {
                // Start at the span's first row of the selected alignment, if it has one.
                let span_offset = kernel.first_offset + skipped_count as isize;
                let first_selected = if is_selected(span_offset) { 0 } else { 1 };
                let weight_range = skipped_count + first_selected..skipped_count + rows.len();
                StridedFir {
                    input: self.sums,
                    data_range: 0..self.sums.len() as isize,
                    start: ((rows.start + first_selected) * row_len) as isize,
                    input_stride: period * row_len,
                    weights: kernel.weights.get(weight_range).unwrap_or_default(),
                    weight_stride: period,
                }
                .add_to(out);
            }
            // The last chunk read past the end of each row, so restore the zero padding.
            out[row_len..].fill(T::ZERO);
            return;
        }

        for (&weight, offset) in kernel.weights.iter().zip(kernel.first_offset..) {
            let row = if grid.topology().is_toroidal() {
                wrap_row(grid.height(), center_row, offset)
            } else {
                center_row.wrapping_add_signed(offset)
            };
            if row < grid.height() && is_selected(offset) {
                self.add_weighted(slices::row(self.sums, row_len, row), weight, nodes, out);
            }
        }
        if !self.shape.has_linear_update() {
            convert_to_means(&self.shape, out, nodes);
        }
    }

    /// The horizontal pass: convolves `padded_row` with `kernel`, and adds the result to
    /// `smoothed`. `shift` is the row's [`column_shift`].
    #[inline(always)]
    fn convolve_horizontal(
        &self,
        padded_row: &[T],
        kernel: Kernel1d<'_, T>,
        shift: isize,
        nodes: &[T],
        smoothed: &mut [T],
    ) {
        let grid = self.shape.grid;
        let dim = self.shape.feature_count();
        let stride = dim + 1;
        let first_offset = kernel.first_offset + shift;

        if self.uses_fir() {
            let row_len = self.row_len() as isize;
            let padding = CHUNK_LEN as isize;
            // On a torus, the row also has a periodic image on each side.
            let max_image = if grid.topology().is_toroidal() { 1 } else { 0 };
            for image in -max_image..max_image + 1 {
                StridedFir {
                    input: padded_row,
                    data_range: padding..padding + row_len,
                    start: padding + first_offset * stride as isize - image * row_len,
                    input_stride: stride,
                    weights: kernel.weights,
                    weight_stride: 1,
                }
                .add_to(smoothed);
            }
            return;
        }

        for (&weight, offset) in kernel.weights.iter().zip(first_offset..) {
            // Output column `x` reads input column `x + offset`.
            for GridSpan { skipped_count: first_output, indices: columns } in
                split_into_spans(grid, grid.width(), offset..offset + grid.width() as isize)
            {
                let range = CHUNK_LEN + columns.start * stride..CHUNK_LEN + columns.end * stride;
                self.add_weighted(
                    subslice(padded_row, range),
                    weight,
                    subslice(nodes, first_output * dim..),
                    subslice_mut(smoothed, first_output * stride..),
                );
            }
        }
    }

    /// Adds `weight` times each entry of `input` to the entry of `out` at the same index. `nodes`
    /// are the nodes that `out` will update.
    #[inline(always)]
    fn add_weighted(&self, input: &[T], weight: T, nodes: &[T], out: &mut [T]) {
        if self.shape.has_linear_update() {
            slices::add_scaled(out, weight, input);
        } else {
            self.add_weighted_differences(input, weight, nodes, out);
        }
    }

    /// [`add_weighted`](Self::add_weighted) for a metric with its own `difference`: adds each
    /// mean's difference from the node, weighted by `weight` times the mean's count.
    fn add_weighted_differences(&self, means: &[T], weight: T, nodes: &[T], out: &mut [T]) {
        let dim = self.shape.feature_count();
        let inputs = means.chunks_exact(dim + 1).zip(nodes.chunks_exact(dim));
        for (sums, (mean, node)) in out.chunks_exact_mut(dim + 1).zip(inputs) {
            let weighted_count = weight * mean[dim];
            if weighted_count > T::ZERO {
                self.shape.metric.add_difference(sums, weighted_count, node, mean);
                sums[dim] += weighted_count;
            }
        }
    }

    /// Sets a grid row of `nodes` to the means in `smoothed`, and overwrites those sums with each
    /// node's change.
    fn update_nodes(
        &self,
        smoothed: &mut [T],
        nodes: &mut [T],
        mut squared_change: Option<&mut f64>,
    ) {
        let shape = &self.shape;
        let dim = shape.feature_count();
        let has_linear_update = shape.has_linear_update();
        let count_threshold = self.count_threshold;
        if let Some(squared_change) = &mut squared_change {
            **squared_change = 0.0;
        }
        simd!(|_simd| {
            let entries = smoothed.chunks_exact_mut(dim + 1);
            for (node, entry) in nodes.chunks_exact_mut(dim.max(1)).zip(entries) {
                let Some((count, sums)) = split_entry_above(entry, count_threshold) else {
                    continue;
                };
                for (weight, sum) in node.iter_mut().zip(&mut *sums) {
                    let mean = *sum / count;
                    if has_linear_update {
                        *sum = mean - *weight;
                        *weight = mean.flush_to_zero();
                    } else {
                        *sum = mean;
                        *weight = (*weight + mean).flush_to_zero();
                    }
                }
                if !has_linear_update {
                    shape.metric.normalize_vector(node);
                }
                if let Some(squared_change) = &mut squared_change {
                    **squared_change += squared_norm(sums);
                }
            }
        });
    }
}

/// Converts each entry of `sums` from a sum of differences from its node to a mean. The counts are
/// unchanged.
pub(super) fn convert_to_means<T: Float, K: MetricRef<T>>(
    shape: &Codebook<'_, T, K>,
    sums: &mut [T],
    nodes: &[T],
) {
    let dim = shape.feature_count();
    for (entry, node) in sums.chunks_exact_mut(dim + 1).zip(nodes.chunks_exact(dim)) {
        let Some((count, sums)) = split_entry_above(entry, T::ZERO) else { continue };
        for (sum, &weight) in sums.iter_mut().zip(node) {
            *sum = weight + *sum / count;
        }
    }
}

/// Splits one node's entry into its count and its feature sums, if the count exceeds `threshold`.
#[inline(always)]
fn split_entry_above<T: Float>(entry: &mut [T], threshold: T) -> Option<(T, &mut [T])> {
    let (&mut count, sums) = entry.split_last_mut()?;
    if count > threshold { Some((count, sums)) } else { None }
}

#[inline(never)]
fn squared_norm<T: Float>(vector: &[T]) -> f64 {
    MetricKernels::compute_score(&Dot, vector, vector).as_f64()
}
