//! The eight-lane SIMD implementation of [`Lanes`], with its transposes and horizontal reductions.

use core::ops::{Add, Div, Mul, Range, Sub};

use bytemuck::cast;
use fearless_simd::prelude::*;

use super::shuffle::Shuffle;
use super::{LANES, inlined};
use crate::base::{Float, Lanes, Scalar};

/// Eight `T`s, on the instruction set `S`.
#[derive(Clone, Copy)]
pub(crate) struct Vec8<T: Float, S: Simd>(pub T::Simd8<S>);

macro_rules! impl_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Float, S: Simd> $operator<T> for Vec8<T, S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.$method(self.constant(other))
            }
        }

        impl<T: Float, S: Simd> $operator for Vec8<T, S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
impl_operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Float, S: Simd> Lanes<T> for Vec8<T, S> {
    #[inline(always)]
    fn constant(self, value: T) -> Self {
        Self::splat(self.0.token(), value)
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_lt(bound.0).select(then.0, otherwise.0))
    }
}

impl<T: Float, S: Simd> Vec8<T, S> {
    #[inline(always)]
    pub(crate) fn splat(simd: S, value: T) -> Self {
        Self(SimdBase::splat(simd, cast(value)))
    }

    #[inline(always)]
    pub(crate) fn new(simd: S, values: &[T; LANES]) -> Self {
        Self(SimdBase::load_array_ref(simd, values))
    }

    /// Loads the eight values that start at `offset`.
    #[inline(always)]
    pub(crate) fn load(simd: S, values: &[T], offset: usize) -> Self {
        Self::new(simd, &values[offset..offset + LANES].as_chunks().0[0])
    }

    /// Overwrites the eight values that start at `offset`.
    #[inline(always)]
    pub(crate) fn store(self, values: &mut [T], offset: usize) {
        values[offset..offset + LANES].copy_from_slice(&self.to_array());
    }

    #[inline(always)]
    pub(crate) fn to_array(self) -> [T; LANES] {
        self.0.to_array()
    }

    /// The sum of the lanes, in an unspecified order.
    #[inline(always)]
    pub(crate) fn sum(self) -> T {
        cast(self.0.reduce_sum())
    }

    /// `first, first + 1, ...`
    #[inline(always)]
    pub(crate) fn iota(simd: S, first: usize) -> Self {
        let n = T::from_index;
        let offsets = [n(0), n(1), n(2), n(3), n(4), n(5), n(6), n(7)];
        Self::new(simd, &offsets) + Self::splat(simd, n(first))
    }

    #[inline(always)]
    fn shuffle(self, other: Self, shuffle: Shuffle) -> Self {
        let simd = self.0.token();
        #[cfg(target_arch = "x86_64")]
        if T::IS_F32
            && let Some(avx2) = simd.level().as_avx2()
        {
            let lanes = shuffle.apply_avx2(avx2, cast(self.to_array()), cast(other.to_array()));
            return Self::new(simd, &cast(lanes));
        }
        let mut lanes = [T::zero(); LANES];
        for (lane, source) in lanes.iter_mut().zip(shuffle.source_lanes()) {
            *lane = cast(if source < LANES { self.0[source] } else { other.0[source - LANES] });
        }
        Self::new(simd, &lanes)
    }

    /// Interleaves single lanes, within each four-lane half.
    #[inline(always)]
    fn unpack_lanes(self, other: Self) -> [Self; 2] {
        [self.shuffle(other, Shuffle::UnpackLow), self.shuffle(other, Shuffle::UnpackHigh)]
    }

    /// Interleaves pairs of lanes, within each four-lane half.
    #[inline(always)]
    fn unpack_pairs(self, other: Self) -> [Self; 2] {
        [
            self.shuffle(other, Shuffle::UnpackLowPairs),
            self.shuffle(other, Shuffle::UnpackHighPairs),
        ]
    }

    /// Returns `[self.low, other.high]` and `[self.high, other.low]`, in four-lane halves.
    #[inline(always)]
    pub(crate) fn cross_halves(self, other: Self) -> [Self; 2] {
        [self.blend_halves(other), Self(self.0.slide::<4>(other.0))]
    }

    /// The low half of `self`, followed by the high half of `high`.
    #[inline(always)]
    fn blend_halves(self, high: Self) -> Self {
        Self::iota(self.0.token(), 0).if_below(self.constant(T::from_index(4)), self, high)
    }

    /// Reduces each half of up to four vectors. Lane `i` of the result is the reduction of the low
    /// half of `vectors[i]`, and lane `i + 4` is that of its high half.
    #[inline(always)]
    pub(crate) fn transpose_reduce_halves(
        vectors: &[Self],
        combine: impl Fn(Self, Self) -> Self,
    ) -> Self {
        let len = vectors.len();
        let [a, b] = vectors[0].unpack_lanes(vectors[1 % len]);
        let [c, d] = vectors[2 % len].unpack_lanes(vectors[3 % len]);
        let [even, odd] = combine(a, b).unpack_pairs(combine(c, d));
        combine(even, odd)
    }

    /// Reduces eight vectors horizontally. Lane `i` of the result is the reduction of `vectors[i]`.
    #[inline(always)]
    pub(crate) fn transpose_reduce(
        vectors: &[Self; LANES],
        combine: impl Fn(Self, Self) -> Self + Copy,
    ) -> Self {
        let [outer, inner] = Self::transpose_reduce_halves(&vectors[..4], combine)
            .cross_halves(Self::transpose_reduce_halves(&vectors[4..], combine));
        combine(outer, inner)
    }

    /// Transposes the 4x4 matrix in each half of `rows`.
    #[inline(always)]
    fn transpose_halves(rows: [Self; 4]) -> [Self; 4] {
        let [a, b] = rows[0].unpack_lanes(rows[1]);
        let [c, d] = rows[2].unpack_lanes(rows[3]);
        let [first, second] = a.unpack_pairs(c);
        let [third, fourth] = b.unpack_pairs(d);
        [first, second, third, fourth]
    }

    /// Loads the first eight rows of the row-major `values`, with a row in each lane. Element `i`
    /// of the result is column `i`, for `i` below `dim`, which must be less than eight.
    #[inline(always)]
    pub(crate) fn load_columns(simd: S, values: &[T], dim: usize) -> [Self; LANES] {
        const HALF: usize = LANES / 2;
        let values = &values[..LANES * dim];
        // Transposes four values of each row. They start at `low_start` from the first value of row
        // 0 for the low half, and at `high_start` for the high half.
        let load_four_columns = inlined(
            #[inline(always)]
            |low_start: usize, high_start: usize| {
                let mut rows = [Self::splat(simd, T::zero()); HALF];
                for (index, row) in rows.iter_mut().enumerate() {
                    // The compiler would split loads of half a vector into single values.
                    let low = Self::load(simd, values, low_start + index * dim);
                    let high = Self::load(simd, values, high_start + index * dim - HALF);
                    *row = low.blend_halves(high);
                }
                Self::transpose_halves(rows)
            },
        );
        let mut columns = [Self::splat(simd, T::zero()); LANES];
        if dim == 1 {
            columns[0] = Self::load(simd, values, 0);
        } else if dim < HALF {
            // To stay in bounds, the loads of the high half end with their row.
            let excess = HALF - dim;
            let loaded = load_four_columns(0, HALF * dim - excess);
            for column in 0..dim {
                columns[column] = loaded[column].blend_halves(loaded[column + excess]);
            }
        } else {
            // The first four columns and the last four may overlap.
            let last_start = dim - HALF;
            columns[..HALF].copy_from_slice(&load_four_columns(0, HALF * dim));
            if last_start > 0 {
                let loaded = load_four_columns(last_start, HALF * dim + last_start);
                columns[last_start..dim].copy_from_slice(&loaded);
            }
        }
        columns
    }

    /// Transposes an 8x8 matrix.
    #[inline(always)]
    pub(crate) fn transpose(rows: [Self; LANES]) -> [Self; LANES] {
        // Transpose each of the four 4x4 blocks, and swap the two off-diagonal ones.
        let upper = Self::transpose_halves([rows[0], rows[1], rows[2], rows[3]]);
        let lower = Self::transpose_halves([rows[4], rows[5], rows[6], rows[7]]);
        let mut columns = rows;
        for index in 0..LANES / 2 {
            columns[index] = upper[index].shuffle(lower[index], Shuffle::LowHalves);
            columns[index + 4] = upper[index].shuffle(lower[index], Shuffle::HighHalves);
        }
        columns
    }

    /// The lane-wise minimum, in one instruction. No lane may be NaN.
    #[inline(always)]
    pub(crate) fn fast_min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    /// The lane-wise maximum, in one instruction. No lane may be NaN.
    #[inline(always)]
    pub(crate) fn fast_max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// The minimum over the lanes. No lane may be NaN.
    #[inline(always)]
    pub(crate) fn reduce_min(self) -> T {
        cast(self.0.reduce_min())
    }

    /// A bitmask in which bit `i` is set if lane `i` is at most `limit`.
    #[inline(always)]
    pub(crate) fn le_mask(self, limit: T) -> u32 {
        self.0.simd_le(self.constant(limit).0).to_bitmask() as u32
    }

    /// `then` in the lanes whose value is within `range`, and `otherwise` elsewhere.
    #[inline(always)]
    pub(crate) fn select_in_range(self, range: &Range<Self>, then: Self, otherwise: Self) -> Self {
        let is_in_range = self.0.simd_ge(range.start.0) & self.0.simd_lt(range.end.0);
        Self(is_in_range.select(then.0, otherwise.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::simd;

    #[test]
    fn load_columns_transposes_every_width_within_bounds() {
        let values: &[f32; 64] = &core::array::from_fn(|index| index as f32);
        for dim in 1..LANES {
            let rows = &values[..LANES * dim];
            let columns = simd!(|simd| Vec8::load_columns(simd, rows, dim).map(Vec8::to_array));
            for (column, actual) in columns[..dim].iter().enumerate() {
                assert!(actual.iter().eq(rows[column..].iter().step_by(dim)), "{dim}, {column}");
            }
        }
    }
}
