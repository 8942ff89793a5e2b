//! [`Online`], the builder for the hyperparameters of online training.

use super::trainer::OnlineTrainer;
use crate::base::{Error, Float, ParameterValue, Scalar};
use crate::train::kernel_schedule::{KernelOptions, RadiusUnit};
use crate::train::neighborhood::{Gaussian, Neighborhood};
use crate::train::schedule::{Geometric, Schedule};

/// The number of passes over the samples in [`Online::default`].
const DEFAULT_EPOCHS: u64 = 10;
/// The minimum number of steps in [`Online::default`].
const MIN_DEFAULT_STEP_COUNT: u64 = 20_000;
const DEFAULT_LEARNING_RATE: Geometric = Geometric { start: 0.5, end: 0.02 };
/// Slightly less than a Gaussian's weight at three standard deviations.
const DEFAULT_CUTOFF: f64 = 0.011;

/// Online training, by Kohonen's sequential update rule.
///
/// Each step takes one sample, and moves the nodes around its best-matching unit (BMU) toward it:
/// `node += rate * weight * (sample - node)`.
///
/// By default the samples are shuffled, and each is used once per pass. The learning rate decreases
/// geometrically from 0.5 to 0.02. The neighborhood is that of [`Batch`](crate::Batch), truncated
/// at three standard deviations.
///
/// ```
/// use somkit::{Online, schedule::Linear};
///
/// let plan = Online::new(10_000).rate(Linear { start: 0.3, end: 0.0 }).seed(7);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Online<N = Gaussian, S = Geometric, L = Geometric> {
    kernel: KernelOptions<N, S>,
    rate: L,
    options: OnlineOptions,
}

/// The hyperparameters that have no type parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
struct OnlineOptions {
    /// `None` derives the number of steps from the number of samples.
    step_count: Option<u64>,
    /// `None` disables shuffling.
    seed: Option<u64>,
    cutoff: f64,
}

impl Default for Online {
    /// Ten passes over the samples, and at least 20,000 steps.
    fn default() -> Self {
        let mut plan = Self::new(0);
        plan.options.step_count = None;
        plan
    }
}

impl Online {
    /// The default plan, with `steps` steps.
    #[must_use]
    pub const fn new(steps: u64) -> Self {
        Self {
            kernel: KernelOptions::DEFAULT,
            rate: DEFAULT_LEARNING_RATE,
            options: OnlineOptions {
                step_count: Some(steps),
                seed: Some(0),
                cutoff: DEFAULT_CUTOFF,
            },
        }
    }
}

impl<N, S, L> Online<N, S, L> {
    /// Sets the neighborhood function.
    #[must_use]
    pub fn neighborhood<New: Neighborhood>(self, neighborhood: New) -> Online<New, S, L> {
        let Self { kernel: KernelOptions { radius, unit, .. }, rate, options } = self;
        Online { kernel: KernelOptions { neighborhood, radius, unit }, rate, options }
    }

    /// Sets the schedule of the neighborhood radius.
    #[must_use]
    pub fn radius<New: Schedule>(self, radius: New) -> Online<N, New, L> {
        let Self { kernel: KernelOptions { neighborhood, unit, .. }, rate, options } = self;
        Online { kernel: KernelOptions { neighborhood, radius: Some(radius), unit }, rate, options }
    }

    /// Sets the unit of the radius.
    #[must_use]
    pub fn radius_unit(mut self, unit: RadiusUnit) -> Self {
        self.kernel.unit = unit;
        self
    }

    /// Sets the schedule of the learning rate, whose values must be from 0 to 1.
    #[doc(alias = "learning_rate")]
    #[must_use]
    pub fn rate<New: Schedule>(self, rate: New) -> Online<N, S, New> {
        Online { kernel: self.kernel, rate, options: self.options }
    }

    /// Sets the neighborhood weight, from 1e-12 to 1, below which a node is not updated.
    #[must_use]
    pub fn cutoff(mut self, weight: f64) -> Self {
        self.options.cutoff = weight;
        self
    }

    /// Sets the seed for shuffling the samples. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = Some(seed);
        self
    }

    /// Disables shuffling: step `t` uses sample `t % count`.
    #[must_use]
    pub fn in_order(mut self) -> Self {
        self.options.seed = None;
        self
    }
}

impl<N: Neighborhood, S: Schedule, L: Schedule> Online<N, S, L> {
    #[inline]
    pub(in crate::train) fn step_count(&self, sample_count: usize) -> u64 {
        let default = (sample_count as u64).saturating_mul(DEFAULT_EPOCHS);
        self.options.step_count.unwrap_or(default.max(MIN_DEFAULT_STEP_COUNT))
    }

    #[inline(always)]
    pub(in crate::train) fn trainer<T: Float>(&self, sample_count: usize) -> OnlineTrainer<'_, T> {
        OnlineTrainer {
            step_count: self.step_count(sample_count),
            kernel_schedule: self.kernel.erase(),
            rate_schedule: &self.rate,
            cutoff: T::cast_f64(self.options.cutoff),
            seed: self.options.seed,
        }
    }

    /// The trainer for a stream of samples, whose count is unknown.
    #[inline(always)]
    pub(crate) fn streaming_trainer<T: Float>(&self) -> Result<OnlineTrainer<'_, T>, Error> {
        // Without shuffling, `learn` guarantees results bit-identical to those of `train`, whose
        // default number of steps depends on the sample count.
        let is_valid = self.options.step_count.is_some() || self.options.seed.is_some();
        Error::require(
            is_valid,
            "steps",
            ParameterValue::text("unset"),
            "given to `Online::new` for `learn` with `in_order`",
        )?;
        Ok(self.trainer(0))
    }
}
