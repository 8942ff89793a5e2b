//! Watershed segmentation of a height map by union-find, and the prominence of its extrema.
//!
//! Nodes are visited in order of increasing height. A node with no lower neighbor is a local
//! minimum and starts a *basin*; any other node joins the basin of its lowest neighbor. A
//! *component* is a connected set of visited nodes, and its root is its lowest node. When two
//! components meet at a saddle, the one with the higher root is absorbed (the elder rule of
//! persistent homology). The prominence of that root is the saddle's height above it.
//!
//! It takes O(K log K) time for K nodes.

use super::height_map::HeightMap;
use super::merge::Merge;
use crate::base::{Error, Float, Grid, ParameterValue};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// The four arrays of a [`Watershed`], and each node's basin.
pub(crate) const WATERSHED_SCRATCH: ScratchReq =
    ScratchReq { per_node: ItemSize::bytes(4 + 4 + 16 + 8 + 4), ..ScratchReq::slices(5) };

const UNVISITED: u32 = u32::MAX;
const NO_SADDLE: [u32; 2] = [u32::MAX; 2];
const MAX_DEGREE: usize = 8;

/// Writes the prominence of each local maximum of `values` to `prominences`, and `None` for the
/// other nodes.
pub(crate) fn find_peaks<V: Float>(
    grid: Grid,
    values: &[V],
    mut arena: Arena<'_>,
    prominences: &mut [Option<f64>],
) -> Result<(), Error> {
    let heights = HeightMap::new(values)?.negated();
    let basins = arena.take(grid.nodes())?;
    let watershed = Watershed::new(grid, heights, basins, arena)?;
    for (node, slot) in prominences.iter_mut().enumerate() {
        *slot = watershed.prominence(node).filter(|&prominence| prominence > 0.0);
    }
    Ok(())
}

/// Writes each node's basin to `labels`, and returns the number of basins.
pub(crate) fn label_basins<V: Float>(
    grid: Grid,
    heights: &[V],
    merge: Merge,
    labels: &mut [u32],
    arena: Arena<'_>,
) -> Result<usize, Error> {
    merge.validate()?;
    Error::require(
        merge != Merge::Clearest,
        "merge",
        ParameterValue::text("`Merge::Clearest`"),
        "a count or a prominence, for basins",
    )?;
    let watershed = Watershed::new(grid, HeightMap::new(heights)?, labels, arena)?;
    Ok(watershed.merge_basins(merge, labels))
}

/// The statistics of a component that has not been absorbed.
#[derive(Clone, Copy)]
struct ComponentStats {
    node_count: f64,
    height_sum: f64,
}

impl ComponentStats {
    /// The volume between the component's nodes and the height `level`.
    #[inline]
    fn volume_below(self, level: f64) -> f64 {
        self.node_count * level - self.height_sum
    }
}

/// The statistics of a component at the saddle where it was absorbed.
#[derive(Clone, Copy)]
struct SaddleStats {
    prominence: f64,
    /// The smaller volume of the two components that met.
    volume: f64,
}

/// The roots of two components that were united.
struct UnitedRoots {
    survivor: u32,
    absorbed: u32,
}

/// The merge tree of a height map. A basin is identified by the node at its minimum.
struct Watershed<'a, V> {
    heights: HeightMap<'a, V>,
    /// The nodes in order of increasing height.
    order: &'a mut [u32],
    /// The union-find forest.
    parents: &'a mut [u32],
    /// For each root, its [`ComponentStats`] until it is absorbed, and then its [`SaddleStats`].
    stats: &'a mut [[f64; 2]],
    /// For each absorbed root, the basins on the two sides of its saddle.
    saddles: &'a mut [[u32; 2]],
}

impl<'a, V: Float> Watershed<'a, V> {
    /// Builds the merge tree, and writes each node's basin to `basins`.
    fn new(
        grid: Grid,
        heights: HeightMap<'a, V>,
        basins: &mut [u32],
        mut arena: Arena<'a>,
    ) -> Result<Self, Error> {
        let node_count = grid.nodes();
        let mut watershed = Self {
            heights,
            order: arena.take(node_count)?,
            parents: arena.take(node_count)?,
            stats: arena.take(node_count)?,
            saddles: arena.take(node_count)?,
        };
        for (slot, node) in watershed.order.iter_mut().zip(0..) {
            *slot = node;
        }
        watershed.order.sort_unstable_by(|&a, &b| heights.compare(a, b));
        watershed.parents.fill(UNVISITED);
        watershed.saddles.fill(NO_SADDLE);

        for rank in 0..node_count {
            let node = watershed.order[rank];
            let mut lower_neighbors: heapless::Vec<u32, MAX_DEGREE> = grid
                .neighbors(node as usize)
                .filter(|&neighbor| watershed.parents[neighbor] != UNVISITED)
                .map(|neighbor| neighbor as u32)
                .collect();
            lower_neighbors.sort_unstable_by(|&a, &b| heights.compare(a, b));

            let basin = lower_neighbors.first().map_or(node, |&lowest| basins[lowest as usize]);
            basins[node as usize] = basin;
            watershed.parents[node as usize] = basin;
            watershed.stats[node as usize] = [0.0; 2];

            let height = heights.height(node);
            for neighbor in lower_neighbors {
                watershed.merge_components([basin, basins[neighbor as usize]], height);
            }
            let root = watershed.find_root(node);
            watershed.accumulate(root, ComponentStats { node_count: 1.0, height_sum: height });
        }
        Ok(watershed)
    }

    /// The *find* of union-find, with path halving.
    fn find_root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
            node = self.parents[node as usize];
        }
        node
    }

    /// The *union* of union-find, in which the lower root survives. Returns `None` if `basins` are
    /// already in one component.
    fn unite(&mut self, basins: [u32; 2]) -> Option<UnitedRoots> {
        let mut roots = basins.map(|basin| self.find_root(basin));
        roots.sort_unstable_by(|&a, &b| self.heights.compare(a, b));
        let [survivor, absorbed] = roots;
        self.parents[absorbed as usize] = survivor;
        (survivor != absorbed).then_some(UnitedRoots { survivor, absorbed })
    }

    fn component_stats(&self, root: u32) -> ComponentStats {
        let [node_count, height_sum] = self.stats[root as usize];
        ComponentStats { node_count, height_sum }
    }

    fn saddle_stats(&self, absorbed_root: u32) -> SaddleStats {
        let [prominence, volume] = self.stats[absorbed_root as usize];
        SaddleStats { prominence, volume }
    }

    fn accumulate(&mut self, root: u32, addend: ComponentStats) {
        let [node_count, height_sum] = &mut self.stats[root as usize];
        *node_count += addend.node_count;
        *height_sum += addend.height_sum;
    }

    /// Unites the components of two adjacent `basins`, and records the saddle if they differed.
    fn merge_components(&mut self, basins: [u32; 2], saddle_height: f64) {
        let Some(UnitedRoots { survivor, absorbed }) = self.unite(basins) else { return };
        let absorbed_stats = self.component_stats(absorbed);
        let survivor_volume = self.component_stats(survivor).volume_below(saddle_height);
        let volume = survivor_volume.min(absorbed_stats.volume_below(saddle_height));
        let prominence = saddle_height - self.heights.height(absorbed);
        self.accumulate(survivor, absorbed_stats);
        self.stats[absorbed as usize] = [prominence, volume];
        self.saddles[absorbed as usize] = basins;
    }

    /// The prominence of `node`, or `None` if it is not a local minimum. That of the global minimum
    /// is the range of the heights.
    fn prominence(&self, node: usize) -> Option<f64> {
        if node == self.order[0] as usize {
            let max_height = self.heights.height(self.order[self.order.len() - 1]);
            return Some(max_height - self.heights.height(node as u32));
        }
        (self.saddles[node] != NO_SADDLE).then(|| self.saddle_stats(node as u32).prominence)
    }

    /// Merges each basin that `merge` rejects across its saddle. Relabels `basins` from 0, deepest
    /// first, and returns how many remain.
    fn merge_basins(mut self, merge: Merge, basins: &mut [u32]) -> usize {
        // Reset the forest, and compact the local minima into the start of `order`.
        let order = core::mem::take(&mut self.order);
        let mut minimum_count = 0;
        for rank in 0..order.len() {
            let node = order[rank];
            self.parents[node as usize] = node;
            if basins[node as usize] == node {
                order[minimum_count] = node;
                minimum_count += 1;
            }
        }
        let minima = &mut order[..minimum_count];
        let heights = self.heights;

        // The global minimum has no saddle and is always kept. Rank the rest by decreasing volume.
        let get_volume = |minimum: u32| self.saddle_stats(minimum).volume;
        minima[1..].sort_unstable_by(|&a, &b| {
            get_volume(b).total_cmp(&get_volume(a)).then(heights.compare(a, b))
        });
        for (rank, &minimum) in minima.iter().enumerate().skip(1) {
            let prominence = self.saddle_stats(minimum).prominence;
            let is_kept = match merge {
                Merge::Count(count) => rank < count,
                Merge::Prominence(threshold) => prominence >= threshold && prominence > 0.0,
                Merge::Clearest => false,
            };
            if !is_kept {
                self.unite(self.saddles[minimum as usize]);
            }
        }

        // Sort the remaining roots to the front, deepest first. A label is an index into them.
        let is_root = |minimum: u32| self.parents[minimum as usize] == minimum;
        minima.sort_unstable_by(|&a, &b| is_root(b).cmp(&is_root(a)).then(heights.compare(a, b)));
        let roots = &minima[..minima.partition_point(|&minimum| is_root(minimum))];
        for basin in basins {
            let root = self.find_root(*basin);
            *basin = roots.partition_point(|&other| heights.compare(other, root).is_lt()) as u32;
        }
        roots.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Topology;

    /// The basin at node 2 has prominence 4 and volume 4. The one at node 4 has prominence 3 and
    /// volume 9.
    const HEIGHTS: [f64; 7] = [0.0, 5.0, 1.0, 6.0, 3.0, 3.0, 3.0];

    fn make_grid() -> Grid {
        Grid::new(HEIGHTS.len(), 1, Topology::Rect).unwrap()
    }

    fn compute_labels(merge: Merge) -> [u32; 7] {
        let mut labels = [0; 7];
        label_basins(make_grid(), &HEIGHTS, merge, &mut labels, Arena::new(&mut [0; 1024]))
            .unwrap();
        labels
    }

    #[test]
    fn count_criterion_keeps_the_basins_of_largest_volume() {
        assert_eq!(compute_labels(Merge::Count(9)), [0, 0, 1, 1, 2, 2, 2]);
        assert_eq!(compute_labels(Merge::Count(2)), [0, 0, 0, 0, 1, 1, 1]);
    }

    #[test]
    fn prominence_criterion_keeps_the_deepest_basins() {
        assert_eq!(compute_labels(Merge::Prominence(3.5)), [0, 0, 1, 1, 1, 1, 1]);
    }

    #[test]
    fn peak_prominence_is_the_height_above_the_saddle() {
        let mut peaks = [None; 7];
        find_peaks(make_grid(), &HEIGHTS, Arena::new(&mut [0; 1024]), &mut peaks).unwrap();
        assert_eq!(peaks, [None, Some(4.0), None, Some(6.0), None, None, None]);
    }
}
