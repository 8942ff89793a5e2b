//! Clustering of the samples by partitioning a k-NN affinity graph over the nodes.
//!
//! 1. One BMU search per sample counts each node's hits.
//! 2. [`grouping`] coarsens the K nodes into `m <= sqrt(20 K)` groups, so that a dense affinity
//!    matrix takes O(K) memory.
//! 3. [`affinity`] measures how often two groups are among the nearest nodes of the same sample.
//! 4. [`partition`] merges the groups into clusters that have a low normalized cut.

mod affinity;
mod grouping;
mod partition;

use affinity::AffinityMatrix;
use grouping::SQUARED_GROUPS_PER_NODE;
use partition::{BYTES_PER_GROUP, Partition, PartitionSummary};

use super::merge::Merge;
use crate::base::{Error, Float};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef, dispatch_erased};
use crate::memory::{ItemSize, Scratch, ScratchReq};
use crate::search::bulk;

/// The part of the memory for `m` groups that is linear in `m`. The affinity matrix takes
/// `2 m^2 + 2 m` bytes.
const LINEAR_BYTES_PER_GROUP: usize = 2 + BYTES_PER_GROUP;

/// The hit counts, the affinity matrix and a partition. For K nodes, it uses the bounds
/// `m^2 <= SQUARED_GROUPS_PER_NODE * K` and `m <= K / 4 + SQUARED_GROUPS_PER_NODE`.
pub(crate) const CLUSTER_SCRATCH: ScratchReq = ScratchReq {
    per_node: ItemSize::bytes(
        size_of::<u32>() + 2 * SQUARED_GROUPS_PER_NODE + LINEAR_BYTES_PER_GROUP.div_ceil(4),
    ),
    ..ScratchReq::slices(7)
        .plus_fixed(ItemSize::bytes(LINEAR_BYTES_PER_GROUP * SQUARED_GROUPS_PER_NODE))
};

/// Larger data sets are subsampled to about this size, which keeps the `f32` affinities accurate.
const MAX_SAMPLES: usize = 1 << 17;

/// Writes each node's cluster to `labels`. Clusters are numbered from 0, largest first.
pub(crate) fn label_nodes<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    merge: Merge,
    labels: &mut [u32],
    scratch: Scratch<'_>,
) -> Result<PartitionSummary, Error> {
    dispatch_erased!(
        label_nodes_impl(
            codebook,
            reader: &mut Reader<'_, T>,
            merge: Merge,
            labels: &mut [u32],
            scratch: Scratch<'_>,
        ) -> Result<PartitionSummary, Error>
    )
}

fn label_nodes_impl<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    merge: Merge,
    labels: &mut [u32],
    mut scratch: Scratch<'_>,
) -> Result<PartitionSummary, Error> {
    merge.validate()?;
    reader.require_samples()?;
    reader.check_all()?;

    let stride = reader.total_count().div_ceil(MAX_SAMPLES);
    let hits: &mut [u32] = scratch.arena.take(codebook.len())?;
    hits.fill(0);
    reader.subsample(stride, 0);
    bulk::for_each_block(codebook, reader, 1, scratch.reborrow(), &mut |block| {
        for &bmu in block.node_indices {
            hits[bmu as usize] += 1;
        }
    })?;

    // `labels` holds each node's group until the last step.
    let grouping = grouping::group_nodes(codebook, hits, labels, scratch.arena.reborrow())?;
    let affinities =
        AffinityMatrix::from_samples(codebook, reader, stride, hits, grouping, &mut scratch)?;
    let mut partition = Partition::new(affinities, &mut scratch.arena)?;
    let summary = partition.select_clusters(merge);
    for label in labels {
        *label = partition.cluster_of(*label as usize) as u32;
    }
    Ok(summary)
}
