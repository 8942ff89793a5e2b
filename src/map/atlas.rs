//! [`Atlas`], a scaled map with metadata, and the encoding of that metadata.
//!
//! The metadata follows the map in its frame. It is each feature's name, and then each layer's name
//! and values. A name is a `u16` length followed by UTF-8.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::string::String;
use std::vec::Vec;

use super::{Map, ScaledSom};
use crate::base::{Error, Float, FormatError, NodeGrid, ParameterValue};
use crate::distance::{Distance, Euclidean, Periodic};
use crate::format::{MAX_LAYERS, files, read_le};

/// An annotated map: a [`ScaledSom`] with feature names and per-node attributes, such as cluster
/// labels. [`ScaledSom::load`] reads the same file, and ignores the annotations.
///
/// ```
/// use somkit::{Atlas, prelude::*};
///
/// let rows = [[20.1, 1013.0], [20.9, 1011.0], [35.2, 990.0]];
/// let mut atlas = Atlas::new(ScaledSom::<f64>::fit(&rows)?, ["celsius", "hectopascals"]);
/// atlas.layers.insert("density".into(), atlas.map.sdh(&rows, 2)?);
///
/// let loaded = Atlas::<f64>::from_bytes(&atlas.to_bytes()?)?;
/// assert!(loaded.layers["density"][loaded.map.nearest(&[35.0, 991.0])?.node] > 0.0);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "AnnotatedSom")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Atlas<T: Float, M = Euclidean> {
    /// The map and its scaler.
    pub map: ScaledSom<T, M>,
    /// The name of each feature.
    pub feature_names: Vec<String>,
    /// The per-node attributes, by name. At most 16 can be stored.
    #[doc(alias = "node_attributes")]
    pub layers: BTreeMap<String, NodeGrid<f64>>,
}

impl<T: Float, M: Distance<T>> Atlas<T, M> {
    /// An atlas with no layers.
    pub fn new(
        map: ScaledSom<T, M>,
        feature_names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            map,
            feature_names: feature_names.into_iter().map(Into::into).collect(),
            layers: BTreeMap::new(),
        }
    }

    /// Serializes the atlas in the crate's binary format.
    ///
    /// # Errors
    ///
    /// If `feature_names` has the wrong length, a name exceeds 65,535 bytes, there are more than 16
    /// layers, or a layer has a different grid from the map.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Error::require_length("feature_names", self.map.features(), self.feature_names.len())?;
        Error::require(
            self.layers.len() <= MAX_LAYERS,
            "layers",
            ParameterValue::integer(self.layers.len()),
            "at most 16",
        )?;
        let mut metadata = Vec::new();
        for name in &self.feature_names {
            write_name(name, &mut metadata)?;
        }
        for (name, layer) in &self.layers {
            self.map.grid().require_same_lattice("layers", layer.grid())?;
            write_name(name, &mut metadata)?;
            metadata.extend(layer.iter().flat_map(|value| value.to_le_bytes()));
        }
        Ok(self.map.to_bytes_with_metadata(&metadata))
    }

    fn from_metadata(map: ScaledSom<T, M>, mut metadata: &[u8]) -> Result<Self, Error> {
        if metadata.is_empty() {
            return Err(FormatError::WrongKind.into());
        }
        let names: Vec<String> =
            (0..map.features()).map(|_| read_name(&mut metadata)).collect::<Result<_, _>>()?;
        let grid = map.grid();
        let mut atlas = Self::new(map, names);
        while !metadata.is_empty() {
            let name = read_name(&mut metadata)?;
            let values = take_bytes(&mut metadata, grid.nodes() * size_of::<f64>())?;
            let layer = NodeGrid::from_fn(grid, |node| read_le(values, node * size_of::<f64>()));
            let is_duplicate = atlas.layers.insert(name, layer).is_some();
            if is_duplicate || atlas.layers.len() > MAX_LAYERS {
                return Err(FormatError::Invalid.into());
            }
        }
        Ok(atlas)
    }
}

impl<T: Float> Atlas<T, Periodic<Vec<T>>> {
    /// Deserializes an atlas whose map [has periods](ScaledSom::with_periods).
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt or holds another kind of value, such as a map without periods.
    pub fn from_periodic_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (map, metadata) = ScaledSom::from_periodic_bytes_with_metadata(bytes)?;
        Self::from_metadata(map, metadata)
    }
}

impl<T: Float> Atlas<T> {
    /// Deserializes the atlas in `bytes`.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt or holds another kind of value, such as a map without feature names.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (map, metadata) = ScaledSom::from_bytes_with_metadata(bytes)?;
        Self::from_metadata(map, metadata)
    }

    /// Reads an atlas from a file. To write one, pass its bytes to
    /// [`write_atomically`](crate::write_atomically).
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or [`from_bytes`](Self::from_bytes) rejects it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        files::load(path.as_ref(), Self::from_bytes)
    }
}

fn write_name(name: &str, metadata: &mut Vec<u8>) -> Result<(), Error> {
    Error::require(
        name.len() <= u16::MAX.into(),
        "name.len()",
        ParameterValue::integer(name.len()),
        "at most 65535 bytes",
    )?;
    metadata.extend((name.len() as u16).to_le_bytes());
    metadata.extend(name.bytes());
    Ok(())
}

/// Removes the first `len` bytes of `metadata`, and returns them.
fn take_bytes<'a>(metadata: &mut &'a [u8], len: usize) -> Result<&'a [u8], FormatError> {
    metadata.split_off(..len).ok_or(FormatError::Invalid)
}

fn read_name(metadata: &mut &[u8]) -> Result<String, FormatError> {
    let len: u16 = read_le(take_bytes(metadata, size_of::<u16>())?, 0);
    let bytes = take_bytes(metadata, len.into())?;
    str::from_utf8(bytes).map(String::from).map_err(|_| FormatError::Invalid)
}
