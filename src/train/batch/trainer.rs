//! The batch step, and the loop that runs it on a growing subsample of the data.

use core::ops::Range;

use super::accumulator::SampleAccumulator;
use super::sums::NodeSums;
use super::update::{UpdateParams, update_codebook};
use crate::base::{Error, Float, Grid, ParameterValue, Scalar};
use crate::data::Reader;
use crate::distance::{Codebook, CodebookMut, MetricRef, dispatch_erased};
use crate::memory::Scratch;
use crate::search::BulkSearch;
use crate::train::kernel_schedule::KernelSchedule;
use crate::train::schedule::Progress;
use crate::train::step::{Observer, Step};

/// The minimum size of a subsample. `docs/performance.md` gives the errors that result from the
/// subsampling constants.
const MIN_SUBSAMPLE_LEN: usize = 256;
/// The minimum number of samples for each square region of the grid whose side is the radius. The
/// nodes of such a region move together, so the same samples determine all of them.
const MIN_SAMPLES_PER_REGION: usize = 3;
/// The sampling error of a region's mean grows with the feature count, and on unstructured data it
/// disorders the map. So a region gets one sample for this many features, up to the maximum.
const FEATURES_PER_REGION_SAMPLE: usize = 6;
const MAX_SAMPLES_PER_REGION: usize = 6;
/// With `n` steps remaining, the stride is at most `n` times this value. With a larger stride, a
/// distant cluster of 0.1% of the samples is missed too often to get nodes of its own.
const MAX_STRIDE_PER_REMAINING_STEP: u64 = 3;
/// The number of final steps that read every sample. The first of them may be the first to read an
/// outlier, which displaces nodes, and the others let the remaining nodes adapt.
const FULL_BATCH_STEP_COUNT: u64 = 3;
/// A subsampled step updates only the nodes whose neighborhood-weighted sample count exceeds this.
/// Otherwise a rare cluster would lose its nodes whenever a subsample omits it.
const SUBSAMPLE_COUNT_THRESHOLD: f64 = 0.5;

/// A closure for the first phase of a step, which adds the step's samples to zeroed [`NodeSums`].
/// Its last argument, if present, receives the total distance from the samples to their BMUs.
pub(crate) trait AccumulateFn<T, K>:
    FnOnce(&Codebook<'_, T, K>, &mut NodeSums<'_, T>, Option<&mut f64>) -> Result<(), Error>
{
}

impl<T, K, F> AccumulateFn<T, K> for F where
    F: FnOnce(&Codebook<'_, T, K>, &mut NodeSums<'_, T>, Option<&mut f64>) -> Result<(), Error>
{
}

/// The measured part of a [`Step`].
#[derive(Clone, Copy)]
struct StepStats {
    /// The mean distance from a sample to its BMU, before the update.
    mean_distance: f64,
    /// The Euclidean norm of the change in the codebook.
    change_norm: f64,
}

/// A type-erased [`Batch`](crate::Batch) for a map of scalar type `T`.
pub struct BatchTrainer<'a, T> {
    pub(super) epochs: u64,
    pub(super) kernel_schedule: KernelSchedule<'a, T>,
    pub(super) is_full_batch: bool,
}

impl<T: Float> BatchTrainer<'_, T> {
    /// Validates every parameter that `steps` will use.
    #[inline(always)]
    pub(crate) fn check(&self, steps: &Range<u64>) -> Result<(), Error> {
        Error::require(self.epochs > 0, "epochs", ParameterValue::integer(0), "at least 1")?;
        self.kernel_schedule.check(steps, self.epochs)
    }

    /// Runs `steps` on the samples of `reader`, and returns the step to resume from.
    #[inline(always)]
    pub(crate) fn run<K: MetricRef<T>>(
        &self,
        codebook: &mut CodebookMut<'_, T, K>,
        reader: &mut Reader<'_, T>,
        steps: Range<u64>,
        scratch: Scratch<'_>,
        observer: Observer<'_>,
    ) -> Result<u64, Error> {
        let trainer = self;
        dispatch_erased!(run_steps(
            mut codebook,
            trainer: &BatchTrainer<'_, T>,
            reader: &mut Reader<'_, T>,
            steps: Range<u64>,
            scratch: Scratch<'_>,
            observer: Observer<'_>
        ) -> Result<u64, Error>)
    }

    /// Runs step `step` on the samples that `accumulate` adds, and returns its report.
    #[inline(always)]
    pub(crate) fn run_reported_step<K: MetricRef<T>>(
        &self,
        codebook: &mut CodebookMut<'_, T, K>,
        step: u64,
        sums: &mut NodeSums<'_, T>,
        thread_count: usize,
        accumulate: impl AccumulateFn<T, K>,
    ) -> Result<Step, Error> {
        let radius = self.radius(codebook.shape.grid, step);
        let params = UpdateParams { radius, count_threshold: T::ZERO };
        let stats = self.run_step(codebook, params, sums, thread_count, true, accumulate)?;
        Ok(self.build_report(step, radius, stats))
    }

    /// Runs one step: accumulates the samples into `sums`, and updates the codebook from them.
    ///
    /// Without `collects_stats`, the result is all zeros and no `f64` arithmetic is added. The flag
    /// is a constant after inlining, so `f32` firmware with no observer links no `f64` routine.
    #[inline(always)]
    fn run_step<K: MetricRef<T>>(
        &self,
        codebook: &mut CodebookMut<'_, T, K>,
        params: UpdateParams<T>,
        sums: &mut NodeSums<'_, T>,
        thread_count: usize,
        collects_stats: bool,
        accumulate: impl AccumulateFn<T, K>,
    ) -> Result<StepStats, Error> {
        let mut total_distance = 0.0;
        sums.clear();
        accumulate(&codebook.view(), sums, collects_stats.then_some(&mut total_distance))?;

        let mut mean_distance = 0.0;
        if collects_stats {
            let sample_count = sums.sample_count();
            if sample_count == 0.0 {
                return Err(Error::NoSamples);
            }
            mean_distance = total_distance / sample_count;
        }

        let kernel_schedule = &self.kernel_schedule;
        let change_norm = dispatch_erased!(update_codebook(
            mut codebook,
            kernel_schedule: &KernelSchedule<'_, T>,
            params: UpdateParams<T>,
            sums: &mut NodeSums<'_, T>,
            collects_stats: bool,
            thread_count: usize
        ) -> Result<f64, Error>)?;
        Ok(StepStats { mean_distance, change_norm })
    }

    fn build_report(&self, step: u64, radius: T, stats: StepStats) -> Step {
        Step {
            index: step,
            steps: self.epochs,
            radius: radius.as_f64(),
            rate: 1.0,
            error_before: stats.mean_distance,
            change: stats.change_norm,
        }
    }

    #[inline(always)]
    fn radius(&self, grid: Grid, step: u64) -> T {
        self.kernel_schedule.radius(grid, Progress::new(step, self.epochs))
    }

    /// The stratum size at `step`: the step reads one of every `stride` consecutive samples.
    #[inline(always)]
    fn subsample_stride<K: MetricRef<T>>(
        &self,
        shape: &Codebook<'_, T, K>,
        step: u64,
        radius: T,
        sample_count: usize,
    ) -> usize {
        let remaining_steps = self.epochs.saturating_sub(step);
        if self.is_full_batch || remaining_steps <= FULL_BATCH_STEP_COUNT {
            return 1;
        }
        let grid = shape.grid;
        let samples_per_region = (shape.feature_count() / FEATURES_PER_REGION_SAMPLE)
            .clamp(MIN_SAMPLES_PER_REGION, MAX_SAMPLES_PER_REGION);
        let radius_in_cells = radius / self.kernel_schedule.cell_radius(grid);
        let count_regions = |side: usize| (T::from_index(side) / radius_in_cells).max(T::one());
        let required_samples = T::from_index(samples_per_region)
            * count_regions(grid.width())
            * count_regions(grid.height());
        let subsample_len = required_samples.to_index().max(MIN_SUBSAMPLE_LEN);
        let stride = (sample_count / subsample_len).max(1);
        let max_stride = remaining_steps.saturating_mul(MAX_STRIDE_PER_REMAINING_STEP);
        (stride as u64).min(max_stride) as usize
    }
}

/// The body of [`BatchTrainer::run`].
#[inline(always)]
fn run_steps<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    trainer: &BatchTrainer<'_, T>,
    reader: &mut Reader<'_, T>,
    steps: Range<u64>,
    mut scratch: Scratch<'_>,
    mut observer: Observer<'_>,
) -> Result<u64, Error> {
    let shape = codebook.shape;
    let collects_stats = observer.is_some();
    // One search serves every step, so that it keeps its index and its cost estimates.
    let mut search = BulkSearch::new(&shape, reader, 1, &mut scratch)?;
    let mut sums = NodeSums::new(&shape, scratch.arena)?;

    for step in steps.clone() {
        let radius = trainer.radius(shape.grid, step);
        let stride = trainer.subsample_stride(&shape, step, radius, reader.total_count());
        // An invalid sample must be reported before the codebook changes, even if the first
        // subsample omits it.
        if step == steps.start && stride > 1 {
            reader.check_all()?;
        }
        reader.subsample(stride, step as u32);
        let count_threshold =
            if stride > 1 { T::cast_f64(SUBSAMPLE_COUNT_THRESHOLD) } else { T::ZERO };

        let stats = trainer.run_step(
            codebook,
            UpdateParams { radius, count_threshold },
            &mut sums,
            scratch.thread_count,
            collects_stats,
            #[inline(always)]
            |codebook, sums, total_distance| {
                let (mut accumulator, _) = SampleAccumulator::new(sums)?;
                accumulator.add_samples(codebook, &mut search, reader, total_distance)
            },
        )?;
        if let Some(observer) = &mut observer
            && observer(&trainer.build_report(step, radius, stats)).is_break()
        {
            return Ok(step + 1);
        }
    }
    Ok(steps.end)
}
