//! The driver of [`Map::sdh`] and [`Map::sdh_sweep`].
//!
//! In a smoothed data histogram (SDH; Pampalk, Rauber and Merkl, 2002), each sample casts
//! rank-weighted votes for its `s` nearest nodes.

use super::{Map, Memory, access};
use crate::analysis::density::{self, SdhBuffer};
use crate::base::Error;
use crate::data::Samples;

/// Computes a smoothed data histogram in each of `outputs`, whose bins must be zero on entry.
#[inline(always)]
pub(super) fn compute_histograms<M: Map + ?Sized, const N: usize>(
    map: &M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    outputs: [SdhBuffer<'_, f64>; N],
    workspace: &mut impl Memory<M>,
) -> Result<(), Error> {
    // Copy `s` before the search borrows `counts` mutably, so that a constant `s` propagates into
    // `normalize_votes`.
    let s_values = outputs.each_ref().map(|output| output.s);
    // The votes are counted as integers in the output's memory, to avoid a copy on the stack.
    let mut counts = outputs
        .map(|SdhBuffer { s, bins }| SdhBuffer { s, bins: bytemuck::must_cast_slice_mut(bins) });
    access::with_reader(map, samples, workspace, |codebook, reader, scratch| {
        density::count_votes(codebook, reader, scratch, &mut counts)
    })?;
    for (s, buffer) in s_values.into_iter().zip(counts) {
        density::normalize_votes(bytemuck::must_cast_slice_mut(buffer.bins), s);
    }
    Ok(())
}
