//! The order in which the scalar searches visit nodes.
//!
//! Early abandoning saves the most when near nodes come first. On a trained map, grid neighbors are
//! similar, so a scan starts at the nearer of two seed nodes and proceeds away from it.

use crate::base::{Float, Grid};
use crate::distance::{Codebook, MetricRef};

/// The centers of the upper and lower halves of the grid. More seeds would cost as much as they
/// save.
#[inline(always)]
pub(super) fn get_seed_nodes(grid: Grid) -> [usize; 2] {
    let upper_center = grid.height() / 4 * grid.width() + grid.width() / 2;
    [upper_center, grid.nodes() - 1 - upper_center]
}

/// Calls `visit(weights, offset)` once per node, where `offset` is the node's index times the
/// feature count.
///
/// It goes from `seed_node` to the nearer end of the codebook, and then from the seed's other
/// neighbor to the farther end.
#[inline(always)]
pub(super) fn for_each_node_from<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    seed_node: usize,
    mut visit: impl FnMut(&[T], usize),
) {
    let nodes = codebook.nodes;
    let dim = codebook.feature_count().max(1);
    let Some(last_offset) = nodes.len().checked_sub(dim) else { return };
    let seed_offset = seed_node * dim;
    // A backward step is a two's complement negative.
    let step = if 2 * seed_offset < nodes.len() { dim.wrapping_neg() } else { dim };
    let passes = [(seed_offset, step), (seed_offset.wrapping_sub(step), step.wrapping_neg())];
    for &(mut offset, step) in &passes {
        // Stepping back from the first node wraps `offset` around, which also ends the loop.
        while offset <= last_offset {
            let Some(weights) = nodes.get(offset..).and_then(|rest| rest.get(..dim)) else {
                return;
            };
            visit(weights, offset);
            offset = offset.wrapping_add(step);
        }
    }
}
