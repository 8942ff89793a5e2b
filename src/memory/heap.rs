//! Fallible heap allocation.

use std::vec::Vec;

use bytemuck::Pod;

use crate::base::Error;

/// Allocates `len` zeros. The pages use no physical memory until they are first accessed.
pub(crate) fn zeroed_vec<V: Pod>(len: usize) -> Result<Vec<V>, Error> {
    let bytes = len.saturating_mul(size_of::<V>());
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })
}
