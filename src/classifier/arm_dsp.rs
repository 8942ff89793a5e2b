//! Kernels for the `i8` model that use `smlad`, the dual 16-bit multiply-accumulate of the Arm DSP
//! extension (Cortex-M4 and M7).
//!
//! The firmware example checks that the results are bit-identical to the host's scalar arithmetic.

/// Packs elements 0 and 2 of `chunk` into element 0, and elements 1 and 3 into element 1. That is
/// the order in which `uxtb16` unpacks four bytes. Each element must fit `i16`.
#[inline(always)]
pub(super) fn pack_i16_pairs(chunk: &mut [i32; 4]) {
    crate::kernel::prevent_unroll();
    let [a, b, c, d] = *chunk;
    chunk[0] = a & 0xffff | c << 16;
    chunk[1] = b & 0xffff | d << 16;
}

/// Adds to `sum` the four products of the values and `weights`, or their four squared differences
/// if `SQUARED_DIFFERENCES` is set. [`pack_i16_pairs`] must have packed the values.
#[inline(always)]
#[expect(unsafe_code, reason = "the intrinsics for these instructions are not stable")]
pub(super) fn accumulate_four<const SQUARED_DIFFERENCES: bool>(
    mut sum: i32,
    &[even_values, odd_values, ..]: &[i32; 4],
    weights: &[[u8; 1]; 4],
) -> i32 {
    let weights = i32::from_le_bytes(bytemuck::must_cast(*weights));
    for (mut values, weights) in [(even_values, weights), (odd_values, weights.rotate_right(8))] {
        // This compiles to `uxtb16`.
        let mut factors = weights & 0x00ff_00ff;
        // SAFETY: `build.rs` sets `arm_dsp` only for cores that have these instructions, and
        // they modify only their operands and the flags.
        unsafe {
            if SQUARED_DIFFERENCES {
                core::arch::asm!(
                    "ssub16 {0}, {1}, {0}",
                    inout(reg) factors,
                    in(reg) values,
                    options(pure, nomem, nostack),
                );
                values = factors;
            }
            core::arch::asm!(
                "smlad {0}, {1}, {2}, {0}",
                inout(reg) sum,
                in(reg) values,
                in(reg) factors,
                options(pure, nomem, nostack),
            );
        }
    }
    sum
}
