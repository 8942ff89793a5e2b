//! Inference on one sample, with no panic path.
//!
//! The readings are scaled, clipped and projected, and the nearest prototype gives the class. From
//! format version 3, scaling includes the compression of large values, and clipping only prevents
//! integer overflow. The reported distance is computed separately, from the unclipped scaled
//! readings to the reconstruction of that prototype. So it includes the deviations that the
//! projection removes, which anomaly detection needs.
//!
//! For `D` features, `R` components and `K` prototypes, it takes O(R D + K R) time, or O(K D) with
//! no projection.

use bytemuck::{Zeroable, cast};

use super::model::ModelRef;
use super::nearest::NearestPrototype;
use super::prediction::Prediction;
use super::projection::{project_in_place, reconstruct_prototype};
use super::weight::Weight;
use crate::base::Error;
use crate::kernel::{inlined, prevent_unroll};

/// One sample, with the model and the scratch buffer to classify it.
pub(super) struct Query<'a, T: Weight> {
    model: ModelRef<'a, T>,
    readings: &'a [T::Reading],
    /// One flag per reading, or empty if no reading is missing.
    missing: &'a [bool],
    /// One element per feature.
    scratch: &'a mut [T::Reading],
}

impl<'a, T: Weight> Query<'a, T> {
    /// `scratch` must have at least one element per feature of `model`.
    #[inline(always)]
    pub(super) fn new(
        model: ModelRef<'a, T>,
        readings: &'a [T::Reading],
        missing: &'a [bool],
        scratch: &'a mut [T::Reading],
    ) -> Result<Self, Error> {
        Error::require_feature_count(0, model.header.feature_count, readings.len())?;
        debug_assert!(readings.len() <= scratch.len());
        let scratch = scratch.get_mut(..readings.len()).unwrap_or_default();
        Ok(Self { model, readings, missing, scratch })
    }

    /// Calls `visit` with each feature's element of the scratch buffer and its scaled reading,
    /// which is `None` if it is missing. Returns the index of the first reading that is out of
    /// range.
    #[inline(always)]
    fn for_each_scaled(
        &mut self,
        mut visit: impl FnMut(&mut T::Reading, Option<T::Reading>),
    ) -> Option<usize> {
        let missing = self.missing;
        let mut first_out_of_range = None;
        let check_and_visit = inlined(
            #[inline(always)]
            |slot: &mut T::Reading, reading_index: usize, scaled, is_in_range: bool| {
                prevent_unroll();
                let is_present = missing.get(reading_index) != Some(&true);
                let out_of_range = (is_present && !is_in_range).then_some(reading_index);
                first_out_of_range = first_out_of_range.or(out_of_range);
                visit(slot, is_present.then_some(scaled));
            },
        );
        let version = self.model.header.version;
        version.scale_readings::<T>(
            self.model.inputs,
            self.model.header.linear_limit,
            self.readings,
            self.scratch,
            check_and_visit,
        );
        first_out_of_range
    }

    /// Scales, clips and projects the sample into the start of the scratch buffer, and returns that
    /// part. The result includes `T::BIAS`, as the stored prototypes do. A missing reading is
    /// imputed with its feature's center, which scales to zero.
    #[inline(always)]
    pub(super) fn project(&mut self) -> Result<&mut [T::Reading], Error> {
        let header = self.model.header;
        let zero = T::Reading::zeroed();
        // If there is a projection, it adds the bias to its own output.
        let bias = if header.projection_dim == 0 { T::BIAS } else { zero };
        let mut sum = zero;
        let first_out_of_range = self.for_each_scaled(
            #[inline(always)]
            |slot, scaled| {
                let clipped = T::clip(scaled.unwrap_or(zero), cast(header.clip_limit_bits));
                *slot = T::add(clipped, bias);
                sum = T::add(sum, clipped);
            },
        );
        // An integer reading that is out of range saturates, which is not an error.
        if T::IS_FLOAT
            && let Some(feature) = first_out_of_range
        {
            let is_finite = self.readings.get(feature).is_some_and(|&value| T::is_finite(value));
            return Err(if is_finite {
                Error::TooLarge { sample: 0, feature }
            } else {
                Error::NonFinite { sample: 0, feature }
            });
        }
        if header.projection_dim > 0 {
            project_in_place(&self.model, self.scratch, sum);
        }
        debug_assert!(header.prototype_dim() <= self.scratch.len());
        Ok(self.scratch.get_mut(..header.prototype_dim()).unwrap_or_default())
    }

    #[inline(always)]
    pub(super) fn find_nearest<const WITH_MARGIN: bool>(
        &mut self,
    ) -> Result<NearestPrototype<T, WITH_MARGIN>, Error> {
        let model = self.model;
        let missing = self.missing;
        let sample = self.project()?;
        // A projection mixes the features, so a missing one cannot be skipped and stays imputed.
        Ok(if missing.is_empty() || model.header.projection_dim > 0 {
            NearestPrototype::search(&model, sample)
        } else {
            NearestPrototype::search_masked(&model, sample, missing)
        })
    }

    /// Without `WITH_MARGIN`, the prediction's margin is zero.
    #[inline(always)]
    pub(super) fn predict<const WITH_MARGIN: bool>(
        mut self,
    ) -> Result<Prediction<T::Distance>, Error> {
        let nearest = self.find_nearest::<WITH_MARGIN>()?;
        Ok(Prediction {
            class: nearest.class,
            node: self.model.node_index(nearest.row),
            distance: self.reconstruction_distance(nearest.row),
            margin: nearest.margin(),
        })
    }

    /// The distance from the unclipped scaled readings to the reconstruction of the prototype in
    /// `row`, over the readings that are present. It is `T::MAX_DISTANCE` if a reading is out of
    /// range or the sum of squares saturates.
    #[inline(always)]
    fn reconstruction_distance(&mut self, row: usize) -> T::Distance {
        reconstruct_prototype(&self.model, row, self.scratch);
        let mut sum = T::ZERO_DISTANCE;
        let first_out_of_range = self.for_each_scaled(
            #[inline(always)]
            |reconstructed, scaled| {
                sum = scaled.map_or(sum, |scaled| {
                    T::saturating_add_square(sum, T::sub(scaled, *reconstructed))
                });
            },
        );
        if first_out_of_range.is_none() && sum < T::MAX_DISTANCE {
            T::sqrt_distance(sum)
        } else {
            T::MAX_DISTANCE
        }
    }
}
