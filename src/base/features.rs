//! Owned feature vectors, which let const-sized and runtime-sized maps share one implementation.

use core::fmt::Debug;

use super::{Error, Float, ParameterValue, Scalar, Sealed, Token};

/// The maximum feature count of a sample.
pub const MAX_FEATURES: usize = 1 << 16;

pub(crate) const fn check_feature_count(feature_count: usize) -> Result<(), Error> {
    Error::require(
        feature_count >= 1 && feature_count <= MAX_FEATURES,
        "features",
        ParameterValue::integer(feature_count),
        "from 1 to 65536",
    )
}

/// Fails at compile time if `A` and `B` have different constant feature counts.
pub(crate) const fn assert_same_feature_count<A: Features, B: Features>() {
    const {
        if let (Some(a), Some(b)) = (A::COUNT, B::COUNT) {
            assert!(a == b, "the samples have the wrong number of features");
        }
    }
}

/// One owned value per feature: `[T; D]`, or `Vec<T>` under `std`. This trait is sealed.
pub trait Features:
    Clone + Debug + Send + Sync + AsRef<[Self::Scalar]> + AsMut<[Self::Scalar]> + Sealed
{
    /// The type of each value.
    type Scalar: Float;
    /// The number of features, if the type fixes it.
    const COUNT: Option<usize>;

    /// The same container with elements of type `V`.
    #[doc(hidden)]
    type Of<V: Copy>: AsRef<[V]> + AsMut<[V]> + Clone;
    #[doc(hidden)]
    fn zeroed_row(feature_count: usize, _: Token) -> Self;
    #[doc(hidden)]
    fn filled_row<V: Copy>(feature_count: usize, value: V, _: Token) -> Self::Of<V>;
}

impl<T: Float, const D: usize> Sealed for [T; D] {}

impl<T: Float, const D: usize> Features for [T; D] {
    type Scalar = T;
    const COUNT: Option<usize> = Some(D);
    type Of<V: Copy> = [V; D];

    fn zeroed_row(_: usize, _: Token) -> Self {
        [T::ZERO; D]
    }

    fn filled_row<V: Copy>(_: usize, value: V, _: Token) -> [V; D] {
        [value; D]
    }
}

pub(crate) use dyn_features::DynFeatures;

#[cfg(feature = "std")]
mod dyn_features {
    use std::vec::Vec;

    use super::{Features, Float, Sealed, Token};

    /// The owned form of a sample whose feature count is known only at run time.
    pub(crate) type DynFeatures<T> = Vec<T>;

    impl<T: Float> Sealed for Vec<T> {}

    impl<T: Float> Features for Vec<T> {
        type Scalar = T;
        const COUNT: Option<usize> = None;
        type Of<V: Copy> = Vec<V>;

        fn zeroed_row(feature_count: usize, token: Token) -> Self {
            Self::filled_row(feature_count, T::zero(), token)
        }

        fn filled_row<V: Copy>(feature_count: usize, value: V, _: Token) -> Vec<V> {
            std::vec![value; feature_count]
        }
    }
}

#[cfg(not(feature = "std"))]
mod dyn_features {
    use super::{Features, Float, Sealed, Token};

    /// A placeholder: without a heap, a runtime-sized sample can be read, but has no owned form.
    #[derive(Clone, Debug)]
    pub struct DynFeatures<T>([T; 0]);

    impl<T> AsRef<[T]> for DynFeatures<T> {
        fn as_ref(&self) -> &[T] {
            &self.0
        }
    }

    impl<T> AsMut<[T]> for DynFeatures<T> {
        fn as_mut(&mut self) -> &mut [T] {
            &mut self.0
        }
    }

    impl<T: Float> Sealed for DynFeatures<T> {}

    impl<T: Float> Features for DynFeatures<T> {
        type Scalar = T;
        const COUNT: Option<usize> = None;
        type Of<V: Copy> = [V; 0];

        fn zeroed_row(feature_count: usize, token: Token) -> Self {
            Self(Self::filled_row(feature_count, T::zero(), token))
        }

        fn filled_row<V: Copy>(_: usize, _: V, _: Token) -> [V; 0] {
            const { panic!("without `std`, this needs rows of `[T; D]`; see `slice::as_chunks`") }
        }
    }
}
