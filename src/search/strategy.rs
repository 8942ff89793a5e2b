//! The search strategies, and the maps that each one supports.
//!
//! A strategy is either a linear scan, or one of two prefilters on either full vectors or their PCA
//! projections. All strategies return the same results, and differ only in speed.

use super::space::{DIM_ALIGNMENT, PcaProjection};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// Computes the exact score of every node, with no index.
    Scan,
    /// Prefilters with a bounding-box tree.
    Tree,
    /// Prefilters with a bounding-box tree of PCA projections.
    PcaTree,
    /// Prefilters with a codebook quantized to 16 bits.
    Quantized,
    /// Prefilters with PCA projections quantized to 16 bits.
    PcaQuantized,
}

#[cfg(all(test, feature = "std"))]
std::thread_local! {
    /// Lets tests select one strategy wherever it is supported, regardless of its cost.
    pub(crate) static FORCED: core::cell::Cell<Option<Strategy>> =
        const { core::cell::Cell::new(None) };
}

/// Bounding boxes prune little above about this dimension, so `PcaTree` projects to no more.
const MAX_PCA_TREE_DIM: usize = 16;
/// `Tree` is still worth trying up to this many features, since it saves the cost of projecting.
const MAX_TREE_FEATURES: usize = 24;
/// `PcaQuantized` reduces the dimension by at least this factor.
const MIN_QUANTIZED_REDUCTION: usize = 3;

impl Strategy {
    pub(crate) const ALL: [Self; 5] =
        [Self::Scan, Self::Tree, Self::PcaTree, Self::Quantized, Self::PcaQuantized];

    /// The dimension of the PCA projection, or `None` if the strategy uses none. It is `Some(0)` if
    /// the map is too small to project.
    pub(super) fn pca_dim(self, node_count: usize, feature_count: usize) -> Option<usize> {
        let max_dim = PcaProjection::max_dim(node_count, feature_count);
        match self {
            Self::PcaTree => Some(max_dim.min(MAX_PCA_TREE_DIM)),
            Self::PcaQuantized => {
                let dim = max_dim.min(feature_count / MIN_QUANTIZED_REDUCTION);
                Some(dim / DIM_ALIGNMENT * DIM_ALIGNMENT)
            }
            Self::Scan | Self::Tree | Self::Quantized => None,
        }
    }

    /// Whether the strategy may be selected for a map. `can_normalize` is whether the metric maps
    /// to a Euclidean space, and `may_have_missing` is whether queries can have missing values.
    pub(super) fn is_supported(
        self,
        node_count: usize,
        feature_count: usize,
        can_normalize: bool,
        may_have_missing: bool,
    ) -> bool {
        match self {
            Self::Scan => true,
            // `Tree` is the only index for other metrics, and PCA cannot project missing values.
            Self::Tree => feature_count <= MAX_TREE_FEATURES || !can_normalize || may_have_missing,
            Self::Quantized | Self::PcaTree | Self::PcaQuantized => {
                can_normalize && self.pca_dim(node_count, feature_count) != Some(0)
            }
        }
    }
}
