//! The [`Row`] trait for a single sample, and its implementations for common containers.

use crate::base::{DynFeatures, Error, Features, Float};

/// One sample: an array, a slice, a `heapless::Vec`, a nalgebra vector or a view of one, or under
/// `std` a `Vec`.
#[diagnostic::on_unimplemented(note = "pass a reference to `[{T}; D]`, `[{T}]` or a vector")]
pub trait Row<T: Float> {
    /// See [`Samples::Row`](crate::Samples::Row).
    type Owned: Features<Scalar = T>;

    /// The sample's features, or an empty slice if they are not contiguous in memory.
    fn as_features(&self) -> &[T];

    /// An iterator over the sample's features, for any memory layout.
    fn iter_features(&self) -> impl ExactSizeIterator<Item = T> {
        self.as_features().iter().copied()
    }

    /// All the values of `rows`, if they are contiguous in memory.
    fn flatten(rows: &[Self]) -> Option<&[T]>
    where
        Self: Sized,
    {
        let _ = rows;
        None
    }
}

#[inline(always)]
pub(super) fn count_features<T: Float>(row: &(impl Row<T> + ?Sized)) -> usize {
    row.iter_features().len()
}

/// Copies `row` to `out`. If their lengths differ, the error reports the index `sample`.
#[inline]
pub(crate) fn copy_row<T: Float>(
    row: &(impl Row<T> + ?Sized),
    sample: usize,
    out: &mut [T],
) -> Result<(), Error> {
    Error::require_feature_count(sample, out.len(), count_features(row))?;
    for (slot, value) in out.iter_mut().zip(row.iter_features()) {
        *slot = value;
    }
    Ok(())
}

impl<T: Float, const D: usize> Row<T> for [T; D] {
    type Owned = Self;

    #[inline(always)]
    fn as_features(&self) -> &[T] {
        self
    }

    #[inline(always)]
    fn flatten(rows: &[Self]) -> Option<&[T]> {
        Some(rows.as_flattened())
    }
}

/// Implements [`Row`] for a container that dereferences to a slice of any length.
macro_rules! impl_row_for_slice_like {
    ($container:ty $(, const $capacity:ident)?) => {
        impl<T: Float $(, const $capacity: usize)?> Row<T> for $container {
            type Owned = DynFeatures<T>;

            #[inline(always)]
            fn as_features(&self) -> &[T] {
                self
            }
        }
    };
}
impl_row_for_slice_like!([T]);
impl_row_for_slice_like!(heapless::Vec<T, N>, const N);
#[cfg(feature = "std")]
impl_row_for_slice_like!(std::vec::Vec<T>);

/// Implements [`Row`] for pointers to a `Row`.
macro_rules! impl_row_for_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Float, R: Row<T> + ?Sized> Row<T> for $pointer {
            type Owned = R::Owned;

            #[inline(always)]
            fn as_features(&self) -> &[T] {
                R::as_features(self)
            }

            fn iter_features(&self) -> impl ExactSizeIterator<Item = T> {
                R::iter_features(self)
            }
        }
    )*};
}
impl_row_for_pointers!(&R, &mut R);
#[cfg(feature = "std")]
impl_row_for_pointers!(std::boxed::Box<R>, std::rc::Rc<R>, std::sync::Arc<R>);
