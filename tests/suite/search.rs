//! Every search strategy matches brute force, on inputs that stress the prefilters' error bounds.

use std::ops::ControlFlow;

use rand::RngExt;
use rand_pcg::Pcg64;
use somkit::distance::{Chebyshev, Cosine, Euclidean, Manhattan, WeightedEuclidean};
use somkit::prelude::*;
use somkit::{Distance, Float};

use crate::oracle;
use crate::support::*;

/// Pairs of `(node_count, feature_count)` that select the linear scan, the tree, the quantized
/// scan and their PCA variants. Most are not multiples of the SIMD width.
const SHAPES: [(usize, usize); 13] = [
    (1, 1),
    (2, 9),
    (7, 3),
    (16, 16),
    (33, 8),
    (61, 1),
    (203, 2),
    (400, 7),
    (100, 31),
    (170, 41),
    (650, 130),
    (2100, 8),
    (1300, 5),
];

/// A modification of nodes and samples that start on a smooth manifold.
#[derive(Clone, Copy, Debug)]
enum Scenario {
    Unmodified,
    UniformNoise,
    DuplicateNodes,
    IntegerLattice,
    /// Each sample is the midpoint of two nearby nodes.
    Midpoints,
    /// Midpoints of coplanar nodes, where the lower bound from a PCA projection is tightest.
    CoplanarMidpoints,
    OutlierSamples,
    OutlierNode,
    /// The nodes occupy a much smaller region than the samples.
    CollapsedNodes,
    LargeOffset,
    HugeValues,
    TinyValues,
    /// The squared differences underflow.
    Underflow,
}

const SCENARIOS: [Scenario; 13] = [
    Scenario::Unmodified,
    Scenario::UniformNoise,
    Scenario::DuplicateNodes,
    Scenario::IntegerLattice,
    Scenario::Midpoints,
    Scenario::CoplanarMidpoints,
    Scenario::OutlierSamples,
    Scenario::OutlierNode,
    Scenario::CollapsedNodes,
    Scenario::LargeOffset,
    Scenario::HugeValues,
    Scenario::TinyValues,
    Scenario::Underflow,
];

/// A row-major codebook and row-major samples.
struct Inputs<T> {
    codebook: Vec<T>,
    values: Vec<T>,
}

fn generate_inputs<T: Float>(
    rng: &mut Pcg64,
    scenario: Scenario,
    node_count: usize,
    dim: usize,
    sample_count: usize,
) -> Inputs<T> {
    let mut codebook = sample_manifold(rng, node_count, dim);
    let mut values = sample_manifold(rng, sample_count, dim);
    let select = |for_f32: f64, for_f64: f64| if size_of::<T>() == 4 { for_f32 } else { for_f64 };
    let mut transform_all = |transform: &mut dyn FnMut(f64) -> f64| {
        for value in codebook.iter_mut().chain(&mut values) {
            *value = transform(*value);
        }
    };
    match scenario {
        Scenario::Unmodified => {}
        Scenario::UniformNoise => transform_all(&mut |_| rng.random()),
        Scenario::IntegerLattice => transform_all(&mut f64::round),
        Scenario::LargeOffset => transform_all(&mut |value| 5.0 * value + select(101_325.0, 1e13)),
        Scenario::HugeValues => transform_all(&mut |value| value * select(1e14, 1e149)),
        Scenario::TinyValues => transform_all(&mut |value| value * select(1e-15, 1e-145)),
        Scenario::Underflow => transform_all(&mut |value| value * select(1e-22, 1e-161)),
        Scenario::DuplicateNodes => {
            for node in 0..node_count {
                let source = node % 5 * dim;
                codebook.copy_within(source..source + dim, node / 2 * 2 * dim);
            }
        }
        Scenario::Midpoints => move_samples_to_midpoints(&mut values, &codebook, dim),
        Scenario::CoplanarMidpoints => {
            for node in codebook.chunks_mut(dim) {
                for feature in 2..dim {
                    node[feature] = node[feature % 2];
                }
            }
            move_samples_to_midpoints(&mut values, &codebook, dim);
        }
        Scenario::OutlierSamples => {
            for value in values.iter_mut().step_by(3 * dim + 1) {
                *value *= 10_f64.powi(rng.random_range(0..12));
            }
        }
        Scenario::OutlierNode => codebook[0] = 1e5,
        Scenario::CollapsedNodes => {
            for weight in &mut codebook {
                *weight *= 1e-3;
            }
        }
    }
    Inputs { codebook: cast_slice(&codebook), values: cast_slice(&values) }
}

/// Moves each sample to the midpoint of its BMU and the node nearest to that BMU.
fn move_samples_to_midpoints(values: &mut [f64], codebook: &[f64], dim: usize) {
    let nodes: Vec<&[f64]> = codebook.chunks(dim).collect();
    for sample in values.chunks_mut(dim) {
        let bmu = oracle::find_bmu(codebook, sample);
        // Non-negative floats have the same order as their bit patterns.
        let neighbor = (0..nodes.len())
            .filter(|&node| node != bmu)
            .min_by_key(|&node| oracle::compute_distance(nodes[bmu], nodes[node]).to_bits())
            .unwrap_or(bmu);
        for (feature, value) in sample.iter_mut().enumerate() {
            *value = nodes[bmu][feature].midpoint(nodes[neighbor][feature]);
        }
    }
}

/// Runs [`check_queries`] for every seed, shape and scenario. `make_metric` receives the feature
/// count.
fn check_metric<T: Float, M: Distance<T>>(make_metric: impl Fn(usize) -> M, sample_count: usize) {
    for seed in get_seed_range() {
        let rng = &mut make_rng(seed);
        let workspace = &mut DynWorkspace::new();
        for (node_count, dim) in SHAPES {
            let sample_count = if dim > 40 { sample_count.max(340) } else { sample_count };
            for scenario in SCENARIOS {
                let Inputs { codebook, values } =
                    generate_inputs::<T>(rng, scenario, node_count, dim, sample_count);
                let grid = make_rect_grid(node_count, 1);
                let som = make_map_with_metric(grid, &codebook, make_metric(dim));
                let k_values = [2, 16, rng.random_range(1..=32), rng.random_range(33..200)]
                    .map(|k| k.min(node_count));
                let context = format!("{node_count} nodes, dim {dim}, {scenario:?}, seed {seed}");
                check_queries(&som, &values, k_values, workspace, &context);
            }
        }
    }
}

/// Compares bulk and single BMU and top-k queries with a sort of all nodes.
fn check_queries<T: Float, M: Distance<T>>(
    som: &DynSom<T, M>,
    values: &[T],
    k_values: [usize; 4],
    workspace: &mut DynWorkspace,
    context: &str,
) {
    let node_count = som.grid().nodes();
    let samples = as_samples(values, som.features());
    let rows: Vec<&[T]> = values.chunks(som.features()).collect();
    let rankings: Vec<_> = rows.iter().map(|sample| oracle::rank_nodes(som, sample)).collect();
    let get_expected_match = |row: usize, rank: usize| {
        let node = rankings[row][rank];
        Match { node, distance: som.metric().between(rows[row], som.node(node)).unwrap() }
    };

    let mut bmus = vec![Match::default(); rows.len()];
    som.best_matches(&samples, &mut bmus, workspace).unwrap();
    for (row, &bmu) in bmus.iter().enumerate() {
        assert_eq!(bmu, get_expected_match(row, 0), "{context}");
    }

    for k in k_values {
        let mut votes = vec![0.0; node_count];
        for ranking in &rankings {
            for (rank, &node) in ranking[..k].iter().enumerate() {
                votes[node] += (k - rank) as f64;
            }
        }
        let votes_per_sample = (k * (k + 1) / 2) as f64;
        let expected: Vec<f64> = votes.iter().map(|votes| votes / votes_per_sample).collect();
        assert!(*som.sdh(&samples, k, workspace).unwrap() == *expected, "k {k}, {context}");
    }

    let mut index = som.index(workspace);
    for (row, &sample) in rows.iter().enumerate().take(40) {
        assert_eq!(som.nearest(sample), Ok(bmus[row]), "{context}");
        assert_eq!(index.nearest(sample), Ok(bmus[row]), "{context}");
        let k = k_values[row % 4];
        let expected = (0..k).map(|rank| get_expected_match(row, rank));
        assert!(index.nearest_units(sample, k).unwrap().eq(expected), "{context}");
        if node_count >= 3 {
            let top_3 = som.nearest_units::<3>(sample).unwrap().map(|unit| unit.node);
            assert_eq!(top_3, rankings[row][..3], "{context}");
        }
    }
}

#[test]
fn euclidean_f32_search_matches_brute_force() {
    check_metric::<f32, _>(|_| Euclidean, 150);
}

#[test]
fn euclidean_f64_search_matches_brute_force() {
    check_metric::<f64, _>(|_| Euclidean, 70);
}

#[test]
fn manhattan_search_matches_brute_force() {
    check_metric::<f32, _>(|_| Manhattan, 70);
}

#[test]
fn chebyshev_search_matches_brute_force() {
    check_metric::<f32, _>(|_| Chebyshev, 70);
}

#[test]
fn cosine_search_matches_brute_force() {
    check_metric::<f32, _>(|_| Cosine, 70);
}

#[test]
fn weighted_euclidean_search_matches_brute_force() {
    let make_metric = |dim: usize| {
        let weights: Vec<f32> = [1.0, 0.0, 9.0, 1e-4, 0.5].into_iter().cycle().take(dim).collect();
        WeightedEuclidean::new(weights).unwrap()
    };
    check_metric::<f32, _>(make_metric, 70);
}

/// The shapes select the tiled layout, per-block bounding boxes, and the PCA-projected codebook.
/// The learning rates are low, so that near-ties persist.
#[test]
fn online_prefilters_find_the_same_bmus_as_a_linear_scan() -> Result<(), Error> {
    let rng = &mut make_rng(0);
    let workspace = &mut DynWorkspace::new();
    for (width, height, dim) in [(41, 15, 2), (37, 34, 5), (14, 13, 49), (19, 18, 260)] {
        for scenario in SCENARIOS {
            for rate in [1e-7, 0.01] {
                let Inputs { codebook, values } =
                    generate_inputs::<f32>(rng, scenario, width * height, dim, 140);
                let samples = as_samples(&values, dim);
                let plan = Online::new(140).radius(1.0).rate(rate).in_order();
                let mut actual = make_map(make_rect_grid(width, height), &codebook);
                let mut expected = actual.clone();
                let result = actual.train_observed(&samples, &plan, .., workspace, |step| {
                    let sample = &values[step.index as usize * dim..][..dim];
                    let bmu = expected.learn(sample, &plan, step.index).unwrap();
                    assert_eq!(step.error_before, f64::from(bmu.distance), "{dim} {scenario:?}");
                    ControlFlow::Continue(())
                });
                let is_too_small = matches!(scenario, Scenario::TinyValues | Scenario::Underflow);
                assert_eq!(result, if is_too_small { Err(Error::TooSmall) } else { Ok(140) });
                assert!(actual == expected, "{dim} {scenario:?}");
            }
        }
    }
    Ok(())
}
