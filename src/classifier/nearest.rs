//! The exact nearest-prototype search: a linear scan with early abandoning (partial distance
//! search).
//!
//! It takes O(K R) time in the worst case, for `K` prototypes of dimension `R`. With SIMD, a
//! prefilter first rejects prototypes by a lower bound, and only the remaining candidates get the
//! exact distance. So the results are bit-identical on every target.

use bytemuck::cast;
use fearless_simd::{prelude::*, u32x8};

use super::model::ModelRef;
use super::prefilter::compute_lower_bounds;
use super::weight::Weight;
use crate::kernel::{LANES, has_simd, prevent_unroll, simd, vector_offsets};

/// The nearest prototype so far. If `WITH_MARGIN` is set, it also tracks the distance to the
/// nearest prototype of any other class.
pub(super) struct NearestPrototype<T: Weight, const WITH_MARGIN: bool> {
    squared_distance: T::Distance,
    other_class_squared_distance: T::Distance,
    pub row: usize,
    pub class: u16,
}

impl<T: Weight, const WITH_MARGIN: bool> NearestPrototype<T, WITH_MARGIN> {
    const INITIAL: Self = Self {
        squared_distance: T::MAX_DISTANCE,
        other_class_squared_distance: T::MAX_DISTANCE,
        row: 0,
        class: 0,
    };

    /// Finds the prototype nearest to the projected `sample`, which it may overwrite.
    #[inline(always)]
    pub(super) fn search(model: &ModelRef<'_, T>, sample: &mut [T::Reading]) -> Self {
        let mut nearest = Self::INITIAL;
        let row_count = model.header.grid.nodes();
        if has_simd() && sample.len().min(row_count) >= LANES {
            nearest.search_simd(model, sample);
            return nearest;
        }
        T::pack_chunks(sample);
        let mut remaining_rows = model.prototypes;
        for row in 0..row_count {
            let Some((weights, rest)) = remaining_rows.split_at_checked(sample.len()) else {
                break;
            };
            // With the DSP extension, the packed sample fits in registers, so its loads may be
            // hoisted out of the loop.
            if !cfg!(arm_dsp) {
                prevent_unroll();
            }
            nearest.evaluate_row(model, row, sample, weights);
            remaining_rows = rest;
        }
        nearest
    }

    /// [`search`](Self::search) over only the features whose readings are not `missing`. The model
    /// must have no projection.
    pub(super) fn search_masked(
        model: &ModelRef<'_, T>,
        sample: &[T::Reading],
        missing: &[bool],
    ) -> Self {
        let mut nearest = Self::INITIAL;
        for row in 0..model.header.grid.nodes() {
            let squared_distance = sample
                .iter()
                .zip(model.prototype(row))
                .map(|(&value, &weight)| T::sub(value, T::load_biased(weight)))
                .enumerate()
                .filter(|(feature, _)| missing.get(model.reading_index(*feature)) == Some(&false))
                .fold(T::ZERO_DISTANCE, |sum, (_, difference)| T::add_square(sum, difference));
            nearest.update(model, row, squared_distance);
        }
        nearest
    }

    /// Scans blocks of `LANES` rows, and evaluates only the rows that their lower bounds do not
    /// exclude. The row count and the dimension must both be at least `LANES`.
    fn search_simd(&mut self, model: &ModelRef<'_, T>, sample: &[T::Reading]) {
        simd!(|simd| {
            let dim = sample.len();
            let mut next_row = 0;
            for first_row in vector_offsets(model.header.grid.nodes()) {
                let block = &model.prototypes[first_row * dim..][..LANES * dim];
                let lower_bounds = compute_lower_bounds::<T, _>(simd, sample, block);
                let classes = u32x8::from_fn(simd, |lane| model.class(first_row + lane).into());
                // One bit per lane. The last block can overlap rows that were already scanned.
                let mut candidates = 0xff << (next_row - first_row);
                loop {
                    // A row of the current class matters only if it is the nearest. The comparison
                    // is on bits, because non-negative floats order as their bits do.
                    let same_class_threshold = self.squared_distance;
                    let other_class_threshold = self.pruning_threshold();
                    let thresholds = classes.simd_eq(u32::from(self.class)).select(
                        u32x8::splat(simd, cast(same_class_threshold)),
                        u32x8::splat(simd, cast(other_class_threshold)),
                    );
                    candidates &= lower_bounds.simd_le(thresholds).to_bitmask();
                    if candidates == 0 {
                        break;
                    }
                    let lane = candidates.trailing_zeros() as usize;
                    self.evaluate_row(model, first_row + lane, sample, &block[lane * dim..][..dim]);
                    candidates &= candidates - 1;
                }
                next_row = first_row + LANES;
            }
        });
    }

    /// The squared distance above which no row can change the result.
    #[inline(always)]
    fn pruning_threshold(&self) -> T::Distance {
        if WITH_MARGIN { self.other_class_squared_distance } else { self.squared_distance }
    }

    /// Computes the exact distance to `weights`, the prototype in `row`, and updates the result.
    #[inline(always)]
    fn evaluate_row(
        &mut self,
        model: &ModelRef<'_, T>,
        row: usize,
        sample: &[T::Reading],
        weights: &[T::Stored],
    ) {
        let threshold = self.pruning_threshold();
        if let Some(squared_distance) = squared_distance_bounded::<T>(sample, weights, threshold) {
            self.update(model, row, squared_distance);
        }
    }

    /// Ties go to the lower node index, so the result does not depend on the order of the rows.
    #[inline(always)]
    fn update(&mut self, model: &ModelRef<'_, T>, row: usize, squared_distance: T::Distance) {
        let class = model.class(row);
        let is_other_class = WITH_MARGIN && class != self.class;
        if squared_distance < self.squared_distance
            || squared_distance == self.squared_distance
                && model.node_index(row) < model.node_index(self.row)
        {
            self.other_class_squared_distance = if is_other_class {
                self.squared_distance
            } else {
                self.other_class_squared_distance
            };
            self.squared_distance = squared_distance;
            self.row = row;
            self.class = class;
        } else if is_other_class && squared_distance < self.other_class_squared_distance {
            self.other_class_squared_distance = squared_distance;
        }
    }

    /// The distance to the nearest other class minus the nearest distance, or zero without
    /// `WITH_MARGIN`.
    #[inline(always)]
    pub(super) fn margin(&self) -> T::Distance {
        if !WITH_MARGIN {
            return T::ZERO_DISTANCE;
        }
        let other_class_distance = T::sqrt_distance(self.other_class_squared_distance);
        T::sub_distance(other_class_distance, T::sqrt_distance(self.squared_distance))
    }
}

/// The squared distance from `sample` to `weights`, or `None` if it exceeds `threshold`. No term is
/// negative, so it returns as soon as a partial sum exceeds `threshold`.
#[inline(always)]
pub(super) fn squared_distance_bounded<T: Weight>(
    sample: &[T::Reading],
    weights: &[T::Stored],
    threshold: T::Distance,
) -> Option<T::Distance> {
    let (value_chunks, value_remainder) = sample.as_chunks();
    let (weight_chunks, weight_remainder) = weights.as_chunks();
    let mut sum = T::ZERO_DISTANCE;
    for (values, weights) in value_chunks.iter().zip(weight_chunks) {
        if !cfg!(arm_dsp) {
            prevent_unroll();
        }
        sum = T::add_four_squares(sum, values, weights);
        if sum > threshold {
            return None;
        }
    }
    for (&value, &weight) in value_remainder.iter().zip(weight_remainder) {
        prevent_unroll();
        sum = T::add_square(sum, T::sub(value, T::load_biased(weight)));
    }
    // With no remainder, the first loop has already compared the whole sum.
    (value_remainder.is_empty() || sum <= threshold).then_some(sum)
}
