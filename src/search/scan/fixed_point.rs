//! Euclidean top-k for a core with no FPU, where each term of a score takes hundreds of
//! instructions.
//!
//! A partial distance search in fixed point selects `k` candidates, and only those are scored in
//! floating point. If a rejected node's estimate is within the error bound of the `k`-th score, a
//! second pass scores every such node. The worst case is O(n d) for `n` nodes of `d` features.
//!
//! Values are truncated to multiples of a power of two, the *LSB*, which is chosen per query. That
//! changes each difference by less than 2 LSBs, and so a distance by less than `2 * sqrt(d)` LSBs.
//! An estimate is a squared distance in units of LSB².

use bytemuck::cast;

use super::node_order::{for_each_node_from, get_seed_nodes};
use crate::base::{Float, Scalar, square};
use crate::distance::{Codebook, MetricRef};
use crate::kernel::TopK;

/// The query differs from its nearest seed node by less than `2^SEED_DIFFERENCE_BITS` LSBs on every
/// feature.
const SEED_DIFFERENCE_BITS: i32 = 12;
/// The square of a difference up to this can be added to any partial sum without overflow.
const MAX_DIFFERENCE: i32 = 1 << 15;
/// Estimates saturate here, below the bits of infinity, which mark an empty top-k slot.
const SATURATED_ESTIMATE: u32 = 1 << 30;
/// The query's values are under `2^VALUE_BITS` LSBs, and a node's are clamped to twice that.
const VALUE_BITS: i32 = 28;
/// The number of leading query values whose fixed-point form is cached.
const CACHE_LEN: usize = 32;

/// Implements [`find_top_k`](super::find_top_k) for a `query` with no missing values.
pub(super) fn find_top_k<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    query: &[T],
    scores: &mut [T],
    node_indices: &mut [u32],
) {
    debug_assert!(query.len() >= codebook.feature_count());
    let Some(mut top_k) = TopK::from_score_bits(scores, node_indices) else { return };
    let Some(query) = query.get(..codebook.feature_count()) else { return };
    let (fixed_query, nearest_seed) = FixedPointQuery::new(codebook, query);

    // In the first pass, the keys of `top_k` are estimates.
    let dim = codebook.feature_count();
    let mut abandon_threshold = SATURATED_ESTIMATE;
    let mut min_rejected = u32::MAX;
    for_each_node_from(
        codebook,
        nearest_seed,
        #[inline(always)]
        |weights, offset| {
            let estimate = fixed_query.estimate_distance(weights, abandon_threshold);
            let mut rejected = estimate;
            if estimate <= abandon_threshold {
                let node = (offset / dim.max(1)) as u32;
                rejected = key_to_estimate::<T>(top_k.insert(estimate.into(), node));
                // Summing a little past the `k`-th estimate proves that most nodes exceed it by
                // more than the error bound, which avoids the second pass.
                let kth_estimate = key_to_estimate::<T>(top_k.threshold()).min(SATURATED_ESTIMATE);
                abandon_threshold =
                    (kth_estimate + kth_estimate / 8 + (dim << SEED_DIFFERENCE_BITS) as u32)
                        .min(SATURATED_ESTIMATE);
            }
            min_rejected = min_rejected.min(rejected);
        },
    );

    top_k.rerank(|node| codebook.score(query, None, node as usize).bits());
    let threshold = fixed_query.compute_max_estimate(cast(top_k.threshold()), dim);
    if min_rejected <= threshold {
        top_k.clear(T::infinity().bits());
        let candidates = (0..codebook.len()).filter(|&node| {
            fixed_query.estimate_distance(codebook.node(node), threshold) <= threshold
        });
        for node in candidates {
            top_k.insert(codebook.score(query, None, node).bits(), node as u32);
        }
    }
}

/// The estimate that a top-k key holds. For an empty slot, it exceeds every estimate.
#[inline(always)]
fn key_to_estimate<T: Float>(key: T::Bits) -> u32 {
    u32::try_from(key.into()).unwrap_or(u32::MAX)
}

/// A query, and the fixed-point format that is chosen for it.
struct FixedPointQuery<'a, T> {
    values: &'a [T],
    /// The first `CACHE_LEN` of `values`, in LSBs.
    cache: [i32; CACHE_LEN],
    /// One LSB is `2^lsb_exponent`.
    lsb_exponent: i32,
}

impl<'a, T: Float> FixedPointQuery<'a, T> {
    /// Chooses the smallest LSB that satisfies [`VALUE_BITS`] and [`SEED_DIFFERENCE_BITS`]. Also
    /// returns the seed node that is nearest in Chebyshev distance.
    #[inline(always)]
    fn new<K: MetricRef<T>>(codebook: &Codebook<'_, T, K>, values: &'a [T]) -> (Self, usize) {
        // The square of an LSB must not underflow.
        let min_lsb_exponent = decompose_float(T::min_positive_value()).exponent / 2 + 16;
        let lsb_exponent = values.iter().fold(min_lsb_exponent, |max, &value| {
            max.max(decompose_float(value).exponent - VALUE_BITS)
        });
        let mut query = Self { values, cache: [0; CACHE_LEN], lsb_exponent: 0 };
        query.set_lsb_exponent(lsb_exponent);

        let mut nearest_seed = 0;
        let mut min_distance = u32::MAX;
        for node in get_seed_nodes(codebook.grid) {
            let mut distance = 0;
            query.for_each_difference(codebook.node(node), |difference| {
                distance = difference.unsigned_abs().max(distance);
                distance < min_distance
            });
            if distance < min_distance {
                nearest_seed = node;
                min_distance = distance;
            }
        }
        let excess_bits = (u32::BITS - min_distance.leading_zeros()) as i32 - SEED_DIFFERENCE_BITS;
        query.set_lsb_exponent(query.lsb_exponent + excess_bits.max(0));
        (query, nearest_seed)
    }

    fn set_lsb_exponent(&mut self, lsb_exponent: i32) {
        self.lsb_exponent = lsb_exponent;
        for (cached, &value) in self.cache.iter_mut().zip(self.values) {
            *cached = to_fixed_point(value, lsb_exponent);
        }
    }

    /// Calls `visit` with `query - weights` in LSBs for each feature, until it returns `false`.
    #[inline(always)]
    fn for_each_difference(&self, weights: &[T], mut visit: impl FnMut(i32) -> bool) {
        for (&cached, &weight) in self.cache.iter().zip(weights) {
            if !visit(cached - to_fixed_point(weight, self.lsb_exponent)) {
                return;
            }
        }
        // These are empty if the cache holds every feature.
        let [uncached_values, uncached_weights] =
            [self.values, weights].map(|vector| vector.get(CACHE_LEN..).unwrap_or_default());
        for (&value, &weight) in uncached_values.iter().zip(uncached_weights) {
            let value = to_fixed_point(value, self.lsb_exponent);
            if !visit(value - to_fixed_point(weight, self.lsb_exponent)) {
                return;
            }
        }
    }

    /// The squared distance to `weights` in LSB², up to [`SATURATED_ESTIMATE`]. It returns a
    /// partial sum as soon as one exceeds `abandon_threshold`.
    #[inline(always)]
    fn estimate_distance(&self, weights: &[T], abandon_threshold: u32) -> u32 {
        let mut sum = 0;
        self.for_each_difference(
            weights,
            #[inline(always)]
            |difference| {
                if !(-MAX_DIFFERENCE..MAX_DIFFERENCE).contains(&difference) {
                    sum = SATURATED_ESTIMATE;
                    return false;
                }
                sum += square(difference).cast_unsigned();
                sum <= abandon_threshold
            },
        );
        sum.min(SATURATED_ESTIMATE)
    }

    /// An upper bound on the estimate of a node whose score is at most `score`.
    fn compute_max_estimate(&self, score: T, dim: usize) -> u32 {
        let fixed_score = to_fixed_point(score, 2 * self.lsb_exponent).unsigned_abs();
        let is_clamped = fixed_score >> (VALUE_BITS + 1) != 0;
        if is_clamped {
            return SATURATED_ESTIMATE;
        }
        // A score is within `dim / 8 + 12` roundings of the true value, each under 2^-24 of it.
        let rounding_error = ((fixed_score >> 20) + 1) * (dim as u32 / 64 + 2);
        let truncation_error = (4 * dim).isqrt() as u32 + 1;
        square((fixed_score + rounding_error + 1).isqrt() + 1 + truncation_error)
    }
}

/// A magnitude of `mantissa * 2^(exponent - 32)`. The top bit of `mantissa` is set.
struct FloatParts {
    exponent: i32,
    mantissa: u32,
}

/// Like `frexp` on `|value|`, with the mantissa truncated to 32 bits.
#[inline(always)]
fn decompose_float<T: Float>(value: T) -> FloatParts {
    // Zero and subnormals get the implicit bit too, which changes them by far less than one LSB.
    const IMPLICIT_BIT: u32 = 1 << 31;
    if const { T::IS_F32 } {
        let bits: u32 = cast(value);
        let biased_exponent = (bits << 1 >> 24) as i32;
        FloatParts { exponent: biased_exponent - 126, mantissa: (bits << 8) | IMPLICIT_BIT }
    } else {
        let bits: u64 = cast(value);
        let biased_exponent = (bits << 1 >> 53) as i32;
        FloatParts {
            exponent: biased_exponent - 1022,
            mantissa: (bits >> 21) as u32 | IMPLICIT_BIT,
        }
    }
}

/// `value / 2^lsb_exponent`, truncated toward zero and clamped to `±2^(VALUE_BITS + 1)`.
#[inline(always)]
fn to_fixed_point<T: Float>(value: T, lsb_exponent: i32) -> i32 {
    const MIN_SHIFT: i32 = 31 - VALUE_BITS;
    let FloatParts { exponent, mantissa } = decompose_float(value);
    let shift = 32 + lsb_exponent - exponent;
    let magnitude = if (MIN_SHIFT..32).contains(&shift) {
        (mantissa >> shift) as i32
    } else if shift < MIN_SHIFT {
        1 << (VALUE_BITS + 1)
    } else {
        0
    };
    if value.is_sign_positive() { magnitude } else { -magnitude }
}
