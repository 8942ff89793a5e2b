//! The number of neighbors of each node in one row of a grid, in constant time and memory.

use crate::base::{Float, Grid, Scalar};

/// The degrees of the nodes in one row. Only the first and last can differ from the interior ones.
/// A node with no neighbors has degree 1, so that its mean distance is 0.
#[derive(Clone, Copy)]
pub(super) struct RowDegrees<T> {
    first: T,
    pub interior: T,
    last: T,
    last_column: usize,
}

impl<T: Float> RowDegrees<T> {
    #[inline(always)]
    pub(super) fn new(grid: Grid, y: usize) -> Self {
        let mut adjacent_row_count = 0;
        if grid.neighbor_row(y, [0, -1]).is_some() {
            adjacent_row_count += 1;
        }
        if grid.neighbor_row(y, [0, 1]).is_some() {
            adjacent_row_count += 1;
        }
        // If there is a diagonal toward column `x + dx`, there is one to each adjacent row.
        let count_diagonals =
            |dx: isize| if grid.is_neighbor_offset(y, [dx, 1]) { adjacent_row_count } else { 0 };
        let left_diagonal_count = count_diagonals(-1);
        let right_diagonal_count = count_diagonals(1);

        // Whether an edge crosses the left or right border depends on neither its side nor its row.
        let wraps_horizontally = grid.neighbor_column(0, [-1, 0]).is_some();
        let wraps_diagonally = grid.neighbor_column(0, [-1, 1]).is_some();
        let count_wrapping = |diagonal_count: usize| {
            usize::from(wraps_horizontally) + if wraps_diagonally { diagonal_count } else { 0 }
        };
        let last_column = grid.width() - 1;
        let count_inward =
            |diagonal_count: usize| if last_column > 0 { 1 + diagonal_count } else { 0 };
        let compute_degree = |left_count: usize, right_count: usize| {
            T::from_index((adjacent_row_count + left_count + right_count).max(1))
        };
        let left_count = count_inward(left_diagonal_count);
        let right_count = count_inward(right_diagonal_count);
        Self {
            first: compute_degree(count_wrapping(left_diagonal_count), right_count),
            interior: compute_degree(left_count, right_count),
            last: compute_degree(left_count, count_wrapping(right_diagonal_count)),
            last_column,
        }
    }

    /// The degree of the node in column `x`.
    #[inline(always)]
    pub(super) fn get(&self, x: usize) -> T {
        if (1..self.last_column).contains(&x) {
            return self.interior;
        }
        if x == 0 { self.first } else { self.last }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Adjacency, Topology};

    #[test]
    fn degrees_match_the_neighbor_counts() {
        for topology in [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus] {
            for adjacency in [Adjacency::Four, Adjacency::Eight] {
                for [width, height] in [[1, 1], [1, 4], [2, 2], [2, 4], [3, 1], [5, 6]] {
                    let grid =
                        Grid::new(width, height, topology).unwrap().with_adjacency(adjacency);
                    for node in 0..grid.nodes() {
                        let (x, y) = grid.coordinates(node);
                        let expected = grid.neighbors(node).count().max(1) as f64;
                        assert_eq!(RowDegrees::<f64>::new(grid, y).get(x), expected, "{grid:?}");
                    }
                }
            }
        }
    }
}
