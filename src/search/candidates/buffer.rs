//! Storage for the candidates of a block, in compressed sparse row (CSR) layout.
//!
//! A candidate has two parts: a `WorkItem` (a packed row and node index) and an estimate. To fill
//! the buffer, call `clear`, then `append` candidates in row order, then call `finish`.

use core::ops::{Range, RangeInclusive};

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use crate::base::{Error, Float, Scalar};
use crate::distance::{BLOCK_ROWS, WorkItem, work_item};
use crate::kernel::{LANES, set_bits, simd};
use crate::memory::Arena;
use crate::search::block::{PerRow, RowMask};

/// SIMD loads and stores may access this many slots past the last candidate.
pub(super) const PADDING_LEN: usize = 4 * LANES;

/// Estimates are clamped to this, so that they stay finite when their low bits are set.
pub(crate) const MAX_ESTIMATE: f32 = 1e36;

/// Rounds and clamps `score` to a valid estimate. That preserves order, but can create ties.
#[inline(always)]
pub(crate) fn score_to_estimate<T: Float>(score: T) -> f32 {
    let estimate = score.as_f32();
    if estimate > MAX_ESTIMATE {
        MAX_ESTIMATE
    } else if estimate > 0.0 {
        estimate
    } else {
        0.0
    }
}

pub(crate) struct CandidateBuffer<'a> {
    pub(super) items: &'a mut [WorkItem],
    /// The estimate of each item. It is never negative or NaN.
    pub(super) estimates: &'a mut [f32],
    /// The end offset of each row. Until [`Self::finish`], it may be 0 for an empty row.
    row_ends: PerRow<u32>,
    row_count: usize,
    len: usize,
}

impl<'a> CandidateBuffer<'a> {
    /// `slot_count` includes [`PADDING_LEN`].
    #[inline]
    pub(super) fn new(slot_count: usize, arena: &mut Arena<'a>) -> Result<Self, Error> {
        Ok(Self {
            items: arena.take(slot_count)?,
            estimates: arena.take(slot_count)?,
            row_ends: [0; BLOCK_ROWS],
            row_count: 0,
            len: 0,
        })
    }

    pub(crate) fn capacity(&self) -> usize {
        self.items.len() - PADDING_LEN
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
        self.row_ends = [0; BLOCK_ROWS];
    }

    /// Calls `fill` with an appender, whose local copy of the length can stay in a register.
    #[inline(always)]
    pub(crate) fn append<R>(&mut self, fill: impl FnOnce(&mut CandidateAppender<'_>) -> R) -> R {
        let items = &mut *self.items;
        let estimates = &mut self.estimates[..items.len()];
        let mut appender =
            CandidateAppender { items, estimates, row_ends: &mut self.row_ends, len: self.len };
        let result = fill(&mut appender);
        self.len = appender.len;
        result
    }

    /// Sets the offsets of the empty rows, and discards the rows from `row_count` on.
    pub(crate) fn finish(&mut self, row_count: usize) {
        let mut max_end = 0;
        for end in &mut self.row_ends[..row_count] {
            max_end = max_end.max(*end);
            *end = max_end;
        }
        self.row_count = row_count;
        self.len = max_end as usize;
    }

    #[inline(always)]
    pub(super) fn row_range(&self, row: usize) -> Range<usize> {
        get_row_range(&self.row_ends, row)
    }

    /// The candidates of `row`, and their estimates.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> (&[WorkItem], &[f32]) {
        (&self.items[self.row_range(row)], &self.estimates[self.row_range(row)])
    }

    /// The rows that have at least `min_count` candidates.
    #[inline(always)]
    pub(crate) fn mask_rows_with_at_least(&self, min_count: usize) -> RowMask {
        let mut mask = 0;
        let mut start = 0;
        for (row, &end) in self.row_ends[..self.row_count].iter().enumerate() {
            mask |= u32::from(end - start >= min_count as u32) << row;
            start = end;
        }
        mask
    }

    /// Keeps only the candidates whose row is in `row_mask`, and whose estimate is in
    /// `estimate_range(row)`.
    pub(crate) fn retain(
        &mut self,
        row_mask: RowMask,
        estimate_range: impl Fn(usize) -> RangeInclusive<f32>,
    ) {
        let old_row_ends = core::mem::replace(&mut self.row_ends, [0; BLOCK_ROWS]);
        let row_count = self.row_count;
        let Self { items, estimates, row_ends, .. } = self;
        simd!(|simd| {
            let lane_indices = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
            let mut len = 0;
            for row in set_bits(row_mask).take_while(|&row| row < row_count) {
                let range = get_row_range(&old_row_ends, row);
                let (min, max) = estimate_range(row).into_inner();
                for offset in range.clone().step_by(LANES) {
                    let values = f32x8::from_slice(simd, &estimates[offset..offset + LANES]);
                    let is_in_row = lane_indices.simd_lt((range.end - offset) as i32);
                    let is_kept = values.simd_ge(min) & values.simd_le(max) & is_in_row;
                    for lane in set_bits(is_kept.to_bitmask() as u32) {
                        items[len] = items[offset + lane];
                        estimates[len] = estimates[offset + lane];
                        len += 1;
                    }
                }
                row_ends[row] = len as u32;
            }
        });
        self.finish(row_count);
    }
}

#[inline(always)]
fn get_row_range(row_ends: &PerRow<u32>, row: usize) -> Range<usize> {
    let start = if row == 0 { 0 } else { row_ends[row - 1] };
    start as usize..row_ends[row] as usize
}

/// Appends to a [`CandidateBuffer`]. Rows must be appended in ascending order.
pub(crate) struct CandidateAppender<'a> {
    items: &'a mut [WorkItem],
    estimates: &'a mut [f32],
    row_ends: &'a mut PerRow<u32>,
    len: usize,
}

impl CandidateAppender<'_> {
    /// Whether `len` exceeds the buffer's capacity. If it does not, at least `PADDING_LEN` slots
    /// are free, which is enough for the 16 nodes of a leaf or tile.
    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.len + PADDING_LEN > self.items.len()
    }

    /// Whether `count` more candidates fit in the buffer's capacity.
    #[inline(always)]
    pub(crate) fn can_append(&self, count: usize) -> bool {
        self.len + count + PADDING_LEN <= self.items.len()
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: WorkItem, estimate: f32) {
        self.items[self.len] = item;
        self.estimates[self.len] = estimate;
        self.len += 1;
        self.row_ends[work_item::row(item)] = self.len as u32;
    }

    /// Appends to `row` the lanes that are set in `mask`.
    #[inline(always)]
    pub(crate) fn push_masked<S: Simd>(
        &mut self,
        row: usize,
        items: i32x8<S>,
        estimates: f32x8<S>,
        mask: mask32x8<S>,
    ) {
        let slots = self.len..self.len + LANES;
        items.compress(mask).store_slice(bytemuck::cast_slice_mut(&mut self.items[slots.clone()]));
        estimates.compress(mask).store_slice(&mut self.estimates[slots]);
        self.len += mask.to_bitmask().count_ones() as usize;
        // The modulo removes a bounds check.
        self.row_ends[row % BLOCK_ROWS] = self.len as u32;
    }
}
