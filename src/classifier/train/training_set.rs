//! The training samples: scaled, compressed, grouped by class, and weighted.

use std::collections::BTreeMap;
use std::vec::Vec;

use super::outliers::remove_uninformative_outliers;
use crate::base::Error;
use crate::classifier::float_model::{InputScale, Limiter};
use crate::data::{Flat, Scaler};
use crate::kernel::LANES;

/// A rare class is weighted up to this fraction of the mean class size.
const MIN_CLASS_SIZE_RATIO: f32 = 0.6;
/// The limit on that weight, because a few samples cannot represent a whole class.
const MAX_BALANCE_WEIGHT: f32 = 20.0;

pub(super) struct TrainingSet {
    /// The scaling of each feature.
    pub inputs: Vec<InputScale>,
    /// The scaled and compressed samples, row-major, followed by `LANES` zeros.
    values: Vec<f32>,
    /// Sorted by label. Training identifies a class by its index in this list.
    pub classes: Vec<TrainingClass>,
}

pub(super) struct TrainingClass {
    /// The caller's number for this class.
    pub label: u16,
    /// The indices of its samples, in ascending order.
    pub rows: Vec<usize>,
    /// The weight that compensates for a rare class. It is at least 1.
    pub balance_weight: f32,
    /// The weight of each sample: `balance_weight` times the caller's normalized class weight.
    pub sample_weight: f32,
}

impl TrainingSet {
    /// `values` holds the raw samples, `labels` has the class of each, and `class_weights` is
    /// indexed by label.
    pub(super) fn new(
        mut values: Vec<f32>,
        scaler: &Scaler<Vec<f32>>,
        labels: &[u16],
        class_weights: &[f32],
    ) -> Result<Self, Error> {
        let samples = Flat::new(&values, scaler.offsets().len())?;
        let mut rows_by_label: BTreeMap<u16, Vec<usize>> = BTreeMap::new();
        for (row, &label) in labels.iter().enumerate() {
            rows_by_label.entry(label).or_default().push(row);
        }
        let mut is_outlier = std::vec![false; labels.len()];
        scaler.far_out(&samples, |row, _| is_outlier[row] = true)?;

        // A one-class model describes normal data. Outliers are dropped, because a prototype on one
        // would hide similar anomalies.
        let is_one_class = rows_by_label.len() == 1;
        if is_one_class && is_outlier.contains(&false) {
            for rows in rows_by_label.values_mut() {
                rows.retain(|&row| !is_outlier[row]);
            }
        }

        let scales = scaler.offsets().iter().zip(scaler.scales());
        let inputs: Vec<InputScale> = scales
            .map(|(&center, scale)| InputScale { center: center.into(), gain: 1.0 / scale })
            .collect();
        for (value, input) in values.iter_mut().zip(inputs.iter().cycle()) {
            *value = Limiter::Compress.scale(input.center_reading((*value).into()), input.gain);
        }
        remove_uninformative_outliers(&mut rows_by_label, &values, inputs.len());

        let classes = weight_classes(rows_by_label, labels.len(), class_weights);
        values.extend([0.0; LANES]);
        Ok(Self { inputs, values, classes })
    }

    pub(super) fn feature_count(&self) -> usize {
        self.inputs.len()
    }

    pub(super) fn sample_count(&self) -> usize {
        (self.values.len() - LANES) / self.feature_count()
    }

    /// The scaled and compressed sample with index `row`.
    pub(super) fn sample(&self, row: usize) -> &[f32] {
        &self.values[row * self.feature_count()..][..self.feature_count()]
    }

    /// [`sample`](Self::sample) as whole vectors. The lanes beyond the last feature are arbitrary.
    #[inline(always)]
    pub(super) fn padded_sample(&self, row: usize) -> &[[f32; LANES]] {
        let vectors = self.values[row * self.feature_count()..].as_chunks().0;
        &vectors[..self.feature_count().div_ceil(LANES)]
    }
}

/// Computes each class's weights. `class_weights` is normalized so that its maximum is 1.
fn weight_classes(
    rows_by_label: BTreeMap<u16, Vec<usize>>,
    sample_count: usize,
    class_weights: &[f32],
) -> Vec<TrainingClass> {
    let min_class_size = MIN_CLASS_SIZE_RATIO * sample_count as f32 / rows_by_label.len() as f32;
    let class_weight = |label: u16| class_weights.get(usize::from(label)).copied().unwrap_or(1.0);
    let max_weight = rows_by_label.keys().map(|&label| class_weight(label)).fold(0.0, f32::max);
    let new_class = |(label, rows): (u16, Vec<usize>)| {
        let balance_weight = (min_class_size / rows.len() as f32).clamp(1.0, MAX_BALANCE_WEIGHT);
        let sample_weight = balance_weight * (class_weight(label) / max_weight).max(f32::EPSILON);
        TrainingClass { label, rows, balance_weight, sample_weight }
    };
    rows_by_label.into_iter().map(new_class).collect()
}
