//! The scalar implementation of [`Lanes`].

use core::ops::{Add, Div, Mul, Sub};

use super::soft_float;
use crate::base::{Float, Lanes, Scalar};

/// A vector of one lane, which runs code that is generic over [`Lanes`] without SIMD.
#[derive(Clone, Copy)]
pub(crate) struct ScalarLane<T>(pub T);

macro_rules! impl_operators {
    ($($operator:ident $method:ident => $function:path),*) => {$(
        impl<T: Float> $operator for ScalarLane<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self($function(self.0, other.0))
            }
        }

        impl<T: Float> $operator<T> for ScalarLane<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self($function(self.0, other))
            }
        }
    )*};
}
impl_operators!(
    Add add => soft_float::add,
    Sub sub => soft_float::subtract,
    Mul mul => soft_float::multiply,
    Div div => Div::div
);

impl<T: Float> Lanes<T> for ScalarLane<T> {
    #[inline(always)]
    fn constant(self, value: T) -> Self {
        Self(value)
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.portable_sqrt())
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self.0 < bound.0 { then } else { otherwise }
    }
}
