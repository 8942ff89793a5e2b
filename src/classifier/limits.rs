//! The limits on a model's shape and values. Within them, inference cannot overflow.
//!
//! `T` is the model's scalar type: `i8` or `i16`.

use crate::base::isqrt_u32;

/// The maximum number of nodes. A label stores a node index in 16 bits.
pub(super) const MAX_NODES: usize = 1 << 16;

/// The maximum output dimension of the projection. Inference holds that many values on the stack.
pub(super) const MAX_PROJECTION_DIM: usize = 16;

/// The maximum magnitude of the clip limit, the reconstruction gains and the projection weights in
/// an `f32` model with a projection. Their products stay far below overflow.
pub(super) const MAX_FLOAT_FACTOR: f32 = 1e5;

/// The range of an integer sample, as a multiple of the range of a prototype weight.
pub(super) const SAMPLE_RANGE_RATIO: i32 = 4;

/// The maximum magnitude of an integer weight, such that the sum of `dim` squared differences from
/// a sample is below `u32::MAX`.
pub(super) const fn max_integer_weight<T>(dim: usize) -> i32 {
    let type_limit = if size_of::<T>() == 1 { 127 } else { 8191 };
    let Some(max_square) = (u32::MAX - 1).checked_div(dim as u32) else { return type_limit };
    let overflow_limit = isqrt_u32(max_square).cast_signed() / (SAMPLE_RANGE_RATIO + 1);
    if overflow_limit < type_limit { overflow_limit } else { type_limit }
}

/// The maximum magnitude of an integer projection weight, such that its dot product with
/// `feature_count` values of up to `clip_limit` fits `i32`.
pub(super) const fn max_projection_weight<T>(feature_count: usize, clip_limit: u32) -> i32 {
    let type_limit = max_integer_weight::<T>(1);
    match (i32::MAX as u32).checked_div((feature_count as u32).saturating_mul(clip_limit)) {
        Some(overflow_limit) if overflow_limit < type_limit as u32 => overflow_limit as i32,
        _ => type_limit,
    }
}

/// The magnitude that a projected sample is clipped to. It is a power of two, for Arm's `ssat`.
pub(super) const fn projected_clip_limit<T>() -> i32 {
    1 << (SAMPLE_RANGE_RATIO * max_integer_weight::<T>(MAX_PROJECTION_DIM)).ilog2()
}
