//! The header fields whose encoding depends on the format version.

/// The length in bytes of a label whose node index and class are each a `u8`.
pub(super) const SHORT_LABEL_LEN: u8 = 2;
/// The length in bytes of a label whose node index and class are each a `u16`.
pub(super) const LONG_LABEL_LEN: u8 = 4;

/// The decoded values, which `ModelHeader` documents. A version that does not store a field
/// supplies the value that gives the same behavior.
#[derive(Clone, Copy)]
pub(super) struct VersionedFields {
    pub fingerprint: u32,
    pub clip_limit_bits: u32,
    pub linear_limit: u16,
    pub projection_dim: u8,
    pub projection_shift: u8,
    pub label_len: u8,
}
