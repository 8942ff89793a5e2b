//! The results of classification and of anomaly scoring.

/// The predicted class of one sample, with its nearest prototype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(bound(deserialize = "D: serde::Deserialize<'de>")))]
pub struct Prediction<D> {
    /// The class of the nearest prototype.
    pub class: u16,
    /// The node index of the nearest prototype (the BMU): `y * width + x`. In a tie, it is the
    /// lowest index.
    pub node: usize,
    /// The distance to that prototype in the space of the scaled readings, so it includes the
    /// directions that the projection drops. Readings beyond 8 deviations are compressed
    /// logarithmically. For an integer model, it is `u32::MAX` if a reading saturated.
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::base::deserialize_or_infinity")
    )]
    pub distance: D,
    /// The distance to the nearest prototype of any other class, minus the distance to the nearest
    /// prototype, both after the projection. If the model has only one class, it is infinite, or
    /// very large for an integer model.
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::base::deserialize_or_infinity")
    )]
    pub margin: D,
}

/// The anomaly score of one sample, and its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(bound(deserialize = "D: serde::Deserialize<'de>")))]
pub struct Score<D> {
    /// As in [`Prediction::class`].
    pub class: u16,
    /// As in [`Prediction::node`].
    pub node: usize,
    /// The anomaly score, which is [`Prediction::distance`].
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::base::deserialize_or_infinity")
    )]
    pub distance: D,
    /// The model's anomaly threshold.
    pub threshold: D,
    /// Whether `distance` is above `threshold`, or a reading saturated.
    pub is_anomaly: bool,
}
