//! Optimization hints: specialization, unrolling, inlining and prefetching. None changes a result.

use super::TARGET_HAS_SIMD;

/// Compiles an extra copy of `$body` for each listed value, in which `$variable` is a constant.
/// Debug builds omit the copies, which would only multiply the size of the stack frame. So does a
/// constant `$is_enabled` that is false.
macro_rules! specialize {
    ($variable:ident in [$($value:literal),*] => $body:expr) => {
        specialize!($variable in [$($value),*] if true => $body)
    };
    ($variable:ident in [$($value:literal),*] if $is_enabled:expr => $body:expr) => {
        match $variable {
            $($value if const { $is_enabled && !cfg!(debug_assertions) } => {
                let $variable: usize = $value;
                $body
            })*
            _ => $body,
        }
    };
}

/// Repeats `$body` for each listed index, which unrolls a loop even when optimizing for size.
macro_rules! unrolled {
    ($index:ident in [$($value:literal),*] => $body:expr) => {{
        $({
            let $index: usize = $value;
            $body;
        })*
    }};
}

pub(crate) use {specialize, unrolled};

/// Hides a count, or a slice's length and contents, from the optimizer. For a small map, it would
/// otherwise encode every weight as instructions, which takes several times the flash.
#[inline(always)]
pub(crate) fn prevent_const_folding<V>(value: V) -> V {
    core::hint::black_box(value)
}

/// On a target without SIMD, keeps the enclosing loop from being unrolled, and its loads from being
/// hoisted and spilled to the stack. It emits no instruction.
#[inline(always)]
pub(crate) fn prevent_unroll() {
    if !TARGET_HAS_SIMD {
        core::hint::black_box(());
    }
}

/// Returns `closure`. Stable Rust allows an `inline` attribute only on a closure argument.
#[inline(always)]
pub(crate) fn inlined<F>(closure: F) -> F {
    closure
}

/// Prefetches up to the first 4 KiB of `values` on x86-64, and does nothing on other targets.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

        const CACHE_LINE_BYTES: usize = 64;
        const MAX_PREFETCH_BYTES: usize = 4096;

        fearless_simd::kernel!(
            fn prefetch_bytes(sse2: Sse2, start: *const i8, byte_count: usize) {
                for offset in (0..byte_count).step_by(CACHE_LINE_BYTES) {
                    _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(offset));
                }
            }
        );
        prefetch_bytes(sse2, values.as_ptr().cast(), size_of_val(values).min(MAX_PREFETCH_BYTES));
    }
    let _ = values;
}
