//! Helpers that several test modules share.

mod assertions;
mod classifiers;
mod clustering;
mod datasets;
mod maps;
mod random;

pub use assertions::*;
pub use classifiers::*;
pub use clustering::*;
pub use datasets::*;
pub use maps::*;
pub use random::*;
