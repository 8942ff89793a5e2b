//! Converts one feature's raw readings to compressed z-scores, in fixed point.
//!
//! A z-score is unchanged up to 8. Beyond that, each doubling adds 4, with linear interpolation in
//! between, as in the segmented A-law of G.711. The function is monotone and maps every `i32`
//! reading to less than 125, so nothing is clipped, and a distant mode is learned like any other.

use bytemuck::{Pod, Zeroable};

use super::division::divide;
use crate::kernel::prevent_unroll;

/// The fraction bits of a z-score and of an anomaly score.
pub(super) const FRACTION_BITS: u32 = 7;

/// The additional fraction bits of a *coordinate*: a sample's value or a node's weight. They let
/// the smallest update change a weight.
pub(super) const GUARD_BITS: u32 = 16;

/// The z-score at which compression starts.
pub(super) const KNEE: u32 = 8 << FRACTION_BITS;

/// What each doubling beyond [`KNEE`] adds.
pub(super) const OCTAVE_INCREMENT: u32 = KNEE / 2;

/// The significant bits of a gain, and of the deviation that it multiplies. The product is under
/// 2^30, which leaves headroom for an offset.
const GAIN_BITS: u32 = 12;
const DEVIATION_BITS: u32 = 30 - GAIN_BITS;

/// Before compression, a z-score is `(reading - center) * gain >> shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FeatureScaler {
    pub(super) center: i32,
    pub(super) gain: u32,
    pub(super) shift: u32,
}

impl FeatureScaler {
    /// A scaler for a scale of `mantissa * 2^exponent` counts. `mantissa` must not be 0.
    #[inline(always)]
    pub(super) fn new(center: i32, mut mantissa: u32, exponent: i32) -> Self {
        // The gain is `2^FRACTION_BITS / scale`, as `GAIN_BITS` bits and a shift.
        const DIVIDEND_BITS: u32 = 2 * GAIN_BITS - 1;
        let mut shift = (DIVIDEND_BITS - FRACTION_BITS).wrapping_add_signed(exponent);
        while mantissa >> GAIN_BITS != 0 {
            prevent_unroll();
            mantissa >>= 1;
            shift += 1;
        }
        while mantissa >> (GAIN_BITS - 1) == 0 {
            prevent_unroll();
            mantissa <<= 1;
            shift -= 1;
        }
        Self { center, gain: divide((1 << DIVIDEND_BITS) - 1, mantissa), shift }
    }

    /// Returns the z-score of `reading` minus `offset`, compressed. Both `offset` and the result
    /// have [`GUARD_BITS`].
    #[inline(never)]
    pub(super) fn standardize(&self, reading: i32, offset: i32) -> i32 {
        let mut deviation = reading.abs_diff(self.center);
        let mut shift = self.shift;
        // Each halving that `shift` cannot absorb is an octave beyond the knee.
        let mut skipped_octaves = 0;
        while deviation >> DEVIATION_BITS != 0 {
            prevent_unroll();
            deviation >>= 1;
            if shift > 0 {
                shift -= 1;
            } else {
                skipped_octaves += 1;
            }
        }
        let magnitude = deviation.wrapping_mul(self.gain).unbounded_shr(shift).cast_signed();
        let z_score = if reading < self.center { magnitude.wrapping_neg() } else { magnitude };
        let z_score = z_score.wrapping_sub(offset >> GUARD_BITS);
        let compressed = compress(z_score.unsigned_abs()) + skipped_octaves * OCTAVE_INCREMENT;
        let coordinate = (compressed << GUARD_BITS).cast_signed();
        if z_score < 0 { coordinate.wrapping_neg() } else { coordinate }
    }
}

/// Compresses the magnitude of a z-score.
#[inline(always)]
pub(super) fn compress(mut magnitude: u32) -> u32 {
    if magnitude <= KNEE {
        return magnitude;
    }
    let mut octave_start = KNEE;
    while magnitude >= 2 * KNEE {
        prevent_unroll();
        magnitude >>= 1;
        octave_start += OCTAVE_INCREMENT;
    }
    octave_start + (magnitude - KNEE) * OCTAVE_INCREMENT / KNEE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standardize_is_monotone_and_accurate_over_the_whole_range() {
        for exponent in [0, 7, 20, 30] {
            let scaler = FeatureScaler::new(i32::MIN, 16, exponent - 4);
            let mut previous = 0;
            let mut deviation = 1_u32;
            while let Some(next) = deviation.checked_add(deviation.div_ceil(50)) {
                deviation = next;
                let coordinate = scaler.standardize(i32::MIN.wrapping_add_unsigned(deviation), 0);
                let actual = f64::from(coordinate) / f64::from(1 << (FRACTION_BITS + GUARD_BITS));
                let z = f64::from(deviation) / f64::from(1 << exponent);
                let octaves = libm::floor(libm::log2(z / 8.0)).max(0.0);
                let mantissa = z / libm::exp2(octaves);
                let expected = if z <= 8.0 { z } else { 4.0 * octaves + 4.0 + mantissa / 2.0 };
                assert!(coordinate >= previous && actual < 125.0);
                assert!((actual - expected).abs() < 0.02, "{z}: {actual}");
                previous = coordinate;
            }
        }
    }
}
