//! The errors of decoding the binary format.

use core::fmt;

/// The reason that serialized bytes could not be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum FormatError {
    /// The bytes were not written by this crate.
    NotSomkit,
    /// The format version is newer than this crate supports.
    NewerVersion,
    /// The checksum does not match: the bytes are truncated or corrupt.
    Checksum,
    /// The bytes hold a different kind of model, or a different scalar type.
    WrongKind,
    /// The grid width, grid height or feature count does not match.
    WrongShape,
    /// The fingerprint does not match: the model has different units, features or classes.
    #[doc(alias = "FingerprintMismatch")]
    WrongInputs,
    /// The model exceeds the capacity of the destination type.
    #[doc(alias = "CapacityExceeded")]
    NoRoom,
    /// The checksum matches, but a field has an invalid value.
    Invalid,
}

impl FormatError {
    /// The `Display` text, for panics in `const fn`s.
    pub(crate) const fn message(self) -> &'static str {
        match self {
            Self::NotSomkit => "the bytes are not a somkit file",
            Self::NewerVersion => "unsupported format version: a newer somkit is required",
            Self::Checksum => "checksum mismatch: the file is truncated or corrupt",
            Self::WrongKind => "the file's model kind or scalar type does not match",
            Self::WrongShape => "the file's width, height or feature count does not match",
            Self::WrongInputs => "fingerprint mismatch: the units, features or classes differ",
            Self::NoRoom => "the model exceeds the destination's capacity",
            Self::Invalid => "a field of the file has an invalid value",
        }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl core::error::Error for FormatError {}
