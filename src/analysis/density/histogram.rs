//! The incremental smoothed data histogram (SDH; Pampalk, Rauber and Merkl, 2002), generalized to
//! any rank weighting, to a radius instead of a node count, and to per-sample values.
//!
//! Each sample costs one top-k search, or one range query and a sort of its result.

use super::votes::Votes;
use crate::base::{Error, Float, Grid, ParameterValue, PerNode, Scalar};
use crate::data::{Reader, Rows, SampleWeights};
use crate::distance::{Codebook, MetricRef};
use crate::memory::{ItemSize, Scratch, ScratchReq};
use crate::search::{Match, bulk, check_rank_count, radius};

/// The distances of one sample's nearest nodes, or the `u32` sort order of its range query.
pub(crate) const HISTOGRAM_SCRATCH: ScratchReq =
    ScratchReq { per_node: ItemSize::scalars(1), ..ScratchReq::slices(1) };

/// The support of a sample in a smoothed data histogram: the nodes that it votes for.
#[doc(alias = "SdhSupport")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Voters {
    /// This many nearest nodes.
    Nearest(usize),
    /// All nodes within this distance, inclusive. There may be none.
    Within(f64),
}

/// Optional data with one entry per sample.
#[derive(Clone, Copy)]
pub(crate) struct SampleAttributes<'a> {
    /// The values that are projected onto the map.
    pub values: Option<&'a [f64]>,
    /// The multipliers of the votes.
    pub weights: Option<&'a [f64]>,
}

impl SampleAttributes<'_> {
    #[inline]
    fn value(self, sample: usize) -> Option<f64> {
        self.values?.get(sample).copied()
    }

    #[inline]
    fn weight(self, sample: usize) -> Option<f64> {
        self.weights?.get(sample).copied()
    }
}

/// The running sums of a histogram.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SdhAccumulator<P, V> {
    pub grid: Grid,
    pub support: Voters,
    weighting: V,
    /// The sum of the votes at each node, times `normalizer`.
    pub vote_sums: P,
    /// The sum of `vote * value` at each node, times `normalizer`.
    pub value_sums: P,
    /// The sum of one sample's weights if that is the same for all samples, and otherwise 1.
    /// Deferring the division by it keeps sums of integer weights exact.
    pub normalizer: f64,
    /// The number of samples that voted.
    pub sample_count: u64,
    /// The number of samples whose support was empty.
    pub skipped_count: u64,
}

impl<P: PerNode<f64> + Clone, V: Votes> SdhAccumulator<P, V> {
    /// An empty histogram. `zeros` has a 0 for each node of `grid`.
    pub(crate) fn new(grid: Grid, zeros: P, support: Voters, weighting: V) -> Result<Self, Error> {
        let mut normalizer = 1.0;
        match support {
            Voters::Nearest(s) => {
                check_rank_count(s, grid.nodes())?;
                if !V::USES_DISTANCE {
                    normalizer = (0..s).map(|rank| weighting.weight(rank, s, 0.0)).sum::<f64>();
                    Error::require(
                        normalizer > 0.0 && normalizer.is_finite(),
                        "weighting",
                        ParameterValue::float(normalizer),
                        "weights whose sum is positive and finite",
                    )?;
                }
            }
            Voters::Within(radius) => radius::check_radius(radius)?,
        }
        Ok(Self {
            grid,
            support,
            weighting,
            vote_sums: zeros.clone(),
            value_sums: zeros,
            normalizer,
            sample_count: 0,
            skipped_count: 0,
        })
    }

    /// Adds every sample of `reader`. All inputs are validated before any sum changes.
    pub(crate) fn add_samples<T: Float, K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        attributes: SampleAttributes<'_>,
        scratch: Scratch<'_>,
    ) -> Result<(), Error> {
        self.grid.require_same_lattice("map", codebook.grid)?;
        if let Some(values) = attributes.values {
            Error::require_length("values", reader.count(), values.len())?;
            Error::require_each(values, f64::is_finite, "values", "finite")?;
        }
        if let Some(weights) = attributes.weights {
            SampleWeights::check(weights, reader.count())?;
        }
        reader.check_all()?;
        match self.support {
            Voters::Nearest(s) => self.add_by_top_k(codebook, reader, s, attributes, scratch),
            Voters::Within(radius) => {
                self.add_by_radius(codebook, reader, T::cast_f64(radius), attributes, scratch)
            }
        }
    }

    fn add_by_top_k<T: Float, K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        s: usize,
        attributes: SampleAttributes<'_>,
        mut scratch: Scratch<'_>,
    ) -> Result<(), Error> {
        // If the weighting ignores distances, this is empty and every distance is passed as 0.
        let distances: &mut [T] = scratch.arena.take(if V::USES_DISTANCE { s } else { 0 })?;
        bulk::for_each_block(codebook, reader, s, scratch, &mut |block| {
            for (row, nodes) in block.node_indices.chunks_exact(s).enumerate() {
                let Rows { values, present } = block.rows.row(row, codebook.feature_count());
                for (distance, &node) in distances.iter_mut().zip(nodes) {
                    *distance = codebook.distance(codebook.score(values, present, node as usize));
                }
                let matches = nodes.iter().enumerate().map(|(rank, &node)| Match {
                    node: node as usize,
                    distance: distances.get(rank).map_or(0.0, |distance| distance.as_f64()),
                });
                let sample = block.first_sample + row;
                self.add_votes(matches, attributes.value(sample), attributes.weight(sample));
            }
        })
    }

    fn add_by_radius<T: Float, K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        radius: T,
        attributes: SampleAttributes<'_>,
        mut scratch: Scratch<'_>,
    ) -> Result<(), Error> {
        let order: &mut [u32] = scratch.arena.take(codebook.len())?;
        let mut add_sample = |sample: usize, nodes: &mut [u32], scores: &mut [T]| {
            for score in &mut *scores {
                *score = codebook.distance(*score);
            }
            let distances = &*scores;
            let get_match = |&index: &u32| Match {
                node: nodes[index as usize] as usize,
                distance: distances[index as usize].as_f64(),
            };

            let order = &mut order[..nodes.len()];
            for (slot, index) in order.iter_mut().zip(0..) {
                *slot = index;
            }
            order.sort_unstable_by(|a, b| {
                let a = get_match(a);
                let b = get_match(b);
                a.distance.total_cmp(&b.distance).then(a.node.cmp(&b.node))
            });
            let matches = order.iter().map(get_match);
            self.add_votes(matches, attributes.value(sample), attributes.weight(sample));
        };
        radius::for_each_sample(codebook, reader, radius, true, scratch, &mut add_sample)
    }

    /// Adds the votes of one sample, whose support is `matches` in order of increasing distance.
    #[inline(always)]
    pub(crate) fn add_votes(
        &mut self,
        matches: impl ExactSizeIterator<Item = Match<f64>> + Clone,
        value: Option<f64>,
        sample_weight: Option<f64>,
    ) {
        let s = matches.len();
        if s == 0 {
            self.skipped_count += 1;
        } else {
            self.sample_count += 1;
        }
        let weighting = &self.weighting;
        let node_weights = matches
            .enumerate()
            .map(|(rank, Match { node, distance })| (node, weighting.weight(rank, s, distance)));

        let vote_sums = self.vote_sums.values_mut();
        let value_sums = self.value_sums.values_mut();
        let mut add_vote = |node: usize, weight: f64| {
            let vote = sample_weight.map_or(weight, |sample_weight| weight * sample_weight);
            debug_assert!(node < vote_sums.len());
            if let Some(sum) = vote_sums.get_mut(node) {
                *sum += vote;
            }
            if let Some(sum) = value_sums.get_mut(node)
                && let Some(value) = value
            {
                *sum += vote * value;
            }
        };

        let is_normalization_deferred =
            !V::USES_DISTANCE && matches!(self.support, Voters::Nearest(_));
        if is_normalization_deferred {
            for (node, weight) in node_weights {
                add_vote(node, weight);
            }
            return;
        }
        let weight_sum: f64 = node_weights.clone().map(|(_, weight)| weight).sum();
        if weight_sum.is_finite() {
            for (node, weight) in node_weights {
                add_vote(node, weight / weight_sum);
            }
        } else {
            // The nodes of infinite weight divide the whole vote equally.
            let infinite = node_weights.filter(|(_, weight)| weight.is_infinite());
            let fraction = 1.0 / infinite.clone().count() as f64;
            for (node, _) in infinite {
                add_vote(node, fraction);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::{make_line, run_with_codebook};
    use crate::analysis::votes::{ByRank, InverseDistance};

    /// The histogram of `samples` on a line of four nodes.
    fn accumulate<V: Votes>(
        samples: &[[f64; 1]],
        support: Voters,
        weighting: V,
    ) -> SdhAccumulator<[[f64; 4]; 1], V> {
        run_with_codebook(&make_line(4), 4, samples, |codebook, reader, scratch| {
            let mut sums = SdhAccumulator::new(codebook.grid, [[0.0; 4]], support, weighting)?;
            let attributes = SampleAttributes { values: None, weights: None };
            sums.add_samples(codebook, reader, attributes, scratch).map(|()| sums)
        })
        .unwrap()
    }

    #[test]
    fn rank_weights_accumulate_as_integers() {
        let sums = accumulate(&[[0.0], [2.25]], Voters::Nearest(3), ByRank);
        assert_eq!(sums.vote_sums, [[3.0, 3.0, 4.0, 2.0]]);
        assert_eq!(sums.normalizer, 6.0);
    }

    #[test]
    fn radius_support_is_ranked_by_distance_and_may_be_empty() {
        let sums = accumulate(&[[1.75], [9.0]], Voters::Within(1.0), ByRank);
        assert_eq!(sums.vote_sums, [[0.0, 1.0 / 3.0, 2.0 / 3.0, 0.0]]);
        assert_eq!([sums.sample_count, sums.skipped_count], [1, 1]);
    }

    #[test]
    fn node_of_infinite_weight_gets_the_whole_vote() {
        let sums = accumulate(&[[2.0]], Voters::Nearest(3), InverseDistance);
        assert_eq!(sums.vote_sums, [[0.0, 0.0, 1.0, 0.0]]);
    }
}
