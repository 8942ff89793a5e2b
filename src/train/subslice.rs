//! Slicing with no panic path in release builds, so that firmware links none.
//!
//! The caller guarantees that the range is in bounds, and debug builds assert it. In a release
//! build, a range that is out of bounds gives an empty slice.

use core::slice::SliceIndex;

/// Returns `&slice[range]`.
#[inline(always)]
pub(super) fn subslice<T>(slice: &[T], range: impl SliceIndex<[T], Output = [T]>) -> &[T] {
    let result = slice.get(range);
    debug_assert!(result.is_some(), "`range` is out of bounds");
    result.unwrap_or_default()
}

/// Returns `&mut slice[range]`.
#[inline(always)]
pub(super) fn subslice_mut<T>(
    slice: &mut [T],
    range: impl SliceIndex<[T], Output = [T]>,
) -> &mut [T] {
    let result = slice.get_mut(range);
    debug_assert!(result.is_some(), "`range` is out of bounds");
    result.unwrap_or_default()
}

/// Returns `slice.split_at_mut(index)`.
#[inline(always)]
pub(super) fn split_at_mut<T>(slice: &mut [T], index: usize) -> (&mut [T], &mut [T]) {
    debug_assert!(index <= slice.len());
    slice.split_at_mut_checked(index).unwrap_or_default()
}

/// Removes the first `len` values from `slice`, and returns them.
#[inline(always)]
pub(super) fn take_prefix<'a, T>(slice: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    debug_assert!(len <= slice.len());
    slice.split_off_mut(..len).unwrap_or_default()
}
