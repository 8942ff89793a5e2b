//! Kahan summation of samples into per-node rows (Kahan, "Further remarks on reducing truncation
//! errors", 1965).
//!
//! Each sum has a compensation term that holds its rounding error: `sum + compensation` is the
//! better estimate. The error of an `f32` sum is then a few roundoffs, almost independent of the
//! number of terms. That avoids `f64`, which a microcontroller emulates in software.
//!
//! A row holds the sum of each feature, and then the sample count.

use core::ops::{Add, Sub};

use fearless_simd::Simd;

use crate::base::Float;
use crate::kernel::{LANES, Vec8, has_simd, simd, slices, specialize};

/// Adds `value`, and returns the new sum and the new compensation.
#[inline(always)]
fn add_compensated<L>(sum: L, compensation: L, value: L) -> (L, L)
where
    L: Copy + Add<Output = L> + Sub<Output = L>,
{
    let corrected = value + compensation;
    let new_sum = sum + corrected;
    (new_sum, corrected - (new_sum - sum))
}

/// Adds each of `samples`, which have `dim` features, to the row of the matching entry of `bmus`.
#[inline(always)]
pub(super) fn add_to_rows<T: Float>(
    sums: &mut [T],
    compensations: &mut [T],
    dim: usize,
    samples: &[T],
    bmus: &[u32],
) {
    if has_simd() {
        return add_to_rows_simd(sums, compensations, dim, samples, bmus);
    }
    for (sample_index, &bmu) in bmus.iter().enumerate() {
        let sums = slices::row_mut(sums, dim + 1, bmu as usize);
        let compensations = slices::row_mut(compensations, dim + 1, bmu as usize);
        add_to_row(sums, compensations, slices::row(samples, dim, sample_index), T::one());
    }
}

/// Adds `values` to one row's feature sums, and `weight` to its count.
#[inline(always)]
pub(super) fn add_to_row<T: Float>(
    sums: &mut [T],
    compensations: &mut [T],
    values: &[T],
    weight: T,
) {
    let Some((count, sums)) = sums.split_last_mut() else { return };
    let Some((count_compensation, compensations)) = compensations.split_last_mut() else { return };
    for ((sum, compensation), &value) in sums.iter_mut().zip(compensations).zip(values) {
        (*sum, *compensation) = add_compensated(*sum, *compensation, value);
    }
    (*count, *count_compensation) = add_compensated(*count, *count_compensation, weight);
}

fn add_to_rows_simd<T: Float>(
    sums: &mut [T],
    compensations: &mut [T],
    dim: usize,
    samples: &[T],
    bmus: &[u32],
) {
    simd!(|simd| specialize!(dim in [2, 3, 4] => {
        for (sample, &bmu) in samples.chunks_exact(dim).zip(bmus) {
            let row = bmu as usize * (dim + 1)..(bmu as usize + 1) * (dim + 1);
            add_to_row_simd(simd, &mut sums[row.clone()], &mut compensations[row], sample);
        }
    }));
}

#[inline(always)]
fn add_to_row_simd<T: Float, S: Simd>(
    simd: S,
    sums: &mut [T],
    compensations: &mut [T],
    values: &[T],
) {
    let (chunks, remainder) = values.as_chunks();
    let accumulators = sums.as_chunks_mut().0.iter_mut().zip(compensations.as_chunks_mut().0);
    for ((sum, compensation), chunk) in accumulators.zip(chunks) {
        let (new_sum, new_compensation) = add_compensated(
            Vec8::new(simd, sum),
            Vec8::new(simd, compensation),
            Vec8::new(simd, chunk),
        );
        *sum = new_sum.to_array();
        *compensation = new_compensation.to_array();
    }
    let offset = chunks.len() * LANES;
    add_to_row(&mut sums[offset..], &mut compensations[offset..], remainder, T::one());
}
