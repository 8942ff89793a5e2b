//! The lane count of the crate's SIMD vectors, and the index arithmetic that goes with it.

/// The lane count. It does not depend on the processor, because it sets the order of summation.
pub(crate) const LANES: usize = 8;

/// One feature of eight rows, with a row in each lane.
///
/// A *tile* is eight rows in structure-of-arrays layout: one `Column` for each feature.
pub(crate) type Column<T> = [T; LANES];

/// The start offsets of the vectors that cover `len >= LANES` elements. The last vector ends at
/// `len`, so it may overlap the previous one.
#[inline(always)]
pub(crate) fn vector_offsets(len: usize) -> impl Iterator<Item = usize> {
    let last_offset = len - LANES;
    (0..len.div_ceil(LANES)).map(move |chunk| (chunk * LANES).min(last_offset))
}

/// The indices of the set bits of `mask`, in ascending order.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        index
    })
}
