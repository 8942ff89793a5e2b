//! Bulk search without an index: one linear scan per sample, delivered as a block of one row.
//!
//! In each function, `scores` and `node_indices` are scratch of length `k`.

use super::ranked_block::{BlockVisitor, RankedBlock, impute_and_visit};
use crate::base::{Error, Float};
use crate::data::{Reader, Rows};
use crate::distance::{Codebook, MetricRef};
use crate::kernel::prevent_const_folding;
use crate::search::scan;

/// Finds the `k` nearest nodes of samples that may have missing values.
pub(super) fn scan_incomplete_samples<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    scores: &mut [T],
    node_indices: &mut [u32],
    visit: BlockVisitor<'_, T>,
) -> Result<(), Error> {
    for sample_index in 0..reader.count() {
        scan::find_top_k(codebook, reader.read_row(sample_index)?, scores, node_indices);
        impute_and_visit(codebook, reader, sample_index, node_indices, node_indices.len(), visit);
    }
    Ok(())
}

/// Finds the `k` nearest nodes of samples that have no missing values.
#[inline(never)]
pub(super) fn scan_complete_samples<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    scores: &mut [T],
    node_indices: &mut [u32],
    visit: BlockVisitor<'_, T>,
) -> Result<(), Error> {
    // If the compiler knew an upper bound on `k`, it would unroll the top-k loops and spill
    // registers.
    let (scores, node_indices) = prevent_const_folding((scores, node_indices));
    let mut sample_index = 0;
    reader.for_each_block(|block| {
        for sample in block.values.chunks_exact(codebook.feature_count().max(1)) {
            scan_sample(codebook, sample, scores, node_indices);
            let rows = Rows::complete(sample);
            visit(RankedBlock { first_sample: sample_index, rows, node_indices });
            sample_index += 1;
        }
    })
}

/// As function arguments, the slices are known not to alias, so `sample` can stay in registers.
#[inline(never)]
fn scan_sample<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    sample: &[T],
    scores: &mut [T],
    node_indices: &mut [u32],
) {
    scan::find_top_k(codebook, Rows::complete(sample), scores, node_indices);
}
