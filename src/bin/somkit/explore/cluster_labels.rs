//! Chooses the nodes at which a plot prints cluster numbers.
//!
//! A cluster may consist of several connected components of the grid. A component is labeled at the
//! node farthest from its boundary, which a multi-source breadth-first search finds. The searches
//! take O(n) time in total for n nodes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use somkit::{Grid, NodeGrid};

/// A cluster's largest component is always labeled. The others need at least this many nodes.
const MIN_COMPONENT_SIZE: usize = 6;

/// Returns pairs of a node and the text to print at it.
pub fn position_cluster_labels(grid: Grid, clusters: &NodeGrid<u32>) -> Vec<(usize, String)> {
    let mut components = find_components(grid, clusters);
    components.sort_by_key(|component| Reverse(component.len()));
    let max_degree = (0..grid.nodes()).map(|node| grid.neighbors(node).count()).max().unwrap_or(0);

    let mut labels = Vec::new();
    let mut labeled_clusters = BTreeSet::new();
    let mut visited = vec![false; grid.nodes()];
    for component in components {
        let cluster = clusters[component[0]];
        let is_largest = labeled_clusters.insert(cluster);
        if !is_largest && component.len() < MIN_COMPONENT_SIZE {
            continue;
        }
        // The boundary consists of the nodes next to another cluster or to the edge of the grid.
        let boundary = component
            .into_iter()
            .filter(|&node| iter_cluster_neighbors(grid, clusters, node).count() < max_degree)
            .collect();
        if let Some(&node) = search_breadth_first(grid, clusters, boundary, &mut visited).last() {
            labels.push((node, cluster.to_string()));
        }
    }
    labels
}

/// Returns the nodes of each connected component of each cluster.
fn find_components(grid: Grid, clusters: &NodeGrid<u32>) -> Vec<Vec<usize>> {
    let mut components = Vec::new();
    let mut visited = vec![false; grid.nodes()];
    for node in 0..grid.nodes() {
        if !visited[node] {
            components.push(search_breadth_first(grid, clusters, vec![node], &mut visited));
        }
    }
    components
}

/// Returns the unvisited nodes that are connected to `sources` within their cluster, nearest first,
/// and marks them as visited. `sources` must be distinct and unvisited.
fn search_breadth_first(
    grid: Grid,
    clusters: &NodeGrid<u32>,
    sources: Vec<usize>,
    visited: &mut [bool],
) -> Vec<usize> {
    for &node in &sources {
        visited[node] = true;
    }
    let mut queue = sources;
    let mut head = 0;
    while let Some(&node) = queue.get(head) {
        head += 1;
        for neighbor in iter_cluster_neighbors(grid, clusters, node) {
            if !visited[neighbor] {
                visited[neighbor] = true;
                queue.push(neighbor);
            }
        }
    }
    queue
}

/// Iterates over the neighbors of `node` that are in the same cluster.
fn iter_cluster_neighbors(
    grid: Grid,
    clusters: &NodeGrid<u32>,
    node: usize,
) -> impl Iterator<Item = usize> {
    grid.neighbors(node).filter(move |&neighbor| clusters[neighbor] == clusters[node])
}
