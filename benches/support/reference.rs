//! Unoptimized reference computations, used as timing baselines and to verify results.

use somkit::distance::{Bounds, Euclidean};
use somkit::prelude::*;
use somkit::{Distance, Float, Pair, Plan};

use super::workload::Workload;

/// The number of nodes that each sample votes for in a smoothed data histogram (SDH).
pub const SDH_SMOOTHING: usize = 16;

/// Finds the best matching unit (BMU) with a naive scalar loop.
pub fn find_bmu_scalar<T: Float>(codebook: &[T], sample: &[T]) -> usize {
    let mut min_distance = T::infinity();
    let mut bmu = 0;
    for (node, weights) in codebook.chunks_exact(sample.len()).enumerate() {
        let distance =
            weights.iter().zip(sample).fold(T::zero(), |sum, (&a, &b)| sum + (a - b) * (a - b));
        if distance < min_distance {
            min_distance = distance;
            bmu = node;
        }
    }
    bmu
}

/// Finds each sample's BMU with the library's linear scan, which uses no index.
pub fn find_bmus_by_scan(workload: &Workload) -> Result<Vec<Match<f32>>, Error> {
    let som = workload.to_som(Euclidean)?;
    workload.rows().map(|sample| som.nearest(sample)).collect()
}

/// Asserts that `actual` equals the SDH that a linear scan gives.
pub fn verify_sdh(workload: &Workload, actual: &[f64]) -> Result<(), Error> {
    let som = workload.to_som(Euclidean)?;
    let mut votes = vec![0.0; actual.len()];
    for sample in workload.rows() {
        for (rank, neighbor) in som.nearest_units::<SDH_SMOOTHING>(sample)?.iter().enumerate() {
            votes[neighbor.node] += (SDH_SMOOTHING - rank) as f64;
        }
    }
    let votes_per_sample = (SDH_SMOOTHING * (SDH_SMOOTHING + 1) / 2) as f64;
    let expected: Vec<f64> = votes.iter().map(|node_votes| node_votes / votes_per_sample).collect();
    assert!(actual == expected, "the SDH differs from that of the linear scan");
    Ok(())
}

/// Asserts that `actual_codebook` equals the result of training on the first `sample_count` samples
/// with exact distances only, without the approximate Euclidean prefilters.
pub fn verify_training(
    workload: &Workload,
    actual_codebook: &[f32],
    plan: &impl Plan,
    sample_count: usize,
) -> Result<(), Error> {
    let feature_count = workload.feature_count;
    let samples = Flat::new(&workload.samples[..sample_count * feature_count], feature_count)?;
    let mut som = workload.to_som(MonotoneEuclidean)?;
    som.train(&samples, plan, .., &mut DynWorkspace::new())?;
    assert!(actual_codebook == som.weights(), "the prefilters changed the trained codebook");
    Ok(())
}

/// Squared Euclidean distance as a user-defined metric that declares no [`Bounds`].
pub struct CustomEuclidean;

impl<T: Float> Distance<T> for CustomEuclidean {
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.sum(|a, b| (a - b) * (a - b))
    }
}

/// [`CustomEuclidean`] with [`Bounds::Monotone`], so that training uses the same linear update as
/// the built-in metric.
struct MonotoneEuclidean;

impl Distance<f32> for MonotoneEuclidean {
    fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
        CustomEuclidean.score(pair)
    }

    fn bounds(&self) -> Bounds<'_, f32> {
        Bounds::Monotone
    }
}
