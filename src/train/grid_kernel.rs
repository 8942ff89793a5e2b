//! A neighborhood function at a fixed radius, evaluated on a grid: its weights and its support.
//!
//! See [`grid_offsets`](super::grid_offsets) for offsets and staggered rows.

use core::ops::Range;

use super::grid_offsets::symmetric_offsets;
use super::neighborhood::DynNeighborhood;
use super::subslice::{split_at_mut, subslice_mut};
use crate::base::{Float, Grid, Scalar, square};

/// The number of offsets for which a separable kernel's weights are computed by a recurrence. Its
/// rounding error grows with the square of the offset, so later weights are evaluated directly.
pub(super) const RECURRENCE_LEN: usize = 8;

/// The relative margin on the squared support radius, in unit roundoffs. It keeps rounding from
/// excluding a node that lies exactly on the boundary.
const SUPPORT_MARGIN_ROUNDOFFS: f64 = 16.0;

/// Identifies a one-dimensional factor of a separable kernel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KernelAxis {
    /// Along a row that is aligned with the center's.
    Horizontal,
    /// Along a staggered row.
    Staggered,
    /// From row to row.
    Vertical,
}

impl KernelAxis {
    /// `Staggered` is last because only hexagonal grids use it.
    pub(super) const ALL: [Self; 3] = [Self::Vertical, Self::Horizontal, Self::Staggered];

    #[inline(always)]
    pub(super) fn along_row(is_staggered: bool) -> Self {
        if is_staggered { Self::Staggered } else { Self::Horizontal }
    }
}

/// The squared distance between adjacent columns (`x`) and between adjacent rows (`y`). As squares,
/// the distances to a hexagon's six neighbors are exactly 1.
#[derive(Clone, Copy)]
pub(super) struct SquaredSpacing<T> {
    pub x: T,
    pub y: T,
}

/// The weight of each node as a function of its offset from a center node.
#[derive(Clone, Copy)]
pub(super) struct GridKernel<'a, T> {
    pub grid: Grid,
    pub is_separable: bool,
    /// Weights below this value are treated as zero.
    pub cutoff: T,
    neighborhood: &'a dyn DynNeighborhood<T>,
    squared_spacing: SquaredSpacing<T>,
    radius: T,
    /// The squared distance beyond which every weight is below `cutoff`. It may be infinite.
    squared_support_radius: T,
}

impl<'a, T: Float> GridKernel<'a, T> {
    #[inline(always)]
    pub(super) fn new(
        grid: Grid,
        neighborhood: &'a dyn DynNeighborhood<T>,
        squared_spacing: SquaredSpacing<T>,
        radius: T,
        cutoff: T,
    ) -> Self {
        let squared_support_radius = square(neighborhood.support_radius(radius, cutoff))
            * (T::one() + T::cast_f64(SUPPORT_MARGIN_ROUNDOFFS * T::UNIT_ROUNDOFF));
        Self {
            grid,
            is_separable: neighborhood.is_separable(),
            cutoff,
            neighborhood,
            squared_spacing,
            radius,
            squared_support_radius,
        }
    }

    /// Whether rows and columns have the same spacing.
    #[inline(always)]
    pub(super) fn has_equal_spacing(&self) -> bool {
        self.squared_spacing.x == self.squared_spacing.y
    }

    /// Evaluates the neighborhood function at one offset.
    pub(super) fn weight(
        &self,
        column_offset: isize,
        row_distance: usize,
        is_staggered: bool,
    ) -> T {
        let half_cells = if is_staggered { 2 * column_offset + 1 } else { 2 * column_offset };
        let column_distance = T::from_index(half_cells.unsigned_abs()) * T::cast_f64(0.5);
        let squared_x = square(column_distance) * self.squared_spacing.x;
        let squared_y = square(T::from_index(row_distance)) * self.squared_spacing.y;
        self.clamped_weight(squared_x + squared_y)
    }

    /// The neighborhood's weight, limited to 1. NaN and values below the cutoff give 0.
    #[inline(always)]
    fn clamped_weight(&self, squared_distance: T) -> T {
        let weight = self.neighborhood.weight_at(squared_distance, self.radius);
        if weight > T::one() {
            T::one()
        } else if weight >= self.cutoff {
            weight
        } else {
            T::ZERO
        }
    }

    /// A separable kernel's weight on `axis`, for an `offset` of at least [`RECURRENCE_LEN`].
    #[inline(always)]
    pub(super) fn axis_weight(&self, axis: KernelAxis, offset: usize) -> T {
        let (column_offset, row_distance) =
            if axis == KernelAxis::Vertical { (0, offset) } else { (offset as isize, 0) };
        self.weight(column_offset, row_distance, axis == KernelAxis::Staggered)
    }

    /// Writes a separable kernel's weights on `axis` to `out`, from offset 0 until one is below the
    /// cutoff or `out` is full. Returns the number written.
    ///
    /// The weight at offset `i` is `base^(i²)`, or `base^((i + 0.5)²)` in a staggered row. From `i`
    /// to `i + 1` the exponent grows by `2i + 1` (or `2i + 2`), so the ratio of consecutive weights
    /// is multiplied by `base²` at each offset.
    #[inline(always)]
    pub(super) fn fill_weights(&self, axis: KernelAxis, out: &mut [T]) -> usize {
        let squared_spacing = match axis {
            KernelAxis::Horizontal | KernelAxis::Staggered => self.squared_spacing.x,
            KernelAxis::Vertical => self.squared_spacing.y,
        };
        let base = self.clamped_weight(squared_spacing);
        let (mut weight, mut ratio) = match axis {
            KernelAxis::Staggered => {
                (self.clamped_weight(squared_spacing * T::cast_f64(0.25)), square(base))
            }
            KernelAxis::Horizontal | KernelAxis::Vertical => (T::one(), base),
        };
        for (offset, slot) in out.iter_mut().enumerate() {
            if offset >= RECURRENCE_LEN {
                weight = self.axis_weight(axis, offset);
            }
            if weight < self.cutoff {
                return offset;
            }
            *slot = weight;
            weight *= ratio;
            ratio *= square(base);
        }
        out.len()
    }

    /// Applies [`fill_weights`](Self::fill_weights) to `table[center..center + max_count]`, and
    /// mirrors the weights into the entries before `center`. Returns the number of weights at
    /// non-negative offsets.
    #[inline(always)]
    pub(super) fn fill_symmetric_weights(
        &self,
        axis: KernelAxis,
        table: &mut [T],
        center: usize,
        max_count: usize,
    ) -> usize {
        let (left, right) = split_at_mut(table, center);
        let right = subslice_mut(right, ..max_count);
        let count = self.fill_weights(axis, right);
        // Offset 0 is its own mirror image, except in a staggered row.
        let first_mirrored = if axis == KernelAxis::Staggered { 0 } else { 1 };
        let mirrored = right.get(first_mirrored..count).unwrap_or_default();
        for (slot, &weight) in left.iter_mut().rev().zip(mirrored) {
            *slot = weight;
        }
        count
    }

    /// The row offsets within the support radius.
    pub(super) fn support_rows(&self) -> Range<isize> {
        let height = self.grid.height();
        let max_distance = (self.squared_support_radius / self.squared_spacing.y).portable_sqrt();
        let count = max_distance.min(T::from_index(height)).to_index() + 1;
        symmetric_offsets(self.grid, height, count, false)
    }

    /// The column offsets within the support radius, in the row at `row_distance`.
    pub(super) fn support_columns(&self, row_distance: usize, is_staggered: bool) -> Range<isize> {
        let squared_y = square(T::from_index(row_distance)) * self.squared_spacing.y;
        let max_squared_x = (self.squared_support_radius - squared_y).max(T::ZERO);
        let width = self.grid.width();
        let max_distance =
            (max_squared_x / self.squared_spacing.x).portable_sqrt().min(T::from_index(width));
        // The offsets lie at 0, 1, 2, ... cells, or at 0.5, 1.5, ... in a staggered row.
        let count = max_distance + if is_staggered { T::cast_f64(0.5) } else { T::one() };
        symmetric_offsets(self.grid, width, count.to_index(), is_staggered)
    }
}
