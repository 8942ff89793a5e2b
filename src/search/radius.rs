//! Fixed-radius search (range queries): all the nodes within a given distance of each sample.
//!
//! The radius is converted once to a maximum score. With an index, that score gives the prefilter
//! its threshold directly. Without one, each sample takes a linear scan.

use super::block::ALL_ROWS;
use super::bulk::TOP_K_SCRATCH;
use super::filter_pass::FilterPass;
use super::scan;
use super::searcher::Searcher;
use crate::base::{Error, Float, ParameterValue, Scalar};
use crate::data::{Reader, Rows};
use crate::distance::{BLOCK_ROWS, Codebook, MetricRef, dispatch_erased, work_item};
use crate::memory::{Arena, Scratch, ScratchReq};

/// A score and an index for every node.
pub(crate) const RADIUS_SEARCH_SCRATCH: ScratchReq = TOP_K_SCRATCH;

/// The cost model treats a range query as a top-k query with this `k`.
const TYPICAL_RESULT_COUNT: usize = 16;

pub(crate) fn check_radius<T: Float>(radius: T) -> Result<(), Error> {
    Error::require(radius >= T::ZERO, "radius", ParameterValue::float(radius), "zero or more")
}

/// Called as `visit(sample_index, node_indices, scores)`. The nodes are in no particular order.
pub(crate) type RadiusVisitor<'a, T> = &'a mut dyn FnMut(usize, &mut [u32], &mut [T]);

/// Calls `visit` with the nodes within `radius` of each sample.
///
/// If `needs_scores`, there is one call per sample, in order. Otherwise a sample's nodes may be
/// split over several calls, and the scores are unspecified.
pub(crate) fn for_each_sample<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    radius: T,
    needs_scores: bool,
    scratch: Scratch<'_>,
    visit: RadiusVisitor<'_, T>,
) -> Result<(), Error> {
    fn search<T: Float, K: MetricRef<T>>(
        codebook: &Codebook<'_, T, K>,
        reader: &mut Reader<'_, T>,
        radius: T,
        needs_scores: bool,
        mut scratch: Scratch<'_>,
        visit: RadiusVisitor<'_, T>,
    ) -> Result<(), Error> {
        let node_indices = scratch.arena.take(codebook.len())?;
        let scores = scratch.arena.take(codebook.len())?;
        let max_score = find_max_score(codebook, radius);
        let mut query = RadiusQuery { max_score, needs_scores, node_indices, scores, visit };
        if scratch.has_index() {
            return query.search_with_index(&codebook.erased(), reader, &mut scratch.index);
        }
        for sample_index in 0..reader.count() {
            query.scan_sample(codebook, sample_index, reader.read_row(sample_index)?);
        }
        Ok(())
    }
    dispatch_erased!(
        search(
            codebook,
            reader: &mut Reader<'_, T>,
            radius: T,
            needs_scores: bool,
            scratch: Scratch<'_>,
            visit: RadiusVisitor<'_, T>,
        ) -> Result<(), Error>
    )
}

/// The highest score whose distance is at most `radius`.
///
/// A metric converts scores to distances but not back, so this is a binary search over all floats.
/// A float's *ordinal* is the bits of its magnitude, with its sign.
fn find_max_score<T: Float, K: MetricRef<T>>(codebook: &Codebook<'_, T, K>, radius: T) -> T {
    let to_float = |ordinal: i64| {
        let magnitude: T = if const { T::IS_F32 } {
            bytemuck::cast(ordinal.unsigned_abs() as u32)
        } else {
            bytemuck::cast(ordinal.unsigned_abs())
        };
        if ordinal < 0 { -magnitude } else { magnitude }
    };
    let infinity_ordinal = if T::IS_F32 {
        f32::INFINITY.to_bits().into()
    } else {
        f64::INFINITY.to_bits().cast_signed()
    };
    let mut low = -infinity_ordinal;
    let mut high = infinity_ordinal + 1;
    while low + 1 < high {
        let middle = low.midpoint(high);
        // The distance of a negative score may be NaN, which counts as within the radius.
        if codebook.distance(to_float(middle)) > radius {
            high = middle;
        } else {
            low = middle;
        }
    }
    to_float(low)
}

/// The parameters of a radius search, and the result buffers for one sample.
struct RadiusQuery<'a, 'b, T> {
    max_score: T,
    needs_scores: bool,
    node_indices: &'a mut [u32],
    scores: &'a mut [T],
    visit: RadiusVisitor<'b, T>,
}

impl<T: Float> RadiusQuery<'_, '_, T> {
    /// Scores every node, and reports those within the radius.
    fn scan_sample<K: MetricRef<T>>(
        &mut self,
        codebook: &Codebook<'_, T, K>,
        sample_index: usize,
        sample: Rows<'_, T>,
    ) {
        scan::fill_scores(codebook, sample, 0, self.scores);
        // The scores are compacted in place. No unread one is overwritten, since `len <= node`.
        let mut len = 0;
        for node in 0..self.scores.len() {
            let Some(&score) = self.scores.get(node) else { break };
            self.push_if_within(&mut len, node, score);
        }
        self.report_results(sample_index, len);
    }

    /// Appends a result at `*len` if `score` is within the radius. To avoid an unpredictable
    /// branch, it always writes, and only the increment of `len` is conditional.
    #[inline(always)]
    fn push_if_within(&mut self, len: &mut usize, node: usize, score: T) {
        debug_assert!(*len < self.node_indices.len());
        if let (Some(node_slot), Some(score_slot)) =
            (self.node_indices.get_mut(*len), self.scores.get_mut(*len))
        {
            *node_slot = node as u32;
            *score_slot = score;
        }
        *len += usize::from(score <= self.max_score);
    }

    /// Passes the first `len` results to the visitor.
    fn report_results(&mut self, sample_index: usize, len: usize) {
        debug_assert!(len <= self.node_indices.len());
        if let (Some(node_indices), Some(scores)) =
            (self.node_indices.get_mut(..len), self.scores.get_mut(..len))
        {
            (self.visit)(sample_index, node_indices, scores);
        }
    }

    fn search_with_index(
        &mut self,
        codebook: &Codebook<'_, T>,
        reader: &mut Reader<'_, T>,
        arena: &mut Arena<'_>,
    ) -> Result<(), Error> {
        let sample_count = reader.count();
        let feature_count = codebook.feature_count();
        let k = TYPICAL_RESULT_COUNT.min(codebook.len());
        let mut searcher = Searcher::new(codebook, Some(k), reader.may_have_missing(), arena)?;
        for block_start in (0..sample_count).step_by(BLOCK_ROWS) {
            let block_end = sample_count.min(block_start + BLOCK_ROWS);
            let block = reader.read(block_start..block_end)?;
            let mut start = block_start;
            while start < block_end {
                let rows = block.slice(start - block_start..block_end - block_start, feature_count);
                let outcome =
                    searcher.run_pass(codebook, rows, sample_count - start, &mut |pass| {
                        self.score_candidates(pass, start);
                    });
                for row in 0..outcome.row_count {
                    if outcome.fallback_mask & (1 << row) != 0 {
                        self.scan_sample(codebook, start + row, rows.row(row, feature_count));
                        continue;
                    }
                    let (items, scores) = searcher.context.candidates.scored_row(row);
                    let mut len = 0;
                    for (&item, &score) in items.iter().zip(scores) {
                        self.push_if_within(&mut len, work_item::target(item), score);
                    }
                    self.report_results(start + row, len);
                }
                start += outcome.row_count;
            }
        }
        Ok(())
    }

    /// Collects each row's candidates, and computes the scores of those that need one.
    fn score_candidates(&mut self, pass: &mut FilterPass<'_, '_, T>, first_sample: usize) {
        let max_scaled_score = pass.error_bound.scale_score(self.max_score);
        let mut thresholds = [max_scaled_score; BLOCK_ROWS];
        pass.convert_scores_to_thresholds(&mut thresholds);
        pass.collect_candidates(&thresholds, ALL_ROWS, 0);
        if !self.needs_scores {
            self.report_unambiguous(pass, first_sample, max_scaled_score);
        }
        pass.compute_scores();
    }

    /// Reports and removes the candidates whose estimates prove them to be within the radius.
    fn report_unambiguous(
        &mut self,
        pass: &mut FilterPass<'_, '_, T>,
        first_sample: usize,
        max_scaled_score: f32,
    ) {
        let error_bound = pass.error_bound;
        let min_ambiguous = pass.squared_norms.map(|squared_norm| {
            error_bound.lower_bound(max_scaled_score, error_bound.absolute_error(squared_norm))
        });
        let mut ambiguous_mask = 0;
        for (row, &min_ambiguous) in min_ambiguous[..pass.row_count].iter().enumerate() {
            let (items, estimates) = pass.candidates.buffer.row(row);
            let mut len = 0;
            for (&item, &estimate) in items.iter().zip(estimates) {
                // Branch-free, as in `push_if_within`.
                self.node_indices[len] = work_item::target(item) as u32;
                len += usize::from(estimate < min_ambiguous);
            }
            ambiguous_mask |= u32::from(len < items.len()) << row;
            self.report_results(first_sample + row, len);
        }
        pass.candidates.buffer.retain(ambiguous_mask, |row| min_ambiguous[row]..=f32::INFINITY);
    }
}
