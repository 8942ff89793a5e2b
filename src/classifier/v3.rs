//! Version 3 of the classifier format. `docs/format.md` specifies it.
//!
//! It has the layout of version 2, but it compresses large scaled readings instead of clipping
//! them. An integer model stores the linear limit of the compression, which depends on its scale.
//! Its clip limit only prevents overflow, and is far beyond the prototypes.

use bytemuck::cast;

use super::fields::VersionedFields;
use super::v2;
use super::weight::Weight;
use crate::data::{LINEAR_LIMIT, compress};
use crate::format::{Writer, read_le};

/// The clip limit of an `f32` model. It has no effect, since every compressed `f32` is smaller.
pub(super) const FLOAT_CLIP_LIMIT: f32 = 1024.0;

/// The maximum clip limit of an integer model with a projection. A clipped value fits `i16`.
pub(super) const MAX_CLIP_LIMIT_WITH_PROJECTION: u32 = 1 << 15;

/// Reads the fields without validating them. The clip limit and the linear limit are two `u16` at
/// the offset of version 2's clip limit.
#[inline(always)]
pub(super) const fn read_fields<T: Weight>(body: &[u8]) -> VersionedFields {
    let fields = v2::read_fields(body);
    let limits = fields.clip_limit_bits;
    VersionedFields {
        clip_limit_bits: if T::IS_FLOAT { FLOAT_CLIP_LIMIT.to_bits() } else { limits & 0xffff },
        linear_limit: (limits >> 16) as u16,
        ..fields
    }
}

/// Appends the fields that follow the threshold.
#[inline(always)]
pub(super) fn write_fields<T: Weight>(fields: VersionedFields, body: &mut Writer<'_>) {
    let limits =
        if T::IS_FLOAT { 0 } else { fields.clip_limit_bits | u32::from(fields.linear_limit) << 16 };
    v2::write_fields(VersionedFields { clip_limit_bits: limits, ..fields }, body);
}

/// In an `f32` model, both limits are reserved too.
#[inline(always)]
pub(super) const fn reserved_bytes_are_zero<T: Weight>(body: &[u8]) -> bool {
    v2::reserved_bytes_are_zero(body)
        && (!T::IS_FLOAT || read_le::<u32>(body, v2::CLIP_LIMIT_OFFSET) == 0)
}

/// Whether an integer model's `linear_limit` is positive and even, as the compression requires.
#[inline(always)]
pub(super) const fn is_valid_linear_limit(linear_limit: u16) -> bool {
    linear_limit > 0 && linear_limit.is_multiple_of(2)
}

/// Scales and compresses a reading of an `f32` model, given its difference from the center. The
/// result is finite unless `centered` is NaN.
#[inline(always)]
pub(super) fn scale_centered(centered: f32, gain: f32) -> f32 {
    let z_score = centered * gain;
    if z_score.abs() <= LINEAR_LIMIT as f32 {
        return z_score;
    }
    core::hint::cold_path();
    // The difference of two finite numbers can be infinite, and `gain` can be zero.
    compress(centered.clamp(f32::MIN, f32::MAX) * gain)
}

/// Returns the scaled and compressed reading, and whether it is in range. A float is in range if it
/// is finite, and an integer if it is not a limit of `i32`, to which a conversion saturates.
#[inline(always)]
pub(super) fn scale_reading<T: Weight>(
    input: &[u8; v2::INPUT_LEN],
    reading: T::Reading,
    linear_limit: u16,
) -> (T::Reading, bool) {
    if T::IS_FLOAT {
        let reading: f32 = cast(reading);
        let (center, gain) = v2::decode_float_input(input);
        return (cast(scale_centered(reading - center, gain)), reading.is_finite());
    }
    let reading: i32 = cast(reading);
    let scaled = scale_integer(input, reading, linear_limit);
    (cast(scaled), reading != i32::MIN && reading != i32::MAX)
}

/// On a small core it is not inlined, because its constants would be spilled to the caller's stack.
#[cfg_attr(any(arm_dsp, simd_target), inline(always))]
#[cfg_attr(not(any(arm_dsp, simd_target)), inline(never))]
fn scale_integer(input: &[u8; v2::INPUT_LEN], reading: i32, linear_limit: u16) -> i32 {
    v2::decode_integer_input(input).apply_compressed(reading, linear_limit)
}
