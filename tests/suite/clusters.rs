//! Peak detection, watershed segmentation and clustering of samples.

use rand::RngExt;
use somkit::analysis::Merge;
use somkit::prelude::*;

use crate::oracle;
use crate::support::*;

/// Computes the topographic prominence of `peak` by brute force: the smallest descent on a path to
/// a higher node. For the global maximum, it is the descent to the global minimum.
fn compute_prominence(grid: Grid, values: &[f64], peak: usize) -> f64 {
    // A breadth-first search over the nodes whose values are at least `level`.
    let is_connected_to_higher_node = |level: f64| {
        let mut visited = vec![peak];
        let mut cursor = 0;
        while let Some(&node) = visited.get(cursor) {
            for neighbor in grid.neighbors(node) {
                if values[neighbor] >= level && !visited.contains(&neighbor) {
                    visited.push(neighbor);
                }
            }
            cursor += 1;
        }
        visited.iter().any(|&node| values[node] > values[peak])
    };
    let mut levels: Vec<f64> =
        values.iter().copied().filter(|&level| level <= values[peak]).collect();
    levels.sort_by(|a, b| b.total_cmp(a));
    let saddle_level = levels.iter().find(|&&level| is_connected_to_higher_node(level));
    values[peak] - saddle_level.or(levels.last()).unwrap()
}

#[test]
fn peaks_and_basins_match_brute_force_prominence() -> Result<(), Error> {
    let rng = &mut make_rng(0);
    let workspace = &mut DynWorkspace::new();
    for grid in make_edge_case_grids().into_iter().filter(|grid| grid.nodes() > 1) {
        let som = DynSom::<f32>::new(grid, 1)?;
        let values = sample_uniform::<f64>(rng, grid.nodes());
        let expected: Vec<_> = (0..grid.nodes())
            .map(|node| compute_prominence(grid, &values, node))
            .map(|prominence| if prominence > 0.0 { Some(prominence) } else { None })
            .collect();
        assert_eq!(*som.peaks(&values, workspace)?, *expected, "{grid:?}");

        // The peaks of `values` are the basins of `heights`.
        let heights: Vec<f64> = values.iter().map(|value| -value).collect();
        let prominent_count = expected.iter().flatten().filter(|&&value| value >= 0.3).count();
        let clusters = som.watershed(&heights, Merge::Prominence(0.3), workspace)?;
        assert_eq!(clusters.count(), prominent_count.max(1), "{grid:?}");

        let clusters = som.watershed(&heights, Merge::Count(3), workspace)?;
        assert_eq!(clusters.count(), expected.iter().flatten().count().min(3));
        assert!((0..clusters.count() as u32).all(|label| clusters.labels().contains(&label)));
    }
    Ok(())
}

#[test]
fn merging_by_count_prefers_a_wide_basin_to_a_deep_narrow_one() -> Result<(), Error> {
    let heights = vec![0.0, 0.1, 0.2, 9.0, 5.0, 4.9, 5.1, 5.2, 9.5, 1.0, 9.9];
    let som = DynSom::<f32>::new(make_rect_grid(11, 1), 1)?;
    let segment = |merge| som.watershed(&heights, merge, &mut DynWorkspace::new());
    assert_eq!(**segment(Merge::Count(2))?.labels(), [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1]);
    assert_eq!(**segment(Merge::Prominence(5.0))?.labels(), [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1]);
    assert_parameter_error(segment(Merge::Clearest), "merge");
    assert_parameter_error(segment(Merge::Count(0)), "count");
    let result = som.watershed(&heights[1..], Merge::Count(1), &mut DynWorkspace::new());
    assert_parameter_error(result, "heights");
    Ok(())
}

/// Samples two interlocked rings, in alternate rows. No 2-D map preserves their topology.
fn sample_interlocked_rings() -> Vec<[f64; 3]> {
    let rng = &mut make_rng(1);
    let sample_point = |row: usize| {
        let (sin, cos) = rng.random_range(0.0..std::f64::consts::TAU).sin_cos();
        let point = if row.is_multiple_of(2) { [cos, sin, 0.0] } else { [1.0 + cos, 0.0, sin] };
        point.map(|value| value + rng.random_range(-0.1..0.1))
    };
    (0..1000).map(sample_point).collect()
}

#[test]
fn clusters_separate_interlocked_rings_and_are_shift_invariant_on_a_torus() -> Result<(), Error> {
    const SHIFT: [usize; 2] = [11, 8];
    let samples = sample_interlocked_rings();
    let workspace = &mut DynWorkspace::new();
    for topology in TOPOLOGIES {
        let grid = Grid::new(30, 30, topology)?;
        let mut som = DynSom::new(grid, 3)?;
        som.fit(&samples, &Batch::default(), workspace)?;
        let clusters = som.clusters(&samples, Merge::Count(2), workspace)?;
        let mut labels = vec![0; samples.len()];
        clusters.label_samples(&som, &samples, &mut labels, workspace)?;
        assert_ne!(labels[0], labels[1], "{topology:?}");
        assert!(labels.chunks(2).all(|pair| *pair == labels[..2]), "{topology:?}");

        if topology.is_toroidal() {
            let rolled = make_map(grid, &oracle::roll_torus(grid, som.weights(), SHIFT));
            for merge in [Merge::Count(2), Merge::Count(7), Merge::Clearest] {
                let clusters = som.clusters(&samples, merge, workspace)?;
                let expected = oracle::roll_torus(grid, clusters.labels(), SHIFT);
                assert_eq!(**rolled.clusters(&samples, merge, workspace)?.labels(), *expected);
            }
        }
    }
    Ok(())
}

#[test]
fn clusters_of_real_datasets_match_the_classes_at_several_map_sizes() -> Result<(), Error> {
    for (name, class_count, min_ari) in [("iris.csv", 3, 0.6), ("digits-train.csv", 10, 0.62)] {
        let Dataset { rows, classes } = load_dataset(name);
        let expected: Vec<usize> = classes.into_iter().map(usize::from).collect();
        let large_maps = [26, 34].map(|side| {
            ScaledSom::fit_with(&rows, Grid::new(side, side, Topology::Hex)?, &Batch::default())
        });
        for map in large_maps.into_iter().chain([ScaledSom::fit(&rows)]) {
            let actual = assign_clusters(&map?, &rows, Merge::Count(class_count))?;
            let ari = adjusted_rand_index(&actual, &expected);
            assert!(ari >= min_ari, "{name}: ARI {ari}");
        }
    }
    Ok(())
}

#[test]
fn automatic_cluster_count_and_prominence_are_scale_invariant() -> Result<(), Error> {
    let rng = &mut make_rng(2);
    let workspace = &mut DynWorkspace::new();
    for (blob_count, scale) in [(1, 1.0), (2, 1e-4), (5, 1e6)] {
        let sample_point = |row: usize| {
            let blob = row % blob_count;
            [blob % 3, blob / 3, 0].map(|center| scale * (9.0 * center as f64 + sample_normal(rng)))
        };
        let samples: Vec<_> = (0..1500).map(sample_point).collect();
        let mut som = DynSom::new(make_rect_grid(24, 24), 3)?;
        som.fit(&samples, &Batch::default(), workspace)?;
        for merge in [Merge::Clearest, Merge::Prominence(1.5)] {
            let clusters = som.clusters(&samples, merge, workspace)?;
            assert_eq!(clusters.count(), blob_count);
            assert_eq!(clusters.prominence().unwrap() > 1.0, blob_count > 1);
        }
    }
    Ok(())
}

#[test]
fn sampling_noise_in_one_dimension_rarely_gives_spurious_clusters() -> Result<(), Error> {
    let rng = &mut make_rng(3);
    let workspace = &mut DynWorkspace::new();
    let mut count_clusters = |mode_count: usize| {
        let rows: Vec<[f64; 1]> =
            (0..900).map(|row| [sample_normal(rng) + (row % mode_count * 9) as f64]).collect();
        let clusters = ScaledSom::fit(&rows)?.clusters(&rows, Merge::Clearest, workspace)?;
        Ok::<_, Error>(clusters.count())
    };
    let mut spurious_count = 0;
    for _ in 0..10 {
        if count_clusters(1)? > 1 {
            spurious_count += 1;
        }
        assert_eq!(count_clusters(3)?, 3);
    }
    assert!(spurious_count <= 2, "{spurious_count}");
    Ok(())
}

#[test]
fn labeling_rejects_a_map_with_another_grid() -> Result<(), Error> {
    let workspace = &mut DynWorkspace::new();
    let som = DynSom::<f64>::new(make_rect_grid(3, 4), 1)?;
    let clusters = som.clusters(&[[0.0]], Merge::Count(1), workspace)?;
    let other = DynSom::<f64>::new(make_rect_grid(2, 6), 1)?;
    assert_parameter_error(clusters.label_samples(&other, &[[0.0]], &mut [0], workspace), "map");
    Ok(())
}
