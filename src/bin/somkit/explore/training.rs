//! Trains a batch SOM on a CSV file, and computes its per-node attributes.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;
use somkit::rand_core::SeedableRng;
use somkit::{Atlas, Distance, Masked, NodeGrid, Samples};

use super::cluster_search::find_clusters;
use super::dataset::TrainingSet;
use super::layers;
use super::options::{Initialization, TrainingOptions};
use super::prediction::{TargetSums, cross_validate};
use crate::cli::print_line;
use crate::progress::run_with_progress;

const MAX_NODE_COUNT: usize = 1_000_000;

/// By default, the SDH smoothing is the node count divided by this, up to
/// [`MAX_DEFAULT_SMOOTHING`].
const NODES_PER_SDH_VOTE: usize = 50;
const MAX_DEFAULT_SMOOTHING: usize = 32;

/// Returns an untrained map with a fitted scaler. `periods` is infinite for a linear feature.
pub fn create_map(
    training_set: &TrainingSet,
    periods: &[f64],
    options: &TrainingOptions,
) -> Result<ScaledSom<f64>> {
    let rows = &training_set.resampled_rows;
    let feature_count = rows.feature_count();
    let som = DynSom::new(create_grid(options)?, feature_count)?;
    let values = Flat::new(&rows.values, feature_count)?;
    let missing_mask = rows.missing_mask();
    let samples = Masked::new(&values, &missing_mask)?;
    let scaler = run_with_progress("scaling", |_| {
        if periods.iter().any(|period| period.is_finite()) {
            Scaler::robust_periodic(&samples, periods)
        } else {
            Scaler::robust(&samples)
        }
    })?;
    if !options.no_scale {
        // Compression keeps outliers from dominating the codebook.
        return Ok(ScaledSom::from_compressed_parts(scaler, som)?);
    }
    // A periodic feature keeps its offset, which is the start of its range.
    let offsets = scaler.offsets().iter().zip(periods);
    let offsets = offsets.map(|(&offset, period)| if period.is_finite() { offset } else { 0.0 });
    Ok(ScaledSom::from_parts(Scaler::new(offsets.collect(), vec![1.0; feature_count])?, som)?)
}

/// Trains `map`, and adds the attributes that [`layers`] lists.
pub fn train_atlas<M: Distance<f64>>(
    mut map: ScaledSom<f64, M>,
    training_set: &TrainingSet,
    options: &TrainingOptions,
) -> Result<Atlas<f64, M>> {
    let TrainingSet { rows, weights, targets, resampled_rows, is_resampling_exact } = training_set;
    let grid = map.grid();
    let smoothing = choose_smoothing(options, grid.nodes())?;
    let workspace = &mut DynWorkspace::new();

    let values = Flat::new(&rows.values, map.features())?;
    let missing_mask = rows.missing_mask();
    let samples = Masked::new(&values, &missing_mask)?;
    let resampled_values = Flat::new(&resampled_rows.values, map.features())?;
    let resampled_missing_mask = resampled_rows.missing_mask();
    let resampled = Masked::new(&resampled_values, &resampled_missing_mask)?;

    let weighted_samples = (!is_resampling_exact).then_some((&samples, weights.as_slice()));
    train_som(&mut map, &resampled, weighted_samples, options, workspace)?;
    let mut atlas = Atlas::new(map, &rows.features);
    let Atlas { map, layers: attributes, .. } = &mut atlas;

    let mut histogram = Histogram::new(map, Voters::Nearest(smoothing))?;
    let hits = run_with_progress("estimating the density", |_| {
        histogram.add_weighted(map, &samples, weights, None, workspace)?;
        map.hits(if *is_resampling_exact { &resampled } else { &samples })
    })?;
    attributes.insert(layers::SDH.into(), histogram.sdh());
    attributes.insert(layers::HITS.into(), NodeGrid::from_fn(grid, |node| hits[node] as f64));

    if let Some(criterion) = options.cluster_criterion {
        let clusters = find_clusters(map, &resampled, criterion, workspace)?;
        attributes.insert(layers::CLUSTER.into(), clusters);
    }
    if let Some(targets) = targets {
        let sums = run_with_progress("summing the targets", |_| {
            TargetSums::compute(map, &samples, targets, weights)
        })?;
        ensure!(!sums.is_empty(), "--target has no values");
        attributes.insert(layers::TARGET_WEIGHT.into(), sums.weights);
        attributes.insert(layers::TARGET_SUM.into(), sums.weighted_targets);
        match run_with_progress("cross-validating", |_| {
            cross_validate(&atlas, training_set, targets)
        })? {
            Some(r_squared) => print_line!("held-out R² {r_squared:.4}"),
            None => print_line!("held-out R² is undefined, since the target is constant"),
        }
    }
    Ok(atlas)
}

fn create_grid(options: &TrainingOptions) -> Result<Grid> {
    let (width, height) = options.grid_size;
    let grid = Grid::new(width, height, options.topology.into())
        .map_err(|error| anyhow!("--size: {error}"))?;
    ensure!(
        grid.nodes() <= MAX_NODE_COUNT,
        "--size must have at most {MAX_NODE_COUNT} nodes, but has {}",
        grid.nodes()
    );
    Ok(grid)
}

fn choose_smoothing(options: &TrainingOptions, node_count: usize) -> Result<usize> {
    let default = (node_count / NODES_PER_SDH_VOTE).clamp(1, MAX_DEFAULT_SMOOTHING);
    let smoothing = options.smoothing.unwrap_or(default);
    ensure!(
        (1..=node_count).contains(&smoothing),
        "--smoothing must be from 1 to the node count, {node_count}, but is {smoothing}"
    );
    Ok(smoothing)
}

/// Initializes the codebook from `samples`. Then trains on `weighted_samples`, a pair of samples
/// and their weights, if it is given, and otherwise on `samples`.
fn train_som<M: Distance<f64>, X: Samples<f64>>(
    map: &mut ScaledSom<f64, M>,
    samples: &X,
    weighted_samples: Option<(&X, &[f64])>,
    options: &TrainingOptions,
    workspace: &mut DynWorkspace,
) -> Result<()> {
    let start_time = Instant::now();
    let epochs = options.epochs;
    let plan = Batch::new(epochs);
    run_with_progress("training", |progress| {
        let rng = &mut rand_pcg::Pcg64::seed_from_u64(options.seed);
        match options.initialization {
            Initialization::Pca => map.start_on_axes(samples, workspace)?,
            Initialization::Samples => map.start_from_samples(samples, rng, workspace)?,
            Initialization::Random => map.start_at_random(samples, rng, workspace)?,
        }

        let count_epoch = || {
            progress.inc(1);
            progress.set_message(format!("epoch {}/{epochs}", progress.position()));
        };
        if let Some((samples, weights)) = weighted_samples {
            for step in 0..epochs {
                map.train_weighted(samples, weights, &plan, step..=step, workspace)?;
                count_epoch();
            }
        } else {
            map.train_observed(samples, &plan, .., workspace, |_| {
                count_epoch();
                ControlFlow::Continue(())
            })?;
        }
        Ok::<_, Error>(())
    })?;

    let seconds = start_time.elapsed().as_secs_f64();
    let grid = map.grid();
    print_line!(
        "trained a {}x{} map for {epochs} epochs in {seconds:.3} s",
        grid.width(),
        grid.height()
    );
    Ok(())
}
