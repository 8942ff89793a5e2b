//! A monitor's configuration, and the phase lengths that follow from it.

use super::division::divide;
use super::quantile::{MILLION, TOP_SCORE_COUNT};
use crate::base::{Error, ParameterValue};

/// The minimum number of training samples.
const MIN_SAMPLES: u32 = 100;

/// The configuration of a [`Monitor`](crate::Monitor): its training length, false-alarm rate,
/// debouncing and drift time constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "MonitorConfig")]
pub struct Vigilance {
    pub(super) samples: u32,
    pub(super) per_million: u32,
    pub(super) in_a_row: u32,
    pub(super) drift_samples: u32,
}

impl Vigilance {
    /// Trains on the first `samples` samples, at least 100, which must be normal.
    ///
    /// Each operating mode must occur among them. For the false-alarm rate to hold
    /// within a factor of 1.5, `samples` must be at least 50 divided by that rate.
    #[must_use]
    pub const fn new(samples: u32) -> Self {
        Self { samples, per_million: MILLION / 100, in_a_row: 1, drift_samples: 128 }
    }

    /// Sets the false-alarm rate, in anomalies per million normal samples: from 1 to 500,000. The
    /// default is 1%.
    #[must_use]
    pub const fn false_alarms_per_million(self, per_million: u32) -> Self {
        Self { per_million, ..self }
    }

    /// Sets the number of consecutive anomalies that raise an alarm. The default is 1.
    #[must_use]
    #[doc(alias = "min_consecutive_anomalies")]
    pub const fn in_a_row(self, in_a_row: u32) -> Self {
        Self { in_a_row, ..self }
    }

    /// Sets the time constant of drift compensation: from 32 to 65,536 samples, or 0 to disable it.
    /// The default is 128.
    ///
    /// Each feature is compensated by at most as much as its mean moved during training. Any drift
    /// beyond that is reported, however slow it is.
    #[must_use]
    pub const fn drift_samples(self, drift_samples: u32) -> Self {
        Self { drift_samples, ..self }
    }

    pub(super) const fn from_words(words: [u32; 4]) -> Self {
        let [samples, per_million, in_a_row, drift_samples] = words;
        Self { samples, per_million, in_a_row, drift_samples }
    }

    pub(super) const fn to_words(self) -> [u32; 4] {
        [self.samples, self.per_million, self.in_a_row, self.drift_samples]
    }

    pub(super) const fn validate(self) -> Result<(), Error> {
        let (name, value, must_be) = match self {
            Self { samples: ..MIN_SAMPLES, .. } => ("samples", self.samples, "at least 100"),
            Self { per_million: 0 | 500_001.., .. } => {
                ("false_alarms_per_million", self.per_million, "from 1 to 500000")
            }
            Self { in_a_row: 0, .. } => ("in_a_row", self.in_a_row, "at least 1"),
            Self { drift_samples: 1..32 | 65_537.., .. } => {
                ("drift_samples", self.drift_samples, "0, or from 32 to 65536")
            }
            _ => return Ok(()),
        };
        Err(Error::Parameter { name, value: ParameterValue::integer(value as usize), must_be })
    }

    /// The length of the scaling phase: a quarter of `samples`, up to 512.
    pub(super) const fn scaling_len(self) -> u32 {
        const MAX_LEN: u32 = 512;
        let quarter = self.samples / 4;
        if quarter < MAX_LEN { quarter } else { MAX_LEN }
    }

    /// The length of the calibration phase: `available` samples, or fewer if the threshold's rank
    /// would exceed [`TOP_SCORE_COUNT`].
    #[inline(never)]
    pub(super) fn calibration_len(self, available: u32) -> u32 {
        available.min(divide(TOP_SCORE_COUNT as u32 * MILLION, self.per_million).saturating_sub(1))
    }
}
