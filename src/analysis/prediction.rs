//! Rank-weighted k-NN regression over the nodes of a histogram.
//!
//! The prediction is `sum(w * value_sum) / sum(w * vote_sum)` over the sample's `s` nearest nodes
//! that have votes, where `w = s - rank`. The cost is one [`occupied_knn`] search per sample.

use super::density::histogram::SdhAccumulator;
use super::density::votes::ByRank;
use super::occupied_knn::{self, MAX_NEIGHBORS, Neighbor, NeighborQuery};
use crate::base::{Error, Float, ParameterValue, PerNode};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef};
use crate::memory::Scratch;

/// Writes each sample's predicted value to `predictions`.
pub(crate) fn predict<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    histogram: &SdhAccumulator<impl PerNode<f64>, impl Sized>,
    s: usize,
    scratch: Scratch<'_>,
    predictions: &mut [f64],
) -> Result<(), Error> {
    codebook.grid.require_same_lattice("histogram", histogram.grid)?;
    let is_in_range = (1..=MAX_NEIGHBORS).contains(&s);
    Error::require(is_in_range, "s", ParameterValue::integer(s), "from 1 to 32")?;
    let vote_sums = histogram.vote_sums.values();
    let value_sums = histogram.value_sums.values();
    Error::require_each(vote_sums, f64::is_finite, "histogram", "finite")?;
    Error::require_each(value_sums, f64::is_finite, "histogram", "finite")?;
    let has_votes = vote_sums.iter().any(|&sum| sum > 0.0);
    Error::require(has_votes, "histogram", ParameterValue::text("empty"), "positive at some node")?;

    let query =
        NeighborQuery { get_weight: &|node| u64::from(vote_sums[node] > 0.0), min_total_weight: s };
    occupied_knn::for_each_sample(codebook, reader, query, scratch, &mut |sample, _, neighbors| {
        predictions[sample] =
            sum_by_rank(value_sums, neighbors, s) / sum_by_rank(vote_sums, neighbors, s);
    })
}

/// The sum of `per_node` over `neighbors`, weighted by `s - rank`.
#[inline]
fn sum_by_rank(per_node: &[f64], neighbors: &[Neighbor], s: usize) -> f64 {
    neighbors
        .iter()
        .enumerate()
        .map(|(rank, neighbor)| {
            f64::from(ByRank::integer_weight(rank, s)) * per_node[neighbor.node]
        })
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Voters;
    use crate::analysis::test_support::{make_line, run_with_codebook};

    #[test]
    fn prediction_is_the_rank_weighted_mean_over_nodes_with_votes() -> Result<(), Error> {
        let mut predictions = [0.0];
        run_with_codebook(&make_line(4), 4, &[[0.75]], |codebook, reader, scratch| {
            let mut histogram =
                SdhAccumulator::new(codebook.grid, [[0.0; 4]], Voters::Nearest(1), ByRank)?;
            histogram.vote_sums = [[1.0, 0.0, 3.0, 1.0]];
            histogram.value_sums = [[10.0, 0.0, 60.0, 1000.0]];
            predict(codebook, reader, &histogram, 2, scratch, &mut predictions)
        })?;
        assert_eq!(predictions, [(2.0 * 10.0 + 60.0) / (2.0 * 1.0 + 3.0)]);
        Ok(())
    }
}
