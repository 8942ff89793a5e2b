//! Bulk search with an index: one block at a time, or one parallel batch at a time.

use super::parallel;
use super::ranked_block::{BlockVisitor, impute_and_visit};
use crate::base::{Error, Float};
use crate::data::Reader;
use crate::distance::Codebook;
use crate::search::searcher::Searcher;

/// The borrowed state of one run of a bulk search that has an index.
pub(super) struct IndexedSearch<'a, 'b, T> {
    pub codebook: &'a Codebook<'a, T>,
    pub searcher: &'a mut Searcher<'b, T>,
    /// Scratch for one query. Its length is `k`.
    pub scores: &'a mut [T],
    /// The results of one block: `k` nodes per row.
    pub node_indices: &'a mut [u32],
}

impl<T: Float> IndexedSearch<'_, '_, T> {
    /// Finds the `k` nearest nodes of every sample of `reader`, and calls `visit` with each block
    /// in order.
    pub(super) fn run(
        &mut self,
        reader: &mut Reader<'_, T>,
        thread_count: usize,
        visit: BlockVisitor<'_, T>,
    ) -> Result<(), Error> {
        let sample_count = reader.count();
        let k = self.scores.len();
        let rows_per_block = self.node_indices.len() / k;
        self.searcher.invalidate_tables(sample_count);

        let mut start = 0;
        while start < sample_count {
            let end = sample_count.min(start + rows_per_block);
            reader.read(start..end)?;
            if thread_count > 1 {
                let searched_count = parallel::search_batch(
                    self.searcher,
                    self.codebook,
                    reader,
                    start,
                    thread_count,
                    self.scores,
                    visit,
                )?;
                if searched_count > 0 {
                    start += searched_count;
                    continue;
                }
            }
            reader.prefetch_next();
            let node_indices = &mut self.node_indices[..(end - start) * k];
            self.searcher.find_block_top_k(
                self.codebook,
                reader.last_read(),
                sample_count - start,
                self.scores,
                node_indices,
            );
            impute_and_visit(self.codebook, reader, start, node_indices, k, visit);
            start = end;
        }
        Ok(())
    }
}
