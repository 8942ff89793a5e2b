//! Serialization of a training checkpoint: the index of the next step, and then the weights.

use super::bytes::read_le;
use super::frame::{parse_frame, write_frame};
use super::header::{FRAME_OVERHEAD, Header, Kind, scalar_code};
use crate::base::{Error, Float, FormatError};
use crate::distance::{Codebook, CodebookMut, MetricRef};

const STEP_INDEX_BYTES: usize = size_of::<u64>();

/// The number of bytes in a checkpoint of `weights`.
pub(crate) fn saved_len<T>(weights: &[T]) -> usize {
    FRAME_OVERHEAD + STEP_INDEX_BYTES + size_of_val(weights)
}

/// Writes a checkpoint to the start of `out`, and returns the written bytes.
pub(crate) fn save<'a, T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    step: u64,
    out: &'a mut [u8],
) -> Result<&'a [u8], Error> {
    let header =
        Header::new(Kind::Map, scalar_code::<T>(true), codebook.grid, codebook.feature_count());
    write_frame(header, saved_len(codebook.nodes) - FRAME_OVERHEAD, out, |body| {
        body.write_le(&[step]);
        body.write_le(codebook.nodes);
    })
}

/// Validates the checkpoint in `bytes`, copies its weights to `codebook`, and returns its step.
pub(crate) fn restore<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    bytes: &[u8],
) -> Result<u64, Error> {
    let (header, body) = parse_frame(bytes, Kind::Map, scalar_code::<T>(true))?;
    if header.grid != codebook.shape.grid || header.feature_count != codebook.shape.feature_count()
    {
        return Err(FormatError::WrongShape.into());
    }
    let iter_weights = || {
        body[STEP_INDEX_BYTES..].chunks_exact(size_of::<T>()).map(|bytes| read_le::<T>(bytes, 0))
    };
    let limit = codebook.shape.weight_limit();
    if bytes.len() != saved_len(codebook.nodes)
        || !iter_weights().all(|weight| weight.abs() <= limit)
    {
        return Err(FormatError::Invalid.into());
    }
    codebook.overwrite(iter_weights());
    Ok(read_le(body, 0))
}
