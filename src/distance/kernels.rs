//! The object-safe interface to a [`Distance`].
//!
//! These loops are the only code that is compiled for each metric. Algorithms call them for a batch
//! of work at a time, which amortizes the dynamic dispatch.

use fearless_simd::prelude::*;

use super::mask::WithMask;
use super::pair::ByFeature;
use super::{Bounds, Distance, MetricKind, WorkItem, reduction, work_item};
use crate::base::{Float, Lanes, Scalar, Token};
use crate::kernel::{
    Column, LANES, ScalarLane, Vec8, has_simd, inlined, simd, specialize, vector_offsets,
};

/// A sequence of [tiles](Column), divided into runs of equal length. The target of a [`WorkItem`]
/// is the index of a run.
#[derive(Clone, Copy)]
pub struct TileRuns<'a, T> {
    pub columns: &'a [Column<T>],
    /// The feature count, which is the number of columns in a tile.
    pub feature_count: usize,
    /// The number of tiles in a run.
    pub tiles_per_run: usize,
}

impl<T> TileRuns<'_, T> {
    /// Replaces the feature count with an equal value that is a compile-time constant.
    #[inline(always)]
    fn with_feature_count(self, feature_count: usize) -> Self {
        Self { feature_count, ..self }
    }
}

/// The operations of a metric. It is implemented for every [`Distance`].
pub trait MetricKernels<T: Float>: Sync {
    /// The score of `a` against `b`. It is infinite if their lengths differ.
    fn compute_score(&self, a: &[T], b: &[T]) -> T;
    /// The score over the features where `present` is 1 rather than 0.
    fn partial_score(&self, a: &[T], b: &[T], present: &[T]) -> T;
    /// See [`Distance::distance`].
    fn score_to_distance(&self, score: T) -> T;
    /// See [`Distance::bounds`].
    fn declared_bounds(&self) -> Bounds<'_, T>;
    /// See [`Distance::limit`].
    fn max_magnitude(&self) -> T;
    /// The period of each feature, or an empty slice if the metric has none.
    fn feature_periods(&self) -> &[T];

    /// See [`Distance::normalize`].
    fn normalize_vector(&self, vector: &mut [T]);
    /// `to = difference(from, to)`
    fn subtract(&self, from: &[T], to: &mut [T]);
    /// `sum += weight * difference(from, to)`
    fn add_difference(&self, sum: &mut [T], weight: T, from: &[T], to: &[T]);
    /// `node = normalize(node + fraction * difference(node, target))`
    fn interpolate(&self, node: &mut [T], fraction: T, target: &[T]);

    /// Scores `sample` against each row of `nodes`, of which there must be at least eight.
    fn score_all(&self, sample: &[T], present: Option<&[T]>, nodes: &[T], scores: &mut [T]);
    /// The minimum of those scores, and the index of its first occurrence.
    fn find_min_score(&self, sample: &[T], nodes: &[T], node_count: usize) -> (T, u32);
    /// Scores each item's sample against its target node. `tables` is `[samples, nodes]`.
    fn score_pairs(&self, dim: usize, tables: [&[T]; 2], items: &[WorkItem], scores: &mut [T]);
    /// Scores each item's sample against its target run, and writes one column per tile.
    fn score_tiles(
        &self,
        samples: &[T],
        tiles: TileRuns<'_, T>,
        items: &[WorkItem],
        scores: &mut [Column<T>],
    );
    /// Scores each item's sample against the nearest points of eight bounding boxes. Each run is a
    /// tile of minimum corners, followed by a tile of maximum corners.
    fn score_boxes(
        &self,
        samples: &[T],
        boxes: TileRuns<'_, T>,
        items: &[WorkItem],
        scores: &mut [Column<T>],
    );
}

impl<T: Float, M: Distance<T>> MetricKernels<T> for M {
    #[inline(always)]
    fn compute_score(&self, a: &[T], b: &[T]) -> T {
        let dim = a.len();
        if !has_simd() || dim < LANES || dim != b.len() {
            reduction::score(self, a, b)
        } else {
            simd!(|simd| reduction::score_long_rows(simd, self, dim, [[a, &b[..dim]]]).to_array()[0])
        }
    }

    #[inline(always)]
    fn partial_score(&self, a: &[T], b: &[T], present: &[T]) -> T {
        if present.len() != a.len() {
            return T::infinity();
        }
        reduction::score(&WithMask { inner: self, present }, a, b)
    }

    #[inline(always)]
    fn score_to_distance(&self, score: T) -> T {
        self.distance(ScalarLane(score)).0
    }

    #[inline(always)]
    fn declared_bounds(&self) -> Bounds<'_, T> {
        self.bounds()
    }

    #[inline(always)]
    fn max_magnitude(&self) -> T {
        self.limit()
    }

    #[inline(always)]
    fn feature_periods(&self) -> &[T] {
        self.periods_of_features(Token)
    }

    #[inline]
    fn normalize_vector(&self, vector: &mut [T]) {
        self.normalize(vector);
    }

    fn subtract(&self, from: &[T], to: &mut [T]) {
        for (feature, (to, &from)) in to.iter_mut().zip(from).enumerate() {
            *to = self.difference(feature, from, *to);
        }
    }

    fn add_difference(&self, sum: &mut [T], weight: T, from: &[T], to: &[T]) {
        for (feature, (sum, (&from, &to))) in sum.iter_mut().zip(from.iter().zip(to)).enumerate() {
            *sum += weight * self.difference(feature, from, to);
        }
    }

    fn interpolate(&self, node: &mut [T], fraction: T, target: &[T]) {
        for (feature, (weight, &value)) in node.iter_mut().zip(target).enumerate() {
            *weight += fraction * self.difference(feature, *weight, value);
        }
        self.normalize(node);
    }

    fn score_all(&self, sample: &[T], present: Option<&[T]>, nodes: &[T], scores: &mut [T]) {
        if let Some(present) = present {
            let metric = &WithMask { inner: self, present };
            simd!(|simd| score_all(simd, metric, sample, nodes, scores));
        } else {
            simd!(|simd| score_all(simd, self, sample, nodes, scores));
        }
    }

    fn find_min_score(&self, sample: &[T], nodes: &[T], node_count: usize) -> (T, u32) {
        let dim = sample.len();
        if const { matches!(M::KIND, MetricKind::Euclidean) } {
            // At these feature counts the sample stays in registers, which cuts the time by at
            // least a third.
            simd!(|simd| specialize!(dim in [2, 3, 4, 5, 6, 8, 16, 32] => {
                find_min_score(simd, self, &sample[..dim], nodes, node_count)
            }))
        } else {
            simd!(|simd| find_min_score(simd, self, sample, nodes, node_count))
        }
    }

    fn score_pairs(
        &self,
        dim: usize,
        [samples, nodes]: [&[T]; 2],
        items: &[WorkItem],
        scores: &mut [T],
    ) {
        const GROUP_LEN: usize = 4;
        let get_pair = inlined(
            #[inline(always)]
            move |item: WorkItem| {
                [
                    &samples[work_item::row(item) * dim..][..dim],
                    &nodes[work_item::target(item) * dim..][..dim],
                ]
            },
        );
        if dim < LANES {
            for (score, &item) in scores.iter_mut().zip(items) {
                let [sample, node] = get_pair(item);
                *score = reduction::score(self, sample, node);
            }
            return;
        }
        simd!(|simd| {
            let score_groups = scores[..items.len()].chunks_mut(GROUP_LEN);
            for (scores, items) in score_groups.zip(items.chunks(GROUP_LEN)) {
                // A partial last group repeats its last pair.
                let rows = reduction::collect_row_pairs::<GROUP_LEN, T>(
                    dim,
                    #[inline(always)]
                    |lane| get_pair(items[lane.min(items.len() - 1)]),
                );
                let group_scores = reduction::score_long_rows(simd, self, dim, rows).to_array();
                for lane in (0..GROUP_LEN).rev() {
                    scores[lane.min(scores.len() - 1)] = group_scores[lane];
                }
            }
        });
    }

    fn score_tiles(
        &self,
        samples: &[T],
        tiles: TileRuns<'_, T>,
        items: &[WorkItem],
        scores: &mut [Column<T>],
    ) {
        let dim = tiles.feature_count;
        if const { matches!(M::KIND, MetricKind::Euclidean) } {
            // Online training with few features spends most of its time here.
            simd!(|simd| specialize!(dim in [2, 3, 4, 5, 6, 8, 16] => {
                score_tiles(simd, self, samples, tiles.with_feature_count(dim), items, scores);
            }));
        } else {
            simd!(|simd| score_tiles(simd, self, samples, tiles, items, scores));
        }
    }

    fn score_boxes(
        &self,
        samples: &[T],
        boxes: TileRuns<'_, T>,
        items: &[WorkItem],
        scores: &mut [Column<T>],
    ) {
        let dim = boxes.feature_count;
        if const { matches!(M::KIND, MetricKind::Euclidean) } {
            simd!(|simd| specialize!(dim in [2, 3, 8, 16] => {
                score_boxes(simd, self, samples, boxes.with_feature_count(dim), items, scores);
            }));
        } else {
            simd!(|simd| score_boxes(simd, self, samples, boxes, items, scores));
        }
    }
}

#[inline(always)]
fn score_all<T: Float, S: Simd>(
    simd: S,
    metric: &impl Distance<T>,
    sample: &[T],
    nodes: &[T],
    scores: &mut [T],
) {
    for first_node in vector_offsets(scores.len()) {
        reduction::score_eight_rows(simd, metric, sample, nodes, first_node)
            .store(scores, first_node);
    }
}

/// Implements [`MetricKernels::find_min_score`].
#[inline(always)]
pub(super) fn find_min_score<T: Float, S: Simd>(
    simd: S,
    metric: &impl Distance<T>,
    sample: &[T],
    nodes: &[T],
    node_count: usize,
) -> (T, u32) {
    // Each lane tracks its minimum, and the first node that has it. A float holds every node index
    // exactly.
    let infinity = Vec8::splat(simd, T::infinity());
    let last_nodes = Vec8::iota(simd, node_count - LANES);
    let mut lane_nodes = Vec8::iota(simd, 0);
    let mut lane_mins = infinity;
    let mut min_nodes = lane_nodes;
    for first_node in vector_offsets(node_count) {
        let scores = reduction::score_eight_rows(simd, metric, sample, nodes, first_node);
        min_nodes = scores.if_below(lane_mins, lane_nodes, min_nodes);
        lane_mins = lane_mins.fast_min(scores);
        lane_nodes = (lane_nodes + T::from_index(LANES)).fast_min(last_nodes);
    }
    let min_score = lane_mins.reduce_min();
    let tied_nodes = Vec8::splat(simd, min_score).if_below(lane_mins, infinity, min_nodes);
    (min_score, tied_nodes.reduce_min().to_index() as u32)
}

#[inline(always)]
fn score_tiles<T: Float, S: Simd>(
    simd: S,
    metric: &impl Distance<T>,
    samples: &[T],
    TileRuns { columns, feature_count: dim, tiles_per_run: run }: TileRuns<'_, T>,
    items: &[WorkItem],
    scores: &mut [Column<T>],
) {
    for (scores, &item) in scores.chunks_exact_mut(run).zip(items) {
        let sample = &samples[work_item::row(item) * dim..][..dim];
        let tiles = columns[work_item::target(item) * run * dim..].chunks_exact(dim);
        for (scores, tile) in scores.iter_mut().zip(tiles) {
            let operands = inlined(
                #[inline(always)]
                |feature: usize| {
                    [Vec8::splat(simd, sample[feature]), Vec8::new(simd, &tile[feature])]
                },
            );
            let pair = ByFeature::<_, false> { dim, operands };
            *scores = reduction::score_pair(simd, metric, pair).to_array();
        }
    }
}

#[inline(always)]
fn score_boxes<T: Float, S: Simd>(
    simd: S,
    metric: &impl Distance<T>,
    samples: &[T],
    TileRuns { columns, feature_count: dim, .. }: TileRuns<'_, T>,
    items: &[WorkItem],
    scores: &mut [Column<T>],
) {
    for (scores, &item) in scores.iter_mut().zip(items) {
        let sample = &samples[work_item::row(item) * dim..][..dim];
        let corners = &columns[work_item::target(item) * 2 * dim..];
        let min_corners = &corners[..dim];
        let max_corners = &corners[dim..][..dim];
        // The nearest point of a box is the sample, clamped to the box.
        let operands = inlined(
            #[inline(always)]
            |feature: usize| {
                let value = Vec8::splat(simd, sample[feature]);
                let clamped_above = value.fast_min(Vec8::new(simd, &max_corners[feature]));
                [value, clamped_above.fast_max(Vec8::new(simd, &min_corners[feature]))]
            },
        );
        let pair = ByFeature::<_, false> { dim, operands };
        *scores = reduction::score_pair(simd, metric, pair).to_array();
    }
}
