//! Random minibatches, with noise augmentation.
//!
//! Samples are drawn with replacement, with a probability proportional to their weight. Two kinds
//! of noise are added to each:
//!
//! - Within-class noise is a fraction of the difference between two random samples of the same
//!   class, so it has the shape of that class's covariance.
//! - Isotropic noise is approximately Gaussian, and is larger for a rare class.
//!
//! A minibatch takes O(`BATCH_SIZE` (D + log C)) time for `D` features and `C` classes.

use std::vec::Vec;

use super::matrix::{BATCH_SIZE, BatchColumn};
use super::method::Noise;
use super::subset::Subset;
use crate::base::{Lanes, splitmix64};
use crate::kernel::{LANES, Vec8, simd};

/// [`Noise`] applies to this many training samples. The noise is inversely proportional to the fourth
/// root of the sample count.
const REFERENCE_SAMPLE_COUNT: f32 = 1000.0;

/// Isotropic noise is also proportional to this power of the class's `balance_weight`.
const BALANCE_WEIGHT_EXPONENT: f32 = 0.5;

/// Isotropic noise is at least this fraction of the value. Quantization errors grow with the value
/// too, so a distant class needs a wider margin.
const MIN_RELATIVE_NOISE: f32 = 0.025;

/// Isotropic noise is read from one precomputed table, at one of this many random offsets.
const NOISE_OFFSET_COUNT: usize = 4096;

/// The current minibatch, and the state for drawing the next.
pub(super) struct MiniBatch<'a> {
    /// One column per feature.
    pub features: Vec<BatchColumn>,
    /// The class index of each sample.
    pub classes: [u32; BATCH_SIZE],
    subset: &'a Subset<'a>,
    /// The cumulative distribution of the classes, scaled so that 1 is `u32::MAX`.
    class_cdf: Vec<u32>,
    /// The standard deviation of the isotropic noise, for each class.
    isotropic_scales: Vec<f32>,
    within_class_scale: f32,
    noise_table: Vec<f32>,
    /// The offset into `noise_table` for each feature of the current minibatch.
    noise_offsets: Vec<usize>,
    rng_state: u64,
}

impl<'a> MiniBatch<'a> {
    /// The samples are zero until [`resample`](Self::resample) is called.
    pub(super) fn new(subset: &'a Subset<'a>, noise: Noise, seed: u64) -> Self {
        let weights: Vec<f64> = subset.class_weight_sums().into_iter().map(f64::from).collect();
        let total_weight: f64 = weights.iter().sum();
        let mut cumulative_weight = 0.0;
        let mut class_cdf = Vec::with_capacity(weights.len());
        for weight in weights {
            cumulative_weight += weight;
            class_cdf.push((cumulative_weight / total_weight * f64::from(u32::MAX)) as u32);
        }

        let size_factor = (REFERENCE_SAMPLE_COUNT / subset.sample_count() as f32).sqrt().sqrt();
        let isotropic_scales = subset.set.classes.iter().map(|class| {
            size_factor
                * noise.isotropic
                * libm::powf(class.balance_weight, BALANCE_WEIGHT_EXPONENT)
        });
        let mut batch = Self {
            features: std::vec![[0.0; BATCH_SIZE]; subset.set.feature_count()],
            classes: [0; BATCH_SIZE],
            subset,
            class_cdf,
            isotropic_scales: isotropic_scales.collect(),
            within_class_scale: size_factor * noise.within_class,
            noise_table: Vec::new(),
            noise_offsets: std::vec![0; subset.set.feature_count()],
            rng_state: splitmix64(seed),
        };
        batch.noise_table =
            (0..NOISE_OFFSET_COUNT + BATCH_SIZE).map(|_| batch.sample_normal()).collect();
        batch
    }

    fn next_u64(&mut self) -> u64 {
        self.rng_state = self.rng_state.wrapping_add(1);
        splitmix64(self.rng_state)
    }

    /// An approximately standard normal value: the sum of three uniform values from -1 to 1.
    pub(super) fn sample_normal(&mut self) -> f32 {
        let bits = self.next_u64();
        let uniform = |shift: u32| f32::from((bits >> shift) as i16);
        (uniform(0) + uniform(16) + uniform(32)) / 32_768.0
    }

    /// Replaces `features` and `classes` with a new minibatch.
    pub(super) fn resample(&mut self) {
        let mut draws = [Draw::default(); BATCH_SIZE];
        let mut isotropic_scales = [0.0; BATCH_SIZE];
        for lane in 0..BATCH_SIZE {
            let (class, draw) = self.draw_sample();
            draws[lane] = draw;
            self.classes[lane] = class as u32;
            isotropic_scales[lane] = self.isotropic_scales[class];
        }
        for feature in 0..self.features.len() {
            self.noise_offsets[feature] = (self.next_u64() % NOISE_OFFSET_COUNT as u64) as usize;
        }

        let Self { features, noise_offsets, noise_table, within_class_scale, .. } = self;
        let within_class_scale = *within_class_scale;
        let draws = &draws;
        let isotropic_scales = &isotropic_scales;
        // Each block of 8 samples by 8 features is transposed, from rows to columns.
        simd!(|simd| {
            for (group, draws) in draws.as_chunks::<LANES>().0.iter().enumerate() {
                let first_lane = group * LANES;
                let scales = Vec8::load(simd, isotropic_scales, first_lane);
                let blocks = features.chunks_mut(LANES).zip(noise_offsets.chunks(LANES));
                for (block, (columns, offsets)) in blocks.enumerate() {
                    let mut rows = [scales; LANES];
                    for (row, draw) in rows.iter_mut().zip(draws) {
                        let difference = Vec8::new(simd, &draw.noise_end[block])
                            - Vec8::new(simd, &draw.noise_start[block]);
                        *row =
                            Vec8::new(simd, &draw.sample[block]) + difference * within_class_scale;
                    }
                    let transposed = Vec8::transpose(rows);
                    for ((column, offset), values) in
                        columns.iter_mut().zip(offsets).zip(transposed)
                    {
                        let noise = Vec8::load(simd, noise_table, offset + first_lane);
                        let deviations = scales.fast_max(values.abs() * MIN_RELATIVE_NOISE);
                        (values + noise * deviations).store(column, first_lane);
                    }
                }
            }
        });
    }

    /// Draws a class index, and samples of that class.
    #[inline(always)]
    fn draw_sample(&mut self) -> (usize, Draw<'a>) {
        // Each 32-bit half makes one random choice.
        let sample_bits = self.next_u64();
        let noise_bits = self.next_u64();

        // A quantile of 0 would select a first class that has no samples.
        let quantile = ((sample_bits >> 32) as u32).max(1);
        let class = self.class_cdf.partition_point(|&cumulative| cumulative < quantile);
        let subset = self.subset;
        let rows = &subset.rows_by_class[class];
        let select_sample = |bits: u32| {
            let index = (u64::from(bits) * rows.len() as u64) >> 32;
            subset.set.padded_sample(rows[index as usize])
        };
        let draw = Draw {
            sample: select_sample(sample_bits as u32),
            noise_start: select_sample((noise_bits >> 32) as u32),
            noise_end: select_sample(noise_bits as u32),
        };
        (class, draw)
    }
}

/// A sample, and the two samples whose difference is its within-class noise.
#[derive(Clone, Copy, Default)]
struct Draw<'a> {
    sample: &'a [[f32; LANES]],
    noise_start: &'a [[f32; LANES]],
    noise_end: &'a [[f32; LANES]],
}
