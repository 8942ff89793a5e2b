//! The learned parameters of a classifier, as `f32` matrices.

use std::vec::Vec;

use crate::distance::{Euclidean, reduction};

/// The labeled prototypes, and the projection from scaled features to their space.
#[derive(Clone, Default)]
pub(super) struct Prototypes {
    /// The row-major `projection_dim` x `feature_count` matrix, or empty if there is no projection.
    pub projection: Vec<f32>,
    /// The row-major matrix with one prototype per row.
    pub weights: Vec<f32>,
    /// The class of each prototype.
    pub classes: Vec<u16>,
}

impl Prototypes {
    /// The number of prototypes.
    pub(super) fn count(&self) -> usize {
        self.classes.len()
    }

    /// The number of weights in a prototype. There must be at least one prototype.
    pub(super) fn dim(&self) -> usize {
        self.weights.len() / self.count()
    }

    /// The weights of prototype `index`.
    pub(super) fn get(&self, index: usize) -> &[f32] {
        let dim = self.dim();
        &self.weights[index * dim..][..dim]
    }

    /// The Euclidean distance between the prototypes with indices `a` and `b`.
    pub(super) fn distance(&self, a: usize, b: usize) -> f32 {
        reduction::score(&Euclidean, self.get(a), self.get(b)).sqrt()
    }
}
