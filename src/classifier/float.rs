//! The arithmetic of the `f32` model.

use super::weight::{Arithmetic, Weight};
use crate::base::Scalar;

impl Weight for f32 {
    type Reading = f32;
    type Distance = f32;
}

impl Arithmetic<f32, f32> for f32 {
    type Stored = [u8; 4];
    type Component = f32;

    const IS_FLOAT: bool = true;
    const ZERO_DISTANCE: f32 = 0.0;
    const MAX_DISTANCE: f32 = f32::INFINITY;
    const BIAS: f32 = 0.0;

    #[inline(always)]
    fn load_biased(weight: [u8; 4]) -> f32 {
        f32::from_le_bytes(weight)
    }

    #[inline(always)]
    fn add(a: f32, b: f32) -> f32 {
        a + b
    }

    #[inline(always)]
    fn sub(a: f32, b: f32) -> f32 {
        a - b
    }

    #[inline(always)]
    fn mul(a: f32, b: f32) -> f32 {
        a * b
    }

    #[inline(always)]
    fn is_finite(reading: f32) -> bool {
        reading.is_finite()
    }

    #[inline(always)]
    fn clip(value: f32, limit: f32) -> f32 {
        if value.abs() > limit { limit.copysign(value) } else { value }
    }

    #[inline(always)]
    fn to_component(dot_product: f32, _shift: u8) -> f32 {
        dot_product
    }

    #[inline(always)]
    fn reconstruction_coefficient(weight: f32, gain: f32) -> f32 {
        weight * gain
    }

    #[inline(always)]
    fn to_scaled_feature(sum: f32) -> f32 {
        sum
    }

    #[inline(always)]
    fn add_square(sum: f32, difference: f32) -> f32 {
        sum + difference * difference
    }

    #[inline(always)]
    fn saturating_add_square(sum: f32, difference: f32) -> f32 {
        sum + difference * difference
    }

    #[inline(always)]
    fn sqrt_distance(squared_distance: f32) -> f32 {
        Scalar::portable_sqrt(squared_distance)
    }

    #[inline(always)]
    fn sub_distance(a: f32, b: f32) -> f32 {
        a - b
    }
}
