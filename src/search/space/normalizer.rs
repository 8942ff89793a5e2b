//! Maps samples and nodes to centered and scaled `f32` vectors, whose Euclidean distances rank
//! nodes as the metric does.
//!
//! The map is `(x - center) * scales`, and `scales` includes the square roots of a weighted
//! Euclidean metric's weights. For the cosine metric, `x` is first scaled to unit norm. The
//! parameters are robust statistics of a few nodes. Any values would give correct results, but
//! typical ones give a tight error bound.

use fearless_simd::{f32x8, f64x8, prelude::*};

use super::error_bound::ErrorBound;
use super::node_sampling::sample_node;
use super::{DIM_ALIGNMENT, MAX_SQUARED_NORM};
use crate::base::{Error, Float, Scalar, square};
use crate::distance::{
    Bounds, Codebook, Cosine, Distance, Dot, DynMetric, MetricKernels, reduction,
};
use crate::kernel::{LANES, Vec8, simd, specialize};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// The number of nodes from which the center is estimated.
const CENTER_SAMPLE_SIZE: usize = 9;
/// The number of nodes from which the scale is estimated.
const SCALE_SAMPLE_SIZE: usize = 15;

/// The center, the scales and the sampled nodes.
pub(crate) const NORMALIZER_SCRATCH: ScratchReq =
    ScratchReq { per_feature: ItemSize::scalars(2 + CENTER_SAMPLE_SIZE), ..ScratchReq::slices(3) };

pub(crate) struct Normalizer<'a, T> {
    center: &'a mut [T],
    scales: &'a mut [T],
    /// Scratch for copies of `CENTER_SAMPLE_SIZE` nodes.
    sampled_nodes: &'a mut [T],
    /// Whether the metric is the cosine distance, so that inputs are first scaled to unit norm.
    is_cosine: bool,
    /// Relates the squared distances of normalized vectors to exact scores.
    pub error_bound: ErrorBound,
}

impl<'a, T: Float> Normalizer<'a, T> {
    pub(crate) fn supports_metric(metric: DynMetric<'_, T>) -> bool {
        matches!(metric.declared_bounds(), Bounds::SquaredEuclidean(_) | Bounds::Cosine)
    }

    pub(crate) fn new(feature_count: usize, arena: &mut Arena<'a>) -> Result<Self, Error> {
        Ok(Self {
            center: arena.take(feature_count)?,
            scales: arena.take(feature_count)?,
            sampled_nodes: arena.take(CENTER_SAMPLE_SIZE * feature_count)?,
            is_cosine: false,
            error_bound: ErrorBound::EXACT,
        })
    }

    /// The length of a normalized vector, padding included.
    pub(crate) fn stride(&self) -> usize {
        self.center.len().next_multiple_of(DIM_ALIGNMENT)
    }

    /// Whether normalization also preserves distances over a subset of the features.
    pub(crate) fn supports_missing_values(&self) -> bool {
        !self.is_cosine
    }

    /// Fits the center and the scales so that a typical node has norm 1, and derives the error
    /// bound. Returns `None` if the nodes are too close together to scale.
    pub(crate) fn fit(&mut self, codebook: &Codebook<'_, T>) -> Option<()> {
        let feature_count = codebook.feature_count();
        let bounds = codebook.metric.declared_bounds();
        let weights = if let Bounds::SquaredEuclidean(weights) = bounds { weights } else { None };
        self.is_cosine = matches!(bounds, Bounds::Cosine);
        self.fit_center(codebook);
        let scale = if self.is_cosine {
            1.0
        } else {
            1.0 / self.find_typical_score(codebook)?.as_f64().portable_sqrt()
        };
        let get_weight = |feature: usize| weights.map_or(1.0, |weights| weights[feature].as_f64());
        for (feature, feature_scale) in self.scales.iter_mut().enumerate() {
            *feature_scale = T::cast_f64(scale * get_weight(feature).portable_sqrt());
        }

        // The subtraction, the scale, the product and the conversion to `f32` each round once.
        let mut error_bound =
            ErrorBound::for_sum_of_squares(feature_count).with_vector_error(4.0 * f32::EPSILON);
        let score_error = reduction::relative_error_bound::<T>(feature_count);
        if self.is_cosine {
            // Unit vectors are `sqrt(2 * score)` apart. The score is `1 - cos`, so its rounding
            // error is relative to 1 and not to the score.
            error_bound.score_scale = 2.0;
            error_bound.additive_squared += (16.0 * score_error) as f32;
            error_bound.absolute = (2.0 * score_error) as f32;
        } else {
            let max_weight = (0..feature_count).map(get_weight).fold(1.0, f64::max);
            let underflow = feature_count as f64 * max_weight * T::min_positive_value().as_f64();
            error_bound.score_scale = square(scale);
            error_bound.additive_squared += (underflow * error_bound.score_scale) as f32;
        }
        self.error_bound = error_bound;
        let is_finite = error_bound.additive_squared.is_finite()
            && self.scales.iter().all(|scale| scale.is_finite());
        is_finite.then_some(())
    }

    /// Sets each feature's center to Tukey's ninther (the median of three medians of three) of the
    /// sampled nodes, which is robust to outliers.
    fn fit_center(&mut self, codebook: &Codebook<'_, T>) {
        let feature_count = codebook.feature_count();
        for (index, copy) in self.sampled_nodes.chunks_exact_mut(feature_count).enumerate() {
            let node = sample_node(codebook.grid, index, CENTER_SAMPLE_SIZE);
            copy.copy_from_slice(codebook.node(node));
            if self.is_cosine {
                Cosine.normalize(copy);
            }
        }
        for (feature, center) in self.center.iter_mut().enumerate() {
            let get_value = |index: usize| self.sampled_nodes[index * feature_count + feature];
            let medians = [0, 1, 2]
                .map(|index| median_of_three([index, index + 3, index + 6].map(get_value)));
            *center = median_of_three(medians);
        }
    }

    /// The lower tercile of the sampled nodes' scores from the center. If that is near underflow,
    /// it returns the next higher score that is not.
    fn find_typical_score(&self, codebook: &Codebook<'_, T>) -> Option<T> {
        let mut scores: [T; SCALE_SAMPLE_SIZE] = core::array::from_fn(|index| {
            codebook.score(self.center, None, sample_node(codebook.grid, index, SCALE_SAMPLE_SIZE))
        });
        scores.sort_unstable_by_key(|score| score.as_f64().to_bits());
        let mut upper_scores = scores.into_iter().skip(SCALE_SAMPLE_SIZE / 3);
        upper_scores.find(|&score| score >= Cosine::min_squared_norm())
    }

    /// Normalizes `input` into `output`, whose padding is not written. Returns the squared norm of
    /// the result, or infinity for a zero vector under the cosine metric.
    #[inline(always)]
    pub(crate) fn normalize<S: Simd>(&self, simd: S, input: &[T], output: &mut [f32]) -> f32 {
        let dim = input.len();
        let center = &self.center[..dim];
        let scales = &self.scales[..dim];
        let output = &mut output[..dim];
        let mut input_scale = T::one();
        if self.is_cosine {
            let squared_norm = compute_squared_norm(input);
            if squared_norm < Cosine::min_squared_norm() {
                return f32::INFINITY;
            }
            input_scale = T::one() / squared_norm.portable_sqrt();
        }
        let tail_start = dim - dim % LANES;
        let mut squares = f32x8::splat(simd, 0.0);
        for offset in (0..dim / LANES).map(|chunk| chunk * LANES) {
            let centered =
                Vec8::load(simd, input, offset) * input_scale - Vec8::load(simd, center, offset);
            let normalized = convert_to_f32(centered * Vec8::load(simd, scales, offset));
            normalized.store_slice(&mut output[offset..offset + LANES]);
            squares = normalized.mul_add(normalized, squares);
        }
        let mut squared_norm = squares.reduce_sum();
        for index in tail_start..dim {
            output[index] = ((input[index] * input_scale - center[index]) * scales[index]).as_f32();
            squared_norm += square(output[index]);
        }
        squared_norm
    }

    /// [`normalize_rows`](Self::normalize_rows) for one row. Returns its squared norm.
    pub(crate) fn normalize_row(&self, input: &[T], output: &mut [f32]) -> f32 {
        let mut squared_norm = [0.0];
        self.normalize_rows(input, output, &mut squared_norm);
        squared_norm[0]
    }

    /// Normalizes each of `rows` into `output`, at intervals of [`stride`](Self::stride), and
    /// writes the squared norms. A row whose squared norm exceeds [`MAX_SQUARED_NORM`] is zeroed.
    pub(crate) fn normalize_rows(&self, rows: &[T], output: &mut [f32], squared_norms: &mut [f32]) {
        let dim = self.center.len();
        simd!(|simd| specialize!(dim in [16, 32, 64] => {
            let stride = dim.next_multiple_of(DIM_ALIGNMENT);
            let pairs = rows.chunks_exact(dim).zip(output.chunks_exact_mut(stride));
            for ((input, output), squared_norm) in pairs.zip(squared_norms) {
                *squared_norm = self.normalize(simd, input, output);
                if *squared_norm > MAX_SQUARED_NORM {
                    output.fill(0.0);
                }
            }
        }));
    }

    /// The distance in the normalized space between the center and the original origin.
    pub(crate) fn compute_center_norm(&self) -> f64 {
        self.compute_scaled_norm(self.center.iter().map(|center| center.as_f64()))
    }

    /// The distance in the normalized space that a change of `delta` in every feature amounts to.
    pub(crate) fn compute_uniform_shift_norm(&self, delta: f64) -> f64 {
        self.compute_scaled_norm(core::iter::repeat(delta))
    }

    fn compute_scaled_norm(&self, values: impl Iterator<Item = f64>) -> f64 {
        let squares =
            values.zip(&*self.scales).map(|(value, scale)| square(value * scale.as_f64()));
        squares.sum::<f64>().portable_sqrt()
    }
}

fn median_of_three<T: Float>([a, b, c]: [T; 3]) -> T {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if c < low {
        low
    } else if c > high {
        high
    } else {
        c
    }
}

#[inline(never)]
fn compute_squared_norm<T: Float>(vector: &[T]) -> T {
    MetricKernels::compute_score(&Dot, vector, vector)
}

#[inline(always)]
fn convert_to_f32<T: Float, S: Simd>(vector: Vec8<T, S>) -> f32x8<S> {
    let simd = vector.0.token();
    let values = vector.to_array();
    if const { T::IS_F32 } {
        f32x8::load_array(simd, bytemuck::cast(values))
    } else {
        let (low, high) = f64x8::load_array(simd, bytemuck::cast(values)).split();
        low.narrow(high)
    }
}
