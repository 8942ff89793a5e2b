//! The public interface to maps: the [`Map`] trait, the types that implement it, their workspaces,
//! and the result types whose methods take a map.

mod access;
#[cfg(feature = "std")]
mod atlas;
#[cfg(feature = "std")]
mod batch_sums;
mod clusters;
#[cfg(feature = "std")]
mod dyn_som;
#[cfg(feature = "std")]
mod dyn_workspace;
mod full_u_matrix;
mod histogram;
mod imputation;
mod index;
mod memory;
mod operations;
#[cfg(feature = "rayon")]
mod parallel_workspace;
#[cfg(feature = "std")]
mod scaled_som;
#[cfg(feature = "std")]
mod scaled_som_file;
mod sdh;
mod small;
mod som;
mod training;
mod workspace;

pub use clusters::Clusters;
pub use full_u_matrix::FullUMatrix;
pub use histogram::Histogram;
pub use index::Index;
pub use memory::Memory;
pub use operations::Map;
#[cfg(feature = "rayon")]
pub use parallel_workspace::ParallelWorkspace;
pub use som::Som;
pub use workspace::{CompactWorkspace, Workspace};
#[cfg(feature = "std")]
pub use {
    atlas::Atlas, batch_sums::BatchSums, dyn_som::DynSom, dyn_workspace::DynWorkspace,
    scaled_som::ScaledSom,
};
