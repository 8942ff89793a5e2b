//! Cross-validation of a sequence of candidates, by racing (Maron and Moore, 1993): a candidate is
//! dropped as soon as its remaining folds are unlikely to make it the best.
//!
//! The best candidate has the lowest cost, which is its error rate plus penalties. Most penalties
//! are multiples of the error rate's standard error, so they decide only what the data cannot.

use std::vec::Vec;

use super::candidate::Candidate;
use super::cross_validation::{Fold, split_into_folds};
use super::method::Method;
use super::recipe::Recipe;
use super::training_set::TrainingSet;
use crate::base::{Error, square};

/// A candidate is dropped when it trails by this many standard errors of its remaining folds.
const MAX_DEFICIT_STANDARD_ERRORS: f64 = 2.0;

/// Each doubling of a model's size costs this error rate, plus this many standard errors.
const SIZE_PENALTY: f64 = 0.003;
const SIZE_PENALTY_STANDARD_ERRORS: f64 = 0.25;
/// This is added to each size, so that models far smaller than the inference code cost the same.
const SIZE_OFFSET_BYTES: u64 = 250;

/// A model with no projection cannot ignore a feature that drifts, which costs this error rate.
const NO_PROJECTION_PENALTY: f64 = 0.005;

/// The cost of a method other than the preferred one, in standard errors.
const METHOD_PENALTY_STANDARD_ERRORS: f64 = 1.5;
/// A generative model needs fewer samples than a discriminative one (Ng and Jordan, 2002). So below
/// this many samples per parameter of a linear model, the discriminants are preferred.
const MIN_SAMPLES_PER_PARAMETER: usize = 4;

struct Trial {
    candidate: Candidate,
    /// The contribution of each evaluated fold to the error rate.
    fold_errors: Vec<f64>,
}

impl Trial {
    fn error_rate(&self) -> f64 {
        self.fold_errors.iter().sum()
    }
}

pub(super) struct Race<'a> {
    set: &'a TrainingSet,
    recipe: &'a Recipe,
    folds: Vec<Fold<'a>>,
    total_weight: f64,
    evaluated: Vec<Candidate>,
    /// The trials that completed every fold.
    trials: Vec<Trial>,
    /// The standard error of the lowest error rate in `trials`.
    standard_error: f64,
}

impl<'a> Race<'a> {
    pub(super) fn new(set: &'a TrainingSet, recipe: &'a Recipe) -> Self {
        let folds = split_into_folds(set);
        Self {
            set,
            recipe,
            total_weight: folds.iter().map(Fold::weight).sum(),
            folds,
            evaluated: Vec::new(),
            trials: Vec::new(),
            standard_error: 0.0,
        }
    }

    /// At least one candidate must have been evaluated.
    pub(super) fn best(&self) -> Candidate {
        self.find_best_trial().expect("the first candidate completes every fold").candidate
    }

    /// Cross-validates `candidate`, unless that has been done, and returns whether it is the best.
    pub(super) fn evaluate_candidate(&mut self, candidate: Candidate) -> Result<bool, Error> {
        if self.evaluated.contains(&candidate) {
            return Ok(self.best() == candidate);
        }
        self.evaluated.push(candidate);
        let mut trial = Trial { candidate, fold_errors: Vec::new() };
        for fold in &self.folds {
            if self.should_drop(&trial) {
                return Ok(false);
            }
            trial.fold_errors.push(fold.measure_error(candidate, self.recipe)? / self.total_weight);
        }
        if self.trials.iter().all(|other| trial.error_rate() < other.error_rate()) {
            self.standard_error = self.estimate_standard_error(&trial);
        }
        self.trials.push(trial);
        Ok(self.best() == candidate)
    }

    /// Ties go to the earlier trial.
    fn find_best_trial(&self) -> Option<&Trial> {
        self.trials.iter().min_by(|a, b| self.compute_cost(a).total_cmp(&self.compute_cost(b)))
    }

    fn should_drop(&self, trial: &Trial) -> bool {
        let Some(best) = self.find_best_trial() else { return false };
        // Assume that the candidate equals the best on the remaining folds.
        let remaining_errors = &best.fold_errors[trial.fold_errors.len()..];
        let expected_cost = self.compute_cost(trial) + remaining_errors.iter().sum::<f64>();
        let deficit = expected_cost - self.compute_cost(best);

        let remaining_fraction = remaining_errors.len() as f64 / self.folds.len() as f64;
        let standard_error = self.standard_error * remaining_fraction.sqrt();
        !trial.fold_errors.is_empty() && deficit > MAX_DEFICIT_STANDARD_ERRORS * standard_error
    }

    /// The binomial standard error, or that between the folds if it is larger. It is larger if the
    /// samples are not independent, as when they come from a few subjects.
    fn estimate_standard_error(&self, trial: &Trial) -> f64 {
        let sample_count = self.set.sample_count() as f64;
        let error_rate = trial.error_rate();
        // Even with no errors, the rate is uncertain by about one sample.
        let sample_variance = (error_rate * (1.0 - error_rate)).max(1.0 / sample_count);

        let mut sum_of_squares = 0.0;
        for (error, fold) in trial.fold_errors.iter().zip(&self.folds) {
            sum_of_squares += square(error - error_rate * fold.weight() / self.total_weight);
        }
        let fold_count = self.folds.len() as f64;
        let between_fold_variance = sum_of_squares * fold_count / (fold_count - 1.0).max(1.0);
        between_fold_variance.max(sample_variance / sample_count).sqrt()
    }

    fn compute_cost(&self, trial: &Trial) -> f64 {
        let Candidate { shape, method } = trial.candidate;
        let log_size = libm::log2((shape.file_len(self.set) + SIZE_OFFSET_BYTES) as f64);
        let size_penalty = SIZE_PENALTY + SIZE_PENALTY_STANDARD_ERRORS * self.standard_error;
        let mut cost = trial.error_rate() + size_penalty * log_size;
        if shape.projection_dim == 0 {
            cost += NO_PROJECTION_PENALTY;
        }
        if !self.is_preferred(method) {
            cost += METHOD_PENALTY_STANDARD_ERRORS * self.standard_error;
        }
        cost
    }

    fn is_preferred(&self, method: Method) -> bool {
        let parameter_count = self.set.feature_count() * (self.set.classes.len() - 1);
        if self.set.sample_count() < MIN_SAMPLES_PER_PARAMETER * parameter_count {
            matches!(method, Method::Discriminant { .. })
        } else {
            method == Method::DEFAULT
        }
    }
}
