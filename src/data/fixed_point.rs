//! Affine scaling and compression of integer readings in fixed-point arithmetic.

/// The magnitude bits of the multiplicand. Its product with a gain of [`GAIN_BITS`] fits `i32`.
const READING_BITS: u32 = 18;
/// The maximum number of bits in a gain.
pub(crate) const GAIN_BITS: u32 = 12;

/// The function `((reading - center) >> pre_shift) * gain >> post_shift`.
///
/// The first shift must discard only bits that are worth less than half an LSB of the output. The
/// output range is then at least 65,536 LSBs.
#[derive(Clone, Copy)]
pub(crate) struct FixedPointScale {
    pub center: i32,
    pub gain: i32,
    /// The right shift before the multiplication.
    pub pre_shift: u32,
    /// The right shift after the multiplication.
    pub post_shift: u32,
}

impl FixedPointScale {
    /// Returns the scaled reading, and whether it was in range. It saturates otherwise.
    #[inline(always)]
    pub(crate) fn apply(self, reading: i32) -> (i32, bool) {
        let centered = reading.saturating_sub(self.center).wrapping_shr(self.pre_shift);
        let clamped = centered.clamp(-(1 << READING_BITS), (1 << READING_BITS) - 1);
        (clamped.wrapping_mul(self.gain).wrapping_shr(self.post_shift), clamped == centered)
    }

    /// Returns the scaled reading after the fixed-point form of [`compress`](super::compress).
    /// `linear_limit` is the scaled value up to which that is the identity, and must be positive
    /// and even.
    ///
    /// Each halving of a larger value adds half of `linear_limit`. A reading that is too large for
    /// the multiplication is halved before it, so the result does not saturate. The loops run at
    /// most 13 and 30 times, and replace a leading-zero count, which a Cortex-M0 does not have.
    #[inline(always)]
    pub(crate) fn apply_compressed(self, reading: i32, linear_limit: u16) -> i32 {
        debug_assert!(linear_limit > 0 && linear_limit.is_multiple_of(2));
        let limit = i32::from(linear_limit);
        let multiply = |value: i32| value.wrapping_mul(self.gain).wrapping_shr(self.post_shift);
        let fits_multiplicand = |value| (-(1 << READING_BITS)..1 << READING_BITS).contains(&value);

        let mut centered = reading.saturating_sub(self.center).wrapping_shr(self.pre_shift);
        let scaled = multiply(centered);
        let is_linear = scaled.wrapping_add(limit).cast_unsigned() < 2 * u32::from(linear_limit);
        if fits_multiplicand(centered) && is_linear {
            return scaled;
        }

        core::hint::cold_path();
        let mut offset = 0_i32;
        while !fits_multiplicand(centered) {
            centered >>= 1;
            offset = offset.wrapping_add(limit / 2);
        }
        let mut magnitude = multiply(centered).wrapping_abs();
        while magnitude >= limit {
            magnitude >>= 1;
            offset = offset.wrapping_add(limit / 2);
        }
        let compressed = magnitude.wrapping_add(offset);
        if centered < 0 { compressed.wrapping_neg() } else { compressed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{LINEAR_LIMIT, compress};

    #[test]
    fn fixed_point_compression_is_monotone_and_matches_the_float_form() {
        for (linear_limit, gain, pre_shift, post_shift) in
            [(512, 2100, 3, 13), (2048, 4095, 0, 1), (18, 3000, 9, 13), (2, 2048, 0, 13)]
        {
            let scale = FixedPointScale { center: 0, gain, pre_shift, post_shift };
            let feature_scale = f64::from(linear_limit) / LINEAR_LIMIT;
            let lsb_per_count = f64::from(gain) / f64::from(1 << (pre_shift + post_shift));
            let mut previous = i32::MIN;
            for step in -2200..=2200_i32 {
                let magnitude = libm::exp2(f64::from(step.abs()) / 70.0) - 1.0;
                let reading = magnitude.copysign(step.into()) as i32;
                let actual = scale.apply_compressed(reading, linear_limit);
                let z_score = f64::from(reading) * lsb_per_count / feature_scale;
                let expected = compress(z_score) * feature_scale;
                assert!((f64::from(actual) - expected).abs() < 1.5, "{reading}: {actual}");
                assert!(actual >= previous, "{reading}: {actual} is below {previous}");
                previous = actual;
            }
        }
    }
}
