//! Codebook initialization, and batch and online training.
//!
//! A *kernel* in this layer is a neighborhood function at a given radius. The *BMU* of a sample is
//! its best-matching unit: the node nearest to it.

pub(crate) mod batch;
mod feature_stats;
mod grid_kernel;
mod grid_offsets;
pub(crate) mod init;
mod kernel_schedule;
mod metric_check;
pub mod neighborhood;
pub(crate) mod online;
mod plan;
mod presets;
pub mod schedule;
mod step;
mod subslice;

pub use batch::Batch;
pub use kernel_schedule::RadiusUnit;
pub(crate) use metric_check::{METRIC_CHECK_SCRATCH, check_metric_contracts};
pub use neighborhood::Neighborhood;
pub use online::Online;
pub use plan::Plan;
pub use schedule::Schedule;
pub use step::Step;
pub(crate) use step::{Observer, resolve_steps};
