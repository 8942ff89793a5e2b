//! A borrowed block of validated samples.

use core::ops::Range;

/// Validated samples, in row-major order.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T> {
    pub values: &'a [T],
    /// A mask with 1 for each present value and 0 for each missing value, or `None` if no value is
    /// missing.
    pub present: Option<&'a [T]>,
}

impl<'a, T> Rows<'a, T> {
    /// Samples that have no missing values.
    #[inline(always)]
    pub(crate) fn complete(values: &'a [T]) -> Self {
        Self { values, present: None }
    }

    /// The samples in the range `rows`, which must be in bounds.
    ///
    /// Otherwise a debug build panics, and a release build returns an empty block, so that firmware
    /// links no panic path.
    #[inline(always)]
    pub(crate) fn slice(self, rows: Range<usize>, feature_count: usize) -> Self {
        let slice_rows = |matrix: &'a [T]| {
            let values = matrix.get(rows.start * feature_count..rows.end * feature_count);
            debug_assert!(values.is_some(), "the range `rows` is out of bounds");
            values.unwrap_or_default()
        };
        Self { values: slice_rows(self.values), present: self.present.map(slice_rows) }
    }

    /// The single sample at `index`, which must be in bounds.
    #[inline(always)]
    pub(crate) fn row(self, index: usize, feature_count: usize) -> Self {
        self.slice(index..index + 1, feature_count)
    }
}
