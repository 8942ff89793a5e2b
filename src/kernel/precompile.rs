//! Instantiates generic functions in this crate, to shorten the builds of dependent crates.
//!
//! `precompiled!(function as fn(..) -> ..)` takes a function that is generic over the `T` in scope,
//! and evaluates to a pointer to this crate's `f32` or `f64` instance of it. Otherwise each crate
//! that calls the function would compile it again, at that crate's optimization level.
//!
//! On targets without SIMD it evaluates to the function itself, so that firmware gets an instance
//! for its constant feature count.

cfg_select! {
    simd_target => {
        macro_rules! precompiled {
            ($function:path as $signature:ty) => {{
                type Pointer<T> = $signature;
                static F32_INSTANCE: Pointer<f32> = $function;
                static F64_INSTANCE: Pointer<f64> = $function;
                let pointer: &dyn core::any::Any =
                    if size_of::<T>() == 4 { &F32_INSTANCE } else { &F64_INSTANCE };
                *pointer.downcast_ref::<Pointer<T>>().expect("a `Float` is `f32` or `f64`")
            }};
        }
    }
    _ => {
        macro_rules! precompiled {
            ($function:path as $signature:ty) => {
                $function
            };
        }
    }
}

pub(crate) use precompiled;
