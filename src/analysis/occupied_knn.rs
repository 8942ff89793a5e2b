//! k-nearest-neighbor search restricted to *occupied* nodes: those that are the BMU of a sample.
//!
//! On a map with more nodes than samples, a sample's nearest nodes are mostly unoccupied and have
//! no sample statistics, so prediction, outlier scoring and cluster affinity use only occupied
//! nodes.
//!
//! It runs an ordinary top-k search with a `k` large enough to contain the result for most samples.
//! The remaining samples fall back to a linear scan, which takes O(n d) time for `n` nodes of `d`
//! features.

use crate::base::{Error, Float, Scalar};
use crate::data::{Reader, Rows};
use crate::distance::{Codebook, MetricRef};
use crate::kernel::{EMPTY_SLOT, TopK};
use crate::memory::Scratch;
use crate::search::bulk;

pub(super) const MAX_NEIGHBORS: usize = 32;

/// The `k` of the top-k search is chosen so that the expected total weight of its result is this
/// multiple of `min_total_weight`.
const OVERSAMPLING_FACTOR: u64 = 3;

/// A node and its distance from a sample.
#[derive(Clone, Copy)]
pub(super) struct Neighbor {
    pub node: usize,
    pub distance: f64,
}

type NeighborList = heapless::Vec<Neighbor, MAX_NEIGHBORS>;

/// Selects the fewest nearest occupied nodes whose weights sum to at least `min_total_weight`, or
/// all occupied nodes if their sum is lower. With weights of 0 and 1, that is k-NN with
/// `k = min_total_weight`.
#[derive(Clone, Copy)]
pub(super) struct NeighborQuery<'a> {
    /// 0 for an unoccupied node, and at least 1 for an occupied one.
    pub get_weight: &'a dyn Fn(usize) -> u64,
    /// Values above [`MAX_NEIGHBORS`] are clamped to it.
    pub min_total_weight: usize,
}

/// Calls `visit(sample_index, bmu, neighbors)` for each sample. `neighbors` is sorted by distance,
/// and need not contain `bmu`.
pub(super) fn for_each_sample<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    query: NeighborQuery<'_>,
    scratch: Scratch<'_>,
    visit: &mut dyn FnMut(usize, usize, &[Neighbor]),
) -> Result<(), Error> {
    let node_count = codebook.len();
    let min_total_weight = query.min_total_weight.min(MAX_NEIGHBORS) as u64;
    let is_occupied = |node: usize| (query.get_weight)(node) > 0;
    let get_capped_weight = |node: usize| (query.get_weight)(node).min(min_total_weight);

    let total_capped_weight: u64 = (0..node_count).map(get_capped_weight).sum();
    let k = (OVERSAMPLING_FACTOR * min_total_weight * node_count as u64)
        .div_ceil(total_capped_weight.max(1))
        .clamp(1, node_count as u64) as usize;

    let count_required_neighbors = |neighbors: &[Neighbor]| {
        let mut total_weight = 0;
        for (rank, neighbor) in neighbors.iter().enumerate() {
            total_weight += get_capped_weight(neighbor.node);
            if total_weight >= min_total_weight {
                return rank + 1;
            }
        }
        neighbors.len()
    };

    bulk::for_each_block(codebook, reader, k, scratch, &mut |block| {
        for (row, top_k) in block.node_indices.chunks_exact(k).enumerate() {
            let Rows { values, present } = block.rows.row(row, codebook.feature_count());
            let to_neighbor = |node: usize| {
                let distance = codebook.distance(codebook.score(values, present, node)).as_f64();
                Neighbor { node, distance }
            };

            let mut neighbors = NeighborList::new();
            let mut candidates =
                top_k.iter().map(|&node| node as usize).filter(|&node| is_occupied(node));
            let mut total_weight = 0;
            while total_weight < min_total_weight
                && let Some(node) = candidates.next()
            {
                let result = neighbors.push(to_neighbor(node));
                debug_assert!(result.is_ok(), "each neighbor has a weight of at least 1");
                total_weight += get_capped_weight(node);
            }
            if total_weight < min_total_weight {
                let occupied = (0..node_count).filter(|&node| is_occupied(node));
                neighbors = select_nearest(occupied.map(to_neighbor));
                neighbors.truncate(count_required_neighbors(&neighbors));
            }
            visit(block.first_sample + row, top_k[0] as usize, &neighbors);
        }
    })
}

/// The [`MAX_NEIGHBORS`] nearest of `candidates`, sorted by distance.
fn select_nearest(candidates: impl Iterator<Item = Neighbor>) -> NeighborList {
    let mut distances = [0.0; MAX_NEIGHBORS];
    let mut nodes = [0; MAX_NEIGHBORS];
    if let Some(mut top_k) = TopK::new(&mut distances, &mut nodes, f64::INFINITY) {
        for Neighbor { node, distance } in candidates {
            top_k.insert(distance, node as u32);
        }
    }
    let filled = nodes.into_iter().zip(distances).take_while(|&(node, _)| node != EMPTY_SLOT);
    filled.map(|(node, distance)| Neighbor { node: node as usize, distance }).collect()
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::analysis::test_support::{make_line, run_with_codebook};

    /// The neighbors of the point 0 on a line of 100 nodes.
    fn find_neighbors(get_weight: fn(usize) -> u64, min_total_weight: usize) -> Vec<usize> {
        let query = NeighborQuery { get_weight: &get_weight, min_total_weight };
        let mut nodes = Vec::new();
        run_with_codebook(&make_line(100), 100, &[[0.0]], |codebook, reader, scratch| {
            for_each_sample(codebook, reader, query, scratch, &mut |_, bmu, neighbors| {
                assert_eq!(bmu, 0);
                nodes.extend(neighbors.iter().map(|neighbor| neighbor.node));
            })
        })
        .unwrap();
        nodes
    }

    #[test]
    fn skips_unoccupied_nodes_and_stops_at_min_total_weight() {
        assert_eq!(find_neighbors(|node| node as u64 % 2, 3), [1, 3, 5]);
        assert_eq!(find_neighbors(|node| node as u64, 4), [1, 2, 3]);
    }

    #[test]
    fn falls_back_to_a_linear_scan_if_the_top_k_is_unoccupied() {
        assert_eq!(find_neighbors(|node| (node >= 50).into(), 2), [50, 51]);
    }

    #[test]
    fn returns_all_occupied_nodes_if_their_weight_is_insufficient() {
        assert_eq!(find_neighbors(|node| (node >= 98).into(), 5), [98, 99]);
    }
}
