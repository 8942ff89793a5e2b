//! The fixed-point arithmetic of the `i16` and `i8` models. `docs/format.md` specifies it.

#[cfg(arm_dsp)]
use super::arm_dsp;
use super::limits::projected_clip_limit;
use super::weight::{Arithmetic, Weight};
use crate::base::isqrt_u32;

/// The offset that makes a stored weight unsigned. A Cortex-M0 needs one more instruction to load a
/// signed value.
pub(super) const fn weight_bias<T>() -> i32 {
    1 << (8 * size_of::<T>() - 1)
}

/// The number of fraction bits in a reconstruction gain.
pub(super) const RECONSTRUCTION_GAIN_FRACTION_BITS: u32 = 24;
/// The number of fraction bits in a reconstruction coefficient.
const COEFFICIENT_FRACTION_BITS: u32 = 16;

/// Implements `Weight` for `$integer`. Each `$dsp_method` overrides a default method on Arm cores
/// with the DSP extension.
macro_rules! impl_integer_weight {
    ($integer:ty, $unsigned:ty $(, $dsp_method:item)*) => {
        impl Weight for $integer {
            type Reading = i32;
            type Distance = u32;
        }

        // The operations wrap, so that they have no panic path even with overflow checks on.
        impl Arithmetic<i32, u32> for $integer {
            type Stored = [u8; size_of::<$integer>()];
            type Component = i16;

            const IS_FLOAT: bool = false;
            const ZERO_DISTANCE: u32 = 0;
            const MAX_DISTANCE: u32 = u32::MAX;
            const BIAS: i32 = weight_bias::<Self>();

            #[inline(always)]
            fn load_biased(weight: Self::Stored) -> i32 {
                <$unsigned>::from_le_bytes(weight).into()
            }

            #[inline(always)]
            fn add(a: i32, b: i32) -> i32 {
                a.wrapping_add(b)
            }

            #[inline(always)]
            fn sub(a: i32, b: i32) -> i32 {
                a.wrapping_sub(b)
            }

            #[inline(always)]
            fn mul(a: i32, b: i32) -> i32 {
                a.wrapping_mul(b)
            }

            #[inline(always)]
            fn is_finite(_reading: i32) -> bool {
                true
            }

            #[inline(always)]
            fn clip(value: i32, limit: i32) -> i32 {
                value.min(limit.wrapping_sub(1)).max(limit.wrapping_neg())
            }

            #[inline(always)]
            fn to_component(dot_product: i32, shift: u8) -> i16 {
                let limit = const { projected_clip_limit::<Self>() };
                Self::clip(dot_product.wrapping_shr(shift.into()), limit) as i16
            }

            #[inline(always)]
            fn reconstruction_coefficient(weight: i32, gain: i32) -> i32 {
                // `(weight * gain) >> SHIFT` in two parts, since a Cortex-M0 has no long multiply.
                const SHIFT: u32 = RECONSTRUCTION_GAIN_FRACTION_BITS - COEFFICIENT_FRACTION_BITS;
                let high = gain >> SHIFT;
                let low = gain & ((1 << SHIFT) - 1);
                weight.wrapping_mul(high).wrapping_add(weight.wrapping_mul(low) >> SHIFT)
            }

            #[inline(always)]
            fn to_scaled_feature(sum: i32) -> i32 {
                sum >> COEFFICIENT_FRACTION_BITS
            }

            #[inline(always)]
            fn add_square(sum: u32, difference: i32) -> u32 {
                sum.wrapping_add(difference.wrapping_mul(difference).cast_unsigned())
            }

            #[inline(always)]
            fn saturating_add_square(sum: u32, difference: i32) -> u32 {
                let square_fits = difference.unsigned_abs() <= u16::MAX.into();
                if square_fits {
                    sum.saturating_add(Self::add_square(0, difference))
                } else {
                    u32::MAX
                }
            }

            #[inline(always)]
            fn sqrt_distance(squared_distance: u32) -> u32 {
                isqrt_u32(squared_distance)
            }

            #[inline(always)]
            fn sub_distance(a: u32, b: u32) -> u32 {
                a.wrapping_sub(b)
            }

            $(#[cfg(arm_dsp)] #[inline(always)] $dsp_method)*
        }
    };
}

impl_integer_weight!(i16, u16);
impl_integer_weight!(
    i8,
    u8,
    fn pack_chunks(values: &mut [i32]) {
        for chunk in values.as_chunks_mut().0 {
            arm_dsp::pack_i16_pairs(chunk);
        }
    },
    fn add_four_squares(sum: u32, values: &[i32; 4], weights: &[[u8; 1]; 4]) -> u32 {
        arm_dsp::accumulate_four::<true>(sum.cast_signed(), values, weights).cast_unsigned()
    },
    fn add_four_products(sum: i32, values: &[i32; 4], weights: &[[u8; 1]; 4]) -> i32 {
        arm_dsp::accumulate_four::<false>(sum, values, weights)
    }
);
