//! Reads and writes little-endian numbers in byte slices, with no panic path.

use bytemuck::Pod;

/// Splits `items` after `len` elements, or at its end if it is shorter.
#[inline(always)]
pub(crate) const fn split_saturating<V>(items: &[V], len: usize) -> (&[V], &[V]) {
    match items.split_at_checked(len) {
        Some(parts) => parts,
        None => (items, &[]),
    }
}

/// The little-endian number at byte `offset`, or zero if it extends past the end of `bytes`. `V`
/// has at most 8 bytes.
#[expect(unsafe_code, reason = "a `const fn` cannot call a trait method, such as `from_le_bytes`")]
#[inline(always)]
pub(crate) const fn read_le<V: Pod>(bytes: &[u8], offset: usize) -> V {
    let mut buffer = [0; 8];
    let native = buffer.split_at_mut(size_of::<V>()).0;
    if let Some((stored, _)) = split_saturating(bytes, offset).1.split_at_checked(size_of::<V>()) {
        native.copy_from_slice(stored);
    }
    if cfg!(target_endian = "big") {
        native.reverse();
    }
    // SAFETY: `native` has exactly the size of a `V`, and every bit pattern is a valid `Pod`.
    unsafe { native.as_ptr().cast::<V>().read_unaligned() }
}

/// A cursor that fills a buffer from its start.
pub(crate) struct Writer<'a> {
    unwritten: &'a mut [u8],
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn new(buffer: &'a mut [u8]) -> Self {
        Self { unwritten: buffer }
    }

    /// Appends `numbers` in little-endian byte order. They must fit in the buffer.
    pub(crate) fn write_le<V: Pod>(&mut self, numbers: &[V]) {
        let len = size_of_val(numbers);
        debug_assert!(len <= self.unwritten.len(), "the buffer is too short");
        let unwritten = core::mem::take(&mut self.unwritten);
        let Some((target, rest)) = unwritten.split_at_mut_checked(len) else { return };
        target.copy_from_slice(bytemuck::must_cast_slice(numbers));
        if cfg!(target_endian = "big") {
            for number in target.chunks_exact_mut(size_of::<V>()) {
                number.reverse();
            }
        }
        self.unwritten = rest;
    }
}
