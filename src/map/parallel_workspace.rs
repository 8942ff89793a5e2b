//! [`ParallelWorkspace`], a workspace that enables multithreading with rayon.

use super::{DynWorkspace, Map, Memory};
use crate::base::{Error, Sealed, Token};
use crate::memory::{MapSize, Scratch};

/// A workspace that runs batch training, bulk search, the SDH and the error measures on the current
/// rayon thread pool. The results are bit-identical to single-threaded ones.
///
/// Small inputs, online training, radius searches and samples with missing values use one thread.
///
/// ```
/// use somkit::{ParallelWorkspace, prelude::*};
///
/// let samples: Vec<[f32; 2]> = (0..50_000).map(|row| [(row % 251) as f32, (row % 241) as f32]).collect();
/// let mut som = Som::<f32, 20, 20, 2>::new(Topology::Hex);
/// som.fit(&samples, &Batch::default(), &mut ParallelWorkspace::new())?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ParallelWorkspace(DynWorkspace);

impl ParallelWorkspace {
    /// An empty workspace, which allocates on first use.
    #[must_use]
    pub const fn new() -> Self {
        Self(DynWorkspace::new())
    }
}

impl Sealed for ParallelWorkspace {}

impl<M: Map + ?Sized> Memory<M> for ParallelWorkspace {
    fn borrow_scratch(&mut self, size: MapSize, _: Token) -> Result<Scratch<'_>, Error> {
        Ok(Scratch { thread_count: rayon::current_num_threads(), ..self.0.reserve_scratch(size)? })
    }
}
