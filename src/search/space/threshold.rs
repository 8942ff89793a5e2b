//! Applies an error bound to a block of queries, to get each row's pruning threshold.

use fearless_simd::{f32x8, prelude::*};

use super::error_bound::ErrorBound;
use crate::kernel::{LANES, Vec8, simd};
use crate::search::block::PerRow;

/// A function from the value of a row's reference node to the row's threshold. No node whose
/// estimate exceeds the threshold can be as near as the reference node.
#[derive(Clone, Copy)]
pub(crate) struct PruningThreshold<'a> {
    /// The prefilter's error bound if the values are scaled scores. If they are estimates, it is
    /// that bound [composed with itself](ErrorBound::compose_with_self).
    pub error_bound: &'a ErrorBound,
    /// The squared norm of each query in the index space.
    pub squared_norms: &'a PerRow,
}

impl PruningThreshold<'_> {
    /// The thresholds of the eight rows from `first_row` on.
    #[inline(always)]
    pub(crate) fn apply_x8<S: Simd>(self, first_row: usize, values: f32x8<S>) -> f32x8<S> {
        let squared_norms =
            f32x8::from_slice(values.token(), &self.squared_norms[first_row..first_row + LANES]);
        self.error_bound.upper_bound_x8(values, self.error_bound.absolute_error_x8(squared_norms))
    }

    /// Replaces the `values` of at least the first `row_count` rows with their thresholds.
    pub(crate) fn apply_in_place(self, row_count: usize, values: &mut PerRow) {
        simd!(|simd| for first_row in (0..row_count).step_by(LANES) {
            let thresholds = self.apply_x8(first_row, Vec8::load(simd, values, first_row).0);
            Vec8(thresholds).store(values, first_row);
        });
    }
}
