//! The criterion that selects the number of clusters or watershed basins.

use crate::base::{Error, ParameterValue};

/// The criterion that selects the number of clusters or watershed basins.
#[doc(alias = "ClusterCriterion")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Merge {
    /// A fixed count, or all if there are fewer. Basins are merged in order of increasing volume,
    /// so a shallow, broad basin can outlast a deep, narrow one.
    Count(usize),
    /// A minimum separation score.
    ///
    /// For clusters, it selects the largest count, up to 31, that has at least this
    /// [prominence](super::Clusters::prominence). On any data, 1.5 keeps only well separated
    /// clusters.
    ///
    /// For basins, it keeps those whose minimum is at least this far below the saddle that leads to
    /// a deeper basin.
    Prominence(f64),
    /// Automatic selection: the cluster count, up to 31, that has the highest
    /// [prominence](super::Clusters::prominence), or a single cluster if that is below 1. It is an
    /// error for basins.
    #[doc(alias = "Auto")]
    Clearest,
}

impl Merge {
    pub(super) fn validate(self) -> Result<(), Error> {
        match self {
            Self::Count(count) => {
                Error::require(count > 0, "count", ParameterValue::integer(count), "at least 1")
            }
            Self::Prominence(min_prominence) => Error::require(
                min_prominence >= 0.0,
                "prominence",
                ParameterValue::float(min_prominence),
                "zero or more",
            ),
            Self::Clearest => Ok(()),
        }
    }
}
