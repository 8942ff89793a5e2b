//! Replaces `parallel.rs` without the `rayon` feature, where the thread count is always 1.

use super::ranked_block::BlockVisitor;
use crate::base::{Error, Float};
use crate::data::Reader;
use crate::distance::Codebook;
use crate::search::searcher::Searcher;

/// Searches for no samples, so that the caller searches serially.
pub(super) fn search_batch<T: Float>(
    _searcher: &mut Searcher<'_, T>,
    _codebook: &Codebook<'_, T>,
    _reader: &mut Reader<'_, T>,
    _first_sample: usize,
    _thread_count: usize,
    _scores: &mut [T],
    _visit: BlockVisitor<'_, T>,
) -> Result<usize, Error> {
    Ok(0)
}
