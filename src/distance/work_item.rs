//! A packed (row, target) pair: one sample of a block, and what to score it against.

/// The number of samples that are searched together.
pub(crate) const BLOCK_ROWS: usize = 32;

/// The low bits are the row index within the block. The high bits are the target: the index of a
/// node, of a run of tiles, or of a group of bounding boxes.
pub(crate) type WorkItem = u32;

#[inline(always)]
pub(crate) fn new(row: usize, target: usize) -> WorkItem {
    (target * BLOCK_ROWS + row) as u32
}

#[inline(always)]
pub(crate) fn row(item: WorkItem) -> usize {
    item as usize % BLOCK_ROWS
}

#[inline(always)]
pub(crate) fn target(item: WorkItem) -> usize {
    item as usize / BLOCK_ROWS
}
