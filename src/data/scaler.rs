//! Feature scaling: standard, robust and min-max scalers, and the view that applies one.

use core::ops::Range;

use super::bins::{Bins, OUTLIER_Z_SCORE};
use super::moments::{LocationScale, ShiftedMoments};
use super::values::for_each_value;
use super::{Row, Samples, Scaling, copy_row};
use crate::base::{
    Error, Features, Float, ParameterValue, Scalar, Token, assert_same_feature_count,
    check_feature_count, const_as_f64,
};

/// An offset and a scale per feature: `scaled = (raw - offset) / scale`.
///
/// `R` is `[T; D]`, or `Vec<T>` under `std`. A feature that never varies gets a scale of 1.
///
/// ```
/// use somkit::Scaler;
///
/// let readings = [[101_320.0, 20.0], [101_330.0, 22.0]];
/// let scaler = Scaler::standard(&readings)?;
///
/// assert_eq!(scaler.transform(&[101_330.0, 21.0])?, [1.0, 0.0]);
/// assert_eq!(scaler.inverse(&[-1.0, 1.0])?, [101_320.0, 22.0]);
/// let scaled = scaler.apply(&readings); // train on this: nothing is copied
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaler<R> {
    offsets: R,
    scales: R,
}

impl<T: Float, R: Features<Scalar = T>> Scaler<R> {
    /// A scaler with the given offsets and scales.
    ///
    /// # Errors
    ///
    /// If the lengths of `offsets` and `scales` differ, a value is not finite, or a scale is not
    /// positive.
    pub fn new(offsets: R, scales: R) -> Result<Self, Error> {
        check_parameters(offsets.as_ref(), scales.as_ref())?;
        Ok(Self { offsets, scales })
    }

    /// Standardizes each feature by its trimmed mean and standard deviation, so that a few outliers
    /// have no effect. Without outliers, it equals [`standard`](Self::standard) up to rounding.
    ///
    /// Values more than 8 standard deviations of the inliers from their mean are trimmed, as long
    /// as they are at most 2% of the values, or 10% if they repeat exactly, as error codes do. A
    /// nearly constant feature is scaled so that its z-scores are at most 4.
    /// [`far_out`](Self::far_out) lists the outliers.
    ///
    /// It reads the samples once, into the same state as a [`RunningScaler`](crate::RunningScaler).
    /// That is on the stack if the feature count is a constant.
    ///
    /// ```
    /// use somkit::Scaler;
    ///
    /// let mut readings = [[19.0], [21.0]].repeat(10);
    /// readings.push([9999.0]);
    /// let scaler = Scaler::robust(&readings[..])?;
    ///
    /// assert_eq!((scaler.offsets(), scaler.scales()), (&[20.0], &[1.0]));
    /// assert_eq!(scaler.far_out(&readings[..], |sample, _| assert_eq!(sample, 20))?, 1);
    /// # Ok::<(), somkit::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are no samples, or a value is not finite.
    #[inline(never)]
    pub fn robust(samples: &(impl Samples<T, Row = R> + ?Sized)) -> Result<Self, Error> {
        let mut histograms = R::filled_row(get_feature_count(samples)?, Bins::EMPTY, Token);
        add_to_histograms::<T, R>(histograms.as_mut(), samples)?;
        Self::from_histograms(histograms.as_ref())
    }

    /// Gives each feature a mean of 0 and a population standard deviation of 1.
    ///
    /// # Errors
    ///
    /// If there are no samples, or a value is not finite.
    pub fn standard(samples: &(impl Samples<T, Row = R> + ?Sized)) -> Result<Self, Error> {
        let feature_count = get_feature_count(samples)?;
        let mut feature_moments = R::filled_row(feature_count, ShiftedMoments::default(), Token);
        let feature_moments = feature_moments.as_mut();
        // The first pass finds the means, so that a large offset costs the second no precision.
        for _ in 0..2 {
            for moments in &mut *feature_moments {
                moments.restart_at_mean();
            }
            for_each_value::<T, R, _>(samples, |_, feature, value| {
                feature_moments[feature].add(value.as_f64());
            })?;
        }
        let estimate = |moments: &ShiftedMoments| LocationScale {
            location: moments.mean(),
            scale: moments.std_dev(),
        };
        Self::from_estimates(feature_moments.iter().map(estimate))
    }

    /// Gives each feature a minimum of 0 and a maximum of 1.
    ///
    /// # Errors
    ///
    /// If there are no samples, or a value is not finite.
    pub fn min_max(samples: &(impl Samples<T, Row = R> + ?Sized)) -> Result<Self, Error> {
        #[derive(Clone, Copy)]
        struct Extrema {
            min: f64,
            max: f64,
        }

        let empty = Extrema { min: f64::INFINITY, max: f64::NEG_INFINITY };
        let mut extrema = R::filled_row(get_feature_count(samples)?, empty, Token);
        let extrema = extrema.as_mut();
        for_each_value::<T, R, _>(samples, |_, feature, value| {
            let Extrema { min, max } = &mut extrema[feature];
            let value = value.as_f64();
            *min = if value < *min { value } else { *min };
            *max = if value > *max { value } else { *max };
        })?;
        Self::from_estimates(extrema.iter().map(|&Extrema { min, max }| {
            if min <= max {
                LocationScale { location: min, scale: max - min }
            } else {
                LocationScale::ZERO
            }
        }))
    }

    /// The robust scaler for one histogram per feature.
    pub(super) fn from_histograms(histograms: &[Bins]) -> Result<Self, Error> {
        if histograms.iter().all(|bins| *bins == Bins::EMPTY) {
            return Err(Error::NoSamples);
        }
        Self::from_estimates(histograms.iter().map(Bins::trimmed_moments))
    }

    /// Rounds one estimate per feature to `T`, and replaces degenerate scales.
    fn from_estimates(
        estimates: impl ExactSizeIterator<Item = LocationScale>,
    ) -> Result<Self, Error> {
        let mut offsets = R::zeroed_row(estimates.len(), Token);
        let mut scales = R::zeroed_row(estimates.len(), Token);
        for (feature, LocationScale { location, scale }) in estimates.enumerate() {
            // A scale within one ULP of the offset is rounding error, and must not be amplified.
            let ulp = location.abs() * T::epsilon().as_f64();
            let is_varying = scale > ulp && scale >= T::min_positive_value().as_f64();
            offsets.as_mut()[feature] = T::cast_f64(location);
            scales.as_mut()[feature] = if is_varying {
                T::cast_f64(scale.min(T::max_value().as_f64()))
            } else if scale > 1.0 {
                T::cast_f64(ulp)
            } else {
                T::one()
            };
        }
        Self::new(offsets, scales)
    }

    /// Calls `visit(sample, feature)` for each outlier, and returns their count. An outlier is a
    /// value whose scaled magnitude (its z-score) exceeds 8.
    ///
    /// # Errors
    ///
    /// If a sample has the wrong feature count, or a value is not finite.
    #[doc(alias = "for_each_outlier")]
    pub fn far_out(
        &self,
        samples: &(impl Samples<T> + ?Sized),
        mut visit: impl FnMut(usize, usize),
    ) -> Result<usize, Error> {
        // An inlier can have exactly the limiting z-score, and must not round to an outlier.
        const ROUNDING_TOLERANCE: f64 = 1.001;
        const THRESHOLD: f64 = OUTLIER_Z_SCORE * ROUNDING_TOLERANCE;

        let scaling = self.scaling();
        let mut outlier_count = 0;
        if samples.count() > 0 {
            Error::require_feature_count(0, self.offsets.as_ref().len(), samples.features())?;
        }
        for_each_value::<T, R, _>(samples, |sample, feature, value| {
            if scaling.apply_one(feature, value).abs() > T::cast_f64(THRESHOLD) {
                visit(sample, feature);
                outlier_count += 1;
            }
        })?;
        Ok(outlier_count)
    }

    /// The offset that is subtracted from each feature.
    pub fn offsets(&self) -> &R {
        &self.offsets
    }

    /// The scale by which each feature is then divided.
    pub fn scales(&self) -> &R {
        &self.scales
    }

    /// A view of `samples` that scales them as they are read.
    pub fn apply<'a, X: Samples<T> + ?Sized>(&'a self, samples: &'a X) -> Scaled<'a, R, X> {
        assert_same_feature_count::<R, X::Row>();
        Scaled { scaler: self, samples, is_compressed: false }
    }

    /// Scales one sample.
    ///
    /// # Errors
    ///
    /// If `sample` has the wrong feature count.
    pub fn transform(&self, sample: &(impl Row<T> + ?Sized)) -> Result<R, Error> {
        let mut scaled = self.copy_sample(sample)?;
        self.scaling().apply(scaled.as_mut());
        Ok(scaled)
    }

    /// Converts one scaled sample or node back to the original units.
    ///
    /// # Errors
    ///
    /// If `sample` has the wrong feature count.
    pub fn inverse(&self, sample: &(impl Row<T> + ?Sized)) -> Result<R, Error> {
        let mut raw = self.copy_sample(sample)?;
        self.scaling().apply_inverse(raw.as_mut());
        Ok(raw)
    }

    /// Scales one sample and compresses its outliers, as [`Scaled::tamed`] does.
    ///
    /// ```
    /// let scaler = somkit::Scaler::new([20.0], [2.0])?;
    /// assert_eq!(scaler.transform_compressed(&[148.0])?, [20.0]); // a z-score of 64
    /// assert_eq!(scaler.inverse_compressed(&[20.0])?, [148.0]);
    /// # Ok::<(), somkit::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `sample` has the wrong feature count.
    pub fn transform_compressed(&self, sample: &(impl Row<T> + ?Sized)) -> Result<R, Error> {
        let mut scaled = self.copy_sample(sample)?;
        self.scaling().with_compression(true).apply(scaled.as_mut());
        Ok(scaled)
    }

    /// Converts a node of a map that was trained on [`Scaled::tamed`] samples to the original units.
    ///
    /// # Errors
    ///
    /// If `sample` has the wrong feature count.
    pub fn inverse_compressed(&self, sample: &(impl Row<T> + ?Sized)) -> Result<R, Error> {
        let mut raw = self.copy_sample(sample)?;
        self.scaling().with_compression(true).apply_inverse(raw.as_mut());
        Ok(raw)
    }

    fn copy_sample(&self, sample: &(impl Row<T> + ?Sized)) -> Result<R, Error> {
        let mut copy = self.offsets.clone();
        copy_row(sample, 0, copy.as_mut())?;
        Ok(copy)
    }

    pub(crate) fn scaling(&self) -> Scaling<'_, T> {
        Scaling::new(self.offsets.as_ref(), self.scales.as_ref())
    }
}

impl<T: Float, const D: usize> Scaler<[T; D]> {
    /// [`new`](Self::new), for a `const` or `static`.
    ///
    /// # Panics
    ///
    /// If `new` would fail. In a `const` or `static`, that is a compile error.
    #[must_use]
    pub const fn from_arrays(offsets: [T; D], scales: [T; D]) -> Self {
        assert!(
            check_parameters(&offsets, &scales).is_ok(),
            "`offsets` or `scales` is out of range"
        );
        Self { offsets, scales }
    }
}

const fn check_parameters<T: Float>(offsets: &[T], scales: &[T]) -> Result<(), Error> {
    if offsets.len() != scales.len() {
        return Error::require_length("scales", offsets.len(), scales.len());
    }
    let mut feature = 0;
    while feature < offsets.len() {
        let offset = const_as_f64(offsets[feature]);
        let scale = const_as_f64(scales[feature]);
        if !offset.is_finite() {
            return Err(Error::Parameter {
                name: "offsets",
                value: ParameterValue::float(offsets[feature]),
                must_be: "finite",
            });
        }
        if !(scale.is_finite() && scale > 0.0) {
            return Err(Error::Parameter {
                name: "scales",
                value: ParameterValue::float(scales[feature]),
                must_be: "positive and finite",
            });
        }
        feature += 1;
    }
    check_feature_count(offsets.len())
}

/// The validated feature count of `samples`, which must not be empty.
fn get_feature_count<T: Float>(samples: &(impl Samples<T> + ?Sized)) -> Result<usize, Error> {
    if samples.count() == 0 {
        return Err(Error::NoSamples);
    }
    check_feature_count(samples.features())?;
    Ok(samples.features())
}

/// Adds each value of `samples` to the histogram of its feature. After an error, the values before
/// the invalid block have been added.
pub(super) fn add_to_histograms<T: Float, R: Features<Scalar = T>>(
    histograms: &mut [Bins],
    samples: &(impl Samples<T> + ?Sized),
) -> Result<(), Error> {
    for_each_value::<T, R, _>(samples, |_, feature, value| histograms[feature].add(value.as_f64()))
}

/// Samples that are scaled as they are read; see [`Scaler::apply`].
#[derive(Debug)]
pub struct Scaled<'a, R, X: ?Sized> {
    scaler: &'a Scaler<R>,
    samples: &'a X,
    is_compressed: bool,
}

impl<R, X: ?Sized> Scaled<'_, R, X> {
    /// Compresses outliers logarithmically. Scaled values within ±8 are unchanged, and each doubling
    /// beyond that adds 4, so 5,000 becomes 45.
    ///
    /// With a [robust](Scaler::robust) scaler, an error code then cannot dominate the map, and
    /// extreme values stay distinct. Convert queries with [`Scaler::transform_compressed`], and nodes
    /// with [`Scaler::inverse_compressed`].
    #[doc(alias = "compressed", alias = "companding")]
    #[must_use]
    pub fn tamed(self) -> Self {
        Self { is_compressed: true, ..self }
    }
}

impl<T: Float, R: Features<Scalar = T>, X: Samples<T> + ?Sized> Samples<T> for Scaled<'_, R, X> {
    type Row = R;

    fn count(&self) -> usize {
        self.samples.count()
    }

    fn features(&self) -> usize {
        self.scaler.offsets().as_ref().len()
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        Error::require_feature_count(rows.start, self.features(), self.samples.features())?;
        self.samples.read(rows, buffer)?;
        self.scaler.scaling().with_compression(self.is_compressed).apply(buffer);
        Ok(())
    }

    fn missing(&self) -> Option<&[bool]> {
        self.samples.missing()
    }

    fn is_rescaled(&self, feature: usize, token: Token) -> bool {
        let has_unit_scale = self.scaler.scales().as_ref().get(feature) == Some(&T::one());
        self.is_compressed || !has_unit_scale || self.samples.is_rescaled(feature, token)
    }
}
