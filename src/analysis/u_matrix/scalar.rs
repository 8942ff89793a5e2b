//! The U-matrix without SIMD, for microcontrollers.
//!
//! It makes two passes over the grid, and adds each edge's length to the sums of both endpoints.
//! In each pass, a node computes two edges, which share the loads of its weights. It needs no
//! scratch memory and has no panic path.

use core::cell::Cell;

use super::degrees::RowDegrees;
use crate::base::{Float, NEIGHBOR_OFFSETS, NeighborOffset, Scalar};
use crate::distance::{Codebook, MetricKernels, MetricRef};
use crate::kernel::{prevent_const_folding, prevent_unroll, slices, soft_float};

#[inline(always)]
pub(super) fn compute_heights<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    heights: &mut [T],
) {
    let grid = codebook.grid;
    heights.fill(T::ZERO);
    let sums = Cell::from_mut(&mut *heights).as_slice_of_cells();
    let [right, down, down_right, down_left, ..] = NEIGHBOR_OFFSETS;
    add_edges(codebook, right, down, sums);
    add_edges(codebook, down_right, down_left, sums);
    for y in 0..grid.height() {
        prevent_unroll();
        let degrees = RowDegrees::new(grid, y);
        for (x, height) in slices::row_mut(heights, grid.width(), y).iter_mut().enumerate() {
            *height /= degrees.get(x);
        }
    }
}

/// Adds the edges in two directions. At each node, it computes the edge that leaves in direction
/// `outgoing`, which points right, and then the one that enters in direction `incoming`, which
/// points down. That gives every sum the order in the [module's documentation](super).
#[inline(always)]
fn add_edges<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    outgoing @ [_, outgoing_dy]: NeighborOffset,
    incoming @ [incoming_dx, _]: NeighborOffset,
    sums: &[Cell<T>],
) {
    let grid = codebook.grid;
    let width = grid.width();
    let outgoing_stride = outgoing_dy as usize * width + 1;
    let incoming_stride = width - incoming_dx.unsigned_abs();
    for y in 0..grid.height() {
        prevent_unroll();
        // An edge that wraps is computed twice, at its position in each endpoint's sum.
        if grid.topology().is_toroidal() {
            add_wrapping_edges(codebook, y, outgoing, sums);
        }
        // A row has its edges in both directions or in neither.
        if grid.is_neighbor_offset(y, outgoing) {
            let first = y * width;
            let has_outgoing = y + (outgoing_dy as usize) < grid.height();
            let has_incoming = y > 0;
            let mut first_unpaired = first;
            if has_outgoing && has_incoming {
                let first_nodes = [first - incoming_stride, first, first + outgoing_stride];
                let result = add_edge_pairs(codebook, first_nodes, width - 1, sums);
                debug_assert!(result.is_some(), "the edges lie within the grid");
                first_unpaired += width - 1;
            } else if has_outgoing {
                for source in first..first + width - 1 {
                    add_edge(codebook, source, source + outgoing_stride, sums);
                }
            }
            if has_incoming {
                for target in first_unpaired..first + incoming_stride {
                    add_edge(codebook, target - incoming_stride, target, sums);
                }
            }
        }
        if grid.topology().is_toroidal() {
            add_wrapping_edges(codebook, y, incoming, sums);
        }
    }
}

/// Adds one edge's length to the sums of both endpoints.
fn add_edge<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    source: usize,
    target: usize,
    sums: &[Cell<T>],
) {
    prevent_unroll();
    debug_assert!(source < sums.len() && target < sums.len());
    if let (Some(source_sum), Some(target_sum)) = (sums.get(source), sums.get(target)) {
        let length = codebook.node_distance(source, target);
        add_length(source_sum, length);
        add_length(target_sum, length);
    }
}

/// Adds the edges from `source + i` to `center + i` and from there to `target + i`, for `i` in
/// `0..pair_count`. Returns `None` if a node is out of range.
#[inline(always)]
fn add_edge_pairs<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    [source, center, target]: [usize; 3],
    pair_count: usize,
    sums: &[Cell<T>],
) -> Option<()> {
    let dim = codebook.feature_count().max(1);
    let iter_nodes_from = |first: usize| {
        let sums = sums.get(first..)?.get(..pair_count)?;
        let nodes = codebook.nodes.get(first * dim..)?.get(..pair_count * dim)?;
        Some(nodes.chunks_exact(dim).zip(sums))
    };
    let neighbors = iter_nodes_from(source)?.zip(iter_nodes_from(target)?);
    for ((center, center_sum), ((source, source_sum), (target, target_sum))) in
        iter_nodes_from(center)?.zip(neighbors)
    {
        let outgoing_length = codebook.distance(codebook.metric.compute_score(center, target));
        let incoming_length = codebook.distance(codebook.metric.compute_score(source, center));
        add_length(center_sum, outgoing_length);
        add_length(center_sum, incoming_length);
        add_length(target_sum, outgoing_length);
        add_length(source_sum, incoming_length);
    }
    Some(())
}

/// Adds to the sums of row `y` its edges in `direction` that wrap around a torus: first a node's
/// incoming edge, then its outgoing one. Few edges wrap, so this is kept out of line to save flash.
#[inline(never)]
fn add_wrapping_edges<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    y: usize,
    [dx, dy]: NeighborOffset,
    sums: &[Cell<T>],
) {
    let grid = codebook.grid;
    for &offset @ [dx, dy] in &[[-dx, -dy], [dx, dy]] {
        let columns = if y.wrapping_add_signed(dy) >= grid.height() {
            0..grid.width()
        } else if dx < 0 {
            0..1
        } else {
            grid.width() - dx as usize..grid.width()
        };
        for x in columns {
            // This keeps the tests of `neighbor_at` from being hoisted, which takes more flash.
            let offset = prevent_const_folding(offset);
            let node = y * grid.width() + x;
            if let Some(neighbor) = grid.neighbor_at(x, y, offset)
                && let Some(sum) = sums.get(node)
            {
                add_length(sum, codebook.node_distance(node, neighbor));
            }
        }
    }
}

#[inline(always)]
fn add_length<T: Float>(sum: &Cell<T>, length: T) {
    sum.set(soft_float::add(sum.get(), length));
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::analysis::u_matrix::full::compute_cell;
    use crate::base::{Adjacency, Grid, Topology, splitmix64};
    use crate::distance::Euclidean;

    fn assert_matches_definition(grid: Grid) {
        const DIM: usize = 3;
        let nodes: Vec<f32> =
            (0..grid.nodes() * DIM).map(|index| splitmix64(index as u64) as u16 as f32).collect();
        let codebook: Codebook<'_, f32> = Codebook::new(&nodes, grid, DIM, &Euclidean);
        let mut heights = std::vec![f32::NAN; grid.nodes()];
        compute_heights(&codebook, &mut heights);
        for (node, height) in heights.into_iter().enumerate() {
            let (x, y) = grid.coordinates(node);
            assert_eq!(Some(height), compute_cell(&codebook, 2 * x, 2 * y), "{grid:?}, {node}");
        }
    }

    #[test]
    fn heights_are_bit_identical_to_the_definition_on_every_small_grid() {
        for topology in [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus] {
            for width in 1..=6 {
                // A hexagonal torus of odd height is invalid.
                for grid in (1..=6).filter_map(|height| Grid::new(width, height, topology).ok()) {
                    assert_matches_definition(grid.with_adjacency(Adjacency::Four));
                    assert_matches_definition(grid.with_adjacency(Adjacency::Eight));
                }
            }
        }
    }
}
