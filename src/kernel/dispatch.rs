//! Runtime selection of the SIMD instruction set (function multiversioning).
//!
//! Everything that takes a `Simd` token is `#[inline(always)]`: it only gets the token's
//! target features by being inlined into a [`simd!`] block.

use fearless_simd::{Level, Simd, SimdBase};

/// Whether the target has SIMD instructions. Without them, no search index is built.
pub(crate) const TARGET_HAS_SIMD: bool = cfg!(simd_target);

#[cfg(test)]
std::thread_local! {
    /// Lets tests force a SIMD level. `Some(None)` forces the scalar path of microcontrollers.
    pub(crate) static SIMD_LEVEL_OVERRIDE: core::cell::Cell<Option<Option<Level>>> =
        const { core::cell::Cell::new(None) };
}

/// [`TARGET_HAS_SIMD`], unless a test overrides it.
#[inline(always)]
pub(crate) fn has_simd() -> bool {
    #[cfg(test)]
    if let Some(forced_level) = SIMD_LEVEL_OVERRIDE.get() {
        return forced_level.is_some();
    }
    TARGET_HAS_SIMD
}

/// The best SIMD level that the processor is known to support.
#[inline(always)]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(Some(forced_level)) = SIMD_LEVEL_OVERRIDE.get() {
        return forced_level;
    }
    Level::try_detect().unwrap_or(Level::baseline())
}

/// The number of 32-bit lanes in a native register.
#[inline(always)]
pub(crate) fn register_lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

// `simd!` compiles a block once per instruction set, and runs the best supported copy.
cfg_select! {
    any(not(target_feature = "sse2"), target_feature = "avx2") => {
        macro_rules! simd {
            (|$simd:ident| $body:expr) => {
                fearless_simd::dispatch!(
                    $crate::kernel::level(),
                    $simd => $crate::kernel::run_on!($simd, $body)
                )
            };
        }
    }
    // Baseline x86 gets two copies: AVX2 and SSE2.
    feature = "std" => {
        macro_rules! simd {
            (|$simd:ident| $body:expr) => {{
                let level = $crate::kernel::level();
                match level.as_avx2() {
                    Some($simd) => $crate::kernel::run_on!($simd, $body),
                    None => {
                        let $simd = level.as_sse2().expect("the target has SSE2");
                        $crate::kernel::outlined(
                            #[inline(always)]
                            move || $body,
                        )
                    }
                }
            }};
        }
    }
    // Without `std` there is no feature detection, so no other copy could run.
    _ => {
        macro_rules! simd {
            (|$simd:ident| $body:expr) => {{
                let $simd = $crate::kernel::level().as_sse2().expect("the target has SSE2");
                $crate::kernel::run_on!($simd, $body)
            }};
        }
    }
}

/// [`simd!`] for a block that can fill 512-bit registers, and so gets a third copy for AVX-512.
macro_rules! wide_simd {
    (|$simd:ident| $body:expr) => {
        match $crate::kernel::level() {
            #[cfg(all(target_feature = "sse2", not(target_feature = "avx2"), feature = "std"))]
            #[cfg(not(disable_dispatch_avx512))]
            fearless_simd::Level::Avx512($simd) => $crate::kernel::run_on!($simd, $body),
            _ => $crate::kernel::simd!(|$simd| $body),
        }
    };
}

/// Runs `$body` with the target features of `$simd`. Capturing by value keeps the captured
/// variables in registers.
macro_rules! run_on {
    ($simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            move || $body,
        )
    };
}

pub(crate) use {run_on, simd, wide_simd};

/// Runs `block` without inlining it, so that the rarely used SSE2 copy does not enlarge its caller.
#[cfg(all(target_feature = "sse2", not(target_feature = "avx2"), feature = "std"))]
#[inline(never)]
pub(crate) fn outlined<R>(block: impl FnOnce() -> R) -> R {
    block()
}
