//! Naive reference implementations, derived only from the definitions and the grid's geometry.

use somkit::prelude::*;
use somkit::{Adjacency, Distance, Float, Neighborhood};

/// Computes the squared distance between two cell centers, with wraparound on a torus.
pub fn compute_squared_grid_distance(grid: Grid, a: usize, b: usize) -> f64 {
    let is_hexagonal = grid.topology().is_hexagonal();
    let compute_center = |node: usize| {
        let x = node % grid.width();
        let y = node / grid.width();
        let row_shift = if is_hexagonal && y % 2 == 1 { 0.5 } else { 0.0 };
        [x as f64 + row_shift, y as f64]
    };
    let compute_difference = |axis: usize, side_len: usize| {
        let direct = (compute_center(a)[axis] - compute_center(b)[axis]).abs();
        if grid.topology().is_toroidal() { direct.min(side_len as f64 - direct) } else { direct }
    };
    let dx = compute_difference(0, grid.width());
    let dy = compute_difference(1, grid.height());
    let squared_row_spacing = if is_hexagonal { 0.75 } else { 1.0 };
    dx * dx + dy * dy * squared_row_spacing
}

/// Returns the nodes adjacent to `node`, in ascending order.
pub fn find_neighbors(grid: Grid, node: usize) -> Vec<usize> {
    let has_diagonals = !grid.topology().is_hexagonal() && grid.adjacency() == Adjacency::Eight;
    let max_squared_distance = if has_diagonals { 2.0 } else { 1.0 };
    (0..grid.nodes())
        .filter(|&other| other != node)
        .filter(|&other| compute_squared_grid_distance(grid, node, other) <= max_squared_distance)
        .collect()
}

/// Returns all nodes in order of increasing distance from `sample`.
pub fn rank_nodes<T: Float, M: Distance<T>>(som: &DynSom<T, M>, sample: &[T]) -> Vec<usize> {
    crate::fuzz_search::find_top_k(som, sample, som.grid().nodes())
}

/// Computes the Euclidean distance over the shorter slice's length.
pub fn compute_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

/// Returns the index of the best matching unit in the row-major `codebook`.
pub fn find_bmu(codebook: &[f64], sample: &[f64]) -> usize {
    let distances = codebook.chunks(sample.len()).map(|node| compute_distance(node, sample));
    let (bmu, _) = distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap();
    bmu
}

/// Returns the codebook after one batch step: each node becomes the mean of the samples, weighted
/// by the neighborhood of their BMUs. A node whose total weight is not positive is unchanged.
pub fn run_batch_step(
    grid: Grid,
    codebook: &[f64],
    samples: &[f64],
    neighborhood: &impl Neighborhood,
    radius: f64,
) -> Vec<f64> {
    let dim = codebook.len() / grid.nodes();
    let bmus: Vec<usize> = samples.chunks(dim).map(|sample| find_bmu(codebook, sample)).collect();
    let mut updated = codebook.to_vec();
    for (node, prototype) in updated.chunks_mut(dim).enumerate() {
        let sample_weights: Vec<f64> = bmus
            .iter()
            .map(|&bmu| neighborhood.weight(compute_squared_grid_distance(grid, node, bmu), radius))
            .collect();
        let total_weight: f64 = sample_weights.iter().sum();
        if total_weight > 0.0 {
            for (feature, value) in prototype.iter_mut().enumerate() {
                let terms = sample_weights.iter().zip(samples.chunks(dim));
                let sum: f64 = terms.map(|(weight, sample)| weight * sample[feature]).sum();
                *value = sum / total_weight;
            }
        }
    }
    updated
}

/// Applies the Kohonen update `w += rate * (x - w)` to every node. `compute_rate` receives the
/// squared grid distance from the node to the BMU.
pub fn run_online_step(
    grid: Grid,
    codebook: &mut [f64],
    sample: &[f64],
    compute_rate: impl Fn(f64) -> f64,
) {
    let bmu = find_bmu(codebook, sample);
    for (node, prototype) in codebook.chunks_mut(sample.len()).enumerate() {
        let rate = compute_rate(compute_squared_grid_distance(grid, node, bmu));
        for (weight, value) in prototype.iter_mut().zip(sample) {
            *weight += rate * (value - *weight);
        }
    }
}

/// Shifts per-node `values` cyclically by `dx` columns and `dy` rows.
pub fn roll_torus<V: Copy>(grid: Grid, values: &[V], [dx, dy]: [usize; 2]) -> Vec<V> {
    let values_per_node = values.len() / grid.nodes();
    let mut rolled = Vec::new();
    for node in 0..grid.nodes() {
        let x = (node % grid.width() + dx) % grid.width();
        let y = (node / grid.width() + dy) % grid.height();
        let source = y * grid.width() + x;
        rolled.extend_from_slice(&values[source * values_per_node..][..values_per_node]);
    }
    rolled
}
