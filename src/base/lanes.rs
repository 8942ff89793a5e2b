//! The arithmetic that scalar and SIMD code have in common.

use core::ops::{Add, Div, Mul, Sub};

/// A scalar or a SIMD vector, with lane-wise arithmetic.
///
/// A [`Distance`](crate::Distance) is written once against this trait, and runs as scalar or as
/// SIMD code with bit-identical results. The right operand of `+`, `-`, `*` and `/` may be a `T`.
pub trait Lanes<T>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<T, Output = Self>
    + Sub<T, Output = Self>
    + Mul<T, Output = Self>
    + Div<T, Output = Self>
{
    /// Broadcasts `value` to as many lanes as `self` has.
    #[doc(alias = "splat")]
    #[must_use]
    fn constant(self, value: T) -> Self;
    /// The absolute value.
    #[must_use]
    fn abs(self) -> Self;
    /// The square root.
    #[must_use]
    fn sqrt(self) -> Self;
    /// The lane-wise maximum; `other` if either is NaN.
    #[must_use]
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }
    /// The lane-wise minimum; `other` if either is NaN.
    #[must_use]
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }
    /// Selects `then` in the lanes where `self < bound`, and `otherwise` in the others.
    #[doc(alias = "select_lt")]
    #[must_use]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;
}
