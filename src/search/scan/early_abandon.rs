//! Euclidean top-k by partial distance search, for a core with an FPU but no SIMD.
//!
//! A node is abandoned as soon as its partial sum of squares exceeds the `k`-th lowest score so far
//! (Bei and Gray, 1985). The terms are non-negative and rounding is monotone, so this is exact. The
//! worst case is O(n d) for `n` nodes of `d` features.

use super::node_order::{for_each_node_from, get_seed_nodes};
use crate::base::{Float, Scalar};
use crate::distance::{Codebook, MetricKernels, MetricRef, reduction};
use crate::kernel::TopK;

/// Implements [`find_top_k`](super::find_top_k) for a `query` with no missing values.
#[inline(always)]
pub(super) fn find_top_k<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    query: &[T],
    scores: &mut [T],
    node_indices: &mut [u32],
) {
    let dim = codebook.feature_count().max(1);
    // Slicing with `get` tells the compiler the lengths without linking a panic path.
    debug_assert!(query.len() >= dim);
    let Some(query) = query.get(..dim) else { return };
    let Some(mut top_k) = TopK::from_score_bits(scores, node_indices) else { return };

    let mut nearest_seed = 0;
    let mut min_score_bits = T::infinity().bits();
    for node in get_seed_nodes(codebook.grid) {
        let Some(weights) = codebook.node(node).get(..dim) else { return };
        let score_bits = codebook.metric.compute_score(query, weights).bits();
        if score_bits < min_score_bits {
            nearest_seed = node;
            min_score_bits = score_bits;
        }
    }

    let mut threshold = T::infinity();
    for_each_node_from(
        codebook,
        nearest_seed,
        #[inline(always)]
        |weights, offset| {
            if let Some(score) = reduction::squared_distance_bounded(query, weights, threshold) {
                top_k.insert(score.bits(), (offset / dim) as u32);
                threshold = bytemuck::cast(top_k.threshold());
            }
        },
    );
}
