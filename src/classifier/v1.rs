//! Version 1 of the classifier format. `docs/format.md` specifies it.
//!
//! It has no fingerprint, clip limit or projection, and its labels are always long. Its scaled
//! features can be in any order, so each input record names the reading that it scales.
//!
//! A version 1 model is not converted when it is loaded. It runs from its own tables, so it can
//! stay in flash, and it is saved with the same bytes.

use bytemuck::cast;

use super::fields::{LONG_LABEL_LEN, VersionedFields};
use super::table_checks::keys_are_permutation;
use super::v2;
use super::weight::Weight;
use crate::format::read_le;

/// The length of the body before the tables: the calibration flag and the threshold.
pub(super) const FIELDS_LEN: usize = 8;

/// The length of an input record: `source` and `shift` as `u16`, then `low`, `high`, `center` and
/// `gain` as `i32`. In an `f32` model, `center` and `gain` are floats, and `shift`, `low` and
/// `high` are unused.
pub(super) const INPUT_LEN: usize = 20;

const SOURCE_OFFSET: usize = 0;
const SHIFT_OFFSET: usize = 2;
const LOW_OFFSET: usize = 4;
const HIGH_OFFSET: usize = 8;
const CENTER_OFFSET: usize = 12;
const GAIN_OFFSET: usize = 16;

/// The number of fraction bits in an integer `gain`.
const GAIN_FRACTION_BITS: u32 = 16;

/// The values of the fields that this version does not store. The clip limit has no effect.
#[inline(always)]
pub(super) const fn implied_fields<T: Weight>() -> VersionedFields {
    VersionedFields {
        fingerprint: 0,
        clip_limit_bits: if T::IS_FLOAT { f32::INFINITY.to_bits() } else { i32::MAX as u32 },
        linear_limit: 0,
        projection_dim: 0,
        projection_shift: 0,
        label_len: LONG_LABEL_LEN,
    }
}

/// The index of the reading that scaled feature `feature` comes from.
#[inline(always)]
pub(super) fn reading_index(inputs: &[u8], feature: usize) -> usize {
    read_le::<u16>(inputs, feature * INPUT_LEN + SOURCE_OFFSET).into()
}

/// See `FormatVersion::scale_readings`.
#[inline(always)]
pub(super) fn scale_readings<T: Weight>(
    inputs: &[u8],
    readings: &[T::Reading],
    slots: &mut [T::Reading],
    mut visit: impl FnMut(&mut T::Reading, usize, T::Reading, bool),
) {
    for (slot, input) in slots.iter_mut().zip(inputs.as_chunks().0) {
        let reading_index = read_le::<u16>(input, SOURCE_OFFSET).into();
        let Some(&reading) = readings.get(reading_index) else { continue };
        let (scaled, is_in_range) = scale_reading::<T>(input, reading);
        visit(slot, reading_index, scaled, is_in_range);
    }
}

/// Returns the scaled reading, and whether it is in range.
#[inline(always)]
fn scale_reading<T: Weight>(input: &[u8; INPUT_LEN], reading: T::Reading) -> (T::Reading, bool) {
    if T::IS_FLOAT {
        // The record ends with `center` and `gain`, which are a whole version 2 record.
        return v2::scale_reading::<T>(input.last_chunk().unwrap_or(&[0; _]), reading);
    }
    let reading: i32 = cast(reading);
    let clamped = reading.max(read_le(input, LOW_OFFSET)).min(read_le(input, HIGH_OFFSET));
    let centered = clamped.wrapping_sub(read_le(input, CENTER_OFFSET));
    let shifted = centered.wrapping_shr(input[SHIFT_OFFSET].into());
    let product = shifted.wrapping_mul(read_le(input, GAIN_OFFSET));
    let rounded = product.wrapping_add(1 << (GAIN_FRACTION_BITS - 1)) >> GAIN_FRACTION_BITS;
    (cast(rounded), clamped == reading)
}

/// Whether each reading is the `source` of exactly one input record.
#[inline(always)]
pub(super) const fn uses_each_reading_once(inputs: &[u8], feature_count: usize) -> bool {
    keys_are_permutation(inputs, INPUT_LEN, size_of::<u16>(), feature_count)
}

/// Whether `input` scales every reading to a magnitude of at most `max_scaled`, without overflow.
pub(super) const fn is_valid_integer_input(input: &[u8], max_scaled: i32) -> bool {
    let shift = read_le::<u16>(input, SHIFT_OFFSET);
    let center = read_le::<i32>(input, CENTER_OFFSET);
    let gain = read_le::<i32>(input, GAIN_OFFSET);
    let low = read_le::<i32>(input, LOW_OFFSET).checked_sub(center);
    let high = read_le::<i32>(input, HIGH_OFFSET).checked_sub(center);
    let (Some(low), Some(high)) = (low, high) else { return false };
    if low > 0 || high < 0 || shift > 31 || gain < 0 {
        return false;
    }
    let gain = gain as i64;
    let max_product = (max_scaled as i64) << GAIN_FRACTION_BITS;
    (low >> shift) as i64 * gain >= -max_product && (high >> shift) as i64 * gain <= max_product
}
