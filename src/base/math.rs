//! Small arithmetic helpers.

use core::ops::Mul;

#[inline(always)]
pub(crate) fn square<V: Copy + Mul<Output = V>>(value: V) -> V {
    value * value
}

/// The square root, rounded down, by binary search on its 16 bits.
///
/// `u32::isqrt` would link a lookup table and a division routine into firmware.
#[inline(never)]
pub(crate) const fn isqrt_u32(value: u32) -> u32 {
    let mut root = 0_u32;
    // `black_box` keeps the loop from being unrolled 16 times.
    let mut bit = core::hint::black_box(1 << 15);
    while bit != 0 {
        let candidate = root | bit;
        if candidate.wrapping_mul(candidate) <= value {
            root = candidate;
        }
        bit >>= 1;
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn isqrt_is_exact_on_both_sides_of_every_square() {
        assert_eq!(isqrt_u32(0), 0);
        for root in 1..=u32::from(u16::MAX) {
            assert_eq!(isqrt_u32(root * root), root);
            assert_eq!(isqrt_u32(root * root - 1), root - 1);
        }
        assert_eq!(isqrt_u32(u32::MAX), u32::from(u16::MAX));
    }
}
