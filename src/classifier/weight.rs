//! The scalar type of a model, and the arithmetic that inference is generic over.

use core::fmt::Debug;

use bytemuck::Pod;

use crate::kernel::{prevent_unroll, unrolled};

/// The scalar type of a classifier's weights: `f32`, `i16` or `i8`. This trait is sealed.
#[doc(alias = "ModelScalar")]
pub trait Weight: Arithmetic<Self::Reading, Self::Distance> + Pod + Debug + PartialEq {
    /// One raw reading: `f32`, or `i32` counts for an integer model.
    type Reading: Pod + Debug + PartialEq;
    /// A distance: `f32`, or `u32` for an integer model.
    type Distance: Pod + Debug + PartialOrd;
}

/// The operations of inference. None can panic: integer operations wrap, and the loader's
/// validation ensures that the results fit.
///
/// `V` is the type of a reading, and of every intermediate value that is not a distance.
pub trait Arithmetic<V: Copy, Distance>: Sized {
    /// The little-endian bytes of a stored weight, which need no alignment.
    type Stored: Pod;
    /// One component of a projected sample, in the smallest type that holds it, to save stack.
    type Component: Pod + Into<V>;

    const IS_FLOAT: bool;
    const ZERO_DISTANCE: Distance;
    const MAX_DISTANCE: Distance;
    /// The offset that is added to each weight before it is stored.
    const BIAS: V;

    /// Loads a stored weight. The result includes `BIAS`.
    fn load_biased(weight: Self::Stored) -> V;
    fn add(a: V, b: V) -> V;
    fn sub(a: V, b: V) -> V;
    fn mul(a: V, b: V) -> V;
    fn is_finite(reading: V) -> bool;

    /// Clips `value` to `-limit..=limit` for a float, and to `-limit..limit` for an integer.
    fn clip(value: V, limit: V) -> V;

    /// Converts the dot product of a sample and a row of the projection to a component. An integer
    /// is shifted right by `shift`, and clipped.
    fn to_component(dot_product: V, shift: u8) -> Self::Component;
    /// The coefficient of a row of the projection in a reconstructed prototype: the prototype's
    /// `weight` for that component, times the component's reconstruction `gain`.
    fn reconstruction_coefficient(weight: V, gain: V) -> V;
    /// Converts a sum of such coefficients times projection weights to a scaled feature.
    fn to_scaled_feature(sum: V) -> V;

    /// `sum + difference²`, where validation ensures that it cannot overflow.
    fn add_square(sum: Distance, difference: V) -> Distance;
    /// `sum + difference²`, saturating at `MAX_DISTANCE`.
    fn saturating_add_square(sum: Distance, difference: V) -> Distance;
    /// The square root, which is rounded down for an integer.
    fn sqrt_distance(squared_distance: Distance) -> Distance;
    fn sub_distance(a: Distance, b: Distance) -> Distance;

    /// Rearranges each whole chunk of four `values` into the layout that `add_four_squares` and
    /// `add_four_products` take. Other operations cannot use those chunks afterwards.
    #[inline(always)]
    fn pack_chunks(_values: &mut [V]) {}

    /// Adds four squared differences to `sum`. It is unrolled even when optimizing for size.
    #[inline(always)]
    fn add_four_squares(
        mut sum: Distance,
        values: &[V; 4],
        weights: &[Self::Stored; 4],
    ) -> Distance {
        unrolled!(index in [0, 1, 2, 3] => {
            let difference = Self::sub(values[index], Self::load_biased(weights[index]));
            sum = Self::add_square(sum, difference);
        });
        sum
    }

    /// Adds four products to `sum`. It is unrolled even when optimizing for size.
    #[inline(always)]
    fn add_four_products(mut sum: V, values: &[V; 4], weights: &[Self::Stored; 4]) -> V {
        unrolled!(index in [0, 1, 2, 3] => {
            prevent_unroll();
            sum = Self::add(sum, Self::mul(values[index], Self::load_biased(weights[index])));
        });
        sum
    }
}
