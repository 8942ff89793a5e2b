//! The options of a grid: its cell shape, whether it wraps around, and which cells are adjacent.

/// The shape of a map's cells, and whether the grid wraps around.
///
/// A map of height 1 is a line, or a ring on a torus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Topology {
    /// Square cells on a plane.
    #[default]
    Rect,
    /// Hexagons on a plane. Odd rows are shifted half a cell to the right.
    Hex,
    /// Square cells on a torus: opposite edges wrap around.
    RectTorus,
    /// Hexagons on a torus. The height must be even, or 1.
    HexTorus,
}

impl Topology {
    /// Whether the cells are hexagons.
    #[inline]
    #[must_use]
    pub const fn is_hexagonal(self) -> bool {
        matches!(self, Self::Hex | Self::HexTorus)
    }

    /// Whether opposite edges wrap around.
    #[inline]
    #[must_use]
    pub const fn is_toroidal(self) -> bool {
        matches!(self, Self::RectTorus | Self::HexTorus)
    }

    /// The distance between rows, in cells.
    #[must_use]
    pub const fn row_spacing(self) -> f64 {
        const HALF_SQRT_3: f64 = 0.866_025_403_784_438_6;
        if self.is_hexagonal() { HALF_SQRT_3 } else { 1.0 }
    }

    /// The center of the cell at column `x` and row `y` of an unbounded plane.
    #[must_use]
    pub const fn position(self, x: isize, y: isize) -> [f64; 2] {
        let shift = if self.is_hexagonal() && y & 1 == 1 { 0.5 } else { 0.0 };
        [x as f64 + shift, y as f64 * self.row_spacing()]
    }
}

/// Which square cells count as neighbors. Hexagons always have six.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Adjacency {
    /// Cells that share an edge or a corner.
    #[default]
    Eight,
    /// Cells that share an edge.
    Four,
}
