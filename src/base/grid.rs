//! The lattice of a map: node indices, positions, and the crate's one definition of neighbors.

use core::fmt::{self, Display};

#[cfg(feature = "std")]
use nalgebra::DMatrix;

use super::table::write_table;
use super::{Adjacency, Error, ParameterValue, PerNode, Topology};

/// The offset from a cell to an adjacent cell, as `[dx, dy]`.
pub(crate) type NeighborOffset = [isize; 2];

/// The four offsets that point right or down, then their opposites in the same order.
pub(crate) const NEIGHBOR_OFFSETS: [NeighborOffset; 8] =
    [[1, 0], [0, 1], [1, 1], [-1, 1], [-1, 0], [0, -1], [-1, -1], [1, -1]];

/// On a shorter axis, wrapping around would yield the cell itself or a duplicate neighbor.
const MIN_WRAP_LEN: usize = 3;

/// The lattice of a map. Node indices are row-major: `node = y * width + x`.
///
/// ```
/// use somkit::{Grid, Topology};
///
/// let grid = Grid::new(4, 3, Topology::Hex)?;
/// assert_eq!(grid.coordinates(5), (1, 1));
/// assert_eq!(grid.neighbors(5).count(), 6);
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grid {
    width: usize,
    height: usize,
    topology: Topology,
    adjacency: Adjacency,
}

impl Grid {
    /// A 1x1 grid, for the header of a serialized object that has no map.
    pub(crate) const SINGLE_NODE: Self = match Self::new(1, 1, Topology::Rect) {
        Ok(grid) => grid,
        Err(_) => unreachable!(),
    };

    /// The maximum node count of a map.
    pub const MAX_NODES: usize = 1 << 24;

    /// A grid of `width` columns and `height` rows.
    ///
    /// # Errors
    ///
    /// If it has no nodes or more than [`MAX_NODES`](Self::MAX_NODES), or is a hexagonal torus
    /// of odd height above 1.
    #[inline]
    pub const fn new(width: usize, height: usize, topology: Topology) -> Result<Self, Error> {
        if !matches!(width.checked_mul(height), Some(1..=Self::MAX_NODES)) {
            return Err(Error::Parameter {
                name: "width * height",
                value: ParameterValue::shape(width, height),
                must_be: "from 1 to 2^24",
            });
        }
        if matches!(topology, Topology::HexTorus) && height > 1 && height % 2 == 1 {
            return Err(Error::Parameter {
                name: "height",
                value: ParameterValue::integer(height),
                must_be: "even on a hexagonal torus",
            });
        }
        Ok(Self { width, height, topology, adjacency: Adjacency::Eight })
    }

    /// Returns this grid with the given `adjacency`.
    #[must_use]
    pub const fn with_adjacency(self, adjacency: Adjacency) -> Self {
        Self { adjacency, ..self }
    }

    /// Checks that `other`, the grid of the argument `name`, has the same dimensions and topology.
    pub(crate) fn require_same_lattice(self, name: &'static str, other: Self) -> Result<(), Error> {
        let must_be = "on a grid of the same width, height and topology";
        let is_same = self.with_adjacency(other.adjacency) == other;
        Error::require(is_same, name, ParameterValue::shape(other.width, other.height), must_be)
    }

    /// Replaces the dimensions without validating them.
    #[inline(always)]
    pub(crate) const fn with_dimensions(self, width: usize, height: usize) -> Self {
        Self { width, height, ..self }
    }

    /// The number of columns.
    #[inline]
    #[must_use]
    pub const fn width(self) -> usize {
        self.width
    }

    /// The number of rows.
    #[inline]
    #[must_use]
    pub const fn height(self) -> usize {
        self.height
    }

    /// The number of nodes.
    #[inline]
    #[must_use]
    pub const fn nodes(self) -> usize {
        self.width * self.height
    }

    /// The shape of the cells, and whether the grid wraps around.
    #[inline]
    #[must_use]
    pub const fn topology(self) -> Topology {
        self.topology
    }

    /// Which square cells count as neighbors.
    #[inline]
    #[must_use]
    pub const fn adjacency(self) -> Adjacency {
        self.adjacency
    }

    /// The column and row of `node`.
    #[inline]
    #[must_use]
    pub const fn coordinates(self, node: usize) -> (usize, usize) {
        // Both fit 32 bits, whose division is much faster. The width is never 0, but the
        // explicit check keeps the division-by-zero panic out of firmware.
        let node = node as u32;
        let width = self.width as u32;
        let width = if width == 0 { 1 } else { width };
        ((node % width) as usize, (node / width) as usize)
    }

    /// The center of `node`, where cells that share an edge are 1 apart.
    #[must_use]
    pub const fn position(self, node: usize) -> [f64; 2] {
        let (x, y) = self.coordinates(node);
        self.topology.position(x as isize, y as isize)
    }

    /// The nodes adjacent to `node`: each once, and never itself, even on a small torus.
    ///
    /// # Panics
    ///
    /// If `node` is not less than [`nodes`](Self::nodes).
    pub fn neighbors(self, node: usize) -> impl Iterator<Item = usize> {
        assert!(node < self.nodes(), "`node` must be less than the grid's node count");
        self.neighbors_with_offsets(node).map(|(_, neighbor)| neighbor)
    }

    /// Whether `a` and `b` are nodes of the grid, and neighbors.
    #[must_use]
    pub fn are_adjacent(self, a: usize, b: usize) -> bool {
        a < self.nodes() && self.neighbors(a).any(|neighbor| neighbor == b)
    }

    /// The offset and the node index of each neighbor of `node`.
    #[inline]
    pub(crate) fn neighbors_with_offsets(
        self,
        node: usize,
    ) -> impl Iterator<Item = (NeighborOffset, usize)> {
        let (x, y) = self.coordinates(node);
        NEIGHBOR_OFFSETS
            .iter()
            .filter_map(move |&offset| Some((offset, self.neighbor_at(x, y, offset)?)))
    }

    /// The index of the neighbor at `offset` from the cell `(x, y)`, if there is one.
    #[inline(always)]
    pub(crate) fn neighbor_at(self, x: usize, y: usize, offset: NeighborOffset) -> Option<usize> {
        let row = self.neighbor_row(y, offset).filter(|_| self.is_neighbor_offset(y, offset))?;
        Some(row * self.width + self.neighbor_column(x, offset)?)
    }

    /// Whether `[dx, dy]` leads from a cell in row `y` to an adjacent cell, on an unbounded grid.
    #[inline(always)]
    pub(crate) fn is_neighbor_offset(self, y: usize, [dx, dy]: NeighborOffset) -> bool {
        let is_diagonal = dx != 0 && dy != 0;
        if !is_diagonal {
            return true;
        }
        // A hexagon's diagonal neighbors are on the right in odd rows, and the left in even rows.
        self.has_diagonals() && (!self.topology.is_hexagonal() || (dx > 0) == (y % 2 == 1))
    }

    /// Whether any diagonal offset leads to a neighbor.
    #[inline(always)]
    pub(crate) fn has_diagonals(self) -> bool {
        self.topology.is_hexagonal() || self.adjacency == Adjacency::Eight
    }

    /// The row at `dy` from row `y`, if there is one.
    #[inline]
    pub(crate) fn neighbor_row(self, y: usize, [_, dy]: NeighborOffset) -> Option<usize> {
        self.offset_coordinate(y, dy, self.height, MIN_WRAP_LEN)
    }

    /// The column at `dx` from column `x`, if there is one.
    #[inline]
    pub(crate) fn neighbor_column(self, x: usize, [dx, dy]: NeighborOffset) -> Option<usize> {
        // The two hexagons below a cell differ even when there are only two columns.
        let min_wrap_len = if self.topology.is_hexagonal() && dy != 0 { 2 } else { MIN_WRAP_LEN };
        self.offset_coordinate(x, dx, self.width, min_wrap_len)
    }

    /// `coordinate + delta` on an axis of `axis_len` cells, for a `delta` of -1, 0 or 1. It wraps
    /// around on a torus if `axis_len` is at least `min_wrap_len`.
    #[inline]
    fn offset_coordinate(
        self,
        coordinate: usize,
        delta: isize,
        axis_len: usize,
        min_wrap_len: usize,
    ) -> Option<usize> {
        let target = coordinate.wrapping_add_signed(delta);
        if target < axis_len {
            Some(target)
        } else if self.topology.is_toroidal() && axis_len >= min_wrap_len {
            Some(if delta < 0 { axis_len - 1 } else { 0 })
        } else {
            None
        }
    }

    /// Checks that the argument `name` has one value per node of this grid, and returns the values.
    #[inline]
    pub(crate) fn check_per_node<'a, V>(
        self,
        name: &'static str,
        values: &'a (impl PerNode<V> + ?Sized),
    ) -> Result<&'a [V], Error> {
        Error::require_length(name, self.nodes(), values.values().len())?;
        if let Some([width, height]) = values.sides() {
            let is_same = width == self.width() && height == self.height();
            let shape = ParameterValue::shape(width, height);
            Error::require(is_same, name, shape, "on a grid of the map's width and height")?;
        }
        Ok(values.values())
    }

    /// Formats per-node values as a table, without allocating. Columns are aligned, a precision
    /// applies to each value, and odd hexagonal rows are indented.
    ///
    /// ```
    /// use somkit::prelude::*;
    ///
    /// fn report<M: Map>(map: &M) -> String {
    ///     format!("{:.1}", map.grid().display(&map.u_matrix()))
    /// }
    /// assert_eq!(report(&Som::<f32, 2, 2, 1>::new(Topology::Rect)), "0.0 0.0\n0.0 0.0\n");
    /// ```
    pub fn display<'a, V: Display + 'a>(
        self,
        values: &'a (impl PerNode<V> + ?Sized),
    ) -> impl Display + 'a {
        let values = values.values();
        fmt::from_fn(move |f| write_table(f, values, self.width, self.topology.is_hexagonal()))
    }

    /// A copy of per-node values, such as a U-matrix, as a matrix indexed by `(y, x)`.
    ///
    /// # Errors
    ///
    /// If there is not one value per node.
    #[cfg(feature = "std")]
    pub fn as_matrix<V: nalgebra::Scalar>(
        self,
        values: &(impl PerNode<V> + ?Sized),
    ) -> Result<DMatrix<V>, Error> {
        let values = self.check_per_node("values", values)?;
        // A view would need a row stride, and nalgebra 0.35 writes out of bounds in products of
        // strided views.
        Ok(DMatrix::from_row_slice(self.height(), self.width(), values))
    }
}
