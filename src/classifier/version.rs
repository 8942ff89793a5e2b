//! Dispatch on the version of the classifier format.
//!
//! Each version has a module that decodes its header fields and its input records. The other
//! tables have the same layout in every version. All other code asks a [`FormatVersion`] for a
//! property or an operation, and never tests for a particular version.
//!
//! To add a version:
//!
//! 1. Write its module, and add a variant. The compiler then lists the matches to extend.
//! 2. Extend [`FormatVersion::from_number`], and update the three associated constants.
//! 3. Raise the classifier's version in `crate::format`, and make the encoders of new models
//!    (`FloatModel::encode` and the quantizer) write the new records.
//!
//! The methods are `#[inline(always)]`, so that the dispatch folds away for a model in a `static`
//! and firmware links only the version that it uses.

use super::fields::VersionedFields;
use super::weight::Weight;
use super::{v1, v2, v3};
use crate::format::{Writer, split_saturating};
use crate::kernel::inlined;

/// A version of the classifier format. The newest is first, so that its discriminant is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FormatVersion {
    V3,
    V2,
    V1,
}

impl FormatVersion {
    /// The version of the models that training and quantization produce.
    #[cfg(feature = "std")]
    pub(super) const CURRENT: Self = Self::V3;

    /// The newest version that clips readings instead of compressing them. A model that was trained
    /// with clipping is converted and quantized to this version.
    #[cfg(feature = "std")]
    pub(super) const LAST_WITHOUT_COMPRESSION: Self = Self::V2;

    /// The maximum of [`fields_len`](Self::fields_len) over all versions.
    pub(super) const MAX_FIELDS_LEN: usize = v2::FIELDS_LEN;

    /// The maximum of [`input_len`](Self::input_len) over all versions.
    pub(super) const MAX_INPUT_LEN: usize = v1::INPUT_LEN;

    /// `number` comes from a parsed frame header, which has already rejected unknown versions.
    #[inline(always)]
    pub(super) const fn from_number(number: u8) -> Self {
        match number {
            1 => Self::V1,
            2 => Self::V2,
            _ => Self::V3,
        }
    }

    /// The version number in the frame header.
    #[inline(always)]
    pub(super) const fn number(self) -> u8 {
        match self {
            Self::V1 => 1,
            Self::V2 => 2,
            Self::V3 => 3,
        }
    }

    /// The length in bytes of the body before the tables.
    #[inline(always)]
    pub(super) const fn fields_len(self) -> usize {
        match self {
            Self::V1 => v1::FIELDS_LEN,
            Self::V2 | Self::V3 => v2::FIELDS_LEN,
        }
    }

    /// The length in bytes of an input record, which holds the scaling of one feature.
    #[inline(always)]
    pub(super) const fn input_len(self) -> usize {
        match self {
            Self::V1 => v1::INPUT_LEN,
            Self::V2 | Self::V3 => v2::INPUT_LEN,
        }
    }

    #[inline(always)]
    pub(super) const fn stores_fingerprint(self) -> bool {
        match self {
            Self::V1 => false,
            Self::V2 | Self::V3 => true,
        }
    }

    /// Whether scaled readings beyond the linear limit are compressed.
    #[inline(always)]
    pub(super) const fn compresses_readings(self) -> bool {
        match self {
            Self::V1 | Self::V2 => false,
            Self::V3 => true,
        }
    }

    /// Whether the limits and the shift in an integer model's `fields` are in range. `max_scaled`
    /// is the largest magnitude that can be compared with a prototype's weight.
    #[inline(always)]
    pub(super) const fn are_valid_integer_fields(
        self,
        fields: VersionedFields,
        max_scaled: i32,
    ) -> bool {
        let max_clip_limit = match self {
            Self::V1 => return true,
            Self::V3 if !v3::is_valid_linear_limit(fields.linear_limit) => return false,
            Self::V3 if fields.projection_dim > 0 => v3::MAX_CLIP_LIMIT_WITH_PROJECTION,
            Self::V2 | Self::V3 => max_scaled as u32,
        };
        fields.clip_limit_bits <= max_clip_limit && fields.projection_shift < 32
    }

    /// Reads the fields from the start of `body`, without validating them.
    #[inline(always)]
    pub(super) const fn read_fields<T: Weight>(self, body: &[u8]) -> VersionedFields {
        match self {
            Self::V1 => v1::implied_fields::<T>(),
            Self::V2 => v2::read_fields(body),
            Self::V3 => v3::read_fields::<T>(body),
        }
    }

    /// Appends those of `fields` that this version stores after the threshold.
    #[inline(always)]
    pub(super) fn write_fields<T: Weight>(self, fields: VersionedFields, body: &mut Writer<'_>) {
        match self {
            Self::V1 => {}
            Self::V2 => v2::write_fields(fields, body),
            Self::V3 => v3::write_fields::<T>(fields, body),
        }
    }

    #[inline(always)]
    pub(super) const fn reserved_bytes_are_zero<T: Weight>(self, body: &[u8]) -> bool {
        match self {
            Self::V1 => true,
            Self::V2 => v2::reserved_bytes_are_zero(body),
            Self::V3 => v3::reserved_bytes_are_zero::<T>(body),
        }
    }

    /// Whether the input records map the readings one-to-one to the scaled features.
    #[inline(always)]
    pub(super) const fn uses_each_reading_once(self, inputs: &[u8], feature_count: usize) -> bool {
        match self {
            Self::V1 => v1::uses_each_reading_once(inputs, feature_count),
            Self::V2 | Self::V3 => true,
        }
    }

    /// Whether an integer model's input record scales every reading without overflow. If the
    /// version has no clip limit, the record must itself keep the result within `max_scaled`.
    #[inline(always)]
    pub(super) const fn is_valid_integer_input(self, input: &[u8], max_scaled: i32) -> bool {
        match self {
            Self::V1 => v1::is_valid_integer_input(input, max_scaled),
            Self::V2 | Self::V3 => v2::is_valid_integer_input(input),
        }
    }

    /// The center and the gain in an `f32` model's input record, as two little-endian floats.
    #[inline(always)]
    pub(super) const fn float_scale_bytes(self, input: &[u8]) -> &[u8] {
        match self {
            Self::V1 | Self::V2 | Self::V3 => {
                split_saturating(input, input.len() - 2 * size_of::<f32>()).1
            }
        }
    }

    /// The index of the reading that scaled feature `feature` comes from.
    #[inline(always)]
    pub(super) fn reading_index(self, inputs: &[u8], feature: usize) -> usize {
        match self {
            Self::V1 => v1::reading_index(inputs, feature),
            Self::V2 | Self::V3 => feature,
        }
    }

    /// Calls `visit(slot, reading_index, scaled, is_in_range)` for each scaled feature in order.
    /// `slots` has one element per feature, and `inputs` is the table of input records.
    #[inline(always)]
    pub(super) fn scale_readings<T: Weight>(
        self,
        inputs: &[u8],
        linear_limit: u16,
        readings: &[T::Reading],
        slots: &mut [T::Reading],
        visit: impl FnMut(&mut T::Reading, usize, T::Reading, bool),
    ) {
        match self {
            Self::V1 => v1::scale_readings::<T>(inputs, readings, slots, visit),
            Self::V2 | Self::V3 => {
                let scale = inlined(
                    #[inline(always)]
                    |input: &[u8; v2::INPUT_LEN], reading| {
                        if self.compresses_readings() {
                            v3::scale_reading::<T>(input, reading, linear_limit)
                        } else {
                            v2::scale_reading::<T>(input, reading)
                        }
                    },
                );
                v2::scale_readings::<T>(inputs, readings, slots, scale, visit);
            }
        }
    }
}
