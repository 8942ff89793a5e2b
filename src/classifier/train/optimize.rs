//! Joint optimization of the prototypes and the projection.
//!
//! It minimizes the soft nearest-prototype loss in `loss` by minibatch AdamW, with a linearly
//! decaying learning rate. For `D` features, `R` components and `K` prototypes, a step takes
//! O(`BATCH_SIZE` R (D + K)) time, or O(`BATCH_SIZE` D K) with no projection.

use std::vec::Vec;

use super::adam::AdamW;
use super::init::init_prototypes;
use super::loss::compute_logit_gradients;
use super::matrix::{BATCH_SIZE, MatrixStrides, matmul, matmul_transposed, sum_column};
use super::method::Noise;
use super::minibatch::MiniBatch;
use super::recipe::Recipe;
use super::shape::ModelShape;
use super::subset::Subset;
use crate::base::Error;
use crate::classifier::prototypes::Prototypes;

/// The inverse temperature of the softmax, before it is divided by the square root of the
/// prototypes' dimension.
const INVERSE_TEMPERATURE: f32 = 4.0;
/// The same with a projection. It is then only an initial value, because the learned magnitude of
/// the projection scales the distances.
const PROJECTED_INVERSE_TEMPERATURE: f32 = 1.0;
/// The inverse temperature is at least this value divided by the residual variance of the initial
/// prototypes. Otherwise the softmax could not resolve the prototypes of a dense map.
const RESIDUAL_INVERSE_TEMPERATURE: f32 = 0.5;
/// The number of minibatches that estimate the residual variance, and the lower bound on it.
const VARIANCE_BATCH_COUNT: usize = 4;
const MIN_RESIDUAL_VARIANCE: f32 = 1e-3;

/// The weight decay of the projection, relative to the learning rate. The prototypes have none,
/// since it would pull those of a distant class away from its samples.
const PROJECTION_WEIGHT_DECAY: f32 = 0.08;
/// With no projection, the prototypes decay toward their initial values at this relative rate. That
/// keeps them among their samples, so that they depend less on any one feature.
const PROTOTYPE_ANCHOR_RATE: f32 = 0.03;

/// The limits on the number of samples that an epoch draws.
const MIN_EPOCH_LEN: usize = 4096;
const MAX_EPOCH_LEN: usize = 16_384;

/// The number of minibatches in a full training run on `sample_count` samples.
pub(super) fn step_count(recipe: &Recipe, sample_count: usize) -> u64 {
    let steps_per_epoch = sample_count.clamp(MIN_EPOCH_LEN, MAX_EPOCH_LEN) / BATCH_SIZE;
    u64::from(recipe.tuning_passes) * steps_per_epoch as u64
}

/// Initializes a model of `shape`, and optimizes it for `step_count` minibatches of `subset`.
pub(super) fn optimize_prototypes(
    subset: &Subset<'_>,
    shape: ModelShape,
    noise: Noise,
    recipe: &Recipe,
    step_count: u64,
) -> Result<Prototypes, Error> {
    let mut batch = MiniBatch::new(subset, noise, recipe.seed);
    let mut prototypes = init_prototypes(subset, &mut batch, shape)?;
    // With one class, the loss is constant.
    if subset.class_count() == 1 {
        return Ok(prototypes);
    }
    let dim = prototypes.dim();
    let variance = estimate_residual_variance(&prototypes, &mut batch);
    let Prototypes { projection, weights, classes } = &mut prototypes;
    let projection_strides = MatrixStrides::row_major(batch.features.len());
    let prototype_strides = MatrixStrides::row_major(dim);
    let has_projection = shape.projection_dim > 0;
    let base_inverse_temperature =
        if has_projection { PROJECTED_INVERSE_TEMPERATURE } else { INVERSE_TEMPERATURE };
    let min_inverse_temperature = base_inverse_temperature / (dim as f32).sqrt();
    let inverse_temperature = min_inverse_temperature.max(RESIDUAL_INVERSE_TEMPERATURE / variance);
    // The step size is proportional to the width of the softmax kernel.
    let initial_rate = (min_inverse_temperature / inverse_temperature).sqrt() * recipe.tuning_rate;

    // With no projection, its optimizer and buffers are empty, and operations on them do nothing.
    let mut prototype_optimizer = AdamW::new(weights.len());
    let mut projection_optimizer = AdamW::new(projection.len());
    let mut projected = std::vec![[0.0; BATCH_SIZE]; shape.projection_dim];
    let mut projected_gradients = std::vec![[0.0; BATCH_SIZE]; shape.projection_dim];
    let mut scores = std::vec![[0.0; BATCH_SIZE]; classes.len()];

    let initial_weights = if has_projection { Vec::new() } else { weights.clone() };
    for step in 0..step_count {
        let learning_rate = initial_rate * (1.0 - step as f32 / step_count as f32);
        batch.resample();

        // The forward pass.
        matmul(&mut projected, projection, projection_strides, &batch.features);
        let samples = if has_projection { &projected } else { &batch.features };
        matmul(&mut scores, weights, prototype_strides, samples);
        compute_logit_gradients(&mut scores, weights, classes, &batch.classes, inverse_temperature);
        let logit_gradients = &scores;

        // The backward pass. The logit of prototype `w` for sample `x` is proportional to
        // `w · x - |w|² / 2`. Its gradient is `x - w` with respect to `w`, and `w` with respect to
        // `x`.
        matmul_transposed(&mut prototype_optimizer.gradient, logit_gradients, samples);
        let gradients = prototype_optimizer.gradient.chunks_exact_mut(dim);
        for ((gradient, prototype), logit_gradient) in
            gradients.zip(weights.chunks_exact(dim)).zip(logit_gradients)
        {
            let logit_gradient_sum = sum_column(logit_gradient);
            for (gradient, weight) in gradient.iter_mut().zip(prototype) {
                *gradient -= logit_gradient_sum * weight;
            }
        }
        matmul(&mut projected_gradients, weights, prototype_strides.transposed(), logit_gradients);
        matmul_transposed(
            &mut projection_optimizer.gradient,
            &projected_gradients,
            &batch.features,
        );

        let projection_rate = learning_rate * recipe.relevance_rate;
        projection_optimizer.update_weights(projection, projection_rate, PROJECTION_WEIGHT_DECAY);
        prototype_optimizer.update_weights(weights, learning_rate, 0.0);
        for (weight, initial_weight) in weights.iter_mut().zip(&initial_weights) {
            *weight += learning_rate * PROTOTYPE_ANCHOR_RATE * (initial_weight - *weight);
        }
    }
    Ok(prototypes)
}

/// Returns the mean squared difference, per component, between a noisy sample and the nearest
/// prototype of its class.
fn estimate_residual_variance(prototypes: &Prototypes, batch: &mut MiniBatch<'_>) -> f32 {
    let dim = prototypes.dim();
    let strides = MatrixStrides::row_major(batch.features.len());
    let mut projected = std::vec![[0.0; BATCH_SIZE]; dim];
    let mut sum = 0.0;
    for _ in 0..VARIANCE_BATCH_COUNT {
        batch.resample();
        if prototypes.projection.is_empty() {
            projected.copy_from_slice(&batch.features);
        } else {
            matmul(&mut projected, &prototypes.projection, strides, &batch.features);
        }
        for (lane, &sample_class) in batch.classes.iter().enumerate() {
            let squared_distance = |prototype: &[f32]| -> f32 {
                let differences = prototype.iter().zip(&projected).map(|(w, x)| w - x[lane]);
                differences.map(|difference| difference * difference).sum()
            };
            sum += (prototypes.weights.chunks_exact(dim).zip(&prototypes.classes))
                .filter(|&(_, &class)| u32::from(class) == sample_class)
                .map(|(prototype, _)| squared_distance(prototype))
                .fold(f32::MAX, f32::min);
        }
    }
    (sum / (VARIANCE_BATCH_COUNT * BATCH_SIZE * dim) as f32).max(MIN_RESIDUAL_VARIANCE)
}
