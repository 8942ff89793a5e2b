//! The hyperparameters of classifier training.

use crate::base::{Error, Grid, ParameterValue, Topology};
use crate::classifier::limits::{MAX_NODES, MAX_PROJECTION_DIM};

/// The hyperparameters for training a [`DynClassifier`](crate::DynClassifier).
///
/// A grid size or projection dimension that is not specified is chosen by five-fold
/// cross-validation on the training samples, and so is the strength of the regularization. If both
/// are chosen, a nearest-centroid classifier and a linear discriminant are among the candidates. A
/// model of twice the size must be more accurate by 0.3 percentage points plus a quarter of a
/// standard error. Each class is split into folds in the order of its samples, so for a time
/// series, a model is tested on periods that it was not trained on.
#[doc(alias = "ClassifierParams")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// The grid that the prototypes are laid out on, one per node. It needs at least one node per
    /// class, and at most 65,536 nodes.
    pub grid: Grid,
    /// Whether cross-validation chooses the grid size. `grid` then gives only the topology.
    pub chooses_size: bool,
    /// The output dimension of the learned projection: at most 16, or 0 for no projection. The
    /// default is `None`, with which cross-validation chooses it.
    #[doc(alias = "projection_dim")]
    pub axes: Option<usize>,
    /// The maximum size of the `i8` model's file, in bytes.
    #[doc(alias = "max_model_bytes")]
    pub most_bytes: Option<usize>,
    /// The number of epochs of supervised optimization. An epoch draws as many samples as the
    /// training set has, clamped to between 4,096 and 16,384. With 0, the prototypes remain those
    /// of an unsupervised SOM of each class.
    #[doc(alias = "epochs")]
    pub tuning_passes: u32,
    /// The initial learning rate of the prototypes, from 0 to 1. It decays linearly to 0, and is
    /// scaled down for a map whose prototypes are dense.
    #[doc(alias = "learning_rate")]
    pub tuning_rate: f32,
    /// The learning rate of the projection as a fraction of `tuning_rate`, from 0 to 1. With 0, the
    /// model has no projection unless `axes` requests one.
    #[doc(alias = "projection_rate_ratio")]
    pub relevance_rate: f32,
    /// The random seed, which determines the minibatches and their noise.
    pub seed: u64,
}

impl Recipe {
    /// The default hyperparameters for a model on `grid`.
    #[must_use]
    pub const fn new(grid: Grid) -> Self {
        Self {
            grid,
            chooses_size: false,
            axes: None,
            most_bytes: None,
            tuning_passes: 80,
            tuning_rate: 0.14,
            relevance_rate: 0.35,
            seed: 0,
        }
    }

    pub(super) fn validate(&self, feature_count: usize) -> Result<(), Error> {
        let is_fraction = |rate: f32| (0.0..=1.0).contains(&rate);
        Error::require(
            self.grid.nodes() <= MAX_NODES,
            "grid",
            ParameterValue::shape(self.grid.width(), self.grid.height()),
            "at most 65536 nodes",
        )?;
        Error::require(
            self.axes.is_none_or(|dim| dim <= MAX_PROJECTION_DIM.min(feature_count)),
            "axes",
            ParameterValue::integer(self.axes.unwrap_or(0)),
            "at most 16, and at most the number of features",
        )?;
        Error::require(
            is_fraction(self.tuning_rate),
            "tuning_rate",
            ParameterValue::float(self.tuning_rate),
            "from 0 to 1",
        )?;
        Error::require(
            is_fraction(self.relevance_rate),
            "relevance_rate",
            ParameterValue::float(self.relevance_rate),
            "from 0 to 1",
        )
    }
}

impl Default for Recipe {
    /// A hexagonal grid whose size is chosen by cross-validation.
    fn default() -> Self {
        let grid = Grid::new(1, 1, Topology::Hex).expect("a 1x1 hexagonal grid is valid");
        Self { chooses_size: true, ..Self::new(grid) }
    }
}
