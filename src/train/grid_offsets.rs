//! Row and column offsets from a center node, on planar and toroidal grids.
//!
//! On a hexagonal grid, a row at an odd distance from the center's row is *staggered*: its column
//! offset `i` lies `i + 0.5` cells to the right of the center. So offset `i` is the mirror image of
//! `-i - 1` in a staggered row, and of `-i` in any other.

use core::ops::Range;

use crate::base::Grid;

/// Whether the row at `row_distance` from the center is staggered.
#[inline(always)]
pub(super) fn is_staggered(grid: Grid, row_distance: usize) -> bool {
    grid.topology().is_hexagonal() && row_distance % 2 == 1
}

/// The distance between consecutive rows of the same alignment.
#[inline(always)]
pub(super) fn stagger_period(grid: Grid) -> usize {
    if grid.topology().is_hexagonal() { 2 } else { 1 }
}

/// The term that converts a column offset to a difference of column indices.
///
/// Odd rows are shifted half a cell to the right. So if `center_row` is odd, offset 0 of a
/// staggered row is one column to the right of the center's.
#[inline(always)]
pub(super) fn column_shift(center_row: usize, is_staggered: bool) -> isize {
    if is_staggered && center_row % 2 == 1 { 1 } else { 0 }
}

/// The offsets `0..count` and their mirror images, limited to those possible on an axis of `side`
/// nodes. On a torus each node is included once, at its shorter distance from the center.
#[inline(always)]
pub(super) fn symmetric_offsets(
    grid: Grid,
    side: usize,
    count: usize,
    is_staggered: bool,
) -> Range<isize> {
    let negative_count = if is_staggered { count } else { count.saturating_sub(1) };
    let (max_negative_count, max_count) = match (grid.topology().is_toroidal(), is_staggered) {
        (false, false) => (side - 1, side),
        (false, true) => (side, side),
        (true, false) => ((side - 1) / 2, side / 2 + 1),
        (true, true) => (side / 2, side.div_ceil(2)),
    };
    -(negative_count.min(max_negative_count) as isize)..count.min(max_count) as isize
}

/// Whichever of `offset` and its mirror image is non-negative.
#[inline(always)]
pub(super) fn absolute_offset(offset: isize, is_staggered: bool) -> usize {
    let mirror_image = if is_staggered { -offset - 1 } else { -offset };
    offset.max(mirror_image) as usize
}

/// Restricts `offsets` from `center_row` to the rows that exist. On a torus, all do.
#[inline(always)]
pub(super) fn clip_row_offsets(
    grid: Grid,
    center_row: usize,
    offsets: Range<isize>,
) -> Range<isize> {
    if grid.topology().is_toroidal() {
        return offsets;
    }
    let start = offsets.start.max(-(center_row as isize));
    let end = offsets.end.min((grid.height() - center_row) as isize);
    start..end
}

/// Returns `center_row + offset` modulo `height`, for a sum in `-height..2 * height`.
#[inline(always)]
pub(super) fn wrap_row(height: usize, center_row: usize, offset: isize) -> usize {
    // This avoids a division and a branch. One of the three values is in `0..height`, and the other
    // two are larger as unsigned integers.
    let row = center_row.wrapping_add_signed(offset);
    row.min(row.wrapping_add(height)).min(row.wrapping_sub(height))
}

/// A part of a coordinate range that is contiguous on the grid.
pub(super) struct GridSpan {
    /// The number of coordinates in the original range before this part.
    pub skipped_count: usize,
    /// The row or column indices.
    pub indices: Range<usize>,
}

/// Splits a range of at most `side` coordinates into spans within `0..side`. Coordinates outside
/// that interval are dropped on a plane, and wrap around on a torus.
#[inline(always)]
pub(super) fn split_into_spans(
    grid: Grid,
    side: usize,
    coordinates: Range<isize>,
) -> impl Iterator<Item = GridSpan> {
    let side = side as isize;
    let is_toroidal = grid.topology().is_toroidal();
    let len = coordinates.end - coordinates.start;
    let wraps_at_start = is_toroidal && coordinates.start < 0;
    let mut next_start =
        Some(if wraps_at_start { coordinates.start + side } else { coordinates.start });
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let start = next_start?;
            next_start = (is_toroidal && start + len > side).then_some(start - side);
            let clipped_start = start.max(0);
            let clipped_end = (start + len).min(side).max(clipped_start);
            Some(GridSpan {
                skipped_count: (clipped_start - start) as usize,
                indices: clipped_start as usize..clipped_end as usize,
            })
        },
    )
}
