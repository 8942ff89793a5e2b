//! Coarsens the nodes into few enough groups for a dense affinity matrix, by farthest-first
//! traversal (Gonzalez, 1985) weighted by hit counts.
//!
//! A group is the Voronoi cell of one seed node. The first seed has the most hits. Each later seed
//! maximizes `hits * d^2`, where `d` is the distance to the nearest earlier seed. Dense regions are
//! therefore divided evenly, and a distant cluster gets a seed however small it is.
//!
//! It takes O(m K D) time for m groups of K nodes with D features.

use crate::base::{Error, Float, Scalar};
use crate::data::Rows;
use crate::distance::{Codebook, MetricRef};
use crate::memory::Arena;
use crate::search::scan;

/// A partition stores cluster indices, of which there is initially one per group, as `u8`.
const MAX_GROUPS: usize = 255;

/// The squared group count is at most this multiple of the node count, so that the affinity matrix
/// takes constant memory per node.
pub(super) const SQUARED_GROUPS_PER_NODE: usize = 20;

/// An assignment of nodes to groups.
#[derive(Clone, Copy)]
pub(super) struct Grouping<'a> {
    pub group_of_node: &'a [u32],
    pub group_count: usize,
}

/// Groups the nodes, with `group_of_node` as the storage of the result.
pub(super) fn group_nodes<'a, T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    hits: &[u32],
    group_of_node: &'a mut [u32],
    mut arena: Arena<'_>,
) -> Result<Grouping<'a>, Error> {
    let node_count = codebook.len();
    let max_group_count = (SQUARED_GROUPS_PER_NODE * node_count).isqrt().min(MAX_GROUPS);
    // Each node's score against the current seed, and its minimum over all seeds so far.
    let scores: &mut [T] = arena.take(node_count)?;
    let min_scores: &mut [T] = arena.take(node_count)?;
    min_scores.fill(T::infinity());
    group_of_node.fill(0);

    // Ties are broken by weights instead of by index, so that the result is invariant under cyclic
    // shifts of a torus.
    let weight_bits =
        |node: usize| codebook.node(node).iter().map(|weight| weight.as_f64().to_bits());
    let mut next_seed = (0..node_count)
        .max_by(|&a, &b| hits[a].cmp(&hits[b]).then_with(|| weight_bits(a).cmp(weight_bits(b))));

    let mut group_count = 0;
    while group_count < max_group_count
        && let Some(seed) = next_seed
    {
        scan::fill_scores(codebook, Rows::complete(codebook.node(seed)), 0, scores);
        // Rounding can make a node's cosine distance to itself nonzero.
        scores[seed] = T::ZERO;

        let mut max_priority = 0.0;
        next_seed = None;
        for node in 0..node_count {
            if scores[node] < min_scores[node] {
                min_scores[node] = scores[node];
                group_of_node[node] = group_count as u32;
            }
            let distance = codebook.distance(min_scores[node]).as_f64();
            let priority = f64::from(hits[node]) * distance * distance;
            if priority > max_priority {
                max_priority = priority;
                next_seed = Some(node);
            }
        }
        group_count += 1;
    }
    Ok(Grouping { group_of_node, group_count })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::run_with_codebook;

    #[test]
    fn seeds_are_occupied_nodes_in_order_of_weighted_squared_distance() {
        let nodes = [[0.0], [1.0], [1.25], [100.0], [101.0]];
        let hits = [50, 40, 0, 1, 0];
        let mut groups = [0; 5];
        let group_count = run_with_codebook(&nodes, 5, &[], |codebook, _, scratch| {
            group_nodes(codebook, &hits, &mut groups, scratch.arena).unwrap().group_count
        });
        assert_eq!(group_count, 3);
        assert_eq!(groups, [0, 2, 2, 1, 1]);
    }
}
