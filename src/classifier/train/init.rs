//! The initial projection and prototypes.
//!
//! The projection is a PCA that emphasizes the between-class variance, computed by subspace
//! iteration on a fixed number of minibatches. The prototypes of each class are a one-dimensional
//! batch SOM of a subsample, whose radius shrinks until it is k-means. So the cost does not depend
//! on the sample count, apart from one pass for the class means. A one-class model instead gets a
//! batch SOM of all samples, on the model's own grid.

use core::ops::ControlFlow;
use std::collections::BinaryHeap;
use std::vec::Vec;

use super::assignment::project_samples;
use super::matrix::{BATCH_SIZE, MatrixStrides, matmul, matmul_transposed};
use super::minibatch::MiniBatch;
use super::shape::ModelShape;
use super::subset::Subset;
use crate::base::{Error, Grid, Topology};
use crate::classifier::prototypes::Prototypes;
use crate::data::Flat;
use crate::kernel::slices::add_scaled;
use crate::kernel::subspace::iterate_subspace;
use crate::map::{DynSom, DynWorkspace, Map};
use crate::train::Batch;
use crate::train::schedule::Geometric;

/// Before the PCA, this multiple of its class mean is added to each sample.
const CLASS_MEAN_EMPHASIS: f32 = 2.0;

/// The number of subspace iterations, and of minibatches in each.
const PCA_ITERATION_COUNT: usize = 8;
const BATCHES_PER_ITERATION: usize = 8;

/// The subsample size and the step count for the SOM of one class.
const SAMPLES_PER_PROTOTYPE: usize = 20;
const SOM_STEP_COUNT: u64 = 8;
/// At this radius, neighbors have almost no weight, so a batch step is a k-means step.
const FINAL_RADIUS: f64 = 0.3;

pub(super) fn init_prototypes(
    subset: &Subset<'_>,
    batch: &mut MiniBatch<'_>,
    shape: ModelShape,
) -> Result<Prototypes, Error> {
    let projection = init_projection(subset, batch, shape.projection_dim)?;
    let dim =
        if shape.projection_dim == 0 { subset.set.feature_count() } else { shape.projection_dim };
    let is_one_class = subset.class_count() == 1;
    let mut prototypes = Prototypes { projection, ..Prototypes::default() };
    let workspace = &mut DynWorkspace::new();

    let counts = allocate_prototypes(&subset.class_weight_sums(), shape.grid.nodes());
    for (class, count) in counts.into_iter().enumerate() {
        if count == 0 {
            continue;
        }
        let target_count = if is_one_class { usize::MAX } else { count * SAMPLES_PER_PROTOTYPE };
        let samples = subset.subsample_class(class, target_count);
        let projected = project_samples(&prototypes.projection, samples);
        let projected = Flat::new(&projected, dim)?;

        let grid = if is_one_class { shape.grid } else { Grid::new(count, 1, Topology::Rect)? };
        let mut som = DynSom::new(grid, dim)?;
        if is_one_class {
            som.fit(&projected, &Batch::default(), workspace)?;
        } else {
            let start = (count as f64 / 4.0).max(FINAL_RADIUS);
            let radius = Geometric { start, end: FINAL_RADIUS };
            som.fit(&projected, &Batch::new(SOM_STEP_COUNT).radius(radius), workspace)?;
        }
        prototypes.weights.extend(som.weights());
        prototypes.classes.extend(core::iter::repeat_n(class as u16, count));
    }
    Ok(prototypes)
}

/// A class's priority for the next prototype. Ties go to the higher class index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ClassPriority {
    /// The bits of a non-negative float, which order as its value does.
    quotient_bits: u32,
    class: usize,
}

/// Returns the number of prototypes for each class, which sum to `total_count`.
///
/// Each class with a nonzero weight gets one. The Sainte-Laguë method apportions the rest, in
/// proportion to the square roots of `class_weights`.
pub(super) fn allocate_prototypes(class_weights: &[f32], total_count: usize) -> Vec<usize> {
    let mut counts: Vec<usize> =
        class_weights.iter().map(|&weight| if weight > 0.0 { 1 } else { 0 }).collect();
    let priority = |class: usize, count: usize| {
        let quotient = class_weights[class].sqrt() / (count as f32 + 0.5);
        ClassPriority { quotient_bits: quotient.to_bits(), class }
    };
    let mut queue: BinaryHeap<_> = (0..counts.len()).map(|class| priority(class, 1)).collect();
    for _ in counts.iter().sum()..total_count {
        let Some(ClassPriority { class, .. }) = queue.pop() else { break };
        counts[class] += 1;
        queue.push(priority(class, counts[class]));
    }
    counts
}

/// Returns the `projection_dim` leading principal directions as rows.
fn init_projection(
    subset: &Subset<'_>,
    batch: &mut MiniBatch<'_>,
    projection_dim: usize,
) -> Result<Vec<f32>, Error> {
    if projection_dim == 0 {
        return Ok(Vec::new());
    }
    let feature_count = subset.set.feature_count();
    let class_means = subset.compute_class_means();
    let len = projection_dim * feature_count;
    let mut basis: Vec<f32> = (0..len).map(|_| batch.sample_normal()).collect();
    let mut product = std::vec![0.0; len];
    let mut batch_product = std::vec![0.0; len];
    let mut projected = std::vec![[0.0; BATCH_SIZE]; projection_dim];
    // Multiplies the basis by the scatter matrix `Xᵀ X` of new minibatches, without forming it.
    let multiply = |basis: &[f32], product: &mut [f32]| {
        for _ in 0..BATCHES_PER_ITERATION {
            batch.resample();
            for (feature, column) in batch.features.iter_mut().enumerate() {
                for (value, class) in column.iter_mut().zip(batch.classes) {
                    let class_mean = class_means[class as usize * feature_count + feature];
                    *value += CLASS_MEAN_EMPHASIS * class_mean;
                }
            }
            matmul(&mut projected, basis, MatrixStrides::row_major(feature_count), &batch.features);
            matmul_transposed(&mut batch_product, &projected, &batch.features);
            add_scaled(product, 1.0, &batch_product);
        }
        Ok::<_, Error>(ControlFlow::Continue(()))
    };
    iterate_subspace(&mut basis, &mut product, feature_count, PCA_ITERATION_COUNT, multiply)?;
    Ok(basis)
}
