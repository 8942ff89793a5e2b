//! The first phase of a batch step: finds each sample's BMU, and adds the sample to that node's row
//! of the [`NodeSums`].

use super::kahan::{add_to_row, add_to_rows};
use super::sums::{NodeSums, SumBuffers};
use crate::base::{Error, Float, Scalar};
use crate::data::{Reader, SampleWeights};
use crate::distance::{Codebook, MetricKernels, MetricRef, dispatch_erased};
use crate::kernel::slices;
use crate::memory::{Arena, Scratch};
use crate::search::{BulkSearch, RankedBlock};

/// Adds samples to a [`NodeSums`].
pub(crate) struct SampleAccumulator<'a, T> {
    sums: &'a mut [T],
    compensations: &'a mut [T],
    /// Scratch for one sample's contribution to the sums.
    term: &'a mut [T],
}

impl<'a, T: Float> SampleAccumulator<'a, T> {
    /// Returns the accumulator, and the memory of `node_sums` that it does not use.
    #[inline(always)]
    pub(crate) fn new(node_sums: &'a mut NodeSums<'_, T>) -> Result<(Self, Arena<'a>), Error> {
        let dim = node_sums.feature_count();
        let SumBuffers { sums, compensations, mut arena } = node_sums.buffers();
        Ok((Self { sums, compensations, term: arena.take(dim)? }, arena))
    }

    /// Adds each sample to its BMU's row, and its distance from the BMU to `total_distance`.
    #[inline(always)]
    pub(super) fn add_samples<K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        search: &mut BulkSearch<'_, T>,
        reader: &mut Reader<'_, T>,
        total_distance: Option<&mut f64>,
    ) -> Result<(), Error> {
        // Each case has its own closure, so that firmware with no observer links no `f64` routine.
        match total_distance {
            None => search.run(codebook, reader, &mut |block| self.add_block(codebook, block)),
            Some(total) => search.run(codebook, reader, &mut |block| {
                block.for_each_match(codebook, |_, _, distance| *total += distance.as_f64());
                self.add_block(codebook, block);
            }),
        }
    }

    /// Like [`add_samples`](Self::add_samples), with a new search in `scratch`. If there are
    /// `weights`, `total_distance` is left unchanged.
    pub(crate) fn add_chunk<K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        weights: Option<SampleWeights<'_>>,
        scratch: Scratch<'_>,
        total_distance: Option<&mut f64>,
    ) -> Result<(), Error> {
        fn search_and_add<T: Float, K: MetricRef<T>>(
            codebook: &Codebook<'_, T, K>,
            accumulator: &mut SampleAccumulator<'_, T>,
            reader: &mut Reader<'_, T>,
            weights: Option<SampleWeights<'_>>,
            mut scratch: Scratch<'_>,
            total_distance: Option<&mut f64>,
        ) -> Result<(), Error> {
            let mut search = BulkSearch::new(codebook, reader, 1, &mut scratch)?;
            let Some(weights) = weights else {
                return accumulator.add_samples(codebook, &mut search, reader, total_distance);
            };
            search.run(codebook, reader, &mut |block| {
                accumulator.add_weighted_block(codebook, block, weights)
            })
        }

        let accumulator = self;
        dispatch_erased!(
            search_and_add(
                codebook,
                accumulator: &mut SampleAccumulator<'_, T>,
                reader: &mut Reader<'_, T>,
                weights: Option<SampleWeights<'_>>,
                scratch: Scratch<'_>,
                total_distance: Option<&mut f64>,
            ) -> Result<(), Error>
        )
    }

    fn add_block<K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        block: RankedBlock<'_, T>,
    ) {
        let Self { sums, compensations, term } = self;
        let dim = codebook.feature_count();
        if !codebook.normalizes() {
            return add_to_rows(sums, compensations, dim, block.rows.values, block.node_indices);
        }
        for (row, bmu) in block.node_indices.iter().enumerate() {
            compute_term(codebook, block, row, term);
            add_to_rows(sums, compensations, dim, term, core::slice::from_ref(bmu));
        }
    }

    fn add_weighted_block<K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        block: RankedBlock<'_, T>,
        weights: SampleWeights<'_>,
    ) {
        let stride = codebook.feature_count() + 1;
        for (row, &bmu) in block.node_indices.iter().enumerate() {
            let weight = T::cast_f64(weights.relative(block.first_sample + row));
            compute_term(codebook, block, row, self.term);
            for value in self.term.iter_mut() {
                *value *= weight;
            }
            let sums = slices::row_mut(self.sums, stride, bmu as usize);
            let compensations = slices::row_mut(self.compensations, stride, bmu as usize);
            add_to_row(sums, compensations, self.term, weight);
        }
    }
}

/// Writes the contribution of sample `row` of `block` to `term`: the normalized sample, or its
/// difference from the BMU if the metric defines its own `difference`.
#[inline(always)]
fn compute_term<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    block: RankedBlock<'_, T>,
    row: usize,
    term: &mut [T],
) {
    slices::copy(term, codebook.row(block.rows.values, row));
    codebook.metric.normalize_vector(term);
    if !codebook.has_linear_update()
        && let Some(&bmu) = block.node_indices.get(row)
    {
        codebook.metric.subtract(codebook.node(bmu as usize), term);
    }
}
