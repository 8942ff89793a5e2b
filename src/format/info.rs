//! [`FileInfo`], which identifies a stored file of any kind.

use super::bytes::read_le;
use super::frame::parse_frame;
use super::header::{FLOAT_FLAG, Header, Kind, VERSION_OFFSET};
use crate::base::{Error, Grid};

const KINDS: [Kind; 8] = [
    Kind::Classifier,
    Kind::Map,
    Kind::Histogram,
    Kind::BatchSums,
    Kind::ScaledMap,
    Kind::RunningScaler,
    Kind::Monitor,
    Kind::PeriodicMap,
];

/// The header of a stored file, which tells which type can load it.
///
/// ```
/// use somkit::{FileInfo, FileKind, ScaledSom};
///
/// let info = FileInfo::parse(&ScaledSom::<f32>::fit(&[[0.0], [1.0]])?.to_bytes())?;
/// assert_eq!((info.kind, info.is_float, info.scalar_bits), (FileKind::ScaledMap, true, 32));
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FileInfo {
    /// The version of the stored format.
    pub version: u8,
    /// The type of the stored value.
    pub kind: Kind,
    /// Whether the scalar type is a float, rather than an integer.
    pub is_float: bool,
    /// The size of the scalar type.
    pub scalar_bits: u32,
    /// The grid of the nodes.
    pub grid: Grid,
    /// The number of features.
    pub feature_count: usize,
}

impl FileInfo {
    /// Verifies the checksum of the file in `bytes`, and parses its header.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or is not a file that this version of the crate supports.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let [_, kind_code, scalar_code, _] = read_le::<u32>(bytes, VERSION_OFFSET).to_le_bytes();
        // An unknown code matches no kind, so `parse_frame` reports it after any earlier error.
        let kind = KINDS.into_iter().find(|&kind| kind as u8 == kind_code).unwrap_or(Kind::Map);
        let (Header { version, grid, feature_count, .. }, _) =
            parse_frame(bytes, kind, scalar_code)?;
        Ok(Self {
            version,
            kind,
            is_float: scalar_code & FLOAT_FLAG != 0,
            scalar_bits: u32::from(scalar_code & !FLOAT_FLAG) * u8::BITS,
            grid,
            feature_count,
        })
    }
}
