//! Stratified k-fold cross-validation, one fold at a time.
//!
//! A fold is a contiguous range of each class's samples. Shuffling would put adjacent samples of a
//! time series on both sides of the split, and so overestimate the accuracy.

use std::vec::Vec;

use super::assignment::{find_bmu_indices, project_samples};
use super::candidate::Candidate;
use super::optimize;
use super::recipe::Recipe;
use super::subset::Subset;
use super::training_set::TrainingSet;
use crate::base::Error;

const FOLD_COUNT: usize = 5;

/// A fifth of the shortest training run is enough to compare candidates.
const STEP_COUNT_DIVISOR: u64 = 5;

/// In each fold, a large class is subsampled toward this many test samples.
const TEST_SAMPLES_PER_CLASS: usize = 4096;

pub(super) struct Fold<'a> {
    train: Subset<'a>,
    test: Subset<'a>,
}

/// Returns the folds that have both training and test samples.
pub(super) fn split_into_folds(set: &TrainingSet) -> Vec<Fold<'_>> {
    let new_fold = |fold_index: usize| {
        let is_held_out = |position: f64| (position * FOLD_COUNT as f64) as usize == fold_index;
        Fold {
            train: Subset::new(set, |position| !is_held_out(position)),
            test: Subset::new(set, is_held_out),
        }
    };
    let is_usable = |fold: &Fold<'_>| fold.train.sample_count() > 0 && fold.test.sample_count() > 0;
    (0..FOLD_COUNT).map(new_fold).filter(is_usable).collect()
}

impl Fold<'_> {
    /// The total weight of the test samples.
    pub(super) fn weight(&self) -> f64 {
        self.test.class_weight_sums().into_iter().map(f64::from).sum()
    }

    /// Trains `candidate`, and returns the total weight of the test samples that it misclassifies.
    pub(super) fn measure_error(
        &self,
        candidate: Candidate,
        recipe: &Recipe,
    ) -> Result<f64, Error> {
        let step_count = optimize::step_count(recipe, 0) / STEP_COUNT_DIVISOR;
        let prototypes = candidate.fit_prototypes(&self.train, recipe, step_count)?;

        let test_samples = || self.test.subsample(TEST_SAMPLES_PER_CLASS);
        let projected =
            project_samples(&prototypes.projection, test_samples().map(|(sample, _)| sample));
        let bmu_indices = find_bmu_indices(&prototypes, &projected)?;
        let mut error_counts = std::vec![0_usize; self.test.class_count()];
        let mut tested_counts = error_counts.clone();
        for (bmu, (_, class)) in bmu_indices.into_iter().zip(test_samples()) {
            tested_counts[class] += 1;
            if usize::from(prototypes.classes[bmu]) != class {
                error_counts[class] += 1;
            }
        }
        let weigh_errors = |(class, weight): (usize, f32)| {
            f64::from(weight) * error_counts[class] as f64 / tested_counts[class].max(1) as f64
        };
        Ok(self.test.class_weight_sums().into_iter().enumerate().map(weigh_errors).sum())
    }
}
