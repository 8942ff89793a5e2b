//! BMU search of the quantized codebook for one query, with no reranking.

use fearless_simd::prelude::*;

use super::codebook::QuantizedCodebook;
use super::kernels::quantize_vector;
use super::scratch::QuantizedScratch;
use crate::search::space::ErrorBound;

/// The BMU of the normalized `vector`, or `None` if the BMU is ambiguous or `vector` is out of
/// range. `pairwise_bound`, from [`ErrorBound::compose_with_self`], maps one node's estimate to an
/// upper bound on the estimate of any node that is at least as near.
#[inline(always)]
pub(crate) fn try_find_bmu<S: Simd>(
    simd: S,
    codebook: &QuantizedCodebook<'_>,
    vector: &[f32],
    squared_norm: f32,
    pairwise_bound: &ErrorBound,
    scratch: &mut QuantizedScratch<'_>,
) -> Option<u32> {
    if !codebook.is_in_range(squared_norm) {
        return None;
    }
    let squares = quantize_vector(simd, vector, codebook.scale, scratch.query_codes);
    let half_squared_norm = squares.reduce_sum() >> 1;
    let keys = &mut scratch.keys[..codebook.tile_count()];
    codebook.compute_keys::<1, S>(simd, scratch.query_codes, 0, keys);
    let candidate =
        codebook.find_min_key(simd, keys, half_squared_norm, squared_norm, pairwise_bound);
    candidate.is_unambiguous.then_some(candidate.node)
}
