//! A subset of the training set, such as a cross-validation fold.

use std::vec::Vec;

use super::training_set::{TrainingClass, TrainingSet};
use crate::base::StratifiedSampler;
use crate::kernel::slices::add_scaled;

pub(super) struct Subset<'a> {
    pub set: &'a TrainingSet,
    /// For each class of `set`, the indices of its selected samples. A list can be empty.
    pub rows_by_class: Vec<Vec<usize>>,
}

impl<'a> Subset<'a> {
    /// Selects the samples for which `predicate` is true. Its argument is the sample's relative
    /// position within its class, in `0.0..1.0`.
    pub(super) fn new(set: &'a TrainingSet, predicate: impl Fn(f64) -> bool) -> Self {
        let select_rows = |class: &TrainingClass| {
            let len = class.rows.len();
            let selected = (0..len).filter(|&index| predicate(index as f64 / len as f64));
            selected.map(|index| class.rows[index]).collect()
        };
        Self { set, rows_by_class: set.classes.iter().map(select_rows).collect() }
    }

    /// The number of classes in the whole set, including those with no selected sample.
    pub(super) fn class_count(&self) -> usize {
        self.rows_by_class.len()
    }

    pub(super) fn sample_count(&self) -> usize {
        self.rows_by_class.iter().map(Vec::len).sum()
    }

    /// The total weight of the selected samples of each class.
    pub(super) fn class_weight_sums(&self) -> Vec<f32> {
        let classes = self.rows_by_class.iter().zip(&self.set.classes);
        classes.map(|(rows, class)| rows.len() as f32 * class.sample_weight).collect()
    }

    /// The mean of each class, row-major. It is zero for a class with no selected sample.
    pub(super) fn compute_class_means(&self) -> Vec<f32> {
        let feature_count = self.set.feature_count();
        let mut means = std::vec![0.0; self.class_count() * feature_count];
        for (mean, rows) in means.chunks_exact_mut(feature_count).zip(&self.rows_by_class) {
            for &row in rows {
                add_scaled(mean, 1.0 / rows.len() as f32, self.set.sample(row));
            }
        }
        means
    }

    /// [`subsample_class`](Self::subsample_class) for every class. It yields each sample with its
    /// class index.
    pub(super) fn subsample(&self, target_count: usize) -> impl Iterator<Item = (&[f32], usize)> {
        (0..self.class_count()).flat_map(move |class| {
            self.subsample_class(class, target_count).map(move |sample| (sample, class))
        })
    }

    /// An evenly spread sample of `class`, of about `target_count` to twice as many samples. If the
    /// class has fewer than twice as many, it yields all of them.
    pub(super) fn subsample_class(
        &self,
        class: usize,
        target_count: usize,
    ) -> impl Iterator<Item = &[f32]> {
        let rows = &self.rows_by_class[class];
        let sampler = StratifiedSampler::new(0, rows.len(), rows.len() / target_count);
        (0..sampler.count()).map(move |index| self.set.sample(rows[sampler.index_at(index)]))
    }
}
