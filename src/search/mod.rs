//! Exact k-nearest-neighbor search of a codebook, by filter and refine.
//!
//! A linear [`scan`] defines the result: the `k` nodes with the lowest scores, with ties going to
//! the lower node index. An index returns the same nodes with less work, in four stages:
//!
//! 1. **Transform** each query to an `f32` vector in a [`space`] whose Euclidean distances
//!    approximate the metric. High-dimensional vectors may also be reduced by PCA.
//! 2. **Prefilter** the nodes by estimated distance, with a bounding-box [`tree`] or a scan of a
//!    [`quantized`] codebook. A few promising nodes give a pruning threshold, and every node within
//!    it becomes a candidate.
//! 3. **Rank** the [`candidates`] by their estimates. That decides most queries.
//! 4. **Rerank** by exact score the candidates whose order is ambiguous.
//!
//! `docs/exactness.md` derives the error bounds that make this exact.
//!
//! # Terms
//!
//! | term | meaning |
//! |---|---|
//! | node | one vector of the codebook. The tree's own vertices are *leaves* and *inner nodes* |
//! | BMU | best matching unit: the nearest node |
//! | `k` | the number of nearest nodes to return. The public API calls it `s` |
//! | block, row | up to `BLOCK_ROWS` queries that are searched together, and one of them |
//! | score | the metric's exact value, rounding included, such as a squared distance |
//! | estimate | a prefilter's approximation of a score: a squared distance in the index space |
//! | error bound | how far an estimate can be from the score |
//! | threshold | the highest estimate that a row's `k` nearest nodes can have |
//! | ambiguous | of two nodes: their estimates are too close for the error bound to order them |
//! | key | an integer that orders as an estimate does, often with an index in its low bits |
//! | fallback | a linear scan of a row that the index cannot handle, such as an extreme outlier |
//!
//! # Structure
//!
//! The entry points are [`bulk`] (top-k of many samples), [`radius`] (range queries), [`Searcher`]
//! (single queries) and [`scan`] (no index). A `Searcher` owns the [`index_tables`], which threads
//! share; one thread's scratch, in a [`context`]; and a [`selector`], which uses a [`cost_model`]
//! to choose the [`strategy`] to build. [`filter_pass`] runs stages 2 to 4 on one block.

mod block;
pub(crate) mod bulk;
mod candidates;
mod context;
mod cost_model;
mod filter_pass;
mod index_tables;
mod prefilter;
mod quantized;
pub(crate) mod radius;
pub(crate) mod scan;
mod searcher;
mod selector;
mod sorting_network;
pub(crate) mod space;
mod stats;
mod strategy;
#[cfg(all(test, feature = "std"))]
mod tests;
mod top2;
mod transform;
mod tree;

pub(crate) use bulk::{
    BLOCK_TOP_K_SCRATCH, BulkSearch, RankedBlock, SMALL_TOP_K_SCRATCH, TOP_K_SCRATCH,
};
pub(crate) use radius::RADIUS_SEARCH_SCRATCH;
pub(crate) use searcher::{INDEX_SEARCH_SCRATCH, Searcher};
#[cfg(all(test, feature = "std"))]
pub(crate) use strategy::{FORCED, Strategy};

use crate::base::{Error, ParameterValue};

/// A nearest-neighbor result, such as a best matching unit (BMU): a node, and its distance from a
/// sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(bound(deserialize = "T: serde::Deserialize<'de>")))]
#[doc(alias = "BMU")]
pub struct Match<T> {
    /// The node's index: `y * width + x`.
    pub node: usize,
    /// The distance, in the metric's own units.
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::base::deserialize_or_infinity")
    )]
    pub distance: T,
}

/// Checks that `k` is in `1..=node_count`. The error uses the public parameter name, `s`.
pub(crate) fn check_rank_count(k: usize, node_count: usize) -> Result<(), Error> {
    Error::require(
        k >= 1 && k <= node_count,
        "s",
        ParameterValue::integer(k),
        "from 1 to the number of nodes",
    )
}
