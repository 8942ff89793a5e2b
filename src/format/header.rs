//! The header of a frame: its format version, the kind of its body, and the shape of the map.

use super::bytes::{Writer, read_le};
use crate::base::{Adjacency, FormatError, Grid, Topology, check_feature_count};

pub(crate) const HEADER_LEN: usize = 20;
pub(super) const CHECKSUM_LEN: usize = size_of::<u32>();

/// The number of bytes in a frame outside its body.
pub(crate) const FRAME_OVERHEAD: usize = HEADER_LEN + CHECKSUM_LEN;

pub(super) const MAGIC: u32 = u32::from_le_bytes(*b"SOMK");
const MAX_VERSION: u8 = 3;

/// The offset of four one-byte fields: version, kind, scalar code and lattice flags.
pub(super) const VERSION_OFFSET: usize = 4;
pub(super) const WIDTH_OFFSET: usize = 8;
pub(super) const HEIGHT_OFFSET: usize = 12;
pub(super) const FEATURES_OFFSET: usize = 16;

const HEXAGONAL_FLAG: u8 = 1;
const TOROIDAL_FLAG: u8 = 2;
const FOUR_NEIGHBORS_FLAG: u8 = 4;
const ALL_LATTICE_FLAGS: u8 = HEXAGONAL_FLAG | TOROIDAL_FLAG | FOUR_NEIGHBORS_FLAG;

/// Indexed by [`HEXAGONAL_FLAG`] and [`TOROIDAL_FLAG`].
const TOPOLOGIES: [Topology; 4] =
    [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus];

pub(super) const FLOAT_FLAG: u8 = 128;

/// The type of value that a stored file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(not(feature = "std"), expect(dead_code, reason = "some kinds need a heap"))]
pub enum Kind {
    /// A classifier of any scalar type.
    Classifier = 1,
    /// A checkpoint from [`Map::save`](crate::Map::save).
    Map = 2,
    /// A [`Histogram`](crate::analysis::Histogram).
    Histogram = 3,
    /// `BatchSums`.
    BatchSums = 4,
    /// A `ScaledSom` or an `Atlas`, without periods.
    ScaledMap = 5,
    /// A [`RunningScaler`](crate::RunningScaler).
    RunningScaler = 6,
    /// A monitor's checkpoint.
    Monitor = 7,
    /// A `ScaledSom` or an `Atlas`, with periods.
    PeriodicMap = 8,
}

impl Kind {
    /// The last format version that changed this kind. Writing that instead of [`MAX_VERSION`] lets
    /// older releases read the file.
    const fn version(self) -> u8 {
        match self {
            Self::Map | Self::Histogram | Self::BatchSums => 1,
            Self::RunningScaler => 2,
            Self::Classifier | Self::ScaledMap | Self::Monitor | Self::PeriodicMap => 3,
        }
    }
}

/// The code of the scalar type `V`: its size in bytes, plus 128 if `is_float`.
pub(crate) const fn scalar_code<V>(is_float: bool) -> u8 {
    size_of::<V>() as u8 | if is_float { FLOAT_FLAG } else { 0 }
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub version: u8,
    pub kind: Kind,
    /// See [`scalar_code`].
    pub scalar_code: u8,
    pub grid: Grid,
    pub feature_count: usize,
}

impl Header {
    pub(crate) const fn new(kind: Kind, scalar: u8, grid: Grid, features: usize) -> Self {
        Self { version: kind.version(), kind, scalar_code: scalar, grid, feature_count: features }
    }

    /// Parses the header at the start of `bytes`, which must have the given `kind` and `scalar_code`
    /// code. It does not verify the checksum.
    pub(crate) const fn parse(bytes: &[u8], kind: Kind, scalar: u8) -> Result<Self, FormatError> {
        if bytes.len() >= size_of::<u32>() && read_le::<u32>(bytes, 0) != MAGIC {
            return Err(FormatError::NotSomkit);
        }
        if bytes.len() < FRAME_OVERHEAD {
            return Err(FormatError::Checksum);
        }
        let [version, stored_kind, stored_scalar, lattice_flags] =
            read_le::<u32>(bytes, VERSION_OFFSET).to_le_bytes();
        if version > MAX_VERSION {
            return Err(FormatError::NewerVersion);
        }
        if stored_kind != kind as u8 || stored_scalar != scalar {
            return Err(FormatError::WrongKind);
        }

        let width = read_le::<u32>(bytes, WIDTH_OFFSET) as usize;
        let height = read_le::<u32>(bytes, HEIGHT_OFFSET) as usize;
        let features = read_le::<u32>(bytes, FEATURES_OFFSET) as usize;
        let is_supported =
            version > 0 && version <= kind.version() && lattice_flags <= ALL_LATTICE_FLAGS;
        let topology = TOPOLOGIES[(lattice_flags & (HEXAGONAL_FLAG | TOROIDAL_FLAG)) as usize];
        match Grid::new(width, height, topology) {
            Ok(grid) if is_supported && check_feature_count(features).is_ok() => {
                let has_four_neighbors = lattice_flags & FOUR_NEIGHBORS_FLAG != 0;
                let adjacency = if has_four_neighbors { Adjacency::Four } else { Adjacency::Eight };
                Ok(Self {
                    version,
                    kind,
                    scalar_code: scalar,
                    grid: grid.with_adjacency(adjacency),
                    feature_count: features,
                })
            }
            _ => Err(FormatError::Invalid),
        }
    }

    /// Appends the [`HEADER_LEN`] bytes of the header.
    #[inline]
    pub(super) fn write(self, writer: &mut Writer<'_>) {
        let Self { version, kind, scalar_code: scalar, grid, feature_count: features } = self;
        let mut lattice_flags = 0;
        if grid.topology().is_hexagonal() {
            lattice_flags |= HEXAGONAL_FLAG;
        }
        if grid.topology().is_toroidal() {
            lattice_flags |= TOROIDAL_FLAG;
        }
        if grid.adjacency() == Adjacency::Four {
            lattice_flags |= FOUR_NEIGHBORS_FLAG;
        }
        writer.write_le(&[MAGIC]);
        writer.write_le(&[version, kind as u8, scalar, lattice_flags]);
        writer.write_le(&[grid.width(), grid.height(), features].map(|size| size as u32));
    }
}
