//! The smoothed data histogram (SDH), prediction from it, and the P-matrix and U*-matrix.

use somkit::analysis::votes::{ByRank, Equal, InverseDistance, InverseRank};
use somkit::analysis::{Histogram, Voters, Votes};
use somkit::prelude::*;

use crate::oracle;
use crate::support::*;

/// Compares histograms that use `weighting` with a direct computation from `compute_weight`, whose
/// arguments are a node's rank, the number of voting nodes, and the node's distance.
fn check_weighting(
    weighting: impl Votes + Copy,
    compute_weight: fn(usize, usize, f64) -> f64,
) -> Result<(), Error> {
    let som = make_map(make_rect_grid(6, 5), &sample_uniform::<f64>(&mut make_rng(0), 90));
    let workspace = &mut DynWorkspace::new();
    let values = sample_uniform::<f64>(&mut make_rng(1), 300);
    let targets = sample_uniform::<f64>(&mut make_rng(2), 100);
    for voters in [
        Voters::Nearest(1),
        Voters::Nearest(7),
        Voters::Nearest(30),
        Voters::Within(0.4),
        Voters::Within(f64::INFINITY),
    ] {
        let mut expected_sdh = vec![0.0; 30];
        let mut expected_projection = vec![0.0; 30];
        let mut expected_count = 0;
        for (sample, target) in values.chunks(3).zip(&targets) {
            let compute_distance = |node| oracle::compute_distance(sample, som.node(node));
            let mut nodes = oracle::rank_nodes(&som, sample);
            match voters {
                Voters::Nearest(k) => nodes.truncate(k),
                Voters::Within(radius) => nodes.retain(|&node| compute_distance(node) <= radius),
            }
            if !nodes.is_empty() {
                expected_count += 1;
            }
            let weights: Vec<f64> = nodes
                .iter()
                .enumerate()
                .map(|(rank, &node)| compute_weight(rank, nodes.len(), compute_distance(node)))
                .collect();
            let total_weight: f64 = weights.iter().sum();
            for (node, weight) in nodes.into_iter().zip(weights) {
                expected_sdh[node] += weight / total_weight;
                expected_projection[node] += target * weight / total_weight;
            }
        }

        let make_histogram = || Histogram::with_weighting(&som, voters, weighting);
        let mut bulk = make_histogram()?;
        bulk.add(&som, &as_samples(&values, 3), Some(&targets), workspace)?;
        assert_close(&bulk.sdh(), &expected_sdh, 1e-11, voters);
        assert_close(&bulk.projection(), &expected_projection, 1e-11, voters);
        assert_close(&[bulk.sdh().iter().sum()], &[expected_count as f64], 1e-10, voters);
        assert_eq!(bulk.counted(), expected_count);
        assert_eq!(bulk.left_out(), 100 - expected_count);
        for (node, mean) in bulk.smoothed_mean(&som).iter().enumerate() {
            let votes = expected_sdh[node];
            match mean {
                Some(mean) => assert!((mean - expected_projection[node] / votes).abs() < 1e-9),
                None => assert_eq!(votes, 0.0),
            }
        }

        let mut chunked = make_histogram()?;
        for (values, targets) in values.chunks(3 * 23).zip(targets.chunks(23)) {
            chunked.add(&som, &as_samples(values, 3), Some(targets), workspace)?;
        }
        let mut per_sample = make_histogram()?;
        for (sample, &target) in values.chunks(3).zip(&targets) {
            per_sample.add_ranked(&som.nearest_units::<30>(sample)?, target)?;
        }
        for incremental in [chunked, per_sample] {
            assert_eq!(incremental.sdh(), bulk.sdh());
            assert_eq!(incremental.projection(), bulk.projection());
        }
    }
    Ok(())
}

#[test]
fn every_weighting_matches_its_definition_in_bulk_and_incrementally() -> Result<(), Error> {
    check_weighting(ByRank, |rank, k, _| (k - rank) as f64)?;
    check_weighting(Equal, |_, _, _| 1.0)?;
    check_weighting(InverseRank, |rank, _, _| 1.0 / (rank + 1) as f64)?;
    check_weighting(InverseDistance, |_, _, distance| 1.0 / distance)
}

#[test]
fn nodes_at_distance_zero_split_an_inverse_distance_vote() -> Result<(), Error> {
    let som = make_map(make_rect_grid(3, 1), &[1.0_f64, 2.0, 1.0]);
    let mut histogram = Histogram::with_weighting(&som, Voters::Nearest(3), InverseDistance)?;
    histogram.add(&som, &[[1.0]], None, &mut DynWorkspace::new())?;
    assert_eq!(*histogram.sdh(), [0.5, 0.0, 0.5]);
    Ok(())
}

#[test]
fn invalid_chunk_leaves_the_histogram_unchanged() -> Result<(), Error> {
    let som = make_map(make_rect_grid(3, 1), &[1.0_f64, 2.0, 3.0]);
    let mut histogram = Histogram::new(&som, Voters::Nearest(2))?;
    let original = histogram.clone();
    let mut samples = [[1.0]; 50];
    let result = histogram.add(&som, &samples, Some(&[f64::NAN; 50]), &mut DynWorkspace::new());
    assert_parameter_error(result, "values");
    assert_parameter_error(histogram.add_ranked(&som.nearest_units::<1>(&[1.0])?, 0.0), "ranked");
    samples[49] = [f64::NAN];
    assert_eq!(
        histogram.add(&som, &samples, None, &mut DynWorkspace::new()),
        Err(Error::NonFinite { sample: 49, feature: 0 })
    );
    assert_eq!(histogram, original);
    Ok(())
}

#[test]
fn sdh_sweep_equals_separate_sdhs_and_top_1_equals_the_hit_counts() -> Result<(), Error> {
    let som = make_map(make_rect_grid(9, 8), &sample_uniform::<f32>(&mut make_rng(3), 720));
    let values = sample_uniform::<f32>(&mut make_rng(4), 2000);
    let samples = as_samples(&values, 10);
    let workspace = &mut DynWorkspace::new();
    let sweep = som.sdh_sweep(&samples, [5, 1, 72], workspace)?;
    assert_eq!(sweep, [5, 1, 72].map(|k| som.sdh(&samples, k, workspace).unwrap()));
    let hits = som.hits(&samples, workspace)?;
    assert!(sweep[1].iter().copied().eq(hits.iter().map(|&count| count as f64)));
    Ok(())
}

#[test]
fn every_row_gets_a_prediction() -> Result<(), Error> {
    let rng = &mut make_rng(1);
    let workspace = &mut DynWorkspace::new();
    let mut rows: Vec<[f64; 3]> =
        (0..700).map(|_| std::array::from_fn(|_| sample_normal(rng))).collect();
    let targets: Vec<f64> = rows.iter().map(|[a, b, _]| 3.0 * a - b).collect();
    // The last test row is an outlier with no target.
    rows.push([1e6; 3]);
    let (train_rows, test_rows) = rows.split_at(500);
    let (train_targets, test_targets) = targets.split_at(500);

    let map = ScaledSom::fit_with(train_rows, make_rect_grid(30, 30), &Batch::default())?;
    let empty = Histogram::new(&map, Voters::Nearest(1))?;
    let mut histogram = empty.clone();
    histogram.add(&map, train_rows, Some(train_targets), workspace)?;
    let mut predictions = [0.0; 201];
    map.predict(test_rows, &histogram, 6, &mut predictions, workspace)?;

    let residuals = predictions.iter().zip(test_targets).map(|(actual, target)| actual - target);
    let mean_squared_error = residuals.map(|residual| residual.powi(2)).sum::<f64>() / 200.0;
    // The variance of the targets is 10.
    assert!(mean_squared_error < 0.07 * 10.0, "{mean_squared_error}");
    assert!(predictions[200].abs() < 15.0);

    let result = map.predict(test_rows, &histogram, 33, &mut predictions, workspace);
    assert_parameter_error(result, "s");
    let result = map.predict(test_rows, &empty, 1, &mut predictions, workspace);
    assert_parameter_error(result, "histogram");
    Ok(())
}

#[test]
fn p_matrix_and_u_star_matrix_match_their_definitions() -> Result<(), Error> {
    let som = make_map(make_rect_grid(5, 4), &sample_uniform::<f64>(&mut make_rng(5), 40));
    let values = sample_uniform::<f64>(&mut make_rng(6), 600);
    let samples = as_samples(&values, 2);
    let workspace = &mut DynWorkspace::new();

    let radius = som.pareto_radius(&samples, workspace)?;
    let count_within_radius = |center: &[f64]| {
        let distances = values.chunks(2).map(|sample| oracle::compute_distance(sample, center));
        distances.filter(|&distance| distance <= radius).count() as u64
    };
    let pair_count: u64 = values.chunks(2).map(count_within_radius).sum();
    let pair_fraction = pair_count as f64 / (300.0 * 300.0);
    assert!((0.16..0.24).contains(&pair_fraction), "{pair_fraction}");

    let p_matrix = som.p_matrix(&samples, radius, workspace)?;
    assert!(p_matrix.iter().copied().eq(som.weights().chunks(2).map(count_within_radius)));

    let mean = p_matrix.iter().sum::<u64>() as f64 / 20.0;
    let max = *p_matrix.iter().max().unwrap() as f64;
    let expected: Vec<f64> = som
        .u_matrix()
        .iter()
        .zip(p_matrix.iter())
        .map(|(height, &density)| height * ((density as f64 - mean) / (mean - max) + 1.0))
        .collect();
    assert_close(&som.u_star_matrix(&p_matrix)?, &expected, 1e-12, ());
    assert_eq!(som.u_star_matrix(&vec![7; 20])?, som.u_matrix());
    Ok(())
}
