//! Bulk search on several threads that share one index.
//!
//! A batch of samples is split into chunks, which threads claim from an atomic counter. Workers
//! only search. The calling thread searches too, and delivers all results in sample order, so no
//! result depends on the thread count.

use core::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::vec::Vec;

use super::ranked_block::{BlockVisitor, RankedBlock};
use crate::base::{Error, Float};
use crate::data::{Reader, Rows, check_values};
use crate::distance::{BLOCK_ROWS, Codebook};
use crate::kernel::prefetch;
use crate::memory::{Arena, MapSize, ScratchReq, zeroed_vec};
use crate::search::context::{PREFILTER_SCRATCH, SEARCH_CONTEXT_SCRATCH, SearchContext};
use crate::search::index_tables::IndexTables;
use crate::search::searcher::Searcher;
use crate::search::stats::SearchStats;

/// The maximum number of node indices, or of copied sample values, that a batch buffers.
const MAX_BATCH_VALUES: usize = 1 << 22;
/// The maximum number of rows in a batch. The strategy can change only between batches.
const MAX_BATCH_ROWS: usize = 1 << 16;
/// Waking the threads takes about as long as a search with this many rows times codebook weights.
const MIN_PARALLEL_OPERATIONS: usize = 1 << 22;
/// The approximate number of sample values in a chunk.
const CHUNK_VALUES: usize = 8192;

/// Searches for a batch of samples from `first_sample` on, and calls `visit` with each block.
/// `reader` must have just read the first block. `scores` is scratch, and its length is `k`.
///
/// Returns the number of samples searched, or 0 if the next block should be searched serially.
pub(super) fn search_batch<T: Float>(
    searcher: &mut Searcher<'_, T>,
    codebook: &Codebook<'_, T>,
    reader: &mut Reader<'_, T>,
    first_sample: usize,
    thread_count: usize,
    scores: &mut [T],
    visit: BlockVisitor<'_, T>,
) -> Result<usize, Error> {
    let remaining_rows = reader.count() - first_sample;
    let operation_count = remaining_rows.saturating_mul(codebook.nodes.len());
    if operation_count < MIN_PARALLEL_OPERATIONS || reader.may_have_missing() {
        return Ok(0);
    }
    // A strategy is measured on a few rows before a whole batch is committed to it.
    let is_unmeasured = searcher.prepare_tables(codebook, reader.last_read(), remaining_rows);
    if is_unmeasured {
        return Ok(0);
    }

    let k = scores.len();
    let feature_count = codebook.feature_count();
    let buffered_per_row = if reader.as_contiguous().is_some() { k } else { k.max(feature_count) };
    let max_buffered_rows = (MAX_BATCH_VALUES / buffered_per_row).max(BLOCK_ROWS);
    let row_count = remaining_rows.min(MAX_BATCH_ROWS).min(max_buffered_rows);
    let mut copied_samples = Vec::new();
    let samples = match reader.as_contiguous() {
        Some(values) => &values[first_sample * feature_count..][..row_count * feature_count],
        None => {
            let end = first_sample + row_count;
            for start in (first_sample..end).step_by(BLOCK_ROWS) {
                let block = reader.read(start..end.min(start + BLOCK_ROWS))?;
                copied_samples.extend_from_slice(block.values);
            }
            &copied_samples
        }
    };

    let rows_per_chunk = (CHUNK_VALUES / feature_count).max(1).next_multiple_of(BLOCK_ROWS);
    let chunk_count = row_count.div_ceil(rows_per_chunk);
    let batch = ParallelBatch {
        codebook,
        tables: &searcher.tables,
        samples,
        first_sample,
        k,
        rows_per_chunk,
        next_chunk: AtomicUsize::new(0),
        results: (0..chunk_count).map(|_| OnceLock::new()).collect(),
    };
    let worker_stats = Mutex::new(SearchStats::default());
    let mut drained_count = 0;
    rayon::in_place_scope(|scope| {
        for _ in 1..thread_count.min(chunk_count) {
            scope.spawn(|_| {
                // A worker that cannot allocate its scratch leaves the chunks to the other threads.
                if let Ok(stats) = batch.run_worker()
                    && let Ok(mut total) = worker_stats.lock()
                {
                    total.merge(stats);
                }
            });
        }
        while batch.search_next_chunk(&mut searcher.context, scores) {
            batch.drain_completed(&mut drained_count, visit)?;
        }
        Ok::<(), Error>(())
    })?;
    batch.drain_completed(&mut drained_count, visit)?;
    searcher.context.stats.merge(worker_stats.into_inner().unwrap_or_default());
    searcher.flush_stats(remaining_rows - row_count);
    Ok(row_count)
}

/// The state that the threads share while they search for one batch.
struct ParallelBatch<'a, T> {
    codebook: &'a Codebook<'a, T>,
    tables: &'a IndexTables<'a, T>,
    samples: &'a [T],
    /// The index of the batch's first sample in the data set.
    first_sample: usize,
    k: usize,
    rows_per_chunk: usize,
    /// The first chunk that no thread has claimed.
    next_chunk: AtomicUsize,
    /// For each completed chunk, its node indices or the error for its first invalid value.
    results: Vec<OnceLock<Result<Vec<u32>, Error>>>,
}

impl<T: Float> ParallelBatch<'_, T> {
    fn chunk_samples(&self, chunk: usize) -> &[T] {
        let chunk_len = self.rows_per_chunk * self.codebook.feature_count();
        let start = chunk * chunk_len;
        &self.samples[start..self.samples.len().min(start + chunk_len)]
    }

    /// The index in the data set of the first sample in `block` of `chunk`.
    fn block_start(&self, chunk: usize, block: usize) -> usize {
        self.first_sample + chunk * self.rows_per_chunk + block * BLOCK_ROWS
    }

    /// Allocates a search context, and searches chunks until none is left.
    fn run_worker(&self) -> Result<SearchStats, Error> {
        let grid = self.codebook.grid;
        let feature_count = self.codebook.feature_count();
        let map_size = MapSize { grid, feature_count, scalar_bytes: size_of::<T>() };
        // The smaller prefilter's share is a surplus, which enlarges the candidate list.
        let req = PREFILTER_SCRATCH.into_iter().fold(SEARCH_CONTEXT_SCRATCH, ScratchReq::plus);
        let mut bytes = zeroed_vec(req.bytes(map_size))?;
        let mut context =
            SearchContext::new(grid.nodes(), feature_count, &mut Arena::new(&mut bytes))?;
        let mut scores = zeroed_vec(self.k)?;
        while self.search_next_chunk(&mut context, &mut scores) {}
        Ok(context.stats)
    }

    /// Claims one chunk, validates it and searches it. Returns `false` if no chunk was left.
    fn search_next_chunk(&self, context: &mut SearchContext<'_, T>, scores: &mut [T]) -> bool {
        let chunk = self.next_chunk.fetch_add(1, Ordering::Relaxed);
        let Some(result) = self.results.get(chunk) else { return false };
        let samples = self.chunk_samples(chunk);
        let feature_count = self.codebook.feature_count();
        let block_len = BLOCK_ROWS * feature_count;
        result.get_or_init(|| {
            let mut node_indices = std::vec![0; samples.len() / feature_count * self.k];
            let outputs = node_indices.chunks_mut(BLOCK_ROWS * self.k);
            for (block, (values, output)) in samples.chunks(block_len).zip(outputs).enumerate() {
                let first_sample = self.block_start(chunk, block);
                check_values(values, feature_count, self.codebook.limit())
                    .map_err(|error| error.map_sample_index(|row| first_sample + row))?;
                if let Some(later_blocks) = samples.get((block + 1) * block_len..) {
                    prefetch(later_blocks);
                }
                let rows = Rows::complete(values);
                context.find_top_k(self.tables, self.codebook, rows, scores, output);
            }
            Ok(node_indices)
        });
        true
    }

    /// Visits the chunks from `*drained_count` up to the first incomplete one, and counts them.
    fn drain_completed(
        &self,
        drained_count: &mut usize,
        visit: BlockVisitor<'_, T>,
    ) -> Result<(), Error> {
        let block_len = BLOCK_ROWS * self.codebook.feature_count();
        while let Some(result) = self.results.get(*drained_count).and_then(OnceLock::get) {
            let chunk = *drained_count;
            let node_indices = result.as_ref().map_err(|error| *error)?;
            let inputs = self.chunk_samples(chunk).chunks(block_len);
            let outputs = node_indices.chunks(BLOCK_ROWS * self.k);
            for (block, (values, output)) in inputs.zip(outputs).enumerate() {
                let first_sample = self.block_start(chunk, block);
                let rows = Rows::complete(values);
                visit(RankedBlock { first_sample, rows, node_indices: output });
            }
            *drained_count += 1;
        }
        Ok(())
    }
}
