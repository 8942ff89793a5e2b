//! One thread's buffers for the quantized scans.

use super::{TILE_SIZE, TileColumn};
use crate::distance::BLOCK_ROWS;
use crate::kernel::Column;
use crate::memory::{ItemSize, ScratchReq};
use crate::search::space::DIM_ALIGNMENT;

/// The key buffer holds every node's key for at least this many rows.
const MIN_ROWS: usize = 8;
/// It also has a column per node, up to this many, which is 16 KiB: half of a small L1 cache.
pub(super) const CACHED_KEY_COLUMNS: usize = 256;

const PARTIAL_SUM_COLUMNS: usize = BLOCK_ROWS * size_of::<Column<i32>>() / size_of::<TileColumn>();

/// An upper bound on [`QuantizedScratch::count_columns`].
pub(crate) const QUANTIZED_SCAN_SCRATCH: ScratchReq = ScratchReq {
    per_node: ItemSize::bytes(size_of::<TileColumn>()),
    per_feature: ItemSize::bytes(2 * BLOCK_ROWS),
    ..ScratchReq::slices(1).plus_fixed(ItemSize::bytes(
        size_of::<TileColumn>() * (TILE_SIZE + PARTIAL_SUM_COLUMNS)
            + 2 * BLOCK_ROWS * DIM_ALIGNMENT,
    ))
};

/// The size of `query_codes`, in columns.
#[inline(always)]
fn count_code_columns(feature_count: usize) -> usize {
    BLOCK_ROWS * feature_count.next_multiple_of(DIM_ALIGNMENT) / 2 / TILE_SIZE
}

pub(crate) struct QuantizedScratch<'a> {
    /// The codes of a block of queries, with two features per element.
    pub(super) query_codes: &'a mut [i32],
    pub(super) keys: &'a mut [TileColumn],
    /// For each row, eight partial sums of its code's squared norm.
    pub(super) partial_sums: &'a mut [Column<i32>],
}

impl<'a> QuantizedScratch<'a> {
    /// The minimum length of the `memory` of [`Self::new`].
    pub(crate) fn count_columns(node_count: usize, feature_count: usize) -> usize {
        let tile_count = node_count.div_ceil(TILE_SIZE);
        let key_columns = CACHED_KEY_COLUMNS.min(TILE_SIZE * tile_count).max(MIN_ROWS * tile_count);
        PARTIAL_SUM_COLUMNS + count_code_columns(feature_count) + key_columns
    }

    /// Splits `memory` into the buffers. Any surplus goes to `keys`.
    #[inline(always)]
    pub(crate) fn new(feature_count: usize, memory: &'a mut [TileColumn]) -> Self {
        let (partial_sums, memory) = memory.split_at_mut(PARTIAL_SUM_COLUMNS);
        let (query_codes, keys) = memory.split_at_mut(count_code_columns(feature_count));
        Self {
            query_codes: query_codes.as_flattened_mut(),
            keys,
            partial_sums: bytemuck::must_cast_slice_mut(partial_sums),
        }
    }

    /// The maximum number of rows in one block scan of `node_count` nodes.
    pub(crate) fn row_capacity(&self, node_count: usize) -> usize {
        let tile_count = node_count.div_ceil(TILE_SIZE);
        (self.keys.len() / tile_count / MIN_ROWS * MIN_ROWS).min(BLOCK_ROWS)
    }
}
