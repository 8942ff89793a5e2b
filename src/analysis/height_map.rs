//! A scalar field over the nodes, such as a U-matrix, and the strict total order that it induces.

use core::cmp::Ordering;

use crate::base::{Error, Float, Scalar};

/// A finite height for each node.
#[derive(Clone, Copy)]
pub(super) struct HeightMap<'a, V> {
    values: &'a [V],
    is_negated: bool,
}

impl<'a, V: Float> HeightMap<'a, V> {
    pub(super) fn new(values: &'a [V]) -> Result<Self, Error> {
        Error::require_each(values, V::is_finite, "heights", "finite")?;
        Ok(Self { values, is_negated: false })
    }

    /// The height map of `-values`, whose local minima are the local maxima of `values`.
    pub(super) fn negated(self) -> Self {
        Self { is_negated: true, ..self }
    }

    #[inline]
    pub(super) fn height(self, node: u32) -> f64 {
        let value = self.values[node as usize].as_f64();
        let height = if self.is_negated { -value } else { value };
        // Adding zero turns -0 into +0. `total_cmp` would otherwise distinguish them.
        height + 0.0
    }

    /// Orders nodes by height, and then by index.
    #[inline]
    pub(super) fn compare(self, a: u32, b: u32) -> Ordering {
        self.height(a).total_cmp(&self.height(b)).then(a.cmp(&b))
    }
}
