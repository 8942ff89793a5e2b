//! Constructors for grids, maps and sample views.

use somkit::distance::Euclidean;
use somkit::prelude::*;
use somkit::{Adjacency, Distance, Float};

pub const TOPOLOGIES: [Topology; 4] =
    [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus];

pub fn make_rect_grid(width: usize, height: usize) -> Grid {
    Grid::new(width, height, Topology::Rect).unwrap()
}

/// Returns a grid for each size and its transpose, with every valid topology and adjacency.
pub fn make_grids(sizes: &[(usize, usize)]) -> Vec<Grid> {
    let mut grids = Vec::new();
    for (width, height) in sizes.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        for topology in TOPOLOGIES {
            let Ok(grid) = Grid::new(width, height, topology) else { continue };
            grids.push(grid);
            if !grid.topology().is_hexagonal() {
                grids.push(grid.with_adjacency(Adjacency::Four));
            }
        }
    }
    grids.dedup();
    grids
}

/// Returns small grids, including those where wraparound makes neighbors coincide.
pub fn make_edge_case_grids() -> Vec<Grid> {
    make_grids(&[
        (1, 1),
        (1, 2),
        (2, 2),
        (1, 7),
        (2, 3),
        (2, 6),
        (3, 3),
        (3, 4),
        (4, 6),
        (11, 7),
        (9, 10),
    ])
}

/// Returns a map with the Euclidean metric. The feature count follows from `weights.len()`.
pub fn make_map<T: Float>(grid: Grid, weights: &[T]) -> DynSom<T> {
    make_map_with_metric(grid, weights, Euclidean)
}

pub fn make_map_with_metric<T: Float, M: Distance<T>>(
    grid: Grid,
    weights: &[T],
    metric: M,
) -> DynSom<T, M> {
    let mut som = DynSom::with_metric(grid, weights.len() / grid.nodes(), metric).unwrap();
    som.set_weights(weights).unwrap();
    som
}

/// Views `values` as row-major samples.
pub fn as_samples<T: Float>(values: &[T], feature_count: usize) -> Flat<'_, T> {
    Flat::new(values, feature_count).unwrap()
}

pub fn cast<T: Float>(value: f64) -> T {
    num_traits::cast(value).unwrap()
}

pub fn cast_slice<T: Float>(values: &[f64]) -> Vec<T> {
    values.iter().copied().map(cast).collect()
}
