//! [`Clusters`], the result of clustering or of watershed segmentation.

use super::{Map, Memory};
use crate::base::{Error, Grid, PerNode};
use crate::data::Samples;

/// A cluster label for each node. Labels start at 0, which is the largest cluster or the deepest
/// basin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clusters<P> {
    grid: Grid,
    labels: P,
    count: usize,
    /// The bits of an `f64`, so that the type can be `Eq`.
    prominence: Option<u64>,
}

impl<P: PerNode<u32>> Clusters<P> {
    #[inline]
    pub(super) fn new(grid: Grid, labels: P, count: usize, prominence: Option<f64>) -> Self {
        Self { grid, labels, count, prominence: prominence.map(f64::to_bits) }
    }

    /// Each node's cluster label.
    pub fn labels(&self) -> &P {
        &self.labels
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The separation score of this cluster count `k`: `ln(c(k + 1) / c(k))`, where `c` is the
    /// maximum conductance of any cluster.
    ///
    /// A cluster's conductance is the fraction of its affinity that goes to other clusters. A score
    /// below 1 is no better than a partition of uniform data, and 2 is a clear separation. For
    /// one-dimensional data, 0.6 is subtracted to allow for intervals that are empty by chance.
    ///
    /// For a single cluster, it is the highest score of any count. It is `None` for watershed
    /// basins, for more than 31 clusters, and if a cluster consists of only a few outliers.
    #[doc(alias = "separation_score")]
    pub fn prominence(&self) -> Option<f64> {
        self.prominence.map(f64::from_bits)
    }

    /// Writes the cluster label of each sample's best-matching unit (BMU) to `labels`.
    ///
    /// # Errors
    ///
    /// If a sample is invalid, `map` has a different grid, or `labels` has the wrong length.
    pub fn label_samples<M: Map + ?Sized>(
        &self,
        map: &M,
        samples: &(impl Samples<M::Scalar> + ?Sized),
        labels: &mut [usize],
        workspace: &mut impl Memory<M>,
    ) -> Result<(), Error> {
        let node_labels = self.labels.values();
        self.grid.require_same_lattice("map", map.grid())?;
        map.best_units(samples, labels, workspace)?;
        for label in labels {
            let bmu = *label;
            *label = node_labels[bmu] as usize;
        }
        Ok(())
    }
}
