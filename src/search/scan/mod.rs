//! Linear (brute-force) search, which needs no index and no workspace.
//!
//! It takes O(n d) for `n` nodes of `d` features. With SIMD, it scores every node. Without SIMD,
//! Euclidean search abandons most nodes after a few features: see [`early_abandon`] for cores with
//! an FPU, and [`fixed_point`] for those without.

mod early_abandon;
mod fixed_point;
mod node_order;

use crate::base::{Float, Scalar};
use crate::data::Rows;
use crate::distance::{Bounds, Codebook, MetricKernels, MetricRef};
use crate::kernel::{LANES, TopK, Vec8, has_simd, precompiled, set_bits, simd, slices};

/// The number of scores that the SIMD scan buffers on the stack.
const SCORE_BUFFER_LEN: usize = 256;

#[cfg(all(test, feature = "std"))]
std::thread_local! {
    /// Overrides `has_fpu_for`, so that tests can run both scalar searches.
    pub(crate) static HAS_FPU: core::cell::Cell<Option<bool>> =
        const { core::cell::Cell::new(None) };
}

/// Whether the processor has hardware arithmetic for `T`, as the build script infers it.
fn has_fpu_for<T: Float>() -> bool {
    #[cfg(all(test, feature = "std"))]
    if let Some(has_fpu) = HAS_FPU.get() {
        return has_fpu;
    }
    cfg!(hardware_f64) || (T::IS_F32 && cfg!(hardware_f32))
}

/// Returns the score and the index of the BMU of `query`, which is one row.
#[inline(always)]
pub(crate) fn find_bmu<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    query: Rows<'_, T>,
) -> (T, u32) {
    let mut score = [T::ZERO];
    let mut node = [0];
    find_top_k(codebook, query, &mut score, &mut node);
    (score[0], node[0])
}

/// Fills `node_indices` with the nodes nearest to `query`, nearest first, and `scores` with their
/// scores.
#[inline(always)]
pub(crate) fn find_top_k<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    query: Rows<'_, T>,
    scores: &mut [T],
    node_indices: &mut [u32],
) {
    if let ([score], [node]) = (&mut *scores, &mut *node_indices)
        && has_simd()
        && query.present.is_none()
        && codebook.len() >= LANES
    {
        let sample = &query.values[..codebook.feature_count()];
        (*score, *node) = codebook.metric.find_bmu(sample, codebook.nodes, codebook.len());
        return;
    }
    if const { !K::IS_INLINED } && has_simd() {
        let search = precompiled!(
            find_top_k_simd as fn(&Codebook<'_, T>, Rows<'_, T>, &mut [T], &mut [u32])
        );
        return search(&codebook.erased(), query, scores, node_indices);
    }
    let is_euclidean = matches!(codebook.metric.declared_bounds(), Bounds::SquaredEuclidean(None));
    if const { K::IS_INLINED } || !is_euclidean || query.present.is_some() {
        find_top_k_scalar(codebook, query, scores, node_indices);
    } else if has_fpu_for::<T>() {
        early_abandon::find_top_k(codebook, query.values, scores, node_indices);
    } else {
        fixed_point::find_top_k(codebook, query.values, scores, node_indices);
    }
}

/// Scores one node at a time. It supports every metric, and missing values.
fn find_top_k_scalar<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    query: Rows<'_, T>,
    scores: &mut [T],
    node_indices: &mut [u32],
) {
    let Some(mut top_k) = TopK::new(scores, node_indices, T::infinity()) else { return };
    for node in 0..codebook.len() {
        top_k.insert(codebook.score(query.values, query.present, node), node as u32);
    }
}

/// Scores a buffer of nodes at a time, and inserts only those that can enter the top `k`.
fn find_top_k_simd<T: Float>(
    codebook: &Codebook<'_, T>,
    query: Rows<'_, T>,
    scores: &mut [T],
    node_indices: &mut [u32],
) {
    let is_bmu_search = node_indices.len() == 1;
    let Some(mut top_k) = TopK::new(scores, node_indices, T::infinity()) else { return };
    let mut buffer = [T::ZERO; SCORE_BUFFER_LEN];
    for first_node in (0..codebook.len()).step_by(SCORE_BUFFER_LEN) {
        let len = SCORE_BUFFER_LEN.min(codebook.len() - first_node);
        fill_scores(codebook, query, first_node, &mut buffer[..len]);
        // The padding has higher indices than every node, so it loses every tie.
        let padded = &mut buffer[..len.next_multiple_of(LANES)];
        padded[len..].fill(T::infinity());
        let chunks = padded.as_chunks().0;
        let top_k = &mut top_k;
        simd!(|simd| {
            if is_bmu_search {
                let (score, offset) = slices::argmin(simd, chunks);
                top_k.insert(score, first_node as u32 + offset);
                return;
            }
            for (chunk, scores) in chunks.iter().enumerate() {
                for lane in set_bits(Vec8::new(simd, scores).le_mask(top_k.threshold())) {
                    top_k.insert(scores[lane], (first_node + chunk * LANES + lane) as u32);
                }
            }
        });
    }
}

/// Fills `scores` with the scores of `query` against consecutive nodes from `first_node` on.
pub(crate) fn fill_scores<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    query: Rows<'_, T>,
    first_node: usize,
    scores: &mut [T],
) {
    if has_simd() && scores.len() >= LANES {
        let nodes = &codebook.nodes[first_node * codebook.feature_count()..];
        return codebook.metric.score_all(query.values, query.present, nodes, scores);
    }
    for (score, node) in scores.iter_mut().zip(first_node..) {
        *score = codebook.score(query.values, query.present, node);
    }
}
