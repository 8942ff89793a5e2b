//! The affinity matrix between groups of nodes, from their co-occurrence in the samples' k-NN
//! lists.
//!
//! Each sample distributes a total weight of 1 over its `k` nearest occupied nodes. With `w` as the
//! vector of those weights summed by group, it adds the outer product `w w^T` to the matrix. That
//! takes one k-NN search and O(k^2) time per sample.

use super::grouping::Grouping;
use crate::analysis::occupied_knn::{self, Neighbor, NeighborQuery};
use crate::base::{Error, Float, square};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef};
use crate::memory::Scratch;

/// `k` is the number of occupied nodes divided by this, clamped to `MIN_K..=MAX_K`.
const OCCUPIED_NODES_PER_NEIGHBOR: usize = 10;
const MIN_K: usize = 4;
const MAX_K: usize = 10;

/// The kernel's bandwidth, as a multiple of the mean [excess distance](get_excess_distance) of a
/// sample's last neighbor. A weight is halved at the bandwidth and decays with the eighth power
/// beyond it, so that a distant cluster of fewer than `k` nodes is not connected to the rest.
const BANDWIDTH_FACTOR: f64 = 2.5;

/// The approximate size of the subsample from which [`NeighborStats`] are estimated.
const STATS_SAMPLE_COUNT: usize = 4096;

/// In `d` intrinsic dimensions, the distance to a neighbor grows as `rank^(1 / d)`. The data is
/// considered one-dimensional if the estimated exponent exceeds this.
const MIN_ONE_DIMENSIONAL_EXPONENT: f64 = 0.85;

/// A symmetric matrix with a row for each group. Each sample adds 1 to the sum of its entries.
pub(super) struct AffinityMatrix<'a> {
    pub group_count: usize,
    /// Whether the samples lie along a curve.
    pub is_one_dimensional: bool,
    /// The lower triangle, packed in row-major order.
    pub lower_triangle: &'a mut [f32],
}

impl<'a> AffinityMatrix<'a> {
    /// Accumulates the matrix over one in every `stride` samples.
    pub(super) fn from_samples<T: Float, K: MetricRef<T>>(
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        stride: usize,
        hits: &[u32],
        grouping: Grouping<'_>,
        scratch: &mut Scratch<'a>,
    ) -> Result<Self, Error> {
        let Grouping { group_of_node, group_count } = grouping;
        let occupied_count = hits.iter().filter(|&&count| count > 0).count();
        let k = (occupied_count / OCCUPIED_NODES_PER_NEIGHBOR).clamp(MIN_K, MAX_K);
        let query =
            NeighborQuery { get_weight: &|node| u64::from(hits[node] > 0), min_total_weight: k };
        let NeighborStats { bandwidth, is_one_dimensional } =
            NeighborStats::estimate(codebook, reader, query, scratch.reborrow())?;

        let lower_triangle: &mut [f32] = scratch.arena.take(group_count * (group_count + 1) / 2)?;
        lower_triangle.fill(0.0);
        let mut add_sample = |_, _, neighbors: &[Neighbor]| {
            let mut weights = [0.0; MAX_K];
            for (rank, weight) in weights.iter_mut().enumerate().take(neighbors.len()) {
                let scaled_distance = get_excess_distance(neighbors, rank) / bandwidth;
                *weight = (k - rank) as f64 / (1.0 + square(square(square(scaled_distance))));
            }
            let weight_sum: f64 = weights.iter().sum();
            let iter_group_weights = || {
                neighbors.iter().zip(weights).map(|(neighbor, weight)| {
                    (group_of_node[neighbor.node] as usize, (weight / weight_sum) as f32)
                })
            };
            for (row, row_weight) in iter_group_weights() {
                for (column, column_weight) in iter_group_weights() {
                    if column <= row {
                        lower_triangle[to_packed_index(row, column)] += row_weight * column_weight;
                    }
                }
            }
        };
        reader.subsample(stride, 0);
        occupied_knn::for_each_sample(
            codebook,
            reader,
            query,
            scratch.reborrow(),
            &mut add_sample,
        )?;
        Ok(Self { group_count, is_one_dimensional, lower_triangle })
    }

    /// The affinity between groups `a` and `b`.
    #[inline(always)]
    pub(super) fn get(&self, a: usize, b: usize) -> f32 {
        self.lower_triangle[to_packed_index(a.max(b), a.min(b))]
    }
}

/// The index in a packed lower triangle, where `column <= row`.
#[inline(always)]
fn to_packed_index(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// The distance of neighbor `rank` minus that of the nearest. It is 0 if both are infinite, because
/// `max` discards the NaN.
fn get_excess_distance(neighbors: &[Neighbor], rank: usize) -> f64 {
    (neighbors[rank].distance - neighbors[0].distance).max(0.0)
}

/// The scale and the intrinsic dimension of the samples' neighborhoods.
struct NeighborStats {
    /// The excess distance at which a neighbor's weight is halved. It is positive.
    bandwidth: f64,
    is_one_dimensional: bool,
}

impl NeighborStats {
    /// Leaves `reader` set to a subsample.
    fn estimate<T: Float, K: MetricRef<T>>(
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        query: NeighborQuery<'_>,
        scratch: Scratch<'_>,
    ) -> Result<Self, Error> {
        let k = query.min_total_weight;
        let middle_rank = k / 2;
        let mut excess_sum = 0.0;
        // The sum of the ratios of the middle neighbor's distance to the k-th neighbor's.
        let mut ratio_sum = 0.0;
        reader.subsample(reader.total_count() / STATS_SAMPLE_COUNT, 0);
        occupied_knn::for_each_sample(codebook, reader, query, scratch, &mut |_, _, neighbors| {
            let excess = get_excess_distance(neighbors, neighbors.len() - 1);
            if excess.is_finite() {
                excess_sum += excess;
            }
            ratio_sum += match neighbors.get(k - 1) {
                Some(last) => (neighbors[middle_rank].distance / last.distance).min(1.0),
                None => 1.0,
            };
        })?;

        let sample_count = reader.count() as f64;
        let rank_ratio = (middle_rank + 1) as f64 / k as f64;
        let max_one_dimensional_ratio = libm::pow(rank_ratio, MIN_ONE_DIMENSIONAL_EXPONENT);
        Ok(Self {
            bandwidth: (BANDWIDTH_FACTOR * excess_sum / sample_count).max(f64::MIN_POSITIVE),
            is_one_dimensional: ratio_sum < max_one_dimensional_ratio * sample_count,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::analysis::test_support::{make_lattice, make_line, run_with_codebook};

    fn estimate_stats<const D: usize>(nodes: &[[f64; D]], samples: &[[f64; D]]) -> NeighborStats {
        let query = NeighborQuery { get_weight: &|_| 1, min_total_weight: MAX_K };
        run_with_codebook(nodes, nodes.len(), samples, |codebook, reader, scratch| {
            NeighborStats::estimate(codebook, reader, query, scratch).unwrap()
        })
    }

    #[test]
    fn bandwidth_is_proportional_to_the_mean_excess_distance() {
        // The nearest node is at distance 0.25, and the tenth at 4.75.
        let stats = estimate_stats(&make_line(100), &[[30.25], [60.75]]);
        assert_eq!(stats.bandwidth, BANDWIDTH_FACTOR * 4.5);
    }

    #[test]
    fn line_is_one_dimensional_and_plane_is_not() {
        let on_line: Vec<_> = (0..100).map(|index| [30.0 + 0.37 * f64::from(index)]).collect();
        assert!(estimate_stats(&make_line(100), &on_line).is_one_dimensional);

        let on_plane: Vec<_> =
            make_lattice(10).iter().map(|point| point.map(|value| 3.0 + 0.37 * value)).collect();
        assert!(!estimate_stats(&make_lattice(10), &on_plane).is_one_dimensional);
    }

    #[test]
    fn affinities_sum_to_the_sample_count() {
        let nodes = make_line(8);
        let grouping = Grouping { group_of_node: &[0, 0, 0, 0, 1, 1, 1, 1], group_count: 2 };
        run_with_codebook(&nodes, 8, &nodes, |codebook, reader, scratch| {
            let mut scratch = scratch;
            let matrix =
                AffinityMatrix::from_samples(codebook, reader, 1, &[1; 8], grouping, &mut scratch)
                    .unwrap();
            let sum = matrix.get(0, 0) + matrix.get(0, 1) + matrix.get(1, 0) + matrix.get(1, 1);
            assert!((sum - 8.0).abs() < 1e-5);
            assert!(0.0 < matrix.get(0, 1) && matrix.get(0, 1) < matrix.get(0, 0));
        });
    }
}
