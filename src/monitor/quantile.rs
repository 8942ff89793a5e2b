//! Estimates a tail quantile of a stream of scores from its top-k order statistics.
//!
//! A new score exceeds the one of rank `k` among `n` with probability `k / (n + 1)`, whatever their
//! distribution. Beyond the reliable ranks, the tail is extrapolated as exponential. An insertion
//! costs O(k) at worst.

use core::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use super::division::divide;
use crate::kernel::{TopK, prevent_unroll};

/// The denominator of a false-alarm rate.
pub(super) const MILLION: u32 = 1_000_000;

/// With this many scores above the threshold, the false-alarm rate has a standard error of 15%.
pub(super) const TOP_SCORE_COUNT: usize = 44;

/// A few outliers could account for all the scores of a smaller rank than this. A threshold there
/// is extrapolated from this rank and four times this rank.
const MIN_RELIABLE_RANK: u32 = 8;

/// A score in reverse order, since [`TopK`] keeps the lowest keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
struct Descending(u32);

impl PartialOrd for Descending {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

/// The highest scores so far, in descending order. It is empty when zeroed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct TopScores([Descending; TOP_SCORE_COUNT]);

impl TopScores {
    #[inline(never)]
    pub(super) fn insert(&mut self, score: u32) {
        if let Some(mut top_k) = TopK::from_sorted(&mut self.0, &mut [(); TOP_SCORE_COUNT]) {
            top_k.insert(Descending(score), ());
        }
    }

    /// The `rank`-th highest score, counting from 1, or 0 if there is none.
    fn get(&self, rank: u32) -> u32 {
        self.0.get(rank.wrapping_sub(1) as usize).map_or(0, |score| score.0)
    }

    /// Estimates the score that `per_million` of a million samples exceed.
    ///
    /// `sample_count` is the number of scores inserted, and must not put that score's rank beyond
    /// [`TOP_SCORE_COUNT`]. Without `extrapolate`, the result is at most the highest reliable score.
    pub(super) fn estimate_quantile(
        &self,
        sample_count: u32,
        per_million: u32,
        extrapolate: bool,
    ) -> u32 {
        let rank_millionths = sample_count.wrapping_add(1).wrapping_mul(per_million);
        let reliable_rank = MIN_RELIABLE_RANK.min(sample_count / 4).max(1);
        if rank_millionths >= reliable_rank * MILLION || !extrapolate {
            let rank = divide(rank_millionths.wrapping_add(MILLION / 2), MILLION);
            return self.get(rank.min(TOP_SCORE_COUNT as u32).max(reliable_rank));
        }

        // In an exponential tail, each halving of the probability adds the same amount. The two
        // ranks are two halvings apart, and the loop advances by a third of a halving.
        let mut quantile = self.get(reliable_rank);
        let increment = divide(quantile.wrapping_sub(self.get(4 * reliable_rank)), 2 * 3) + 1;
        let mut rank_millionths = rank_millionths.max(1);
        // 5/4 is about the cube root of 2, and 7/8 rounds to the nearest iteration.
        while rank_millionths < reliable_rank * (MILLION / 8 * 7) {
            prevent_unroll();
            quantile = quantile.wrapping_add(increment);
            rank_millionths += rank_millionths.div_ceil(4);
        }
        quantile
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_scores(scores: impl Iterator<Item = u32>) -> TopScores {
        let mut top_scores = TopScores::zeroed();
        for score in scores {
            top_scores.insert(score);
        }
        top_scores
    }

    /// The 999 quantiles of an exponential distribution with a mean of 1,000.
    fn collect_exponential_scores() -> TopScores {
        collect_scores((1..1000).map(|rank| (-1e3 * libm::log(f64::from(rank) / 1e3)) as u32))
    }

    #[test]
    fn a_reliable_rank_gives_its_order_statistic() {
        // A permutation of 1 to 999.
        let top_scores = collect_scores((1..1000).map(|index| index * 377 % 1000));
        assert_eq!(top_scores.estimate_quantile(999, 10_000, true), 990);
        assert_eq!(top_scores.estimate_quantile(999, 44_000, true), 956);
    }

    #[test]
    fn an_exponential_tail_is_extrapolated() {
        let top_scores = collect_exponential_scores();
        for per_million in [1, 100, 1000, 5000] {
            let expected = -1e3 * libm::log(f64::from(per_million) / 1e6);
            let actual = f64::from(top_scores.estimate_quantile(999, per_million, true));
            assert!((actual / expected - 1.0).abs() < 0.04, "{actual}, expected {expected}");
        }
        assert_eq!(top_scores.estimate_quantile(999, 1, false), top_scores.get(MIN_RELIABLE_RANK));
    }

    #[test]
    fn a_few_outliers_barely_move_the_quantile() {
        let mut top_scores = collect_exponential_scores();
        let clean = top_scores.estimate_quantile(999, 1000, true);
        for _ in 0..3 {
            top_scores.insert(1_000_000);
        }
        assert!(top_scores.estimate_quantile(1002, 1000, true) < clean + clean / 5);
    }
}
