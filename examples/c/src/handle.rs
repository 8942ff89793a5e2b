//! Rust values in opaque storage that the C caller owns.

use crate::pointer::require_non_null;
use crate::status::Status;

/// The length of the `opaque` array in `somkit_model` and `somkit_monitor`.
const HANDLE_WORD_COUNT: usize = 12;

/// The contents of an opaque C struct. A zero-initialized one is `Closed`.
#[repr(usize)]
pub enum Handle<V> {
    #[allow(dead_code, reason = "C constructs it by zero-initialization")]
    Closed,
    Open(V),
}

impl<V> Handle<V> {
    pub fn new(value: V) -> Self {
        const {
            assert!(size_of::<Self>() <= size_of::<[usize; HANDLE_WORD_COUNT]>());
            assert!(align_of::<Self>() == align_of::<usize>());
        }
        Self::Open(value)
    }

    /// Returns the value. Fails if `handle` is null or closed.
    pub fn get(handle: Option<&Self>) -> Result<&V, Status> {
        match require_non_null(handle)? {
            Self::Open(value) => Ok(value),
            Self::Closed => Err(Status::NotOpen),
        }
    }

    /// Returns the value mutably. Fails if `handle` is null or closed.
    pub fn get_mut(handle: Option<&mut Self>) -> Result<&mut V, Status> {
        match require_non_null(handle)? {
            Self::Open(value) => Ok(value),
            Self::Closed => Err(Status::NotOpen),
        }
    }
}
