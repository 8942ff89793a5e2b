//! The coordinate systems that an index can use, and the buffers for transforming queries to them.

use super::block::{PerRow, RowMask, VectorBlock};
use super::space::{DIM_ALIGNMENT, MAX_SQUARED_NORM};
use crate::base::{Error, Float, Scalar, square};
use crate::distance::BLOCK_ROWS;
use crate::kernel::{Vec8, simd};
use crate::memory::{Arena, ItemSize, ScratchReq};

/// The two `f32` buffers of [`TransformScratch`].
pub(super) const TRANSFORM_SCRATCH: ScratchReq = ScratchReq {
    per_feature: ItemSize::bytes(2 * 4 * BLOCK_ROWS),
    ..ScratchReq::slices(2).plus_fixed(ItemSize::bytes(2 * 4 * BLOCK_ROWS * (DIM_ALIGNMENT - 1)))
};

/// The coordinate system in which a prefilter estimates distances.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IndexSpace {
    /// The original values, compared by the metric itself. It serves non-Euclidean metrics.
    Metric,
    /// The original values, which are already `f32` under the unweighted Euclidean distance.
    Identity,
    /// The output of the `Normalizer`.
    Normalized,
    /// The output of the `Normalizer`, reduced by the `PcaProjection`.
    Pca,
}

/// A block of queries in the index space.
pub(super) struct TransformedQueries<'a> {
    pub vectors: VectorBlock<'a>,
    /// An upper bound on each vector's squared norm. It is 0 if the error bound does not use it.
    pub squared_norms: &'a PerRow,
    /// The rows that cannot be represented in the index space.
    pub fallback_mask: RowMask,
}

/// Buffers for one block of transformed vectors.
pub(super) struct TransformScratch<'a> {
    /// Normalized vectors, each padded with zeros to a multiple of `DIM_ALIGNMENT`.
    pub normalized: &'a mut [f32],
    /// In [`IndexSpace::Pca`], the projections of `normalized`. Otherwise, 1 for each of its values
    /// that is present, and 0 for each missing one.
    pub derived: &'a mut [f32],
    pub squared_norms: PerRow,
}

impl<'a> TransformScratch<'a> {
    pub(super) fn new(feature_count: usize, arena: &mut Arena<'a>) -> Result<Self, Error> {
        let len = BLOCK_ROWS * feature_count.next_multiple_of(DIM_ALIGNMENT);
        Ok(Self {
            normalized: arena.take(len)?,
            derived: arena.take(len)?,
            squared_norms: [0.0; BLOCK_ROWS],
        })
    }

    /// Must be called before the first use of `normalized`, since nothing else writes its padding.
    pub(super) fn zero_padding(&mut self) {
        self.normalized.fill(0.0);
    }

    /// Copies `present`, which has `feature_count` values per row, to `self.derived`. Then zeroes
    /// the missing values of `normalized`, and recomputes `squared_norms` without them.
    pub(super) fn mask_missing_values<T: Float>(&mut self, present: &[T], feature_count: usize) {
        let stride = feature_count.next_multiple_of(DIM_ALIGNMENT);
        let vectors = &mut *self.normalized;
        let masks = &mut *self.derived;
        let squared_norms = &mut self.squared_norms;
        simd!(|simd| {
            let outputs = vectors.chunks_exact_mut(stride).zip(masks.chunks_exact_mut(stride));
            let rows = present.chunks_exact(feature_count).zip(outputs).zip(squared_norms);
            for ((present, (vector, mask)), squared_norm) in rows {
                // The padding counts as present.
                mask[stride - DIM_ALIGNMENT..].fill(1.0);
                for (flag, present) in mask.iter_mut().zip(present) {
                    *flag = present.as_f32();
                }
                let mut squares = Vec8::splat(simd, 0.0);
                for (values, flags) in vector.as_chunks_mut().0.iter_mut().zip(mask.as_chunks().0) {
                    let masked = Vec8::new(simd, values) * Vec8::new(simd, flags);
                    *values = masked.to_array();
                    squares = squares + square(masked);
                }
                // An out-of-range vector was zeroed, so only its old norm marks it as a fallback.
                if *squared_norm <= MAX_SQUARED_NORM {
                    *squared_norm = squares.sum();
                }
            }
        });
    }
}
