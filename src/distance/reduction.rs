//! Evaluates a metric's score in a fixed reduction order, so that scalar and SIMD code give
//! bit-identical results for every layout of the operands.
//!
//! With fewer than eight features, the terms are reduced from first to last. Otherwise the term of
//! feature `j` goes to partial result `j % 8`, except that the remainder of `dim % 8` terms goes to
//! the last `dim % 8` partial results. The partial results are then reduced as
//! `((0 2) (1 3)) ((4 6) (5 7))`.
//!
//! [`ByFeature`], [`ByRow`] and [`squared_distance_bounded`] implement this order. They are inlined
//! into every kernel, so they dominate the crate's build time. They branch on `const` conditions
//! where possible, because the compiler removes those before code generation.

use fearless_simd::Simd;

pub(crate) use super::early_abandon::squared_distance_bounded;
pub(crate) use super::metric::score;
use super::metric::score_without_nan;
pub(crate) use super::pair::{ByFeature, FeatureChunk};
use super::pair::{ByRow, FeatureTerms};
use super::{Distance, MetricKind, Pair};
use crate::base::{Float, Scalar};
use crate::kernel::{LANES, Vec8, inlined};

/// An upper bound on the relative rounding error of a score over `dim` features.
///
/// Each term is at most five operations deep, and then passes through at most `dim / 8 + 7`
/// additions.
pub(crate) fn relative_error_bound<T: Float>(dim: usize) -> f64 {
    (dim / LANES + 12) as f64 * T::UNIT_ROUNDOFF
}

/// Evaluates `metric` on `pair` in SIMD code. The result is never NaN.
#[inline(always)]
pub(crate) fn score_pair<T: Float, S: Simd, M: Distance<T>, P: Pair<T>>(
    simd: S,
    metric: &M,
    pair: P,
) -> P::Lanes {
    // In a debug build, each inlined reduction would add tens of kilobytes to the caller's stack
    // frame, so built-in metrics use the wrapper too.
    if const { !matches!(M::KIND, MetricKind::UserDefined) && !cfg!(debug_assertions) } {
        score_without_nan(metric, &pair)
    } else {
        score_without_nan(metric, &WithTargetFeatures { simd, pair })
    }
}

/// A pair whose reductions enable the target features of `simd` themselves. A user-defined `score`
/// may not be inlined, and is then compiled without those features.
struct WithTargetFeatures<S, P> {
    simd: S,
    pair: P,
}

impl<T: Float, S: Simd, P: Pair<T>> Pair<T> for WithTargetFeatures<S, P> {
    type Lanes = P::Lanes;

    #[inline(always)]
    fn reduce_terms(&self, terms: &impl FeatureTerms<T, P::Lanes>) -> P::Lanes {
        self.simd.vectorize(
            #[inline(always)]
            || self.pair.reduce_terms(terms),
        )
    }
}

/// The scores of `sample` against the eight rows of `table` that start at `first_row`.
#[inline(always)]
pub(crate) fn score_eight_rows<T: Float, S: Simd>(
    simd: S,
    metric: &impl Distance<T>,
    sample: &[T],
    table: &[T],
    first_row: usize,
) -> Vec8<T, S> {
    let dim = sample.len();
    if dim >= LANES {
        return score_long_rows(simd, metric, dim, pair_with_rows(sample, table, first_row));
    }
    let columns = Vec8::load_columns(simd, &table[first_row * dim..], dim);
    let operands = inlined(
        #[inline(always)]
        |feature: usize| [Vec8::splat(simd, sample[feature]), columns[feature]],
    );
    score_pair(simd, metric, ByFeature::<_, true> { dim, operands })
}

/// The scores of `N` pairs of rows with `dim >= LANES` features, in the first `N` lanes. `N` is 1,
/// 2, 4 or 8.
#[inline(always)]
pub(crate) fn score_long_rows<const N: usize, T: Float, S: Simd>(
    simd: S,
    metric: &impl Distance<T>,
    dim: usize,
    rows: [[&[T]; 2]; N],
) -> Vec8<T, S> {
    score_pair(simd, metric, ByRow { simd, dim, rows })
}

/// Collects `get_pair(lane)` for `N` lanes, and truncates each row to `dim` values.
#[inline(always)]
pub(crate) fn collect_row_pairs<'a, const N: usize, T>(
    dim: usize,
    get_pair: impl Fn(usize) -> [&'a [T]; 2],
) -> [[&'a [T]; 2]; N] {
    let mut pairs: [[&[T]; 2]; N] = [[&[]; 2]; N];
    for (lane, pair) in pairs.iter_mut().enumerate() {
        let [a, b] = get_pair(lane);
        *pair = [&a[..dim], &b[..dim]];
    }
    pairs
}

/// Pairs `sample` with each of the eight rows of `table` that start at `first_row`.
#[inline(always)]
pub(crate) fn pair_with_rows<'a, T>(
    sample: &'a [T],
    table: &'a [T],
    first_row: usize,
) -> [[&'a [T]; 2]; LANES] {
    let dim = sample.len();
    let rows = &table[first_row * dim..][..LANES * dim];
    collect_row_pairs(
        dim,
        #[inline(always)]
        |lane| [sample, &rows[lane * dim..]],
    )
}
