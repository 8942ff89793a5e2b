//! A monitor's output for one sample.

/// The stage of a monitor's state machine. The stages come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Phase {
    /// Estimating each feature's center and scale. Samples get no score yet.
    Scaling,
    /// Training the map, and ordering its grid.
    #[doc(alias = "Training")]
    Mapping,
    /// Estimating the threshold, from each sample's score before the map is trained on it.
    Calibrating,
    /// Detecting anomalies. The map no longer changes.
    #[doc(alias = "Detecting")]
    Watching,
}

impl Phase {
    /// The variant's name, for error messages.
    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Scaling => "`Scaling`",
            Self::Mapping => "`Mapping`",
            Self::Calibrating => "`Calibrating`",
            Self::Watching => "`Watching`",
        }
    }

    /// The inverse of `phase as u32`. Any higher `index` maps to the last phase.
    pub(super) fn from_index(index: u32) -> Self {
        match index {
            0 => Self::Scaling,
            1 => Self::Mapping,
            2 => Self::Calibrating,
            _ => Self::Watching,
        }
    }
}

/// A monitor's result for one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Observation {
    /// The phase in which the sample was processed. Only [`Phase::Watching`] reports anomalies.
    pub phase: Phase,
    /// The anomaly score: the distance to the BMU (best matching unit) after drift compensation, in
    /// 128ths of a standard deviation, up to 46,340. Z-scores beyond 8 count logarithmically.
    pub score: u32,
    /// The distance to the same node with the drift compensation added back, in the same unit.
    ///
    /// The nodes do not move after training, so this is the distance from the learned baseline.
    /// Average it over many samples to trend wear, even before there is an alarm.
    pub baseline_distance: u32,
    /// Whether `score` exceeds the threshold.
    pub is_anomaly: bool,
    /// Whether the last [`in_a_row`](crate::Vigilance::in_a_row) samples were all anomalies.
    pub is_alarm: bool,
    /// The index of the BMU, `y * width + x`, which identifies an operating mode. Nodes change
    /// their indices during [`Phase::Mapping`].
    pub node: usize,
    /// The index of the feature that differs most from the BMU.
    pub feature: usize,
}
