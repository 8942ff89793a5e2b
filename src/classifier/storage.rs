//! The default storage for the tables of a const-sized `Classifier`.

use bytemuck::{Pod, Zeroable};

use super::fields::LONG_LABEL_LEN;
use super::version::FormatVersion;
use super::weight::Weight;

/// Enough bytes for the tables of a model with no projection, in any format version. Training never
/// produces a model that needs more.
///
/// The fields only determine the size: the tables are stored contiguously from the first byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DefaultStorage<T: Weight, const W: usize, const H: usize, const D: usize> {
    inputs: [[u8; FormatVersion::MAX_INPUT_LEN]; D],
    labels: [[[u8; LONG_LABEL_LEN as usize]; W]; H],
    prototypes: [[[T::Stored; D]; W]; H],
}

// SAFETY: every field is a nested array of `u8`. So any bit pattern is valid, and there is no
// padding.
#[expect(unsafe_code, reason = "stable Rust cannot multiply const generics into one array length")]
unsafe impl<T: Weight, const W: usize, const H: usize, const D: usize> Zeroable
    for DefaultStorage<T, W, H, D>
{
}

// SAFETY: as for `Zeroable`.
#[expect(unsafe_code, reason = "stable Rust cannot multiply const generics into one array length")]
unsafe impl<T: Weight, const W: usize, const H: usize, const D: usize> Pod
    for DefaultStorage<T, W, H, D>
{
}

/// The size of [`DefaultStorage`] in bytes, for a shape that is known at run time.
#[cfg(feature = "std")]
pub(super) fn default_storage_len<T>(node_count: usize, feature_count: usize) -> u64 {
    let inputs_len = feature_count * FormatVersion::MAX_INPUT_LEN;
    let bytes_per_node = usize::from(LONG_LABEL_LEN) + feature_count * size_of::<T>();
    inputs_len as u64 + node_count as u64 * bytes_per_node as u64
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;

    #[test]
    fn the_runtime_length_is_the_size_of_the_type() {
        let byte_len = size_of::<DefaultStorage<i8, 4, 3, 5>>();
        let float_len = size_of::<DefaultStorage<f32, 4, 3, 5>>();
        assert_eq!(default_storage_len::<i8>(12, 5), byte_len as u64);
        assert_eq!(default_storage_len::<f32>(12, 5), float_len as u64);
    }
}
