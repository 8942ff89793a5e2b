//! The basic types that every other layer uses: errors, grids, scalars and random sampling.

mod error;
mod features;
mod float;
mod format_error;
mod grid;
mod lanes;
mod math;
#[cfg(feature = "std")]
mod node_grid;
mod parameter;
mod per_node;
mod random;
mod scalar;
mod sealed;
#[cfg(feature = "serde")]
mod serde_infinity;
mod table;
mod topology;

pub use error::Error;
pub(crate) use features::{DynFeatures, assert_same_feature_count, check_feature_count};
pub use features::{Features, MAX_FEATURES};
pub use float::Float;
pub use format_error::FormatError;
pub use grid::Grid;
pub(crate) use grid::{NEIGHBOR_OFFSETS, NeighborOffset};
pub use lanes::Lanes;
pub(crate) use math::{isqrt_u32, square};
#[cfg(feature = "std")]
pub use node_grid::NodeGrid;
pub use parameter::ParameterValue;
pub use per_node::PerNode;
#[cfg(any(feature = "std", test))]
pub(crate) use random::splitmix64;
pub(crate) use random::{RandomPermutation, StratifiedSampler, random_fraction};
pub(crate) use scalar::{Scalar, const_as_f64};
pub use sealed::{Sealed, Token};
#[cfg(feature = "serde")]
pub(crate) use serde_infinity::deserialize_or_infinity;
pub use topology::{Adjacency, Topology};
