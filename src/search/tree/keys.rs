//! Packs an estimate and a slot index into one integer key, so that a minimum is also an argmin.
//!
//! Non-negative floats order as their bits do. The slot index replaces the low bits, so clearing
//! those bits gives a lower bound on the estimate, and setting them gives an upper bound.

use fearless_simd::{f32x8, i32x8, prelude::*};

/// The number of distinct slot indices.
pub(super) const SLOT_COUNT: usize = 64;

/// The bits of a key that hold its slot index.
pub(super) const SLOT_MASK: i32 = SLOT_COUNT as i32 - 1;

/// The keys of eight `estimates`, for the slots `first_slot..first_slot + 8`.
#[inline(always)]
pub(super) fn pack_keys<S: Simd>(estimates: f32x8<S>, first_slot: i32) -> i32x8<S> {
    let slots = i32x8::load_array(estimates.token(), [0, 1, 2, 3, 4, 5, 6, 7]) + first_slot;
    (estimates.bitcast::<i32x8<S>>() & !SLOT_MASK) | slots
}
