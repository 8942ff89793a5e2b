//! The quantized scan for maps of up to 256 nodes, with one query in each SIMD lane.
//!
//! It computes the keys of a tile of 16 queries for every node, and selects each lane's top `k`
//! directly. That needs no seed nodes and no horizontal reduction, and only ambiguous nodes become
//! candidates. The low bits of each key are replaced by its node's index.

use fearless_simd::{f32x8, i32x8, i32x16, prelude::*};

use super::codebook::QuantizedCodebook;
use super::kernels::{dot_pairs, keys_to_estimates, load_column, quantize_x16};
use super::scratch::{CACHED_KEY_COLUMNS, QuantizedScratch};
use super::{TILE_SIZE, TileColumn};
use crate::distance::work_item;
use crate::kernel::{LANES, Vec8, inlined, register_lanes, set_bits, simd, wide_simd};
use crate::search::block::{RowMask, VectorBlock, mask_first_rows};
use crate::search::candidates::{AmbiguousRange, CandidateAppender, CandidateBuffer, TopKRows};
use crate::search::sorting_network::{self, EMPTY_KEY, RUN_LEN};
use crate::search::space::{DIM_ALIGNMENT, PruningThreshold};
use crate::search::top2::Top2;

/// With more nodes or a larger `k`, sorting every key costs more than prefiltering by a threshold.
const MAX_NODES: usize = CACHED_KEY_COLUMNS;
const MAX_K: usize = 2 * RUN_LEN;

/// The bits of a key that hold its node's index.
const NODE_MASK: i32 = MAX_NODES as i32 - 1;

/// Whether this scan can, and should, find the top `k` of `row_count` queries.
pub(crate) fn is_supported(codebook: &QuantizedCodebook<'_>, row_count: usize, k: usize) -> bool {
    codebook.node_count <= MAX_NODES && k <= MAX_K && row_count >= LANES && codebook.has_all_nodes()
}

/// Fills `top_k` in order of estimate, and appends the ambiguous nodes to `candidates`. Returns the
/// rows whose norms are too large to quantize, or whose ambiguous nodes may not fit.
pub(crate) fn rank_by_estimates(
    codebook: &QuantizedCodebook<'_>,
    queries: VectorBlock<'_>,
    pruning: PruningThreshold<'_>,
    scratch: &mut QuantizedScratch<'_>,
    top_k: &mut TopKRows<'_>,
    candidates: &mut CandidateBuffer<'_>,
) -> RowMask {
    let mut fallback_mask = 0;
    for tile_start in (0..queries.row_count).step_by(TILE_SIZE) {
        let codes = bytemuck::cast_slice_mut(scratch.query_codes);
        let half_norms = scan_query_tile(codebook, queries, tile_start, codes, scratch.keys);
        let keys = &scratch.keys[..codebook.node_count];
        let top_k = &mut *top_k;
        let candidates = &mut *candidates;
        fallback_mask |= simd!(|simd| candidates.append(
            #[inline(always)]
            |appender| {
                let mut fallback_mask = 0;
                let tile_end = queries.row_count.min(tile_start + TILE_SIZE);
                for first_row in (tile_start..tile_end).step_by(LANES) {
                    let tile_half = first_row % TILE_SIZE / LANES;
                    let squared_norms = Vec8::load(simd, pruning.squared_norms, first_row);
                    let in_range_lanes = squared_norms.le_mask(codebook.max_squared_norm);
                    let used_lanes = mask_first_rows(LANES.min(queries.row_count - first_row));
                    let half_norms = i32x8::load_array(simd, half_norms.as_chunks().0[tile_half]);
                    let group = RowGroup { codebook, keys, tile_half, first_row, half_norms };
                    let overflow_lanes =
                        group.rank_nodes(used_lanes & in_range_lanes, pruning, top_k, appender);
                    fallback_mask |= (used_lanes & !in_range_lanes | overflow_lanes) << first_row;
                }
                fallback_mask
            }
        ));
    }
    fallback_mask
}

/// Quantizes the 16 queries from `first_row` on into `codes`, and fills one column of `keys` per
/// node. Returns each query's `|code|² / 2`.
fn scan_query_tile(
    codebook: &QuantizedCodebook<'_>,
    queries: VectorBlock<'_>,
    first_row: usize,
    codes: &mut [TileColumn],
    keys: &mut [TileColumn],
) -> TileColumn {
    wide_simd!(|simd| {
        // Quantize and transpose 8 rows by 16 features at a time.
        for tile_half in 0..2 {
            let rows = &queries.values[(first_row + tile_half * LANES) * queries.stride..];
            let chunks = &mut codes.as_chunks_mut::<LANES>().0[..queries.stride / DIM_ALIGNMENT];
            for (chunk, columns) in chunks.iter_mut().enumerate() {
                let mut row_codes = [Vec8::splat(simd, 0.0_f32); LANES];
                for (row, code) in row_codes.iter_mut().enumerate() {
                    let offset = row * queries.stride + chunk * DIM_ALIGNMENT;
                    let values = &rows[offset..][..DIM_ALIGNMENT];
                    *code = Vec8(quantize_x16(simd, values, codebook.scale).bitcast());
                }
                for (column, pairs) in columns.iter_mut().zip(Vec8::transpose(row_codes)) {
                    column.as_chunks_mut().0[tile_half] = pairs.0.bitcast::<i32x8<_>>().to_array();
                }
            }
        }
        let codes = &codes[..codebook.pair_count];
        let mut squared_norms = i32x16::splat(simd, 0);
        for column in codes {
            squared_norms += dot_pairs(load_column(simd, column), load_column(simd, column));
        }
        // Use the largest groups of nodes whose accumulators fit in the registers.
        if register_lanes(simd) >= TILE_SIZE {
            compute_node_keys::<8, _>(simd, codebook, codes, keys);
        } else {
            compute_node_keys::<4, _>(simd, codebook, codes, keys);
        }
        (squared_norms >> 1).to_array()
    })
}

/// Fills one column of `keys` per node. Groups of `N` nodes share each load of `query_codes`.
#[inline(always)]
fn compute_node_keys<const N: usize, S: Simd>(
    simd: S,
    codebook: &QuantizedCodebook<'_>,
    query_codes: &[TileColumn],
    keys: &mut [TileColumn],
) {
    let groups = keys[..codebook.node_count.next_multiple_of(N)].as_chunks_mut::<N>().0;
    let mut node_index = i32x16::splat(simd, 0);
    for (group, group_keys) in groups.iter_mut().enumerate() {
        let tile = group * N / TILE_SIZE;
        let group_in_tile = group % (TILE_SIZE / N);
        let half_norms = &codebook.half_norms[tile].as_chunks::<N>().0[group_in_tile];
        let mut sums = [i32x16::splat(simd, 0); N];
        for (sum, &half_norm) in sums.iter_mut().zip(half_norms) {
            *sum = i32x16::splat(simd, half_norm);
        }
        let node_codes = &codebook.codes[tile * codebook.pair_count..];
        for (query_pairs, node_pairs) in query_codes.iter().zip(node_codes) {
            for (sum, &pair) in sums.iter_mut().zip(&node_pairs.as_chunks::<N>().0[group_in_tile]) {
                *sum += dot_pairs(load_column(simd, query_pairs), i32x16::splat(simd, pair));
            }
        }
        for (column, sum) in group_keys.iter_mut().zip(sums) {
            *column = ((sum & !NODE_MASK) | node_index).to_array();
            node_index += 1;
        }
    }
}

/// Eight consecutive rows, which are one half of a tile of queries.
#[derive(Clone, Copy)]
struct RowGroup<'a, S: Simd> {
    codebook: &'a QuantizedCodebook<'a>,
    /// One column per node, for the whole tile.
    keys: &'a [TileColumn],
    /// Which half of each column belongs to these rows: 0 or 1.
    tile_half: usize,
    first_row: usize,
    half_norms: i32x8<S>,
}

impl<S: Simd> RowGroup<'_, S> {
    #[inline(always)]
    fn load_keys(&self, column: &TileColumn) -> i32x8<S> {
        i32x8::load_array_ref(self.half_norms.token(), &column.as_chunks().0[self.tile_half % 2])
    }

    /// Writes the top `k` of the rows in `lane_mask`, and appends their ambiguous nodes. Returns
    /// the lanes for which `appender` had no capacity.
    #[inline(always)]
    fn rank_nodes(
        &self,
        lane_mask: u32,
        pruning: PruningThreshold<'_>,
        top_k: &mut TopKRows<'_>,
        appender: &mut CandidateAppender<'_>,
    ) -> u32 {
        let simd = self.half_norms.token();
        let k = top_k.k;
        let empty = i32x8::splat(simd, EMPTY_KEY);
        let top2_keys;
        let mut sort_buffer;
        let sorted_keys: &[i32x8<S>] = if k == 1 {
            top2_keys = self.find_top2_keys();
            &top2_keys
        } else {
            sort_buffer = [empty; MAX_K + 1];
            sorting_network::select_lowest(
                self.keys.len(),
                k,
                &mut sort_buffer,
                #[inline(always)]
                |first_node| {
                    let mut node_keys = [empty; LANES];
                    for (offset, keys) in node_keys.iter_mut().enumerate() {
                        if let Some(column) = self.keys.get(first_node + offset) {
                            *keys = self.load_keys(column);
                        }
                    }
                    node_keys
                },
            )
        };
        self.write_node_indices(sorted_keys, lane_mask, top_k);

        let PruningThreshold { error_bound, squared_norms } = pruning;
        let squared_norms = f32x8::from_slice(simd, &squared_norms[self.first_row..][..LANES]);
        let absolute_errors = error_bound.absolute_error_x8(squared_norms);
        let key_unit = self.codebook.key_unit();
        let get_threshold = inlined(
            #[inline(always)]
            |keys: i32x8<S>| {
                let estimates = keys_to_estimates(keys | NODE_MASK, self.half_norms, key_unit);
                let thresholds = error_bound.upper_bound_x8(estimates, absolute_errors);
                let half_distances = self.codebook.threshold_to_half_distance(Vec8(thresholds));
                (half_distances.0.to_int::<i32x8<S>>() - self.half_norms) | NODE_MASK
            },
        );
        let range = AmbiguousRange::from_sorted_keys(sorted_keys, get_threshold);
        let ambiguous_lanes = range.lane_mask & lane_mask;
        if ambiguous_lanes == 0 {
            return 0;
        }
        self.append_ambiguous_nodes(&range, ambiguous_lanes, top_k, appender)
    }

    #[inline(always)]
    fn find_top2_keys(&self) -> [i32x8<S>; 2] {
        let mut top2 = Top2::empty(self.half_norms.token());
        for column in self.keys {
            top2.insert(self.load_keys(column));
        }
        [top2.first, top2.second]
    }

    /// Writes the nodes of the first `k` of `sorted_keys`, for at least the rows in `lane_mask`.
    #[inline(always)]
    fn write_node_indices(
        &self,
        sorted_keys: &[i32x8<S>],
        lane_mask: u32,
        top_k: &mut TopKRows<'_>,
    ) {
        let k = top_k.k;
        if k == 1
            && let Some(bmus) = top_k.node_indices.get_mut(self.first_row..self.first_row + LANES)
        {
            (sorted_keys[0] & NODE_MASK).store_slice(bytemuck::cast_slice_mut(bmus));
            return;
        }
        for lane in set_bits(lane_mask) {
            let output = top_k.unresolved_mut(self.first_row + lane, k);
            for (node, keys) in output.iter_mut().zip(sorted_keys) {
                *node = (keys.as_array()[lane % LANES] & NODE_MASK).cast_unsigned();
            }
        }
    }

    /// Appends the nodes whose keys are in `range`, for the rows in `lane_mask`. Returns the lanes
    /// for which `appender` had no capacity.
    #[inline(always)]
    fn append_ambiguous_nodes(
        &self,
        range: &AmbiguousRange<S>,
        lane_mask: u32,
        top_k: &mut TopKRows<'_>,
        appender: &mut CandidateAppender<'_>,
    ) -> u32 {
        const WORD_BITS: usize = u32::BITS as usize;
        // In each lane, a bit set of that row's ambiguous nodes.
        let mut words = [i32x8::splat(self.half_norms.token(), 0); MAX_NODES / WORD_BITS];
        for (word, columns) in words.iter_mut().zip(self.keys.chunks(WORD_BITS)) {
            for column in columns.iter().rev() {
                let keys = self.load_keys(column);
                let is_ambiguous = keys.simd_ge(range.min_key) & keys.simd_le(range.max_key);
                // Shift left and set the low bit, without a branch: a true comparison is -1.
                *word = *word + *word - is_ambiguous.to_vector();
            }
        }
        for lane in set_bits(lane_mask) {
            if !appender.can_append(self.keys.len()) {
                return lane_mask >> lane << lane;
            }
            let row = self.first_row + lane;
            top_k.resolved_counts[row] = range.resolved_count[lane] as u8;
            let word_count = self.keys.len().div_ceil(WORD_BITS);
            for (word_index, word) in words[..word_count].iter().enumerate() {
                for bit in set_bits(word[lane].cast_unsigned()) {
                    appender.push(work_item::new(row, word_index * WORD_BITS + bit), 0.0);
                }
            }
        }
        0
    }
}
