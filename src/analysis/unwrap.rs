//! Unwraps a toroidal map onto the plane by priority flood, so that the cuts follow its ridges.
//!
//! The flood starts at the lowest node and always expands the lowest node of its frontier. A node
//! gets the planar coordinates next to those of the node that reached it first. It takes
//! O(K log K) time for K nodes.

use super::height_map::HeightMap;
use super::node_heap::NodeHeap;
use super::unwrapped::{Place, Unwrapped};
use crate::base::{Error, Float, Grid, ParameterValue, PerNode};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// The heap of frontier nodes.
pub(crate) const UNWRAP_SCRATCH: ScratchReq =
    ScratchReq { per_node: ItemSize::bytes(size_of::<u32>()), ..ScratchReq::slices(1) };

/// Assigns planar coordinates to the nodes that are connected to the lowest one by heights of at
/// most `level`. Every entry of `coordinates` must be `None` on entry.
pub(crate) fn unwrap_grid<V: Float, P: PerNode<Place>>(
    grid: Grid,
    heights: &[V],
    level: V,
    mut coordinates: P,
    mut arena: Arena<'_>,
) -> Result<Unwrapped<P>, Error> {
    let height_map = HeightMap::new(heights)?;
    Error::require(!level.is_nan(), "level", ParameterValue::float(level), "a number")?;
    let mut frontier = NodeHeap::new(height_map, arena.take(grid.nodes())?);
    let assigned = coordinates.values_mut();

    let nodes = 0..grid.nodes() as u32;
    let start = nodes.min_by(|&a, &b| height_map.compare(a, b)).unwrap_or(0) as usize;
    let (x, y) = grid.coordinates(start);
    // The inclusive bounding box is empty until the first node is popped.
    let mut min_corner = [x as i32, y as i32];
    let mut max_corner = [x as i32 - 1, y as i32 - 1];
    if heights[start] <= level {
        assigned[start] = Some(min_corner);
        frontier.push(start as u32);
    }
    while let Some(node) = frontier.pop() {
        debug_assert!(assigned[node].is_some(), "a node is assigned before it is pushed");
        let [x, y] = assigned[node].unwrap_or_default();
        min_corner = [min_corner[0].min(x), min_corner[1].min(y)];
        max_corner = [max_corner[0].max(x), max_corner[1].max(y)];
        for ([dx, dy], neighbor) in grid.neighbors_with_offsets(node) {
            if assigned[neighbor].is_none() && heights[neighbor] <= level {
                assigned[neighbor] = Some([x + dx as i32, y + dy as i32]);
                frontier.push(neighbor as u32);
            }
        }
    }
    let size = [0, 1].map(|axis| (max_corner[axis] + 1 - min_corner[axis]) as usize);
    Ok(Unwrapped { grid, coordinates, min_corner, size })
}
