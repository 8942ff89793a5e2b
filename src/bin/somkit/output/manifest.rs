//! The record of the files that a run wrote, which tells stale outputs from the user's own files.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use crc::{CRC_32_ISCSI, Crc, Table};

/// A `.som` file ends with its own zlib CRC-32, so that polynomial gives all of them one checksum.
static CHECKSUM: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISCSI);

/// The checksum of each file, by name.
#[derive(Default)]
pub struct Manifest(BTreeMap<String, u32>);

impl Manifest {
    /// An absent or corrupt manifest is empty, so that nothing is removed on its evidence.
    pub fn load(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        Self(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub fn insert(&mut self, name: &str, contents: &[u8]) {
        self.0.insert(name.into(), CHECKSUM.checksum(contents));
    }

    /// Returns the name and contents of each file in `directory` that is listed here but not in
    /// `successor`, and that has not been modified since.
    pub fn read_superseded_files(
        &self,
        directory: &Path,
        successor: &Self,
    ) -> Vec<(String, Vec<u8>)> {
        let mut files = Vec::new();
        for (name, &checksum) in &self.0 {
            let is_in_directory = Path::new(name).file_name() == Some(name.as_ref());
            if is_in_directory
                && !successor.0.contains_key(name)
                && let Ok(contents) = std::fs::read(directory.join(name))
                && CHECKSUM.checksum(&contents) == checksum
            {
                files.push((name.clone(), contents));
            }
        }
        files
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec_pretty(&self.0)?)
    }
}
