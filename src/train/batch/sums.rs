//! Storage for the per-node sums that pass from the first phase of a batch step to the second.

use super::fir::CHUNK_LEN;
use crate::base::{Error, Float, Scalar};
use crate::distance::{Codebook, MetricRef};
use crate::kernel::simd;
use crate::memory::{Arena, ItemSize, ScratchReq};
use crate::train::subslice::subslice_mut;

/// The sums, their Kahan compensations, and a copy of one sample.
pub(crate) const NODE_SUMS_SCRATCH: ScratchReq = ScratchReq {
    per_weight: ItemSize::scalars(2),
    per_node: ItemSize::scalars(2),
    per_feature: ItemSize::scalars(1),
    ..ScratchReq::slices(3).plus_fixed(ItemSize::scalars(CHUNK_LEN))
};

/// For each node, the sum and the count of the samples whose BMU it is.
pub(crate) struct NodeSums<'a, T> {
    /// A row for each node: the sum of each feature, and then the count. If the metric defines its
    /// own `difference`, the terms are the samples' differences from the node.
    ///
    /// The rows are followed by [`CHUNK_LEN`] values of padding, which the convolution reads.
    pub(super) table: &'a mut [T],
    /// Begins with the Kahan compensations. Once they are applied, the convolution reuses it.
    pub(super) arena: Arena<'a>,
    /// The length of a row of `table`.
    stride: usize,
}

/// The memory of a [`NodeSums`] during accumulation.
pub(crate) struct SumBuffers<'a, T> {
    /// The table, without its padding.
    pub sums: &'a mut [T],
    /// The Kahan compensation of each sum.
    pub compensations: &'a mut [T],
    /// The remaining memory.
    pub arena: Arena<'a>,
}

impl<'a, T: Float> NodeSums<'a, T> {
    /// Allocates the table. Its contents are arbitrary until [`clear`](Self::clear) is called.
    #[inline(always)]
    pub(crate) fn new<K: MetricRef<T>>(
        shape: &Codebook<'_, T, K>,
        mut arena: Arena<'a>,
    ) -> Result<Self, Error> {
        let stride = shape.feature_count() + 1;
        Ok(Self { table: arena.take(shape.len() * stride + CHUNK_LEN)?, arena, stride })
    }

    #[inline(always)]
    pub(super) fn feature_count(&self) -> usize {
        self.stride - 1
    }

    #[inline(always)]
    pub(crate) fn buffers(&mut self) -> SumBuffers<'_, T> {
        let len = self.table.len().saturating_sub(CHUNK_LEN);
        let mut arena = self.arena.reborrow();
        let sums = subslice_mut(self.table, ..len);
        let compensations = arena.take(len).unwrap_or_default();
        debug_assert_eq!(compensations.len(), len, "`arena` is smaller than `NODE_SUMS_SCRATCH`");
        SumBuffers { sums, compensations, arena }
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.table.fill(T::ZERO);
        self.buffers().compensations.fill(T::ZERO);
    }

    /// The number of samples added, or their total weight.
    pub(super) fn sample_count(&mut self) -> f64 {
        let stride = self.stride;
        let SumBuffers { sums, compensations, .. } = self.buffers();
        let counts = sums.iter().zip(&*compensations).skip(stride - 1).step_by(stride);
        counts.map(|(count, compensation)| count.as_f64() + compensation.as_f64()).sum()
    }

    /// Adds each compensation to its sum. All of `arena` is then available.
    #[inline(always)]
    pub(super) fn apply_compensation(&mut self) {
        let SumBuffers { sums, compensations, .. } = self.buffers();
        simd!(|_simd| for (sum, compensation) in sums.iter_mut().zip(compensations) {
            *sum += *compensation;
        });
    }
}
