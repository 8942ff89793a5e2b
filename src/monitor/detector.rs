//! A monitor's state machine: what it does with one sample, in each phase.

use bytemuck::must_cast_mut;

use super::division::divide;
use super::layout::{FEATURE_WORDS, FeatureState, STATUS_WORDS, Status};
use super::map::{FixedPointMap, MAX_SQUARED_DISTANCE, get_mean_rate, update_mean};
use super::observation::{Observation, Phase};
use super::scale_estimator::{ScaleEstimator, WARMUP_LEN, insert_sorted};
use super::scaler::GUARD_BITS;
use crate::base::{Grid, isqrt_u32};
use crate::kernel::{prevent_const_folding, prevent_unroll, slices};

/// A sensor that is starting up repeats one wrong reading. Up to this many such samples are
/// skipped, and at most half of those that the scaling phase does not need.
const MAX_STARTUP_SAMPLES: u32 = 64;

/// The features are finalized over this many samples, so that no one sample is slow.
const FINALIZATION_LEN: u32 = 8;

/// In training, the map is pruned once per this many samples per node. So if a fraction `f` of the
/// samples are outliers, they hold at most `16 f` of the nodes.
const PRUNING_PERIOD_PER_NODE: u32 = 16;

/// A mutable view of a monitor's state.
pub(super) struct Detector<'a> {
    pub(super) status: &'a mut Status,
    pub(super) features: &'a mut [FeatureState],
    pub(super) map: FixedPointMap<'a>,
}

impl<'a> Detector<'a> {
    /// Returns `None` if `words` is too short.
    #[inline(always)]
    pub(super) fn new(grid: Grid, feature_count: usize, words: &'a mut [u32]) -> Option<Self> {
        let (status, rest) = words.split_first_chunk_mut::<STATUS_WORDS>()?;
        let (features, rest) = rest.split_at_mut_checked(feature_count * FEATURE_WORDS)?;
        let features = features.as_chunks_mut::<FEATURE_WORDS>().0.get_mut(..feature_count)?;
        let (hits, rest) = rest.split_at_mut_checked(grid.nodes())?;
        let weights = bytemuck::must_cast_slice_mut(rest.get_mut(..grid.nodes() * feature_count)?);
        Some(Self {
            status: must_cast_mut(status),
            features: bytemuck::must_cast_slice_mut(features),
            map: FixedPointMap { grid, feature_count, hits, weights },
        })
    }

    /// Processes one sample. `readings` is overwritten with its coordinates.
    #[inline(always)]
    pub(super) fn observe(&mut self, readings: &mut [i32]) -> Observation {
        let phase = Phase::from_index(self.status.phase);
        let mut observation = Observation {
            phase,
            score: 0,
            baseline_distance: 0,
            is_anomaly: false,
            is_alarm: false,
            node: 0,
            feature: 0,
        };
        if phase == Phase::Scaling {
            self.estimate_scales(readings);
        } else {
            self.score_sample(readings, &mut observation);
            if phase == Phase::Watching {
                self.detect_anomaly(readings, &mut observation);
            } else {
                self.train(readings, &mut observation);
            }
        }
        if phase != Phase::Watching {
            self.status.elapsed = self.status.elapsed.wrapping_add(1);
            if self.status.elapsed >= self.status.phase_len {
                self.end_phase(phase);
            }
        }
        observation
    }

    /// The weights first hold each feature's warm-up readings. Then they collect raw samples at
    /// even intervals, which become the initial nodes, so that a mode that ends early is learned.
    #[inline(always)]
    fn estimate_scales(&mut self, readings: &[i32]) {
        let Status { elapsed, phase_len, run_length: skipped_count, .. } = *self.status;
        let count = elapsed.wrapping_sub(skipped_count) as usize;
        let node_count = self.map.hits.len();
        let warmup_len = WARMUP_LEN.min(node_count);
        let optional_len = phase_len.wrapping_sub(warmup_len as u32 + FINALIZATION_LEN);
        if count == 1 && skipped_count < (optional_len / 2).min(MAX_STARTUP_SAMPLES) {
            for (feature, reading) in prevent_const_folding(readings).iter().enumerate() {
                prevent_unroll();
                if self.map.weights.get(feature * warmup_len) == Some(reading) {
                    self.status.run_length = skipped_count + 1;
                    return;
                }
            }
        }

        let remaining = phase_len.wrapping_sub(elapsed);
        // After the warm-up and before finalization, this is in range.
        let node = divide(
            (count.wrapping_sub(warmup_len) as u32).wrapping_mul(node_count as u32),
            optional_len.wrapping_sub(skipped_count),
        ) as usize;
        for (feature, (state, &reading)) in prevent_const_folding(&mut *self.features)
            .iter_mut()
            .zip(prevent_const_folding(readings))
            .enumerate()
        {
            prevent_unroll();
            let warmup = slices::row_mut(self.map.weights, warmup_len, feature);
            if let Some(sorted) = warmup.get_mut(..count.wrapping_add(1)) {
                insert_sorted(sorted, reading);
                if sorted.len() == warmup_len {
                    *state.estimator_mut() = ScaleEstimator::from_warmup(sorted);
                }
            } else if remaining > FINALIZATION_LEN {
                state.estimator_mut().update(reading);
                self.map.store_reading(node, feature, reading);
            } else if remaining == 1 + feature as u32 % FINALIZATION_LEN {
                state.finalize_scale();
                self.map.standardize_column(feature, &state.scaler);
            }
        }
    }

    /// Replaces `readings` with their coordinates, and finds the BMU and the distances to it.
    #[inline(always)]
    fn score_sample(&self, readings: &mut [i32], observation: &mut Observation) {
        let features = prevent_const_folding(&*self.features);
        for (reading, state) in prevent_const_folding(&mut *readings).iter_mut().zip(features) {
            prevent_unroll();
            *reading = state.scaler.standardize(*reading, state.drift.offset);
        }
        (observation.node, observation.score) = self.map.find_bmu(readings);

        let mut max_residual = 0;
        let mut squared_baseline_distance = 0;
        let bmu_weights = self.map.row(observation.node);
        for (feature, ((state, value), &weight)) in
            features.iter().zip(&*readings).zip(bmu_weights).enumerate()
        {
            prevent_unroll();
            let residual = value.wrapping_sub(weight);
            if residual.unsigned_abs() > max_residual {
                max_residual = residual.unsigned_abs();
                observation.feature = feature;
            }
            let uncompensated = residual.wrapping_add(state.drift.offset) >> GUARD_BITS;
            squared_baseline_distance += (uncompensated * uncompensated).cast_unsigned();
            squared_baseline_distance = squared_baseline_distance.min(MAX_SQUARED_DISTANCE);
        }
        // Until there is a threshold the offsets are 0, and training needs the time.
        observation.baseline_distance = if self.status.threshold > 0 {
            isqrt_u32(squared_baseline_distance)
        } else {
            observation.score
        };
    }

    /// Sets `is_anomaly` and `is_alarm`, and updates the drift offsets. No node moves.
    #[inline(always)]
    fn detect_anomaly(&mut self, sample: &[i32], observation: &mut Observation) {
        let status = &mut *self.status;
        observation.is_anomaly = observation.score > status.threshold;
        if observation.is_anomaly {
            status.run_length = status.run_length.saturating_add(1);
        } else {
            status.run_length = 0;
            if let Some(hits) = self.map.hits.get_mut(observation.node) {
                *hits = hits.saturating_add(1);
            }
        }
        observation.is_alarm = status.run_length >= status.config().in_a_row;

        // The feature that causes an anomaly is not tracked, so a step stays reported. The others
        // are, or their drift would make the alarm outlast the fault.
        let faulty_feature = if observation.is_anomaly { observation.feature } else { usize::MAX };
        let drift_rate = divide(1 << GUARD_BITS, status.config().drift_samples);
        let columns = prevent_const_folding(&mut *self.features)
            .iter_mut()
            .zip(sample)
            .zip(self.map.row(observation.node));
        for (feature, ((state, value), &weight)) in columns.enumerate() {
            prevent_unroll();
            if feature != faulty_feature {
                state.drift.update(value.wrapping_sub(weight), drift_rate);
            }
        }
    }

    /// Trains on a sample that has been scored.
    #[inline(always)]
    fn train(&mut self, sample: &[i32], observation: &mut Observation) {
        let status = &mut *self.status;
        let is_calibrating = observation.phase == Phase::Calibrating;
        if is_calibrating {
            status.top_scores.insert(observation.score);
        }

        // A sample that scores less than the previous one seldom needs a node of its own. Spending
        // its time on the order instead keeps the worst case per sample low.
        let should_order = !is_calibrating && observation.score < status.previous_score;
        status.previous_score = observation.score;
        if !should_order
            && let Some(node) = self.map.try_free_node(observation.score, &mut status.random_state)
        {
            observation.node = node;
        }
        self.map.add_sample(observation.node, sample);
        if should_order {
            self.map.improve_order(&mut status.random_state);
        }

        status.run_length = status.run_length.wrapping_add(1);
        if status.run_length >= PRUNING_PERIOD_PER_NODE * self.map.hits.len() as u32 {
            status.run_length = 0;
            FixedPointMap::prune(self.map.hits);
        }

        // Enrolling a mode is not drift.
        if status.is_enrolling() {
            return;
        }
        let rate = get_mean_rate(status.elapsed);
        for (state, &value) in prevent_const_folding(&mut *self.features).iter_mut().zip(sample) {
            prevent_unroll();
            let drift = &mut state.drift;
            let mean =
                if is_calibrating { &mut drift.calibration_mean } else { &mut drift.mapping_mean };
            update_mean(mean, value, rate);
        }
    }

    #[inline(always)]
    fn end_phase(&mut self, phase: Phase) {
        let status = &mut *self.status;
        let config = status.config();
        let len_after_scaling = config.samples - config.scaling_len();
        let calibration_len =
            config.calibration_len(len_after_scaling.wrapping_sub(config.samples / 4));
        match phase {
            Phase::Scaling => status.phase_len = len_after_scaling - calibration_len,
            Phase::Mapping => status.phase_len = calibration_len,
            Phase::Calibrating | Phase::Watching => {
                // The earlier modes still need the earlier threshold, so an enrollment only raises
                // it, and does not extrapolate.
                let quantile = status.top_scores.estimate_quantile(
                    status.phase_len,
                    config.per_million,
                    !status.is_enrolling(),
                );
                status.threshold = quantile.max(status.threshold).max(1);
                for state in prevent_const_folding(&mut *self.features) {
                    prevent_unroll();
                    state.drift.finalize();
                }
                FixedPointMap::prune(self.map.hits);
            }
        }
        status.phase = phase as u32 + 1;
        status.elapsed = 0;
        status.run_length = 0;
    }
}
