//! Schedules, which give the neighborhood radius or the learning rate at each training step.

use core::ops::Range;

use crate::base::{Error, Float, Scalar};

/// The current step of a training plan. A step past the end is clamped to the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Progress {
    step: u64,
    steps: u64,
}

impl Progress {
    /// Step `step`, counted from 0, of `steps`.
    #[must_use]
    #[inline]
    pub fn new(step: u64, steps: u64) -> Self {
        let steps = steps.max(1);
        Self { step: step.min(steps - 1), steps }
    }

    /// The current step, from 0.
    #[must_use]
    pub const fn step(self) -> u64 {
        self.step
    }

    /// The number of steps in the plan.
    #[must_use]
    pub const fn steps(self) -> u64 {
        self.steps
    }

    /// The fraction completed: 0 at the first step and 1 at the last. It is 1 in a one-step plan.
    #[must_use]
    pub fn fraction(self) -> f64 {
        self.fraction_as()
    }

    #[inline(always)]
    fn fraction_as<T: Float>(self) -> T {
        if self.steps == 1 {
            return T::one();
        }
        to_float::<T>(self.step) / to_float(self.steps - 1)
    }
}

/// Converts `count` directly, so that an `f32` map needs no `f64` arithmetic.
#[inline(always)]
fn to_float<T: Float>(count: u64) -> T {
    if const { T::IS_F32 } { T::cast_f32(count as f32) } else { T::cast_f64(count as f64) }
}

/// A value for each step of training. A plain `f64` is a constant schedule, and a closure from
/// [`Progress`] to `f64` is a schedule too.
///
/// ```
/// use somkit::{Batch, schedule::{Linear, Progress}};
///
/// let constant = Batch::new(10).radius(2.0);
/// let decreasing = Batch::new(10).radius(Linear { start: 4.0, end: 1.0 });
/// let inverse_time = |progress: Progress| 4.0 / (1.0 + 3.0 * progress.fraction());
/// let custom = Batch::new(10).radius(inverse_time);
/// ```
pub trait Schedule {
    /// Whether the value is a monotone function of the step. Training then validates only the
    /// first and last values before it starts, rather than all of them.
    const MONOTONE: bool = false;

    /// The value at one step. It must depend on nothing but `progress`.
    fn at(&self, progress: Progress) -> f64;

    /// The value for an `f32` map. By default it is computed in `f64`, which is slow on a
    /// microcontroller.
    #[inline]
    fn at_f32(&self, progress: Progress) -> f32 {
        self.at(progress) as f32
    }
}

/// An object-safe [`Schedule`] for a map of scalar type `T`.
pub(super) trait DynSchedule<T> {
    fn is_monotone(&self) -> bool;
    fn value(&self, progress: Progress) -> T;
}

impl<T: Float, S: Schedule> DynSchedule<T> for S {
    fn is_monotone(&self) -> bool {
        S::MONOTONE
    }

    #[inline(always)]
    fn value(&self, progress: Progress) -> T {
        if const { T::IS_F32 } {
            T::cast_f32(self.at_f32(progress))
        } else {
            T::cast_f64(self.at(progress))
        }
    }
}

/// Applies `check` to the values of `schedule` at `steps`, in a plan of `step_count` steps. For a
/// monotone schedule, only steps 0 and 1 and the last step are evaluated.
pub(super) fn check_schedule<T>(
    schedule: &dyn DynSchedule<T>,
    steps: &Range<u64>,
    step_count: u64,
    check: fn(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let check_step = |step| check(schedule.value(Progress::new(step, step_count)));
    if schedule.is_monotone() {
        [0, 1, step_count].into_iter().try_for_each(check_step)
    } else {
        (steps.start.min(step_count - 1)..steps.end.min(step_count)).try_for_each(check_step)
    }
}

/// Implements [`Schedule`] for a type whose `value_as` is generic in the scalar.
macro_rules! impl_schedule {
    ($type:ty, monotone: $monotone:literal) => {
        impl Schedule for $type {
            const MONOTONE: bool = $monotone;

            #[inline]
            fn at(&self, progress: Progress) -> f64 {
                self.value_as(progress)
            }

            #[inline]
            fn at_f32(&self, progress: Progress) -> f32 {
                self.value_as(progress)
            }
        }
    };
}

impl Schedule for f64 {
    const MONOTONE: bool = true;

    #[inline]
    fn at(&self, _: Progress) -> f64 {
        *self
    }
}

impl<F: Fn(Progress) -> f64> Schedule for F {
    #[inline]
    fn at(&self, progress: Progress) -> f64 {
        self(progress)
    }
}

/// Linear interpolation from `start` to `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    /// The value at the first step.
    pub start: f64,
    /// The value at the last step.
    pub end: f64,
}

impl_schedule!(Linear, monotone: true);

impl Linear {
    #[inline(always)]
    fn value_as<T: Float>(&self, progress: Progress) -> T {
        let fraction: T = progress.fraction_as();
        T::cast_f64(self.start) * (T::one() - fraction) + T::cast_f64(self.end) * fraction
    }
}

/// Geometric interpolation from `start` to `end`, with a constant ratio between steps. Both must be
/// positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometric {
    /// The value at the first step.
    pub start: f64,
    /// The value at the last step.
    pub end: f64,
}

impl_schedule!(Geometric, monotone: true);

impl Geometric {
    #[inline(always)]
    fn value_as<T: Float>(&self, progress: Progress) -> T {
        interpolate_geometric(T::cast_f64(self.start), T::cast_f64(self.end), progress)
    }
}

/// Returns `start * (end / start)^fraction`, which is exactly `end` at the last step.
/// Training calls it in several places, so inlining it would take more flash.
#[inline(never)]
pub(super) fn interpolate_geometric<T: Float>(start: T, end: T, progress: Progress) -> T {
    let fraction: T = progress.fraction_as();
    if fraction == T::one() {
        end
    } else {
        start * (fraction * (end / start).portable_ln()).portable_exp()
    }
}

/// Exponential decay with a lower bound: `max(start * exp(-step / time_constant), floor)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exponential {
    /// The value at the first step.
    pub start: f64,
    /// The minimum value.
    pub floor: f64,
    /// The number of steps in which the value decreases by a factor of e.
    pub time_constant: f64,
}

impl_schedule!(Exponential, monotone: true);

impl Exponential {
    #[inline(always)]
    fn value_as<T: Float>(&self, progress: Progress) -> T {
        let exponent = -to_float::<T>(progress.step()) / T::cast_f64(self.time_constant);
        let floor = T::cast_f64(self.floor);
        let value = T::cast_f64(self.start) * exponent.portable_exp();
        // Unlike `max`, this propagates NaN, so that validation rejects it.
        if value < floor || floor.is_nan() { floor } else { value }
    }
}

/// Exponential decay in two phases, of one third and two thirds of the steps. In each, the value
/// goes from `start` toward `end` as `end + (start - end) * exp(-10 * step / steps)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TwoPhase {
    /// The start and end of the first phase.
    pub first: [f64; 2],
    /// The start and end of the second phase.
    pub second: [f64; 2],
}

impl_schedule!(TwoPhase, monotone: false);

impl TwoPhase {
    /// The number of time constants in each phase.
    const DECAY_RATE: f64 = 10.0;

    #[inline(always)]
    fn value_as<T: Float>(&self, progress: Progress) -> T {
        let step = progress.step();
        let first_len = progress.steps() / 3;
        let ([start, end], phase_step, phase_len) = if step < first_len {
            (self.first, step, first_len)
        } else {
            (self.second, step - first_len, progress.steps() - first_len)
        };
        let exponent = T::cast_f64(-Self::DECAY_RATE) * to_float(phase_step) / to_float(phase_len);
        T::cast_f64(end) + (T::cast_f64(start) - T::cast_f64(end)) * exponent.portable_exp()
    }
}
