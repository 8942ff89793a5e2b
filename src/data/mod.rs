//! Input data: sample sources, validation, missing values, sample weights and feature scaling.

mod bins;
#[cfg(feature = "std")]
mod circular;
mod compression;
mod fixed_point;
mod flat;
mod masked;
mod matrix;
mod missing;
mod moments;
mod reader;
mod row;
mod rows;
mod running_scaler;
mod sample_weights;
mod samples;
mod scaler;
mod scaling;
mod validation;
mod values;

#[cfg(feature = "std")]
pub(crate) use bins::OUTLIER_Z_SCORE;
pub(crate) use bins::{BIN_COUNT, Bin, Bins};
#[cfg(feature = "std")]
pub(crate) use compression::expand;
pub(crate) use compression::{LINEAR_LIMIT, compress};
pub(crate) use fixed_point::{FixedPointScale, GAIN_BITS};
pub use flat::Flat;
pub use masked::Masked;
pub(crate) use missing::{impute_from_node, mask_missing};
pub(crate) use reader::{BLOCK_READER_SCRATCH, ROW_READER_SCRATCH, Reader};
pub use row::Row;
pub(crate) use row::copy_row;
pub(crate) use rows::Rows;
pub use running_scaler::RunningScaler;
pub(crate) use sample_weights::SampleWeights;
pub use samples::Samples;
pub use scaler::{Scaled, Scaler};
pub(crate) use scaling::Scaling;
pub(crate) use validation::{check_each, check_values};
