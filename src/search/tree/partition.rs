//! The k-d partition that orders the codebook's nodes, so that each subtree is spatially compact.
//!
//! It splits the nodes near the median of the feature with the largest spread, by quickselect, and
//! recurses. For `n` nodes of dimension `d`, it takes O(n log n + n d).

use super::LEAF_SIZE;
use crate::base::{Float, Scalar};
use crate::kernel::LANES;

/// The number of node pairs from which each feature's spread is estimated.
const SAMPLED_PAIR_COUNT: usize = 12;

const SIGN_BIT: u32 = 1 << 31;

/// Permutes `entries` into leaf order.
///
/// The low 32 bits of an entry are a row index of `vectors`, and the high bits are scratch for a
/// sort key. `weights` are those of a weighted Euclidean metric.
pub(super) fn split_recursively<V: Float>(
    vectors: &[V],
    dim: usize,
    weights: Option<&[V]>,
    entries: &mut [u64],
) {
    if entries.len() <= LEAF_SIZE {
        return;
    }
    let feature = find_max_spread_feature(vectors, dim, weights, entries);
    for entry in &mut *entries {
        let node = *entry as u32;
        // Encode the float as an unsigned integer with the same order.
        let bits = vectors[node as usize * dim + feature].as_f32().to_bits();
        let sort_key = if bits & SIGN_BIT == 0 { bits | SIGN_BIT } else { !bits };
        *entry = u64::from(sort_key) << 32 | u64::from(node);
    }
    // Every subtree but the last is full, so the split must be at a multiple of the size of the
    // largest subtree that these nodes can fill.
    let mut subtree_size = LEAF_SIZE;
    while subtree_size * LANES < entries.len() {
        subtree_size *= LANES;
    }
    let split_index = entries.len().div_ceil(subtree_size) / 2 * subtree_size;
    entries.select_nth_unstable(split_index);
    let (left, right) = entries.split_at_mut(split_index);
    split_recursively(vectors, dim, weights, left);
    split_recursively(vectors, dim, weights, right);
}

/// The feature with the largest sum of absolute differences over a few pairs of `entries`. Each sum
/// excludes its largest term, so that one outlier cannot decide the result.
fn find_max_spread_feature<V: Float>(
    vectors: &[V],
    dim: usize,
    weights: Option<&[V]>,
    entries: &[u64],
) -> usize {
    let get_vector = |index: usize| &vectors[entries[index] as u32 as usize * dim..][..dim];
    // Each pair has one entry from each half.
    let half_len = entries.len() / 2;
    let pairs: [[&[V]; 2]; SAMPLED_PAIR_COUNT] = core::array::from_fn(|pair| {
        let first_index = pair * half_len / SAMPLED_PAIR_COUNT;
        let second_index = entries.len() - 1 - (first_index + half_len / 2) % half_len;
        [get_vector(first_index), get_vector(second_index)]
    });
    let estimate_spread = |feature: usize| {
        let mut sum = V::ZERO;
        let mut max = V::ZERO;
        for [a, b] in pairs {
            let difference = (a[feature] - b[feature]).abs();
            sum += if difference > max { max } else { difference };
            max = if difference > max { difference } else { max };
        }
        weights.map_or(sum, |weights| sum * weights[feature].portable_sqrt())
    };
    // Non-negative floats order as their bits do.
    (0..dim).max_by_key(|&feature| estimate_spread(feature).as_f64().to_bits()).unwrap_or(0)
}
