#![cfg_attr(feature = "std", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "std"),
    doc = "Exact, fast, allocation-free self-organizing maps. Start from [`Som`]."
)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![no_std]

#[cfg(test)]
extern crate self as somkit;
#[cfg(any(feature = "std", test))]
extern crate std;

// The layers. Each imports only from those above it; `tests/suite/layers.rs` checks that.

mod base;

mod kernel;

pub mod distance;

mod memory;

mod data;

mod search;

mod train;

pub mod analysis;

mod format;

mod map;

mod classifier;
mod monitor;
#[cfg(feature = "plot")]
pub mod plot;
#[cfg(feature = "serde")]
mod serialize;

#[cfg(all(test, feature = "std"))]
mod portable_tests;

pub use base::{
    Adjacency, Error, Features, Float, FormatError, Grid, Lanes, MAX_FEATURES, ParameterValue,
    PerNode, Topology,
};
pub use classifier::{Classifier, ClassifierView, Classify, Prediction, Score, Weight};
pub use data::{Flat, Masked, Row, RunningScaler, Samples, Scaled, Scaler};
pub use distance::{Distance, Pair};
#[cfg(feature = "rayon")]
pub use map::ParallelWorkspace;
pub use map::{CompactWorkspace, Index, Map, Memory, Som, Workspace};
pub use monitor::{DynMonitor, Monitor, Observation, Phase, Vigilance, Watch};
pub use search::Match;
pub use train::{
    Batch, Neighborhood, Online, Plan, RadiusUnit, Schedule, Step, neighborhood, schedule,
};
#[cfg(feature = "std")]
pub use {
    base::NodeGrid,
    classifier::{DynClassifier, Recipe},
    format::files::{write_atomically, write_together},
    format::{FileInfo, Kind as FileKind},
    map::{Atlas, BatchSums, DynSom, DynWorkspace, ScaledSom},
};
pub use {heapless, nalgebra, num_traits, rand_core};

/// The types and traits that most programs use.
pub mod prelude {
    pub use crate::{
        Batch, Classifier, ClassifierView, Classify, Error, Flat, Grid, Map, Match, Monitor,
        Online, PerNode, Scaler, Som, Topology, Vigilance, Watch, Workspace,
    };
    #[cfg(feature = "std")]
    pub use crate::{DynClassifier, DynSom, DynWorkspace, Recipe, ScaledSom};
}

/// Compiles and runs the code in the manual.
#[cfg(all(doctest, feature = "std"))]
mod manual {
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/firmware.md")]
    struct Firmware;
    #[doc = include_str!("../docs/monitor.md")]
    struct Monitor;
}
