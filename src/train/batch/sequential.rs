//! Replaces `parallel.rs` without the `rayon` feature, where every workspace has one thread.

use super::smoothing::Smoother;
use crate::base::{Error, Float};
use crate::distance::MetricRef;
use crate::memory::Arena;

/// Smooths the whole grid as one band.
#[inline(always)]
pub(super) fn smooth_bands<T: Float, K: MetricRef<T>>(
    smoother: &Smoother<'_, T, K>,
    nodes: &mut [T],
    squared_changes: Option<&mut [f64]>,
    arena: Arena<'_>,
    _thread_count: usize,
) -> Result<(), Error> {
    smoother.smooth_band(0, nodes, squared_changes, arena)
}
