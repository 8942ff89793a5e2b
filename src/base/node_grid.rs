//! A heap-allocated value per node, together with its grid.

use core::fmt::{self, Display};
use core::ops::{Deref, DerefMut};
use std::vec::Vec;

use super::{Grid, PerNode};

/// One value per node of a runtime-sized map. It is a slice indexed by node, and prints as a table.
///
/// ```
/// use somkit::prelude::*;
///
/// let mut som = DynSom::<f64>::new(Grid::new(2, 2, Topology::Rect)?, 1)?;
/// som.set_weights(&[0.0, 3.0, 6.0, 30.0])?;
///
/// let heights = som.u_matrix();
/// assert_eq!(heights[3], 27.0);
/// assert_eq!(format!("{heights:.1}"), "13.0 11.0\n11.0 27.0\n");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeGrid<V> {
    grid: Grid,
    values: Vec<V>,
}

impl<V> NodeGrid<V> {
    /// Evaluates `value(node)` at each node of `grid`.
    pub fn from_fn(grid: Grid, value: impl FnMut(usize) -> V) -> Self {
        Self { grid, values: (0..grid.nodes()).map(value).collect() }
    }

    /// The grid of the values.
    #[must_use]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The rows, starting at `y = 0`.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[V]> {
        self.values.chunks_exact(self.grid.width())
    }
}

impl<V> Deref for NodeGrid<V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        &self.values
    }
}

impl<V> DerefMut for NodeGrid<V> {
    fn deref_mut(&mut self) -> &mut [V] {
        &mut self.values
    }
}

impl<V> From<NodeGrid<V>> for Vec<V> {
    fn from(grid: NodeGrid<V>) -> Self {
        grid.values
    }
}

impl<V> PerNode<V> for NodeGrid<V> {
    fn values(&self) -> &[V] {
        self
    }

    fn values_mut(&mut self) -> &mut [V] {
        self
    }

    fn sides(&self) -> Option<[usize; 2]> {
        Some([self.grid.width(), self.grid.height()])
    }
}

/// See [`Grid::display`].
impl<V: Display> Display for NodeGrid<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.grid.display(self).fmt(f)
    }
}
