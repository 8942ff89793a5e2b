//! Serialization of a [`RunningScaler`]: for each feature, its ordered bins and its evicted bin.

use super::bytes::read_le;
use super::frame::{parse_frame, write_frame};
use super::header::{FRAME_OVERHEAD, Header, Kind, scalar_code};
use crate::base::{Error, Features, Float, FormatError, Grid};
use crate::data::{BIN_COUNT, Bin, Bins, RunningScaler};

const FIELD_LEN: usize = size_of::<f64>();
const BIN_LEN: usize = 5 * FIELD_LEN;
const FEATURE_LEN: usize = (BIN_COUNT + 1) * BIN_LEN;

impl<T: Float, R: Features<Scalar = T>> RunningScaler<R> {
    /// The number of bytes that [`save`](Self::save) writes.
    #[must_use]
    pub fn saved_len(&self) -> usize {
        FRAME_OVERHEAD + self.histograms.as_ref().len() * FEATURE_LEN
    }

    /// Serializes the accumulated statistics to the start of `out`, and returns the written bytes.
    ///
    /// # Errors
    ///
    /// If `out` is shorter than [`saved_len`](Self::saved_len).
    pub fn save<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let columns = self.histograms.as_ref();
        let header = Header::new(
            Kind::RunningScaler,
            scalar_code::<T>(true),
            Grid::SINGLE_NODE,
            columns.len(),
        );
        write_frame(header, self.saved_len() - FRAME_OVERHEAD, out, |body| {
            for bin in columns.iter().flat_map(|bins| bins.sorted.iter().chain([&bins.evicted])) {
                body.write_le(&[bin.min, bin.max, bin.count, bin.mean, bin.squared_deviation_sum]);
            }
        })
    }

    /// Replaces the accumulated statistics with those that [`save`](Self::save) wrote to `bytes`.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or has a different feature count. The scaler is then unchanged.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (header, body) = parse_frame(bytes, Kind::RunningScaler, scalar_code::<T>(true))?;
        if header.feature_count != self.histograms.as_ref().len() || bytes.len() != self.saved_len()
        {
            return Err(FormatError::WrongShape.into());
        }
        let saved_columns = body.as_chunks::<FEATURE_LEN>().0.iter().map(|column| {
            let read_bin = |index: usize| {
                let [low, high, count, mean, squares] = core::array::from_fn(|field| {
                    read_le(column, index * BIN_LEN + field * FIELD_LEN)
                });
                Bin { min: low, max: high, count, mean, squared_deviation_sum: squares }
            };
            Bins { sorted: core::array::from_fn(read_bin), evicted: read_bin(BIN_COUNT) }
        });
        if !saved_columns.clone().all(|bins| Self::is_valid_state(&bins)) {
            return Err(FormatError::Invalid.into());
        }
        for (column, saved) in self.histograms.as_mut().iter_mut().zip(saved_columns) {
            *column = saved;
        }
        Ok(())
    }
}
