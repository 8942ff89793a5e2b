//! Distance metrics between samples and nodes.

mod bounds;
mod built_in;
mod codebook;
mod cosine;
mod early_abandon;
mod erased;
mod inlined_metric;
mod kernels;
mod mask;
mod metric;
mod metric_ref;
mod minkowski;
mod pair;
mod periodic;
pub(crate) mod reduction;
mod weighted;
pub(crate) mod work_item;

pub use bounds::Bounds;
pub(crate) use built_in::{BuiltInMetric, with_concrete_metric};
pub(crate) use codebook::{Codebook, CodebookMut, WEIGHT_LIMIT_FACTOR};
pub use cosine::Cosine;
pub(crate) use cosine::Dot;
pub(crate) use erased::dispatch_erased;
pub(crate) use inlined_metric::InlinedMetric;
pub(crate) use kernels::{MetricKernels, TileRuns};
pub use metric::Distance;
pub(crate) use metric::{MetricKind, check_metric};
pub(crate) use metric_ref::{DynMetric, MetricRef, MetricRefOf, metric_ref};
pub use minkowski::{Chebyshev, Euclidean, Manhattan};
pub use pair::Pair;
pub use periodic::Periodic;
pub use weighted::WeightedEuclidean;
pub(crate) use work_item::{BLOCK_ROWS, WorkItem};
