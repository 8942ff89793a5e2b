//! Unsigned division by shifting and subtracting, in O(bits of the quotient).
//!
//! A Cortex-M0 has no divide instruction, and the compiler's routine would be a tenth of the
//! monitor's code.

use crate::kernel::prevent_unroll;

/// Returns `dividend / divisor`, or 0 if `divisor` is 0.
#[inline(never)]
pub(super) fn divide(dividend: u32, divisor: u32) -> u32 {
    let mut shifted_divisor = divisor;
    let mut bit = u32::from(divisor > 0);
    while bit > 0 && shifted_divisor <= dividend >> 1 {
        prevent_unroll();
        shifted_divisor <<= 1;
        bit <<= 1;
    }

    let mut remainder = dividend;
    let mut quotient = 0;
    while bit > 0 {
        prevent_unroll();
        if shifted_divisor <= remainder {
            remainder -= shifted_divisor;
            quotient |= bit;
        }
        shifted_divisor >>= 1;
        bit >>= 1;
    }
    quotient
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn divide_matches_the_operator_and_maps_a_zero_divisor_to_zero() {
        let operands = [1, 2, 3, 7, 255, 256, 1_000_000, (1 << 31) - 1, 1 << 31, u32::MAX];
        for dividend in operands {
            assert_eq!(divide(dividend, 0), 0);
            for divisor in operands {
                assert_eq!(divide(dividend, divisor), dividend / divisor);
                assert_eq!(divide(0, divisor), 0);
            }
        }
    }
}
