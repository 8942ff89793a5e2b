//! The U-matrix (Ultsch and Siemon, 1990): each node's mean distance to its neighbors on the grid.
//!
//! [`scalar`] and [`vectorized`] compute each edge's length once, in O(K D) time for K nodes of D
//! features. [`full`] has the direct definition. All three sum a node's edges in the same order: by
//! direction, with the incoming edge before the outgoing one. Their results are therefore
//! bit-identical, and a cyclic shift of a torus shifts the result exactly.

mod degrees;
pub(crate) mod full;
mod scalar;
mod strip;
mod u_star;
mod vectorized;

use fearless_simd::Simd;
use strip::Strip;
pub(crate) use strip::pad_row_len;
pub(crate) use u_star::scale_by_density;

use crate::base::{Float, Grid, Token};
use crate::distance::{
    BuiltInMetric, Codebook, Distance, MetricKind, MetricRef, with_concrete_metric,
};
use crate::kernel::{has_simd, precompiled, wide_simd};

/// The number of columns that are processed together. It keeps the buffers small enough for the
/// stack.
const STRIP_WIDTH: usize = 64;

/// Writes the U-matrix to `heights`. `metric` is the codebook's metric, with its concrete type.
#[inline(always)]
pub(crate) fn compute_heights<T: Float, K: MetricRef<T>, M: Distance<T>>(
    codebook: &Codebook<'_, T, K>,
    metric: &M,
    heights: &mut [T],
) {
    if !has_simd() {
        scalar::compute_heights(codebook, heights);
    } else if const { matches!(M::KIND, MetricKind::UserDefined) } {
        compute_erased(codebook.erased(), metric, heights);
    } else {
        let compute =
            precompiled!(compute_built_in as fn(Codebook<'_, T>, &BuiltInMetric<'_, T>, &mut [T]));
        compute(codebook.erased(), &metric.as_built_in(Token), heights);
    }
}

fn compute_built_in<T: Float>(
    codebook: Codebook<'_, T>,
    built_in: &BuiltInMetric<'_, T>,
    heights: &mut [T],
) {
    with_concrete_metric!(built_in, |metric| compute_erased(codebook, metric, heights));
}

fn compute_erased<T: Float>(
    codebook: Codebook<'_, T>,
    metric: &impl Distance<T>,
    heights: &mut [T],
) {
    wide_simd!(|simd| compute_by_strips::<{ pad_row_len(STRIP_WIDTH) }, _, _, _>(
        simd, codebook, metric, heights
    ));
}

/// [`compute_heights`] inside a SIMD block. `LEN` is the [padded](pad_row_len) width of a strip.
#[inline(always)]
pub(crate) fn compute_by_strips<const LEN: usize, T: Float, K: MetricRef<T>, M: Distance<T>>(
    simd: impl Simd,
    mut codebook: Codebook<'_, T, K>,
    metric: &M,
    heights: &mut [T],
) {
    let strip_width = Strip::<T, K, M, LEN>::MAX_WIDTH;
    // A single column has the same edges as a single row, which vectorizes much better.
    if codebook.grid.width() == 1
        && let Ok(single_row) = Grid::new(heights.len(), 1, codebook.grid.topology())
    {
        codebook.grid = single_row;
    }
    let width = codebook.grid.width();
    for start in (0..width).step_by(strip_width) {
        let columns = start..width.min(start + strip_width);
        vectorized::compute_heights::<LEN, _, _, _>(
            simd,
            &Strip { codebook, metric, columns },
            heights,
        );
    }
}
