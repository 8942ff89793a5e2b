//! Assignment of the learned prototypes to grid nodes, so that similar prototypes are neighbors.
//!
//! This is a quadratic assignment problem, which a pairwise-swap local search solves approximately.
//! The cost is the sum of the distances between neighbors. A sweep takes
//! O(K `MAX_SWAP_CANDIDATES` R) time for `K` prototypes of dimension `R`.

use std::vec::Vec;

use crate::base::Grid;
use crate::classifier::prototypes::Prototypes;

/// The factor on the distance between two neighbors of different classes.
const CLASS_BOUNDARY_FACTOR: f32 = 1.5;

/// In a sweep, each node is tried in a swap with this many of the nodes that follow it.
const MAX_SWAP_CANDIDATES: usize = 256;
const MAX_SWEEP_COUNT: usize = 8;

/// Reorders `prototypes` so that prototype `i` belongs to node `i` of `grid`.
pub(super) fn assign_grid_positions(prototypes: &mut Prototypes, grid: Grid) {
    let mut assignment = sort_by_leading_components(prototypes, grid);
    for _ in 0..MAX_SWEEP_COUNT {
        let mut has_swapped = false;
        for a in 0..assignment.len() {
            for b in (a + 1..assignment.len()).take(MAX_SWAP_CANDIDATES) {
                let pair_cost = |assignment: &[usize]| {
                    neighbor_cost(prototypes, grid, assignment, a)
                        + neighbor_cost(prototypes, grid, assignment, b)
                };
                let previous_cost = pair_cost(&assignment);
                assignment.swap(a, b);
                if pair_cost(&assignment) < previous_cost {
                    has_swapped = true;
                } else {
                    assignment.swap(a, b);
                }
            }
        }
        if !has_swapped {
            break;
        }
    }
    prototypes.weights =
        assignment.iter().flat_map(|&index| prototypes.get(index)).copied().collect();
    prototypes.classes = assignment.iter().map(|&index| prototypes.classes[index]).collect();
}

/// Returns the initial prototype index for each node. The second component increases from one grid
/// row to the next, and the first component increases within each row.
fn sort_by_leading_components(prototypes: &Prototypes, grid: Grid) -> Vec<usize> {
    let compare = |a: usize, b: usize, component: usize| {
        prototypes.get(a)[component].total_cmp(&prototypes.get(b)[component])
    };
    let vertical_component = if prototypes.dim() > 1 { 1 } else { 0 };
    let mut assignment: Vec<usize> = (0..grid.nodes()).collect();
    assignment.sort_by(|&a, &b| compare(a, b, vertical_component));
    for grid_row in assignment.chunks_mut(grid.width()) {
        grid_row.sort_by(|&a, &b| compare(a, b, 0));
    }
    assignment
}

/// The weighted sum of the distances from the prototype at `node` to those at its neighbors.
fn neighbor_cost(prototypes: &Prototypes, grid: Grid, assignment: &[usize], node: usize) -> f32 {
    let index = assignment[node];
    let edge_cost = |neighbor: usize| {
        let neighbor_index = assignment[neighbor];
        let is_same_class = prototypes.classes[index] == prototypes.classes[neighbor_index];
        let factor = if is_same_class { 1.0 } else { CLASS_BOUNDARY_FACTOR };
        factor * prototypes.distance(index, neighbor_index)
    };
    grid.neighbors(node).map(edge_cost).sum()
}
