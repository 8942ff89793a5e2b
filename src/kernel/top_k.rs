//! The `k` lowest keys of a stream, by insertion into a sorted buffer.
//!
//! A key that does not qualify costs one comparison, and one that does costs O(k). It needs no
//! memory beyond the result, and has no panic path.

use super::prevent_unroll;
use crate::base::{Float, Scalar};

/// The lowest keys so far in ascending order, each with an index. On equal keys the lower index
/// comes first, whichever was inserted first.
pub(crate) struct TopK<'a, K, I = u32> {
    keys: &'a mut [K],
    indices: &'a mut [I],
}

/// The index of an empty slot. It loses every tie.
pub(crate) const EMPTY_SLOT: u32 = u32::MAX;

impl<'a, K: Copy + PartialOrd> TopK<'a, K> {
    /// An empty buffer with `k = indices.len()`, or `None` if that is 0 or exceeds `keys.len()`.
    /// No key that is inserted may exceed `max_key`.
    #[inline(always)]
    pub(crate) fn new(keys: &'a mut [K], indices: &'a mut [u32], max_key: K) -> Option<Self> {
        let mut top_k = Self::from_sorted(keys, indices)?;
        top_k.clear(max_key);
        Some(top_k)
    }

    /// [`new`](Self::new) for non-negative scores, as their bits. Those order as the scores do,
    /// and comparing them needs no FPU.
    #[inline(always)]
    pub(crate) fn from_score_bits<T: Float<Bits = K>>(
        scores: &'a mut [T],
        indices: &'a mut [u32],
    ) -> Option<Self>
    where
        K: bytemuck::Pod,
    {
        Self::new(bytemuck::must_cast_slice_mut(scores), indices, T::infinity().bits())
    }

    /// Empties every slot. No key that is inserted afterwards may exceed `max_key`.
    #[inline(always)]
    pub(crate) fn clear(&mut self, max_key: K) {
        for (key, index) in self.keys.iter_mut().zip(&mut *self.indices) {
            prevent_unroll();
            *key = max_key;
            *index = EMPTY_SLOT;
        }
    }
}

impl<'a, K: Copy + PartialOrd, I: Copy + PartialOrd> TopK<'a, K, I> {
    /// Continues from a buffer that is already sorted. For keys alone, `I` is `()`.
    #[inline(always)]
    pub(crate) fn from_sorted(keys: &'a mut [K], indices: &'a mut [I]) -> Option<Self> {
        let keys = keys.get_mut(..indices.len()).filter(|keys| !keys.is_empty())?;
        Some(Self { keys, indices })
    }

    /// The `k`-th lowest key. No higher key can be inserted.
    #[inline(always)]
    pub(crate) fn threshold(&self) -> K {
        self.keys[self.keys.len() - 1]
    }

    /// Returns the key that is discarded: `key` itself, or the one that it evicted.
    #[inline(always)]
    pub(crate) fn insert(&mut self, key: K, index: I) -> K {
        let precedes = |other_key: K, other_index: I| {
            key < other_key || (key == other_key && index < other_index)
        };
        let mut slots = self.keys.iter_mut().zip(&mut *self.indices).rev();
        let Some((mut key_slot, mut index_slot)) = slots.next() else { return key };
        let evicted = *key_slot;
        if !precedes(evicted, *index_slot) {
            return key;
        }
        for (previous_key, previous_index) in slots {
            prevent_unroll();
            if !precedes(*previous_key, *previous_index) {
                break;
            }
            *key_slot = *previous_key;
            *index_slot = *previous_index;
            key_slot = previous_key;
            index_slot = previous_index;
        }
        *key_slot = key;
        *index_slot = index;
        evicted
    }

    /// Replaces each key with `get_key` of its index, and restores the order by insertion sort.
    #[inline(always)]
    pub(crate) fn rerank(&mut self, get_key: impl Fn(I) -> K) {
        let Some(keys) = self.keys.get_mut(..self.indices.len()) else { return };
        for last in 0..keys.len() {
            keys[last] = get_key(self.indices[last]);
            for rank in (0..last).rev() {
                let (Some([key, next_key]), Some([index, next_index])) =
                    (keys.get_mut(rank..rank + 2), self.indices.get_mut(rank..rank + 2))
                else {
                    return;
                };
                if (*next_key, *next_index) < (*key, *index) {
                    core::mem::swap(key, next_key);
                    core::mem::swap(index, next_index);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_keys_are_kept_and_the_lower_index_wins_a_tie() {
        let mut keys = [0; 3];
        let mut indices = [0; 3];
        let mut top_k = TopK::new(&mut keys, &mut indices, 100).unwrap();
        let discarded = [(5, 9), (7, 1), (5, 2), (8, 0), (7, 0)].map(|(k, i)| top_k.insert(k, i));
        assert_eq!(discarded, [100, 100, 100, 8, 7]);
        assert_eq!((keys, indices), ([5, 5, 7], [2, 9, 0]));
    }

    #[test]
    fn reranking_sorts_by_the_new_keys() {
        let mut keys = [1, 2, 3];
        let mut indices = [4, 6, 5];
        TopK::from_sorted(&mut keys, &mut indices).unwrap().rerank(|index| 10 - index);
        assert_eq!((keys, indices), ([4, 5, 6], [6, 5, 4]));
    }
}
