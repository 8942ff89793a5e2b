//! Squared Euclidean distances from one query to tiles of nodes or of boxes, by fused multiply-add.
//!
//! The distance to a box is that to its nearest point, and it is summed in the same order as the
//! distance to a node. Every operation is monotone, so it never exceeds the computed distance to a
//! node inside the box, rounding included.

use fearless_simd::{f32x8, prelude::*};

use crate::kernel::{Column, inlined};

/// Above this dimension, one or two tiles use separate accumulators for the even and the odd
/// features, which halves the chain of dependent additions.
const MAX_SINGLE_ACCUMULATOR_DIM: usize = 4;

/// One query in the index space.
#[derive(Clone, Copy)]
pub(super) struct QueryVector<'a> {
    /// A missing value is stored as 0.
    pub values: &'a [f32],
    /// If any value is missing: 1 for each present value, and 0 for each missing one.
    pub present: Option<&'a [f32]>,
}

impl QueryVector<'_> {
    /// The squared distances to the nodes of the first `N` tiles in `columns`.
    #[inline(always)]
    pub(super) fn compute_tile_distances<const N: usize, S: Simd>(
        self,
        simd: S,
        columns: &[Column<f32>],
    ) -> [f32x8<S>; N] {
        let dim = self.values.len();
        let mut tiles = [&columns[..0]; N];
        for (index, tile) in tiles.iter_mut().enumerate() {
            *tile = &columns[index * dim..][..dim];
        }
        self.sum_squared_differences(
            simd,
            #[inline(always)]
            |tile, feature| f32x8::load_array_ref(simd, &tiles[tile][feature]),
        )
    }

    /// The squared distances to eight boxes. `corners` is a tile of their minimum corners, followed
    /// by a tile of their maximum corners.
    #[inline(always)]
    pub(super) fn compute_box_distances<S: Simd>(
        self,
        simd: S,
        corners: &[Column<f32>],
    ) -> f32x8<S> {
        let dim = self.values.len();
        let minima = &corners[..dim];
        let maxima = &corners[dim..][..dim];
        let [distances] = self.sum_squared_differences(
            simd,
            // The nearest point of a box is the query, clamped to the box.
            #[inline(always)]
            |_, feature| {
                f32x8::load_array_ref(simd, &maxima[feature])
                    .min(self.values[feature])
                    .max(f32x8::load_array_ref(simd, &minima[feature]))
            },
        );
        distances
    }

    /// The squared distances to `N` tiles of points, whose values are `load_column(tile, feature)`.
    #[inline(always)]
    fn sum_squared_differences<const N: usize, S: Simd>(
        self,
        simd: S,
        load_column: impl Fn(usize, usize) -> f32x8<S>,
    ) -> [f32x8<S>; N] {
        let dim = self.values.len();
        // The additive identity is -0 and not 0, so the compiler can omit an addition of it.
        let mut even_sums = [f32x8::splat(simd, -0.0); N];
        let mut odd_sums = even_sums;
        let accumulate = inlined(
            #[inline(always)]
            |sums: &mut [f32x8<S>; N], feature: usize| {
                for (tile, sum) in sums.iter_mut().enumerate() {
                    let difference = self.subtract_column(feature, load_column(tile, feature));
                    *sum = difference.mul_add(difference, *sum);
                }
            },
        );
        for feature in (0..dim / 2).map(|pair| 2 * pair) {
            accumulate(&mut even_sums, feature);
            if dim > MAX_SINGLE_ACCUMULATOR_DIM && N <= 2 {
                accumulate(&mut odd_sums, feature + 1);
            } else {
                accumulate(&mut even_sums, feature + 1);
            }
        }
        if dim % 2 == 1 {
            accumulate(&mut even_sums, dim - 1);
        }
        for tile in 0..N {
            even_sums[tile] += odd_sums[tile];
        }
        even_sums
    }

    /// The query's value of `feature` minus `column`, or 0 if the value is missing.
    #[inline(always)]
    fn subtract_column<S: Simd>(self, feature: usize, column: f32x8<S>) -> f32x8<S> {
        match self.present {
            Some(present) => self.values[feature] - column * present[feature],
            None => self.values[feature] - column,
        }
    }
}
