//! k-nearest-neighbor regression over the nodes of a map that was trained with `--target`.

use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;
use somkit::{Atlas, Distance, Masked, NodeGrid, Samples};

use super::dataset::TrainingSet;
use super::layers;

/// k is chosen so that k occupied nodes hold about this many training rows.
const ROWS_PER_PREDICTION: f64 = 40.0;
const MIN_NEIGHBOR_COUNT: usize = 4;
const MAX_NEIGHBOR_COUNT: usize = 32;

const FOLD_COUNT: usize = 5;

/// The rows are cut into this many runs, which are assigned to the folds in rotation. Runs keep the
/// near duplicates of a time series together, and rotation gives each fold a sorted file's range.
const RUN_COUNT: usize = 50;

/// Per-node sums over the rows whose best matching unit is the node.
pub struct TargetSums {
    pub weights: NodeGrid<f64>,
    pub weighted_targets: NodeGrid<f64>,
}

impl TargetSums {
    /// Sums `targets`, skipping those that are NaN.
    pub fn compute<M: Distance<f64>>(
        map: &ScaledSom<f64, M>,
        samples: &impl Samples<f64>,
        targets: &[f64],
        weights: &[f64],
    ) -> Result<Self, Error> {
        let (targets, weights): (Vec<f64>, Vec<f64>) = targets
            .iter()
            .zip(weights)
            .map(|(&target, &weight)| if target.is_nan() { (0.0, 0.0) } else { (target, weight) })
            .unzip();
        let mut histogram = Histogram::new(map, Voters::Nearest(1))?;
        histogram.add_weighted(map, samples, &weights, Some(&targets), &mut DynWorkspace::new())?;
        Ok(Self { weights: histogram.sdh(), weighted_targets: histogram.projection() })
    }

    pub fn is_empty(&self) -> bool {
        self.weights.iter().all(|&weight| weight == 0.0)
    }

    fn predict<M: Distance<f64>>(
        &self,
        atlas: &Atlas<f64, M>,
        samples: &impl Samples<f64>,
    ) -> Result<Vec<f64>, Error> {
        let hits = &atlas.layers[layers::HITS];
        let row_count: f64 = hits.iter().sum();
        let occupied_node_count = hits.iter().filter(|&&hit_count| hit_count > 0.0).count();
        let neighbor_count =
            (ROWS_PER_PREDICTION * occupied_node_count as f64 / row_count) as usize;
        let neighbor_count = neighbor_count.clamp(MIN_NEIGHBOR_COUNT, MAX_NEIGHBOR_COUNT);

        // Rebuild the histogram with one sample per node, which has the total weight and the mean
        // target of that node's training rows.
        let map = &atlas.map;
        let workspace = &mut DynWorkspace::new();
        let means: Vec<f64> = self
            .weighted_targets
            .iter()
            .zip(self.weights.iter())
            .map(|(sum, &weight)| if weight > 0.0 { sum / weight } else { 0.0 })
            .collect();
        let codebook = Flat::new(map.weights(), map.features())?;
        let mut histogram = Histogram::new(map, Voters::Nearest(1))?;
        histogram.add_weighted(map, &codebook, &self.weights, Some(&means), workspace)?;

        let mut predictions = vec![0.0; samples.count()];
        map.predict(samples, &histogram, neighbor_count, &mut predictions, workspace)?;
        Ok(predictions)
    }
}

/// Predicts the target of each of `samples`. Returns `None` if the map has no target.
pub fn predict_targets<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    samples: &impl Samples<f64>,
) -> Result<Option<Vec<f64>>, Error> {
    let Some(weights) = atlas.layers.get(layers::TARGET_WEIGHT) else { return Ok(None) };
    let Some(sums) = atlas.layers.get(layers::TARGET_SUM) else { return Ok(None) };
    let sums = TargetSums { weights: weights.clone(), weighted_targets: sums.clone() };
    sums.predict(atlas, samples).map(Some)
}

/// Returns the weighted R² of predicting each target without the targets of its fold, or `None` if
/// the targets do not vary. The folds share the map, which was trained without any target.
pub fn cross_validate<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    training_set: &TrainingSet,
    targets: &[f64],
) -> Result<Option<f64>, Error> {
    let TrainingSet { rows, weights, .. } = training_set;
    let target_rows: Vec<usize> =
        (0..targets.len()).filter(|&row| !targets[row].is_nan()).collect();
    if target_rows.iter().all(|&row| targets[row] == targets[target_rows[0]]) {
        return Ok(None);
    }
    let values = Flat::new(&rows.values, rows.feature_count())?;
    let missing_mask = rows.missing_mask();
    let samples = Masked::new(&values, &missing_mask)?;

    let run_count = target_rows.len().min(RUN_COUNT);
    let mut folds = vec![Vec::new(); FOLD_COUNT.min(run_count)];
    for (index, &row) in target_rows.iter().enumerate() {
        folds[index * run_count / target_rows.len() % FOLD_COUNT].push(row);
    }
    let mut residual_sum = 0.0;
    for fold_rows in folds {
        let mut training_targets = targets.to_vec();
        for &row in &fold_rows {
            training_targets[row] = f64::NAN;
        }
        let sums = TargetSums::compute(&atlas.map, &samples, &training_targets, weights)?;
        let held_out = rows.select_rows(&fold_rows);
        let held_out_values = Flat::new(&held_out.values, held_out.feature_count())?;
        let predictions =
            sums.predict(atlas, &Masked::new(&held_out_values, &held_out.missing_mask())?)?;
        for (&row, prediction) in fold_rows.iter().zip(predictions) {
            residual_sum += weights[row] * (targets[row] - prediction).powi(2);
        }
    }

    let compute_weighted_sum = |term: &dyn Fn(f64) -> f64| -> f64 {
        target_rows.iter().map(|&row| weights[row] * term(targets[row])).sum()
    };
    let mean = compute_weighted_sum(&|target| target) / compute_weighted_sum(&|_| 1.0);
    Ok(Some(1.0 - residual_sum / compute_weighted_sum(&|target| (target - mean).powi(2))))
}
