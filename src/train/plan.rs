//! The [`Plan`] trait, which lets one entry point run either batch or online training.

use core::ops::Range;

use super::batch::{Batch, BatchTrainer};
use super::neighborhood::Neighborhood;
use super::online::{Online, OnlineTrainer};
use super::schedule::Schedule;
use super::step::Observer;
use crate::base::{Error, Float, Sealed, Token};
use crate::data::Reader;
use crate::distance::{CodebookMut, MetricRef};
use crate::memory::Scratch;

/// A training algorithm with its hyperparameters: [`Batch`] or [`Online`]. This trait is sealed.
pub trait Plan: Sealed {
    /// The number of steps that the plan takes on `samples` samples.
    fn steps(&self, samples: usize) -> u64;

    #[doc(hidden)]
    fn erase<T: Float>(&self, sample_count: usize, _: Token) -> ErasedPlan<'_, T>;
}

impl<N, S> Sealed for Batch<N, S> {}

impl<N: Neighborhood, S: Schedule> Plan for Batch<N, S> {
    fn steps(&self, _: usize) -> u64 {
        self.epochs()
    }

    #[inline(always)]
    fn erase<T: Float>(&self, _: usize, _: Token) -> ErasedPlan<'_, T> {
        ErasedPlan::Batch(self.trainer())
    }
}

impl<N, S, L> Sealed for Online<N, S, L> {}

impl<N: Neighborhood, S: Schedule, L: Schedule> Plan for Online<N, S, L> {
    #[inline]
    fn steps(&self, samples: usize) -> u64 {
        self.step_count(samples)
    }

    #[inline(always)]
    fn erase<T: Float>(&self, sample_count: usize, _: Token) -> ErasedPlan<'_, T> {
        ErasedPlan::Online(self.trainer(sample_count))
    }
}

/// A type-erased [`Plan`] for a map of scalar type `T`.
pub enum ErasedPlan<'a, T> {
    Batch(BatchTrainer<'a, T>),
    Online(OnlineTrainer<'a, T>),
}

impl<T: Float> ErasedPlan<'_, T> {
    /// Validates every parameter that `steps` will use.
    #[inline(always)]
    pub(crate) fn check(&self, steps: &Range<u64>) -> Result<(), Error> {
        match self {
            Self::Batch(trainer) => trainer.check(steps),
            Self::Online(trainer) => trainer.check(steps),
        }
    }

    /// Runs `steps`, and returns the step to resume from.
    #[inline(always)]
    pub(crate) fn run<K: MetricRef<T>>(
        &self,
        codebook: &mut CodebookMut<'_, T, K>,
        reader: &mut Reader<'_, T>,
        steps: Range<u64>,
        scratch: Scratch<'_>,
        observer: Observer<'_>,
    ) -> Result<u64, Error> {
        match self {
            Self::Batch(trainer) => trainer.run(codebook, reader, steps, scratch, observer),
            Self::Online(trainer) => trainer.run(codebook, reader, steps, scratch, observer),
        }
    }
}
