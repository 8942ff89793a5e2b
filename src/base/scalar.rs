//! Crate-private conversions and math functions for code that is generic over `f32` and `f64`.

use bytemuck::cast;

use super::Float;

/// Evaluates `$if_f32` or `$if_f64`, depending on `Self`, with `$value` bound as that type.
macro_rules! by_precision {
    ($value:ident = $from:expr; $if_f32:expr, $if_f64:expr) => {
        by_precision!(
            {
                let $value: f32 = cast($from);
                $if_f32
            },
            {
                let $value: f64 = cast($from);
                $if_f64
            }
        )
    };
    ($if_f32:expr, $if_f64:expr) => {
        if const { Self::IS_F32 } { cast($if_f32) } else { cast($if_f64) }
    };
}

/// An extension trait of [`Float`]. It is not a supertrait, so that its names cannot conflict with
/// those in a user's code. No `f32` operation goes through `f64`, which microcontrollers emulate in
/// software.
pub(crate) trait Scalar: Float {
    const IS_F32: bool = size_of::<Self>() == 4;
    const ZERO: Self = bytemuck::zeroed();
    /// The maximum relative error of one rounding.
    const UNIT_ROUNDOFF: f64 = if Self::IS_F32 { f32::EPSILON as f64 } else { f64::EPSILON } / 2.0;
    /// Training flushes smaller weights to zero, before their squares become subnormal and slow.
    const FLUSH_THRESHOLD: f64 = if Self::IS_F32 { 1e-18 } else { 1e-152 };

    #[inline(always)]
    fn cast_f64(value: f64) -> Self {
        by_precision!(value as f32, value)
    }

    #[inline(always)]
    fn cast_f32(value: f32) -> Self {
        by_precision!(value, f64::from(value))
    }

    #[inline(always)]
    fn as_f64(self) -> f64 {
        by_precision!(value = self; f64::from(value), value)
    }

    #[inline(always)]
    fn as_f32(self) -> f32 {
        by_precision!(value = self; value, value as f32)
    }

    /// Node indices fit `i32`, whose conversions are the cheapest.
    #[inline(always)]
    fn from_index(index: usize) -> Self {
        by_precision!(index as i32 as f32, f64::from(index as i32))
    }

    #[inline(always)]
    fn to_index(self) -> usize {
        let index: i32 = by_precision!(value = self; value as i32, value as i32);
        index as usize
    }

    #[inline(always)]
    fn portable_sqrt(self) -> Self {
        by_precision!(value = self; sqrt_f32(value), sqrt_f64(value))
    }

    #[inline(always)]
    fn portable_exp(self) -> Self {
        by_precision!(value = self; libm::expf(value), libm::exp(value))
    }

    #[inline(always)]
    fn portable_ln(self) -> Self {
        by_precision!(value = self; libm::logf(value), libm::log(value))
    }

    #[inline(always)]
    fn bits(self) -> Self::Bits {
        cast(self)
    }

    /// An integer key that sorts by absolute value, with NaN last. Comparing it needs no FPU.
    #[inline(always)]
    fn magnitude_bits(self) -> u64 {
        by_precision!(value = self; u64::from(value.to_bits() << 1), value.to_bits() << 1)
    }

    /// `self`, or zero if its magnitude is below [`FLUSH_THRESHOLD`](Self::FLUSH_THRESHOLD).
    #[inline(always)]
    fn flush_to_zero(self) -> Self {
        if self.abs() < Self::cast_f64(Self::FLUSH_THRESHOLD) { Self::ZERO } else { self }
    }
}

impl<T: Float> Scalar for T {}

/// Every implementation is correctly rounded, so the result is the same on all targets.
#[inline(always)]
#[allow(unsafe_code, reason = "`core` has no stable square root, and libm's is software on Arm")]
fn sqrt_f32(value: f32) -> f32 {
    cfg_select! {
        all(target_arch = "arm", target_abi = "eabihf") => {
            // SAFETY: this is C's function, which `compiler_builtins` defines if no libm does.
            unsafe extern "C" {
                safe fn sqrtf(value: f32) -> f32;
            }
            // LLVM replaces the call with `vsqrt` only if the argument cannot be negative.
            match value {
                ..0.0 => f32::NAN,
                _ if value.to_bits() == (-0.0_f32).to_bits() => value,
                _ => sqrtf(value.abs()),
            }
        }
        feature = "std" => value.sqrt(),
        _ => libm::sqrtf(value),
    }
}

#[inline(always)]
fn sqrt_f64(value: f64) -> f64 {
    cfg_select! {
        feature = "std" => value.sqrt(),
        _ => libm::sqrt(value),
    }
}

/// [`Scalar::as_f64`] for a `const fn`, which cannot call trait methods.
pub(crate) const fn const_as_f64<T: Float>(value: T) -> f64 {
    match *bytemuck::must_cast_slice(&[value]) {
        [a, b, c, d] => f32::from_ne_bytes([a, b, c, d]) as f64,
        [a, b, c, d, e, f, g, h] => f64::from_ne_bytes([a, b, c, d, e, f, g, h]),
        _ => f64::NAN,
    }
}
