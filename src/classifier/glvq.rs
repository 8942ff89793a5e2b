//! On-device fine-tuning by generalized learning vector quantization, or GLVQ (Sato and Yamada,
//! 1996).
//!
//! A step descends the gradient of `sigmoid(SIGMOID_STEEPNESS * (same - other) / (same + other))`.
//! `same` is the squared distance to the nearest prototype of the sample's class, and `other` is
//! that to the nearest prototype of any other class. The projection does not change. A step takes
//! O(K R) time for `K` prototypes of dimension `R`.

use super::model::ModelRef;
use super::nearest::squared_distance_bounded;
use crate::base::{Error, Float, ParameterValue};
use crate::kernel::slices;

/// A higher value concentrates the updates on the samples near a class boundary.
const SIGMOID_STEEPNESS: f32 = 6.0;

/// The reciprocal of the sigmoid's maximum derivative, which normalizes that derivative to 1.
const DERIVATIVE_SCALE: f32 = 4.0;

/// The update `prototype += step_size * (sample - prototype)` of the prototype in `row`.
#[derive(Clone, Copy)]
pub(super) struct PrototypeUpdate {
    row: usize,
    step_size: f32,
}

#[derive(Clone, Copy)]
struct RowDistance {
    row: usize,
    squared_distance: f32,
}

/// Returns the updates of the nearest prototype of `class`, and of the nearest of any other class,
/// for the projected `sample`. If there is no other class, their step sizes are `rate` and zero.
pub(super) fn compute_updates(
    model: &ModelRef<'_, f32>,
    sample: &[f32],
    class: u16,
    rate: f32,
) -> Result<[PrototypeUpdate; 2], Error> {
    Error::require(
        (0.0..=1.0).contains(&rate),
        "rate",
        ParameterValue::float(rate),
        "from 0 to 1",
    )?;
    let mut same = RowDistance { row: 0, squared_distance: f32::INFINITY };
    let mut other = same;
    for row in 0..model.header.grid.nodes() {
        let nearest = if model.class(row) == class { &mut same } else { &mut other };
        let threshold = nearest.squared_distance;
        if let Some(squared_distance) =
            squared_distance_bounded::<f32>(sample, model.prototype(row), threshold)
            && squared_distance < threshold
        {
            *nearest = RowDistance { row, squared_distance };
        }
    }
    Error::require(
        same.squared_distance.is_finite(),
        "class",
        ParameterValue::integer(class.into()),
        "the class of some node",
    )?;

    let mut attraction = PrototypeUpdate { row: same.row, step_size: rate };
    let mut repulsion = PrototypeUpdate { row: other.row, step_size: 0.0 };
    let sum = same.squared_distance + other.squared_distance;
    if sum.is_normal() {
        let exponent = SIGMOID_STEEPNESS * (other.squared_distance - same.squared_distance) / sum;
        let sigmoid = 1.0 / (1.0 + libm::expf(exponent));
        let factor = rate * DERIVATIVE_SCALE * sigmoid * (1.0 - sigmoid) / sum;
        attraction.step_size = factor * other.squared_distance;
        repulsion.step_size = -factor * same.squared_distance;
    }
    Ok([attraction, repulsion])
}

/// Applies `updates` to the stored `prototypes`. The weights stay within the loader's limit.
pub(super) fn apply_updates(
    updates: [PrototypeUpdate; 2],
    sample: &[f32],
    prototypes: &mut [[u8; 4]],
) {
    for PrototypeUpdate { row, step_size } in updates {
        let prototype = slices::row_mut(prototypes, sample.len(), row);
        for (stored, value) in prototype.iter_mut().zip(sample) {
            let weight = f32::from_le_bytes(*stored);
            let updated = weight + step_size * (value - weight);
            *stored = updated.clamp(-f32::LIMIT, f32::LIMIT).to_le_bytes();
        }
    }
}
