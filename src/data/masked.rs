//! Samples with a mask of missing values.

use core::ops::Range;

use super::Samples;
use crate::base::{Error, Float, Token};

/// Samples with a mask of missing values. A NaN that is not masked is an error.
///
/// Searches and reported distances use only the features that are present. Training imputes the
/// missing values of a sample from its best-matching unit. A [`Scaler`](crate::Scaler) ignores
/// missing values, and the initialization methods impute them with the feature's mean.
///
/// ```
/// use somkit::{Masked, prelude::*};
///
/// let samples = [[0.0, 0.0], [1.0, 10.0], [1.0, f32::NAN]];
/// let missing = samples.map(|sample| sample.map(f32::is_nan));
///
/// let mut som = Som::<f32, 5, 1, 2>::new(Topology::Rect);
/// let masked = Masked::new(&samples, missing.as_flattened())?;
/// som.fit(&masked, &Batch::default(), &mut Workspace::new())?;
///
/// let (filled, _) = som.fill_in(&samples[2], &missing[2])?;
/// assert!((filled[1] - 10.0).abs() < 0.1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Masked<'a, X: ?Sized> {
    samples: &'a X,
    missing: &'a [bool],
}

impl<'a, X: ?Sized> Masked<'a, X> {
    /// `missing` has one flag per value, in row-major order. A flagged value is ignored, and may be
    /// NaN.
    ///
    /// # Errors
    ///
    /// If `missing.len()` is not the sample count times the feature count.
    pub fn new<T: Float>(samples: &'a X, missing: &'a [bool]) -> Result<Self, Error>
    where
        X: Samples<T>,
    {
        Error::require_length(
            "missing",
            samples.count().saturating_mul(samples.features()),
            missing.len(),
        )?;
        Ok(Self { samples, missing })
    }
}

impl<T: Float, X: Samples<T> + ?Sized> Samples<T> for Masked<'_, X> {
    type Row = X::Row;

    fn count(&self) -> usize {
        self.samples.count()
    }

    fn features(&self) -> usize {
        self.samples.features()
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        self.samples.read(rows, buffer)
    }

    fn missing(&self) -> Option<&[bool]> {
        Some(self.missing)
    }

    fn is_rescaled(&self, feature: usize, token: Token) -> bool {
        self.samples.is_rescaled(feature, token)
    }
}
