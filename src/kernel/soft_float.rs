//! Addition and multiplication for inner loops, which are faster than the operators without an FPU.
//!
//! The compiler's soft-float routines handle every operand, in about 110 instructions of a
//! Cortex-M0. These handle only `f32` operands of moderate magnitude, and pass the rest to the
//! operators. Both round to nearest with ties to even, so the results are bit-identical.

use bytemuck::cast;

use crate::base::{Float, Scalar};

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const IMPLICIT_BIT: u32 = 1 << FRACTION_BITS;
const SIGN_BIT: u32 = 1 << 31;
const EXPONENT_BIAS: u32 = 127;

/// If both biased exponents are within these limits, a nonzero sum or product is a normal number.
const MIN_EXPONENT: u32 = 64;
const MAX_EXPONENT: u32 = 189;

/// Returns `a + b`.
#[inline(always)]
pub(crate) fn add<T: Float>(a: T, b: T) -> T {
    if const { is_emulated::<T>() } { cast(add_f32(cast(a), cast(b))) } else { a + b }
}

/// Returns `a - b`.
#[inline(always)]
pub(crate) fn subtract<T: Float>(a: T, b: T) -> T {
    if const { is_emulated::<T>() } { add(a, -b) } else { a - b }
}

/// Returns `a * b`.
#[inline(always)]
pub(crate) fn multiply<T: Float>(a: T, b: T) -> T {
    if const { is_emulated::<T>() } { cast(multiply_f32(cast(a), cast(b))) } else { a * b }
}

const fn is_emulated<T: Float>() -> bool {
    T::IS_F32 && !cfg!(hardware_f32)
}

#[inline(never)]
fn add_f32(a: f32, b: f32) -> f32 {
    let mut larger = a.to_bits();
    let mut smaller = b.to_bits();
    if larger << 1 < smaller << 1 {
        core::mem::swap(&mut larger, &mut smaller);
    }
    if get_exponent(smaller) < MIN_EXPONENT || get_exponent(larger) > MAX_EXPONENT {
        return f32::from_bits(larger) + f32::from_bits(smaller);
    }
    let shift = get_exponent(larger) - get_exponent(smaller);
    if shift >= u32::BITS {
        return f32::from_bits(larger);
    }

    // The exact sum is `significand + tail / 2^32`, in units of the last bit of `larger`.
    let aligned = get_significand(smaller) >> shift;
    let mut tail = get_significand(smaller) << 1 << (u32::BITS - 1 - shift);
    let mut significand = get_significand(larger);
    let mut sign_and_exponent = larger >> FRACTION_BITS;
    if (larger ^ smaller) & SIGN_BIT == 0 {
        significand += aligned;
        if significand >= 2 * IMPLICIT_BIT {
            tail = significand << 31 | tail >> 1;
            significand >>= 1;
            sign_and_exponent += 1;
        }
    } else {
        if larger ^ smaller == SIGN_BIT {
            return 0.0;
        }
        significand -= aligned + u32::from(tail != 0);
        tail = tail.wrapping_neg();
        while significand < IMPLICIT_BIT {
            significand = significand << 1 | tail >> 31;
            tail <<= 1;
            sign_and_exponent -= 1;
        }
    }
    round_to_f32(sign_and_exponent, significand, tail)
}

#[inline(never)]
fn multiply_f32(a: f32, b: f32) -> f32 {
    let is_moderate =
        |value: f32| (MIN_EXPONENT..=MAX_EXPONENT).contains(&get_exponent(value.to_bits()));
    if !is_moderate(a) || !is_moderate(b) {
        return a * b;
    }
    // The sign bits add modulo 2, because `round_to_f32` shifts their carry out.
    let sign_and_exponent =
        (a.to_bits() >> FRACTION_BITS) + (b.to_bits() >> FRACTION_BITS) - EXPONENT_BIAS;

    // The highest and lowest 32 bits of the 48-bit product. An M0 has no widening multiplication.
    let a = get_significand(a.to_bits());
    let b = get_significand(b.to_bits());
    let middle = (a & 0xff) * (b >> 8) + ((a * (b & 0xff)) >> 8);
    let high = (a >> 8) * (b >> 8) + (middle >> 8);
    let low = a.wrapping_mul(b);
    if high >> 31 == 0 {
        round_to_f32(sign_and_exponent, high >> 7, low << 9)
    } else {
        round_to_f32(sign_and_exponent + 1, high >> 8, low << 8)
    }
}

/// The biased exponent of the `f32` with these `bits`.
#[inline(always)]
fn get_exponent(bits: u32) -> u32 {
    bits << 1 >> (FRACTION_BITS + 1)
}

/// The 24-bit significand of the normal `f32` with these `bits`.
#[inline(always)]
fn get_significand(bits: u32) -> u32 {
    (bits % IMPLICIT_BIT) | IMPLICIT_BIT
}

/// Rounds `significand + tail / 2^32` to nearest with ties to even. `significand` has 24 bits.
#[inline(always)]
fn round_to_f32(sign_and_exponent: u32, significand: u32, tail: u32) -> f32 {
    const HALF: u32 = 1 << 31;
    // Adding `significand` carries its leading bit into the exponent, which is therefore one lower.
    let truncated = ((sign_and_exponent - 1) << FRACTION_BITS) + significand;
    f32::from_bits(if tail | (significand % 2) > HALF { truncated + 1 } else { truncated })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::splitmix64;

    fn assert_matches_hardware(a: f32, b: f32) {
        for (actual, expected) in [(add_f32(a, b), a + b), (multiply_f32(a, b), a * b)] {
            let is_identical = actual.to_bits() == expected.to_bits();
            assert!(is_identical || (actual.is_nan() && expected.is_nan()), "{a:e}, {b:e}");
        }
    }

    #[test]
    fn boundary_operands_are_bit_identical_to_hardware() {
        let fractions = [0, 1, IMPLICIT_BIT / 2, IMPLICIT_BIT - 1];
        let iter_operands = || {
            (0..512).flat_map(|sign_and_exponent| {
                fractions.map(|fraction| sign_and_exponent << FRACTION_BITS | fraction)
            })
        };
        for a in iter_operands() {
            for b in iter_operands() {
                assert_matches_hardware(f32::from_bits(a), f32::from_bits(b));
            }
        }
    }

    #[test]
    fn random_operands_are_bit_identical_to_hardware() {
        for seed in 0..1_000_000 {
            let [a, difference, shifts] =
                [0, 1, 2].map(|index| splitmix64(3 * seed + index) as u32);
            // Shared leading bits cause cancellation, and trailing zeros cause ties.
            let b = a ^ (difference >> (shifts % 32)) ^ (shifts & SIGN_BIT);
            let mask = u32::MAX << (shifts / 32 % FRACTION_BITS);
            assert_matches_hardware(f32::from_bits(a & mask), f32::from_bits(b & mask));
        }
    }
}
