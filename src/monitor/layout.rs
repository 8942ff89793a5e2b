//! A monitor's memory layout: the status, the features, the hit counts and the weights.
//!
//! All of it is 32-bit words, so a checkpoint is a copy, and C can provide the storage. No value of
//! any word can make the monitor panic: its arithmetic wraps or saturates.

use bytemuck::{Pod, Zeroable};

use super::config::Vigilance;
use super::drift::DriftTracker;
use super::quantile::TopScores;
use super::scale_estimator::ScaleEstimator;
use super::scaler::FeatureScaler;
use crate::base::{Error, Grid, MAX_FEATURES, ParameterValue, Topology};
use crate::format::split_saturating;

/// The part of the state whose size does not depend on the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Status {
    /// The fields of the [`Vigilance`].
    pub(super) config: [u32; 4],
    /// The index of the [`Phase`](crate::Phase).
    pub(super) phase: u32,
    /// The number of samples so far in this phase.
    pub(super) elapsed: u32,
    /// The number of samples after which this phase ends.
    pub(super) phase_len: u32,
    /// 0 until the first calibration ends.
    pub(super) threshold: u32,
    /// The state of the generator that picks the nodes to merge and to swap.
    pub(super) random_state: u32,
    /// By phase: the samples skipped at startup, those since the last pruning, or the consecutive
    /// anomalies.
    pub(super) run_length: u32,
    /// In training, the previous sample's score.
    pub(super) previous_score: u32,
    pub(super) top_scores: TopScores,
}

impl Status {
    pub(super) const fn new(config: Vigilance) -> Self {
        Self { config: config.to_words(), phase_len: config.scaling_len(), ..bytemuck::zeroed() }
    }

    /// The status at the start of a monitor's `words`.
    pub(super) fn from_words(words: &[u32]) -> Option<&Self> {
        words.first_chunk::<STATUS_WORDS>().map(bytemuck::must_cast_ref)
    }

    #[inline(always)]
    pub(super) const fn config(&self) -> Vigilance {
        Vigilance::from_words(self.config)
    }

    /// During training, whether [`teach`](crate::Watch::teach) started it.
    #[inline(always)]
    pub(super) const fn is_enrolling(&self) -> bool {
        self.threshold > 0
    }
}

/// The state of one feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FeatureState {
    pub(super) scaler: FeatureScaler,
    /// Until the scale is finalized, these words hold a [`ScaleEstimator`].
    pub(super) drift: DriftTracker,
}

impl FeatureState {
    #[inline(always)]
    pub(super) fn estimator_mut(&mut self) -> &mut ScaleEstimator {
        bytemuck::must_cast_mut(&mut self.drift)
    }

    #[inline(always)]
    pub(super) fn finalize_scale(&mut self) {
        self.scaler = self.estimator_mut().finalize();
        self.drift = DriftTracker::zeroed();
    }
}

pub(super) const STATUS_WORDS: usize = size_of::<Status>() / size_of::<u32>();
pub(super) const FEATURE_WORDS: usize = size_of::<FeatureState>() / size_of::<u32>();

/// Validates a monitor's shape, and returns its rectangular grid.
pub(super) const fn validate_shape(
    width: usize,
    height: usize,
    feature_count: usize,
) -> Result<Grid, Error> {
    const MAX_SIDE: usize = 64;
    // The weights double as storage for the warm-up readings, one per node.
    const MIN_NODES: usize = 9;
    if feature_count == 0 || feature_count > MAX_FEATURES {
        Err(Error::Parameter {
            name: "features",
            value: ParameterValue::integer(feature_count),
            must_be: "from 1 to 65536",
        })
    } else if width > MAX_SIDE || height > MAX_SIDE || width * height < MIN_NODES {
        Err(Error::Parameter {
            name: "width * height",
            value: ParameterValue::shape(width, height),
            must_be: "at least 9 nodes, and at most 64 a side",
        })
    } else {
        Grid::new(width, height, Topology::Rect)
    }
}

/// The number of words in a monitor's state. It saturates.
pub(super) const fn word_count(node_count: usize, feature_count: usize) -> usize {
    let header_words = STATUS_WORDS + feature_count * FEATURE_WORDS;
    node_count.saturating_mul(1 + feature_count).saturating_add(header_words)
}

/// A read-only view of the arrays that follow the status.
#[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only `to_map` reads them all"))]
pub(super) struct StateArrays<'a> {
    pub(super) features: &'a [FeatureState],
    pub(super) hits: &'a [u32],
    pub(super) weights: &'a [i32],
}

impl<'a> StateArrays<'a> {
    pub(super) fn new(grid: Grid, feature_count: usize, words: &'a [u32]) -> Self {
        let (_, rest) = split_saturating(words, STATUS_WORDS);
        let (features, rest) = split_saturating(rest, feature_count * FEATURE_WORDS);
        let (hits, rest) = split_saturating(rest, grid.nodes());
        let (weights, _) = split_saturating(rest, grid.nodes() * feature_count);
        Self {
            features: bytemuck::must_cast_slice(features.as_chunks::<FEATURE_WORDS>().0),
            hits,
            weights: bytemuck::must_cast_slice(weights),
        }
    }
}
