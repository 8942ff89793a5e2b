//! The training entry points of [`Map`], which connect a map and its workspace to the `train`
//! layer.
//!
//! Each validates its samples and its plan before it changes the codebook.

use core::ops::{Range, RangeBounds};

use super::access::{self, CodebookMutOf, CodebookOf};
use crate::base::{Error, Token};
use crate::data::{Reader, SampleWeights, Samples, Scaling};
use crate::map::{Map, Memory};
use crate::memory::{Arena, Scratch};
use crate::train::batch::{BatchTrainer, NodeSums, SampleAccumulator};
use crate::train::init::init_pca;
use crate::train::{Observer, Plan, Step, check_metric_contracts, resolve_steps};

/// Rejects samples or a metric that training cannot use. `includes_nodes` adds the current nodes to
/// the metric check, for training that starts from them.
#[inline(always)]
fn check_trainable<M: Map + ?Sized>(
    codebook: &CodebookMutOf<'_, M>,
    includes_nodes: bool,
    reader: &mut Reader<'_, M::Scalar>,
    scratch: &mut Scratch<'_>,
) -> Result<(), Error> {
    reader.check_trainable()?;
    if codebook.shape.has_linear_update() {
        return Ok(());
    }
    let nodes = if includes_nodes { &*codebook.nodes } else { &[] };
    check_metric_contracts(&codebook.shape, nodes, reader, scratch.arena.reborrow())
}

/// Validates every sample, and then calls `init_codebook`.
#[inline(always)]
pub(super) fn initialize<M: Map + ?Sized>(
    map: &mut M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    workspace: &mut impl Memory<M>,
    init_codebook: impl FnOnce(
        &mut CodebookMutOf<'_, M>,
        &mut Reader<'_, M::Scalar>,
        Scratch<'_>,
    ) -> Result<(), Error>,
) -> Result<(), Error> {
    access::with_reader_and_codebook_mut(
        map,
        samples,
        workspace,
        |codebook, reader, mut scratch| {
            check_trainable::<M>(codebook, false, reader, &mut scratch)?;
            reader.check_all()?;
            init_codebook(codebook, reader, scratch)
        },
    )
}

/// Initializes the codebook by PCA, and runs the whole plan.
///
/// Never inlined, so that its large stack frame does not become part of the caller's.
#[inline(never)]
pub(super) fn fit<M: Map + ?Sized>(
    map: &mut M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    plan: &impl Plan,
    workspace: &mut impl Memory<M>,
) -> Result<(), Error> {
    let trainer = plan.erase(samples.count(), Token);
    let steps = 0..plan.steps(samples.count());
    trainer.check(&steps)?;
    initialize(map, samples, workspace, |codebook, reader, mut scratch| {
        init_pca(codebook, reader, scratch.arena.reborrow())?;
        trainer.run(codebook, reader, steps, scratch, None).map(drop)
    })
}

/// Runs `steps` of `plan` from the current codebook, and returns the step to resume from.
#[inline(always)]
pub(super) fn train<M: Map + ?Sized>(
    map: &mut M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    plan: &impl Plan,
    steps: &impl RangeBounds<u64>,
    workspace: &mut impl Memory<M>,
    observer: Observer<'_>,
) -> Result<u64, Error> {
    let trainer = plan.erase(samples.count(), Token);
    let steps = resolve_steps(steps, plan.steps(samples.count()));
    access::with_reader_and_codebook_mut(
        map,
        samples,
        workspace,
        |codebook, reader, mut scratch| {
            check_trainable::<M>(codebook, true, reader, &mut scratch)?;
            trainer.check(&steps)?;
            trainer.run(codebook, reader, steps, scratch, observer)
        },
    )
}

/// Runs batch step `step` on the concatenation of `chunks`.
pub(super) fn train_on_chunks<M: Map + ?Sized, X: Samples<M::Scalar>>(
    map: &mut M,
    chunks: impl IntoIterator<Item = Result<X, Error>>,
    trainer: &BatchTrainer<'_, M::Scalar>,
    step: u64,
    workspace: &mut impl Memory<M>,
) -> Result<Step, Error> {
    trainer.check(&(step..step.saturating_add(1)))?;
    run_batch_step(map, trainer, step, workspace, |accumulator, sums, mut total_distance| {
        let mut first_sample_index = 0;
        for chunk in chunks {
            let chunk = chunk?;
            accumulator
                .add_chunk(&chunk, None, sums, total_distance.as_deref_mut())
                .map_err(|error| error.map_sample_index(|row| first_sample_index + row))?;
            first_sample_index += chunk.count();
        }
        Ok(())
    })
}

/// Runs full-batch `steps` on weighted samples, and returns the step to resume from.
pub(super) fn train_weighted<M: Map + ?Sized>(
    map: &mut M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    weights: &[f64],
    trainer: &BatchTrainer<'_, M::Scalar>,
    steps: Range<u64>,
    workspace: &mut impl Memory<M>,
) -> Result<u64, Error> {
    access::with_reader(map, samples, workspace, |_, reader, _| reader.check_trainable())?;
    let weights = SampleWeights::new(weights, samples.count())?;
    trainer.check(&steps)?;
    for step in steps.clone() {
        run_batch_step(map, trainer, step, workspace, |accumulator, sums, total_distance| {
            accumulator.add_chunk(samples, Some(weights), sums, total_distance)
        })?;
    }
    Ok(steps.end.max(steps.start))
}

/// Runs batch step `step` on `map`. `accumulate` fills in the zeroed sums and the total distance
/// from the samples to their BMUs. If it fails, the codebook is unchanged.
pub(super) fn run_batch_step<M: Map + ?Sized>(
    map: &mut M,
    trainer: &BatchTrainer<'_, M::Scalar>,
    step: u64,
    workspace: &mut impl Memory<M>,
    accumulate: impl FnOnce(
        &mut ChunkAccumulator<'_, M>,
        &mut NodeSums<'_, M::Scalar>,
        Option<&mut f64>,
    ) -> Result<(), Error>,
) -> Result<Step, Error> {
    let Scratch { arena, mut index, thread_count, .. } = access::borrow_scratch(map, workspace)?;
    access::with_codebook_mut(map, |codebook, scaling| {
        let sums = &mut NodeSums::new(&codebook.shape, arena)?;
        trainer.run_reported_step(
            codebook,
            step,
            sums,
            thread_count,
            |codebook, sums, total_distance| {
                let mut accumulator = ChunkAccumulator {
                    codebook: *codebook,
                    scaling,
                    index_arena: index.reborrow(),
                    thread_count,
                };
                accumulate(&mut accumulator, sums, total_distance)
            },
        )
    })
}

/// Validates and scales chunks of samples, and adds them to the sums of one batch step.
pub(super) struct ChunkAccumulator<'a, M: Map + ?Sized> {
    pub codebook: CodebookOf<'a, M>,
    pub scaling: Option<Scaling<'a, M::Scalar>>,
    /// Memory for the search index, which is rebuilt for each chunk.
    pub index_arena: Arena<'a>,
    pub thread_count: usize,
}

impl<M: Map + ?Sized> ChunkAccumulator<'_, M> {
    /// Adds `chunk` to `sums`. Without `weights`, it also adds the distances from the samples to
    /// their BMUs to `total_distance`.
    pub(super) fn add_chunk(
        &mut self,
        chunk: &(impl Samples<M::Scalar> + ?Sized),
        weights: Option<SampleWeights<'_>>,
        sums: &mut NodeSums<'_, M::Scalar>,
        total_distance: Option<&mut f64>,
    ) -> Result<(), Error> {
        let codebook = &self.codebook;
        let (mut accumulator, arena) = SampleAccumulator::new(sums)?;
        let index = self.index_arena.reborrow();
        let mut scratch =
            Scratch { arena, index, thread_count: self.thread_count, may_have_missing: true };
        let mut reader =
            access::create_reader::<M, _>(codebook, &chunk, self.scaling, &mut scratch)?;
        if !codebook.has_linear_update() && reader.count() > 0 {
            let arena = scratch.arena.reborrow();
            check_metric_contracts(codebook, codebook.nodes, &mut reader, arena)?;
        }
        accumulator.add_chunk(codebook, &mut reader, weights, scratch, total_distance)
    }
}
