//! The running minimum and second minimum of the estimated distances of each query (a row of the
//! block), for a BMU search. If only the minimum is within the error bound, its node is the BMU.
//!
//! Each query has a [`Top2`] of eight lanes in memory, and lane `i` covers nodes `i` and `i + 8` of
//! every leaf visited. The lanes are reduced only when a threshold or a result is needed, so adding
//! a leaf takes no horizontal operation.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::{LEAF_SIZE, get_link_target};
use crate::base::Error;
use crate::distance::{BLOCK_ROWS, WorkItem, work_item};
use crate::kernel::{Column, LANES, Vec8, simd};
use crate::memory::{Arena, ItemSize, ScratchReq};
use crate::search::block::{PerRow, RowMask};
use crate::search::space::PruningThreshold;
use crate::search::top2::Top2;

pub(super) const BLOCK_TOP2_SCRATCH: ScratchReq =
    ScratchReq::slices(3).plus_fixed(ItemSize::bytes(3 * size_of::<Column<f32>>() * BLOCK_ROWS));

/// Each slice has one 8-lane vector per query.
pub(super) struct BlockTop2<'a> {
    minima: &'a mut [Column<f32>],
    second_minima: &'a mut [Column<f32>],
    /// The link of each of `minima`: a leaf's entry, which packs a node index and a padding flag.
    min_links: &'a mut [Column<i32>],
}

/// The output of a distance kernel for some leaves.
pub(super) struct LeafEstimates<'a> {
    /// Each item pairs a row with a leaf.
    pub items: &'a [WorkItem],
    /// The links of every leaf in the tree.
    pub leaf_links: &'a [[WorkItem; LEAF_SIZE]],
    /// Two vectors per item, which cover the 16 nodes of its leaf.
    pub estimates: &'a [Column<f32>],
}

impl<'a> BlockTop2<'a> {
    pub(super) fn new(arena: &mut Arena<'a>) -> Result<Self, Error> {
        Ok(Self {
            minima: arena.take(BLOCK_ROWS)?,
            second_minima: arena.take(BLOCK_ROWS)?,
            min_links: arena.take(BLOCK_ROWS)?,
        })
    }

    /// Merges `leaves` into the state of their rows. If `RESET`, there must be one leaf per row,
    /// and it replaces the row's state.
    pub(super) fn update<const RESET: bool>(&mut self, leaves: LeafEstimates<'_>) {
        let minima = &mut self.minima[..BLOCK_ROWS];
        let second_minima = &mut self.second_minima[..BLOCK_ROWS];
        let min_links = &mut self.min_links[..BLOCK_ROWS];
        simd!(|simd| for (&item, [first_estimates, second_estimates]) in
            leaves.items.iter().zip(leaves.estimates.as_chunks().0)
        {
            let [first_links, second_links]: &[Column<i32>; 2] =
                bytemuck::must_cast_ref(&leaves.leaf_links[work_item::target(item)]);
            let row = work_item::row(item);
            let first_keys = load_keys(simd, first_estimates);
            let second_keys = load_keys(simd, second_estimates);
            let mut top2 = Top2::of_pair(first_keys, second_keys);
            let mut links = second_keys.simd_lt(first_keys).select(
                i32x8::load_array_ref(simd, second_links),
                i32x8::load_array_ref(simd, first_links),
            );
            if !RESET {
                let previous = Top2 {
                    first: load_keys(simd, &minima[row]),
                    second: load_keys(simd, &second_minima[row]),
                };
                let is_lower = top2.first.simd_lt(previous.first);
                links = is_lower.select(links, i32x8::load_array_ref(simd, &min_links[row]));
                top2.merge(previous);
            }
            minima[row] = top2.first.bitcast::<f32x8<_>>().to_array();
            second_minima[row] = top2.second.bitcast::<f32x8<_>>().to_array();
            min_links[row] = links.to_array();
        });
    }

    /// Derives the thresholds of the first `row_count` rows from their minimum estimates so far.
    pub(super) fn write_thresholds(
        &self,
        row_count: usize,
        pruning: PruningThreshold<'_>,
        thresholds: &mut PerRow,
    ) {
        let row_groups = self.minima.as_chunks::<LANES>().0;
        simd!(|simd| for (first_row, columns) in (0..row_count).step_by(LANES).zip(row_groups) {
            let mut lane_minima = [Vec8::splat(simd, 0.0); LANES];
            for (vector, column) in lane_minima.iter_mut().zip(columns) {
                *vector = Vec8::new(simd, column);
            }
            let row_minima = Vec8::transpose_reduce(&lane_minima, Vec8::fast_min);
            Vec8(pruning.apply_x8(first_row, row_minima.0)).store(thresholds, first_row);
        });
    }

    /// Writes a node within each row's threshold to `bmus`. Returns the rows that have more than
    /// one such node.
    pub(super) fn write_bmus(&self, thresholds: &PerRow, bmus: &mut [u32]) -> RowMask {
        let states = self.minima.iter().zip(&*self.second_minima).zip(&*self.min_links);
        let rows = states.zip(thresholds);
        simd!(|simd| {
            let mut ambiguous_mask = 0;
            for (row, (bmu, (state, &threshold))) in bmus.iter_mut().zip(rows).enumerate() {
                let ((minima, second_minima), links) = state;
                let min_lanes = Vec8::new(simd, minima).le_mask(threshold);
                let second_lanes = Vec8::new(simd, second_minima).le_mask(threshold);
                let link = links[min_lanes.trailing_zeros() as usize % LANES];
                *bmu = get_link_target(link.cast_unsigned()) as u32;
                // `|` instead of `||` keeps the loop branch-free.
                let is_ambiguous = !min_lanes.is_power_of_two() | (second_lanes != 0);
                ambiguous_mask |= u32::from(is_ambiguous) << row;
            }
            ambiguous_mask
        })
    }
}

/// Non-negative `f32` values sort in the same order as their bit patterns read as `i32`.
#[inline(always)]
fn load_keys<S: Simd>(simd: S, estimates: &Column<f32>) -> i32x8<S> {
    f32x8::load_array_ref(simd, estimates).bitcast()
}
