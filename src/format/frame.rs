//! Writes and verifies a frame: a header, a body, and the CRC-32 of both.

use super::bytes::{Writer, read_le, split_saturating};
use super::crc::crc32;
use super::header::{CHECKSUM_LEN, FRAME_OVERHEAD, HEADER_LEN, Header, Kind};
use crate::base::{Error, FormatError};

/// Verifies the frame that fills `bytes`, and returns its header and its body.
pub(crate) const fn parse_frame(
    bytes: &[u8],
    kind: Kind,
    scalar: u8,
) -> Result<(Header, &[u8]), FormatError> {
    let header = Header::parse(bytes, kind, scalar);
    let (header_and_body, checksum) =
        split_saturating(bytes, bytes.len().saturating_sub(CHECKSUM_LEN));
    // Corruption can cause any header error, so only a wrong magic number takes precedence over it.
    match header {
        Err(FormatError::NotSomkit) => Err(FormatError::NotSomkit),
        _ if crc32(header_and_body) != read_le::<u32>(checksum, 0) => Err(FormatError::Checksum),
        Ok(header) => Ok((header, split_saturating(header_and_body, HEADER_LEN).1)),
        Err(error) => Err(error),
    }
}

/// Writes a frame to the start of `out`, and returns the written bytes. `write_body` must write
/// exactly `body_len` bytes.
pub(crate) fn write_frame(
    header: Header,
    body_len: usize,
    out: &mut [u8],
    write_body: impl FnOnce(&mut Writer<'_>),
) -> Result<&[u8], Error> {
    let len = body_len + FRAME_OVERHEAD;
    Error::require_length("out", len, out.len().min(len))?;
    debug_assert!(CHECKSUM_LEN <= len && len <= out.len());
    let frame = out.get_mut(..len).unwrap_or_default();
    let (header_and_body, checksum) =
        frame.split_at_mut_checked(len - CHECKSUM_LEN).unwrap_or_default();

    let mut writer = Writer::new(header_and_body);
    header.write(&mut writer);
    write_body(&mut writer);
    Writer::new(checksum).write_le(&[crc32(header_and_body)]);
    Ok(frame)
}

/// The maximum number of per-node attributes in a stored `Atlas`.
#[cfg(feature = "std")]
pub(crate) const MAX_LAYERS: usize = 16;

/// An upper bound on the body length of any kind of frame that starts with `header`, or 0 if that
/// is truncated or has the wrong magic number.
#[cfg(feature = "std")]
pub(super) fn get_max_body_len(header: &[u8]) -> u64 {
    use super::header::{FEATURES_OFFSET, HEIGHT_OFFSET, MAGIC, WIDTH_OFFSET};

    const WORD_BYTES: u64 = 8;
    // The most words that any kind stores per feature or layer, other than one for each node. The
    // largest such item is a name of 65,535 bytes.
    const MAX_EXTRA_WORDS: u64 = 8200;

    if header.len() < HEADER_LEN || read_le::<u32>(header, 0) != MAGIC {
        return 0;
    }
    let read_field = |offset: usize| u64::from(read_le::<u32>(header, offset));
    let node_count = read_field(WIDTH_OFFSET) * read_field(HEIGHT_OFFSET);
    let max_words_per_node = read_field(FEATURES_OFFSET) + 1 + MAX_LAYERS as u64;
    (node_count + MAX_EXTRA_WORDS).saturating_mul(WORD_BYTES * max_words_per_node)
}
