//! The matrix products of training, on a minibatch that has one sample per SIMD lane.
//!
//! Every sum has a fixed order, and no multiply-add is fused, so the results are bit-identical on
//! every target.

use crate::kernel::{LANES, Vec8, simd};

/// The number of samples in a minibatch.
pub(super) const BATCH_SIZE: usize = 64;

/// The values of one variable, such as a feature, for every sample of a minibatch.
pub(super) type BatchColumn = [f32; BATCH_SIZE];

/// The layout of a matrix whose element `(i, j)` is at index `i * row + j * column`.
#[derive(Clone, Copy)]
pub(super) struct MatrixStrides {
    row: usize,
    column: usize,
}

impl MatrixStrides {
    /// A row-major matrix with `column_count` columns.
    pub(super) fn row_major(column_count: usize) -> Self {
        Self { row: column_count, column: 1 }
    }

    pub(super) fn transposed(self) -> Self {
        Self { row: self.column, column: self.row }
    }
}

/// Multiplies every sample by `matrix`: `out[i] = Σ matrix(i, j) * batch[j]`, summed over `j`.
pub(super) fn matmul(
    out: &mut [BatchColumn],
    matrix: &[f32],
    strides: MatrixStrides,
    batch: &[BatchColumn],
) {
    /// This many columns of `batch` stay in the L1 cache while every row of `matrix` visits them.
    const BLOCK_LEN: usize = 64;

    simd!(|simd| {
        for (block_index, block) in batch.chunks(BLOCK_LEN).enumerate() {
            for (i, out) in out.iter_mut().enumerate() {
                let mut sums = [Vec8::splat(simd, 0.0); BATCH_SIZE / LANES];
                if block_index > 0 {
                    for (sum, partial_sums) in sums.iter_mut().zip(out.as_chunks().0) {
                        *sum = Vec8::new(simd, partial_sums);
                    }
                }
                for (j, column) in (block_index * BLOCK_LEN..).zip(block) {
                    let factor = Vec8::splat(simd, matrix[i * strides.row + j * strides.column]);
                    for (sum, values) in sums.iter_mut().zip(column.as_chunks().0) {
                        *sum = *sum + factor * Vec8::new(simd, values);
                    }
                }
                for (chunk_index, sum) in sums.into_iter().enumerate() {
                    sum.store(out, chunk_index * LANES);
                }
            }
        }
    });
}

/// Sums the outer products of the samples: element `(i, j)` of the row-major `out` becomes the dot
/// product of `left[i]` and `right[j]`.
pub(super) fn matmul_transposed(out: &mut [f32], left: &[BatchColumn], right: &[BatchColumn]) {
    simd!(|simd| {
        for (block_index, block) in right.chunks(LANES).enumerate() {
            for (out, left) in out.chunks_exact_mut(right.len()).zip(left) {
                let mut sums = [Vec8::splat(simd, 0.0); LANES];
                for (index, sum) in sums.iter_mut().enumerate() {
                    let Some(right) = block.get(index) else { break };
                    *sum = Vec8::load(simd, left, 0) * Vec8::load(simd, right, 0);
                    for offset in (LANES..BATCH_SIZE).step_by(LANES) {
                        let product =
                            Vec8::load(simd, left, offset) * Vec8::load(simd, right, offset);
                        *sum = *sum + product;
                    }
                }
                let totals = Vec8::transpose_reduce(
                    &sums,
                    #[inline(always)]
                    |a, b| a + b,
                );
                let out = &mut out[block_index * LANES..];
                if block.len() == LANES {
                    totals.store(out, 0);
                } else {
                    out.copy_from_slice(&totals.to_array()[..block.len()]);
                }
            }
        }
    });
}

/// The sum over the samples, by pairwise summation, which vectorizes.
pub(super) fn sum_column(column: &BatchColumn) -> f32 {
    let mut sums = *column;
    let mut len = BATCH_SIZE;
    while len > 1 {
        len /= 2;
        for index in 0..len {
            sums[index] += sums[index + len];
        }
    }
    sums[0]
}

/// The dot product, summed in index order.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
