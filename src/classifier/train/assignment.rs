//! Projection of training samples, and their assignment to the nearest prototypes.

use std::vec::Vec;

use super::matrix::dot;
use crate::base::{Error, Grid, Topology};
use crate::classifier::prototypes::Prototypes;
use crate::data::Flat;
use crate::map::{DynSom, DynWorkspace, Map};

/// Multiplies each of the scaled `samples` by the row-major `projection`, and returns the results
/// as rows. If `projection` is empty, it copies the samples.
pub(super) fn project_samples<'a>(
    projection: &[f32],
    samples: impl Iterator<Item = &'a [f32]>,
) -> Vec<f32> {
    let mut projected = Vec::new();
    for sample in samples {
        if projection.is_empty() {
            projected.extend(sample);
        } else {
            projected.extend(projection.chunks_exact(sample.len()).map(|row| dot(row, sample)));
        }
    }
    projected
}

/// Returns the index of the nearest prototype (the BMU) for each row of `projected`.
pub(super) fn find_bmu_indices(
    prototypes: &Prototypes,
    projected: &[f32],
) -> Result<Vec<usize>, Error> {
    // Only the map's bulk search is needed, so its grid is arbitrary.
    let dim = prototypes.dim();
    let mut som = DynSom::new(Grid::new(prototypes.count(), 1, Topology::Rect)?, dim)?;
    let mut indices = std::vec![0; projected.len() / dim];
    som.set_weights(&prototypes.weights)?;
    som.best_units(&Flat::new(projected, dim)?, &mut indices, &mut DynWorkspace::new())?;
    Ok(indices)
}
