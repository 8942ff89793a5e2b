//! Breadth-first traversal of the tree for a block of queries.
//!
//! A greedy descent finds each row's *initial leaf*, whose nodes give the first threshold. The
//! traversal then proceeds one level at a time, over a frontier of work items that each pair a row
//! with an inner node or a leaf. Each stage is one loop with no data-dependent branch, so the
//! processor overlaps the dependency chains of different rows.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use super::block_top2::{BLOCK_TOP2_SCRATCH, BlockTop2, LeafEstimates};
use super::kernels::{DistanceKernel, MAX_KERNEL_ITEMS};
use super::keys::pack_keys;
use super::{BoxTree, LEAF_SIZE, PADDING_FLAG};
use crate::base::{Error, Float};
use crate::distance::{BLOCK_ROWS, WorkItem, work_item};
use crate::kernel::{Column, LANES, simd};
use crate::memory::{Arena, ItemSize, ScratchReq};
use crate::search::block::{BlockOutcome, PerRow, RowMask};
use crate::search::candidates::{CandidateBuffer, MAX_ESTIMATE};
use crate::search::prefilter::Prefilter;
use crate::search::space::PruningThreshold;
use crate::search::stats::SearchStats;

/// Two frontiers, each large enough for every row to visit every leaf, and the kernel's output.
pub(crate) const TRAVERSAL_SCRATCH: ScratchReq = ScratchReq {
    per_node: ItemSize::bytes(2 * 4 * BLOCK_ROWS / LEAF_SIZE),
    ..ScratchReq::slices(4).plus(BLOCK_TOP2_SCRATCH).plus_fixed(ItemSize::bytes(
        2 * 4 * (BLOCK_ROWS + LANES)
            + size_of::<Column<f32>>() * (2 * MAX_KERNEL_ITEMS + BLOCK_ROWS),
    ))
};

/// If rows visit more leaves than this on average, a preliminary pass that tightens the thresholds
/// saves more than it costs.
const MAX_SINGLE_PASS_LEAVES: usize = 7;
/// That pass visits the leaves within this fraction of each threshold.
const PRELIMINARY_THRESHOLD_FRACTION: f32 = 0.2;

/// For each row, a work item that equals no real one.
const NO_ITEMS: PerRow<WorkItem> = [PADDING_FLAG; BLOCK_ROWS];

pub(crate) struct TraversalScratch<'a> {
    /// The work items of the current level, in row order.
    frontier: &'a mut [WorkItem],
    /// The work items of the level above it.
    parent_frontier: &'a mut [WorkItem],
    /// The output of one kernel call.
    distances: &'a mut [Column<f32>],
    /// Each row's distances to the root's boxes, which every descent reuses.
    root_distances: &'a mut [Column<f32>],
    top2: BlockTop2<'a>,
    /// The number of leaves that the previous BMU search visited, besides the initial leaves.
    previous_leaf_count: &'a mut usize,
}

impl<'a> TraversalScratch<'a> {
    /// The size of the `arena` of [`Self::new`], in bytes.
    pub(crate) fn count_bytes(node_count: usize) -> usize {
        TRAVERSAL_SCRATCH.per_node.bytes * node_count + TRAVERSAL_SCRATCH.fixed.bytes
    }

    pub(crate) fn new(
        node_count: usize,
        previous_leaf_count: &'a mut usize,
        mut arena: Arena<'a>,
    ) -> Result<Self, Error> {
        let frontier_capacity = BLOCK_ROWS * node_count.div_ceil(LEAF_SIZE) + LANES;
        Ok(Self {
            frontier: arena.take(frontier_capacity)?,
            parent_frontier: arena.take(frontier_capacity)?,
            distances: arena.take(2 * MAX_KERNEL_ITEMS)?,
            root_distances: arena.take(BLOCK_ROWS)?,
            top2: BlockTop2::new(&mut arena)?,
            previous_leaf_count,
        })
    }
}

/// The tree's [`Prefilter`] for one block of queries.
pub(crate) struct Traversal<'a, 'b> {
    leaf_links: &'a [[WorkItem; LEAF_SIZE]],
    child_links: &'a [[WorkItem; LANES]],
    level_count: usize,
    node_count: usize,
    kernel: &'a mut dyn DistanceKernel,
    scratch: &'a mut TraversalScratch<'b>,
    /// Each row's work item for the root.
    root_items: PerRow<WorkItem>,
    row_count: usize,
}

impl<'a, 'b> Traversal<'a, 'b> {
    #[inline(always)]
    pub(crate) fn new<T: Float>(
        tree: &'a BoxTree<'_, T>,
        kernel: &'a mut dyn DistanceKernel,
        scratch: &'a mut TraversalScratch<'b>,
        row_count: usize,
    ) -> Self {
        let root_items = core::array::from_fn(|row| work_item::new(row, tree.root()));
        kernel.bound_boxes(&root_items[..row_count], scratch.root_distances);
        Self {
            leaf_links: tree.leaf_links,
            child_links: tree.child_links,
            level_count: tree.level_count,
            node_count: tree.node_order.len(),
            kernel,
            scratch,
            root_items,
            row_count,
        }
    }

    /// For each row, the leaf that is reached by descending into the nearest box at every level.
    fn find_initial_leaves(&mut self, stats: &mut SearchStats) -> PerRow<WorkItem> {
        let child_links = self.child_links;
        let mut row_items = self.root_items;
        for level in 0..self.level_count {
            let items = &mut row_items[..self.row_count];
            let distances = if level == 0 {
                &*self.scratch.root_distances
            } else {
                self.kernel.bound_boxes(items, self.scratch.distances);
                &*self.scratch.distances
            };
            simd!(|simd| {
                for (row, (item, distances)) in items.iter_mut().zip(distances).enumerate() {
                    let keys = pack_keys(f32x8::load_array_ref(simd, distances), 0);
                    let nearest_lane = keys.reduce_min() as usize % LANES;
                    let link = child_links[work_item::target(*item)][nearest_lane];
                    *item = (link & !PADDING_FLAG) | row as u32;
                }
            });
        }
        stats.inner_node_count += self.row_count * self.level_count;
        row_items
    }

    /// Resets each row's top 2 to that of its initial leaf.
    fn scan_initial_leaves(&mut self, initial_leaves: &PerRow<WorkItem>, stats: &mut SearchStats) {
        let items = &initial_leaves[..self.row_count];
        let TraversalScratch { distances: estimates, top2, .. } = &mut *self.scratch;
        self.kernel.estimate_leaves(items, estimates);
        top2.update::<true>(LeafEstimates { items, leaf_links: self.leaf_links, estimates });
        stats.leaf_count += self.row_count;
    }

    /// Merges into each row's top 2 every other leaf within its threshold. Returns their number.
    fn scan_remaining_leaves(
        &mut self,
        thresholds: &PerRow,
        initial_leaves: &PerRow<WorkItem>,
        stats: &mut SearchStats,
    ) -> usize {
        let frontier_len = self.collect_leaves(thresholds, initial_leaves, stats);
        let TraversalScratch { frontier, distances: estimates, top2, .. } = &mut *self.scratch;
        for items in frontier[..frontier_len].chunks(MAX_KERNEL_ITEMS) {
            self.kernel.estimate_leaves(items, estimates);
            top2.update::<false>(LeafEstimates { items, leaf_links: self.leaf_links, estimates });
        }
        frontier_len
    }

    /// Fills the frontier with the leaves whose boxes are within their row's threshold, except for
    /// `excluded_leaves`. Returns its length.
    fn collect_leaves(
        &mut self,
        thresholds: &PerRow,
        excluded_leaves: &PerRow<WorkItem>,
        stats: &mut SearchStats,
    ) -> usize {
        let links = self.child_links;
        let TraversalScratch { frontier, parent_frontier, distances, root_distances, .. } =
            &mut *self.scratch;
        let get_excluded = |level: usize| {
            let children_are_leaves = level + 1 == self.level_count;
            if children_are_leaves { excluded_leaves } else { &NO_ITEMS }
        };
        let roots = &self.root_items[..self.row_count];
        let mut frontier_len =
            expand_children(links, roots, root_distances, thresholds, get_excluded(0), frontier);
        for level in 1..self.level_count {
            stats.inner_node_count += frontier_len;
            core::mem::swap(frontier, parent_frontier);
            let parent_chunks = parent_frontier[..frontier_len].chunks(MAX_KERNEL_ITEMS);
            frontier_len = 0;
            for parents in parent_chunks {
                self.kernel.bound_boxes(parents, distances);
                let excluded = get_excluded(level);
                let output = &mut frontier[frontier_len..];
                frontier_len +=
                    expand_children(links, parents, distances, thresholds, excluded, output);
            }
        }
        stats.leaf_count += frontier_len;
        frontier_len
    }

    /// Appends to `candidates` the nodes of the frontier's leaves that are within their row's
    /// threshold. If it fills up, returns the first row that did not fit.
    fn append_leaf_candidates(
        &mut self,
        frontier_len: usize,
        thresholds: &PerRow,
        candidates: &mut CandidateBuffer<'_>,
    ) -> Option<usize> {
        let leaf_links = self.leaf_links;
        for items in self.scratch.frontier[..frontier_len].chunks(MAX_KERNEL_ITEMS) {
            self.kernel.estimate_leaves(items, self.scratch.distances);
            let leaf_estimates = self.scratch.distances.as_chunks::<2>().0;
            let candidates = &mut *candidates;
            let overflow_row = simd!(|simd| candidates.append(
                #[inline(always)]
                |appender| {
                    for (&item, tile_estimates) in items.iter().zip(leaf_estimates) {
                        let row = work_item::row(item);
                        let tile_links = leaf_links[work_item::target(item)].as_chunks().0;
                        if appender.is_full() {
                            return Some(row);
                        }
                        for (links, estimates) in tile_links.iter().zip(tile_estimates) {
                            let estimates = f32x8::load_array_ref(simd, estimates);
                            let (nodes, is_kept) = filter_links(links, estimates, row, thresholds);
                            appender.push_masked(row, nodes, estimates, is_kept);
                        }
                    }
                    None
                }
            ));
            if overflow_row.is_some() {
                return overflow_row;
            }
        }
        None
    }
}

/// Returns the work items of `row` for `links`, and a mask of those that are within the row's
/// threshold and are not padding.
#[inline(always)]
fn filter_links<S: Simd>(
    links: &[WorkItem; LANES],
    distances: f32x8<S>,
    row: usize,
    thresholds: &PerRow,
) -> (i32x8<S>, mask32x8<S>) {
    // `PADDING_FLAG` is the sign bit.
    let links = i32x8::load_array_ref(distances.token(), bytemuck::must_cast_ref(links));
    (links | row as i32, distances.simd_le(thresholds[row]) & links.simd_gt(-1))
}

/// Writes to `output` each child of `parents` whose box is within its row's threshold, unless it is
/// the row's `excluded` item. Returns their number.
fn expand_children(
    child_links: &[[WorkItem; LANES]],
    parents: &[WorkItem],
    box_distances: &[Column<f32>],
    thresholds: &PerRow,
    excluded: &PerRow<WorkItem>,
    output: &mut [WorkItem],
) -> usize {
    simd!(|simd| {
        let mut len = 0;
        for (&parent, distances) in parents.iter().zip(box_distances) {
            let row = work_item::row(parent);
            let links = &child_links[work_item::target(parent)];
            let distances = f32x8::load_array_ref(simd, distances);
            let (children, is_within) = filter_links(links, distances, row, thresholds);
            let is_kept = is_within & !children.simd_eq(excluded[row].cast_signed());
            children
                .compress(is_kept)
                .store_slice(bytemuck::cast_slice_mut(&mut output[len..len + LANES]));
            len += is_kept.to_bitmask().count_ones() as usize;
        }
        len
    })
}

impl Prefilter for Traversal<'_, '_> {
    fn find_min_estimates(
        &mut self,
        pruning: PruningThreshold<'_>,
        bmus: &mut [u32],
        thresholds: &mut PerRow,
        stats: &mut SearchStats,
    ) -> RowMask {
        let row_count = self.row_count;
        let initial_leaves = self.find_initial_leaves(stats);
        self.scan_initial_leaves(&initial_leaves, stats);
        self.scratch.top2.write_thresholds(row_count, pruning, thresholds);

        let previous_leaf_count = *self.scratch.previous_leaf_count;
        let visits_many_leaves = previous_leaf_count > MAX_SINGLE_PASS_LEAVES * row_count;
        // If the boxes prune nothing, a preliminary pass would only visit every leaf twice.
        let prunes_any_leaf = previous_leaf_count < (self.leaf_links.len() - 1) * row_count;
        if visits_many_leaves && prunes_any_leaf {
            let reduced = thresholds.map(|threshold| PRELIMINARY_THRESHOLD_FRACTION * threshold);
            self.scan_remaining_leaves(&reduced, &initial_leaves, stats);
            self.scratch.top2.write_thresholds(row_count, pruning, thresholds);
            // Reset the top 2, because a node that was merged twice would tie with itself.
            self.scan_initial_leaves(&initial_leaves, stats);
        }

        *self.scratch.previous_leaf_count =
            self.scan_remaining_leaves(thresholds, &initial_leaves, stats);
        self.scratch.top2.write_thresholds(row_count, pruning, thresholds);
        self.scratch.top2.write_bmus(thresholds, bmus)
    }

    /// The seeds are the nodes of an aligned group of leaves around each row's initial leaf. Such
    /// leaves are close together in the k-d partition.
    fn collect_seeds(
        &mut self,
        k: usize,
        candidates: &mut CandidateBuffer<'_>,
        stats: &mut SearchStats,
    ) {
        let initial_leaves = self.find_initial_leaves(stats);
        let group_len = (2 * k).div_ceil(LEAF_SIZE).next_power_of_two();
        // The last leaf may be nearly empty, so a group is shifted to end before it. If there are
        // too few full leaves for that, every leaf is used.
        let full_leaf_count = self.node_count / LEAF_SIZE;
        let max_start = full_leaf_count.saturating_sub(group_len);
        let mut frontier_len = 0;
        for (row, &item) in initial_leaves[..self.row_count].iter().enumerate() {
            let start = (work_item::target(item) / group_len * group_len).min(max_start);
            let end =
                if full_leaf_count < group_len { self.leaf_links.len() } else { start + group_len };
            for leaf in start..end {
                self.scratch.frontier[frontier_len] = work_item::new(row, leaf);
                frontier_len += 1;
            }
        }
        stats.leaf_count += frontier_len;
        self.append_leaf_candidates(frontier_len, &[MAX_ESTIMATE; BLOCK_ROWS], candidates);
    }

    fn collect_candidates(
        &mut self,
        thresholds: &PerRow,
        candidates: &mut CandidateBuffer<'_>,
        stats: &mut SearchStats,
    ) -> BlockOutcome {
        let frontier_len = self.collect_leaves(thresholds, &NO_ITEMS, stats);
        let overflow_row = self.append_leaf_candidates(frontier_len, thresholds, candidates);
        BlockOutcome { row_count: overflow_row.unwrap_or(self.row_count), fallback_mask: 0 }
    }
}
