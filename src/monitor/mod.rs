//! Streaming anomaly detection on a device, in integer arithmetic.
//!
//! A monitor standardizes each feature, trains a small map of prototypes online, and scores a
//! sample by its distance to the BMU (best matching unit). The threshold is a tail quantile of the
//! scores of normal samples. `detector` has the state machine that ties these steps together.

mod checkpoint;
mod config;
mod detector;
mod division;
mod drift;
mod dynamic;
#[cfg(feature = "std")]
mod export;
mod fixed;
mod layout;
mod map;
mod observation;
mod quantile;
mod scale_estimator;
mod scaler;
mod v2;
mod watch;

pub use config::Vigilance;
pub use dynamic::DynMonitor;
pub use fixed::Monitor;
pub use observation::{Observation, Phase};
pub use watch::Watch;
