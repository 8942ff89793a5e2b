//! [`Batch`], the builder for the hyperparameters of batch training.

use super::trainer::BatchTrainer;
use crate::base::Float;
use crate::train::kernel_schedule::{KernelOptions, RadiusUnit};
use crate::train::neighborhood::{Gaussian, Neighborhood};
use crate::train::schedule::{Geometric, Schedule};

const DEFAULT_EPOCHS: u64 = 30;

/// Batch training, by Kohonen's batch map algorithm.
///
/// Each step finds every sample's best-matching unit (BMU), then sets every node to the
/// neighborhood-weighted mean of the samples. A node with no BMU in its neighborhood is unchanged.
///
/// It needs no learning rate and no seed. By default it takes 30 steps, with a Gaussian whose
/// radius decreases geometrically from a quarter of the map's longer side to 0.65 cells.
///
/// While the radius is large, a few hundred samples determine the map. So on a larger data set,
/// each step reads a new random subsample, which grows as the radius decreases, and the last three
/// steps read every sample. The subsample depends only on the step's index.
/// [`every_row`](Self::every_row) disables subsampling.
///
/// ```
/// use somkit::{Batch, neighborhood::Bubble, schedule::Linear};
///
/// let plan = Batch::new(50).neighborhood(Bubble).radius(Linear { start: 6.0, end: 1.0 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Batch<N = Gaussian, S = Geometric> {
    epochs: u64,
    kernel: KernelOptions<N, S>,
    is_full_batch: bool,
}

impl Default for Batch {
    fn default() -> Self {
        Self::new(DEFAULT_EPOCHS)
    }
}

impl Batch {
    /// The default plan, with `epochs` steps.
    #[must_use]
    pub const fn new(epochs: u64) -> Self {
        Self { epochs, kernel: KernelOptions::DEFAULT, is_full_batch: false }
    }
}

impl<N, S> Batch<N, S> {
    /// Sets the neighborhood function.
    #[must_use]
    pub fn neighborhood<New: Neighborhood>(self, neighborhood: New) -> Batch<New, S> {
        let KernelOptions { radius, unit, .. } = self.kernel;
        Batch {
            epochs: self.epochs,
            kernel: KernelOptions { neighborhood, radius, unit },
            is_full_batch: self.is_full_batch,
        }
    }

    /// Sets the schedule of the neighborhood radius.
    #[must_use]
    pub fn radius<New: Schedule>(self, radius: New) -> Batch<N, New> {
        let KernelOptions { neighborhood, unit, .. } = self.kernel;
        Batch {
            epochs: self.epochs,
            kernel: KernelOptions { neighborhood, radius: Some(radius), unit },
            is_full_batch: self.is_full_batch,
        }
    }

    /// Sets the unit of the radius.
    #[must_use]
    pub fn radius_unit(mut self, unit: RadiusUnit) -> Self {
        self.kernel.unit = unit;
        self
    }

    /// Selects full-batch training: every step reads every sample, as in the original algorithm.
    #[doc(alias = "full_batch")]
    #[must_use]
    pub fn every_row(mut self) -> Self {
        self.is_full_batch = true;
        self
    }
}

impl<N: Neighborhood, S: Schedule> Batch<N, S> {
    #[inline(always)]
    pub(in crate::train) fn epochs(&self) -> u64 {
        self.epochs
    }

    #[inline(always)]
    pub(crate) fn trainer<T: Float>(&self) -> BatchTrainer<'_, T> {
        BatchTrainer {
            epochs: self.epochs,
            kernel_schedule: self.kernel.erase(),
            is_full_batch: self.is_full_batch,
        }
    }
}
