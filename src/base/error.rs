//! The crate's error type, and the argument checks that return it.

use core::fmt;

use super::{FormatError, ParameterValue};

/// The reason that an operation failed. The map is unchanged.
///
/// The one exception is a source of [`Samples`](crate::Samples) that fails, or returns invalid
/// values, after an earlier read succeeded. Training then stops with every earlier step applied
/// and no part of the failed step, and can resume from there.
///
/// Sample and feature indices start at 0. A single query is sample 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
// A word-sized discriminant lets firmware move an error without a bytewise `memcpy`.
#[repr(u32)]
pub enum Error {
    /// The operation requires at least one sample.
    NoSamples,
    /// A value is NaN or infinite.
    NonFinite {
        /// The sample index of the value.
        sample: usize,
        /// The feature index of the value.
        feature: usize,
    },
    /// A value exceeds [`Distance::limit`](crate::Distance::limit), so distances could overflow.
    TooLarge {
        /// The sample index of the value.
        sample: usize,
        /// The feature index of the value.
        feature: usize,
    },
    /// Every training value is below [`Float::SMALLEST_SCALE`](crate::Float::SMALLEST_SCALE), so
    /// distances would underflow.
    TooSmall,
    /// Every value of a sample is marked as missing.
    AllMissing {
        /// The index of the sample.
        sample: usize,
    },
    /// A sample has the wrong feature count.
    #[doc(alias = "WrongFeatureCount")]
    WrongWidth {
        /// The index of the sample.
        sample: usize,
        /// The expected feature count.
        expected: usize,
        /// The actual feature count.
        found: usize,
    },
    /// A slice has the wrong length.
    WrongLength {
        /// The name of the argument.
        name: &'static str,
        /// The expected length.
        expected: usize,
        /// The actual length.
        found: usize,
    },
    /// A source of [`Samples`](crate::Samples) could not be read.
    Source {
        /// The index of the sample that was being read.
        sample: usize,
        /// An error code that the source defines, such as the operating system's.
        code: i32,
    },
    /// There is not enough memory for a map or its workspace.
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: usize,
    },
    /// A classifier must be calibrated before it can score anomalies.
    Uncalibrated,
    /// The predictions of the quantized model would differ from those of the `f32` model.
    Quantization {
        /// The index of the feature whose unit contributes most to the error.
        feature: usize,
        /// The reason: the unit is "too fine" for the readings to fit `i32`, or "too coarse".
        #[doc(alias = "reason")]
        unit_is: &'static str,
    },
    /// Serialized bytes could not be loaded.
    Format(FormatError),
    /// A parameter is out of range.
    Parameter {
        /// The name of the parameter.
        name: &'static str,
        /// The value that was rejected.
        value: ParameterValue,
        /// The constraint that the value violates.
        must_be: &'static str,
    },
}

impl Error {
    /// Translates the sample index of a validation error, such as from a block to the whole input.
    pub(crate) fn map_sample_index(mut self, map_index: impl FnOnce(usize) -> usize) -> Self {
        if let Self::NonFinite { sample, .. }
        | Self::TooLarge { sample, .. }
        | Self::AllMissing { sample }
        | Self::WrongWidth { sample, .. } = &mut self
        {
            *sample = map_index(*sample);
        }
        self
    }

    /// Returns [`Error::Parameter`] unless `is_valid`.
    #[inline(always)]
    pub(crate) const fn require(
        is_valid: bool,
        name: &'static str,
        value: ParameterValue,
        must_be: &'static str,
    ) -> Result<(), Self> {
        if is_valid { Ok(()) } else { Err(Self::Parameter { name, value, must_be }) }
    }

    /// Returns [`Error::Parameter`] for the first float in `values` that fails `is_valid`.
    #[inline(always)]
    pub(crate) fn require_each<T: bytemuck::Pod>(
        values: &[T],
        is_valid: impl Fn(T) -> bool,
        name: &'static str,
        must_be: &'static str,
    ) -> Result<(), Self> {
        match values.iter().find(|&&value| !is_valid(value)) {
            Some(&value) => {
                Err(Self::Parameter { name, value: ParameterValue::float(value), must_be })
            }
            None => Ok(()),
        }
    }

    /// Returns [`Error::WrongLength`] unless `actual` equals `expected`.
    pub(crate) const fn require_length(
        name: &'static str,
        expected: usize,
        actual: usize,
    ) -> Result<(), Self> {
        if expected == actual {
            Ok(())
        } else {
            Err(Self::WrongLength { name, expected, found: actual })
        }
    }

    /// Returns [`Error::WrongWidth`] unless `actual` equals `expected`.
    pub(crate) const fn require_feature_count(
        sample: usize,
        expected: usize,
        actual: usize,
    ) -> Result<(), Self> {
        if expected == actual {
            Ok(())
        } else {
            Err(Self::WrongWidth { sample, expected, found: actual })
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoSamples => f.write_str("the sample count must be at least 1, but is 0"),
            Self::NonFinite { sample, feature } => {
                write!(f, "feature {feature} of sample {sample} is NaN or infinite")
            }
            Self::TooLarge { sample, feature } => write!(
                f,
                "feature {feature} of sample {sample} exceeds `Distance::limit`, so distances \
                 could overflow; scale the data"
            ),
            Self::TooSmall => f.write_str(
                "every value is below `Float::SMALLEST_SCALE`, so distances would underflow; \
                 scale the data",
            ),
            Self::AllMissing { sample } => write!(f, "every feature of sample {sample} is missing"),
            Self::WrongWidth { sample, expected, found: actual } => write!(
                f,
                "the feature count of sample {sample} must be {expected}, but is {actual}"
            ),
            Self::WrongLength { name, expected, found: actual } => {
                write!(f, "the length of `{name}` must be {expected}, but is {actual}")
            }
            Self::Source { sample, code } => {
                write!(f, "failed to read sample {sample}: the source returned error code {code}")
            }
            Self::OutOfMemory { bytes } => {
                write!(f, "out of memory: failed to allocate {bytes} bytes; use a smaller map")
            }
            Self::Uncalibrated => {
                f.write_str("the model has no anomaly threshold; call `calibrate` first")
            }
            Self::Quantization { feature, unit_is } => write!(
                f,
                "`units[{feature}]` is {unit_is}: the quantized model's predictions would differ \
                 from the f32 model's"
            ),
            Self::Format(error) => error.fmt(f),
            Self::Parameter { name, value, must_be } => {
                write!(f, "`{name}` must be {must_be}, but is {value}")
            }
        }
    }
}

impl core::error::Error for Error {}

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Self {
        Self::Format(error)
    }
}
