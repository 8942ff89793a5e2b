//! Neighborhood functions, which weight a node's update by its grid distance from the sample's
//! best-matching unit (BMU).

use crate::base::{Float, Scalar};

/// A neighborhood function: the weight of a node's update, given its grid distance from the
/// best-matching unit.
///
/// Training clamps weights to `0..=1` and treats NaN as 0, so no neighborhood can make a map
/// diverge. For bit-identical results on every target, call `libm` rather than the methods of
/// `f64`.
///
/// ```
/// struct Cauchy;
///
/// impl somkit::Neighborhood for Cauchy {
///     fn weight(&self, squared_distance: f64, radius: f64) -> f64 {
///         1.0 / (1.0 + squared_distance / (radius * radius))
///     }
/// }
/// ```
#[doc(alias = "kernel")]
pub trait Neighborhood: Sync {
    /// Whether `weight(a + b) == weight(a) * weight(b)` for squared distances `a` and `b`. Training
    /// then evaluates only a few weights along each axis, which is much faster.
    const SEPARABLE: bool = false;

    /// The weight, from 0 to 1.
    fn weight(&self, squared_distance: f64, radius: f64) -> f64;

    /// The weight for an `f32` map. By default it is computed in `f64`, which is slow on a
    /// microcontroller.
    #[inline]
    fn weight_f32(&self, squared_distance: f32, radius: f32) -> f32 {
        self.weight(squared_distance.into(), radius.into()) as f32
    }

    /// The support radius: a distance beyond which every weight is below `negligible`. Training
    /// visits no node farther away. The default is infinite.
    #[doc(alias = "support_radius")]
    fn reach(&self, radius: f64, negligible: f64) -> f64 {
        let _ = (radius, negligible);
        f64::INFINITY
    }
}

/// An object-safe [`Neighborhood`] for a map of scalar type `T`.
pub(super) trait DynNeighborhood<T>: Sync {
    fn is_separable(&self) -> bool;
    fn weight_at(&self, squared_distance: T, radius: T) -> T;
    fn support_radius(&self, radius: T, cutoff: T) -> T;
}

impl<T: Float, N: Neighborhood> DynNeighborhood<T> for N {
    #[inline(always)]
    fn is_separable(&self) -> bool {
        N::SEPARABLE
    }

    #[inline(always)]
    fn weight_at(&self, squared_distance: T, radius: T) -> T {
        if const { T::IS_F32 } {
            T::cast_f32(self.weight_f32(squared_distance.as_f32(), radius.as_f32()))
        } else {
            T::cast_f64(self.weight(squared_distance.as_f64(), radius.as_f64()))
        }
    }

    #[inline(always)]
    fn support_radius(&self, radius: T, cutoff: T) -> T {
        // A separable kernel is tabulated until a weight is below `cutoff`, so it needs no support
        // radius. That saves evaluating a logarithm.
        if const { N::SEPARABLE } {
            T::infinity()
        } else {
            T::cast_f64(self.reach(radius.as_f64(), cutoff.as_f64()))
        }
    }
}

/// Implements `weight` and `weight_f32` from one formula.
macro_rules! impl_weight {
    (|$squared_distance:ident, $radius:ident| $formula:expr) => {
        impl_weight!(weight, f64, |$squared_distance, $radius| $formula);
        impl_weight!(weight_f32, f32, |$squared_distance, $radius| $formula);
    };
    ($name:ident, $float:ty, |$squared_distance:ident, $radius:ident| $formula:expr) => {
        #[inline]
        fn $name(&self, $squared_distance: $float, $radius: $float) -> $float {
            $formula
        }
    };
}

/// The Gaussian kernel, `exp(-d² / 2r²)`. The radius is the standard deviation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gaussian;

impl Neighborhood for Gaussian {
    const SEPARABLE: bool = true;

    impl_weight!(
        |squared_distance, radius| (-squared_distance / (2.0 * radius * radius)).portable_exp()
    );

    #[inline]
    fn reach(&self, radius: f64, negligible: f64) -> f64 {
        radius * libm::sqrt(-2.0 * libm::log(negligible))
    }
}

/// The box kernel: 1 up to and including the radius, and 0 beyond it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bubble;

impl Neighborhood for Bubble {
    impl_weight!(|squared_distance, radius| if squared_distance <= radius * radius {
        1.0
    } else {
        0.0
    });

    #[inline]
    fn reach(&self, radius: f64, _: f64) -> f64 {
        radius
    }
}

/// The parabolic kernel: `1 - d² / r²` up to the radius, and 0 beyond it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Epanechnikov;

impl Neighborhood for Epanechnikov {
    impl_weight!(|squared_distance, radius| (1.0 - squared_distance / (radius * radius)).max(0.0));

    #[inline]
    fn reach(&self, radius: f64, _: f64) -> f64 {
        radius
    }
}

/// The triangular kernel: `1 - d / r` up to the radius, and 0 beyond it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Triangle;

impl Neighborhood for Triangle {
    impl_weight!(
        |squared_distance, radius| (1.0 - squared_distance.portable_sqrt() / radius).max(0.0)
    );

    #[inline]
    fn reach(&self, radius: f64, _: f64) -> f64 {
        radius
    }
}
