//! The planar layout of an unwrapped torus.

use crate::base::{Grid, PerNode};

/// A node's coordinates `[column, row]` on an unbounded plane, or `None` if
/// [`Map::unwrapped`](crate::Map::unwrapped) did not visit the node.
#[doc(alias = "Coordinates", alias = "Position")]
pub type Place = Option<[i32; 2]>;

/// The coordinates of each node on an unbounded plane; see
/// [`Map::unwrapped`](crate::Map::unwrapped). Any per-node values can be displayed in this layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unwrapped<P> {
    pub(super) grid: Grid,
    pub(super) coordinates: P,
    pub(super) min_corner: [i32; 2],
    pub(super) size: [usize; 2],
}

impl<P: PerNode<Place>> Unwrapped<P> {
    /// The planar coordinates of each node. They equal its grid coordinates modulo the grid's width
    /// and height.
    #[doc(alias = "coordinates", alias = "positions")]
    pub fn places(&self) -> &P {
        &self.coordinates
    }

    /// The minimum column and row of the bounding box.
    pub fn corner(&self) -> [i32; 2] {
        self.min_corner
    }

    /// The width and height of the bounding box.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The node at `[column, row]`, or `None` if that cell is empty.
    pub fn node_at(&self, coordinates: [i32; 2]) -> Option<usize> {
        let [x, y] = coordinates;
        let width = self.grid.width() as i32;
        let height = self.grid.height() as i32;
        let node = (y.rem_euclid(height) * width + x.rem_euclid(width)) as usize;
        (self.coordinates.values()[node] == Some(coordinates)).then_some(node)
    }

    /// The node in each cell of the bounding box, in row-major order. An empty cell is `None`.
    pub fn cells(&self) -> impl Iterator<Item = Option<usize>> {
        let [left, top] = self.min_corner;
        let [width, height] = self.size.map(|len| len as i32);
        (top..top + height)
            .flat_map(move |y| (left..left + width).map(move |x| self.node_at([x, y])))
    }
}
