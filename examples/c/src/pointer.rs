//! Null checks for the pointers that C passes in.

use crate::status::Status;

pub fn require_non_null<P>(pointer: Option<P>) -> Result<P, Status> {
    pointer.ok_or(Status::BadArgument)
}

/// Converts a C array to a slice. Fails if `data` is null.
///
/// # Safety
///
/// `data` must be null, or point to `len` values that remain valid for `'a`.
pub unsafe fn borrow_slice<'a, V>(data: *const V, len: usize) -> Result<&'a [V], Status> {
    // SAFETY: the caller guarantees that a non-null `data` is valid.
    require_non_null(unsafe { core::ptr::slice_from_raw_parts(data, len).as_ref() })
}

/// Converts a C array to a mutable slice. Fails if `data` is null.
///
/// # Safety
///
/// As for [`borrow_slice`], and nothing else may access the values during `'a`.
pub unsafe fn borrow_slice_mut<'a, V>(data: *mut V, len: usize) -> Result<&'a mut [V], Status> {
    // SAFETY: the caller guarantees that a non-null `data` is valid and not aliased.
    require_non_null(unsafe { core::ptr::slice_from_raw_parts_mut(data, len).as_mut() })
}
