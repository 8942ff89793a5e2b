//! A running minimum and second minimum of integer keys, in each of eight lanes.
//!
//! Every search for one BMU uses it: the minimum is the candidate, and the second minimum shows
//! whether any other node is within the error bound. An update is a few branch-free instructions.

use fearless_simd::{i32x8, prelude::*};

#[derive(Clone, Copy)]
pub(super) struct Top2<S: Simd> {
    pub first: i32x8<S>,
    pub second: i32x8<S>,
}

impl<S: Simd> Top2<S> {
    #[inline(always)]
    pub(super) fn empty(simd: S) -> Self {
        let max = i32x8::splat(simd, i32::MAX);
        Self { first: max, second: max }
    }

    #[inline(always)]
    pub(super) fn of_pair(a: i32x8<S>, b: i32x8<S>) -> Self {
        Self { first: a.min(b), second: a.max(b) }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, keys: i32x8<S>) {
        self.second = self.second.min(self.first.max(keys));
        self.first = self.first.min(keys);
    }

    #[inline(always)]
    pub(super) fn merge(&mut self, other: Self) {
        self.second = self.second.min(other.second.min(self.first.max(other.first)));
        self.first = self.first.min(other.first);
    }

    /// The minimum over all lanes, and each lane's minimum without it. Keys must be distinct.
    #[inline(always)]
    pub(super) fn reduce(self) -> (i32, i32x8<S>) {
        let min = self.first.reduce_min();
        (min, self.first.simd_eq(min).select(self.second, self.first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::simd;

    const VECTOR_COUNT: usize = 5;

    /// The keys `-20..20`, shuffled. `rotation` moves the minimum through every vector and lane.
    fn generate_keys(rotation: usize) -> [[i32; 8]; VECTOR_COUNT] {
        core::array::from_fn(|vector| {
            core::array::from_fn(|lane| ((8 * vector + lane + rotation) * 17 % 40) as i32 - 20)
        })
    }

    #[test]
    fn insert_and_merge_keep_the_two_lowest_keys_of_each_lane() {
        for rotation in 0..8 * VECTOR_COUNT {
            let keys = generate_keys(rotation);
            let results = simd!(|simd| {
                let vectors = keys.map(|vector| i32x8::load_array(simd, vector));
                let mut inserted = Top2::empty(simd);
                for vector in vectors {
                    inserted.insert(vector);
                }
                let mut merged = Top2::of_pair(vectors[0], vectors[1]);
                merged.insert(vectors[2]);
                merged.merge(Top2::of_pair(vectors[3], vectors[4]));
                [inserted, merged].map(|top2| (top2.first.to_array(), top2.second.to_array()))
            });
            for lane in 0..8 {
                let mut expected = keys.map(|vector| vector[lane]);
                expected.sort_unstable();
                for (first, second) in results {
                    assert_eq!([first[lane], second[lane]], expected[..2]);
                }
            }
        }
    }

    #[test]
    fn reduce_returns_the_minimum_and_excludes_it_from_the_runners_up() {
        for rotation in 0..8 * VECTOR_COUNT {
            let keys = generate_keys(rotation);
            let (min, runner_up) = simd!(|simd| {
                let mut top2 = Top2::empty(simd);
                for vector in keys {
                    top2.insert(i32x8::load_array(simd, vector));
                }
                let (min, runners_up) = top2.reduce();
                (min, runners_up.reduce_min())
            });
            assert_eq!((min, runner_up), (-20, -19));
        }
    }
}
