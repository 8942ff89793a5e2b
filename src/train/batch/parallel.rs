//! Parallel smoothing: each thread computes one band of consecutive grid rows.

use std::vec::Vec;

use rayon::prelude::*;

use super::smoothing::{BAND_SCRATCH, Smoother};
use crate::base::{Error, Float};
use crate::distance::MetricRef;
use crate::memory::{Arena, MapSize, zeroed_vec};

/// Waking the threads takes about as long as smoothing a codebook of this many weights.
const MIN_PARALLEL_WEIGHT_COUNT: usize = 1 << 15;

/// Smooths the grid in up to `thread_count` bands. If the codebook is small, or the threads'
/// scratch cannot be allocated, the calling thread smooths it as one band in `arena`.
pub(super) fn smooth_bands<T: Float, K: MetricRef<T>>(
    smoother: &Smoother<'_, T, K>,
    nodes: &mut [T],
    squared_changes: Option<&mut [f64]>,
    arena: Arena<'_>,
    thread_count: usize,
) -> Result<(), Error> {
    let grid = smoother.shape.grid;
    let dim = smoother.shape.feature_count();
    let bytes_per_band =
        BAND_SCRATCH.bytes(MapSize { grid, feature_count: dim, scalar_bytes: size_of::<T>() });

    let is_parallel = thread_count > 1 && nodes.len() >= MIN_PARALLEL_WEIGHT_COUNT;
    let allocation = is_parallel.then(|| zeroed_vec::<u8>(thread_count * bytes_per_band));
    let Some(Ok(mut scratch)) = allocation else {
        return smoother.smooth_band(0, nodes, squared_changes, arena);
    };

    let band_height = grid.height().div_ceil(thread_count);
    let mut change_bands =
        squared_changes.into_iter().flat_map(|squares| squares.chunks_mut(band_height));
    let bands: Vec<_> = nodes
        .chunks_mut(band_height * grid.width() * dim)
        .zip(scratch.chunks_mut(bytes_per_band))
        .map(|(nodes, scratch)| (nodes, scratch, change_bands.next()))
        .collect();
    bands.into_par_iter().enumerate().try_for_each(|(band, (nodes, scratch, squared_changes))| {
        smoother.smooth_band(band * band_height, nodes, squared_changes, Arena::new(scratch))
    })
}
