//! Codebook initialization: by PCA, from random samples, or uniformly at random.

mod pca;
mod random;

pub(crate) use pca::init_pca;
pub(crate) use random::{init_from_samples, init_uniform};

use crate::memory::{ItemSize, ScratchReq};

/// The scratch of PCA initialization, which needs the most.
pub(crate) const INIT_SCRATCH: ScratchReq = ScratchReq {
    per_feature: ItemSize::scalars(pca::SCRATCH_VECTOR_COUNT),
    ..ScratchReq::slices(1)
};
