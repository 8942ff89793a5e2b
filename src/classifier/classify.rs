//! The [`Classify`] trait, which implements every operation once for the three classifier types.

use core::fmt;

use bytemuck::cast;

use super::header::ModelHeader;
use super::inference::Query;
use super::model::ModelRef;
use super::prediction::{Prediction, Score};
use super::weight::{Arithmetic, Weight};
use super::{calibration, file, glvq};
use crate::base::{Error, FormatError, Grid, ParameterValue, Token};
use crate::kernel::prevent_const_folding;

type ReadingOf<C> = <<C as Classify>::Weight as Weight>::Reading;
type DistanceOf<C> = <<C as Classify>::Weight as Weight>::Distance;

/// The methods of a nearest-prototype classifier: a [`Classifier`](crate::Classifier), a
/// [`ClassifierView`](crate::ClassifierView) or a `DynClassifier`. This trait is sealed.
///
/// The model scales the readings, applies a learned linear projection, and returns the class of the
/// nearest prototype, as the GMLVQ and ProtoNN family does. The prototypes are laid out on a grid
/// after they are learned, one per node. The grid plays no part in the search.
///
/// Readings are in the sensor's own units: `f32` for an `f32` model, and `i32` counts for an
/// integer model. The methods fail if the number of readings is wrong, or if one is not finite. An
/// `f32` model in format version 1 or 2 also rejects a reading that would overflow a distance. For
/// a const-sized integer model, none of that can happen.
#[expect(clippy::missing_errors_doc, reason = "the trait's docs state the common errors")]
pub trait Classify {
    /// The model's scalar type: `f32`, `i16` or `i8`.
    type Weight: Weight;
    /// One sample: `[_; D]`, or `[_]` for a runtime-sized model.
    type Readings: AsRef<[ReadingOf<Self>]> + ?Sized;

    /// The header and the tables. Unused bytes may follow the tables.
    #[doc(hidden)]
    fn parts(&self, _: Token) -> (ModelHeader, &[u8]);
    /// The tables are `None` if they are borrowed.
    #[doc(hidden)]
    fn parts_mut(&mut self, _: Token) -> (&mut ModelHeader, Option<&mut [u8]>);
    /// A scratch buffer with at least one element per feature.
    #[doc(hidden)]
    fn new_scratch(&self, _: Token) -> impl AsMut<[ReadingOf<Self>]> + use<Self>;

    /// The grid that the prototypes are laid out on.
    fn grid(&self) -> Grid {
        self.parts(Token).0.grid
    }

    /// The number of features, which is the number of readings in a sample.
    fn features(&self) -> usize {
        self.parts(Token).0.feature_count
    }

    /// The output dimension of the learned projection, or `None` if the model has no projection.
    #[doc(alias = "projection_dim")]
    fn axes(&self) -> Option<usize> {
        Some(self.parts(Token).0.projection_dim.into()).filter(|&dim| dim > 0)
    }

    /// A hash of the model's units, and of the names of its features and classes if it was given
    /// them. A model can only be replaced by one with the same fingerprint. It is `None` for a file
    /// in a format that predates fingerprints.
    fn fingerprint(&self) -> Option<u32> {
        let header = self.parts(Token).0;
        header.version.stores_fingerprint().then_some(header.fingerprint)
    }

    /// The class of the prototype at index `node` of the grid, or `None` if `node` is out of range.
    fn class_of(&self, node: usize) -> Option<u16> {
        let model = borrow_model(self);
        let row = (0..model.header.grid.nodes()).find(|&row| model.node_index(row) == node)?;
        Some(model.class(row))
    }

    /// Predicts only the class. It takes about a third of the time of [`classify`](Self::classify).
    #[doc(alias = "predict_class")]
    #[inline]
    fn class(&self, readings: &Self::Readings) -> Result<u16, Error> {
        let mut scratch = self.new_scratch(Token);
        let model = borrow_model_without_const_folding(self)?;
        let mut query = Query::new(model, readings.as_ref(), &[], scratch.as_mut())?;
        Ok(query.find_nearest::<false>()?.class)
    }

    /// Predicts the class, and returns it with the nearest node, its distance and the margin.
    #[doc(alias = "predict")]
    #[inline]
    fn classify(&self, readings: &Self::Readings) -> Result<Prediction<DistanceOf<Self>>, Error> {
        predict::<_, true>(self, readings, &[])
    }

    /// [`classify`](Self::classify) for a sample with missing values, such as those of a failed
    /// sensor. A reading whose flag in `missing` is set can hold any value.
    ///
    /// It also fails if `missing` does not have one flag per reading, or all its flags are set.
    fn classify_masked(
        &self,
        readings: &Self::Readings,
        missing: &[bool],
    ) -> Result<Prediction<DistanceOf<Self>>, Error> {
        Error::require_length("missing", self.features(), missing.len())?;
        if missing.iter().all(|&is_missing| is_missing) {
            return Err(Error::AllMissing { sample: 0 });
        }
        predict::<_, true>(self, readings, missing)
    }

    /// Computes the anomaly score, which is the distance to the nearest prototype, and compares it
    /// with the threshold. It also fails if the model has not been [calibrated](Self::calibrate).
    #[doc(alias = "score_anomaly")]
    #[inline]
    fn score(&self, readings: &Self::Readings) -> Result<Score<DistanceOf<Self>>, Error> {
        let threshold = self.threshold().ok_or(Error::Uncalibrated)?;
        let Prediction { class, node, distance, .. } = predict::<_, false>(self, readings, &[])?;
        let is_anomaly = distance > threshold || distance == Self::Weight::MAX_DISTANCE;
        Ok(Score { class, node, distance, threshold, is_anomaly })
    }

    /// The distance above which a sample is an anomaly, or `None` if the model is not calibrated.
    fn threshold(&self) -> Option<DistanceOf<Self>> {
        let header = self.parts(Token).0;
        header.is_calibrated.then(|| cast(header.threshold_bits))
    }

    /// Sets the anomaly [`threshold`](Self::threshold). It fails if `threshold` is negative, not
    /// finite, or `u32::MAX`.
    fn set_threshold(&mut self, threshold: DistanceOf<Self>) -> Result<(), Error> {
        // Non-negative floats order as their bits do. Negative floats and NaN are above infinity.
        let bits: u32 = cast(threshold);
        let max_bits: u32 = cast(Self::Weight::MAX_DISTANCE);
        let value = if Self::Weight::IS_FLOAT {
            ParameterValue::float(threshold)
        } else {
            ParameterValue::integer(bits as usize)
        };
        Error::require(bits < max_bits, "threshold", value, "finite and non-negative")?;
        let header = self.parts_mut(Token).0;
        header.threshold_bits = bits;
        header.is_calibrated = true;
        Ok(())
    }

    /// Sets the anomaly threshold so that, on average, at most `false_alarm_rate` of the samples
    /// from the distribution of `normal` exceed it. `normal` must not be the training data, which
    /// is closer to the prototypes than new data is.
    ///
    /// It iterates over `normal` four times, and uses 1 KB of stack. It also fails if
    /// `false_alarm_rate` is not between 0 and 1, if `normal` has fewer than
    /// `1 / false_alarm_rate - 1` rows, or if more than `false_alarm_rate` of them saturate.
    fn calibrate<'a>(
        &mut self,
        normal: impl IntoIterator<Item = &'a Self::Readings, IntoIter: Clone>,
        false_alarm_rate: f64,
    ) -> Result<(), Error>
    where
        Self::Readings: 'a,
    {
        let distances = normal.into_iter().enumerate().map(|(index, readings)| {
            predict::<_, false>(self, readings, &[])
                .map(|prediction| cast(prediction.distance))
                .map_err(|error| error.map_sample_index(|_| index))
        });
        let threshold_bits = calibration::select_threshold(distances, false_alarm_rate)?;
        self.set_threshold(cast(threshold_bits)).map_err(|_| Error::Parameter {
            name: "false_alarm_rate",
            value: ParameterValue::float(false_alarm_rate),
            must_be: "above the fraction of normal rows that saturate",
        })
    }

    /// Runs one step of supervised fine-tuning (GLVQ). The nearest prototype of `class` moves
    /// toward the sample, and the nearest prototype of any other class moves away. `rate` is the
    /// learning rate; 0.01 gives small steps.
    ///
    /// The model is no longer calibrated afterwards. It also fails if no prototype has that class,
    /// `rate` is not from 0 to 1, or the model is a [`ClassifierView`](crate::ClassifierView).
    fn learn(&mut self, readings: &Self::Readings, class: u16, rate: f32) -> Result<(), Error>
    where
        Self: Classify<Weight = f32>,
    {
        let model = borrow_model(self);
        let mut scratch = self.new_scratch(Token);
        let dim = Query::new(model, readings.as_ref(), &[], scratch.as_mut())?.project()?.len();
        debug_assert!(dim <= scratch.as_mut().len());
        let projected = scratch.as_mut().get(..dim).unwrap_or_default();
        let updates = glvq::compute_updates(&model, projected, class, rate)?;
        let weight_count = model.prototypes.len();

        let (header, Some(tables)) = self.parts_mut(Token) else {
            return Err(Error::Parameter {
                name: "self",
                value: ParameterValue::text("a `ClassifierView`"),
                must_be: "a model that owns its weights",
            });
        };
        // The prototypes are the last table.
        let end = header.tables_len::<f32>() as usize;
        let start = end - weight_count * size_of::<f32>();
        debug_assert!(end <= tables.len());
        let prototypes = tables.get_mut(start..end).unwrap_or_default();
        glvq::apply_updates(updates, projected, prototypes.as_chunks_mut().0);
        header.threshold_bits = 0;
        header.is_calibrated = false;
        Ok(())
    }

    /// The number of bytes that [`save`](Self::save) writes.
    fn saved_len(&self) -> usize {
        self.parts(Token).0.file_len::<Self::Weight>() as usize
    }

    /// Writes the model to the start of `out`, and returns that part. It fails if `out` is shorter
    /// than [`saved_len`](Self::saved_len).
    fn save<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let (header, tables) = self.parts(Token);
        file::write::<Self::Weight>(&header, tables, out)
    }
}

#[inline(always)]
pub(super) fn borrow_model<C: Classify + ?Sized>(classifier: &C) -> ModelRef<'_, C::Weight> {
    let (header, tables) = classifier.parts(Token);
    ModelRef::new(header, tables)
}

/// [`borrow_model`], with the contents of the tables hidden from the optimizer. For a model in a
/// `static`, the optimizer would otherwise emit instructions for every weight, which is beneficial
/// only for the smallest models.
#[inline(always)]
fn borrow_model_without_const_folding<C: Classify + ?Sized>(
    classifier: &C,
) -> Result<ModelRef<'_, C::Weight>, Error> {
    const MAX_CONST_FOLDED_LEN: usize = 128;
    let (header, tables) = classifier.parts(Token);
    let len = header.tables_len::<C::Weight>() as usize;
    let tables = if len <= MAX_CONST_FOLDED_LEN { tables } else { prevent_const_folding(tables) };
    Ok(ModelRef::new(header, tables.get(..len).ok_or(FormatError::Invalid)?))
}

/// `missing` is empty, or has one flag per reading. Without `WITH_MARGIN`, the margin is zero.
#[inline(always)]
fn predict<C: Classify + ?Sized, const WITH_MARGIN: bool>(
    classifier: &C,
    readings: &C::Readings,
    missing: &[bool],
) -> Result<Prediction<DistanceOf<C>>, Error> {
    let mut scratch = classifier.new_scratch(Token);
    let model = borrow_model_without_const_folding(classifier)?;
    Query::new(model, readings.as_ref(), missing, scratch.as_mut())?.predict::<WITH_MARGIN>()
}

/// Writes a classifier's `Debug` output: its shape and settings, without its weights.
pub(super) fn fmt_summary(
    type_name: &str,
    classifier: &(impl Classify + ?Sized),
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    f.debug_struct(type_name)
        .field("grid", &classifier.grid())
        .field("features", &classifier.features())
        .field("axes", &classifier.axes())
        .field("threshold", &classifier.threshold())
        .field("fingerprint", &classifier.fingerprint())
        .field("saved_len", &classifier.saved_len())
        .finish_non_exhaustive()
}
