//! A bounding volume hierarchy over the codebook: the prefilter for data of low intrinsic
//! dimension.
//!
//! A k-d partition groups the codebook's nodes into leaves of 16. Each inner node stores the
//! axis-aligned bounding boxes of its eight children, so one SIMD vector tests them all. A search
//! is branch and bound: it skips a child whose box is farther from the query than the threshold.
//!
//! For `n` nodes of dimension `d`, partitioning takes O(n log n + n d), and refitting the boxes
//! takes O(n d). A query takes O(d log n) at best, and O(n d) if no box can be pruned.
//!
//! Vectors are stored in *tiles*: eight vectors, transposed so that each occupies one lane.

mod block_top2;
mod distance;
mod kernels;
mod keys;
mod partition;
mod single_query;
mod traversal;

use core::ops::Range;

pub(super) use kernels::{DistanceKernel, EuclideanKernel, ScoreKernel};
pub(super) use single_query::{should_scan_all_leaves, try_find_bmu};
pub(super) use traversal::{TRAVERSAL_SCRATCH, Traversal, TraversalScratch};

use crate::base::{Error, Float, Scalar};
use crate::distance::{TileRuns, WorkItem, work_item};
use crate::kernel::{Column, LANES, Vec8, simd};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// The number of codebook nodes in a leaf, which is two tiles.
pub(super) const LEAF_SIZE: usize = 2 * LANES;

/// The number of levels of inner nodes for the largest map allowed.
const MAX_LEVELS: usize = 7;

/// Marks the link of an unused lane. The lane duplicates a used one, so that every distance that a
/// kernel computes is to a real node or box.
const PADDING_FLAG: u32 = 1 << 31;

/// The leaves hold every weight once. The boxes and the padding add under a quarter of that (2
/// bytes for an `f64`), plus two leaves. Each node takes 8 bytes of `node_order`, 4 of `leaf_links`
/// and at most 1 of `child_links`.
pub(super) const TREE_SCRATCH: ScratchReq = ScratchReq {
    per_weight: ItemSize { bytes: 2, scalars: 1 },
    per_node: ItemSize::bytes(8 + 4 + 1),
    per_feature: ItemSize::scalars(2 * LEAF_SIZE),
    ..ScratchReq::slices(4).plus_fixed(ItemSize::bytes(4 * LEAF_SIZE * (1 + MAX_LEVELS)))
};

/// The bounding volume hierarchy. A *link* is a [`WorkItem`] (a packed target index and query row
/// index) with row index 0, so `link + row` is the work item for `row`.
pub(crate) struct BoxTree<'a, T> {
    /// Two tiles per leaf, and then two per inner node: its boxes' minimum and maximum corners.
    /// The values are `f32` for [`EuclideanKernel`], and `T` for [`ScoreKernel`].
    columns: &'a mut [Column<T>],
    /// For each leaf, the links to its codebook nodes.
    leaf_links: &'a mut [[WorkItem; LEAF_SIZE]],
    /// For each inner node, the links to its children. Levels are stored bottom-up, and the
    /// children of the lowest level are leaves.
    child_links: &'a mut [[WorkItem; LANES]],
    /// The codebook's node indices in leaf order, in the low 32 bits of each element.
    node_order: &'a mut [u64],
    level_count: usize,
    /// The dimension of the stored vectors.
    dim: usize,
}

/// The index range of each level of inner nodes, from the lowest level to the root.
fn iter_levels(leaf_count: usize) -> impl Iterator<Item = Range<usize>> {
    let lowest_level = 0..leaf_count.div_ceil(LANES);
    core::iter::successors(Some(lowest_level), |level| {
        (level.len() > 1).then(|| level.end..level.end + level.len().div_ceil(LANES))
    })
}

/// The number of levels of inner nodes in the tree of a codebook with `node_count` nodes.
pub(super) fn count_levels(node_count: usize) -> usize {
    iter_levels(node_count.div_ceil(LEAF_SIZE)).count()
}

/// The index of the codebook node, leaf or inner node that `link` refers to.
#[inline(always)]
fn get_link_target(link: WorkItem) -> usize {
    work_item::target(link & !PADDING_FLAG)
}

impl<'a, T: Float> BoxTree<'a, T> {
    pub(super) fn new(
        node_count: usize,
        feature_count: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let leaf_count = node_count.div_ceil(LEAF_SIZE);
        let inner_node_count = iter_levels(leaf_count).last().map_or(0, |root| root.end);
        Ok(Self {
            columns: arena.take((leaf_count + inner_node_count) * 2 * feature_count)?,
            leaf_links: arena.take(leaf_count)?,
            child_links: arena.take(inner_node_count)?,
            node_order: arena.take(node_count)?,
            level_count: count_levels(node_count),
            dim: 0,
        })
    }

    /// Assigns the nodes to leaves by their `vectors`, which has one row per node. `weights` are
    /// those of a weighted Euclidean metric.
    ///
    /// Any assignment gives correct results, so it can be reused after the codebook changes.
    pub(super) fn partition<V: Float>(&mut self, vectors: &[V], weights: Option<&[V]>) {
        for (entry, node) in self.node_order.iter_mut().zip(0..) {
            *entry = node;
        }
        let dim = vectors.len() / self.node_order.len();
        partition::split_recursively(vectors, dim, weights, self.node_order);

        let last_slot = self.node_order.len() - 1;
        for (slot, link) in self.leaf_links.as_flattened_mut().iter_mut().enumerate() {
            let node = self.node_order[slot.min(last_slot)] as u32 as usize;
            let flag = if slot > last_slot { PADDING_FLAG } else { 0 };
            *link = work_item::new(0, node) | flag;
        }

        let mut children = 0..self.leaf_links.len();
        for level in iter_levels(children.len()) {
            let parents = self.child_links[level.clone()].iter_mut();
            for (links, first_child) in parents.zip(children.clone().step_by(LANES)) {
                for (link, child) in links.iter_mut().zip(first_child..) {
                    *link = if child < children.end {
                        work_item::new(0, child)
                    } else {
                        work_item::new(0, first_child) | PADDING_FLAG
                    };
                }
            }
            children = level;
        }
    }

    /// Stores the nodes in their leaves, and recomputes every bounding box.
    ///
    /// `store_node(tiles, slot, node)` writes the `dim` values of `node` to `slot` of `tiles`. If
    /// it returns `None`, so does this, and the tree is invalid.
    pub(super) fn refit<V: Float>(
        &mut self,
        dim: usize,
        mut store_node: impl FnMut(&mut [Column<V>], usize, usize) -> Option<()>,
    ) -> Option<()> {
        self.dim = dim;
        let columns: &mut [Column<V>] = bytemuck::cast_slice_mut(self.columns);
        for (slot, &link) in self.leaf_links.as_flattened().iter().enumerate() {
            store_node(columns, slot, get_link_target(link))?;
        }
        compute_boxes(columns, dim, self.leaf_links.len(), self.child_links);
        Some(())
    }

    #[inline(always)]
    fn tiles<V: Float>(&self) -> TreeTiles<'_, V> {
        let columns: &[Column<V>] = bytemuck::cast_slice(self.columns);
        let (leaves, boxes) = columns.split_at(self.leaf_links.len() * 2 * self.dim);
        let to_tile_pairs =
            |columns| TileRuns { columns, feature_count: self.dim, tiles_per_run: 2 };
        TreeTiles { leaves: to_tile_pairs(leaves), boxes: to_tile_pairs(boxes) }
    }

    #[inline(always)]
    fn root(&self) -> usize {
        self.child_links.len() - 1
    }
}

/// A typed view of a tree's vectors.
#[derive(Clone, Copy)]
struct TreeTiles<'a, V> {
    /// Two tiles per leaf.
    leaves: TileRuns<'a, V>,
    /// Two tiles per inner node: the minimum and the maximum corners of its children's boxes.
    boxes: TileRuns<'a, V>,
}

/// Computes the boxes bottom-up. A leaf and an inner node are both two tiles, and the bounding box
/// of either is the minimum and maximum over all 16 lanes.
fn compute_boxes<V: Float>(
    columns: &mut [Column<V>],
    dim: usize,
    leaf_count: usize,
    child_links: &[[WorkItem; LANES]],
) {
    simd!(|simd| {
        let stride = 2 * dim;
        for (parent, links) in child_links.iter().enumerate() {
            let (preceding_columns, corners) = columns.split_at_mut((leaf_count + parent) * stride);
            let is_lowest_level = parent < leaf_count.div_ceil(LANES);
            let children = if is_lowest_level {
                &*preceding_columns
            } else {
                &preceding_columns[leaf_count * stride..]
            };
            for feature in 0..dim {
                let mut minima = [Vec8::splat(simd, V::ZERO); LANES];
                let mut maxima = minima;
                for (lane, &link) in links.iter().enumerate() {
                    let offset = get_link_target(link) * stride + feature;
                    let first_tile = Vec8::new(simd, &children[offset]);
                    let second_tile = Vec8::new(simd, &children[offset + dim]);
                    minima[lane] = first_tile.fast_min(second_tile);
                    maxima[lane] = first_tile.fast_max(second_tile);
                }
                corners[feature] = Vec8::transpose_reduce(&minima, Vec8::fast_min).to_array();
                corners[dim + feature] = Vec8::transpose_reduce(&maxima, Vec8::fast_max).to_array();
            }
        }
    });
}
