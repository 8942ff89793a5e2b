//! The U-matrix with SIMD: one top-to-bottom pass over a strip of the grid.
//!
//! For each band of rows, it computes the outgoing edges. A node's incoming edges are the outgoing
//! edges of its own row and of the row above, so only that one row is kept from the previous band.

use core::ops::Range;

use fearless_simd::Simd;

use super::degrees::RowDegrees;
use super::strip::{
    AXIAL_DIRECTION_COUNT, BAND_HEIGHT, DIRECTION_COUNT, MAX_TRANSPOSED_DIM, PADDING, RowEdges,
    Strip,
};
use crate::base::{Float, Grid, NEIGHBOR_OFFSETS};
use crate::distance::{Distance, MetricKind, MetricRef};
use crate::kernel::{LANES, Vec8, specialize, vector_offsets};

#[repr(align(64))]
struct CacheAligned<V>(V);

/// Writes the strip's columns of `heights`.
#[inline(always)]
pub(super) fn compute_heights<const LEN: usize, T: Float, K: MetricRef<T>, M: Distance<T>>(
    simd: impl Simd,
    strip: &Strip<'_, T, K, M, LEN>,
    heights: &mut [T],
) {
    let grid = strip.codebook.grid;
    let dim = strip.codebook.feature_count();
    let row_count = grid.height();
    let has_diagonals = grid.has_diagonals();

    let mut edges = CacheAligned([[[T::zero(); LEN]; DIRECTION_COUNT]; BAND_HEIGHT + 1]);
    let [above_band, band @ ..] = &mut edges.0;
    // The degrees of the current even row and of the current odd row.
    let mut degrees = [[T::one(); LEN]; 2];
    // Two alternating transposed rows. They are only initialized if they are used.
    let mut transposed_storage;
    let mut transposed = None;
    if dim <= MAX_TRANSPOSED_DIM {
        transposed_storage = CacheAligned([[[T::zero(); LEN]; MAX_TRANSPOSED_DIM]; 2]);
        transposed = Some(&mut transposed_storage.0);
    }

    // Step `i` processes row `i - 1`. Step 0 only exists on a torus, where it computes the
    // edges from the last row to the first.
    let wraps = grid.neighbor_row(0, [0, -1]).is_some();
    let first_step = if wraps { 0 } else { 1 };
    let end_step = row_count + 1;
    // On a plane, the edges below the last row are discarded. That row is used as their target
    // because it is already in the cache.
    let y_below_last = if wraps { 0 } else { row_count - 1 };
    let step_to_y = |step: usize| match step {
        0 => row_count - 1,
        _ if step > row_count => y_below_last,
        _ => step - 1,
    };

    let mut band_start = first_step;
    while band_start < end_step {
        let get_y = |index: usize| step_to_y(band_start + index);
        let mut band_len = BAND_HEIGHT.min(end_step - band_start);
        if let Some(rows) = &mut transposed {
            let steps = (band_start..).zip(&mut band[..band_len]);
            specialize!(dim in [2, 3, 4, 5, 6] if should_specialize::<T, K, M>() => for (step, edges) in steps {
                // After the first step, the upper row is the previous step's lower row.
                let first_missing = if step > first_step { step + 1 } else { step };
                for missing in first_missing..step + 2 {
                    strip.transpose_row(simd, dim, step_to_y(missing), &mut rows[missing % 2]);
                }
                let rows = [&rows[step % 2], &rows[(step + 1) % 2]];
                strip.compute_transposed_edges(simd, dim, rows, has_diagonals, edges);
            });
        } else if has_diagonals {
            // Eight lanes hold four directions of two rows.
            band_len = band_len.min(2);
            strip.compute_band_edges::<DIRECTION_COUNT, 8, _>(simd, get_y, band);
        } else if band_len > 2 {
            strip.compute_band_edges::<AXIAL_DIRECTION_COUNT, 8, _>(simd, get_y, band);
        } else {
            strip.compute_band_edges::<AXIAL_DIRECTION_COUNT, 4, _>(simd, get_y, band);
        }
        for (index, edges) in band[..band_len].iter_mut().enumerate() {
            strip.apply_boundaries(get_y(index), has_diagonals, edges);
        }

        // Step 0 has no output.
        let first_output = if band_start == 0 { 1 } else { 0 };
        for index in first_output..band_len {
            let y = get_y(index);
            // The degrees of an interior row depend only on its parity.
            if y < 3 || y == row_count - 1 {
                fill_degrees(grid, strip.columns.clone(), y, &mut degrees[y % 2]);
            }
            let above = if index == 0 { &*above_band } else { &band[index - 1] };
            let heights = &mut heights[y * grid.width()..][strip.columns.clone()];
            average_edges(simd, has_diagonals, above, &band[index], &degrees[y % 2], heights);
        }

        // Keep the last row's vertical and diagonal edges, which enter the next band.
        above_band[1] = band[band_len - 1][1];
        if has_diagonals {
            above_band[2..].copy_from_slice(&band[band_len - 1][2..]);
        }
        band_start += band_len;
    }
}

/// Whether to compile copies for common feature counts. An inlined metric already has a constant
/// one, and copies for every metric would add a third to the crate's build time.
const fn should_specialize<T: Float, K: MetricRef<T>, M: Distance<T>>() -> bool {
    matches!(M::KIND, MetricKind::Euclidean) && !K::IS_INLINED
}

/// Writes the degrees of `columns` of row `y` to the start of `degrees`.
#[inline(always)]
fn fill_degrees<T: Float, const LEN: usize>(
    grid: Grid,
    columns: Range<usize>,
    y: usize,
    degrees: &mut [T; LEN],
) {
    let Range { start, end } = columns;
    let row_degrees = RowDegrees::new(grid, y);
    degrees[..end - start].fill(row_degrees.interior);
    degrees[0] = row_degrees.get(start);
    degrees[end - start - 1] = row_degrees.get(end - 1);
}

/// Writes the mean length of each node's edges to `heights`. `current` has the edges that leave
/// their row, and `above` those that leave the row above.
#[inline(always)]
fn average_edges<T: Float, S: Simd, const LEN: usize>(
    simd: S,
    has_diagonals: bool,
    above: &RowEdges<T, LEN>,
    current: &RowEdges<T, LEN>,
    degrees: &[T; LEN],
    heights: &mut [T],
) {
    let column_count = heights.len().min(LEN - 2 * PADDING);
    for column in vector_offsets(column_count.max(LANES)) {
        let index = PADDING + column;
        let mut sum = Vec8::splat(simd, T::zero());
        for (direction, [dx, dy]) in NEIGHBOR_OFFSETS.into_iter().take(DIRECTION_COUNT).enumerate()
        {
            if direction < AXIAL_DIRECTION_COUNT || has_diagonals {
                let source_row = if dy == 0 { current } else { above };
                let incoming =
                    Vec8::load(simd, &source_row[direction], index.wrapping_add_signed(-dx));
                let outgoing = Vec8::load(simd, &current[direction], index);
                sum = sum + incoming + outgoing;
            }
        }
        let means = sum / Vec8::load(simd, degrees, column);
        if column_count >= LANES {
            means.store(heights, column);
        } else {
            heights.copy_from_slice(&means.to_array()[..column_count]);
        }
    }
}
