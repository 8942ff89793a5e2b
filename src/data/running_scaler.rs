//! The incremental form of the robust scaler. See [`bins`](super::bins) for the algorithm.

use core::fmt;

use super::scaler::add_to_histograms;
use super::values::{for_each_value, max_input_magnitude};
use super::{Bins, Samples, Scaler};
use crate::base::{Error, Features, Float, Scalar, Token, check_feature_count};

/// A streaming version of [`Scaler::robust`]. It takes 520 bytes per feature, and its result is
/// bit-identical however the samples are split into batches.
///
/// ```
/// use somkit::RunningScaler;
///
/// let mut running = RunningScaler::<[f32; 1]>::new(1)?;
/// for second in 0..100 {
///     let reading = if second == 7 { 9999.0 } else { 20.0 + (second % 3) as f32 };
///     running.add(&[[reading]])?;
/// }
/// assert_eq!(running.scaler()?.offsets()[0].round(), 21.0);
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone)]
pub struct RunningScaler<R: Features> {
    /// One histogram per feature.
    pub(crate) histograms: R::Of<Bins>,
}

impl<T: Float, R: Features<Scalar = T>> RunningScaler<R> {
    /// An empty scaler for samples of `features` values.
    ///
    /// # Errors
    ///
    /// If `features` is out of range, or differs from the constant length of `R`.
    pub fn new(features: usize) -> Result<Self, Error> {
        check_feature_count(features)?;
        Error::require_feature_count(0, R::COUNT.unwrap_or(features), features)?;
        Ok(Self { histograms: R::filled_row(features, Bins::EMPTY, Token) })
    }

    /// Adds `samples` to the statistics. Missing values are skipped.
    ///
    /// # Errors
    ///
    /// If a sample has the wrong feature count, or a value is not finite. No sample is added then.
    pub fn add(&mut self, samples: &(impl Samples<T> + ?Sized)) -> Result<(), Error> {
        if samples.count() > 0 {
            Error::require_feature_count(0, self.histograms.as_ref().len(), samples.features())?;
        }
        // Validate every value first, so that an error leaves the histograms unchanged.
        for_each_value::<T, R, _>(samples, |_, _, _| ())?;
        add_to_histograms::<T, R>(self.histograms.as_mut(), samples)
    }

    /// The scaler for the samples so far.
    ///
    /// # Errors
    ///
    /// If no sample has been added.
    pub fn scaler(&self) -> Result<Scaler<R>, Error> {
        Scaler::from_histograms(self.histograms.as_ref())
    }

    /// Whether a deserialized histogram is valid for the scalar type `T`.
    pub(crate) fn is_valid_state(bins: &Bins) -> bool {
        bins.is_valid(max_input_magnitude::<T>().as_f64())
    }
}

impl<R: Features> fmt::Debug for RunningScaler<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RunningScaler").field(&self.histograms.as_ref()).finish()
    }
}
