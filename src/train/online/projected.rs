//! BMU search for online training of high-dimensional maps, prefiltered by a PCA projection of the
//! codebook.
//!
//! Projection is linear, so applying each Kohonen update to the projections keeps them consistent
//! with the nodes, up to rounding. For `n` nodes, `d` features and `r` axes, a search takes
//! O((n + d) r), plus O(d) for each candidate that is reranked.
//!
//! The accumulated rounding error of a node is proportional to its *error norm*: the average of the
//! norms of all the vectors that it was interpolated from, with the same weights. An outlier
//! therefore widens the error bound of only the nodes that it has updated.

use fearless_simd::{i32x8, prelude::*};

use crate::base::{Float, Scalar, square};
use crate::distance::{BLOCK_ROWS, Bounds, Codebook, WorkItem, reduction, work_item};
use crate::kernel::coverage::mark_covered;
use crate::kernel::{LANES, Vec8, simd, slices, specialize, vector_offsets};
use crate::memory::{Arena, ItemSize, ScratchReq};
use crate::search::space::{
    DIM_ALIGNMENT, ErrorBound, MAX_SQUARED_NORM, NORMALIZER_SCRATCH, Normalizer, PCA_SCRATCH,
    PcaProjection, fma,
};

/// An error norm, an estimate, a work item and a score for each node, and one normalized sample.
pub(crate) const PROJECTED_CODEBOOK_SCRATCH: ScratchReq =
    NORMALIZER_SCRATCH.plus(PCA_SCRATCH).plus(ScratchReq {
        per_node: ItemSize { bytes: 12, scalars: 1 },
        per_feature: ItemSize::bytes(4),
        ..ScratchReq::slices(5)
            .plus_fixed(ItemSize { bytes: 4 * (DIM_ALIGNMENT + 3 * LANES), scalars: LANES })
    });

/// The two supported projection dimensions.
const SMALL_PCA_DIM: usize = 16;
const LARGE_PCA_DIM: usize = 32;
const MIN_FEATURES_FOR_LARGE_DIM: usize = 256;
/// With fewer features, a linear scan is as fast as searching and updating the projections.
const MIN_FEATURES: usize = 48;
/// Construction takes about as long as this many linear scans per axis.
const MIN_STEPS_PER_AXIS: u64 = 4;

/// The rounding error of one update, as a fraction of the error norm. An update rounds three times
/// in the projection and three times in the node. With a rate of at most
/// [`ProjectedCodebook::MAX_RATE`], each rounded value is at most twice the new error norm.
const ERROR_PER_UPDATE: f32 = 6.0 * f32::EPSILON;
/// A bound on the rounding error of normalizing a vector to `f32`, as a fraction of its error norm.
const NORMALIZATION_ERROR: f32 = 4.0 * f32::EPSILON;
/// Errors compound over the updates. In the 4,096 steps between rebuilds, they exceed their
/// first-order sum by under `4096 * ERROR_PER_UPDATE`, which is 0.3%.
const HIGHER_ORDER_MARGIN: f32 = 1.01;

/// The prefilter is abandoned unless it reduces the number of exact scores by this factor.
const MIN_PRUNING_FACTOR: usize = 3;
/// Added to `step_count` in the `MIN_PRUNING_FACTOR` check, so that high candidate counts in the
/// first steps do not disable the prefilter.
const GRACE_STEPS: usize = 8;

pub(crate) struct ProjectedCodebook<'a, T> {
    normalizer: Normalizer<'a, T>,
    /// The principal axes, and the projected nodes.
    pca: PcaProjection<'a>,
    /// The error bound of a projection before any update.
    error_bound: ErrorBound,
    error_norms: &'a mut [f32],
    /// Added to a vector's norm to give its error norm. Nodes are stored uncentered, so their
    /// rounding error also depends on the center's distance from the origin.
    error_norm_offset: f32,
    /// The maximum displacement of a normalized node when one update flushes weights below
    /// `T::FLUSH_THRESHOLD` to zero.
    flush_distance: f32,
    normalized_sample: &'a mut [f32],
    projected_sample: [f32; LARGE_PCA_DIM],
    sample_error_norm: f32,
    /// The squared distance from `projected_sample` to each projected node.
    estimates: &'a mut [f32],
    candidates: &'a mut [WorkItem],
    scores: &'a mut [T],
    step_count: usize,
    rerank_count: usize,
}

impl<'a, T: Float> ProjectedCodebook<'a, T> {
    /// The maximum learning rate. A higher one could shrink a node's error norm faster than its
    /// accumulated rounding error.
    pub(crate) const MAX_RATE: f64 = 0.5;

    /// Returns `None` if the prefilter does not support this map, or if `planned_steps` are too few
    /// to amortize its construction.
    pub(crate) fn new(
        codebook: &Codebook<'_, T>,
        planned_steps: u64,
        mut arena: Arena<'a>,
    ) -> Option<Self> {
        let node_count = codebook.len();
        let feature_count = codebook.feature_count();
        let preferred_dim =
            if feature_count >= MIN_FEATURES_FOR_LARGE_DIM { LARGE_PCA_DIM } else { SMALL_PCA_DIM };
        let max_dim = PcaProjection::max_dim(node_count, feature_count);
        let dim = preferred_dim.min(max_dim) / SMALL_PCA_DIM * SMALL_PCA_DIM;
        // The normalization for the cosine metric is not linear.
        let is_euclidean = matches!(codebook.metric.declared_bounds(), Bounds::SquaredEuclidean(_));
        if !is_euclidean
            || dim == 0
            || feature_count < MIN_FEATURES
            || planned_steps < MIN_STEPS_PER_AXIS * dim as u64
        {
            return None;
        }

        let mut normalizer = Normalizer::new(feature_count, &mut arena).ok()?;
        normalizer.fit(codebook)?;
        let mut pca = PcaProjection::new(node_count, feature_count, &mut arena).ok()?;
        pca.fit(codebook, &normalizer, dim)?;
        let padded_count = node_count.next_multiple_of(LANES);
        let error_norm_offset =
            normalizer.compute_center_norm() * T::UNIT_ROUNDOFF / f32::UNIT_ROUNDOFF;
        let mut projected = Self {
            error_bound: normalizer.error_bound.with_vector_error(pca.coordinate_error),
            error_norms: arena.take(padded_count).ok()?,
            error_norm_offset: error_norm_offset as f32,
            flush_distance: normalizer.compute_uniform_shift_norm(T::FLUSH_THRESHOLD) as f32,
            normalized_sample: arena.take(normalizer.stride()).ok()?,
            projected_sample: [0.0; LARGE_PCA_DIM],
            sample_error_norm: 0.0,
            estimates: arena.take(padded_count).ok()?,
            candidates: arena.take(padded_count + LANES).ok()?,
            scores: arena.take(padded_count + LANES).ok()?,
            step_count: 0,
            rerank_count: 0,
            normalizer,
            pca,
        };
        projected.normalized_sample.fill(0.0);
        projected.error_norms.fill(0.0);
        projected.estimates.fill(f32::INFINITY);
        for node in 0..node_count {
            projected.project_sample(codebook.node(node))?;
            let projected_node = slices::row_mut(projected.pca.nodes_mut(node_count), dim, node);
            slices::copy(projected_node, &projected.projected_sample);
            projected.error_norms[node] = projected.sample_error_norm;
        }
        mark_covered("online PCA");
        Some(projected)
    }

    /// Sets the current sample. Returns its squared norm after normalization, or `None` if it is
    /// out of range.
    fn project_sample(&mut self, sample: &[T]) -> Option<f32> {
        let squared_norm = self.normalizer.normalize_row(sample, self.normalized_sample);
        self.pca.project_without_residual(self.normalized_sample, &mut self.projected_sample);
        self.sample_error_norm = squared_norm.portable_sqrt() + self.error_norm_offset;
        (square(self.sample_error_norm) <= MAX_SQUARED_NORM).then_some(squared_norm)
    }

    /// Returns the score and the index of the BMU.
    ///
    /// Returns `None` if the prefilter prunes too little or `sample` is out of range. The caller
    /// must then discard `self`.
    pub(crate) fn find_bmu(
        &mut self,
        codebook: &Codebook<'_, T>,
        sample: &[T],
    ) -> Option<(T, u32)> {
        self.step_count += 1;
        let node_count = codebook.len();
        if MIN_PRUNING_FACTOR * self.rerank_count > (self.step_count + GRACE_STEPS) * node_count {
            return None;
        }
        let squared_norm = self.project_sample(sample)?;
        let seed_node = self.compute_estimates(node_count);
        let seed_score = codebook.score(sample, None, seed_node as usize);
        // The seed is already scored, so exclude it from the candidates.
        self.estimates[seed_node as usize] = f32::INFINITY;

        // `error_bound` covers the projection error for a node's current norm. `error_per_norm`
        // covers it for the vectors that the node was interpolated from.
        let step_count = self.step_count as f32;
        let projection_error = self.pca.coordinate_error + NORMALIZATION_ERROR;
        let error_per_norm =
            HIGHER_ORDER_MARGIN * (projection_error + step_count * ERROR_PER_UPDATE);
        let absolute_error =
            self.error_bound.absolute_error(squared_norm) + step_count * self.flush_distance;
        let threshold =
            self.error_bound.upper_bound(self.error_bound.scale_score(seed_score), absolute_error);
        // The radius must be finite, so that the seed and the padding, whose estimates are
        // infinite, are never candidates. In-range vectors are at most `2 * sqrt(MAX_SQUARED_NORM)`
        // apart, so the cap excludes no other node.
        let radius = threshold.portable_sqrt().min(MAX_SQUARED_NORM.portable_sqrt() * 4.0);
        let candidate_count = self.collect_candidates(radius, error_per_norm);

        self.rerank_count += candidate_count;
        let candidates = &self.candidates[..candidate_count];
        codebook.metric.score_pairs(
            sample.len(),
            [sample, codebook.nodes],
            candidates,
            self.scores,
        );
        let mut best = (seed_score, seed_node);
        for (&score, &item) in self.scores.iter().zip(candidates) {
            let node = work_item::target(item) as u32;
            let (best_score, best_node) = best;
            // `|` and `&` instead of `||` and `&&` keep the loop branch-free.
            let is_nearer = (score < best_score) | ((score == best_score) & (node < best_node));
            best = core::hint::select_unpredictable(is_nearer, (score, node), best);
        }
        Some(best)
    }

    /// Fills `estimates` for the current sample, and returns the node with the lowest.
    fn compute_estimates(&mut self, node_count: usize) -> u32 {
        let nodes = self.pca.nodes(node_count);
        let dim = self.pca.dim;
        let sample = &self.projected_sample;
        let estimates = &mut *self.estimates;
        simd!(|simd| {
            specialize!(dim in [16, 32] => for first_node in vector_offsets(node_count) {
                let pairs = reduction::pair_with_rows(&sample[..dim], nodes, first_node);
                fma::compute_squared_distances(simd, pairs).store(estimates, first_node);
            });
            let (_, nearest_node) = slices::argmin(simd, estimates.as_chunks().0);
            nearest_node
        })
    }

    /// Fills `candidates` with the nodes whose projections are within
    /// `radius + error_per_norm * error_norm` of the sample's. Returns their number.
    fn collect_candidates(&mut self, radius: f32, error_per_norm: f32) -> usize {
        let estimates = self.estimates.as_chunks().0;
        let error_norms = self.error_norms.as_chunks().0;
        let candidates = &mut *self.candidates;
        simd!(|simd| {
            // The work items of row 0 for eight consecutive nodes.
            let mut items = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) * BLOCK_ROWS as i32;
            let mut len = 0;
            for (estimates, error_norms) in estimates.iter().zip(error_norms) {
                let thresholds = square(Vec8::new(simd, error_norms) * error_per_norm + radius);
                let is_candidate = Vec8::new(simd, estimates).0.simd_le(thresholds.0);
                items
                    .compress(is_candidate)
                    .store_slice(bytemuck::cast_slice_mut(&mut candidates[len..len + LANES]));
                items += (LANES * BLOCK_ROWS) as i32;
                len += is_candidate.to_bitmask().count_ones() as usize;
            }
            len
        })
    }

    /// The projected nodes and the error norms, each as a `(codebook, sample)` pair for the last
    /// sample. The caller must apply the same update to both as to the real codebook.
    pub(crate) fn update_targets_mut(&mut self, node_count: usize) -> [(&mut [f32], &[f32]); 2] {
        let projected_sample = &self.projected_sample[..self.pca.dim];
        [
            (self.pca.nodes_mut(node_count), projected_sample),
            (self.error_norms, core::slice::from_ref(&self.sample_error_norm)),
        ]
    }
}
