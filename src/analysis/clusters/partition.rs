//! Agglomerative partitioning of the affinity graph, with greedy refinement of the normalized cut.
//!
//! A cluster's *volume* is the sum of its groups' degrees, and its *conductance* is the fraction of
//! that volume on edges to other clusters. The normalized cut (Shi and Malik, 2000) is the sum of
//! the conductances.
//!
//! Each step merges the two clusters that maximize `affinity(a, b) / (volume(a) * volume(b))`, the
//! linkage of the Paris algorithm (Bonald, Charpentier, Galland and Hollocou, 2018). Once few
//! clusters remain, each merge is followed by moves of single groups that lower the normalized cut.
//!
//! The *prominence* of a cluster count `k` is `ln(c(k + 1) / c(k))`, where `c` is the maximum
//! conductance of any cluster. It is high if `k` clusters are well separated and `k + 1` are not.
//!
//! It takes O(m^3) time for m groups.

use super::affinity::AffinityMatrix;
use crate::analysis::merge::Merge;
use crate::base::Error;
use crate::memory::Arena;

/// The size of one entry in each of the five arrays of a [`Partition`].
pub(super) const BYTES_PER_GROUP: usize = size_of::<u8>() + 4 * size_of::<f32>();

/// Partitions of up to this many clusters are refined, and their conductance is recorded.
const MAX_REFINED_COUNT: usize = 32;
const MAX_REFINEMENT_PASSES: usize = 20;

/// A move must lower the normalized cut by more than this, which exceeds the rounding error.
const MIN_GAIN: f32 = 1e-6;

/// A cluster is undersized if its volume, which is in units of samples, is below `MIN_VOLUME` or
/// below `MIN_VOLUME_FRACTION` of the total. Its samples are outliers rather than a cluster.
const MIN_VOLUME: f32 = 2.5;
const MIN_VOLUME_FRACTION: f32 = 0.0025;

/// Added to both conductances of a prominence, so that smaller ones are equivalent to 0.
const CONDUCTANCE_EPSILON: f64 = 0.001;

/// Subtracted from the prominence for one-dimensional data. There, any interval that is empty by
/// chance gives a cut of low conductance, which raises the prominence by about this much.
const ONE_DIMENSIONAL_BIAS: f64 = 0.6;

/// The prominence that [`Merge::Clearest`] requires. Bisecting uniform data gives up to `ln 2`.
const MIN_AUTO_PROMINENCE: f64 = 1.0;

/// The selected number of clusters, and its prominence if that is defined.
pub(crate) struct PartitionSummary {
    pub cluster_count: usize,
    pub prominence: Option<f64>,
}

#[derive(Clone, Copy)]
struct PartitionQuality {
    max_conductance: f64,
    has_undersized_cluster: bool,
}

/// The quality of the partition at each cluster count that was reached.
type ConductanceCurve = [Option<PartitionQuality>; MAX_REFINED_COUNT + 1];

/// A candidate for the number of clusters.
#[derive(Clone, Copy)]
struct CandidateCount {
    count: usize,
    prominence: f64,
}

/// The sums that determine a cluster's conductance, `1 - internal_weight / volume`.
#[derive(Clone, Copy)]
struct ClusterWeights {
    internal_weight: f32,
    volume: f32,
}

/// An assignment of groups to clusters.
pub(super) struct Partition<'a> {
    affinities: AffinityMatrix<'a>,
    cluster_count: usize,
    cluster_of_group: &'a mut [u8],
    /// Each group's row sum in the affinity matrix.
    degrees: &'a mut [f32],
    /// Each cluster's volume.
    volumes: &'a mut [f32],
    /// The sum of the affinities within each cluster. It is only valid during and after `refine`.
    internal_weights: &'a mut [f32],
    /// Scratch: the affinity between one group or cluster and each cluster.
    affinity_row: &'a mut [f32],
    /// A cluster of lower volume is undersized.
    min_volume: f32,
}

impl<'a> Partition<'a> {
    pub(super) fn new(
        affinities: AffinityMatrix<'a>,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let group_count = affinities.group_count;
        let cluster_of_group = arena.take(group_count)?;
        let degrees: &mut [f32] = arena.take(group_count)?;
        for (group, degree) in degrees.iter_mut().enumerate() {
            let row_sum: f32 = (0..group_count).map(|other| affinities.get(group, other)).sum();
            *degree = row_sum.max(f32::EPSILON);
        }
        let min_volume = MIN_VOLUME.max(MIN_VOLUME_FRACTION * degrees.iter().sum::<f32>());
        Ok(Self {
            affinities,
            cluster_count: group_count,
            cluster_of_group,
            degrees,
            volumes: arena.take(group_count)?,
            internal_weights: arena.take(group_count)?,
            affinity_row: arena.take(group_count)?,
            min_volume,
        })
    }

    #[inline]
    pub(super) fn cluster_of(&self, group: usize) -> usize {
        self.cluster_of_group[group].into()
    }

    /// Partitions the groups into the number of clusters that `merge` selects, and numbers the
    /// clusters by decreasing volume.
    pub(super) fn select_clusters(&mut self, merge: Merge) -> PartitionSummary {
        // The intermediate partitions are not stored, so the selected one is computed again below.
        let curve = self.agglomerate(1);
        let bias = if self.affinities.is_one_dimensional { ONE_DIMENSIONAL_BIAS } else { 0.0 };
        let iter_candidates = || {
            (2..MAX_REFINED_COUNT).filter_map(|count| {
                Some(CandidateCount { count, prominence: compute_prominence(&curve, count, bias)? })
            })
        };
        let best = iter_candidates().max_by(|a, b| a.prominence.total_cmp(&b.prominence));
        let cluster_count = match merge {
            Merge::Count(count) => count.min(self.affinities.group_count),
            Merge::Prominence(min_prominence) => iter_candidates()
                .rfind(|candidate| candidate.prominence >= min_prominence)
                .map_or(1, |candidate| candidate.count),
            Merge::Clearest => match best {
                Some(best) if best.prominence >= MIN_AUTO_PROMINENCE => best.count,
                _ => 1,
            },
        };

        self.agglomerate(cluster_count);
        self.relabel_by_volume();
        let prominence = if cluster_count == 1 {
            best.map(|best| best.prominence)
        } else {
            compute_prominence(&curve, cluster_count, bias)
        };
        PartitionSummary { cluster_count, prominence }
    }

    /// Starts from one cluster per group, and merges until `target_count` clusters remain.
    fn agglomerate(&mut self, target_count: usize) -> ConductanceCurve {
        let mut curve = [None; MAX_REFINED_COUNT + 1];
        self.cluster_count = self.affinities.group_count;
        for (cluster, group) in self.cluster_of_group.iter_mut().zip(0..=u8::MAX) {
            *cluster = group;
        }
        loop {
            self.compute_volumes();
            if self.cluster_count <= MAX_REFINED_COUNT.max(target_count) {
                self.refine();
                if let Some(quality) = curve.get_mut(self.cluster_count) {
                    *quality = Some(self.measure_quality());
                }
            }
            if self.cluster_count <= target_count {
                return curve;
            }
            let [survivor, absorbed] = self.find_closest_pair();
            self.cluster_count -= 1;
            self.relabel(absorbed, survivor);
            // The last cluster takes the freed index, which keeps the indices contiguous.
            self.relabel(self.cluster_count, absorbed);
        }
    }

    fn measure_quality(&self) -> PartitionQuality {
        let max_conductance = (0..self.cluster_count)
            .map(|cluster| 1.0 - self.internal_weights[cluster] / self.volumes[cluster])
            .fold(0.0, f32::max);
        PartitionQuality {
            max_conductance: max_conductance.into(),
            has_undersized_cluster: self.has_undersized_cluster(),
        }
    }

    fn has_undersized_cluster(&self) -> bool {
        self.volumes[..self.cluster_count].iter().any(|&volume| volume < self.min_volume)
    }

    fn relabel(&mut self, old_cluster: usize, new_cluster: usize) {
        for cluster in &mut *self.cluster_of_group {
            if usize::from(*cluster) == old_cluster {
                *cluster = new_cluster as u8;
            }
        }
    }

    fn compute_volumes(&mut self) {
        self.volumes.fill(0.0);
        for (&cluster, degree) in self.cluster_of_group.iter().zip(&*self.degrees) {
            self.volumes[usize::from(cluster)] += degree;
        }
    }

    /// Adds the affinity between `group` and each cluster to `affinity_row`.
    fn add_group_affinities(&mut self, group: usize) {
        for (other, &cluster) in self.cluster_of_group.iter().enumerate() {
            self.affinity_row[usize::from(cluster)] += self.affinities.get(group, other);
        }
    }

    /// Sets `affinity_row` to the affinity between `cluster` and each cluster.
    fn compute_cluster_affinities(&mut self, cluster: usize) {
        self.affinity_row.fill(0.0);
        for group in 0..self.affinities.group_count {
            if self.cluster_of(group) == cluster {
                self.add_group_affinities(group);
            }
        }
    }

    /// The two clusters to merge next, in ascending order. With at most [`MAX_REFINED_COUNT`]
    /// clusters, undersized ones are merged first.
    fn find_closest_pair(&mut self) -> [usize; 2] {
        let must_be_undersized =
            self.cluster_count <= MAX_REFINED_COUNT && self.has_undersized_cluster();
        let mut max_linkage = -1.0;
        let mut closest_pair = [0, 1];
        for a in 0..self.cluster_count {
            if must_be_undersized && self.volumes[a] >= self.min_volume {
                continue;
            }
            self.compute_cluster_affinities(a);
            for b in (0..self.cluster_count).filter(|&b| b != a) {
                // The offset makes the smallest clusters merge first if all affinities are 0.
                let affinity = f64::from(self.affinity_row[b]) + f64::from(f32::MIN_POSITIVE);
                let linkage = affinity / (f64::from(self.volumes[a]) * f64::from(self.volumes[b]));
                if linkage > max_linkage {
                    max_linkage = linkage;
                    closest_pair = [a.min(b), a.max(b)];
                }
            }
        }
        closest_pair
    }

    /// Moves single groups between clusters while that lowers the normalized cut.
    fn refine(&mut self) {
        for cluster in 0..self.cluster_count {
            self.compute_cluster_affinities(cluster);
            self.internal_weights[cluster] = self.affinity_row[cluster];
        }
        for _ in 0..MAX_REFINEMENT_PASSES {
            let mut has_moved = false;
            for group in 0..self.affinities.group_count {
                if self.try_move_group(group) {
                    has_moved = true;
                }
            }
            if !has_moved {
                break;
            }
        }
    }

    /// Moves `group` to the cluster that lowers the normalized cut most, if any does and its own
    /// cluster would not become empty. Returns whether it moved.
    fn try_move_group(&mut self, group: usize) -> bool {
        const JOIN: f32 = 1.0;
        const LEAVE: f32 = -1.0;

        let source = self.cluster_of(group);
        let source_len =
            self.cluster_of_group.iter().filter(|&&cluster| usize::from(cluster) == source).count();
        if source_len == 1 {
            return false;
        }
        self.affinity_row.fill(0.0);
        self.add_group_affinities(group);
        let degree = self.degrees[group];
        let self_affinity = self.affinities.get(group, group);

        // `sign` is `JOIN` or `LEAVE`.
        let compute_new_weights = |cluster: usize, sign: f32| ClusterWeights {
            internal_weight: self.internal_weights[cluster]
                + 2.0 * sign * self.affinity_row[cluster]
                + self_affinity,
            volume: (self.volumes[cluster] + sign * degree).max(f32::EPSILON),
        };
        // The decrease in the cluster's conductance.
        let compute_gain = |cluster: usize, sign: f32| {
            let new = compute_new_weights(cluster, sign);
            new.internal_weight / new.volume
                - self.internal_weights[cluster] / self.volumes[cluster]
        };

        let best_target = (0..self.cluster_count)
            .filter(|&cluster| cluster != source && self.affinity_row[cluster] > 0.0)
            .max_by(|&a, &b| compute_gain(a, JOIN).total_cmp(&compute_gain(b, JOIN)));
        let Some(target) = best_target else { return false };
        let is_improvement = compute_gain(target, JOIN) + compute_gain(source, LEAVE) > MIN_GAIN;
        if !is_improvement {
            return false;
        }

        let source_weights = compute_new_weights(source, LEAVE);
        let target_weights = compute_new_weights(target, JOIN);
        self.set_weights(source, source_weights);
        self.set_weights(target, target_weights);
        self.cluster_of_group[group] = target as u8;
        true
    }

    fn set_weights(&mut self, cluster: usize, weights: ClusterWeights) {
        self.internal_weights[cluster] = weights.internal_weight;
        self.volumes[cluster] = weights.volume;
    }

    /// Replaces each cluster index with its rank by decreasing volume. Ties go to the lower index.
    fn relabel_by_volume(&mut self) {
        let volumes = &self.volumes[..self.cluster_count];
        for label in &mut *self.cluster_of_group {
            let cluster = usize::from(*label);
            let precedes = |other: usize| (volumes[other], cluster) > (volumes[cluster], other);
            *label = (0..volumes.len()).filter(|&other| precedes(other)).count() as u8;
        }
    }
}

/// The prominence of `count` clusters, minus `bias`. It is undefined for a single cluster, with an
/// undersized cluster, and where `curve` lacks `count` or `count + 1`.
fn compute_prominence(curve: &ConductanceCurve, count: usize, bias: f64) -> Option<f64> {
    let quality = (*curve.get(count)?)?;
    let next_quality = (*curve.get(count + 1)?)?;
    if count <= 1 || quality.has_undersized_cluster {
        return None;
    }
    let ratio = (next_quality.max_conductance + CONDUCTANCE_EPSILON)
        / (quality.max_conductance + CONDUCTANCE_EPSILON);
    Some(libm::log(ratio) - bias)
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    /// Partitions a graph of disjoint cliques. Returns the summary and each group's cluster.
    fn partition_cliques(
        clique_of_group: &[usize],
        is_one_dimensional: bool,
        merge: Merge,
    ) -> (PartitionSummary, Vec<usize>) {
        let group_count = clique_of_group.len();
        let mut entries = Vec::new();
        for (row, row_clique) in clique_of_group.iter().enumerate() {
            for column_clique in &clique_of_group[..=row] {
                entries.push(if row_clique == column_clique { 10.0 } else { 0.0 });
            }
        }
        let matrix =
            AffinityMatrix { group_count, is_one_dimensional, lower_triangle: &mut entries };
        let mut bytes = [0; 1024];
        let mut partition = Partition::new(matrix, &mut Arena::new(&mut bytes)).unwrap();
        let summary = partition.select_clusters(merge);
        (summary, (0..group_count).map(|group| partition.cluster_of(group)).collect())
    }

    #[test]
    fn disjoint_cliques_are_recovered_and_numbered_by_volume() {
        let cliques = [2, 0, 1, 0, 1, 2, 0, 1, 0];
        let (summary, labels) = partition_cliques(&cliques, false, Merge::Clearest);
        assert_eq!(summary.cluster_count, 3);
        assert_eq!(labels, cliques);
        assert!(summary.prominence.unwrap() > 5.0);
    }

    #[test]
    fn complete_graph_is_a_single_cluster() {
        let (summary, labels) = partition_cliques(&[0; 8], false, Merge::Clearest);
        assert_eq!(labels, [0; 8]);
        assert!(summary.prominence.unwrap() < MIN_AUTO_PROMINENCE);
    }

    #[test]
    fn one_dimensional_bias_is_subtracted_from_the_prominence() {
        let [unbiased, biased] = [false, true].map(|is_one_dimensional| {
            let (summary, _) =
                partition_cliques(&[0, 0, 1, 1], is_one_dimensional, Merge::Count(2));
            summary.prominence.unwrap()
        });
        assert_eq!(biased, unbiased - ONE_DIMENSIONAL_BIAS);
    }
}
