//! The public trait for the floating-point types of a map.

use core::fmt::{Debug, Display};

use bytemuck::Pod;
use fearless_simd::{f32x8, f64x8, prelude::*};
use num_traits::float::FloatCore;
use num_traits::{FromPrimitive, NumAssign};

use super::Sealed;

/// The scalars that a map trains on: `f32` and `f64`. This trait is sealed.
///
/// Generic code makes its constants through [`num_traits`]:
///
/// ```
/// fn half_turn<T: somkit::Float>() -> Option<T> {
///     Some(T::from(360.0)? * T::from_f64(0.5)?)
/// }
/// assert_eq!(half_turn(), Some(180.0_f32));
/// ```
pub trait Float:
    FloatCore + FromPrimitive + NumAssign + Default + Debug + Display + Send + Sync + Pod + Sealed
{
    /// The maximum magnitude of a value in a sample: 1e15 for `f32`, 1e150 for `f64`.
    const LIMIT: Self;
    /// Training data must be all zero, or contain a value of at least this magnitude: 1e-12 for
    /// `f32`, 1e-135 for `f64`.
    const SMALLEST_SCALE: Self;

    /// A byte array of the same size as `Self`.
    #[doc(hidden)]
    type Unaligned: Pod;
    /// The unsigned integer of the same size as `Self`.
    #[doc(hidden)]
    type Bits: Pod + Ord + From<u32> + Into<u64>;
    /// The SIMD vector of eight `Self`s.
    #[doc(hidden)]
    type Simd8<S: Simd>: SimdFloat<S, Element: Pod, Array = [Self; 8]>;
}

impl Sealed for f32 {}

impl Float for f32 {
    const LIMIT: Self = 1e15;
    const SMALLEST_SCALE: Self = 1e-12;
    type Unaligned = [u8; 4];
    type Bits = u32;
    type Simd8<S: Simd> = f32x8<S>;
}

impl Sealed for f64 {}

impl Float for f64 {
    const LIMIT: Self = 1e150;
    const SMALLEST_SCALE: Self = 1e-135;
    type Unaligned = [u8; 8];
    type Bits = u64;
    type Simd8<S: Simd> = f64x8<S>;
}
