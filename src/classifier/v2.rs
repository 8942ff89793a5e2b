//! Version 2 of the classifier format: its header fields and its input records. `docs/format.md`
//! specifies it.

use bytemuck::cast;

use super::fields::VersionedFields;
use super::weight::Weight;
use crate::base::Float;
use crate::data::{FixedPointScale, GAIN_BITS};
use crate::format::{Writer, read_le};

/// The length of the body before the tables.
pub(super) const FIELDS_LEN: usize = 20;

// Offsets in the body, which starts with the calibration flag and the threshold.
const FINGERPRINT_OFFSET: usize = 8;
pub(super) const CLIP_LIMIT_OFFSET: usize = 12;
const BYTE_FIELDS_OFFSET: usize = 16;
const RESERVED_OFFSET: usize = 19;

/// The length of an input record. An `f32` model has `center` and `gain` as floats. An integer
/// model has `center` as `i32`, `gain` as `u16`, and the right shifts before and after the
/// multiplication as `u8`.
pub(super) const INPUT_LEN: usize = 8;

const CENTER_OFFSET: usize = 0;
const GAIN_OFFSET: usize = 4;
const PRE_SHIFT_OFFSET: usize = 6;
const POST_SHIFT_OFFSET: usize = 7;

/// Reads the fields without validating them.
#[inline(always)]
pub(super) const fn read_fields(body: &[u8]) -> VersionedFields {
    let [projection_dim, projection_shift, label_len, _reserved] =
        read_le::<u32>(body, BYTE_FIELDS_OFFSET).to_le_bytes();
    VersionedFields {
        fingerprint: read_le(body, FINGERPRINT_OFFSET),
        clip_limit_bits: read_le(body, CLIP_LIMIT_OFFSET),
        linear_limit: 0,
        projection_dim,
        projection_shift,
        label_len,
    }
}

/// Appends the fields that follow the threshold.
#[inline(always)]
pub(super) fn write_fields(fields: VersionedFields, body: &mut Writer<'_>) {
    body.write_le(&[fields.fingerprint, fields.clip_limit_bits]);
    body.write_le(&[fields.projection_dim, fields.projection_shift, fields.label_len, 0]);
}

#[inline(always)]
pub(super) const fn reserved_bytes_are_zero(body: &[u8]) -> bool {
    read_le::<u8>(body, RESERVED_OFFSET) == 0
}

/// See `FormatVersion::scale_readings`. `scale` is the version's `scale_reading`.
#[inline(always)]
pub(super) fn scale_readings<T: Weight>(
    inputs: &[u8],
    readings: &[T::Reading],
    slots: &mut [T::Reading],
    scale: impl Fn(&[u8; INPUT_LEN], T::Reading) -> (T::Reading, bool),
    mut visit: impl FnMut(&mut T::Reading, usize, T::Reading, bool),
) {
    let features = slots.iter_mut().zip(inputs.as_chunks().0).zip(readings);
    for (reading_index, ((slot, input), &reading)) in features.enumerate() {
        let (scaled, is_in_range) = scale(input, reading);
        visit(slot, reading_index, scaled, is_in_range);
    }
}

/// Returns the scaled reading, and whether it is in range.
#[inline(always)]
pub(super) fn scale_reading<T: Weight>(
    input: &[u8; INPUT_LEN],
    reading: T::Reading,
) -> (T::Reading, bool) {
    if T::IS_FLOAT {
        let reading: f32 = cast(reading);
        let (center, gain) = decode_float_input(input);
        let scaled = (reading - center) * gain;
        return (cast(scaled), scaled.abs() <= f32::LIMIT);
    }
    let (scaled, is_in_range) = decode_integer_input(input).apply(cast(reading));
    (cast(scaled), is_in_range)
}

/// Returns the center and the gain in the input record of an `f32` model.
#[inline(always)]
pub(super) const fn decode_float_input(input: &[u8; INPUT_LEN]) -> (f32, f32) {
    (read_le(input, CENTER_OFFSET), read_le(input, GAIN_OFFSET))
}

#[inline(always)]
pub(super) fn decode_integer_input(input: &[u8; INPUT_LEN]) -> FixedPointScale {
    FixedPointScale {
        center: read_le(input, CENTER_OFFSET),
        gain: read_le::<u16>(input, GAIN_OFFSET).into(),
        pre_shift: input[PRE_SHIFT_OFFSET].into(),
        post_shift: input[POST_SHIFT_OFFSET].into(),
    }
}

/// Whether the gain of `input` cannot overflow, and both of its shifts are below 32.
#[inline(always)]
pub(super) const fn is_valid_integer_input(input: &[u8]) -> bool {
    read_le::<u16>(input, GAIN_OFFSET) < 1 << GAIN_BITS
        && read_le::<u8>(input, PRE_SHIFT_OFFSET) | read_le::<u8>(input, POST_SHIFT_OFFSET) < 32
}

/// Encodes the input record of an integer model.
#[cfg(feature = "std")]
pub(super) fn encode_integer_input(scale: FixedPointScale) -> [u8; INPUT_LEN] {
    let mut input = [0; INPUT_LEN];
    input[CENTER_OFFSET..GAIN_OFFSET].copy_from_slice(&scale.center.to_le_bytes());
    input[GAIN_OFFSET..PRE_SHIFT_OFFSET].copy_from_slice(&(scale.gain as u16).to_le_bytes());
    input[PRE_SHIFT_OFFSET] = scale.pre_shift as u8;
    input[POST_SHIFT_OFFSET] = scale.post_shift as u8;
    input
}
