//! Calibrates a model's anomaly threshold and evaluates it on the test set, for any scalar type.

use anyhow::{Context, Result};
use somkit::Weight;
use somkit::prelude::*;

use super::calibration::{Calibration, Distance};
use super::dataset::Dataset;
use crate::progress::run_with_progress;
use crate::table::print_note;

/// A calibrated, serialized model and its predictions on the test set.
pub struct Evaluation {
    /// `"f32"`, `"i16"` or `"i8"`.
    pub scalar_name: &'static str,
    pub grid: Grid,
    pub model_bytes: Vec<u8>,
    pub fingerprint: u32,
    /// The predicted class of each test row.
    pub predictions: Vec<u16>,
}

impl Evaluation {
    /// Calibrates and evaluates `model`. `select_inputs` returns a dataset's floats or its counts.
    pub fn run<T: Weight<Distance: Distance>>(
        scalar_name: &'static str,
        mut model: DynClassifier<T>,
        select_inputs: fn(&Dataset) -> &[T::Reading],
        test: &Dataset,
        calibration: &Calibration<'_>,
    ) -> Result<Self> {
        let result = run_with_progress(format!("calibrating the {scalar_name} model"), |_| {
            calibration.set_threshold(&mut model, select_inputs)
        });
        if let Err(error) = result {
            print_note(format!("the {scalar_name} model has no anomaly threshold: {error}"));
        }
        let fingerprint = model.fingerprint().context("the trained model has no fingerprint")?;

        let mut predictions = Vec::new();
        for (row, line_number) in test.table.line_numbers.iter().enumerate() {
            let inputs = test.slice_row(select_inputs(test), row);
            let prediction = model
                .classify_masked(inputs, test.slice_row(&test.missing_mask, row))
                .with_context(|| format!("line {line_number} of the test data"))?;
            predictions.push(prediction.class);
        }
        Ok(Self {
            scalar_name,
            grid: model.grid(),
            model_bytes: model.to_bytes(),
            fingerprint,
            predictions,
        })
    }
}
