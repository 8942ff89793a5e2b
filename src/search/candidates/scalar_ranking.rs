//! Ranks one row's candidates at full precision, by quickselect and a sort of the lowest `k`.
//!
//! It takes O(n + k log k) for `n` candidates. Ties go to the lower node index.

use crate::base::{Float, Scalar};
use crate::distance::{WorkItem, work_item};

/// A value, encoded as an integer with the same order, and then its work item.
pub(super) type SortKey = [u64; 2];

const SIGN_BIT: u64 = 1 << 63;

/// The keys of the `k` candidates with the lowest `values`, in ascending order. `scratch` must hold
/// one key per item.
pub(super) fn select_lowest<'a, V: Float>(
    scratch: &'a mut [SortKey],
    items: &[WorkItem],
    values: &[V],
    k: usize,
) -> &'a [SortKey] {
    let keys = &mut scratch[..items.len()];
    for ((key, &item), value) in keys.iter_mut().zip(items).zip(values) {
        // Adding zero turns -0 into 0. Negative floats order as their inverted bits do.
        let bits = (value.as_f64() + 0.0).to_bits();
        let ordered_bits = if bits & SIGN_BIT == 0 { bits ^ SIGN_BIT } else { !bits };
        *key = [ordered_bits, item.into()];
    }
    let to_u128 = |&[high, low]: &SortKey| u128::from(high) << 64 | u128::from(low);
    let (lower_keys, _, _) = keys.select_nth_unstable_by_key(k - 1, to_u128);
    lower_keys.sort_unstable_by_key(to_u128);
    &keys[..k]
}

/// The value of a key that was made from an estimate, which is non-negative.
pub(super) fn decode_estimate([ordered_bits, _]: SortKey) -> f32 {
    f64::from_bits(ordered_bits ^ SIGN_BIT) as f32
}

pub(super) fn write_node_indices(keys: &[SortKey], node_indices: &mut [u32]) {
    for (node, &[_, item]) in node_indices.iter_mut().zip(keys) {
        *node = work_item::target(item as WorkItem) as u32;
    }
}
