//! [`DynClassifier`], the runtime-sized classifier that is trained and quantized.

use core::fmt;
use core::marker::PhantomData;
use std::io;
use std::path::Path;
use std::vec::Vec;

use super::classify::{Classify, borrow_model, fmt_summary};
use super::float_model::{EncodedModel, FloatModel};
use super::header::ModelHeader;
use super::train::{self, Recipe, TrainedModel};
use super::weight::Weight;
use super::{file, fingerprint, quantize};
use crate::base::{Error, Float, Token};
use crate::data::{LINEAR_LIMIT, Samples};
use crate::format::files;

/// A nearest-prototype classifier whose size is chosen at run time. This is the type to train.
///
/// Training learns labeled prototypes together with a linear projection, as in the GMLVQ and
/// ProtoNN family of models. The prototypes are laid out on a grid afterwards, so that the model
/// can be plotted as a map.
///
/// ```
/// use somkit::prelude::*;
///
/// let readings = [[20.1, 1013.0], [20.9, 1011.0], [35.2, 990.0], [34.8, 993.0]];
/// let trained = DynClassifier::train(&readings, &[0, 0, 1, 1], &Recipe::new(Grid::new(3, 2, Topology::Rect)?))?;
/// assert_eq!(trained.classify(&[33.0, 995.0])?.class, 1);
///
/// // The device reads tenths of a degree, and whole hectopascals.
/// let bytes = trained.quantize::<i8>(&[0.1, 1.0])?.to_bytes();
/// let on_device = Classifier::<i8, 3, 2, 2>::try_from_bytes(&bytes)?;
/// assert_eq!(on_device.classify(&[330, 995])?.class, 1);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "GMLVQ", alias = "ProtoNN")]
#[derive(Clone)]
pub struct DynClassifier<T: Weight> {
    header: ModelHeader,
    tables: Vec<u8>,
    /// The centers before they were rounded to `f32`. They are not saved, so this is empty in a
    /// loaded model.
    exact_centers: Vec<f64>,
    /// A row-major subset of the training samples, minus the centers, for validating a quantized
    /// model. It is empty in a loaded model too.
    validation_samples: Vec<f32>,
    weight: PhantomData<T>,
}

impl<T: Weight> DynClassifier<T> {
    pub(super) fn new(EncodedModel { header, tables }: EncodedModel) -> Self {
        Self {
            header,
            tables,
            exact_centers: Vec::new(),
            validation_samples: Vec::new(),
            weight: PhantomData,
        }
    }

    /// Loads the model in `bytes`. Nothing is allocated until `bytes` has been validated.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or holds a model of a different weight type.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (header, tables) = file::parse::<T>(bytes)?;
        Ok(Self::new(EncodedModel { header, tables: tables.into() }))
    }

    /// The value of 1 in this model's [distances](crate::Prediction::distance) and threshold, as a
    /// distance of the `f32` model. It is `None` for an integer model in format version 1 or 2.
    #[must_use]
    pub fn distance_unit(&self) -> Option<f64> {
        if T::IS_FLOAT {
            return Some(1.0);
        }
        let header = self.header;
        header.version.compresses_readings().then(|| LINEAR_LIMIT / f64::from(header.linear_limit))
    }

    /// Serializes the model as the bytes of its file.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        files::serialize_to_vec(self.saved_len(), |out| Classify::save(self, out))
    }

    /// Writes the model to a file, [atomically](crate::write_atomically).
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        files::write_atomically(path, &self.to_bytes())
    }

    /// Reads a model from a file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or [`from_bytes`](Self::from_bytes) rejects it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        files::load(path.as_ref(), Self::from_bytes)
    }

    /// Whether the model's fingerprint is that of these [names](DynClassifier::named) and, for an
    /// integer model, of the `units` that it was [quantized](DynClassifier::quantize) with.
    #[must_use]
    pub fn matches_schema(
        &self,
        features: &[impl AsRef<str>],
        classes: &[impl AsRef<str>],
        units: &[f64],
    ) -> bool {
        let name_hash = fingerprint::hash_names(features, classes);
        let expected =
            if T::IS_FLOAT { name_hash } else { fingerprint::hash_units(name_hash, units) };
        self.fingerprint() == Some(expected)
    }
}

impl DynClassifier<f32> {
    /// Trains on raw `samples` and the class of each. For anomaly detection alone, give every
    /// sample the same class.
    ///
    /// Scaling is [robust](crate::Scaler::robust), and a value beyond 8 deviations is compressed
    /// logarithmically, here and in inference. A missing value is imputed with its feature's
    /// center. Every class gets at least one prototype. A rare class is weighted up toward 0.6 of
    /// the mean class size. The same inputs give a bit-identical model.
    ///
    /// # Errors
    ///
    /// If a sample is invalid, `classes` does not have one element per sample, or `recipe` is out
    /// of range or does not allow one prototype per class.
    pub fn train(
        samples: &(impl Samples<f32> + ?Sized),
        classes: &[u16],
        recipe: &Recipe,
    ) -> Result<Self, Error> {
        Self::train_weighted(samples, classes, &[], recipe)
    }

    /// [`train`](Self::train) with class weights: the cost of an error on class `c` is multiplied
    /// by `weights[c]`. A class past the end of `weights` has a weight of 1.
    ///
    /// # Errors
    ///
    /// As for `train`, or if a weight is not positive and finite.
    pub fn train_weighted(
        samples: &(impl Samples<f32> + ?Sized),
        classes: &[u16],
        weights: &[f32],
        recipe: &Recipe,
    ) -> Result<Self, Error> {
        let values = read_training_values(samples, classes, weights)?;
        let feature_count = samples.features();
        train::train_model(values, samples.missing(), feature_count, classes, weights, recipe)
            .map(Self::from_trained)
    }

    /// [`train_weighted`](Self::train_weighted) on `f64` samples, for features whose offset is
    /// large relative to their variation, such as a longitude. They are centered before they are
    /// narrowed to `f32`, and [`quantize`](Self::quantize) uses the exact centers.
    ///
    /// The `f32` model still takes `f32` readings, and is saved with `f32` centers. So quantize it
    /// before saving, and call [`find_unresolved_feature`](Self::find_unresolved_feature) before
    /// using it directly.
    ///
    /// # Errors
    ///
    /// As for `train_weighted`, or if a value is beyond the range of `f32`.
    pub fn train_f64(
        samples: &(impl Samples<f64> + ?Sized),
        classes: &[u16],
        weights: &[f32],
        recipe: &Recipe,
    ) -> Result<Self, Error> {
        let values = read_training_values(samples, classes, weights)?;
        let feature_count = samples.features();
        train::train_model_f64(values, samples.missing(), feature_count, classes, weights, recipe)
            .map(Self::from_trained)
    }

    fn from_trained(TrainedModel { model, validation_samples }: TrainedModel) -> Self {
        let exact_centers = model.inputs.iter().map(|input| input.center).collect();
        Self { exact_centers, validation_samples, ..Self::new(model.encode()) }
    }

    /// Decodes the tables, and restores the exact centers if they are known.
    fn decode(&self) -> FloatModel {
        let mut model = FloatModel::decode(&borrow_model(self));
        for (input, &center) in model.inputs.iter_mut().zip(&self.exact_centers) {
            input.center = center;
        }
        model
    }

    /// If rounding the training samples to `f32` changes the predicted classes, returns the feature
    /// with the largest rounding error. Only the quantized models are then usable. It is `None`
    /// unless the model comes from [`train_f64`](Self::train_f64).
    #[must_use]
    pub fn find_unresolved_feature(&self) -> Option<usize> {
        quantize::find_unresolved_feature(&self.decode(), &self.validation_samples)
    }

    /// Sets the model's [fingerprint](Classify::fingerprint) to a hash of the names of its
    /// `features` and `classes`, in order. The names are not stored. Call it before quantizing,
    /// which adds the units to the hash.
    #[doc(alias = "with_schema_fingerprint")]
    #[must_use]
    pub fn named(mut self, features: &[impl AsRef<str>], classes: &[impl AsRef<str>]) -> Self {
        // A format version that cannot store a fingerprint is converted to one that can.
        if !self.header.version.stores_fingerprint() {
            let mut converted = Self::new(self.decode().encode());
            converted.header.threshold_bits = self.header.threshold_bits;
            converted.header.is_calibrated = self.header.is_calibrated;
            self = converted;
        }
        self.header.fingerprint = fingerprint::hash_names(features, classes);
        self
    }

    /// Quantizes the model to `i16` or `i8`. The result takes `i32` counts, uses no floating point,
    /// and is not calibrated.
    ///
    /// `units` gives, for each feature, the value of one count in the units that the model was
    /// trained in. If it was trained on the counts themselves, every unit is 1.
    ///
    /// The result is validated against this model on a subset of the training samples or, for a
    /// model that was loaded, on the prototypes. Centers are rounded to whole counts. So, with a
    /// projection, the two models' distances differ on a feature whose range is only a count or
    /// two, such as a flag.
    ///
    /// # Errors
    ///
    /// If `units` does not have one positive value per feature. [`Error::Quantization`] names a
    /// feature whose counts would overflow `i32`, or are so coarse that the two models disagree. If
    /// they disagree because `Q` has too few bits, [`Error::Parameter`] names `Q`.
    pub fn quantize<Q: Weight<Reading = i32>>(
        &self,
        units: &[f64],
    ) -> Result<DynClassifier<Q>, Error> {
        Error::require_length("units", self.features(), units.len())?;
        let is_positive = |unit: f64| unit.is_normal() && unit > 0.0;
        Error::require_each(units, is_positive, "units", "positive and finite")?;

        let model = self.decode();
        let samples = &self.validation_samples;
        let mut quantized =
            DynClassifier::<Q>::new(quantize::quantize_model::<Q>(&model, units, samples)?);
        quantized.header.fingerprint = fingerprint::hash_units(self.header.fingerprint, units);
        quantize::check_agreement(&model, &quantized, units, samples)?;
        Ok(quantized)
    }
}

/// Validates the length of `classes` and the class `weights`, and returns `samples` row-major.
fn read_training_values<V: Float>(
    samples: &(impl Samples<V> + ?Sized),
    classes: &[u16],
    weights: &[f32],
) -> Result<Vec<V>, Error> {
    let sample_count = samples.count();
    Error::require_length("classes", sample_count, classes.len())?;
    let is_positive = |weight: f32| weight.is_normal() && weight > 0.0;
    Error::require_each(weights, is_positive, "weights", "positive and finite")?;
    let mut values = crate::memory::zeroed_vec(sample_count.saturating_mul(samples.features()))?;
    samples.read(0..sample_count, &mut values)?;
    Ok(values)
}

impl<T: Weight> Classify for DynClassifier<T> {
    type Weight = T;
    type Readings = [T::Reading];

    fn parts(&self, _: Token) -> (ModelHeader, &[u8]) {
        (self.header, &self.tables)
    }

    fn parts_mut(&mut self, _: Token) -> (&mut ModelHeader, Option<&mut [u8]>) {
        (&mut self.header, Some(&mut self.tables))
    }

    fn new_scratch(&self, _: Token) -> impl AsMut<[T::Reading]> + use<T> {
        bytemuck::zeroed_vec(self.header.feature_count)
    }
}

impl<T: Weight> PartialEq for DynClassifier<T> {
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header && self.tables == other.tables
    }
}

impl<T: Weight> fmt::Debug for DynClassifier<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt_summary("DynClassifier", self, f)
    }
}
