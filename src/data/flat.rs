//! A row-major view of a slice, with a feature count that is known only at run time.

use core::ops::Range;

use super::Samples;
use crate::base::{DynFeatures, Error, Float, check_feature_count};
use crate::kernel::slices;

/// A row-major view of a slice as samples.
///
/// ```
/// use somkit::{Flat, Samples};
///
/// let samples = Flat::new(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3)?;
/// assert_eq!(samples.count(), 2);
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "RowMajor")]
pub struct Flat<'a, T> {
    values: &'a [T],
    feature_count: usize,
}

impl<'a, T: Float> Flat<'a, T> {
    /// Reads `values` as samples of `features` values each.
    ///
    /// # Errors
    ///
    /// If `features` is out of range, or `values.len()` is not a multiple of it.
    pub fn new(values: &'a [T], features: usize) -> Result<Self, Error> {
        check_feature_count(features)?;
        let remainder = values.len() % features;
        if remainder != 0 {
            let sample = values.len() / features;
            return Err(Error::WrongWidth { sample, expected: features, found: remainder });
        }
        Ok(Self { values, feature_count: features })
    }
}

impl<T: Float> Samples<T> for Flat<'_, T> {
    type Row = DynFeatures<T>;

    fn count(&self) -> usize {
        self.values.len() / self.feature_count
    }

    fn features(&self) -> usize {
        self.feature_count
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        // A range that is out of bounds reads nothing.
        let range = rows.start * self.feature_count..rows.end * self.feature_count;
        slices::copy(buffer, self.values.get(range).unwrap_or_default());
        Ok(())
    }

    fn as_flat(&self) -> Option<&[T]> {
        Some(self.values)
    }
}
