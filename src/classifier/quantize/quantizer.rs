//! Symmetric linear quantization, with one scale each for the scaled features, the projection and
//! the prototypes.
//!
//! A *scale* here is the integer that represents 1.0, and a *count* is one LSB of a raw integer
//! reading. `Q` is the scalar type of the integer model. The rounding is linear in the size of the
//! model, and the range estimate projects and sorts the validation samples.

use std::vec::Vec;

use crate::base::Error;
use crate::classifier::float_model::{EncodedModel, FloatModel, InputScale, Limiter, ScalarTables};
use crate::classifier::header::ModelHeader;
use crate::classifier::integer::{RECONSTRUCTION_GAIN_FRACTION_BITS, weight_bias};
use crate::classifier::limits::{SAMPLE_RANGE_RATIO, max_projection_weight, projected_clip_limit};
use crate::classifier::{v2, v3};
use crate::data::{FixedPointScale, GAIN_BITS, LINEAR_LIMIT};

/// The minimum magnitude that a prototype weight can represent if there is no projection. A scaled
/// feature has a deviation of about 1, which must stay in range even if all prototypes are equal.
const MIN_WEIGHT_RANGE: f64 = 2.0;

/// The maximum scale of the scaled features. An integer distance saturates at 65,536, so a higher
/// scale would reduce its range.
const MAX_FEATURE_SCALE_I8: f64 = 64.0;
const MAX_FEATURE_SCALE_I16: f64 = 256.0;

/// The compression's linear limit is an even integer, so the scale of compressed features is a
/// multiple of this.
const FEATURE_SCALE_STEP: f64 = 2.0 / LINEAR_LIMIT;

/// With a projection, the clip limit is this compressed z-score, which is 2³³ before compression.
const MAX_COMPRESSED_Z_SCORE: f64 = 128.0;
/// With hundreds of features, that limit is lowered so that projection weights can be this large.
const MIN_PROJECTION_WEIGHT_LIMIT: f64 = 255.0;

/// A reading is shifted right until one remaining count is at least this many LSBs of the scaled
/// feature. So the shift drops only the bits that are finer than half an LSB.
const MIN_LSB_PER_COUNT: f64 = 0.25;
const MAX_SHIFT: u32 = 31;

/// The mean error of a right shift, which rounds down, in LSBs.
const MEAN_TRUNCATION_ERROR: f64 = 0.5;

/// Quantizes `model` for readings in `units`. `samples` holds centered training samples, which determine
/// the range of the projection's output, and may be empty.
pub(in crate::classifier) fn quantize_model<Q>(
    model: &FloatModel,
    units: &[f64],
    samples: &[f32],
) -> Result<EncodedModel, Error> {
    Quantizer::new::<Q>(model, units, samples).encode::<Q>()
}

/// The quantization parameters of one model.
struct Quantizer<'a> {
    model: &'a FloatModel,
    units: &'a [f64],
    header: ModelHeader,
    centers: Vec<RoundedCenter>,
    /// The prototype weights, relative to the rounded centers.
    weights: Vec<f64>,
    feature_scale: f64,
    projection_scale: f64,
    prototype_scale: f64,
}

/// A feature's center, rounded to whole counts.
struct RoundedCenter {
    counts: f64,
    /// The rounded center minus the exact center, in scaled units.
    scaled_error: f64,
}

impl RoundedCenter {
    fn new(input: InputScale, unit: f64) -> Self {
        let center = input.center;
        let counts = (center / unit).round();
        Self { counts, scaled_error: (counts * unit - center) * f64::from(input.gain) }
    }
}

impl<'a> Quantizer<'a> {
    fn new<Q>(model: &'a FloatModel, units: &'a [f64], samples: &[f32]) -> Self {
        let mut header = model.header();
        let projection = &model.prototypes.projection;

        // Rounding the centers moves the origin of the samples, so move the prototypes with it.
        let inputs = model.inputs.iter().zip(units);
        let centers: Vec<_> =
            inputs.map(|(&input, &unit)| RoundedCenter::new(input, unit)).collect();
        let origin = project(projection, centers.iter().map(|center| center.scaled_error));
        let weights = model.prototypes.weights.iter().zip(origin.iter().cycle());
        let weights: Vec<f64> =
            weights.map(|(&weight, origin)| f64::from(weight) - origin).collect();
        let weight_range = max_magnitude(weights.iter().copied());

        let max_weight = header.max_prototype_weight::<Q>();
        let max_feature_scale =
            if size_of::<Q>() == 1 { MAX_FEATURE_SCALE_I8 } else { MAX_FEATURE_SCALE_I16 };
        // One LSB is reserved for the truncation correction in `encode_prototypes`.
        let scale_for_range = |range: f64| f64::from(max_weight - 1) / range;
        let quantize_clip_limit = |feature_scale: f64| {
            let max_clip_limit = f64::from(SAMPLE_RANGE_RATIO * max_weight);
            let clip_limit = match model.limiter {
                Limiter::Clip(limit) => (f64::from(limit) * feature_scale).min(max_clip_limit),
                Limiter::Compress if projection.is_empty() => max_clip_limit,
                Limiter::Compress => {
                    let weight_sum = MIN_PROJECTION_WEIGHT_LIMIT * units.len() as f64;
                    (f64::from(i32::MAX) / weight_sum)
                        .clamp(LINEAR_LIMIT * feature_scale, MAX_COMPRESSED_Z_SCORE * feature_scale)
                        .min(v3::MAX_CLIP_LIMIT_WITH_PROJECTION.into())
                }
            };
            clip_limit as u32
        };

        let feature_scale;
        let projection_scale;
        let prototype_scale;
        if projection.is_empty() {
            let scale = scale_for_range(weight_range.max(MIN_WEIGHT_RANGE)).min(max_feature_scale);
            feature_scale = match model.limiter {
                Limiter::Clip(_) => scale,
                Limiter::Compress => {
                    (scale / FEATURE_SCALE_STEP).floor().max(1.0) * FEATURE_SCALE_STEP
                }
            };
            projection_scale = 0.0;
            prototype_scale = feature_scale;
        } else {
            // This makes the clip limit a power of two, which a Cortex-M4 applies in one
            // instruction.
            feature_scale = max_feature_scale;
            let clip_limit = quantize_clip_limit(feature_scale);
            let weight_limit = max_projection_weight::<Q>(header.feature_count, clip_limit);
            let projection_range = max_magnitude(projection.iter().map(|&weight| weight.into()));
            // The scale of a dot product if the projection weights use their whole range.
            let max_product_scale = feature_scale * f64::from(weight_limit) / projection_range;

            // Inference clips a projected sample, which could change its class. With many features,
            // samples can project far beyond the prototypes, so the range must cover them too.
            let scale_for_samples =
                f64::from(projected_clip_limit::<Q>()) / estimate_projected_range(model, samples);
            prototype_scale =
                scale_for_range(weight_range).min(scale_for_samples).min(max_product_scale);

            // The shift divides by a power of two. The projection's scale absorbs the remaining
            // factor, which costs less than half of its range.
            let shift = ((max_product_scale / prototype_scale) as u32).max(1).ilog2();
            header.projection_shift = shift as u8;
            projection_scale = prototype_scale * power_of_two(shift) / feature_scale;
        }
        header.clip_limit_bits = quantize_clip_limit(feature_scale);
        if model.limiter == Limiter::Compress {
            header.linear_limit = (LINEAR_LIMIT * feature_scale) as u16;
        }
        Self {
            model,
            units,
            header,
            centers,
            weights,
            feature_scale,
            projection_scale,
            prototype_scale,
        }
    }

    fn encode<Q>(&self) -> Result<EncodedModel, Error> {
        let mut inputs = Vec::new();
        for feature in 0..self.units.len() {
            inputs.extend(v2::encode_integer_input(self.quantize_input(feature)?));
        }
        let projection = self.model.prototypes.projection.iter();
        let projection = projection.map(|&weight| f64::from(weight) * self.projection_scale);
        let tables = ScalarTables {
            inputs,
            reconstruction_gains: self.encode_reconstruction_gains(),
            projection: encode_weights::<Q>(projection),
            prototypes: self.encode_prototypes::<Q>(),
        };
        Ok(self.model.assemble_tables::<Q>(self.header, tables))
    }

    fn encode_reconstruction_gains(&self) -> Vec<u8> {
        let gain_scale = self.feature_scale / (self.prototype_scale * self.projection_scale)
            * power_of_two(RECONSTRUCTION_GAIN_FRACTION_BITS);
        let gains = self.model.reconstruction_gains.iter();
        gains
            .flat_map(|&gain| ((f64::from(gain) * gain_scale).round() as i32).to_le_bytes())
            .collect()
    }

    /// In inference, the right shifts of the scaling and of the projection each round a sample
    /// down. The prototypes are moved down by the mean of that error.
    fn encode_prototypes<Q>(&self) -> Vec<u8> {
        let feature_errors = self.units.iter().map(|_| MEAN_TRUNCATION_ERROR / self.feature_scale);
        let mut corrections = project(&self.model.prototypes.projection, feature_errors);
        for correction in &mut corrections {
            *correction *= self.prototype_scale;
            if self.header.projection_dim > 0 {
                *correction += MEAN_TRUNCATION_ERROR;
            }
        }
        let max_weight = f64::from(self.header.max_prototype_weight::<Q>());
        let weights = self.weights.iter().zip(corrections.iter().cycle());
        encode_weights::<Q>(weights.map(|(weight, correction)| {
            (weight * self.prototype_scale - correction).clamp(-max_weight, max_weight)
        }))
    }

    /// The fixed-point scaling of `feature`. It fails if the center plus one deviation overflows
    /// `i32` counts.
    fn quantize_input(&self, feature: usize) -> Result<FixedPointScale, Error> {
        let center = self.centers[feature].counts;
        let gain = f64::from(self.model.inputs[feature].gain);
        let counts_per_deviation = 1.0 / (gain * self.units[feature]);
        let headroom = if gain == 0.0 { 0.0 } else { counts_per_deviation };
        if center.abs() + headroom >= f64::from(i32::MAX) {
            return Err(Error::Quantization { feature, unit_is: "too fine" });
        }

        let lsb_per_count = self.feature_scale / counts_per_deviation;
        let pre_shift = (0..MAX_SHIFT)
            .find(|&shift| lsb_per_count * power_of_two(shift) >= MIN_LSB_PER_COUNT)
            .unwrap_or(MAX_SHIFT);
        // Give the gain as many fraction bits as fit.
        let shifted_gain = lsb_per_count * power_of_two(pre_shift);
        let max_gain = f64::from((1 << GAIN_BITS) - 1);
        let post_shift = (0..MAX_SHIFT)
            .rfind(|&shift| shifted_gain * power_of_two(shift) <= max_gain)
            .unwrap_or(0);
        let fixed_gain = (shifted_gain * power_of_two(post_shift)).round().min(max_gain) as u16;
        Ok(FixedPointScale {
            center: center as i32,
            gain: fixed_gain.into(),
            pre_shift,
            post_shift,
        })
    }
}

/// Rounds each of `weights`, adds the bias, and stores it in `size_of::<Q>()` little-endian bytes.
fn encode_weights<Q>(weights: impl Iterator<Item = f64>) -> Vec<u8> {
    let biased = weights.map(|weight| weight.round() as i32 + weight_bias::<Q>());
    biased.flat_map(|weight| weight.to_le_bytes().into_iter().take(size_of::<Q>())).collect()
}

/// The 99th percentile of the largest component magnitude of the projected `samples`.
fn estimate_projected_range(model: &FloatModel, samples: &[f32]) -> f64 {
    let max_component = |sample: &[f32]| {
        let values = sample.iter().zip(&model.inputs);
        let scaled = values.map(|(&value, input)| model.limiter.scale(value, input.gain).into());
        max_magnitude(project(&model.prototypes.projection, scaled).into_iter())
    };
    let mut magnitudes: Vec<f64> =
        samples.chunks_exact(model.inputs.len()).map(max_component).collect();
    magnitudes.sort_unstable_by(f64::total_cmp);
    let kept_count = magnitudes.len() - magnitudes.len() / 100;
    max_magnitude(magnitudes.into_iter().take(kept_count))
}

/// Multiplies `features` by the row-major `projection`, or returns them if `projection` is empty.
fn project(projection: &[f32], features: impl Iterator<Item = f64>) -> Vec<f64> {
    let features: Vec<f64> = features.collect();
    if projection.is_empty() {
        return features;
    }
    let dot_product = |row: &[f32]| {
        row.iter().zip(&features).map(|(&weight, value)| f64::from(weight) * value).sum()
    };
    projection.chunks_exact(features.len()).map(dot_product).collect()
}

/// The largest magnitude in `values`. It is at least `f32::MIN_POSITIVE`, so it can be a divisor.
fn max_magnitude(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).fold(f32::MIN_POSITIVE.into(), f64::max)
}

fn power_of_two(exponent: u32) -> f64 {
    f64::from(1_u32 << exponent)
}
