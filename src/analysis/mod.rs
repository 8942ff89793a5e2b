//! The parameter and result types of map analysis: histograms, clusters and U-matrices.
//!
//! The operations themselves are methods of [`Map`](crate::Map). None of them allocates for a
//! const-sized map.

pub(crate) mod clusters;
pub(crate) mod density;
mod height_map;
pub(crate) mod interpolation;
mod merge;
mod node_heap;
mod occupied_knn;
pub(crate) mod outliers;
pub(crate) mod prediction;
pub(crate) mod quality;
#[cfg(test)]
mod test_support;
pub(crate) mod u_matrix;
pub(crate) mod unwrap;
mod unwrapped;
pub(crate) mod watershed;

pub use density::histogram::Voters;
pub use density::votes;
pub use density::votes::Votes;
pub use merge::Merge;
pub use unwrapped::{Place, Unwrapped};

// These types have methods that take a `Map`, so the map layer defines them. They are re-exported
// for their public paths only: no algorithm in this directory uses them.
pub use crate::map::{Clusters, FullUMatrix, Histogram};
