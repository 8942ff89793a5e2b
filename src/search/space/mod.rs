//! The index space: `f32` vectors whose squared Euclidean distances estimate a metric's scores.
//!
//! A [`Normalizer`] maps samples and nodes into the space, a [`PcaProjection`] optionally reduces
//! its dimension, and an [`ErrorBound`] accounts for the error of both. The vectors are floats
//! because those need no common scale: neither an outlier nor a tight cluster costs the other
//! vectors any precision.

mod error_bound;
pub(crate) mod fma;
mod node_sampling;
mod normalizer;
mod pca;
mod principal_axes;
mod threshold;

pub(crate) use error_bound::{ErrorBound, LinearBound};
pub(crate) use normalizer::{NORMALIZER_SCRATCH, Normalizer};
pub(crate) use pca::{PCA_SCRATCH, PcaProjection};
pub(crate) use threshold::PruningThreshold;

/// Normalized vectors are padded with zeros to a multiple of this dimension.
pub(crate) const DIM_ALIGNMENT: usize = 16;

/// A vector with a larger squared norm is out of range, because it could overflow a sum. A typical
/// normalized node has norm 1.
pub(crate) const MAX_SQUARED_NORM: f32 = 1e30;

/// The maximum dimension of a PCA projection.
pub(crate) const MAX_PCA_DIM: usize = 48;
