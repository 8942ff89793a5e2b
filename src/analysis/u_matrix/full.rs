//! The cells of the full U-matrix, which has one for each edge as well as one for each node.
//!
//! Each cell is computed on demand, from at most eight distances.

use super::degrees::RowDegrees;
use crate::base::{Float, Grid, NEIGHBOR_OFFSETS, NeighborOffset, Scalar};
use crate::distance::Codebook;

/// The number of columns of cells. A grid that wraps has one more, for the edges that wrap.
pub(crate) fn count_columns(grid: Grid) -> usize {
    let wraps = grid.neighbor_column(grid.width() - 1, [1, 0]).is_some();
    if wraps { 2 * grid.width() } else { 2 * grid.width() - 1 }
}

/// The number of rows of cells. A grid that wraps has one more, for the edges that wrap.
pub(crate) fn count_rows(grid: Grid) -> usize {
    let wraps = grid.neighbor_row(grid.height() - 1, [0, 1]).is_some();
    if wraps { 2 * grid.height() } else { 2 * grid.height() - 1 }
}

/// The value of a cell, or `None` if `column` or `row` is out of range.
pub(crate) fn compute_cell<T: Float>(
    codebook: &Codebook<'_, T>,
    column: usize,
    row: usize,
) -> Option<T> {
    let grid = codebook.grid;
    if column >= count_columns(grid) || row >= count_rows(grid) {
        return None;
    }
    let x = column / 2;
    let y = row / 2;
    let get_node =
        |dx: usize, dy: usize| (y + dy) % grid.height() * grid.width() + (x + dx) % grid.width();
    let main_diagonal = || codebook.node_distance(get_node(0, 0), get_node(1, 1));
    let anti_diagonal = || codebook.node_distance(get_node(0, 1), get_node(1, 0));
    Some(match (column % 2, row % 2) {
        (0, 0) => compute_height(codebook, get_node(0, 0)),
        (1, 1) if !grid.topology().is_hexagonal() => {
            (main_diagonal() + anti_diagonal()) / T::from_index(2)
        }
        // On a hexagonal grid, only one of the diagonals is an edge.
        (1, 1) if y.is_multiple_of(2) => anti_diagonal(),
        (1, 1) => main_diagonal(),
        (dx, dy) => codebook.node_distance(get_node(0, 0), get_node(dx, dy)),
    })
}

/// The mean distance from `node` to its neighbors. This defines the order of summation.
fn compute_height<T: Float>(codebook: &Codebook<'_, T>, node: usize) -> T {
    let grid = codebook.grid;
    let (x, y) = grid.coordinates(node);
    let get_edge_length = |offset: NeighborOffset| match grid.neighbor_at(x, y, offset) {
        Some(neighbor) => codebook.node_distance(node, neighbor),
        None => T::ZERO,
    };
    let (forward_offsets, backward_offsets) = NEIGHBOR_OFFSETS.split_at(4);
    let mut sum = T::ZERO;
    for (&outgoing, &incoming) in forward_offsets.iter().zip(backward_offsets) {
        sum = sum + get_edge_length(incoming) + get_edge_length(outgoing);
    }
    sum / RowDegrees::new(grid, y).get(x)
}
