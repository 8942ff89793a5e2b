//! Checks that the `four_wells` example recovers its wells.

#[expect(dead_code, reason = "the example's plots use the rest")]
#[path = "../../examples/four_wells/experiment.rs"]
mod experiment;

use experiment::{Experiment, WELLS, find_cluster_minima, find_nearest_well};
use somkit::{Map, PerNode};

#[test]
fn cluster_minima_are_near_distinct_wells() {
    for seed in 0..20 {
        let Experiment { som, clusters, u_star_minima, .. } = Experiment::run(seed, false).unwrap();
        let u_matrix_minima = find_cluster_minima(clusters.values(), som.u_matrix().values());
        for (minima, max_distance) in [(u_star_minima, 3.0), (u_matrix_minima, 4.0)] {
            let mut wells: Vec<_> =
                minima.iter().map(|&node| find_nearest_well(*som.node(node))).collect();
            wells.sort_by_key(|well| well.index);
            assert!(
                wells.iter().map(|well| well.index).eq(0..WELLS.len()),
                "seed {seed}: {wells:?}"
            );
            assert!(
                wells.iter().all(|well| well.distance <= max_distance),
                "seed {seed}: {wells:?}"
            );
        }
    }
}
