//! The k-NN outlier score: a sample's mean distance to its nearest training samples.
//!
//! Each training sample is approximated by its BMU, so only the hit counts are needed. The cost is
//! one [`occupied_knn`] search per sample.

use super::occupied_knn::{self, Neighbor, NeighborQuery};
use crate::base::{Error, Float, ParameterValue};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef};
use crate::memory::Scratch;

/// The number of training samples that a score averages over. It is large enough that a few similar
/// outliers are still far from most of their neighbors.
const NEIGHBOR_COUNT: u64 = 12;

/// Writes each sample's score to `scores`. `hits` is the number of training samples at each node.
pub(crate) fn compute_scores<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    hits: &[u64],
    scratch: Scratch<'_>,
    scores: &mut [f64],
) -> Result<(), Error> {
    let has_hits = hits.iter().any(|&count| count > 0);
    Error::require(has_hits, "hits", ParameterValue::text("all zero"), "positive at some node")?;

    // One of the BMU's hits may be the sample itself, so it is excluded and one more is requested.
    let query = NeighborQuery {
        get_weight: &|node| hits[node],
        min_total_weight: NEIGHBOR_COUNT as usize + 1,
    };
    occupied_knn::for_each_sample(
        codebook,
        reader,
        query,
        scratch,
        &mut |sample, bmu, neighbors| {
            let mut total_count = 0;
            let mut total_distance = 0.0;
            for &Neighbor { node, distance } in neighbors {
                let available = if node == bmu { hits[node] - 1 } else { hits[node] };
                let count = available.min(NEIGHBOR_COUNT - total_count);
                if count > 0 {
                    total_count += count;
                    total_distance += count as f64 * distance;
                }
            }
            scores[sample] = if total_count > 0 {
                total_distance / total_count as f64
            } else {
                neighbors[0].distance
            };
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::run_with_codebook;

    fn compute_score(hits: [u64; 3], sample: f64) -> f64 {
        let mut scores = [0.0];
        run_with_codebook(&[[0.0], [1.0], [100.0]], 3, &[[sample]], |codebook, reader, scratch| {
            compute_scores(codebook, reader, &hits, scratch, &mut scores)
        })
        .unwrap();
        scores[0]
    }

    #[test]
    fn score_is_the_mean_over_twelve_other_samples() {
        assert_eq!(compute_score([4, 50, 1], 0.0), 9.0 / 12.0);
    }

    #[test]
    fn outlier_with_its_own_node_has_a_high_score() {
        assert_eq!(compute_score([4, 50, 1], 100.0), 99.0);
    }

    #[test]
    fn score_with_one_training_sample_is_the_distance_to_its_bmu() {
        assert_eq!(compute_score([0, 0, 1], 98.0), 2.0);
    }
}
