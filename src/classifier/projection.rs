//! The linear projection of a sample, and the reconstruction of a prototype in feature space.
//!
//! For an `R` x `D` projection matrix `P`, a sample `x` projects to `P x`. A prototype `w` is
//! reconstructed as `Pᵀ diag(g) w`, where `g` holds the reconstruction gains. Each takes O(R D).

use bytemuck::Zeroable;

use super::header::RECONSTRUCTION_GAIN_LEN;
use super::limits::MAX_PROJECTION_DIM;
use super::model::ModelRef;
use super::weight::Weight;
use crate::format::read_le;
use crate::kernel::{prevent_const_folding, prevent_unroll, slices};

/// Projects the scaled features in `values`, whose sum is `value_sum`. The components, with
/// `T::BIAS` added, overwrite the start of `values`, and the remainder is unspecified.
#[inline(always)]
pub(super) fn project_in_place<T: Weight>(
    model: &ModelRef<'_, T>,
    values: &mut [T::Reading],
    value_sum: T::Reading,
) {
    T::pack_chunks(values);
    // The stored weights are biased, which adds `BIAS * value_sum` to every dot product.
    let bias_correction = T::sub(T::Reading::zeroed(), T::mul(T::BIAS, value_sum));
    let mut components = [T::Component::zeroed(); MAX_PROJECTION_DIM];
    let mut remaining_rows = model.projection;
    debug_assert!(usize::from(model.header.projection_dim) <= MAX_PROJECTION_DIM);
    let components = components.get_mut(..model.header.projection_dim.into()).unwrap_or_default();
    for component in &mut *components {
        prevent_unroll();
        let Some((row, rest)) = remaining_rows.split_at_checked(values.len()) else { break };
        let dot_product = add_dot_product::<T>(bias_correction, values, row);
        *component = T::to_component(dot_product, model.header.projection_shift);
        remaining_rows = rest;
    }
    for (value, &component) in values.iter_mut().zip(&*components) {
        prevent_unroll();
        *value = T::add(component.into(), T::BIAS);
    }
}

/// Adds the dot product of `values` and the biased `weights` to `sum`. `T::pack_chunks` must have
/// been applied to `values`.
///
/// Without the DSP extension it is not inlined, because the loop needs every register of a small
/// core.
#[cfg_attr(arm_dsp, inline(always))]
#[cfg_attr(not(arm_dsp), inline(never))]
fn add_dot_product<T: Weight>(
    mut sum: T::Reading,
    values: &[T::Reading],
    weights: &[T::Stored],
) -> T::Reading {
    debug_assert_eq!(values.len(), weights.len());
    let Some(weights) = weights.get(..values.len()) else { return sum };
    let (value_chunks, value_remainder) = values.as_chunks();
    let (weight_chunks, weight_remainder) = weights.as_chunks();
    for (values, weights) in value_chunks.iter().zip(weight_chunks) {
        prevent_unroll();
        sum = T::add_four_products(sum, values, weights);
    }
    for (&value, &weight) in value_remainder.iter().zip(weight_remainder) {
        prevent_unroll();
        sum = T::add(sum, T::mul(value, T::load_biased(weight)));
    }
    sum
}

/// Writes the prototype in `row` to `features`, as scaled features with no bias.
#[inline(always)]
pub(super) fn reconstruct_prototype<T: Weight>(
    model: &ModelRef<'_, T>,
    row: usize,
    features: &mut [T::Reading],
) {
    let load_unbiased = |&weight: &T::Stored| T::sub(T::load_biased(weight), T::BIAS);
    let prototype = prevent_const_folding(model.prototype(row)).iter().map(load_unbiased);
    if model.header.projection_dim == 0 {
        for (feature, weight) in features.iter_mut().zip(prototype) {
            *feature = weight;
        }
        return;
    }
    let features = prevent_const_folding(features);
    features.fill(T::Reading::zeroed());
    for (component, weight) in prototype.enumerate() {
        let gain = read_le(model.reconstruction_gains, component * RECONSTRUCTION_GAIN_LEN);
        let coefficient = T::reconstruction_coefficient(weight, gain);
        let direction = slices::row(model.projection, features.len(), component);
        for (sum, element) in features.iter_mut().zip(direction.iter().map(load_unbiased)) {
            prevent_unroll();
            *sum = T::add(*sum, T::mul(coefficient, element));
        }
    }
    for sum in features {
        *sum = T::to_scaled_feature(*sum);
    }
}
