//! The two hyperparameters that determine the size of a model.

use super::training_set::TrainingSet;
use crate::base::Grid;
use crate::classifier::header::ModelHeader;
use crate::classifier::storage::default_storage_len;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct ModelShape {
    pub grid: Grid,
    /// The output dimension of the projection, or 0 for no projection.
    pub projection_dim: usize,
}

impl ModelShape {
    fn header(self, set: &TrainingSet) -> ModelHeader {
        let max_class = set.classes.last().map_or(0, |class| class.label);
        ModelHeader::new(self.grid, set.feature_count(), self.projection_dim, max_class)
    }

    /// The length in bytes of the `i8` model's file, which is the size that model selection uses.
    pub(super) fn file_len(self, set: &TrainingSet) -> u64 {
        self.header(set).file_len::<i8>()
    }

    /// Whether the model fits a `Classifier` with the default storage, for every scalar type. Both
    /// sizes are linear in the size of the scalar, so the largest and smallest types decide.
    pub(super) fn fits_default_storage(self, set: &TrainingSet) -> bool {
        let header = self.header(set);
        let node_count = self.grid.nodes();
        let feature_count = set.feature_count();
        header.tables_len::<f32>() <= default_storage_len::<f32>(node_count, feature_count)
            && header.tables_len::<i8>() <= default_storage_len::<i8>(node_count, feature_count)
    }
}
