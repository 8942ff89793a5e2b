//! The borrowed view of a map on which every algorithm operates.

use super::{DynMetric, MetricKernels, MetricRef};
use crate::base::{Float, Grid, Scalar};
use crate::kernel::slices;

/// The ratio of the weight limit to the sample limit. Rounding in training can move a weight
/// slightly past the sample limit, and the saved map must still load.
pub(crate) const WEIGHT_LIMIT_FACTOR: f64 = 1.01;

/// A map's weights, grid and metric. The grid is always a runtime value, so that maps of different
/// sizes share their code.
#[derive(Clone, Copy)]
pub(crate) struct Codebook<'a, T, K = DynMetric<'a, T>> {
    /// The weight vectors of all nodes, in row-major order.
    pub nodes: &'a [T],
    pub grid: Grid,
    pub metric: K,
    feature_count: usize,
}

impl<'a, T: Float, K: MetricRef<T>> Codebook<'a, T, K> {
    #[inline(always)]
    pub(crate) fn new(nodes: &'a [T], grid: Grid, feature_count: usize, metric: K) -> Self {
        Self { nodes, grid, metric, feature_count }
    }

    /// The same codebook with a type-erased metric.
    #[inline(always)]
    pub(crate) fn erased(&self) -> Codebook<'_, T> {
        Codebook::new(self.nodes, self.grid, self.feature_count, self.metric.erased())
    }

    #[inline(always)]
    pub(crate) fn feature_count(&self) -> usize {
        match K::FEATURE_COUNT {
            Some(constant) => constant,
            None => self.feature_count,
        }
    }

    /// The node count.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.grid.nodes()
    }

    /// The weight vector of `node`.
    #[inline(always)]
    pub(crate) fn node(&self, node: usize) -> &'a [T] {
        self.row(self.nodes, node)
    }

    /// Row `index` of a table whose rows have the codebook's feature count.
    #[inline(always)]
    pub(crate) fn row<'b>(&self, table: &'b [T], index: usize) -> &'b [T] {
        slices::row(table, self.feature_count(), index)
    }

    /// The score of `sample` against `node`, over the features that are `present`. It is infinite
    /// if `node` is out of bounds, as the index of an empty top-k slot is.
    pub(crate) fn score(&self, sample: &[T], present: Option<&[T]>, node: usize) -> T {
        // Slicing both operands to `dim` gives firmware loops of a constant length.
        let dim = self.feature_count();
        let (Some(sample), Some(weights)) =
            (sample.get(..dim), slices::get_row(self.nodes, dim, node))
        else {
            return T::infinity();
        };
        match present {
            None => self.metric.compute_score(sample, weights),
            Some(present) => self.metric.partial_score(sample, weights, present),
        }
    }

    /// Converts a score to a distance.
    #[inline(always)]
    pub(crate) fn distance(&self, score: T) -> T {
        self.metric.score_to_distance(score)
    }

    /// The distance between two nodes.
    pub(crate) fn node_distance(&self, a: usize, b: usize) -> T {
        let dim = self.feature_count();
        match (self.node(a).get(..dim), self.node(b).get(..dim)) {
            (Some(a), Some(b)) => self.distance(self.metric.compute_score(a, b)),
            _ => T::infinity(),
        }
    }

    /// The period of each feature, or an empty slice if the metric has none.
    #[inline(always)]
    pub(crate) fn feature_periods(&self) -> &[T] {
        self.metric.feature_periods()
    }

    /// The maximum magnitude of a value in a sample.
    #[inline(always)]
    pub(crate) fn limit(&self) -> T {
        self.metric.max_magnitude()
    }

    /// The maximum magnitude of a weight.
    pub(crate) fn weight_limit(&self) -> T {
        self.metric.max_magnitude() * T::cast_f64(WEIGHT_LIMIT_FACTOR)
    }

    /// Whether the metric's `normalize` may modify a vector.
    #[inline(always)]
    pub(crate) fn normalizes(&self) -> bool {
        !self.metric.declared_bounds().allows_box_pruning()
    }

    /// Whether nodes are updated by linear interpolation, rather than by the metric's `difference`.
    #[inline(always)]
    pub(crate) fn has_linear_update(&self) -> bool {
        self.metric.declared_bounds().implies_linear_update()
    }

    /// The normalized `sample`. It is written to `scratch` if the metric normalizes.
    #[inline(always)]
    pub(crate) fn normalized<'b>(&self, sample: &'b [T], scratch: &'b mut [T]) -> &'b [T] {
        if !self.normalizes() {
            return sample;
        }
        slices::copy(scratch, sample);
        self.metric.normalize_vector(scratch);
        scratch
    }
}

/// A [`Codebook`] with mutable weights.
pub(crate) struct CodebookMut<'a, T, K = DynMetric<'a, T>> {
    pub nodes: &'a mut [T],
    /// The grid, metric and feature count. Its own `nodes` is empty.
    pub shape: Codebook<'a, T, K>,
}

impl<T: Float, K: MetricRef<T>> CodebookMut<'_, T, K> {
    #[inline(always)]
    pub(crate) fn view(&self) -> Codebook<'_, T, K> {
        Codebook { nodes: self.nodes, ..self.shape }
    }

    /// Replaces all weights, in row-major order.
    pub(crate) fn overwrite(&mut self, weights: impl Iterator<Item = T>) {
        for (slot, weight) in self.nodes.iter_mut().zip(weights) {
            // Adding zero turns -0 into +0, which every training path leaves unchanged.
            *slot = weight + T::ZERO;
        }
    }

    /// The same codebook with a type-erased metric.
    #[inline(always)]
    pub(crate) fn erased(&mut self) -> CodebookMut<'_, T> {
        CodebookMut { nodes: self.nodes, shape: self.shape.erased() }
    }
}
