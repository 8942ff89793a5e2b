//! The parsed header of a model, and the table layout that it determines.

use super::fields::VersionedFields;
#[cfg(feature = "std")]
use super::fields::{LONG_LABEL_LEN, SHORT_LABEL_LEN};
use super::limits::{MAX_PROJECTION_DIM, max_integer_weight};
use super::version::FormatVersion;
use super::weight::Weight;
use crate::base::{FormatError, Grid};
use crate::format::{FRAME_OVERHEAD, Header, read_le, split_saturating};

/// The offset in the body of the calibration flag, a `u32` that is 0 or 1.
pub(super) const CALIBRATED_OFFSET: usize = 0;
const THRESHOLD_OFFSET: usize = 4;

/// The length in bytes of a reconstruction gain, which is an `f32` or an `i32`.
pub(super) const RECONSTRUCTION_GAIN_LEN: usize = 4;

/// Everything in a model except its tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModelHeader {
    pub(super) grid: Grid,
    pub(super) feature_count: usize,
    /// The anomaly threshold, as the bits of a `Weight::Distance`. It applies if `is_calibrated`.
    pub(super) threshold_bits: u32,
    pub(super) is_calibrated: bool,
    pub(super) version: FormatVersion,
    pub(super) fingerprint: u32,
    /// The magnitude that scaled readings are clipped to before the search, as the bits of a
    /// `Weight::Reading`.
    pub(super) clip_limit_bits: u32,
    /// The scaled reading at which an integer model's compression starts. It is 0 in an `f32`
    /// model, and in a version with no compression.
    pub(super) linear_limit: u16,
    /// The output dimension of the projection, or 0 if there is no projection.
    pub(super) projection_dim: u8,
    /// The right shift that an integer model applies to each dot product of the projection.
    pub(super) projection_shift: u8,
    /// The length in bytes of a label, which holds a row's node index and its class.
    pub(super) label_len: u8,
}

/// The bytes of each table, in the order that they are stored. `ModelRef` documents the tables.
pub(super) struct TableBytes<'a> {
    pub inputs: &'a [u8],
    pub reconstruction_gains: &'a [u8],
    pub labels: &'a [u8],
    pub projection: &'a [u8],
    pub prototypes: &'a [u8],
}

impl ModelHeader {
    /// The header of a new model, whose threshold, fingerprint and limits are zero.
    #[cfg(feature = "std")]
    pub(super) fn new(
        grid: Grid,
        feature_count: usize,
        projection_dim: usize,
        max_class: u16,
    ) -> Self {
        let max_label_field = usize::from(max_class).max(grid.nodes() - 1);
        let fits_one_byte = max_label_field <= u8::MAX.into();
        Self {
            grid,
            feature_count,
            threshold_bits: 0,
            is_calibrated: false,
            version: FormatVersion::CURRENT,
            fingerprint: 0,
            clip_limit_bits: 0,
            linear_limit: 0,
            projection_dim: projection_dim as u8,
            projection_shift: 0,
            label_len: if fits_one_byte { SHORT_LABEL_LEN } else { LONG_LABEL_LEN },
        }
    }

    /// Combines the `frame` header with the fields at the start of `body`, without validation.
    pub(super) const fn parse<T: Weight>(frame: Header, body: &[u8]) -> Self {
        let version = FormatVersion::from_number(frame.version);
        let fields = version.read_fields::<T>(body);
        Self {
            grid: frame.grid,
            feature_count: frame.feature_count,
            version,
            is_calibrated: read_le::<u32>(body, CALIBRATED_OFFSET) != 0,
            threshold_bits: read_le(body, THRESHOLD_OFFSET),
            fingerprint: fields.fingerprint,
            clip_limit_bits: fields.clip_limit_bits,
            linear_limit: fields.linear_limit,
            projection_dim: fields.projection_dim,
            projection_shift: fields.projection_shift,
            label_len: fields.label_len,
        }
    }

    #[inline(always)]
    pub(super) const fn versioned_fields(&self) -> VersionedFields {
        VersionedFields {
            fingerprint: self.fingerprint,
            clip_limit_bits: self.clip_limit_bits,
            linear_limit: self.linear_limit,
            projection_dim: self.projection_dim,
            projection_shift: self.projection_shift,
            label_len: self.label_len,
        }
    }

    /// Fails if a fingerprint is `expected`, and the model has a different one or none.
    pub(super) const fn check_fingerprint(&self, expected: Option<u32>) -> Result<(), FormatError> {
        match expected {
            Some(expected)
                if !self.version.stores_fingerprint() || expected != self.fingerprint =>
            {
                Err(FormatError::WrongInputs)
            }
            _ => Ok(()),
        }
    }

    /// The number of weights in a prototype.
    #[inline(always)]
    pub(super) const fn prototype_dim(&self) -> usize {
        if self.projection_dim == 0 { self.feature_count } else { self.projection_dim as usize }
    }

    /// The maximum magnitude of a prototype weight in an integer model of scalar type `T`.
    pub(super) const fn max_prototype_weight<T>(&self) -> i32 {
        let dim = if self.projection_dim == 0 { self.feature_count } else { MAX_PROJECTION_DIM };
        max_integer_weight::<T>(dim)
    }

    /// Splits `tables` for a model of scalar type `T`, and ignores any bytes after the last table.
    #[inline(always)]
    pub(super) const fn split_tables<'a, T>(&self, tables: &'a [u8]) -> TableBytes<'a> {
        let projection_dim = self.projection_dim as usize;
        let node_count = self.grid.nodes();
        let (inputs, rest) =
            split_saturating(tables, self.feature_count * self.version.input_len());
        let (reconstruction_gains, rest) =
            split_saturating(rest, projection_dim * RECONSTRUCTION_GAIN_LEN);
        let (labels, rest) = split_saturating(rest, node_count * self.label_len as usize);
        let (projection, rest) =
            split_saturating(rest, projection_dim * self.feature_count * size_of::<T>());
        let (prototypes, _) =
            split_saturating(rest, node_count * self.prototype_dim() * size_of::<T>());
        TableBytes { inputs, reconstruction_gains, labels, projection, prototypes }
    }

    /// The total length of the tables in bytes. It is a `u64`, so that an untrusted header cannot
    /// make it overflow.
    pub(super) const fn tables_len<T>(&self) -> u64 {
        let bytes_per_component = RECONSTRUCTION_GAIN_LEN + self.feature_count * size_of::<T>();
        let bytes_per_node = self.label_len as usize + self.prototype_dim() * size_of::<T>();
        let inputs_len = self.feature_count * self.version.input_len();
        (inputs_len + self.projection_dim as usize * bytes_per_component) as u64
            + self.grid.nodes() as u64 * bytes_per_node as u64
    }

    /// The length of the model's file in bytes.
    pub(super) const fn file_len<T>(&self) -> u64 {
        (FRAME_OVERHEAD + self.version.fields_len()) as u64 + self.tables_len::<T>()
    }
}
