//! Logarithmic companding of z-scores: the one way in which the crate limits outliers.
//!
//! It is the identity up to [`LINEAR_LIMIT`]. Beyond that, each doubling adds half of
//! `LINEAR_LIMIT`, with linear interpolation in between, as in the segmented A-law of G.711. So it
//! is monotone and invertible, and it needs only a float's exponent and mantissa, or an integer's
//! leading-zero count. A z-score of 5,000 becomes 45.

use crate::base::{Float, Scalar};

/// Z-scores up to this magnitude are unchanged. It is a power of two.
pub(crate) const LINEAR_LIMIT: f64 = 8.0;
const GAIN_PER_DOUBLING: f64 = LINEAR_LIMIT / 2.0;

/// Infinity becomes finite, and NaN stays NaN.
#[inline(always)]
pub(crate) fn compress<T: Float>(z_score: T) -> T {
    // With `|z| / gain = mantissa * 2^exponent`, the result is `gain * (exponent + mantissa)`.
    let gain = T::cast_f64(GAIN_PER_DOUBLING);
    let (mantissa, exponent) = split_float(z_score.abs() / gain);
    let magnitude = gain * (exponent + mantissa);
    let compressed = if z_score < T::ZERO { -magnitude } else { magnitude };
    if z_score.abs() > T::cast_f64(LINEAR_LIMIT) { compressed } else { z_score }
}

/// The inverse of [`compress`]. It saturates at the largest finite value.
pub(crate) fn expand<T: Float>(compressed: T) -> T {
    const MAX_EXPONENT: f64 = 2048.0;
    if compressed.abs() <= T::cast_f64(LINEAR_LIMIT) || compressed.is_nan() {
        return compressed;
    }
    let sum = (compressed.abs().as_f64() / GAIN_PER_DOUBLING).min(MAX_EXPONENT);
    let exponent = sum as i32 - 1;
    let mantissa = sum - f64::from(exponent);
    let magnitude = libm::scalbn(GAIN_PER_DOUBLING * mantissa, exponent);
    T::cast_f64(magnitude.min(T::max_value().as_f64())) * compressed.signum()
}

/// The mantissa, from 1 up to 2, and the exponent of a positive normal number.
#[inline(always)]
fn split_float<T: Float>(value: T) -> (T, T) {
    if const { T::IS_F32 } {
        let bits = value.as_f32().to_bits();
        let mantissa = f32::from_bits(bits & 0x007f_ffff | 1.0_f32.to_bits());
        (T::cast_f32(mantissa), T::cast_f32(((bits >> 23) as i32 - 127) as f32))
    } else {
        let bits = value.as_f64().to_bits();
        let mantissa = f64::from_bits(bits & 0x000f_ffff_ffff_ffff | 1.0_f64.to_bits());
        (T::cast_f64(mantissa), T::cast_f64(f64::from((bits >> 52) as i32 - 1023)))
    }
}
