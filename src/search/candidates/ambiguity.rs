//! Finds the ranks of a sorted list of keys that the error bound cannot order, in eight lanes.
//!
//! Two adjacent ranks are ambiguous if the second key is within the pruning threshold of the first.
//! Only the keys from the first such pair to the threshold of the last need exact scores.

use fearless_simd::{i32x8, prelude::*};

use crate::search::sorting_network::EMPTY_KEY;

/// In each lane, the range of keys that covers every ambiguous pair of ranks.
pub(crate) struct AmbiguousRange<S: Simd> {
    /// The lanes that have an ambiguous pair. The other fields apply only to these lanes.
    pub lane_mask: u32,
    /// The number of ranks before the first ambiguous pair.
    pub resolved_count: i32x8<S>,
    pub min_key: i32x8<S>,
    pub max_key: i32x8<S>,
}

impl<S: Simd> AmbiguousRange<S> {
    /// `get_threshold(key)` returns the highest key whose node could be nearer than that of `key`.
    #[inline(always)]
    pub(crate) fn from_sorted_keys(
        keys: &[i32x8<S>],
        get_threshold: impl Fn(i32x8<S>) -> i32x8<S>,
    ) -> Self {
        let simd = keys[0].token();
        let unset = i32x8::splat(simd, i32::MIN);
        let mut resolved_count = unset;
        let mut min_key = unset;
        let mut max_key = unset;
        // In reverse order, the first ambiguous pair is the last to write.
        for rank in (0..keys.len() - 1).rev() {
            let threshold = get_threshold(keys[rank]);
            let next_key = keys[rank + 1];
            let is_ambiguous = next_key.simd_le(threshold) & next_key.simd_lt(EMPTY_KEY);
            resolved_count = is_ambiguous.select(i32x8::splat(simd, rank as i32), resolved_count);
            min_key = is_ambiguous.select(keys[rank], min_key);
            max_key = is_ambiguous.select(max_key.max(threshold), max_key);
        }
        let lane_mask = resolved_count.simd_ge(0).to_bitmask() as u32;
        Self { lane_mask, resolved_count, min_key, max_key }
    }
}
