//! Types that describe a block of up to `BLOCK_ROWS` queries, with one query per row.

use crate::distance::BLOCK_ROWS;

/// One value for each row of a block.
pub(crate) type PerRow<V = f32> = [V; BLOCK_ROWS];

/// A set of rows, in which bit `i` stands for row `i`.
pub(crate) type RowMask = u32;

pub(crate) const ALL_ROWS: RowMask = RowMask::MAX;

/// The set of rows `0..row_count`.
#[inline(always)]
pub(crate) fn mask_first_rows(row_count: usize) -> RowMask {
    debug_assert!((1..=BLOCK_ROWS).contains(&row_count));
    ALL_ROWS >> (BLOCK_ROWS - row_count)
}

/// A block of vectors in the index space, in row-major order.
#[derive(Clone, Copy)]
pub(crate) struct VectorBlock<'a> {
    pub values: &'a [f32],
    /// The offset from one row to the next, padding included.
    pub stride: usize,
    pub row_count: usize,
    /// If any value is missing: 1 for each present value and 0 for each missing one, in the layout
    /// of `values`. A missing value is stored as 0.
    pub present: Option<&'a [f32]>,
}

impl<'a> VectorBlock<'a> {
    /// The first `dim` values of `row`.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize, dim: usize) -> &'a [f32] {
        &self.values[row * self.stride..][..dim]
    }
}

/// How much of a block a search stage handled.
#[derive(Clone, Copy)]
pub(crate) struct BlockOutcome {
    /// The number of leading rows that were processed. The caller must submit the rest again.
    pub row_count: usize,
    /// The processed rows that have no result yet, and must fall back to a linear scan.
    pub fallback_mask: RowMask,
}
