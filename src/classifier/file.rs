//! Parsing and writing a classifier's file. `docs/format.md` specifies the format.
//!
//! Parsing is `const`, so a model in a `static` is validated at compile time.

use super::fields::{LONG_LABEL_LEN, SHORT_LABEL_LEN};
use super::header::{CALIBRATED_OFFSET, ModelHeader};
use super::limits::{MAX_NODES, MAX_PROJECTION_DIM};
use super::validation::values_are_valid;
use super::version::FormatVersion;
use super::weight::Weight;
use crate::base::{Error, FormatError};
use crate::format::{
    FRAME_OVERHEAD, HEADER_LEN, Header, Kind, parse_frame, read_le, scalar_code, split_saturating,
    write_frame,
};

/// The maximum number of bytes that a file has in addition to its tables.
pub(super) const MAX_FILE_OVERHEAD: usize = FRAME_OVERHEAD + FormatVersion::MAX_FIELDS_LEN;

const fn weight_code<T: Weight>() -> u8 {
    scalar_code::<T>(T::IS_FLOAT)
}

/// Validates a file of exactly `bytes`, and returns its header and its tables.
pub(super) const fn parse<T: Weight>(bytes: &[u8]) -> Result<(ModelHeader, &[u8]), FormatError> {
    let (header, body) = match parse_frame(bytes, Kind::Classifier, weight_code::<T>()) {
        Ok((frame, body)) => (ModelHeader::parse::<T>(frame, body), body),
        Err(error) => return Err(error),
    };
    let tables = split_saturating(body, header.version.fields_len()).1;
    let is_header_valid = header.grid.nodes() <= MAX_NODES
        && header.projection_dim as usize <= MAX_PROJECTION_DIM
        && header.projection_dim as usize <= header.feature_count
        && matches!(header.label_len, SHORT_LABEL_LEN | LONG_LABEL_LEN)
        && header.version.reserved_bytes_are_zero::<T>(body)
        && read_le::<u32>(body, CALIBRATED_OFFSET) <= 1
        && bytes.len() as u64 == header.file_len::<T>();
    if is_header_valid && values_are_valid::<T>(&header, tables) {
        Ok((header, tables))
    } else {
        Err(FormatError::Invalid)
    }
}

/// [`parse`] for a file that other bytes may follow, as in a slot of flash.
pub(super) const fn parse_prefix<T: Weight>(
    bytes: &[u8],
) -> Result<(ModelHeader, &[u8]), FormatError> {
    let file_len = match Header::parse(bytes, Kind::Classifier, weight_code::<T>()) {
        Ok(frame) => {
            ModelHeader::parse::<T>(frame, split_saturating(bytes, HEADER_LEN).1).file_len::<T>()
        }
        Err(error) => return Err(error),
    };
    if file_len > bytes.len() as u64 {
        Err(FormatError::Checksum)
    } else {
        parse::<T>(split_saturating(bytes, file_len as usize).0)
    }
}

/// Writes a file in `header.version` to the start of `out`, and returns that part of `out`.
pub(super) fn write<'a, T: Weight>(
    header: &ModelHeader,
    tables: &[u8],
    out: &'a mut [u8],
) -> Result<&'a [u8], Error> {
    let mut frame =
        Header::new(Kind::Classifier, weight_code::<T>(), header.grid, header.feature_count);
    frame.version = header.version.number();
    write_frame(frame, header.file_len::<T>() as usize - FRAME_OVERHEAD, out, |body| {
        body.write_le(&[header.is_calibrated.into(), header.threshold_bits]);
        header.version.write_fields::<T>(header.versioned_fields(), body);
        body.write_le(split_saturating(tables, header.tables_len::<T>() as usize).0);
    })
}
