//! Reads a `.som` file of any kind.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use somkit::{Error, FileInfo, FileKind, FormatError};

/// The length of the magic number that starts a stored file.
const MAGIC_LEN: u64 = 4;

/// A file whose header and checksum are valid.
pub struct StoredFile {
    pub info: FileInfo,
    pub bytes: Vec<u8>,
}

impl StoredFile {
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot load {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref().take(MAGIC_LEN).read_to_end(&mut bytes)?;
        // An unrelated file may be very large, so it is rejected before the rest is read.
        if FileInfo::parse(&bytes) != Err(Error::Format(FormatError::NotSomkit)) {
            file.read_to_end(&mut bytes)?;
        }
        Ok(Self { info: FileInfo::parse(&bytes)?, bytes })
    }

    /// Returns the Rust name of the scalar type, such as `i8`.
    pub fn format_scalar_type(&self) -> String {
        let prefix = if self.info.is_float { 'f' } else { 'i' };
        format!("{prefix}{}", self.info.scalar_bits)
    }

    /// Returns a noun phrase for the kind of the file.
    pub fn describe_kind(&self) -> &'static str {
        match self.info.kind {
            FileKind::Classifier => "a classifier",
            FileKind::Map => "a training checkpoint of a map",
            FileKind::Histogram => "a smoothed data histogram",
            FileKind::BatchSums => "the sums of a batch step",
            FileKind::ScaledMap => "a map with its scaler",
            FileKind::RunningScaler => "the state of a running scaler",
            FileKind::Monitor => "a monitor checkpoint",
            FileKind::PeriodicMap => "a map with its scaler and periods",
            _ => "an unknown kind of value",
        }
    }
}
