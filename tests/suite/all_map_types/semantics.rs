//! Documented behavior of training, initialization, search and the U-matrix.

use std::ops::ControlFlow;

use somkit::distance::{Cosine, Euclidean};
use somkit::prelude::*;
use somkit::schedule::Linear;
use somkit::{Adjacency, Float, Plan};

use super::factory::{MapFactory, TestMap, make_fixture};
use crate::oracle;
use crate::support::*;

test_all_map_types!(
    nodes_outside_the_neighborhood_are_unchanged,
    final_learning_rate_applies_after_the_last_step,
    resumed_training_equals_uninterrupted_training,
    sorted_samples_are_shuffled_reproducibly,
    u_matrix_is_the_mean_distance_to_adjacent_nodes,
    pca_init_aligns_the_longer_side_with_the_first_component,
    every_operation_uses_the_configured_metric,
    step_reports_the_error_before_the_update,
    ties_go_to_the_lowest_node_index,
);

fn nodes_outside_the_neighborhood_are_unchanged<T: Float, F: MapFactory>() -> Result<(), Error> {
    let initial: Vec<T> = (0..60).map(|index| cast(f64::from(index / 3))).collect();
    let mut som = F::make_map::<T, 20, 1>(Topology::Rect);
    som.set_weights(&initial)?;
    let target = cast::<T>(0.25);
    som.train(&[[target; 3]], &Batch::new(1).radius(0.5), .., &mut som.make_workspace())?;

    // The kernel `exp(-2 d²)` falls below the cutoff after 4 nodes in `f32`, and 7 in `f64`.
    let updated_node_count = if size_of::<T>() == 4 { 4 } else { 7 };
    let (updated, unchanged) = som.weights().split_at(3 * updated_node_count);
    assert!(updated.iter().all(|&weight| (weight - target).abs() < cast(1e-6)));
    assert_eq!(*unchanged, initial[updated.len()..]);
    Ok(())
}

fn final_learning_rate_applies_after_the_last_step<T: Float, F: MapFactory>() -> Result<(), Error> {
    let (mut som, values) = make_fixture::<T, F>();
    let samples = as_samples(&values, 3);
    let workspace = &mut som.make_workspace();
    let plan = Online::new(100).rate(Linear { start: 0.5, end: 0.0 });
    som.fit(&samples, &plan, workspace)?;
    let expected = som.clone();
    assert_eq!(som.train(&samples, &plan, 100..1000, workspace)?, 1000);
    assert_eq!(som, expected);
    Ok(())
}

fn resumed_training_equals_uninterrupted_training<T: Float, F: MapFactory>() -> Result<(), Error> {
    fn check_plan<T: Float, F: MapFactory>(plan: &impl Plan, pause_step: u64) -> Result<(), Error> {
        let (mut expected, values) = make_fixture::<T, F>();
        let mut resumed = expected.clone();
        let samples = as_samples(&values, 3);
        let workspace = &mut expected.make_workspace();
        expected.train(&samples, plan, .., workspace)?;

        assert_eq!(resumed.train(&samples, plan, ..pause_step, workspace)?, pause_step);
        assert_ne!(resumed, expected);
        resumed.train(&samples, plan, pause_step.., workspace)?;
        assert_eq!(resumed, expected);
        Ok(())
    }
    check_plan::<T, F>(&Batch::new(9), 4)?;
    check_plan::<T, F>(&Online::new(700), 333)
}

fn sorted_samples_are_shuffled_reproducibly<T: Float, F: MapFactory>() -> Result<(), Error> {
    // The first half of the rows are all 0, and the second half all 1.
    let samples: Vec<[T; 3]> = (0..20_000).map(|row| [cast(f64::from(row / 10_000)); 3]).collect();
    let train_with_seed = |seed| {
        let mut som = F::make_map::<T, 6, 6>(Topology::Rect);
        som.train(&samples, &Online::new(1000).seed(seed), .., &mut som.make_workspace())?;
        Ok::<_, Error>(som)
    };
    let som = train_with_seed(1)?;
    let upper_node_count = som.weights().iter().filter(|&&weight| weight > cast(0.5)).count() / 3;
    assert!((12..=24).contains(&upper_node_count), "{upper_node_count}");
    assert_eq!(som, train_with_seed(1)?);
    assert_ne!(som, train_with_seed(2)?);
    Ok(())
}

fn u_matrix_is_the_mean_distance_to_adjacent_nodes<T: Float, F: MapFactory>() -> Result<(), Error> {
    fn check_shape<T: Float, F: MapFactory, const W: usize, const H: usize>() -> Result<(), Error> {
        for topology in TOPOLOGIES {
            let Ok(mut som) = F::make_map_with_metric::<T, W, H, _>(topology, Euclidean) else {
                continue;
            };
            let grid = som.grid();
            let codebook = sample_uniform::<f64>(&mut make_rng(4), W * H * 3);
            let (prototypes, _) = codebook.as_chunks::<3>();
            som.set_weights(&cast_slice(&codebook))?;
            let u_matrix = som.u_matrix();
            for (node, &height) in u_matrix.values().iter().enumerate() {
                let neighbors = oracle::find_neighbors(grid, node);
                let distances = neighbors
                    .iter()
                    .map(|&other| oracle::compute_distance(&prototypes[node], &prototypes[other]));
                let mean = distances.sum::<f64>() / neighbors.len() as f64;
                assert!((height - cast::<T>(mean)).abs() < cast(1e-6), "{grid:?}, node {node}");
            }
            if grid.topology().is_toroidal() {
                som.set_weights(&oracle::roll_torus(grid, som.weights(), [1, 2]))?;
                let expected = oracle::roll_torus(grid, u_matrix.values(), [1, 2]);
                assert_eq!(som.u_matrix().values(), expected);
            }
        }
        Ok(())
    }
    check_shape::<T, F, 11, 7>()?;
    check_shape::<T, F, 7, 11>()?;
    check_shape::<T, F, 5, 4>()?;
    check_shape::<T, F, 1, 2>()?;
    check_shape::<T, F, 2, 1>()?;

    let mut som = F::make_map::<T, 4, 3>(Topology::Rect);
    let coordinates = (0..12).flat_map(|node| [node % 4, node / 4, 0]);
    let unit_lattice: Vec<T> = coordinates.map(|value| cast(f64::from(value))).collect();
    som.set_weights(&unit_lattice)?;
    som.set_adjacency(Adjacency::Four);
    assert_eq!(som.u_matrix().values(), [T::one(); 12]);
    Ok(())
}

fn pca_init_aligns_the_longer_side_with_the_first_component<T: Float, F: MapFactory>()
-> Result<(), Error> {
    fn init_last_node<T: Float>(mut som: impl TestMap<Scalar = T>) -> Result<[T; 3], Error> {
        let corners = [[7.0, -30.0, 1.0], [7.0, 50.0, 1.0], [7.0, -30.0, 3.0], [7.0, 50.0, 3.0]];
        som.start_on_axes(&corners.map(|corner| corner.map(cast)), &mut som.make_workspace())?;
        Ok(som.weights().last_chunk().unwrap().map(|value| value.round()))
    }
    assert_eq!(init_last_node(F::make_map::<T, 5, 4>(Topology::Rect))?, [7.0, 90.0, 4.0].map(cast));
    assert_eq!(init_last_node(F::make_map::<T, 1, 2>(Topology::Rect))?, [7.0, 90.0, 2.0].map(cast));
    Ok(())
}

fn every_operation_uses_the_configured_metric<T: Float, F: MapFactory>() -> Result<(), Error> {
    let mut som = F::make_map_with_metric::<T, 2, 1, _>(Topology::Rect, Cosine)?;
    som.set_weights(&[100.0, 0.0, 0.0, 3.0, 4.0, 0.0].map(cast))?;
    let samples = [[4.0, 0.0, 0.0].map(cast), [T::zero(); 3]];
    assert_eq!(som.nearest(som.as_query(&samples[0]))?, Match { node: 0, distance: T::zero() });
    assert_eq!(som.quantization_error(&samples, &mut som.make_workspace())?, 0.5);
    assert!((som.u_matrix().values()[0] - cast::<T>(0.4)).abs() < cast(1e-6));
    Ok(())
}

fn step_reports_the_error_before_the_update<T: Float, F: MapFactory>() -> Result<(), Error> {
    let (mut som, values) = make_fixture::<T, F>();
    let samples = as_samples(&values, 3);
    let workspace = &mut som.make_workspace();
    for step_index in 0..3 {
        let error_before = som.quantization_error(&samples, workspace)?;
        let mut reported_error = 0.0;
        som.train_observed(&samples, &Batch::new(3), step_index.., workspace, |step| {
            reported_error = step.error_before;
            ControlFlow::Break(())
        })?;
        assert_eq!(reported_error, error_before);
        assert_ne!(som.quantization_error(&samples, workspace)?, error_before);
    }
    Ok(())
}

fn ties_go_to_the_lowest_node_index<T: Float, F: MapFactory>() -> Result<(), Error> {
    let som = F::make_map::<T, 6, 6>(Topology::Rect);
    let sample = [T::one(); 3];
    assert_eq!(som.nearest_units::<2>(som.as_query(&sample))?.map(|unit| unit.node), [0, 1]);
    assert_eq!(som.hits(&[sample; 100], &mut som.make_workspace())?.values()[0], 100);
    Ok(())
}
