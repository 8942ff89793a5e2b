//! A rectangular part of a stencil, positioned on the grid.

use core::ops::Range;

use crate::base::{Float, Grid};
use crate::kernel::soft_float;
use crate::train::grid_offsets::wrap_row;
use crate::train::subslice::subslice;

/// Consecutive columns of some rows around the BMU, all of the same alignment. A node's kernel
/// weight is the product of its column's weight and its row's factor.
pub(super) struct StencilRegion<'a, T> {
    pub grid: Grid,
    pub first_column: usize,
    pub column_count: usize,
    /// The offset of `first_column` from the BMU.
    pub first_column_offset: isize,
    pub is_staggered: bool,
    /// A padded table that holds the column weights, starting at `first_weight_index`.
    pub weights: &'a [T],
    pub first_weight_index: usize,
    pub bmu_row: usize,
    /// The region's rows are `row_offsets.step_by(row_stride)`, relative to `bmu_row`.
    pub row_offsets: Range<isize>,
    pub row_stride: isize,
    /// The factor for each row distance. If it is empty, every factor is 1.
    pub row_factors: &'a [T],
    /// For each row distance, the number of non-negative column offsets whose weight is at least
    /// the cutoff. If it is empty, every column is included.
    pub half_widths: &'a [u32],
}

impl<T: Float> StencilRegion<'_, T> {
    /// Calls `visit(row, factor, columns)` for each row. `columns` are those whose weight is at
    /// least the cutoff, relative to `first_column`. If there are none, its start may exceed its
    /// end.
    #[inline(always)]
    pub(super) fn for_each_row(&self, mut visit: impl FnMut(usize, T, Range<usize>)) {
        let column_count = self.column_count as isize;
        let mut row_offset = self.row_offsets.start;
        while row_offset < self.row_offsets.end {
            let row_distance = row_offset.unsigned_abs();
            let factor = self.row_factors.get(row_distance).copied().unwrap_or(T::one());
            let half_width = self
                .half_widths
                .get(row_distance)
                .map_or(Grid::MAX_NODES as isize, |&half_width| half_width as isize);
            let negative_count = if self.is_staggered { half_width } else { half_width - 1 };
            let start = (-negative_count - self.first_column_offset).max(0);
            // `max(0)` lets the compiler remove the panic path of `clamp`.
            let end = (half_width - self.first_column_offset).clamp(0, column_count.max(0));

            let row = wrap_row(self.grid.height(), self.bmu_row, row_offset);
            visit(row, factor, start as usize..end as usize);
            row_offset += self.row_stride;
        }
    }

    /// Calls `visit(node, weight)` for each node that [`for_each_row`](Self::for_each_row)
    /// includes. `nodes` holds `dim` values for each node of the grid.
    #[inline(always)]
    pub(super) fn for_each_node<V>(
        &self,
        nodes: &mut [V],
        dim: usize,
        mut visit: impl FnMut(&mut [V], T),
    ) {
        let weights = subslice(self.weights, self.first_weight_index..);
        self.for_each_row(
            #[inline(always)]
            |row, factor, columns| {
                // An empty `columns` may be out of bounds.
                let first_node = row * self.grid.width() + self.first_column + columns.start;
                let Some(weights) = weights.get(columns) else { return };
                let Some(mut remaining) = nodes.get_mut(first_node * dim..) else { return };
                for &weight in weights {
                    let Some((node, rest)) = remaining.split_at_mut_checked(dim) else { return };
                    visit(node, soft_float::multiply(factor, weight));
                    remaining = rest;
                }
            },
        );
    }
}
