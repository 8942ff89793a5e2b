//! The vectorized inner loop of the convolution: a finite impulse response (FIR) filter with
//! strided taps. It takes one multiplication and one addition per tap and output value.

use core::ops::Range;

use crate::base::Float;
use crate::kernel::{TARGET_HAS_SIMD, wide_simd};

/// The number of output values that are accumulated in registers at once. No result depends on it.
pub(super) const CHUNK_LEN: usize = if TARGET_HAS_SIMD { 32 } else { 1 };

/// Computes `out[i] += weights[tap * weight_stride] * input[start + tap * input_stride + i]` for
/// each tap in order.
pub(super) struct StridedFir<'a, T> {
    pub input: &'a [T],
    /// The indices of `input` that hold data. A tap is skipped for an output chunk if it would read
    /// none of them. Otherwise the whole chunk is added, so the values within [`CHUNK_LEN`] of this
    /// range must be readable, and contribute to the output.
    pub data_range: Range<isize>,
    pub start: isize,
    pub input_stride: usize,
    pub weights: &'a [T],
    pub weight_stride: usize,
}

impl<T: Float> StridedFir<'_, T> {
    /// Adds the filter's output to `out`, whose length is a multiple of [`CHUNK_LEN`].
    pub(super) fn add_to(&self, out: &mut [T]) {
        let Self { input, start, weights, weight_stride, .. } = *self;
        let stride = self.input_stride as isize;
        let data_range = self.data_range.clone();
        wide_simd!(|_simd| {
            let tap_count = weights.len().div_ceil(weight_stride.max(1)) as isize;
            // The taps that overlap `data_range`. Both bounds decrease as `chunk_start` increases.
            let mut first_tap = tap_count;
            let mut end_tap = tap_count;
            let mut chunk_start = start;
            for chunk in out.as_chunks_mut::<CHUNK_LEN>().0 {
                while first_tap > 0
                    && chunk_start + (first_tap - 1) * stride + CHUNK_LEN as isize
                        > data_range.start
                {
                    first_tap -= 1;
                }
                while end_tap > 0 && chunk_start + (end_tap - 1) * stride >= data_range.end {
                    end_tap -= 1;
                }

                let mut sums = *chunk;
                for tap in first_tap..end_tap {
                    let offset = (chunk_start + tap * stride) as usize;
                    let values = input.get(offset..).and_then(<[T]>::first_chunk);
                    let weight = weights.get(tap as usize * weight_stride);
                    if let (Some(values), Some(&weight)) = (values, weight) {
                        add_scaled_chunk(&mut sums, weight, values);
                    }
                }
                *chunk = sums;
                chunk_start += CHUNK_LEN as isize;
            }
        });
    }
}

#[inline(always)]
fn add_scaled_chunk<T: Float>(sums: &mut [T; CHUNK_LEN], weight: T, values: &[T; CHUNK_LEN]) {
    for lane in 0..CHUNK_LEN {
        sums[lane] += weight * values[lane];
    }
}
