//! Estimators of the density of the samples at each node.

mod division;
pub(crate) mod histogram;
mod p_matrix;
mod sdh;
pub mod votes;

pub(crate) use p_matrix::{PARETO_RADIUS_SCRATCH, compute_p_matrix, estimate_pareto_radius};
pub(crate) use sdh::{SdhBuffer, count_votes, normalize_votes};
