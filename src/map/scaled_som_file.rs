//! The stored form of a [`ScaledSom`].
//!
//! The body is the offsets, the scales and the weights; for a map with periods, then the periods and
//! a compression flag; and last, any metadata of an `Atlas`.

use std::io;
use std::path::Path;
use std::vec::Vec;

use super::{DynSom, Map, ScaledSom};
use crate::base::{Error, Float, FormatError};
use crate::data::Scaler;
use crate::distance::{Distance, Periodic};
use crate::format::{
    FRAME_OVERHEAD, Header, Kind, files, parse_frame, read_le, scalar_code, write_frame,
};

// Without periods, the format version records whether a file has compression or, without it,
// metadata.
const LINEAR_VERSION: u8 = 1;
const LINEAR_WITH_METADATA_VERSION: u8 = 2;
const COMPRESSED_VERSION: u8 = 3;

impl<T: Float, M: Distance<T>> ScaledSom<T, M> {
    /// Serializes the map, its scaler and any periods in the crate's binary format.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_with_metadata(&[])
    }

    pub(super) fn to_bytes_with_metadata(&self, metadata: &[u8]) -> Vec<u8> {
        let is_periodic = !self.periods().is_empty();
        let kind = if is_periodic { Kind::PeriodicMap } else { Kind::ScaledMap };
        let mut header = Header::new(kind, scalar_code::<T>(true), self.grid(), self.features());
        if !is_periodic && !self.is_compressed() {
            header.version =
                if metadata.is_empty() { LINEAR_VERSION } else { LINEAR_WITH_METADATA_VERSION };
        }
        let compression_flag = is_periodic.then_some(u8::from(self.is_compressed()));
        let scaler = self.scaler();
        let arrays = [scaler.offsets(), scaler.scales(), self.som().weights(), self.periods()];
        let arrays_len: usize = arrays.iter().map(|array| size_of_val(*array)).sum();
        let body_len = arrays_len + compression_flag.as_slice().len() + metadata.len();
        files::serialize_to_vec(FRAME_OVERHEAD + body_len, |out| {
            write_frame(header, body_len, out, |body| {
                for array in arrays {
                    body.write_le(array);
                }
                body.write_le(compression_flag.as_slice());
                body.write_le(metadata);
            })
        })
    }

    /// Writes the map to a file, [atomically](crate::write_atomically).
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        files::write_atomically(path, &self.to_bytes())
    }
}

impl<T: Float> ScaledSom<T> {
    /// Deserializes the map in `bytes`. It checks the length against the header before it
    /// allocates.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or holds another kind of value, such as a map
    /// [with periods](ScaledSom::from_periodic_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with_metadata(bytes).map(|(map, _)| map)
    }

    /// Returns the map and the metadata that follows it.
    pub(super) fn from_bytes_with_metadata(bytes: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (header, mut body) = parse_frame(bytes, Kind::ScaledMap, scalar_code::<T>(true))?;
        let (scaler, som) = take_scaler_and_som(header, &mut body)?;
        let is_len_valid = match header.version {
            LINEAR_VERSION => body.is_empty(),
            LINEAR_WITH_METADATA_VERSION => !body.is_empty(),
            _ => true,
        };
        if !is_len_valid {
            return Err(FormatError::Invalid.into());
        }
        Ok((Self::new(scaler, header.version == COMPRESSED_VERSION, som)?, body))
    }

    /// Reads a map from a file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or [`from_bytes`](Self::from_bytes) rejects it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        files::load(path.as_ref(), Self::from_bytes)
    }
}

impl<T: Float> ScaledSom<T, Periodic<Vec<T>>> {
    /// Deserializes a map [with periods](ScaledSom::with_periods).
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or holds another kind of value, such as a map without periods.
    pub fn from_periodic_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_periodic_bytes_with_metadata(bytes).map(|(map, _)| map)
    }

    /// Returns the map and the metadata that follows it.
    pub(super) fn from_periodic_bytes_with_metadata(bytes: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (header, mut body) = parse_frame(bytes, Kind::PeriodicMap, scalar_code::<T>(true))?;
        let (scaler, som) = take_scaler_and_som(header, &mut body)?;
        let periods = take_values(&mut body, header.feature_count)?;
        let (COMPRESSED_VERSION, [compression_flag @ (0 | 1), metadata @ ..]) =
            (header.version, body)
        else {
            return Err(FormatError::Invalid.into());
        };
        let map = ScaledSom::new(scaler, *compression_flag == 1, som)?;
        Ok((map.with_periods(&periods)?, metadata))
    }
}

/// Removes the offsets, the scales and the weights from the start of `body`.
fn take_scaler_and_som<T: Float>(
    Header { grid, feature_count, .. }: Header,
    body: &mut &[u8],
) -> Result<(Scaler<Vec<T>>, DynSom<T>), Error> {
    let offsets = take_values(body, feature_count)?;
    let scales = take_values(body, feature_count)?;
    let weights = take_values(body, grid.nodes().saturating_mul(feature_count))?;
    let mut som = DynSom::new(grid, feature_count)?;
    som.set_weights(&weights)?;
    Ok((Scaler::new(offsets, scales)?, som))
}

/// Removes `count` values from the start of `body`.
fn take_values<T: Float>(body: &mut &[u8], count: usize) -> Result<Vec<T>, FormatError> {
    let bytes =
        body.split_off(..count.saturating_mul(size_of::<T>())).ok_or(FormatError::Invalid)?;
    Ok(bytes.chunks_exact(size_of::<T>()).map(|bytes| read_le(bytes, 0)).collect())
}
