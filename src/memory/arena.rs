//! A bump allocator over a borrowed byte buffer.

use bytemuck::Pod;

use crate::base::Error;
use crate::kernel::TARGET_HAS_SIMD;

/// The alignment of every allocation: a cache line on SIMD targets, and otherwise that of `f64`.
pub(crate) const ALIGNMENT: usize = if TARGET_HAS_SIMD { 64 } else { 8 };

/// The unallocated part of a buffer.
#[derive(Default)]
pub(crate) struct Arena<'a>(&'a mut [u8]);

impl<'a> Arena<'a> {
    pub(crate) fn new(bytes: &'a mut [u8]) -> Self {
        Self(bytes)
    }

    /// The number of unallocated bytes.
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Allocates `len` values with unspecified contents. A failure leaves the arena empty.
    #[inline]
    pub(crate) fn take<V: Pod>(&mut self, len: usize) -> Result<&'a mut [V], Error> {
        let byte_count = len.saturating_mul(size_of::<V>());
        self.take_bytes(byte_count)
            .and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok())
            .ok_or(Error::OutOfMemory { bytes: byte_count })
    }

    fn take_bytes(&mut self, len: usize) -> Option<&'a mut [u8]> {
        let padding = self.0.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let aligned = core::mem::take(&mut self.0).get_mut(padding..)?;
        let (allocation, remainder) = aligned.split_at_mut_checked(len)?;
        self.0 = remainder;
        Some(allocation)
    }

    /// A nested arena over the remaining bytes. Its allocations are freed when the borrow ends.
    pub(crate) fn reborrow(&mut self) -> Arena<'_> {
        Arena(self.0)
    }
}
