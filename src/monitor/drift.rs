//! Bounded drift compensation for one feature, in O(1) per sample.
//!
//! An offset integrates the residuals to the BMU, and is subtracted from each z-score before
//! compression. It is bounded by how far the feature's mean moved in the training data. So a
//! stationary feature gets almost no compensation, and any further trend is reported.

use bytemuck::{Pod, Zeroable};

use super::scaler::{FRACTION_BITS, GUARD_BITS};

/// A residual is clamped to a z-score of 2, so that an outlier barely moves the offset.
const MAX_RESIDUAL: i32 = 2 << FRACTION_BITS;

/// The offset is at most a z-score of 32, so that adding it to a residual seldom wraps.
const MAX_OFFSET: u32 = 32 << (FRACTION_BITS + GUARD_BITS);

/// All fields have [`GUARD_BITS`]. It compensates nothing when zeroed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DriftTracker {
    pub(super) offset: i32,
    max_offset: u32,
    /// The feature's mean in the mapping phase, and in the first calibration phase.
    pub(super) mapping_mean: i32,
    pub(super) calibration_mean: i32,
}

impl DriftTracker {
    /// Sets the bound, once both means are known.
    #[inline(always)]
    pub(super) fn finalize(&mut self) {
        // A linear trend moves twice as far as from the mean of its first part to that of the rest.
        self.max_offset = 2 * self.mapping_mean.abs_diff(self.calibration_mean).min(MAX_OFFSET / 2);
    }

    /// Adds `rate` times `residual` to the offset. `rate` has [`GUARD_BITS`] fraction bits.
    #[inline(always)]
    pub(super) fn update(&mut self, residual: i32, rate: u32) {
        let residual = (residual >> GUARD_BITS).clamp(-MAX_RESIDUAL, MAX_RESIDUAL);
        let offset = self.offset.wrapping_add(residual.wrapping_mul(rate.cast_signed()));
        let max_offset = self.max_offset.cast_signed();
        self.offset = offset.min(max_offset).max(max_offset.wrapping_neg());
    }
}
