//! Scratch memory, which the caller provides.
//!
//! Each algorithm declares a [`ScratchReq`] beside its code, and allocates its slices from an
//! [`Arena`] over the bytes of the caller's workspace.

mod arena;
#[cfg(feature = "std")]
mod heap;
mod scratch;
mod scratch_req;

pub(crate) use arena::{ALIGNMENT, Arena};
#[cfg(feature = "std")]
pub(crate) use heap::zeroed_vec;
pub(crate) use scratch::Scratch;
pub(crate) use scratch_req::{ItemSize, MapSize, ScratchReq};
