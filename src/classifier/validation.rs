//! Validation of the values in a stored model.
//!
//! A valid model lists every reading and every node exactly once, and inference on it can neither
//! overflow nor produce NaN. Inference relies on this, and does not check again.

use super::header::ModelHeader;
use super::integer::weight_bias;
use super::limits::{MAX_FLOAT_FACTOR, SAMPLE_RANGE_RATIO, max_projection_weight};
use super::table_checks::{floats_are_within, integers_are_within, keys_are_permutation};
use super::weight::Weight;
use crate::base::Float;

/// `tables` must have the length that `header` gives.
pub(super) const fn values_are_valid<T: Weight>(header: &ModelHeader, tables: &[u8]) -> bool {
    let version = header.version;
    let tables = header.split_tables::<T>(tables);
    // The first half of a label is its node index.
    let label_len = header.label_len as usize;
    let mut is_valid =
        keys_are_permutation(tables.labels, label_len, label_len / 2, header.grid.nodes())
            && version.uses_each_reading_once(tables.inputs, header.feature_count);

    let max_weight = header.max_prototype_weight::<T>();
    let max_scaled = SAMPLE_RANGE_RATIO * max_weight;
    let mut inputs = tables.inputs;
    while let Some((input, rest)) = inputs.split_at_checked(version.input_len()) {
        is_valid &= if T::IS_FLOAT {
            floats_are_within(version.float_scale_bytes(input), f32::MAX)
        } else {
            version.is_valid_integer_input(input, max_scaled)
        };
        inputs = rest;
    }

    if T::IS_FLOAT {
        // Non-negative floats order as their bits do. Negative floats and NaN are above infinity.
        let max_clip_limit =
            if header.projection_dim == 0 { f32::INFINITY } else { MAX_FLOAT_FACTOR };
        is_valid
            && header.threshold_bits < f32::INFINITY.to_bits()
            && header.clip_limit_bits <= max_clip_limit.to_bits()
            && floats_are_within(tables.reconstruction_gains, MAX_FLOAT_FACTOR)
            && floats_are_within(tables.projection, MAX_FLOAT_FACTOR)
            && floats_are_within(tables.prototypes, f32::LIMIT)
    } else {
        is_valid
            && version.are_valid_integer_fields(header.versioned_fields(), max_scaled)
            && integers_are_within::<T>(
                tables.projection,
                weight_bias::<T>(),
                max_projection_weight::<T>(header.feature_count, header.clip_limit_bits),
            )
            && integers_are_within::<T>(tables.prototypes, weight_bias::<T>(), max_weight)
    }
}
