//! The online training loop, and the single step that serves streaming.

use core::ops::Range;

use super::layout::{CodebookLayout, NodeMajor};
use super::projected::ProjectedCodebook;
use super::stencil::{self, STENCIL_SCRATCH, Stencil};
use super::tiled::TiledCodebook;
use super::update::{flush_to_zero, update_nodes};
use crate::base::{Error, Float, ParameterValue, RandomPermutation, Scalar};
use crate::data::{Reader, Rows, impute_from_node};
use crate::distance::{CodebookMut, MetricRef, dispatch_erased};
use crate::memory::{ItemSize, Scratch, ScratchReq};
use crate::search::scan;
use crate::train::kernel_schedule::KernelSchedule;
use crate::train::metric_check::check_update_contracts;
use crate::train::schedule::{DynSchedule, Progress, check_schedule};
use crate::train::step::{Observer, Step};

/// A stencil that can cover the whole grid, and a copy of one sample.
pub(crate) const ONLINE_SCRATCH: ScratchReq =
    STENCIL_SCRATCH.plus(ScratchReq { per_feature: ItemSize::scalars(1), ..ScratchReq::slices(1) });

/// The number of steps after which the layout is rebuilt, to refit it to the codebook and to reset
/// its accumulated rounding error.
const REBUILD_INTERVAL: u64 = 4096;

/// The number of steps after which weights that have decayed to nearly zero are set to zero.
const FLUSH_INTERVAL: u64 = 256;

const MIN_CUTOFF: f64 = 1e-12;

/// A type-erased [`Online`](crate::Online) for a map of scalar type `T`.
pub struct OnlineTrainer<'a, T> {
    pub(super) step_count: u64,
    pub(super) kernel_schedule: KernelSchedule<'a, T>,
    pub(super) rate_schedule: &'a dyn DynSchedule<T>,
    pub(super) cutoff: T,
    /// `None` disables shuffling.
    pub(super) seed: Option<u64>,
}

impl<T: Float> OnlineTrainer<'_, T> {
    /// Validates every parameter that `steps` will use.
    pub(crate) fn check(&self, steps: &Range<u64>) -> Result<(), Error> {
        self.check_constants()?;
        check_schedule(self.rate_schedule, steps, self.step_count, check_rate)?;
        self.kernel_schedule.check(steps, self.step_count)
    }

    #[inline(always)]
    fn check_constants(&self) -> Result<(), Error> {
        Error::require(self.step_count > 0, "steps", ParameterValue::integer(0), "at least 1")?;
        Error::require(
            self.cutoff >= T::cast_f64(MIN_CUTOFF) && self.cutoff <= T::one(),
            "cutoff",
            ParameterValue::float(self.cutoff),
            "from 1e-12 to 1",
        )
    }

    /// Runs one step on a validated `sample`, with no workspace. Returns the score and the index of
    /// its BMU before the update. `new_buffer` creates scratch for one sample.
    #[inline(always)]
    pub(crate) fn learn<K: MetricRef<T>, R: AsMut<[T]>>(
        &self,
        codebook: &mut CodebookMut<'_, T, K>,
        sample: &[T],
        step: u64,
        new_buffer: impl Fn() -> R,
    ) -> Result<(T, u32), Error> {
        let shape = codebook.shape;
        let progress = Progress::new(step, self.step_count);
        let radius = self.kernel_schedule.radius(shape.grid, progress);
        let rate = self.rate_schedule.value(progress);
        self.check_constants()?;
        check_rate(rate)?;
        KernelSchedule::check_radius(radius)?;

        let (score, bmu) = scan::find_bmu(&codebook.view(), Rows::complete(sample));
        let mut buffer = shape.normalizes().then(&new_buffer);
        let sample =
            buffer.as_mut().map_or(sample, |buffer| shape.normalized(sample, buffer.as_mut()));
        if !shape.has_linear_update() {
            check_update_contracts(&codebook.view(), bmu as usize, sample, new_buffer().as_mut())?;
        }

        let mut storage = [T::ZERO; stencil::STACK_STORAGE_LEN];
        let kernel = self.kernel_schedule.build_kernel(shape.grid, radius, self.cutoff);
        let stencil = Stencil::new(kernel, &mut storage);
        update_nodes(codebook, &stencil, bmu, rate, sample);
        if is_flush_step(step) {
            flush_to_zero(codebook.nodes);
        }
        Ok((score, bmu))
    }

    /// Runs `steps` on the samples of `reader`, and returns the step to resume from.
    #[inline]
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
            trainer: &OnlineTrainer<'_, T>,
            reader: &mut Reader<'_, T>,
            steps: Range<u64>,
            scratch: Scratch<'_>,
            observer: Observer<'_>
        ) -> Result<u64, Error>)
    }

    /// The index of the sample that `step` uses.
    #[inline]
    fn sample_index(&self, step: u64, sample_count: usize) -> usize {
        match self.seed {
            Some(seed) => RandomPermutation::new(seed, sample_count).index_at(step),
            None => (step % sample_count as u64) as usize,
        }
    }
}

#[inline(always)]
fn check_rate<T: Float>(rate: T) -> Result<(), Error> {
    let is_valid = rate >= T::ZERO && rate <= T::one();
    Error::require(is_valid, "rate", ParameterValue::float(rate), "from 0 to 1")
}

#[inline(always)]
fn is_flush_step(step: u64) -> bool {
    step % FLUSH_INTERVAL == FLUSH_INTERVAL - 1
}

/// The body of [`OnlineTrainer::run`], which selects a layout for each interval of steps.
fn run_steps<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    trainer: &OnlineTrainer<'_, T>,
    reader: &mut Reader<'_, T>,
    steps: Range<u64>,
    mut scratch: Scratch<'_>,
    observer: Observer<'_>,
) -> Result<u64, Error> {
    let shape = codebook.shape;
    let sample_count = reader.count();
    // An invalid sample must be reported before the codebook changes. A run shorter than one pass
    // validates only the samples that it will use.
    if steps.end - steps.start < sample_count as u64 {
        for step in steps.clone() {
            reader.read_row(trainer.sample_index(step, sample_count))?;
        }
    } else {
        reader.check_all()?;
    }
    let supports_fast_layouts =
        scratch.has_index() && !reader.may_have_missing() && !shape.normalizes();

    let stencil_storage = scratch.arena.take(stencil::full_storage_len(shape.grid))?;
    let sample_buffer = scratch.arena.take(shape.feature_count())?;
    stencil_storage.fill(T::ZERO);
    let progress = Progress::new(steps.start, trainer.step_count);
    let radius = trainer.kernel_schedule.radius(shape.grid, progress);
    let kernel = trainer.kernel_schedule.build_kernel(shape.grid, radius, trainer.cutoff);
    let mut state = OnlineState {
        trainer,
        reader,
        stencil: Stencil::new(kernel, stencil_storage),
        stencil_radius: radius,
        sample_buffer,
        remaining_steps: steps,
        observer,
    };

    while !state.remaining_steps.is_empty() {
        let remaining_count = state.remaining_steps.end - state.remaining_steps.start;
        let interval_len = REBUILD_INTERVAL.min(remaining_count);
        if !supports_fast_layouts {
            state.run_interval(codebook, &mut NodeMajor)?;
        } else if let Some(mut tiled) =
            TiledCodebook::new(&codebook.view().erased(), interval_len, scratch.index.reborrow())
        {
            // Copy the completed steps back even if a later step failed.
            let result = state.run_interval(codebook, &mut tiled);
            tiled.copy_to(codebook.nodes);
            result?;
        } else {
            let mut projected = ProjectedCodebook::new(
                &codebook.view().erased(),
                interval_len,
                scratch.index.reborrow(),
            );
            state.run_interval(codebook, &mut projected)?;
        }
    }
    Ok(state.remaining_steps.end)
}

/// The state of the training loop that persists when the layout is rebuilt.
struct OnlineState<'a, 'b, 'c, T> {
    trainer: &'a OnlineTrainer<'a, T>,
    reader: &'a mut Reader<'b, T>,
    stencil: Stencil<'a, T>,
    /// The radius that `stencil` was tabulated for.
    stencil_radius: T,
    /// Scratch for a normalized sample.
    sample_buffer: &'a mut [T],
    remaining_steps: Range<u64>,
    observer: Observer<'c>,
}

impl<T: Float> OnlineState<'_, '_, '_, T> {
    /// Runs up to [`REBUILD_INTERVAL`] steps on `layout`.
    fn run_interval<K: MetricRef<T>>(
        &mut self,
        codebook: &mut CodebookMut<'_, T, K>,
        layout: &mut dyn CodebookLayout<T, K>,
    ) -> Result<(), Error> {
        let trainer = self.trainer;
        let kernel_schedule = &trainer.kernel_schedule;
        let shape = codebook.shape;
        let sample_count = self.reader.count();
        for _ in 0..REBUILD_INTERVAL {
            let Some(step) = self.remaining_steps.next() else { break };
            let progress = Progress::new(step, trainer.step_count);
            let radius = kernel_schedule.radius(shape.grid, progress);
            let rate = trainer.rate_schedule.value(progress);
            let previous_radius = core::mem::replace(&mut self.stencil_radius, radius);
            if radius != previous_radius {
                let kernel = kernel_schedule.build_kernel(shape.grid, radius, trainer.cutoff);
                self.stencil.tabulate(kernel);
            }

            let sample = self.reader.read_row(trainer.sample_index(step, sample_count))?;
            let (score, bmu) = layout.find_bmu(&codebook.view(), sample);
            self.reader.impute_missing(|_, sample, present| {
                impute_from_node(&codebook.view(), sample, present, bmu as usize)
            });
            let sample = shape.normalized(self.reader.last_read().values, self.sample_buffer);
            layout.update(codebook, &self.stencil, bmu, rate, sample);
            if is_flush_step(step) {
                layout.flush_to_zero(codebook);
            }

            if let Some(observer) = &mut self.observer {
                let rate = rate.as_f64();
                let error_before = shape.distance(score).as_f64();
                let bmu_weight = self.stencil.kernel.weight(0, 0, false).as_f64();
                let report = Step {
                    index: step,
                    steps: trainer.step_count,
                    radius: radius.as_f64(),
                    rate,
                    error_before,
                    change: rate * bmu_weight * error_before,
                };
                if observer(&report).is_break() {
                    self.remaining_steps.end = step + 1;
                }
            }
        }
        Ok(())
    }
}
