//! The trait for containers that hold one value per node.

/// One value per node, in row-major order: `[[V; W]; H]`, a slice, or a `NodeGrid` under `std`.
pub trait PerNode<V> {
    /// The values, indexed by node.
    fn values(&self) -> &[V];
    /// The values, indexed by node.
    fn values_mut(&mut self) -> &mut [V];
    /// The width and height of the values' grid, if the container records them.
    fn sides(&self) -> Option<[usize; 2]> {
        None
    }
}

impl<V, const W: usize, const H: usize> PerNode<V> for [[V; W]; H] {
    fn values(&self) -> &[V] {
        self.as_flattened()
    }

    fn values_mut(&mut self) -> &mut [V] {
        self.as_flattened_mut()
    }

    fn sides(&self) -> Option<[usize; 2]> {
        Some([W, H])
    }
}

impl<V> PerNode<V> for [V] {
    fn values(&self) -> &[V] {
        self
    }

    fn values_mut(&mut self) -> &mut [V] {
        self
    }
}

#[cfg(feature = "std")]
impl<V> PerNode<V> for std::vec::Vec<V> {
    fn values(&self) -> &[V] {
        self
    }

    fn values_mut(&mut self) -> &mut [V] {
        self
    }
}
