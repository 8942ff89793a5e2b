//! The kernel weights of an online step, and the traversal of the nodes that they cover.
//!
//! A separable kernel is stored as one-dimensional tables, which take O(r) time to fill for a
//! support radius of `r` cells. The weights of any other kernel, and those that do not fit in the
//! tables, are computed during the traversal.

use core::ops::Range;

use super::region::StencilRegion;
use crate::base::{Float, Grid, Scalar};
use crate::kernel::{LANES, TARGET_HAS_SIMD, prevent_unroll};
use crate::memory::{ItemSize, ScratchReq};
use crate::train::grid_kernel::{GridKernel, KernelAxis, RECURRENCE_LEN};
use crate::train::grid_offsets::{
    GridSpan, absolute_offset, clip_row_offsets, column_shift, is_staggered, split_into_spans,
    stagger_period, symmetric_offsets,
};
use crate::train::subslice::{split_at_mut, subslice, subslice_mut};

/// SIMD code loads whole vectors, so it reads up to this many weights on each side of a region.
const PADDING: usize = if TARGET_HAS_SIMD { LANES } else { 0 };

/// Each non-negative offset needs two weights in each of the two column tables, a row factor and a
/// half-width.
const VALUES_PER_OFFSET: usize = 6;

/// An upper bound on [`full_storage_len`].
pub(super) const STENCIL_SCRATCH: ScratchReq = ScratchReq {
    per_column: ItemSize::scalars(VALUES_PER_OFFSET),
    per_row: ItemSize::scalars(VALUES_PER_OFFSET),
    ..ScratchReq::slices(1)
        .plus_fixed(ItemSize::scalars(VALUES_PER_OFFSET * RECURRENCE_LEN + 2 * PADDING))
};

/// The number of offsets that are tabulated on the stack, in a step that has no workspace.
const STACK_OFFSET_COUNT: usize = if TARGET_HAS_SIMD { 40 } else { 12 };
pub(super) const STACK_STORAGE_LEN: usize = 2 * PADDING + VALUES_PER_OFFSET * STACK_OFFSET_COUNT;

/// The storage length at which the tables can hold every weight on `grid`.
pub(super) fn full_storage_len(grid: Grid) -> usize {
    2 * PADDING + VALUES_PER_OFFSET * grid.width().max(grid.height()).max(RECURRENCE_LEN)
}

/// The number of weights that are computed at a time when the tables are incomplete.
const SEGMENT_LEN: usize = 8;

/// A kernel with its weight tables. The tables are unused unless the kernel is separable.
pub(super) struct Stencil<'a, T> {
    pub kernel: GridKernel<'a, T>,
    /// The column weights of aligned rows and then of staggered rows, between two paddings. Each
    /// table has offset 0 at its center.
    column_weights: &'a mut [T],
    /// The vertical weight at each row distance. Its length is the capacity of every table, in
    /// non-negative offsets.
    row_factors: &'a mut [T],
    /// For each row distance, the number of non-negative column offsets whose weight is at least
    /// the cutoff.
    half_widths: &'a mut [u32],
    /// The number of non-negative offsets in each column table, indexed by `is_staggered`.
    column_counts: [usize; 2],
    /// The number of valid entries of `row_factors` and `half_widths`.
    row_count: usize,
    /// The row offsets that may have a nonzero weight.
    row_offsets: Range<isize>,
    /// Whether the tables hold every nonzero weight.
    is_complete: bool,
}

impl<'a, T: Float> Stencil<'a, T> {
    /// `storage` must hold no NaN, which SIMD code would propagate from the padding.
    #[inline(always)]
    pub(super) fn new(kernel: GridKernel<'a, T>, storage: &'a mut [T]) -> Self {
        let capacity = storage.len().saturating_sub(2 * PADDING) / VALUES_PER_OFFSET;
        let (row_factors, rest) = split_at_mut(storage, capacity);
        let (half_widths, column_weights) = split_at_mut(rest, capacity);
        let mut stencil = Self {
            kernel,
            column_weights,
            row_factors,
            half_widths: bytemuck::must_cast_slice_mut(half_widths),
            column_counts: [0; 2],
            row_count: 0,
            row_offsets: 0..0,
            is_complete: false,
        };
        stencil.tabulate(kernel);
        stencil
    }

    #[inline(always)]
    fn capacity(&self) -> usize {
        self.row_factors.len()
    }

    /// The index of offset 0 in `column_weights`.
    #[inline(always)]
    fn center_index(&self, is_staggered: bool) -> usize {
        PADDING + self.capacity() * if is_staggered { 3 } else { 1 }
    }

    /// Replaces the kernel, and refills the tables.
    #[inline(always)]
    pub(super) fn tabulate(&mut self, kernel: GridKernel<'a, T>) {
        let grid = kernel.grid;
        let capacity = self.capacity();
        self.kernel = kernel;
        self.is_complete = false;
        if !kernel.is_separable {
            self.row_offsets = kernel.support_rows();
            return;
        }

        let aligned_count = self.fill_column_weights(false);
        let staggered_count =
            if grid.topology().is_hexagonal() { self.fill_column_weights(true) } else { 0 };
        let center = self.center_index(false);
        let factors = subslice_mut(self.row_factors, ..capacity.min(grid.height()));
        let row_count = if kernel.has_equal_spacing() && grid.height() <= grid.width() {
            // The vertical weights equal the horizontal ones.
            let weights = subslice(self.column_weights, center..center + aligned_count);
            for (factor, &weight) in factors.iter_mut().zip(weights) {
                prevent_unroll();
                *factor = weight;
            }
            factors.len().min(weights.len())
        } else {
            kernel.fill_weights(KernelAxis::Vertical, factors)
        };
        self.column_counts = [aligned_count, staggered_count];
        self.row_count = row_count;

        let is_truncated = |count: usize, side: usize| count == capacity && capacity < side;
        let has_truncated_rows = is_truncated(row_count, grid.height());
        self.is_complete =
            !has_truncated_rows && !is_truncated(aligned_count.max(staggered_count), grid.width());
        let offset_count = if has_truncated_rows { grid.height() } else { row_count };
        self.row_offsets = symmetric_offsets(grid, grid.height(), offset_count, false);
        self.fill_half_widths();
    }

    /// Fills `half_widths` from the other tables.
    #[inline(always)]
    fn fill_half_widths(&mut self) {
        let aligned_center = self.center_index(false);
        let staggered_center = self.center_index(true);
        let [aligned_count, staggered_count] = self.column_counts;
        let mut weights =
            subslice(self.column_weights, aligned_center..aligned_center + aligned_count);
        let mut next_weights =
            subslice(self.column_weights, staggered_center..staggered_center + staggered_count);

        // The factors decrease with distance, so each row's half-width is at most that of the
        // previous row of the same alignment.
        let factors = subslice(self.row_factors, ..self.row_count);
        for (half_width, &factor) in self.half_widths.iter_mut().zip(factors) {
            prevent_unroll();
            while let [inner_weights @ .., last_weight] = weights
                && factor * *last_weight < self.kernel.cutoff
            {
                prevent_unroll();
                weights = inner_weights;
            }
            *half_width = weights.len() as u32;
            if self.kernel.grid.topology().is_hexagonal() {
                core::mem::swap(&mut weights, &mut next_weights);
            }
        }
    }

    /// Fills one column table, and returns its number of non-negative offsets.
    #[inline(always)]
    fn fill_column_weights(&mut self, is_staggered: bool) -> usize {
        let axis = KernelAxis::along_row(is_staggered);
        let center = self.center_index(is_staggered);
        let max_count = self.capacity().min(self.kernel.grid.width());
        self.kernel.fill_symmetric_weights(axis, self.column_weights, center, max_count)
    }

    /// Visits disjoint regions that cover every node with a nonzero weight around `bmu`.
    #[inline(always)]
    pub(super) fn for_each_region(&self, bmu: u32, mut visit: impl FnMut(&StencilRegion<'_, T>)) {
        let grid = self.kernel.grid;
        let mut segment = [T::ZERO; SEGMENT_LEN + 2 * PADDING];
        let (bmu_column, bmu_row) = grid.coordinates(bmu as usize);
        let row_offsets = clip_row_offsets(grid, bmu_row, self.row_offsets.clone());

        // With complete tables, a region spans all rows of the same alignment. Otherwise the stride
        // is so large that each region has one row.
        let (row_stride, row_factors, half_widths) = if self.is_complete {
            (stagger_period(grid) as isize, &*self.row_factors, &*self.half_widths)
        } else {
            (row_offsets.end - row_offsets.start, &[][..], &[][..])
        };

        for top_offset in row_offsets.start..row_offsets.end.min(row_offsets.start + row_stride) {
            let row_distance = top_offset.unsigned_abs();
            let is_staggered = is_staggered(grid, row_distance);
            let column_offsets = if self.is_complete {
                let count = self.column_counts[usize::from(is_staggered)];
                symmetric_offsets(grid, grid.width(), count, is_staggered)
            } else {
                self.kernel.support_columns(row_distance, is_staggered)
            };
            let center = bmu_column as isize + column_shift(bmu_row, is_staggered);
            let support = center + column_offsets.start..center + column_offsets.end;

            for GridSpan { skipped_count, indices: mut columns } in
                split_into_spans(grid, grid.width(), support)
            {
                let mut column_offset = column_offsets.start + skipped_count as isize;
                while !columns.is_empty() {
                    let (weights, first_weight_index, column_count) = if self.is_complete {
                        let index =
                            self.center_index(is_staggered).wrapping_add_signed(column_offset);
                        (&*self.column_weights, index, columns.len())
                    } else {
                        self.fill_segment(column_offset, row_distance, is_staggered, &mut segment);
                        (&segment[..], PADDING, columns.len().min(SEGMENT_LEN))
                    };
                    visit(&StencilRegion {
                        grid,
                        first_column: columns.start,
                        column_count,
                        first_column_offset: column_offset,
                        is_staggered,
                        weights,
                        first_weight_index,
                        bmu_row,
                        row_offsets: top_offset..row_offsets.end,
                        row_stride,
                        row_factors,
                        half_widths,
                    });
                    columns.start += column_count;
                    column_offset += column_count as isize;
                }
            }
        }
    }

    /// Computes [`SEGMENT_LEN`] weights of one row, from column offset `first_offset`. They are
    /// bit-identical to those that complete tables would give.
    #[inline(never)]
    fn fill_segment(
        &self,
        first_offset: isize,
        row_distance: usize,
        is_staggered: bool,
        segment: &mut [T; SEGMENT_LEN + 2 * PADDING],
    ) {
        let kernel = &self.kernel;
        let get_weight = |axis: KernelAxis, table: &[T], count: usize, offset: usize| {
            match table.get(offset) {
                Some(&weight) if offset < count => weight,
                // A table that is not full ended at the cutoff.
                _ if count < self.capacity() => T::ZERO,
                _ => kernel.axis_weight(axis, offset),
            }
        };
        let table = subslice(self.column_weights, self.center_index(is_staggered)..);
        let factor =
            get_weight(KernelAxis::Vertical, self.row_factors, self.row_count, row_distance);

        let column_offsets = first_offset..first_offset + SEGMENT_LEN as isize;
        for (slot, column_offset) in segment.iter_mut().skip(PADDING).zip(column_offsets) {
            *slot = if kernel.is_separable {
                let axis = KernelAxis::along_row(is_staggered);
                let count = self.column_counts[usize::from(is_staggered)];
                let offset = absolute_offset(column_offset, is_staggered);
                let weight = factor * get_weight(axis, table, count, offset);
                if weight >= kernel.cutoff { weight } else { T::ZERO }
            } else {
                kernel.weight(column_offset, row_distance, is_staggered)
            };
        }
    }
}
