//! The second phase of a batch step: computes the new codebook from the [`NodeSums`].

use super::fir::CHUNK_LEN;
use super::parallel::smooth_bands;
use super::smoothing::{BAND_SCRATCH, Smoother, convert_to_means};
use super::sums::NodeSums;
use crate::base::{Error, Float, Scalar};
use crate::distance::{CodebookMut, MetricRef};
use crate::memory::{ItemSize, ScratchReq};
use crate::train::kernel_schedule::KernelSchedule;

/// The sums without their compensations, each grid row's squared change, and one band's scratch.
pub(crate) const SMOOTHING_SCRATCH: ScratchReq = BAND_SCRATCH.plus(ScratchReq {
    per_weight: ItemSize::scalars(1),
    per_node: ItemSize::scalars(1),
    per_row: ItemSize::bytes(size_of::<f64>()),
    ..ScratchReq::slices(2).plus_fixed(ItemSize::scalars(CHUNK_LEN))
});

/// The parameters of one step's update.
#[derive(Clone, Copy)]
pub(super) struct UpdateParams<T> {
    pub radius: T,
    /// A node is unchanged unless its neighborhood-weighted sample count exceeds this. A sample
    /// counts as 1 at its own BMU.
    pub count_threshold: T,
}

/// Kernel weights below this value are treated as zero. In `f32`, the product of two weights and a
/// feature value must not underflow.
fn weight_cutoff<T: Float>() -> T {
    T::cast_f64(if T::IS_F32 { 1e-12 } else { f32::MIN_POSITIVE as f64 })
}

/// Sets each node to the neighborhood-weighted mean of the samples in `sums`. Returns the Euclidean
/// norm of the change if `measures_change` is set, and 0 otherwise.
#[inline(always)]
pub(super) fn update_codebook<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    kernel_schedule: &KernelSchedule<'_, T>,
    UpdateParams { radius, count_threshold }: UpdateParams<T>,
    sums: &mut NodeSums<'_, T>,
    measures_change: bool,
    thread_count: usize,
) -> Result<f64, Error> {
    sums.apply_compensation();
    let shape = codebook.shape;
    let mut arena = sums.arena.reborrow();
    if !shape.has_linear_update() {
        convert_to_means(&shape, sums.table, codebook.nodes);
    }
    let kernel = kernel_schedule.build_kernel(shape.grid, radius, weight_cutoff());
    // A separable kernel's weight at the BMU is 1, but another kernel may have any scale.
    let bmu_weight = if kernel.is_separable { T::one() } else { kernel.weight(0, 0, false) };
    let count_threshold = count_threshold * bmu_weight;
    let smoother = Smoother { shape, kernel, sums: sums.table, count_threshold };

    // With one entry per grid row, the total does not depend on the number of threads.
    let mut squared_changes =
        if measures_change { Some(arena.take(shape.grid.height())?) } else { None };
    smooth_bands(&smoother, codebook.nodes, squared_changes.as_deref_mut(), arena, thread_count)?;
    Ok(squared_changes.map_or(0.0, |squares| squares.iter().sum::<f64>().portable_sqrt()))
}
