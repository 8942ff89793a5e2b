//! Training steps: their ranges, and the report that an observer receives after each.

use core::ops::{Bound, ControlFlow, Range, RangeBounds};

/// The statistics of one training step: an epoch of [`Batch`](crate::Batch), or one sample of
/// [`Online`](crate::Online).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Step {
    /// The index of this step, from 0. To resume after it, train from `index + 1`.
    pub index: u64,
    /// The number of steps in the whole plan.
    pub steps: u64,
    /// The neighborhood radius.
    pub radius: f64,
    /// The learning rate; 1 for a batch step.
    #[doc(alias = "learning_rate")]
    pub rate: f64,
    /// The quantization error **before** the update: the mean distance from this step's samples to
    /// their best-matching units (BMUs).
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::base::deserialize_or_infinity")
    )]
    pub error_before: f64,
    /// The size of the update. For a batch step, it is the Euclidean norm of the change in all the
    /// weights. For an online step, it is the distance that the BMU moved, a fraction of
    /// `error_before`.
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::base::deserialize_or_infinity")
    )]
    pub change: f64,
}

/// A callback that runs after each step, and can stop training. With `None`, training does not
/// compute the statistics in [`Step`].
pub(crate) type Observer<'a> = Option<&'a mut dyn FnMut(&Step) -> ControlFlow<()>>;

/// Converts `steps` to a half-open range. An unbounded end becomes `step_count`.
pub(crate) fn resolve_steps(steps: &impl RangeBounds<u64>, step_count: u64) -> Range<u64> {
    let start = match steps.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match steps.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => step_count,
    };
    start..end.max(start)
}
