//! Batch training: the batch map algorithm (Kohonen, *Self-Organizing Maps*, 2001).
//!
//! A step replaces each node `i` with a neighborhood-weighted mean of the samples,
//! `sum_j h(i, j) S_j / sum_j h(i, j) n_j`. Here `h` is the kernel, and `S_j` and `n_j` are the sum
//! and the count of the samples whose BMU is node `j`. So a step has two phases:
//!
//! 1. [`accumulator`] finds the BMUs and computes every `S_j` and `n_j`. For `n` samples of `d`
//!    features, it takes O(n d) time besides the search.
//! 2. [`update`] convolves them with the kernel, and divides. Its time does not depend on `n`.
//!
//! [`trainer`] runs the steps.

mod accumulator;
mod config;
mod fir;
mod kahan;
#[cfg_attr(not(feature = "rayon"), path = "sequential.rs")]
mod parallel;
mod smoothing;
mod sums;
mod trainer;
mod update;

pub(crate) use accumulator::SampleAccumulator;
pub use config::Batch;
pub(crate) use sums::{NODE_SUMS_SCRATCH, NodeSums};
pub(crate) use trainer::BatchTrainer;
pub(crate) use update::SMOOTHING_SCRATCH;
