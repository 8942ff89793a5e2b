//! A monitor's checkpoint: its words, little-endian, in a frame with a checksum.

use super::config::Vigilance;
use super::layout::{Status, validate_shape, word_count};
use super::observation::Phase;
use super::v2;
use crate::base::{Error, FormatError, Grid};
use crate::format::{Header, Kind, parse_frame, read_le, scalar_code, write_frame};

const SCALAR_CODE: u8 = scalar_code::<i32>(false);

pub(super) fn save<'a>(
    grid: Grid,
    feature_count: usize,
    words: &[u32],
    out: &'a mut [u8],
) -> Result<&'a [u8], Error> {
    let header = Header::new(Kind::Monitor, SCALAR_CODE, grid, feature_count);
    write_frame(header, size_of_val(words), out, |body| body.write_le(words))
}

/// Validates a checkpoint, and returns its header and body.
pub(super) fn parse(bytes: &[u8]) -> Result<(Header, &[u8]), Error> {
    let (header, body) = parse_frame(bytes, Kind::Monitor, SCALAR_CODE)?;
    let Header { grid, feature_count, .. } = header;
    let config_words = core::array::from_fn(|index| read_le(body, index * size_of::<u32>()));
    let phase: u32 = read_le(body, core::mem::offset_of!(Status, phase));
    let is_valid = validate_shape(grid.width(), grid.height(), feature_count) == Ok(grid)
        && body.len() == size_of::<u32>() * word_count(grid.nodes(), feature_count)
        && Vigilance::from_words(config_words).validate().is_ok()
        && phase <= Phase::Watching as u32;
    if is_valid { Ok((header, body)) } else { Err(FormatError::Invalid.into()) }
}

/// Overwrites `words` with a checkpoint of the same shape. On an error, `words` is unchanged.
pub(super) fn restore(
    grid: Grid,
    feature_count: usize,
    words: &mut [u32],
    bytes: &[u8],
) -> Result<(), Error> {
    let (header, body) = parse(bytes)?;
    if header.grid != grid || header.feature_count != feature_count {
        return Err(FormatError::WrongShape.into());
    }
    for (word, &word_bytes) in words.iter_mut().zip(body.as_chunks().0) {
        *word = u32::from_le_bytes(word_bytes);
    }
    if header.version <= v2::VERSION {
        v2::migrate(grid, feature_count, words);
    }
    Ok(())
}
