//! The scratch size of an algorithm, as a linear function of the map's dimensions.
//!
//! Stable Rust has no arithmetic on const generics, but a const-sized workspace can express each
//! term of such a function as a nested array.

use super::ALIGNMENT;
use crate::base::Grid;

/// The dimensions of a map that determine its scratch size.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only a heap is sized at run time"))]
pub struct MapSize {
    pub(crate) grid: Grid,
    pub(crate) feature_count: usize,
    /// The size of one scalar, in bytes.
    pub(crate) scalar_bytes: usize,
}

/// A size of `bytes + scalars * size_of::<T>()`, where `T` is the map's scalar type.
#[derive(Clone, Copy)]
pub(crate) struct ItemSize {
    pub bytes: usize,
    pub scalars: usize,
}

impl ItemSize {
    pub(crate) const fn bytes(bytes: usize) -> Self {
        Self { bytes, scalars: 0 }
    }

    pub(crate) const fn scalars(scalars: usize) -> Self {
        Self { bytes: 0, scalars }
    }

    pub(crate) const fn plus(self, other: Self) -> Self {
        Self { bytes: self.bytes + other.bytes, scalars: self.scalars + other.scalars }
    }

    pub(crate) const fn times(self, count: usize) -> Self {
        Self { bytes: self.bytes * count, scalars: self.scalars * count }
    }
}

/// The coefficients of a scratch size: the memory for each weight, node and so on, of a map.
#[derive(Clone, Copy)]
pub(crate) struct ScratchReq {
    pub per_weight: ItemSize,
    pub per_node: ItemSize,
    /// For each weight of one grid row, of which there are `width * feature_count`.
    pub per_row_weight: ItemSize,
    pub per_feature: ItemSize,
    /// For each grid column.
    pub per_column: ItemSize,
    /// For each grid row.
    pub per_row: ItemSize,
    pub fixed: ItemSize,
}

impl ScratchReq {
    /// Only the alignment padding of `count` slices.
    pub(crate) const fn slices(count: usize) -> Self {
        let zero = ItemSize::bytes(0);
        Self {
            per_weight: zero,
            per_node: zero,
            per_row_weight: zero,
            per_feature: zero,
            per_column: zero,
            per_row: zero,
            fixed: ItemSize::bytes(count * ALIGNMENT),
        }
    }

    pub(crate) const fn plus(self, other: Self) -> Self {
        Self {
            per_weight: self.per_weight.plus(other.per_weight),
            per_node: self.per_node.plus(other.per_node),
            per_row_weight: self.per_row_weight.plus(other.per_row_weight),
            per_feature: self.per_feature.plus(other.per_feature),
            per_column: self.per_column.plus(other.per_column),
            per_row: self.per_row.plus(other.per_row),
            fixed: self.fixed.plus(other.fixed),
        }
    }

    pub(crate) const fn plus_fixed(mut self, fixed: ItemSize) -> Self {
        self.fixed = self.fixed.plus(fixed);
        self
    }

    /// The total for a map. It saturates, so that an excessive size fails to allocate.
    #[cfg(feature = "std")]
    pub(crate) fn bytes(
        &self,
        MapSize { grid, feature_count: features, scalar_bytes: scalar }: MapSize,
    ) -> usize {
        let terms = [
            (self.per_weight, grid.nodes().saturating_mul(features)),
            (self.per_node, grid.nodes()),
            (self.per_row_weight, grid.width().saturating_mul(features)),
            (self.per_feature, features),
            (self.per_column, grid.width()),
            (self.per_row, grid.height()),
            (self.fixed, 1),
        ];
        let term_bytes = |(size, count): (ItemSize, usize)| {
            count.saturating_mul(size.bytes + size.scalars * scalar)
        };
        terms.into_iter().map(term_bytes).fold(0, usize::saturating_add)
    }
}
