//! Worst-case bounds on the difference between a prefilter's estimate and the exact score.
//!
//! Each approximation between the metric and the prefilter widens the bound by its own error.
//! `docs/exactness.md` derives the terms.

use fearless_simd::{f32x8, prelude::*};

use super::MAX_SQUARED_NORM;
use crate::base::{Float, Scalar, square};

/// The relative rounding error of the `f32` arithmetic in this file.
const EVALUATION_ERROR: f32 = 8.0 * f32::EPSILON;

/// A guarantee that, for every query and node:
///
/// ```text
/// sqrt(estimate) <= relative * sqrt(scaled_score + additive_squared) + absolute_error
///
/// scaled_score   = score * score_scale
/// absolute_error = absolute + absolute_per_norm * |query|
/// ```
#[derive(Clone, Copy)]
pub(crate) struct ErrorBound {
    /// Converts a score to the units of an estimate.
    pub score_scale: f64,
    /// A factor above 1, which covers every error that is proportional to the distance.
    pub relative: f32,
    /// Covers underflow, and cancellation in the cosine distance.
    pub additive_squared: f32,
    /// Covers errors in the vectors that are independent of their norms, such as quantization.
    pub absolute: f32,
    /// Covers errors in the vectors that are proportional to their norms.
    pub absolute_per_norm: f32,
    /// Whether the inequality also holds with `estimate` and `scaled_score` swapped.
    pub is_two_sided: bool,
}

/// A linear function that is never below an [`ErrorBound::upper_bound`], and needs no square root.
#[derive(Clone, Copy)]
pub(crate) struct LinearBound {
    pub slope: f32,
    pub intercept: f32,
}

impl LinearBound {
    #[inline(always)]
    pub(crate) fn upper_bound(self, value: f32) -> f32 {
        self.slope * value + self.intercept
    }
}

impl ErrorBound {
    /// The bound for estimates that are the scores themselves, rounded monotonically to `f32`.
    pub(crate) const EXACT: Self = Self {
        score_scale: 1.0,
        relative: 1.0 + EVALUATION_ERROR,
        additive_squared: f32::MIN_POSITIVE,
        absolute: 0.0,
        absolute_per_norm: 0.0,
        is_two_sided: true,
    };

    /// The bound for an estimate and a score that each sum the squares of the same `dim`
    /// differences, in any order and with or without FMA.
    pub(crate) fn for_sum_of_squares(dim: usize) -> Self {
        // Each sum is within `dim + 2` roundings of the true one, and its root within half as many.
        let rounding_count = (dim + 2) as f32;
        Self {
            relative: Self::EXACT.relative + rounding_count * f32::EPSILON,
            additive_squared: rounding_count * f32::MIN_POSITIVE,
            ..Self::EXACT
        }
    }

    /// Widens the bound for an error in each vector of up to `fraction` of its norm.
    pub(crate) fn with_vector_error(self, fraction: f32) -> Self {
        // A node at distance `d` has a norm of at most `|query| + d`, by the triangle inequality.
        Self {
            relative: self.relative * (1.0 + 2.0 * fraction),
            absolute_per_norm: self.absolute_per_norm + 2.0 * fraction * self.relative,
            ..self
        }
    }

    /// Applies a two-sided bound twice: from an estimate to its score, and back to an estimate.
    ///
    /// Given one node's estimate, the result bounds the estimate of every node that is as near.
    #[inline(always)]
    pub(crate) fn compose_with_self(self) -> Self {
        let absolute_factor = 1.0 + self.relative;
        Self {
            relative: square(self.relative),
            absolute: absolute_factor * self.absolute
                + self.relative * self.additive_squared.portable_sqrt(),
            absolute_per_norm: absolute_factor * self.absolute_per_norm,
            ..self
        }
    }

    /// The `absolute_error` term for a query with the given squared norm.
    #[inline(always)]
    pub(crate) fn absolute_error(&self, squared_norm: f32) -> f32 {
        self.absolute + self.absolute_per_norm * squared_norm.portable_sqrt()
    }

    /// [`absolute_error`](Self::absolute_error) for eight queries.
    #[inline(always)]
    pub(crate) fn absolute_error_x8<S: Simd>(&self, squared_norms: f32x8<S>) -> f32x8<S> {
        let Self { absolute, absolute_per_norm, .. } = *self;
        if absolute_per_norm > 0.0 {
            squared_norms.sqrt() * absolute_per_norm + absolute
        } else {
            f32x8::splat(squared_norms.token(), absolute)
        }
    }

    /// Converts `score` to the units of an estimate.
    #[inline(always)]
    pub(crate) fn scale_score<T: Float>(&self, score: T) -> f32 {
        (score.as_f64() * self.score_scale).max(0.0) as f32
    }

    /// An upper bound on the estimate of a node whose scaled score is at most `value`.
    #[inline(always)]
    pub(crate) fn upper_bound(&self, value: f32, absolute_error: f32) -> f32 {
        square(self.relative * (value + self.additive_squared).portable_sqrt() + absolute_error)
    }

    /// [`upper_bound`](Self::upper_bound) for eight queries.
    #[inline(always)]
    pub(crate) fn upper_bound_x8<S: Simd>(
        &self,
        values: f32x8<S>,
        absolute_errors: f32x8<S>,
    ) -> f32x8<S> {
        square((values + self.additive_squared).sqrt() * self.relative + absolute_errors)
    }

    /// A lower bound on the estimate of a node whose scaled score is at least `value`. It is 0
    /// unless the bound is two-sided.
    pub(crate) fn lower_bound(&self, value: f32, absolute_error: f32) -> f32 {
        if !self.is_two_sided {
            return 0.0;
        }
        // The subtractions can cancel, so their operands are first adjusted by more than their
        // rounding errors.
        let distance = value.min(MAX_SQUARED_NORM).portable_sqrt() * (1.0 - EVALUATION_ERROR)
            - absolute_error * (1.0 + EVALUATION_ERROR);
        square(distance.max(0.0) / self.relative) - 2.0 * self.additive_squared
    }

    /// Relaxes [`upper_bound`](Self::upper_bound) to a linear function of its `value`.
    #[inline(always)]
    pub(crate) fn linearize(&self, absolute_error: f32) -> LinearBound {
        // By Young's inequality, `(a + b)² <= (1 + t) a² + (1 + 1 / t) b²` for any `t > 0`. Using
        // `2 t` and `2 / t` also covers the rounding here.
        const T: f32 = 1.0 / 65_536.0;
        let slope = (1.0 + 2.0 * T) * square(self.relative);
        let intercept =
            slope * self.additive_squared + 2.0 / T * square(absolute_error) + f32::MIN_POSITIVE;
        LinearBound { slope, intercept }
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;
    use crate::kernel::simd;

    /// A bound with every term nonzero, and large enough that omitting one fails a test.
    const WIDE_BOUND: ErrorBound = ErrorBound {
        score_scale: 1.0,
        relative: 1.01,
        additive_squared: 1e-4,
        absolute: 0.02,
        absolute_per_norm: 0.003,
        is_two_sided: true,
    };

    /// Calls `check(bound, value, squared_norm)` over the whole range of magnitudes.
    fn for_each_case(mut check: impl FnMut(ErrorBound, f32, f32)) {
        for bound in [ErrorBound::EXACT, ErrorBound::for_sum_of_squares(100), WIDE_BOUND] {
            for value in [0.0, 1e-40, 1e-12, 1e-4, 0.3, 1.0, 7e5, 1e29] {
                for squared_norm in [0.0, 1.0, 1e6] {
                    check(bound, value, squared_norm);
                }
            }
        }
    }

    #[test]
    fn the_sum_of_squares_bound_covers_reordering_fma_and_underflow() {
        let mut rng = Pcg64::seed_from_u64(0);
        for dim in [1, 3, 64, 1000] {
            let bound = ErrorBound::for_sum_of_squares(dim);
            for scale in [1e-23, 1e-19, 1.0, 1e15] {
                let differences: Vec<f32> = (0..dim).map(|_| scale * rng.random::<f32>()).collect();
                let forward = differences.iter().fold(0.0, |sum, &x| sum + x * x);
                let fused = differences.iter().rfold(0.0, |sum, &x| libm::fmaf(x, x, sum));
                assert!(fused <= bound.upper_bound(forward, 0.0), "dim {dim}, scale {scale}");
                assert!(forward <= bound.upper_bound(fused, 0.0), "dim {dim}, scale {scale}");
            }
        }
    }

    #[test]
    fn the_vector_error_bound_covers_the_worst_perturbation() {
        let fraction = 1.0 / 128.0;
        let bound = ErrorBound::EXACT.with_vector_error(fraction);
        for query in [0.0_f32, 0.5, 1000.0] {
            for distance in [0.0, 0.25, 4096.0] {
                // In one dimension, the worst case moves the query and the node apart.
                let perturbed_query = query * (1.0 - fraction);
                let perturbed_node = (query + distance) * (1.0 + fraction);
                let estimate = square(perturbed_node - perturbed_query);
                let absolute_error = bound.absolute_error(square(query));
                let upper_bound = bound.upper_bound(square(distance), absolute_error);
                assert!(estimate <= upper_bound, "query {query}, distance {distance}");
            }
        }
    }

    #[test]
    fn the_composed_bound_covers_two_applications() {
        for_each_case(|bound, value, squared_norm| {
            let absolute_error = bound.absolute_error(squared_norm);
            let twice = bound.upper_bound(bound.upper_bound(value, absolute_error), absolute_error);
            let composed = bound.compose_with_self();
            let once = composed.upper_bound(value, composed.absolute_error(squared_norm));
            // The two sides round differently, which `relative` has already allowed for.
            assert!(twice <= once * (1.0 + EVALUATION_ERROR), "{twice} > {once} at {value}");
        });
    }

    #[test]
    fn the_linear_bound_is_never_below_the_upper_bound() {
        for_each_case(|bound, value, squared_norm| {
            let absolute_error = bound.absolute_error(squared_norm);
            let linear = bound.linearize(absolute_error).upper_bound(value);
            assert!(linear >= bound.upper_bound(value, absolute_error), "at {value}");
        });
    }

    #[test]
    fn an_estimate_under_the_lower_bound_implies_a_score_under_the_value() {
        for_each_case(|bound, value, squared_norm| {
            let absolute_error = bound.absolute_error(squared_norm);
            let estimate = bound.lower_bound(value, absolute_error);
            if estimate > 0.0 {
                assert!(bound.upper_bound(estimate, absolute_error) <= value, "at {value}");
            }
        });
        assert!(WIDE_BOUND.lower_bound(1.0, 0.02) > 0.9);
        assert_eq!(ErrorBound { is_two_sided: false, ..WIDE_BOUND }.lower_bound(1.0, 0.02), 0.0);
    }

    #[test]
    fn the_simd_bound_equals_the_scalar_bound() {
        for_each_case(|bound, value, squared_norm| {
            let actual = simd!(|simd| {
                let absolute_errors = bound.absolute_error_x8(f32x8::splat(simd, squared_norm));
                bound.upper_bound_x8(f32x8::splat(simd, value), absolute_errors).to_array()
            });
            assert_eq!(actual, [bound.upper_bound(value, bound.absolute_error(squared_norm)); 8]);
        });
    }
}
