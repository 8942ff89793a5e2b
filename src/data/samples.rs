//! The [`Samples`] trait for a data set, and its implementations for common containers.

use core::ops::Range;

use super::row::{Row, copy_row, count_features};
use crate::base::{Error, Features, Float, Token};
use crate::kernel::slices;

/// A table of samples that can be read repeatedly.
///
/// It is implemented for slices, arrays, `heapless::Vec`s and `HistoryBuf`s (oldest first) of
/// [`Row`]s; for nalgebra's matrices and views, with a sample in each *column*; for
/// [`Flat`](crate::Flat) and [`Scaled`](crate::Scaled) samples; and under `std` for `Vec`.
/// Implement it to convert readings as they are read, without copying the data set:
///
/// ```
/// use core::ops::Range;
/// use somkit::{Error, Samples};
///
/// struct Millivolts<'a>(&'a [[i16; 3]]);
///
/// impl Samples<f32> for Millivolts<'_> {
///     type Row = [f32; 3];
///
///     fn count(&self) -> usize {
///         self.0.len()
///     }
///
///     fn features(&self) -> usize {
///         3
///     }
///
///     fn read(&self, rows: Range<usize>, buffer: &mut [f32]) -> Result<(), Error> {
///         for (volts, &reading) in buffer.iter_mut().zip(self.0[rows].as_flattened()) {
///             *volts = f32::from(reading) / 1000.0;
///         }
///         Ok(())
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    note = "pass a reference to a slice, array or `Vec` of `[{T}; D]`, or to a matrix of columns"
)]
pub trait Samples<T: Float> {
    /// An owned sample: `[T; D]` if the feature count is a constant, and otherwise `Vec<T>`.
    type Row: Features<Scalar = T>;

    /// The number of samples.
    fn count(&self) -> usize;

    /// The number of features in each sample.
    fn features(&self) -> usize;

    /// Writes the samples in `rows` to `buffer`, in row-major order. `buffer` has exactly
    /// `rows.len() * self.features()` elements.
    ///
    /// # Errors
    ///
    /// [`Error::WrongWidth`] if one of the rows has the wrong feature count, or [`Error::Source`]
    /// if it cannot be read. The error is propagated to the caller unchanged.
    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error>;

    /// All values in row-major order, if they are contiguous in memory and so need no copying.
    fn as_flat(&self) -> Option<&[T]> {
        None
    }

    /// One flag per value, which is set if the value is missing; see [`Masked`](crate::Masked).
    fn missing(&self) -> Option<&[bool]> {
        None
    }

    /// Whether `feature` is read in different units from those of the original data.
    #[doc(hidden)]
    #[inline(always)]
    fn is_rescaled(&self, _feature: usize, _: Token) -> bool {
        false
    }
}

impl<T: Float, R: Row<T>> Samples<T> for [R] {
    type Row = R::Owned;

    fn count(&self) -> usize {
        self.len()
    }

    fn features(&self) -> usize {
        R::Owned::COUNT.unwrap_or_else(|| self.first().map_or(0, count_features))
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        let first_sample = rows.start;
        let feature_count = Samples::features(self);
        // A range that is out of bounds reads nothing.
        let rows = self.get(rows).unwrap_or_default();
        if let Some(values) = R::flatten(rows) {
            slices::copy(buffer, values);
            return Ok(());
        }
        for (index, row) in rows.iter().enumerate() {
            let out = slices::get_row_mut(buffer, feature_count, index).unwrap_or_default();
            copy_row(row, first_sample + index, out)?;
        }
        Ok(())
    }

    fn as_flat(&self) -> Option<&[T]> {
        R::flatten(self)
    }
}

/// Implements [`Samples`] for a container that indexes as a slice of rows.
macro_rules! impl_samples_for_slice_like {
    ($container:ty $(, const $length:ident)?) => {
        impl<T: Float, R: Row<T> $(, const $length: usize)?> Samples<T> for $container {
            type Row = R::Owned;

            fn count(&self) -> usize {
                self.len()
            }

            fn features(&self) -> usize {
                self[..].features()
            }

            fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
                self[..].read(rows, buffer)
            }

            fn as_flat(&self) -> Option<&[T]> {
                R::flatten(self)
            }
        }
    };
}
impl_samples_for_slice_like!([R; N], const N);
impl_samples_for_slice_like!(&[R]);
impl_samples_for_slice_like!(heapless::Vec<R, N>, const N);
#[cfg(feature = "std")]
impl_samples_for_slice_like!(std::vec::Vec<R>);

impl<T: Float, R: Row<T>, const N: usize> Samples<T> for heapless::HistoryBuf<R, N> {
    type Row = R::Owned;

    fn count(&self) -> usize {
        self.len()
    }

    fn features(&self) -> usize {
        self.as_slice().features()
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        let (older, newer) = self.as_slices();
        let feature_count = self.features();
        let selected = older.iter().chain(newer).skip(rows.start).zip(rows);
        for (index, (row, sample)) in selected.enumerate() {
            let out = slices::get_row_mut(buffer, feature_count, index).unwrap_or_default();
            copy_row(row, sample, out)?;
        }
        Ok(())
    }
}
