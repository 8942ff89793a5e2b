//! Workspaces whose size is computed at compile time from a map's const parameters.
//!
//! A workspace has two regions: the essential one, and one for a search index. Only one algorithm
//! runs at a time, so each region has the maximum size that any algorithm requires. Stable Rust
//! cannot use const generics in arithmetic for an array length, so the size is expressed as a type:
//! nested arrays multiply, a struct adds, and a union takes the maximum.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use super::{Memory, Som};
use crate::analysis::{clusters, density, quality, unwrap, watershed};
use crate::base::{Error, Float, Sealed, Token};
use crate::data::{BLOCK_READER_SCRATCH, ROW_READER_SCRATCH};
use crate::distance::Distance;
use crate::kernel::TARGET_HAS_SIMD;
use crate::memory::{MapSize, Scratch, ScratchReq};
use crate::search::{
    BLOCK_TOP_K_SCRATCH, INDEX_SEARCH_SCRATCH, RADIUS_SEARCH_SCRATCH, SMALL_TOP_K_SCRATCH,
    TOP_K_SCRATCH,
};
use crate::train::{METRIC_CHECK_SCRATCH, batch, init, online};

/// Declares a region for the given [`ScratchReq`]s: as a list `$list`, which is evaluated at run
/// time, and as a type `$bytes` whose size is their maximum.
macro_rules! scratch_region {
    ($(#[$doc:meta])* $list:ident, $bytes:ident = $($req:expr),*) => {
        $(#[$doc])*
        #[cfg(feature = "std")]
        pub(super) const $list: &[ScratchReq] = &[$($req),*];
        type $bytes<T, const W: usize, const H: usize, const D: usize> =
            scratch_region!(@max $($req),*);
    };
    (@max) => { [u8; 0] };
    (@max $req:expr $(, $rest:expr)*) => {
        MaxSize<
            SumSize<
                [[[scratch_region!(@item $req.per_weight); D]; W]; H],
                [[scratch_region!(@item $req.per_node); W]; H],
                [[scratch_region!(@item $req.per_row_weight); D]; W],
                [scratch_region!(@item $req.per_feature); D],
                [scratch_region!(@item $req.per_column); W],
                [scratch_region!(@item $req.per_row); H],
                scratch_region!(@item $req.fixed),
            >,
            scratch_region!(@max $($rest),*),
        >
    };
    (@item $size:expr) => { ItemBytes<T, { $size.bytes }, { $size.scalars }> };
}

const SMALL_SEARCH_SCRATCH: ScratchReq = ROW_READER_SCRATCH.plus(SMALL_TOP_K_SCRATCH);

scratch_region! {
    /// The requirements of the algorithms when there is no search index.
    ESSENTIAL_SCRATCH, EssentialBytes =
    SMALL_SEARCH_SCRATCH.plus(batch::NODE_SUMS_SCRATCH).plus(METRIC_CHECK_SCRATCH),
    SMALL_SEARCH_SCRATCH.plus(batch::SMOOTHING_SCRATCH),
    ROW_READER_SCRATCH.plus(TOP_K_SCRATCH).plus(clusters::CLUSTER_SCRATCH),
    watershed::WATERSHED_SCRATCH,
    SMALL_SEARCH_SCRATCH.plus(quality::NODE_ERROR_SCRATCH),
    ROW_READER_SCRATCH.plus(TOP_K_SCRATCH).plus(density::histogram::HISTOGRAM_SCRATCH),
    ROW_READER_SCRATCH.plus(RADIUS_SEARCH_SCRATCH).plus(density::histogram::HISTOGRAM_SCRATCH),
    ROW_READER_SCRATCH.plus(init::INIT_SCRATCH),
    ROW_READER_SCRATCH.plus(online::ONLINE_SCRATCH),
    ROW_READER_SCRATCH.plus(density::PARETO_RADIUS_SCRATCH),
    unwrap::UNWRAP_SCRATCH,
    super::index::QUERY_SCRATCH
}

scratch_region! {
    /// The additional requirements of the faster algorithms that are used with SIMD.
    INDEX_SCRATCH, IndexBytes =
    BLOCK_READER_SCRATCH.plus(INDEX_SEARCH_SCRATCH[0]).plus(BLOCK_TOP_K_SCRATCH),
    BLOCK_READER_SCRATCH.plus(INDEX_SEARCH_SCRATCH[1]).plus(BLOCK_TOP_K_SCRATCH),
    BLOCK_READER_SCRATCH.plus(online::TILED_CODEBOOK_SCRATCH),
    BLOCK_READER_SCRATCH.plus(online::PROJECTED_CODEBOOK_SCRATCH)
}

/// Its size is the maximum of the sizes of `A` and `B`.
#[derive(Clone, Copy)]
#[repr(C)]
union MaxSize<A: Copy, B: Copy> {
    a: A,
    b: B,
}

/// Its size is the sum of the sizes of its parameters.
#[derive(Clone, Copy)]
#[repr(C)]
struct SumSize<A, B, C, D, E, F, G>(A, B, C, D, E, F, G);

/// Its size is `BYTES + SCALARS * size_of::<T>()`.
#[derive(Clone, Copy)]
#[repr(C)]
struct ItemBytes<T: Float, const BYTES: usize, const SCALARS: usize>(
    [u8; BYTES],
    [T::Unaligned; SCALARS],
);

/// Both regions of a workspace. `INDEX_COUNT` is 0 or 1.
#[derive(Clone, Copy)]
#[repr(C)]
struct WorkspaceBytes<
    T: Float,
    const W: usize,
    const H: usize,
    const D: usize,
    const INDEX_COUNT: usize,
> {
    essential: EssentialBytes<T, W, H, D>,
    index: [IndexBytes<T, W, H, D>; INDEX_COUNT],
}

// SAFETY: every field consists of arrays of `u8`. So every bit pattern is valid, the alignment is
// 1, and there is no padding: each byte of a union belongs to its larger field.
#[expect(unsafe_code, reason = "stable Rust cannot multiply const generics into one array length")]
unsafe impl<T: Float, const W: usize, const H: usize, const D: usize, const I: usize> Zeroable
    for WorkspaceBytes<T, W, H, D, I>
{
}
// SAFETY: as above.
#[expect(unsafe_code, reason = "as above")]
unsafe impl<T: Float, const W: usize, const H: usize, const D: usize, const I: usize> Pod
    for WorkspaceBytes<T, W, H, D, I>
{
}

/// Defines a public workspace type with `$index_count` index regions.
macro_rules! workspace {
    ($(#[$doc:meta])* $name:ident, $index_count:expr) => {
        $(#[$doc])*
        // A known alignment lets the compiler compute a small map's arena offsets.
        #[derive(Clone)]
        #[repr(align(8))]
        pub struct $name<T: Float, const W: usize, const H: usize, const D: usize>(
            WorkspaceBytes<T, W, H, D, { $index_count }>,
        );

        impl<T: Float, const W: usize, const H: usize, const D: usize> $name<T, W, H, D> {
            /// A zero-initialized workspace. As a `static`, it takes no flash.
            #[must_use]
            pub const fn new() -> Self {
                // At run time, an unoptimized build would make several copies on the stack.
                const { Self(bytemuck::zeroed()) }
            }
        }

        impl<T: Float, const W: usize, const H: usize, const D: usize> Default for $name<T, W, H, D> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<T: Float, const W: usize, const H: usize, const D: usize> fmt::Debug for $name<T, W, H, D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("bytes", &size_of::<Self>()).finish()
            }
        }

        impl<T: Float, const W: usize, const H: usize, const D: usize> Sealed for $name<T, W, H, D> {}

        impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T>>
            Memory<Som<T, W, H, D, M>> for $name<T, W, H, D>
        {
            #[inline(always)]
            fn borrow_scratch(&mut self, _: MapSize, _: Token) -> Result<Scratch<'_>, Error> {
                let bytes = bytemuck::must_cast_slice_mut(core::slice::from_mut(&mut self.0));
                let (essential, index) = bytes.split_at_mut(size_of::<EssentialBytes<T, W, H, D>>());
                Ok(Scratch::new(essential, index))
            }
        }
    };
}

workspace! {
    /// The scratch memory for training and searching a [`Som`] of the same shape.
    ///
    /// On targets with SIMD, it includes memory for a search index. On others it is the same as a
    /// [`CompactWorkspace`]. It is several times the size of the map, so keep a large one off the
    /// stack: in a `static`, or as a `DynWorkspace` under `std`.
    ///
    /// ```
    /// use somkit::prelude::*;
    ///
    /// let mut workspace = Workspace::new(); // its shape is inferred
    /// let mut som = Som::<f32, 4, 4, 1>::new(Topology::Rect);
    /// som.fit(&[[1.0], [2.0]], &Batch::default(), &mut workspace)?;
    /// # Ok::<(), Error>(())
    /// ```
    Workspace, TARGET_HAS_SIMD as usize
}

workspace! {
    /// A [`Workspace`] without memory for a search index. It gives the same results, more slowly.
    CompactWorkspace, 0
}
