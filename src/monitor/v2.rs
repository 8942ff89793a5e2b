//! Migrates a checkpoint of format version 2, which has the same number of words as version 3.
//!
//! Its z-scores were not compressed, and its drift was unbounded. The nodes as they had drifted
//! become the baseline, and the scales, hits and threshold are kept. It did not record how far the
//! training data moved, so it gets no drift compensation. A checkpoint from the scaling phase has
//! no nodes, scales or threshold yet, and restarts that phase.

use bytemuck::{Pod, Zeroable, must_cast};

use super::detector::Detector;
use super::layout::{FeatureState, Status};
use super::observation::Phase;
use super::scaler::{FeatureScaler, GUARD_BITS, KNEE, compress};
use crate::base::Grid;

pub(super) const VERSION: u8 = 2;

/// A z-score was `((reading - center) * gain >> pre_shift + post_shift) - drift_offset`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FeatureStateV2 {
    center: i32,
    gain: u32,
    pre_shift: u32,
    post_shift: u32,
    /// With [`GUARD_BITS`].
    drift_offset: i32,
    obsolete: [u32; 2],
}

/// Converts `words` in place.
pub(super) fn migrate(grid: Grid, feature_count: usize, words: &mut [u32]) {
    let Some(Detector { status, features, map }) = Detector::new(grid, feature_count, words) else {
        return;
    };
    if status.phase == Phase::Scaling as u32 {
        *status = Status::new(status.config());
        map.hits.fill(0);
        return;
    }
    // These two words held moving averages.
    status.random_state = 0;
    status.previous_score = 0;

    for (feature, state) in features.iter_mut().enumerate() {
        let old: FeatureStateV2 = must_cast(*state);
        let shift = old.pre_shift.wrapping_add(old.post_shift);
        // The center absorbs the drift, and the weights the remaining fraction of a count.
        let scaled_offset = i64::from(old.drift_offset >> GUARD_BITS).wrapping_shl(shift);
        let counts = scaled_offset.checked_div(old.gain.into()).unwrap_or(0);
        let center = i64::from(old.center).saturating_add(counts);
        let center = center.clamp(i32::MIN.into(), i32::MAX.into());
        let scaled_move = (center - i64::from(old.center)).wrapping_mul(old.gain.into());
        let absorbed_offset = (scaled_move << GUARD_BITS).wrapping_shr(shift) as i32;
        let remainder = old.drift_offset.wrapping_sub(absorbed_offset);

        let scaler = FeatureScaler { center: center as i32, gain: old.gain, shift };
        *state = FeatureState { scaler, ..Zeroable::zeroed() };
        let mut index = feature;
        while let Some(weight) = map.weights.get_mut(index) {
            *weight = compress_weight(weight.saturating_add(remainder));
            index += feature_count;
        }
    }
}

fn compress_weight(weight: i32) -> i32 {
    let magnitude = weight.unsigned_abs() >> GUARD_BITS;
    if magnitude < KNEE {
        return weight;
    }
    weight.signum() * (compress(magnitude) << GUARD_BITS).cast_signed()
}
