//! The results of a bulk search for one block of samples, as they are passed to the caller.

use crate::base::{Float, Scalar};
use crate::data::{Reader, Rows, impute_from_node};
use crate::distance::{BLOCK_ROWS, Codebook, MetricKernels, MetricRef, WorkItem, work_item};
use crate::kernel::{TARGET_HAS_SIMD, has_simd};

/// Up to [`BLOCK_ROWS`] consecutive samples, and the `k` nearest nodes of each.
#[derive(Clone, Copy)]
pub(crate) struct RankedBlock<'a, T> {
    /// The index of the first sample in the data set.
    pub first_sample: usize,
    /// The samples. Missing values have been imputed from each sample's BMU.
    pub rows: Rows<'a, T>,
    /// `k` node indices per sample, nearest first.
    pub node_indices: &'a [u32],
}

pub(crate) type BlockVisitor<'a, T> = &'a mut dyn FnMut(RankedBlock<'_, T>);

impl<T: Float> RankedBlock<'_, T> {
    /// Calls `visit(sample_index, bmu, distance)` for each sample. `k` must be 1.
    pub(crate) fn for_each_match<K: MetricRef<T>>(
        &self,
        codebook: &Codebook<'_, T, K>,
        mut visit: impl FnMut(usize, usize, T),
    ) {
        let feature_count = codebook.feature_count();
        // Targets without SIMD have no index, so their blocks have one row.
        let mut scores = [T::ZERO; if TARGET_HAS_SIMD { BLOCK_ROWS } else { 1 }];
        debug_assert!(self.node_indices.len() <= scores.len());
        if has_simd() && self.rows.present.is_none() {
            let bmus = self.node_indices.iter().enumerate();
            let items: heapless::Vec<WorkItem, BLOCK_ROWS> =
                bmus.map(|(row, &bmu)| work_item::new(row, bmu as usize)).collect();
            let operands = [self.rows.values, codebook.nodes];
            codebook.metric.score_pairs(feature_count, operands, &items, &mut scores);
        } else {
            for (row, (score, &bmu)) in scores.iter_mut().zip(self.node_indices).enumerate() {
                let sample = self.rows.row(row, feature_count);
                *score = codebook.score(sample.values, sample.present, bmu as usize);
            }
        }
        for (row, (&bmu, score)) in self.node_indices.iter().zip(scores).enumerate() {
            visit(self.first_sample + row, bmu as usize, codebook.distance(score));
        }
    }
}

/// Imputes the missing values of the rows that `reader` read last, and passes those rows to
/// `visit`. `node_indices` holds `k` nodes for each of them.
#[inline(always)]
pub(super) fn impute_and_visit<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    first_sample: usize,
    node_indices: &[u32],
    k: usize,
    visit: BlockVisitor<'_, T>,
) {
    reader.impute_missing(|row, sample, present| {
        // Indexing would link a panic path into firmware.
        debug_assert!(row * k < node_indices.len());
        let bmu = node_indices.get(row * k).map_or(0, |&bmu| bmu as usize);
        impute_from_node(codebook, sample, present, bmu);
    });
    visit(RankedBlock { first_sample, rows: reader.last_read(), node_indices });
}
