//! A nearest-prototype classifier with a learned linear projection.
//!
//! The model belongs to the family of GMLVQ (Schneider, Biehl and Hammer, 2009) and ProtoNN (Gupta
//! et al., 2017). It scales and compresses the raw readings, projects them to at most 16 dimensions, and
//! returns the class of the nearest prototype. The prototypes and the projection are learned
//! together, from labeled samples. The prototypes are laid out on a grid afterwards, one per node,
//! so that similar ones are neighbors. The grid plays no part in the search.
//!
//! Train a `DynClassifier` on a desktop, optionally quantize it, and give its bytes to firmware as
//! a [`Classifier`] or a [`ClassifierView`]. All three implement [`Classify`].
//!
//! A *node* is a position on the grid, a *prototype* is the weight vector of a node, and a *row* is
//! an index in the stored prototype table, whose order is chosen for the search.

// The public API.
mod classify;
#[cfg(feature = "std")]
mod dyn_classifier;
mod embedded;
mod prediction;
mod storage;
mod view;

// The stored model.
mod fields;
mod file;
mod header;
mod limits;
mod model;
mod table_checks;
mod v1;
mod v2;
mod v3;
mod validation;
mod version;

// Arithmetic.
#[cfg(arm_dsp)]
mod arm_dsp;
mod float;
mod integer;
mod weight;

// Inference, calibration and fine-tuning.
mod calibration;
mod glvq;
mod inference;
mod nearest;
mod prefilter;
mod projection;

// Building a model.
#[cfg(feature = "std")]
mod fingerprint;
#[cfg(feature = "std")]
mod float_model;
#[cfg(feature = "std")]
mod prototypes;
#[cfg(feature = "std")]
mod quantize;
#[cfg(feature = "std")]
mod row_order;
#[cfg(feature = "std")]
mod train;

pub use classify::Classify;
pub use embedded::Classifier;
pub use prediction::{Prediction, Score};
pub use view::ClassifierView;
pub use weight::Weight;
#[cfg(feature = "std")]
pub use {dyn_classifier::DynClassifier, train::Recipe};
