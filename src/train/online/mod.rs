//! Online training: Kohonen's sequential update rule ("Self-organized formation of topologically
//! correct feature maps", 1982).
//!
//! A step finds the BMU `c` of one sample `x`, and updates each node `i` around it by
//! `w_i += rate * h(c, i) * (x - w_i)`, where `h` is the kernel. For `m` nodes of `d` features, a
//! step takes O(m d) time at worst.
//!
//! Every step changes the codebook, so a static search index would be invalid at once. Instead,
//! [`trainer`] keeps the codebook in whichever [`layout`] is fastest both to search and to update.
//! All layouts give bit-identical results.

mod block_bounds;
mod config;
mod layout;
mod projected;
mod region;
mod stencil;
mod tile_geometry;
mod tiled;
mod trainer;
mod update;

pub use config::Online;
pub(crate) use projected::PROJECTED_CODEBOOK_SCRATCH;
pub(crate) use tiled::TILED_CODEBOOK_SCRATCH;
pub(crate) use trainer::{ONLINE_SCRATCH, OnlineTrainer};
