//! Deterministic low-discrepancy sampling of the grid, by a Fibonacci (golden-ratio) lattice.
//!
//! The sampled grid rows are evenly spaced, and the grid column advances by `width / φ`, modulo
//! `width`, where φ is the golden ratio. Unlike a fixed stride through the node indices, that
//! cannot alias with the grid's width.

use crate::base::Grid;

/// 2^32 divided by the golden ratio.
const GOLDEN_RATIO_STEP: u32 = 0x9e37_79b9;

/// A grid with fewer rows is sampled at evenly spaced node indices.
const MIN_LATTICE_HEIGHT: usize = 4;

/// The node at position `index` of a sample of `sample_size` nodes.
pub(super) fn sample_node(grid: Grid, index: usize, sample_size: usize) -> usize {
    // The midpoint of interval `index`, of `sample_size` equal intervals of node indices.
    let midpoint =
        ((2 * index + 1) as u64 * grid.nodes() as u64 / (2 * sample_size) as u64) as usize;
    if grid.height() < MIN_LATTICE_HEIGHT {
        return midpoint;
    }
    let row_start = midpoint - midpoint % grid.width();
    // A fraction of the width in units of 2^-32, which is one half at index 0.
    let fraction = (index as u32).wrapping_mul(GOLDEN_RATIO_STEP).wrapping_add(1 << 31);
    let column = ((u64::from(fraction) * grid.width() as u64) >> 32) as usize;
    row_start + column
}
