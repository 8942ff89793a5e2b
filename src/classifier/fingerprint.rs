//! The fingerprint: a CRC-32 of a model's feature names, class names and units. `docs/format.md`
//! specifies it.

use std::vec::Vec;

use crate::format::crc32;

// UTF-8 never contains these two bytes, so the encoding of the names is unambiguous.
const NAME_TERMINATOR: u8 = 0xfe;
const LIST_TERMINATOR: u8 = 0xff;

/// The fingerprint of an `f32` model.
pub(super) fn hash_names(features: &[impl AsRef<str>], classes: &[impl AsRef<str>]) -> u32 {
    let mut bytes = Vec::new();
    append_names(&mut bytes, features);
    append_names(&mut bytes, classes);
    crc32(&bytes)
}

fn append_names(bytes: &mut Vec<u8>, names: &[impl AsRef<str>]) {
    for name in names {
        bytes.extend(name.as_ref().bytes());
        bytes.push(NAME_TERMINATOR);
    }
    bytes.push(LIST_TERMINATOR);
}

/// The fingerprint of an integer model, from that of the `f32` model that it was quantized from.
pub(super) fn hash_units(float_fingerprint: u32, units: &[f64]) -> u32 {
    let mut bytes = float_fingerprint.to_le_bytes().to_vec();
    // Rounding to `f32` gives the same hash for a unit that was computed in a different way.
    bytes.extend(units.iter().flat_map(|&unit| (unit as f32).to_le_bytes()));
    crc32(&bytes)
}
