//! Correctly rounded division of two integers to an `f64`, by long division.
//!
//! It replaces the compiler's soft-float division, which takes a kilobyte of flash on a
//! microcontroller.

use crate::kernel::{has_simd, prevent_unroll};

/// The number of quotient bits per iteration. A remainder followed by a digit must fit in a `u32`.
const DIGIT_BITS: u32 = 9;

/// The significand of an `f64` and a round bit.
const MIN_QUOTIENT_BITS: u32 = f64::MANTISSA_DIGITS + 1;

/// `dividend / divisor`, correctly rounded. Requires `dividend < 2^53` and `divisor > 0`.
#[inline(always)]
pub(super) fn divide_to_f64(dividend: u64, divisor: u64) -> f64 {
    if has_simd() || divisor >> (u32::BITS - DIGIT_BITS) != 0 {
        dividend as f64 / divisor as f64
    } else {
        divide_long(dividend, divisor as u32)
    }
}

fn divide_long(dividend: u64, divisor: u32) -> f64 {
    // Testing `divisor` removes the division-by-zero panic path.
    debug_assert_ne!(divisor, 0);
    if dividend == 0 || divisor == 0 {
        return 0.0;
    }
    let mut digits = dividend << (u64::BITS - f64::MANTISSA_DIGITS);
    let mut exponent = f64::MANTISSA_DIGITS.cast_signed();
    let mut quotient = 0_u64;
    let mut remainder = 0_u32;
    while quotient >> (MIN_QUOTIENT_BITS - 1) == 0 {
        prevent_unroll();
        remainder = remainder << DIGIT_BITS | (digits >> (u64::BITS - DIGIT_BITS)) as u32;
        quotient = quotient << DIGIT_BITS | u64::from(remainder / divisor);
        remainder %= divisor;
        digits <<= DIGIT_BITS;
        exponent -= DIGIT_BITS.cast_signed();
    }
    round_to_f64(quotient, exponent)
}

/// `quotient * 2^exponent`, rounded to nearest. `quotient` must have at least
/// [`MIN_QUOTIENT_BITS`] bits, and the result must be a normal number.
///
/// There are no ties: a tie has 54 significant bits and its multiples have no fewer, whereas the
/// dividend has at most 53.
#[inline(always)]
fn round_to_f64(quotient: u64, exponent: i32) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const EXPONENT_BIAS: i32 = f64::MAX_EXP - 1;

    let excess_bits = u32::BITS - ((quotient >> MIN_QUOTIENT_BITS) as u32).leading_zeros();
    // The modulus has no effect, but lets the compiler omit the code for a long shift.
    let significand = (quotient >> (excess_bits % u32::BITS)).div_ceil(2);
    let leading_bit_exponent = exponent + (excess_bits + MIN_QUOTIENT_BITS - 1).cast_signed();
    // Adding `significand` carries its leading bit into this field, which is therefore one lower.
    let exponent_field = (leading_bit_exponent + EXPONENT_BIAS - 1).cast_unsigned();
    f64::from_bits((u64::from(exponent_field) << FRACTION_BITS) + significand)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::splitmix64;

    #[test]
    fn long_division_is_bit_identical_to_hardware_division() {
        for seed in 0..100_000 {
            // Operands of random bit lengths: up to 53 bits and up to 23 bits.
            let [a, b] = [seed, !seed].map(splitmix64);
            let dividend = a >> (11 + a % 53);
            let divisor = ((b >> (41 + b % 23)) as u32).max(1);
            assert_eq!(divide_long(dividend, divisor), dividend as f64 / f64::from(divisor));
        }
    }
}
