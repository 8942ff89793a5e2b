//! The resources that a workspace provides to one operation.

use super::Arena;
use crate::kernel::has_simd;

/// The scratch memory and the execution options of one operation.
pub struct Scratch<'a> {
    /// The memory that every workspace provides.
    pub(crate) arena: Arena<'a>,
    /// The memory for a search index. It is empty in a compact workspace, and without SIMD.
    pub(crate) index: Arena<'a>,
    /// The maximum number of threads.
    pub(crate) thread_count: usize,
    /// Whether the samples may have missing values. Unlike `Reader::may_have_missing`, this is
    /// constant-folded, so firmware that has no missing values links no code for them.
    pub(crate) may_have_missing: bool,
}

impl<'a> Scratch<'a> {
    pub(crate) fn new(arena_bytes: &'a mut [u8], index_bytes: &'a mut [u8]) -> Self {
        Self {
            arena: Arena::new(arena_bytes),
            index: Arena::new(index_bytes),
            thread_count: 1,
            may_have_missing: true,
        }
    }

    /// Whether a search index can be built.
    #[inline(always)]
    pub(crate) fn has_index(&self) -> bool {
        has_simd() && !self.index.is_empty()
    }

    /// See [`Arena::reborrow`].
    pub(crate) fn reborrow(&mut self) -> Scratch<'_> {
        Scratch { arena: self.arena.reborrow(), index: self.index.reborrow(), ..*self }
    }
}
