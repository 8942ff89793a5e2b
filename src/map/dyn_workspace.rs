//! [`DynWorkspace`], a heap-allocated workspace that is sized at run time.

use core::fmt;
use std::vec::Vec;

use super::access::get_map_size;
use super::workspace::{ESSENTIAL_SCRATCH, INDEX_SCRATCH};
use super::{Map, Memory};
use crate::base::{Error, Sealed, Token};
use crate::memory::{MapSize, Scratch, ScratchReq, zeroed_vec};

/// Scratch memory on the heap, for any map. It allocates only when it is used with a larger map
/// than before, and an operation returns an error if that fails. A clone is empty.
///
/// ```
/// use somkit::{distance::Euclidean, prelude::*};
///
/// let mut som = Som::<f32, 30, 30, 784>::boxed(Topology::Rect, Euclidean)?;
/// let mut workspace = DynWorkspace::for_map(&*som);
/// som.fit(&[[0.5; 784]], &Batch::new(1), &mut workspace)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct DynWorkspace(Vec<u8>);

impl DynWorkspace {
    /// An empty workspace, which allocates on first use.
    #[must_use]
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// A workspace that is preallocated for `map`, or an empty one if allocation fails.
    #[must_use]
    pub fn for_map<M: Map + ?Sized>(map: &M) -> Self {
        let mut workspace = Self::new();
        // After a failure, the first operation retries the allocation and reports the error.
        _ = workspace.reserve_scratch(get_map_size(map));
        workspace
    }

    /// Grows the buffer for a map of `size` if necessary, and splits it into the essential scratch
    /// and the search index's scratch.
    pub(super) fn reserve_scratch(&mut self, size: MapSize) -> Result<Scratch<'_>, Error> {
        let get_max_len =
            |reqs: &[ScratchReq]| reqs.iter().map(|req| req.bytes(size)).max().unwrap_or(0);
        let essential_len = get_max_len(ESSENTIAL_SCRATCH);
        let total_len = essential_len.saturating_add(get_max_len(INDEX_SCRATCH));
        if self.0.len() < total_len {
            // Free the old buffer first, to lower the peak memory use.
            self.0 = Vec::new();
            self.0 = zeroed_vec(total_len)?;
        }
        let (essential, index) = self.0[..total_len].split_at_mut(essential_len);
        Ok(Scratch::new(essential, index))
    }
}

impl Clone for DynWorkspace {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Sealed for DynWorkspace {}

impl<M: Map + ?Sized> Memory<M> for DynWorkspace {
    fn borrow_scratch(&mut self, size: MapSize, _: Token) -> Result<Scratch<'_>, Error> {
        self.reserve_scratch(size)
    }
}

impl fmt::Debug for DynWorkspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynWorkspace").field("bytes", &self.0.len()).finish()
    }
}
