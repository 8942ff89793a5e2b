//! The smoothed data histogram (SDH; Pampalk, Rauber and Merkl, 2002), in integer arithmetic.
//!
//! Each sample gives `s - rank` votes to each of its `s` nearest nodes, where `s` is the smoothing
//! parameter. With `s = 1`, the result is the hit histogram. The cost is one top-k search per
//! sample. [`histogram`](super::histogram) has the incremental form, with other weightings.

use super::division::divide_to_f64;
use super::votes::ByRank;
use crate::base::{Error, Float};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef};
use crate::kernel::prevent_unroll;
use crate::memory::Scratch;
use crate::search::{bulk, check_rank_count};

/// The output for one value of the smoothing parameter `s`, with a bin for each node.
pub(crate) struct SdhBuffer<'a, V> {
    pub s: usize,
    pub bins: &'a mut [V],
}

impl SdhBuffer<'_, u64> {
    /// Adds the votes of a block of samples. `nodes` holds `rank_count` nodes for each.
    #[inline(never)]
    fn add_votes(&mut self, mut nodes: &[u32], rank_count: usize) {
        // `chunks_exact(rank_count)` would link a panic path into firmware.
        debug_assert_eq!(nodes.len() % rank_count, 0);
        while let Some(nearest_nodes) = nodes.get(..self.s) {
            for (rank, &node) in nearest_nodes.iter().enumerate() {
                prevent_unroll();
                debug_assert!((node as usize) < self.bins.len());
                if let Some(bin) = self.bins.get_mut(node as usize) {
                    *bin += u64::from(ByRank::integer_weight(rank, self.s));
                }
            }
            let Some(remaining_nodes) = nodes.get(rank_count..) else { return };
            nodes = remaining_nodes;
        }
    }
}

/// Adds the votes of every sample to each of `buffers`. One search at the maximum `s` serves all.
#[inline(always)]
pub(crate) fn count_votes<T: Float, K: MetricRef<T>, const N: usize>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    scratch: Scratch<'_>,
    buffers: &mut [SdhBuffer<'_, u64>; N],
) -> Result<(), Error> {
    let mut max_s = 1;
    for buffer in &*buffers {
        check_rank_count(buffer.s, codebook.len())?;
        max_s = max_s.max(buffer.s);
    }
    bulk::for_each_block(codebook, reader, max_s, scratch, &mut move |block| {
        for buffer in &mut *buffers {
            buffer.add_votes(block.node_indices, max_s);
        }
    })
}

/// Converts the result of [`count_votes`] in place, so that each sample's votes sum to 1. On entry,
/// each of `bins` holds the bits of a `u64` count.
#[inline(always)]
pub(crate) fn normalize_votes(bins: &mut [f64], s: usize) {
    let votes_per_sample = s as u64 * (s as u64 + 1) / 2;
    for bin in bins {
        prevent_unroll();
        *bin = divide_to_f64(bin.to_bits(), votes_per_sample);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::{make_line, run_with_codebook};

    #[test]
    fn votes_decrease_with_rank_and_sum_to_one_per_sample() {
        let mut hits = [0; 4];
        let mut votes = [0; 4];
        let mut buffers =
            [SdhBuffer { s: 1, bins: &mut hits }, SdhBuffer { s: 3, bins: &mut votes }];
        run_with_codebook(&make_line(4), 4, &[[0.0], [2.25]], |codebook, reader, scratch| {
            count_votes(codebook, reader, scratch, &mut buffers)
        })
        .unwrap();
        assert_eq!(hits, [1, 0, 1, 0]);
        assert_eq!(votes, [3, 3, 4, 2]);

        let mut sdh = votes.map(f64::from_bits);
        normalize_votes(&mut sdh, 3);
        assert_eq!(sdh, [0.5, 0.5, 4.0 / 6.0, 2.0 / 6.0]);
    }
}
