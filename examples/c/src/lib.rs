//! The C API that `include/somkit.h` declares. Each function wraps one method of the crate.
//!
//! A pointer to a single value is an `Option` of a reference, so that null is `None`. An array is a
//! raw pointer and a length. The caller must ensure that each pointer is null or valid.

#![no_std]

mod handle;
mod model;
mod monitor;
mod pointer;
mod status;

/// No panic is reachable on bare metal. If one were, this undefined symbol would fail the link.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        #[cfg_attr(target_os = "none", link_name = "somkit_must_not_panic")]
        safe fn abort() -> !;
    }
    abort()
}
