//! Grid adjacency and the analyses that use it: U-matrices, topographic error, sample positions
//! and torus unwrapping.

use somkit::Adjacency;
use somkit::prelude::*;

use crate::oracle;
use crate::support::*;

/// Returns a map in which each node's weights are its 2-D grid position.
fn make_regular_map(grid: Grid) -> DynSom<f64> {
    let positions: Vec<f64> = (0..grid.nodes()).flat_map(|node| grid.position(node)).collect();
    make_map(grid, &positions)
}

#[test]
fn neighbors_are_the_adjacent_cells_without_duplicates() {
    for grid in make_edge_case_grids() {
        for node in 0..grid.nodes() {
            let mut actual: Vec<_> = grid.neighbors(node).collect();
            actual.sort_unstable();
            assert_eq!(actual, oracle::find_neighbors(grid, node), "{grid:?}, node {node}");
        }
    }
}

#[test]
fn u_matrix_is_the_mean_distance_to_the_neighbors() {
    let rng = &mut make_rng(0);
    let long_grids = make_grids(&[(64, 2), (65, 3), (130, 4)]);
    for grid in make_edge_case_grids().into_iter().chain(long_grids) {
        let neighbors: Vec<_> =
            (0..grid.nodes()).map(|node| oracle::find_neighbors(grid, node)).collect();
        for dim in [1, 2, 3, 7, 8, 21] {
            let som = make_map(grid, &sample_uniform::<f64>(rng, grid.nodes() * dim));
            let compute_mean_distance = |node: usize| {
                let distances = neighbors[node]
                    .iter()
                    .map(|&other| oracle::compute_distance(som.node(node), som.node(other)));
                distances.sum::<f64>() / neighbors[node].len().max(1) as f64
            };
            let expected: Vec<f64> = (0..grid.nodes()).map(compute_mean_distance).collect();
            assert_close(&som.u_matrix(), &expected, 1e-12, (grid, dim));
        }
    }
}

#[test]
fn rolling_a_torus_rolls_its_u_matrix_exactly() {
    const SHIFT: [usize; 2] = [3, 2];
    let grids = make_grids(&[(4, 6), (70, 4)]);
    for grid in grids.into_iter().filter(|grid| grid.topology().is_toroidal()) {
        for dim in [3, 12] {
            let codebook = sample_uniform::<f32>(&mut make_rng(1), grid.nodes() * dim);
            let rolled = make_map(grid, &oracle::roll_torus(grid, &codebook, SHIFT));
            let expected = oracle::roll_torus(grid, &make_map(grid, &codebook).u_matrix(), SHIFT);
            assert_eq!(*rolled.u_matrix(), *expected, "{grid:?}");
        }
    }
}

#[test]
fn u_matrix_of_a_regular_map_is_constant_including_the_border() {
    for grid in [
        make_rect_grid(5, 4).with_adjacency(Adjacency::Four),
        Grid::new(5, 4, Topology::Hex).unwrap(),
    ] {
        assert_close(&make_regular_map(grid).u_matrix(), &[1.0; 20], 1e-12, grid);
    }
}

#[test]
fn full_u_matrix_contains_every_node_and_edge() {
    for grid in make_grids(&[(1, 1), (1, 5), (3, 4), (6, 4)]) {
        let som = make_map(grid, &sample_uniform::<f64>(&mut make_rng(2), grid.nodes() * 3));
        let full = som.full_u_matrix();
        let count_cells = |node_count: usize| {
            let has_wraparound_edge = grid.topology().is_toroidal() && node_count != 1;
            if has_wraparound_edge { 2 * node_count } else { 2 * node_count - 1 }
        };
        assert_eq!(full.width(), count_cells(grid.width()));
        assert_eq!(full.height(), count_cells(grid.height()));
        assert_eq!(full.cells().count(), full.width() * full.height());

        let u_matrix = som.u_matrix();
        for node in 0..grid.nodes() {
            let (x, y) = grid.coordinates(node);
            assert_eq!(full.get(2 * x, 2 * y), Some(u_matrix[node]));
            for other in grid.with_adjacency(Adjacency::Four).neighbors(node) {
                let distance = oracle::compute_distance(som.node(node), som.node(other));
                assert!(full.cells().any(|cell| (cell - distance).abs() < 1e-12), "{grid:?}");
            }
        }
    }
    let square = make_map(make_rect_grid(2, 2), &[0.0, 1.0, 4.0, 9.0]);
    assert_eq!(
        [(1, 0), (0, 1), (1, 1), (3, 0)].map(|(x, y)| square.full_u_matrix().get(x, y)),
        [Some(1.0), Some(4.0), Some(6.0), None]
    );
}

#[test]
fn topographic_and_per_node_errors_match_their_definitions() -> Result<(), Error> {
    let rng = &mut make_rng(3);
    let workspace = &mut DynWorkspace::new();
    for grid in make_edge_case_grids().into_iter().filter(|grid| grid.nodes() > 1) {
        let som = make_map(grid, &sample_uniform::<f64>(rng, grid.nodes() * 2));
        let values = sample_uniform::<f64>(rng, 200);
        let mut non_adjacent_count = 0;
        let mut distances_by_bmu = vec![Vec::new(); grid.nodes()];
        for sample in values.chunks(2) {
            let ranking = oracle::rank_nodes(&som, sample);
            let bmu = ranking[0];
            if !oracle::find_neighbors(grid, bmu).contains(&ranking[1]) {
                non_adjacent_count += 1;
            }
            distances_by_bmu[bmu].push(oracle::compute_distance(sample, som.node(bmu)));
        }
        let compute_mean = |distances: &Vec<f64>| {
            (!distances.is_empty()).then(|| distances.iter().sum::<f64>() / distances.len() as f64)
        };
        let expected_node_errors: Vec<_> = distances_by_bmu.iter().map(compute_mean).collect();
        let expected_topographic_error = f64::from(non_adjacent_count) / 100.0;

        let samples = as_samples(&values, 2);
        assert_eq!(som.topographic_error(&samples, workspace)?, expected_topographic_error);
        assert_eq!(*som.node_errors(&samples, workspace)?, *expected_node_errors);
    }
    Ok(())
}

#[test]
fn sample_positions_are_exact_on_a_regular_map() -> Result<(), Error> {
    let grids = make_grids(&[(5, 4), (6, 1)]);
    for grid in grids.into_iter().filter(|grid| !grid.topology().is_toroidal()) {
        // Offset the samples only along the axes on which the nodes' positions vary.
        let varies_in_x = grid.width() > 1 || grid.topology().is_hexagonal();
        let varies_in_y = grid.height() > 1;
        let amplitudes = [varies_in_x, varies_in_y].map(|varies| if varies { 0.3 } else { 0.0 });
        let noise = sample_uniform::<f64>(&mut make_rng(4), 2 * grid.nodes());
        let sample_near_node = |node: usize| {
            [0, 1].map(|axis| grid.position(node)[axis] + amplitudes[axis] * noise[2 * node + axis])
        };
        let inner_nodes = (0..grid.nodes()).filter(|&node| grid.neighbors(node).count() > 1);
        let samples: Vec<[f64; 2]> = inner_nodes.map(sample_near_node).collect();

        let mut positions = vec![[0.0; 2]; samples.len()];
        make_regular_map(grid).positions(&samples, &mut positions, &mut DynWorkspace::new())?;
        assert_close(positions.as_flattened(), samples.as_flattened(), 1e-9, grid);
    }
    Ok(())
}

#[test]
fn unwrapped_layout_contains_each_node_once_next_to_a_grid_neighbor() -> Result<(), Error> {
    for grid in make_edge_case_grids() {
        let som = DynSom::<f32>::new(grid, 1)?;
        let heights = sample_uniform::<f32>(&mut make_rng(5), grid.nodes());
        let layout = som.unwrapped(&heights, None, &mut DynWorkspace::new())?;
        let mut nodes: Vec<_> = layout.cells().flatten().collect();
        nodes.sort_unstable();
        assert!(nodes.into_iter().eq(0..grid.nodes()), "{grid:?}");

        let compute_center = |node: usize| {
            let [x, y] = layout.places()[node].unwrap();
            grid.topology().position(x as isize, y as isize)
        };
        if grid.nodes() > 1 {
            for node in 0..grid.nodes() {
                // Diagonal neighbors are √2 apart.
                let is_adjacent = |&other: &usize| {
                    oracle::compute_distance(&compute_center(node), &compute_center(other)) < 1.42
                };
                let neighbors = oracle::find_neighbors(grid, node);
                assert!(neighbors.iter().any(is_adjacent), "{grid:?}, node {node}");
            }
        }

        // With a height limit, the layout is the connected region around the lowest node.
        let partial = som.unwrapped(&heights, Some(0.0), &mut DynWorkspace::new())?;
        let is_included = |node: usize| partial.places()[node].is_some();
        let min_node =
            (0..grid.nodes()).min_by(|&a, &b| heights[a].total_cmp(&heights[b])).unwrap();
        assert_eq!(is_included(min_node), heights[min_node] <= 0.0, "{grid:?}");
        for (node, &height) in heights.iter().enumerate() {
            if is_included(node) {
                assert!(height <= 0.0);
                assert_eq!(partial.places()[node], layout.places()[node]);
            } else {
                assert!(height > 0.0 || !grid.neighbors(node).any(is_included));
            }
        }
    }
    Ok(())
}

#[test]
fn unwrapping_keeps_a_basin_at_the_corner_contiguous() -> Result<(), Error> {
    let grid = Grid::new(9, 9, Topology::RectTorus)?;
    let heights: Vec<f64> =
        (0..81).map(|node| oracle::compute_squared_grid_distance(grid, 0, node)).collect();
    let layout =
        DynSom::<f32>::new(grid, 1)?.unwrapped(&heights, None, &mut DynWorkspace::new())?;
    assert_eq!(layout.corner(), [-4, -4]);
    assert_eq!(layout.size(), [9, 9]);
    Ok(())
}
