//! Validation of a quantized model: it must predict the classes that the `f32` model predicts.
//!
//! If it does not, the error names the cause, which is either a unit that is too coarse or a scalar
//! type that has too few bits. Each validation sample is classified at most three times.
//!
//! The reference is the `f32` model with its centers subtracted beforehand, in `f64`, so a large
//! offset costs it no precision. The same comparison validates the stored `f32` model.

use std::collections::BTreeMap;
use std::vec::Vec;

use crate::base::{Error, ParameterValue};
use crate::classifier::classify::{Classify, borrow_model};
use crate::classifier::dyn_classifier::DynClassifier;
use crate::classifier::float_model::{FloatModel, InputScale};
use crate::classifier::model::ModelRef;
use crate::classifier::prediction::Prediction;
use crate::classifier::projection::reconstruct_prototype;
use crate::data::OUTLIER_Z_SCORE;

/// Samples near a class boundary can change class. These are the tolerated fractions of all
/// samples, and of the samples of any one class.
const MAX_CHANGED_FRACTION: f64 = 0.03;
const MAX_CHANGED_FRACTION_PER_CLASS: f64 = 0.4;
/// The number of changes that are tolerated in addition to each fraction.
const EXTRA_CHANGED_COUNT: f64 = 2.0;

/// A sample whose margin is below this fraction of the median margin is ambiguous, and a change in
/// its class is not counted.
const MIN_MARGIN_RATIO: f32 = 0.05;

/// A validation sample, with the reference model's prediction for it.
struct ReferenceSample {
    readings: Vec<f64>,
    expected: Prediction<f32>,
}

/// Compares `quantized` with `model` on the centered, row-major `samples`. If `samples` is empty,
/// the reconstructed prototypes replace it.
pub(in crate::classifier) fn check_agreement<C: Classify<Readings = [i32]>>(
    model: &FloatModel,
    quantized: &C,
    units: &[f64],
    samples: &[f32],
) -> Result<(), Error> {
    let inputs = &model.inputs;
    let reference_model = DynClassifier::new(model.encode_centered());
    let prototypes = reconstruct_readings(&borrow_model(&reference_model), model);
    check_unit_resolution(&prototypes, inputs, units)?;

    let samples = if samples.is_empty() { &prototypes } else { samples };
    let references = classify_references(&reference_model, inputs, samples);
    let classify_quantized = |readings: &[f64]| {
        let counts = readings.iter().zip(units).map(|(value, unit)| (value / unit).round() as i32);
        quantized.class(&counts.collect::<Vec<_>>()).ok()
    };
    if predictions_agree(&references, &classify_quantized) {
        return Ok(());
    }

    // The units are the cause only if rounding to them also changes the `f32` model's predictions.
    let round = |feature: usize, value: f64| (value / units[feature]).round() * units[feature];
    let classify_rounded = |readings: &[f64]| {
        let center =
            |feature: usize| inputs[feature].center_reading(round(feature, readings[feature]));
        reference_model.class(&(0..inputs.len()).map(center).collect::<Vec<_>>()).ok()
    };
    Error::require(
        !predictions_agree(&references, &classify_rounded),
        "Q",
        ParameterValue::text(core::any::type_name::<C::Weight>()),
        "a weight type with enough precision to reproduce the `f32` model's predictions",
    )?;
    let feature = find_coarsest_feature(&references, inputs, &round);
    Err(Error::Quantization { feature, unit_is: "too coarse" })
}

/// If rounding the readings and the centers to `f32` changes the classes that `model` predicts for
/// the centered, row-major `samples`, returns the feature with the largest rounding error.
pub(in crate::classifier) fn find_unresolved_feature(
    model: &FloatModel,
    samples: &[f32],
) -> Option<usize> {
    let reference_model = DynClassifier::new(model.encode_centered());
    let references = classify_references(&reference_model, &model.inputs, samples);
    let stored_model = DynClassifier::<f32>::new(model.encode());
    let classify_narrowed = |readings: &[f64]| {
        stored_model.class(&readings.iter().map(|&value| value as f32).collect::<Vec<_>>()).ok()
    };
    let round = |_, value: f64| f64::from(value as f32);
    (!predictions_agree(&references, &classify_narrowed))
        .then(|| find_coarsest_feature(&references, &model.inputs, &round))
}

/// Classifies the centered, row-major `samples` with `reference_model`, whose centers are zero.
fn classify_references(
    reference_model: &DynClassifier<f32>,
    inputs: &[InputScale],
    samples: &[f32],
) -> Vec<ReferenceSample> {
    let classify = |sample: &[f32]| {
        let expected = reference_model.classify(sample).ok()?;
        let values = sample.iter().zip(inputs);
        let readings = values.map(|(&value, input)| input.center + f64::from(value)).collect();
        Some(ReferenceSample { readings, expected })
    };
    samples.chunks_exact(inputs.len()).filter_map(classify).collect()
}

/// Returns each prototype as a row of centered readings. `model` is the encoded `float_model`.
fn reconstruct_readings(model: &ModelRef<'_, f32>, float_model: &FloatModel) -> Vec<f32> {
    let FloatModel { inputs, limiter, .. } = float_model;
    let feature_count = inputs.len();
    let mut scaled = std::vec![0.0; feature_count];
    let mut rows = std::vec![0.0; model.header.grid.nodes() * feature_count];
    for (row, readings) in rows.chunks_exact_mut(feature_count).enumerate() {
        reconstruct_prototype(model, row, &mut scaled);
        for ((reading, &value), input) in readings.iter_mut().zip(&scaled).zip(inputs) {
            *reading = limiter.unscale(value, input.gain);
        }
    }
    rows
}

/// Fails if a single count of some feature would be an outlier, although the `prototypes` span
/// more than one deviation of it. Comparing classes cannot detect that in a one-class model.
fn check_unit_resolution(
    prototypes: &[f32],
    inputs: &[InputScale],
    units: &[f64],
) -> Result<(), Error> {
    for (feature, (input, unit)) in inputs.iter().zip(units).enumerate() {
        let gain = f64::from(input.gain).abs();
        let column = prototypes[feature..].iter().step_by(units.len()).copied().map(f64::from);
        let range = column.clone().fold(f64::MIN, f64::max) - column.fold(f64::MAX, f64::min);
        if unit * gain > OUTLIER_Z_SCORE && range * gain > 1.0 {
            return Err(Error::Quantization { feature, unit_is: "too coarse" });
        }
    }
    Ok(())
}

/// Whether `classify` returns the expected classes within the tolerances.
fn predictions_agree(
    references: &[ReferenceSample],
    classify: &dyn Fn(&[f64]) -> Option<u16>,
) -> bool {
    let mut margins: Vec<f32> = references.iter().map(|sample| sample.expected.margin).collect();
    margins.sort_unstable_by(f32::total_cmp);
    let min_margin = margins.get(margins.len() / 2).map_or(0.0, |median| MIN_MARGIN_RATIO * median);

    // A budget is the number of further changes that are tolerated.
    let mut total_budget = EXTRA_CHANGED_COUNT + MAX_CHANGED_FRACTION * references.len() as f64;
    let mut class_budgets = BTreeMap::new();
    for ReferenceSample { readings, expected } in references {
        let has_changed =
            expected.margin >= min_margin && classify(readings) != Some(expected.class);
        let cost = if has_changed { 1.0 } else { 0.0 };
        total_budget -= cost;
        let class_budget = class_budgets.entry(expected.class).or_insert(EXTRA_CHANGED_COUNT);
        *class_budget += MAX_CHANGED_FRACTION_PER_CLASS - cost;
    }
    total_budget >= 0.0 && class_budgets.into_values().all(|budget| budget >= 0.0)
}

/// Returns the feature for which `round(feature, reading)` has the largest total scaled error.
fn find_coarsest_feature(
    references: &[ReferenceSample],
    inputs: &[InputScale],
    round: &dyn Fn(usize, f64) -> f64,
) -> usize {
    let mut total_errors = std::vec![0.0; inputs.len()];
    for sample in references {
        for (feature, &reading) in sample.readings.iter().enumerate() {
            let error = reading - round(feature, reading);
            total_errors[feature] += error.abs() * f64::from(inputs[feature].gain).abs();
        }
    }
    (0..inputs.len()).max_by(|&a, &b| total_errors[a].total_cmp(&total_errors[b])).unwrap_or(0)
}
