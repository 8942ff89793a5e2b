//! Pseudorandom permutations and subsamples, in O(1) memory. They are identical on every target.

use rand_core::Rng;

/// A uniform random number in `[0, 1)`.
pub(crate) fn random_fraction(rng: &mut (impl Rng + ?Sized)) -> f64 {
    const BITS: u32 = f64::MANTISSA_DIGITS;
    (rng.next_u64() >> (u64::BITS - BITS)) as f64 / (1_u64 << BITS) as f64
}

/// An infinite sequence of random permutations of `0..len`, one for each epoch of `len` positions.
///
/// A four-round Feistel network permutes the integers below the next power of two. Cycle walking
/// (reapplying the network until the result is below `len`) restricts that to `0..len`. Any
/// position can be looked up in expected O(1) time.
#[derive(Clone, Copy)]
pub(crate) struct RandomPermutation {
    seed: u64,
    len: u64,
}

impl RandomPermutation {
    /// The minimum block size of the Feistel network.
    const MIN_BLOCK_BITS: u32 = 4;

    pub(crate) fn new(seed: u64, len: usize) -> Self {
        Self { seed, len: len as u64 }
    }

    /// The index at `position` of the sequence. `len` must not be 0.
    pub(crate) fn index_at(self, position: u64) -> usize {
        let epoch = position / self.len;
        let key = splitmix64(self.seed ^ splitmix64(epoch));
        let block_bits = (u64::BITS - (self.len - 1).leading_zeros()).max(Self::MIN_BLOCK_BITS);
        let low_bits = block_bits / 2;
        let mut index = position % self.len;
        let low_mask = (1 << low_bits) - 1;
        let high_mask = (1 << (block_bits - low_bits)) - 1;
        loop {
            let mut high = index >> low_bits;
            let mut low = index & low_mask;
            for round in [0, 2] {
                high ^= splitmix64(key.wrapping_add(low << 2 | round)) & high_mask;
                low ^= splitmix64(key.wrapping_add(high << 2 | (round + 1))) & low_mask;
            }
            index = high << low_bits | low;
            if index < self.len {
                return index as usize;
            }
        }
    }
}

/// A stratified sample of `0..len`: one random index from each stratum of `stride` consecutive
/// indices.
///
/// Every index has the same probability. Sorted data is sampled evenly, and periodic data cannot
/// alias with the stride, because the choices are independent.
#[derive(Clone, Copy)]
pub(crate) struct StratifiedSampler {
    key: u32,
    stride: usize,
    count: usize,
}

impl StratifiedSampler {
    /// Selects every index of `0..len`.
    pub(crate) fn all(len: usize) -> Self {
        Self { key: 0, stride: 1, count: len }
    }

    /// A `stride` of 0 is treated as 1.
    pub(crate) fn new(seed: u32, len: usize, stride: usize) -> Self {
        let stride = stride.max(1);
        let mut sampler = Self { key: hash_u32(seed), stride, count: len / stride };
        // A partial last stratum counts only if its selected index is in range.
        if sampler.index_at(sampler.count) < len {
            sampler.count += 1;
        }
        sampler
    }

    /// The number of selected indices.
    pub(crate) fn count(self) -> usize {
        self.count
    }

    pub(crate) fn selects_all(self) -> bool {
        self.stride == 1
    }

    /// The index that is selected from stratum number `stratum`.
    #[inline]
    pub(crate) fn index_at(self, stratum: usize) -> usize {
        // Multiply-shift maps the 32-bit hash to `0..stride` without a division.
        let hash = u64::from(hash_u32(self.key.wrapping_add(stratum as u32)));
        stratum * self.stride + (hash.wrapping_mul(self.stride as u64) >> 32) as usize
    }
}

/// The finalizer of MurmurHash3, which is cheap on 32-bit cores.
#[inline]
fn hash_u32(mut bits: u32) -> u32 {
    bits = bits.wrapping_add(0x9e37_79b9);
    bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}

/// The output function of the SplitMix64 generator.
pub(crate) fn splitmix64(mut bits: u64) -> u64 {
    bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    fn collect_epoch(seed: u64, len: usize, epoch: usize) -> Vec<usize> {
        let permutation = RandomPermutation::new(seed, len);
        (epoch * len..(epoch + 1) * len)
            .map(|position| permutation.index_at(position as u64))
            .collect()
    }

    #[test]
    fn each_epoch_is_a_permutation() {
        for len in [1, 2, 3, 15, 16, 17, 32, 33, 1000] {
            for epoch in 0..3 {
                let mut indices = collect_epoch(7, len, epoch);
                indices.sort_unstable();
                assert!(indices.into_iter().eq(0..len), "len = {len}, epoch = {epoch}");
            }
        }
    }

    #[test]
    fn the_permutation_depends_on_the_seed_and_the_epoch() {
        let reference = collect_epoch(7, 100, 0);
        assert!(!reference.is_sorted());
        assert_ne!(collect_epoch(8, 100, 0), reference);
        assert_ne!(collect_epoch(7, 100, 1), reference);
    }

    #[test]
    fn a_stride_of_zero_or_one_selects_every_index() {
        let new_sampler = |stride| StratifiedSampler::new(3, 10, stride);
        for sampler in [StratifiedSampler::all(10), new_sampler(0), new_sampler(1)] {
            assert!(sampler.selects_all());
            assert!((0..sampler.count()).map(|stratum| sampler.index_at(stratum)).eq(0..10));
        }
    }

    #[test]
    fn every_index_is_equally_likely_even_in_a_partial_stratum() {
        const LEN: usize = 10;
        const STRIDE: usize = 4;
        let mut selection_counts = [0; LEN];
        for seed in 0..4000 {
            let sampler = StratifiedSampler::new(seed, LEN, STRIDE);
            for stratum in 0..sampler.count() {
                let index = sampler.index_at(stratum);
                assert_eq!(index / STRIDE, stratum);
                selection_counts[index] += 1;
            }
        }
        // Each count is binomial, with a mean of 1000 and a standard deviation of 27.
        let is_near_mean = |count| (890..=1110).contains(count);
        assert!(selection_counts.iter().all(is_near_mean), "{selection_counts:?}");
    }
}
