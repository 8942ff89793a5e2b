//! Training of the nearest-prototype classifier and its linear projection.
//!
//! 1. `training_set` scales, compresses and weights the samples, and `outliers` removes some.
//! 2. `model_selection` cross-validates the grid size, the projection dimension and the method.
//! 3. `init` and `optimize` learn the prototypes and the projection together, or `discriminant`
//!    computes them in closed form.
//! 4. `orthogonalize` rotates the projection, and `reconstruction` fits its approximate inverse.
//! 5. `layout` assigns the prototypes to the nodes of the grid.
//!
//! A model with several classes is not a self-organizing map: until step 5, the grid determines
//! only the number of prototypes. A one-class model has no labels to learn from, so its prototypes
//! are those of a batch SOM on the grid.

mod adam;
mod assignment;
mod candidate;
mod cross_validation;
mod discriminant;
mod init;
mod layout;
mod loss;
mod matrix;
mod method;
mod minibatch;
mod model_selection;
mod optimize;
mod orthogonalize;
mod outliers;
mod race;
mod recipe;
mod reconstruction;
mod search_space;
mod shape;
mod subset;
mod training_set;

use std::collections::BTreeSet;
use std::vec::Vec;

pub use recipe::Recipe;
use subset::Subset;
use training_set::TrainingSet;

use super::float_model::{FloatModel, Limiter};
use crate::base::{Error, Float, StratifiedSampler};
use crate::data::{Flat, Masked, Scaler};

/// The approximate number of training samples that are kept to validate a quantized model.
const VALIDATION_SAMPLE_COUNT: usize = 1000;
/// This many of the first samples of each class are kept too, so that rare classes are covered.
const MIN_VALIDATION_SAMPLES_PER_CLASS: usize = 12;

pub(super) struct TrainedModel {
    pub model: FloatModel,
    /// A row-major subset of the training samples, minus the centers. A missing value is zero.
    pub validation_samples: Vec<f32>,
}

/// Trains on the row-major raw `values`. `missing` has one flag per value, `classes` has one
/// element per sample, and `class_weights` is indexed by class.
///
/// It is not generic, so it is compiled once, in this crate.
pub(super) fn train_model(
    mut values: Vec<f32>,
    missing: Option<&[bool]>,
    feature_count: usize,
    classes: &[u16],
    class_weights: &[f32],
    recipe: &Recipe,
) -> Result<TrainedModel, Error> {
    if classes.is_empty() {
        return Err(Error::NoSamples);
    }
    recipe.validate(feature_count)?;
    let scaler = fit_scaler(&values, missing, feature_count)?;
    // Impute each missing value with its feature's center.
    for (index, &is_missing) in missing.into_iter().flatten().enumerate() {
        if is_missing {
            values[index] = scaler.offsets()[index % feature_count];
        }
    }
    let set = TrainingSet::new(values.clone(), &scaler, classes, class_weights)?;
    let validation_samples = select_validation_rows(&set)
        .into_iter()
        .flat_map(|row| values[row * feature_count..][..feature_count].iter().zip(&set.inputs))
        .map(|(&value, input)| input.center_reading(value.into()))
        .collect();
    drop(values);

    let candidate = model_selection::select_candidate(&set, recipe)?;
    let shape = candidate.shape;
    let all_samples = Subset::new(&set, |_| true);
    let step_count = optimize::step_count(recipe, classes.len());
    let mut prototypes = candidate.fit_prototypes(&all_samples, recipe, step_count)?;

    let mut reconstruction_gains = Vec::new();
    if shape.projection_dim > 0 {
        orthogonalize::orthogonalize_projection(&mut prototypes, feature_count);
        reconstruction_gains = reconstruction::fit_gains(&prototypes, &all_samples)?;
    }
    if set.classes.len() > 1 {
        layout::assign_grid_positions(&mut prototypes, shape.grid);
    }
    // Training identifies a class by its index in `set.classes`. Restore the caller's labels.
    for class in &mut prototypes.classes {
        *class = set.classes[usize::from(*class)].label;
    }

    let model = FloatModel {
        grid: shape.grid,
        inputs: set.inputs,
        limiter: Limiter::Compress,
        prototypes,
        reconstruction_gains,
    };
    Ok(TrainedModel { model, validation_samples })
}

/// [`train_model`] for `f64` values, which it centers before it narrows them.
pub(super) fn train_model_f64(
    values: Vec<f64>,
    missing: Option<&[bool]>,
    feature_count: usize,
    classes: &[u16],
    class_weights: &[f32],
    recipe: &Recipe,
) -> Result<TrainedModel, Error> {
    if classes.is_empty() {
        return Err(Error::NoSamples);
    }
    let scaler = fit_scaler(&values, missing, feature_count)?;
    let mut centered = Vec::with_capacity(values.len());
    for (index, value) in values.into_iter().enumerate() {
        let (sample, feature) = (index / feature_count, index % feature_count);
        let is_missing = missing.is_some_and(|missing| missing[index]);
        if !is_missing && value.abs() > f32::MAX.into() {
            return Err(Error::TooLarge { sample, feature });
        }
        centered.push(((value - scaler.offsets()[feature]) as f32).clamp(f32::MIN, f32::MAX));
    }
    let mut trained =
        train_model(centered, missing, feature_count, classes, class_weights, recipe)?;
    for (input, offset) in trained.model.inputs.iter_mut().zip(scaler.offsets()) {
        input.center += offset;
    }
    Ok(trained)
}

/// Fits a robust scaler to the row-major `values` that are not `missing`.
fn fit_scaler<V: Float>(
    values: &[V],
    missing: Option<&[bool]>,
    feature_count: usize,
) -> Result<Scaler<Vec<V>>, Error> {
    let samples = Flat::new(values, feature_count)?;
    match missing {
        Some(missing) => Scaler::robust(&Masked::new(&samples, missing)?),
        None => Scaler::robust(&samples),
    }
}

/// Returns the indices of a stratified sample of the rows in `set`, and of the first rows of each
/// class.
fn select_validation_rows(set: &TrainingSet) -> BTreeSet<usize> {
    let mut rows: Vec<usize> = set.classes.iter().flat_map(|class| &class.rows).copied().collect();
    rows.sort_unstable();
    let sampler =
        StratifiedSampler::new(0, rows.len(), rows.len().div_ceil(VALIDATION_SAMPLE_COUNT));
    let first_rows = set
        .classes
        .iter()
        .flat_map(|class| class.rows.iter().take(MIN_VALIDATION_SAMPLES_PER_CLASS));
    (0..sampler.count())
        .map(|index| rows[sampler.index_at(index)])
        .chain(first_rows.copied())
        .collect()
}
