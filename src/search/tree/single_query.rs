//! BMU search for one query: depth-first branch and bound, which visits the nearest child first.
//!
//! It computes only estimates, and fails if they leave the BMU ambiguous.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::distance::QueryVector;
use super::keys::{SLOT_COUNT, SLOT_MASK, pack_keys};
use super::{BoxTree, LEAF_SIZE, MAX_LEVELS, TreeTiles, get_link_target};
use crate::base::Float;
use crate::distance::{WorkItem, work_item};
use crate::kernel::{LANES, inlined};
use crate::search::space::LinearBound;
use crate::search::stats::SearchStats;
use crate::search::top2::Top2;

/// A scan of all the leaves processes this many at a time, which share the loads of the query.
const LEAVES_PER_GROUP: usize = SLOT_COUNT / LEAF_SIZE;

/// Whether a single query should ignore the boxes. With so few leaves and so many dimensions,
/// testing them costs more than it saves.
pub(crate) fn should_scan_all_leaves(node_count: usize, dim: usize) -> bool {
    node_count <= LANES * LEAF_SIZE && dim >= LANES
}

/// The BMU of `vector`, or `None` if it is ambiguous. `bound` maps one node's estimate to an upper
/// bound on the estimate of any node that is as near.
#[inline(always)]
pub(crate) fn try_find_bmu<T: Float, S: Simd>(
    simd: S,
    tree: &BoxTree<'_, T>,
    vector: &[f32],
    bound: LinearBound,
    stats: &mut SearchStats,
) -> Option<u32> {
    let TreeTiles { leaves, boxes } = tree.tiles::<f32>();
    // The number of columns in a leaf or an inner node.
    let stride = 2 * vector.len();
    let query = QueryVector { values: vector, present: None };
    let max_key = i32x8::splat(simd, i32::MAX);
    let mut argmin = RunningArgmin { min_key: i32::MAX, min_link: 0, runner_up_keys: max_key };

    if should_scan_all_leaves(tree.node_order.len(), vector.len()) {
        let (groups, remainder) = tree.leaf_links.as_chunks::<LEAVES_PER_GROUP>();
        let mut columns = leaves.columns;
        for links in groups {
            let estimates =
                query.compute_tile_distances::<{ 2 * LEAVES_PER_GROUP }, S>(simd, columns);
            argmin.update(estimates, links.as_flattened());
            columns = &columns[LEAVES_PER_GROUP * stride..];
        }
        for (links, leaf) in remainder.iter().zip(columns.chunks_exact(stride)) {
            argmin.update(query.compute_tile_distances::<2, S>(simd, leaf), links);
        }
        stats.leaf_count += tree.leaf_links.len();
        return argmin.into_unambiguous_node(bound);
    }

    // Padding lanes, whose links are negative, get `max_key`. So do children once they are visited.
    let compute_child_keys = inlined(
        #[inline(always)]
        |parent: usize| {
            let links =
                i32x8::load_array_ref(simd, bytemuck::must_cast_ref(&tree.child_links[parent]));
            let corners = &boxes.columns[parent * stride..][..stride];
            let distances = query.compute_box_distances(simd, corners);
            links.simd_lt(0).select(max_key, pack_keys(distances, 0))
        },
    );
    // The ancestors of `parent`, each with the keys of its children.
    let mut stack = heapless::Vec::<_, MAX_LEVELS>::new();
    let mut parent = tree.root();
    let mut child_keys = compute_child_keys(parent);
    let mut threshold_bits = f32::INFINITY.to_bits().cast_signed();
    let mut inner_node_count = 1;
    let mut leaf_count = 0;
    loop {
        let nearest_key = child_keys.reduce_min();
        if nearest_key & !SLOT_MASK > threshold_bits {
            let Some(ancestor) = stack.pop() else { break };
            (parent, child_keys) = ancestor;
            continue;
        }
        child_keys = child_keys.simd_eq(nearest_key).select(max_key, child_keys);
        // Children have consecutive indices, so this load does not depend on `nearest_key`.
        let first_child = work_item::target(tree.child_links[parent][0]);
        let child = first_child + nearest_key as usize % LANES;
        if stack.len() + 1 < tree.level_count {
            stack.push((parent, child_keys)).ok()?;
            parent = child;
            child_keys = compute_child_keys(child);
            inner_node_count += 1;
        } else {
            let leaf = &leaves.columns[child * stride..][..stride];
            argmin
                .update(query.compute_tile_distances::<2, S>(simd, leaf), &tree.leaf_links[child]);
            threshold_bits = argmin.compute_threshold_bits(bound);
            leaf_count += 1;
        }
    }
    stats.inner_node_count += inner_node_count;
    stats.leaf_count += leaf_count;
    argmin.into_unambiguous_node(bound)
}

/// The node with the minimum key so far, and the keys that show whether it is ambiguous.
struct RunningArgmin<S: Simd> {
    min_key: i32,
    /// The link to the node of `min_key`.
    min_link: WorkItem,
    /// The minimum over these lanes is the second lowest key.
    runner_up_keys: i32x8<S>,
}

impl<S: Simd> RunningArgmin<S> {
    /// Adds the `estimates` of two or more tiles. `links` has one link per node in them.
    #[inline(always)]
    fn update<const TILES: usize>(&mut self, estimates: [f32x8<S>; TILES], links: &[WorkItem]) {
        let mut top2 =
            Top2::of_pair(pack_keys(estimates[0], 0), pack_keys(estimates[1], LANES as i32));
        let mut first_slot = LEAF_SIZE as i32;
        for &tile in &estimates[2..] {
            top2.insert(pack_keys(tile, first_slot));
            first_slot += LANES as i32;
        }
        let (key, other_keys) = top2.reduce();
        self.runner_up_keys = self.runner_up_keys.min(other_keys).min(key.max(self.min_key));
        let link = links[key as usize % (TILES * LANES)];
        self.min_link = core::hint::select_unpredictable(key < self.min_key, link, self.min_link);
        self.min_key = self.min_key.min(key);
    }

    /// The bits of the highest estimate that the BMU can have.
    #[inline(always)]
    fn compute_threshold_bits(&self, bound: LinearBound) -> i32 {
        let estimate = f32::from_bits((self.min_key | SLOT_MASK).cast_unsigned());
        bound.upper_bound(estimate).to_bits().cast_signed()
    }

    /// The node with the minimum key, if no other node is within the threshold.
    #[inline(always)]
    fn into_unambiguous_node(self, bound: LinearBound) -> Option<u32> {
        let runner_up_bits = self.runner_up_keys & !SLOT_MASK;
        let is_unambiguous = runner_up_bits.simd_gt(self.compute_threshold_bits(bound)).all_true();
        is_unambiguous.then_some(get_link_target(self.min_link) as u32)
    }
}
