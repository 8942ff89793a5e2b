//! A scan of the codebook under 16-bit scalar quantization: the prefilter for small maps, and for
//! data that a tree cannot prune.
//!
//! A vector's *code* is its coordinates, scaled and rounded to `i16`. Distances between codes are
//! exact in integers, and an instruction computes twice as many 16-bit products as `f32` ones. A
//! query takes O(n d) for `n` nodes of dimension `d`.
//!
//! With `q` the code of a query and `c` that of a node, the node's *key* is `|c|² / 2 - c · q`.
//! That is half of their squared distance, less `|q|² / 2`, which is the same for every node. In
//! this module, a *half norm* is `|code|² / 2`.
//!
//! There are three scans: [`block_scan`] has a node in each SIMD lane, [`transposed`] has a query
//! in each lane, and [`single_query`] is the fast path for one BMU.

mod block_scan;
mod codebook;
mod kernels;
mod scratch;
mod single_query;
pub(super) mod transposed;

pub(super) use block_scan::QuantizedScan;
pub(super) use codebook::{QUANTIZED_CODEBOOK_SCRATCH, QuantizedCodebook};
pub(super) use scratch::{QUANTIZED_SCAN_SCRATCH, QuantizedScratch};
pub(super) use single_query::try_find_bmu;

/// The number of nodes, or queries, whose keys are computed together.
pub(super) const TILE_SIZE: usize = 16;

/// One value for each vector of a tile: a key, a half norm, or the codes of two adjacent features.
pub(super) type TileColumn = [i32; TILE_SIZE];
