//! A map of prototypes in fixed point, trained in one pass without forgetting.
//!
//! A node is the running mean of its samples (MacQueen's online k-means). If a sample is much
//! farther from its BMU than two nodes are from each other, those two are merged and the sample gets
//! the freed node, as in streaming k-center algorithms. So an operating mode gets nodes whenever it
//! occurs, and keeps them.
//!
//! Kohonen's neighborhood update would pull the nodes of an earlier mode toward the current one.
//! The grid is ordered by swapping nodes instead, which changes no score. Each operation takes at
//! most O(nodes * features).

use super::division::divide;
use super::scaler::{FRACTION_BITS, FeatureScaler, GUARD_BITS};
use crate::base::{Grid, isqrt_u32};
use crate::kernel::{prevent_const_folding, prevent_unroll, slices};

/// A node with fewer hits than this is provisional: it may represent only a few outliers.
const MIN_MODE_HITS: u32 = 4;

/// For each sample, one random pair of nodes per this many nodes is considered for merging.
const NODES_PER_MERGE_TRIAL: usize = 4;

/// Likewise for swapping, rounded up.
const NODES_PER_SWAP_TRIAL: usize = 16;

/// No squared difference exceeds this, so adding one to a sum up to this cannot overflow.
pub(super) const MAX_SQUARED_DISTANCE: u32 = (1 << 31) - 1;

/// Returns the squared distance, or abandons early and returns some value above `bound`.
///
/// This loop is worth unrolling, so it is compiled once.
#[inline(never)]
fn squared_distance_bounded(first: &[i32], second: &[i32], bound: u32) -> u32 {
    let mut sum = 0_u32;
    for (first, second) in first.iter().zip(second) {
        let difference = first.wrapping_sub(*second) >> GUARD_BITS;
        sum += (difference * difference).cast_unsigned();
        if sum > bound {
            break;
        }
    }
    sum
}

/// `mean += rate * (value - mean)`, for coordinates. `rate` has [`GUARD_BITS`] fraction bits.
#[inline(always)]
pub(super) fn update_mean(mean: &mut i32, value: i32, rate: u32) {
    let difference = (value >> GUARD_BITS) - (*mean >> GUARD_BITS);
    *mean = mean.wrapping_add(difference.wrapping_mul(rate.cast_signed()));
}

/// The `rate` at which [`update_mean`] adds a value to the mean of `count` values.
#[inline(always)]
pub(super) fn get_mean_rate(count: u32) -> u32 {
    divide(1 << GUARD_BITS, count.wrapping_add(1))
}

/// Returns a pseudorandom index below `len`, from a linear congruential generator. `len` must be at
/// most 2^16.
#[inline(never)]
fn draw_index(random_state: &mut u32, len: usize) -> usize {
    *random_state = random_state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (((*random_state >> 16) * len as u32) >> 16) as usize
}

/// A view of a monitor's map. Samples and weights are coordinates.
pub(super) struct FixedPointMap<'a> {
    pub(super) grid: Grid,
    pub(super) feature_count: usize,
    /// The number of normal samples that each node represents. A node with none is unused.
    pub(super) hits: &'a mut [u32],
    /// One row per node. In the scaling phase, it holds raw readings instead.
    pub(super) weights: &'a mut [i32],
}

impl FixedPointMap<'_> {
    #[inline(always)]
    pub(super) fn row(&self, node: usize) -> &[i32] {
        slices::row(self.weights, self.feature_count, node)
    }

    /// Stores a raw reading as an initial weight.
    #[inline(always)]
    pub(super) fn store_reading(&mut self, node: usize, feature: usize, reading: i32) {
        if let Some(hits) = self.hits.get_mut(node)
            && let Some(weight) = self.weights.get_mut(node * self.feature_count + feature)
        {
            // The reading stands for an interval of samples, so the node is not provisional.
            *hits = MIN_MODE_HITS;
            *weight = reading;
        }
    }

    /// Converts the stored readings of `feature` to coordinates. Unused nodes go to the center.
    #[inline(always)]
    pub(super) fn standardize_column(&mut self, feature: usize, scaler: &FeatureScaler) {
        for (node, &hits) in prevent_const_folding(&*self.hits).iter().enumerate() {
            prevent_unroll();
            if let Some(weight) = self.weights.get_mut(node * self.feature_count + feature) {
                *weight = if hits == 0 { 0 } else { scaler.standardize(*weight, 0) };
            }
        }
    }

    /// Returns the index and distance of the nearest node that is in use.
    #[inline(always)]
    pub(super) fn find_bmu(&self, sample: &[i32]) -> (usize, u32) {
        let mut bmu = 0;
        let mut min_squared_distance = MAX_SQUARED_DISTANCE;
        let mut rows = &*self.weights;
        for (node, &hits) in prevent_const_folding(&*self.hits).iter().enumerate() {
            prevent_unroll();
            let Some((weights, rest)) = rows.split_at_checked(sample.len()) else { break };
            rows = rest;
            if hits == 0 {
                continue;
            }
            let squared_distance = squared_distance_bounded(sample, weights, min_squared_distance);
            if squared_distance < min_squared_distance {
                bmu = node;
                min_squared_distance = squared_distance;
            }
        }
        (bmu, isqrt_u32(min_squared_distance))
    }

    /// Adds `sample` to the running mean of `node`.
    #[inline(always)]
    pub(super) fn add_sample(&mut self, node: usize, sample: &[i32]) {
        let Some(hits) = self.hits.get_mut(node) else { return };
        let rate = get_mean_rate(*hits);
        *hits = hits.saturating_add(1);
        let weights = slices::row_mut(self.weights, self.feature_count, node);
        for (weight, &value) in prevent_const_folding(weights).iter_mut().zip(sample) {
            prevent_unroll();
            update_mean(weight, value, rate);
        }
    }

    /// Merges the cheapest of a few random pairs of nodes, if it costs less than a sample with this
    /// `score` would, and returns the node that this frees.
    ///
    /// A pair costs its squared distance times its lower hit count, much as in Ward's linkage. The
    /// count is capped, so that a brief mode keeps its nodes beside a lasting one.
    #[inline(always)]
    pub(super) fn try_free_node(&mut self, score: u32, random_state: &mut u32) -> Option<usize> {
        let node_count = self.hits.len();
        // Costs are divided by `MIN_MODE_HITS`, so that they fit `u32`.
        let mut min_cost = score * score / MIN_MODE_HITS;
        // An equal pair is never merged, so this means none.
        let mut best_pair = [0; 2];
        for _ in 0..prevent_const_folding(node_count / NODES_PER_MERGE_TRIAL) {
            prevent_unroll();
            let source = draw_index(random_state, node_count);
            let target = draw_index(random_state, node_count);
            let Ok([source_hits, target_hits]) = self.hits.get_disjoint_mut([source, target])
            else {
                continue;
            };
            // The node with more hits keeps its weights.
            let pair = if source_hits < target_hits { [source, target] } else { [target, source] };
            let hits = (*source_hits).min(*target_hits).min(MIN_MODE_HITS);
            let squared_distance =
                squared_distance_bounded(self.row(source), self.row(target), MAX_SQUARED_DISTANCE);
            let cost = squared_distance / MIN_MODE_HITS * hits;
            if cost < min_cost {
                min_cost = cost;
                best_pair = pair;
            }
        }
        let [source_hits, target_hits] = self.hits.get_disjoint_mut(best_pair).ok()?;
        *target_hits = target_hits.saturating_add(*source_hits);
        *source_hits = 0;
        Some(best_pair[0])
    }

    /// Frees the provisional nodes, so that outliers neither fill the map nor count as normal.
    #[inline(never)]
    pub(super) fn prune(hits: &mut [u32]) {
        for hits in prevent_const_folding(hits) {
            prevent_unroll();
            if *hits < MIN_MODE_HITS {
                *hits = 0;
            }
        }
    }

    /// Swaps a few random pairs of nodes, where that lowers the sum of the squared distances between
    /// grid neighbors.
    #[inline(always)]
    pub(super) fn improve_order(&mut self, random_state: &mut u32) {
        let node_count = self.hits.len();
        for _ in 0..node_count.div_ceil(NODES_PER_SWAP_TRIAL) {
            prevent_unroll();
            let first = draw_index(random_state, node_count);
            let second = draw_index(random_state, node_count);
            if self.get_swap_cost(first, second) < 0 {
                self.swap_nodes(first, second);
            }
        }
    }

    #[inline(always)]
    fn swap_nodes(&mut self, first: usize, second: usize) {
        let get_range = |node: usize| node * self.feature_count..(node + 1) * self.feature_count;
        if let Ok([first_hits, second_hits]) = self.hits.get_disjoint_mut([first, second])
            && let Ok([first_row, second_row]) =
                self.weights.get_disjoint_mut([get_range(first), get_range(second)])
        {
            core::mem::swap(first_hits, second_hits);
            for (first, second) in first_row.iter_mut().zip(second_row) {
                prevent_unroll();
                core::mem::swap(first, second);
            }
        }
    }

    /// The change in the sum of the squared distances between grid neighbors if two nodes swapped.
    #[inline(always)]
    fn get_swap_cost(&self, mut node: usize, mut other: usize) -> i32 {
        let width = self.grid.width();
        let mut cost = 0_i32;
        for _ in 0..prevent_const_folding(2) {
            prevent_unroll();
            let x = node - width * divide(node as u32, width as u32) as usize;
            for direction in 0..prevent_const_folding(4) {
                prevent_unroll();
                let neighbor = match direction {
                    0 => node.wrapping_sub(width),
                    1 => node + width,
                    2 if x > 0 => node - 1,
                    3 if x + 1 < width => node + 1,
                    _ => continue,
                };
                // The distance between two adjacent nodes does not change when they swap.
                if neighbor < self.hits.len() && neighbor != other {
                    let change =
                        compare_distances(self.row(neighbor), self.row(other), self.row(node));
                    cost = cost.wrapping_add(change);
                }
            }
            core::mem::swap(&mut node, &mut other);
        }
        cost
    }
}

/// Returns `|first - origin|^2 - |second - origin|^2`, in 256ths. With hundreds of extreme features
/// it can wrap, which affects only the grid's order.
#[inline(never)]
fn compare_distances(origin: &[i32], first: &[i32], second: &[i32]) -> i32 {
    const SHIFT: u32 = GUARD_BITS + FRACTION_BITS - 4;
    let mut sum = 0_i32;
    for ((&origin, first), second) in origin.iter().zip(first).zip(second) {
        let first = first.wrapping_sub(origin) >> SHIFT;
        let second = second.wrapping_sub(origin) >> SHIFT;
        sum = sum.wrapping_add(first * first - second * second);
    }
    sum
}
