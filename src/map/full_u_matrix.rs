//! [`FullUMatrix`], a lazy view of a map's U-matrix together with its edge lengths.

use core::fmt;

use super::{Map, access};
use crate::analysis::u_matrix::full;
use crate::base::Grid;

/// A U-matrix with a cell for each edge as well as each node; see [`Map::full_u_matrix`].
///
/// It has `2W - 1` by `2H - 1` cells on a plane, and one more column and row where a torus wraps.
/// Cell `(2x, 2y)` is the U-matrix value of node `(x, y)`, and a cell between two nodes is their
/// distance. A cell between four nodes of a rectangular grid is the mean of the two diagonals.
/// Cells are computed on demand.
pub struct FullUMatrix<'a, M: ?Sized> {
    pub(super) map: &'a M,
}

impl<M: Map + ?Sized> FullUMatrix<'_, M> {
    /// The grid of the map's nodes.
    #[must_use]
    pub fn grid(&self) -> Grid {
        self.map.grid()
    }

    /// The number of columns.
    #[must_use]
    pub fn width(&self) -> usize {
        full::count_columns(self.grid())
    }

    /// The number of rows.
    #[must_use]
    pub fn height(&self) -> usize {
        full::count_rows(self.grid())
    }

    /// The cell at `column` and `row`, or `None` if either is out of range.
    #[must_use]
    pub fn get(&self, column: usize, row: usize) -> Option<M::Scalar> {
        full::compute_cell(&access::borrow_codebook(self.map).erased(), column, row)
    }

    /// All cells, in row-major order.
    pub fn cells(&self) -> impl Iterator<Item = M::Scalar> {
        (0..self.height())
            .flat_map(move |row| (0..self.width()).filter_map(move |column| self.get(column, row)))
    }
}

impl<M: Map + ?Sized> fmt::Debug for FullUMatrix<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FullUMatrix")
            .field("width", &self.width())
            .field("height", &self.height())
            .finish()
    }
}
