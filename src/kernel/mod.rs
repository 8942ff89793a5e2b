//! SIMD types, instruction set dispatch, and the small numeric kernels that several layers share.

pub(crate) mod coverage;
mod dispatch;
mod hints;
mod layout;
mod precompile;
mod scalar_lane;
mod shuffle;
pub(crate) mod slices;
pub(crate) mod soft_float;
pub(crate) mod subspace;
mod top_k;
mod vec8;

#[cfg(all(test, feature = "std"))]
pub(crate) use dispatch::SIMD_LEVEL_OVERRIDE;
#[cfg(all(target_feature = "sse2", not(target_feature = "avx2"), feature = "std"))]
pub(crate) use dispatch::outlined;
pub(crate) use dispatch::{TARGET_HAS_SIMD, has_simd, register_lanes, simd, wide_simd};
#[allow(unused_imports, reason = "which ones `simd!` uses depends on the target")]
pub(crate) use dispatch::{level, run_on};
pub(crate) use hints::{
    inlined, prefetch, prevent_const_folding, prevent_unroll, specialize, unrolled,
};
pub(crate) use layout::{Column, LANES, set_bits, vector_offsets};
pub(crate) use precompile::precompiled;
pub(crate) use scalar_lane::ScalarLane;
pub(crate) use top_k::{EMPTY_SLOT, TopK};
pub(crate) use vec8::Vec8;
